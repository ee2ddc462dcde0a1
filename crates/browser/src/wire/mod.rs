//! The few things that steps need from a browser, over DevTools (fast) or WebDriver BiDi (standard).

mod bidi;
mod bidi_events;
mod devtools;
mod devtools_events;
mod devtools_fence;
mod devtools_input;
mod socket;

use std::path::PathBuf;

use async_trait::async_trait;
pub use bidi::Bidi;
pub use devtools::DevTools;
use fantoccini::cookies::Cookie;
use serde_json::Value;
use url::Url;

use crate::keys::Key;
use crate::page::Point;
use crate::watch::Watch;
use crate::{BrowserError, Origins};

pub const DEFAULT_VIEWPORT: (u32, u32) = (1280, 720);
const FORM_NOTICE: std::time::Duration = std::time::Duration::from_millis(100);

#[derive(Debug)]
pub enum Fault {
    /// The browser refused, most often because the document went away meanwhile.
    Refused(String),
    /// One of our own scripts threw.
    Script(String),
    Disconnected,
}

impl From<Fault> for BrowserError {
    fn from(fault: Fault) -> Self {
        Self::new(match fault {
            Fault::Refused(reason) => format!("the browser refused a command: {reason}"),
            Fault::Script(error) => format!("sitemend's script failed in the page: {error}"),
            Fault::Disconnected => "the browser has died".to_owned(),
        })
    }
}

pub type Reply<T = ()> = Result<T, Fault>;

#[derive(Clone, PartialEq)]
pub struct Frame {
    pub tab: String,
    pub id: String,
}

/// One place on the screen, in the coordinates of its frame and of its tab.
#[derive(Clone, Copy)]
pub struct Spot {
    pub in_frame: Point,
    pub in_tab: Point,
}

pub enum Navigation<'a> {
    To(&'a Url),
    Reload,
    Back,
}

/// What a journey's browser context is set up for.
pub struct Setup<'a> {
    pub origin: &'a str,
    pub origins: &'a Origins,
    pub masked: bool,
    /// It keeps what the last journey stored, if that one's origin is resumable and is this one's.
    pub resumes: bool,
}

/// No call has a time-out of its own: callers know how long they can wait.
#[async_trait]
pub trait Wire: Send + Sync {
    /// Returns a blank tab that shows no trace of earlier journeys.
    async fn begin(&self, setup: Setup<'_>) -> Reply<String>;
    /// Stops whatever the journey left running.
    async fn end(&self) -> Reply;
    /// The last journey's origin, if its cookies, storage and cache are still there.
    fn resumable_origin(&self) -> Option<String> {
        None
    }
    /// May return before the new document has arrived.
    async fn navigate(&self, tab: &str, navigation: Navigation<'_>) -> Reply;
    async fn stop_loading(&self, tab: &str) -> Reply;
    /// Runs in the isolated world, and gives the string that the expression's promise resolves to.
    async fn evaluate(&self, frame: &Frame, expression: &str) -> Reply<String>;
    /// The frame inside the element that the expression gives.
    async fn frame_in(&self, frame: &Frame, element: &str) -> Reply<Frame>;
    async fn set_files(&self, frame: &Frame, element: &str, files: &[PathBuf]) -> Reply;
    /// With no clicks, only moves the mouse.
    async fn click(&self, frame: &Frame, spot: Spot, clicks: u8) -> Reply;
    async fn press(&self, frame: &Frame, chord: &[Key]) -> Reply;
    async fn type_text(&self, frame: &Frame, text: &str) -> Reply;
    async fn answer_dialog(&self, tab: &str, accept: bool, text: &str) -> Reply;
    async fn activate(&self, tab: &str) -> Reply;
    async fn resize(&self, tab: &str, size: (u32, u32)) -> Reply;
    /// A PNG in base64.
    async fn screenshot(&self, tab: &str) -> Reply<String>;
    /// Each as `name=value`.
    async fn cookies(&self, tab: &str, url: &Url) -> Reply<Vec<String>>;
    /// The cookie has a path, and its expiry is in seconds since 1970.
    async fn set_cookie(&self, tab: &str, url: &Url, cookie: &Cookie<'_>, expiry: Option<i64>) -> Reply;
    async fn ping(&self) -> Reply;
    async fn quit(&self);
}

/// Text is inserted whole but for a last key, which wakes scripts that listen for keys and not for input.
fn split_last_key(text: &str) -> (&str, Option<Key>) {
    let last = text.chars().next_back().filter(char::is_ascii_graphic);
    (&text[..text.len() - usize::from(last.is_some())], last.map(Key::typing))
}

/// Answers a paused request. The page tells that a navigation is a form's by another route than the network asks
/// about it, so a document on another origin is held back for that word to arrive.
fn judge(watch: &Watch, method: &str, url: &str, is_document: bool, answer: impl FnOnce(bool) + Send + 'static) {
    let may_be_form = is_document && watch.borrow().is_outside(url);
    let (watch, method, url) = (watch.clone(), method.to_owned(), url.to_owned());
    let decide = move || {
        let mut allowed = false;
        watch.send_modify(|state| allowed = state.admit(&method, &url));
        answer(allowed);
    };
    if may_be_form {
        tokio::spawn(async move {
            tokio::time::sleep(FORM_NOTICE).await;
            decide();
        });
    } else {
        decide();
    }
}

/// A string of a message; empty if it is missing.
fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Optional parameters must be left out, not null.
fn without_nulls(mut parameters: Value) -> Value {
    if let Some(entries) = parameters.as_object_mut() {
        entries.retain(|_, value| !value.is_null());
    }
    parameters
}

/// `url:line`, from a place whose lines count from 0.
fn source_of(place: &Value) -> Option<String> {
    let url = place["url"].as_str().filter(|url| !url.is_empty())?;
    Some(place["lineNumber"].as_u64().map_or(url.to_owned(), |line| format!("{url}:{}", line + 1)))
}
