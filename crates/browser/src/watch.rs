//! What the browser's events say is going on, in terms common to both protocols.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use sitemend_core::address::path_of;
use sitemend_core::evidence::{ConsoleEntry, Level, OutsideRequest};
use tokio::time::Instant;

use crate::Origins;
use crate::origins::origin_of;

/// A page that logs or calls out in a loop must not fill memory.
const MOST_ENTRIES_A_STEP: usize = 200;
const LONGEST_MESSAGE: usize = 4000;
/// A navigation that was asked for and has not begun by now was called off.
const NAVIGATION_START: Duration = Duration::from_secs(2);

pub type Watch = tokio::sync::watch::Sender<State>;

#[derive(Default)]
pub struct State {
    /// The site's origin and the rules for others. `None` between journeys, when nothing may be requested.
    pub policy: Option<(String, Origins)>,
    /// In the order in which they opened.
    pub tabs: Vec<TabState>,
    pub requests: HashMap<String, InFlight>,
    /// Grows with every request.
    pub requests_begun: u64,
    pub console: Vec<ConsoleEntry>,
    pub outside: Vec<OutsideRequest>,
    /// Addresses, less their queries, to which forms were submitted.
    pub form_targets: HashSet<String>,
    /// The journey did something whose traces only a new browser context is sure to be rid of.
    pub tainted: bool,
    pub crashed: bool,
}

#[derive(Clone, Default)]
pub struct TabState {
    /// Also the id of its top frame.
    pub id: String,
    pub closed: bool,
    pub dialog: Option<Dialog>,
    /// When a navigation was asked for that has sent no request yet.
    pub asked: Option<Instant>,
    /// The document being fetched to replace this one.
    pub next: Option<Document>,
    pub document: Document,
    /// Counts documents.
    pub serial: u64,
    pub phase: Phase,
}

#[derive(Clone, Default)]
pub struct Document {
    pub request: String,
    pub url: String,
    pub status: Option<u16>,
    /// Why it could not be fetched, in the browser's words.
    pub error: Option<String>,
    /// It came with a `Refresh` header.
    pub refreshes: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Phase {
    Parsing,
    /// Only images, frames and the like are missing.
    Parsed(Instant),
    Loaded(Instant),
    #[default]
    Blank,
}

#[derive(Clone)]
pub struct Dialog {
    /// `alert`, `confirm`, `prompt` or `beforeunload`.
    pub kind: String,
    pub message: String,
    pub default_text: String,
}

pub struct InFlight {
    pub tab: String,
    pub frame: String,
    pub began: Instant,
    pub purpose: Purpose,
    /// When the reply's headers came.
    pub answered: Option<Instant>,
    /// Its method and address.
    pub words: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// A script, a style sheet or a frame: the page may not work without it.
    Code,
    Data,
    /// An image or a font.
    Decoration,
    /// Events or media, which may never end.
    Stream,
}

impl State {
    pub fn tab(&self, id: &str) -> Option<&TabState> {
        self.tabs.iter().find(|tab| tab.id == id)
    }

    pub fn change_tab(&mut self, id: &str, change: impl FnOnce(&mut TabState)) {
        if let Some(tab) = self.tabs.iter_mut().find(|tab| tab.id == id) {
            change(tab);
        }
    }

    pub fn open_tab(&mut self, id: &str) {
        // One that a page opens is about to be sent somewhere.
        let asked = (!self.tabs.is_empty()).then(Instant::now);
        self.tainted |= asked.is_some();
        self.tabs.push(TabState { id: id.to_owned(), asked, ..TabState::default() });
    }

    pub fn close_tab(&mut self, id: &str) {
        self.tainted |= self.tab(id).is_some();
        self.change_tab(id, |tab| tab.closed = true);
        self.requests.retain(|_, request| request.tab != id);
    }

    pub fn begin_request(&mut self, id: &str, [tab, frame]: [&str; 2], purpose: Purpose, words: String) {
        let (tab, frame) = (tab.to_owned(), frame.to_owned());
        let request = InFlight { tab, frame, began: Instant::now(), purpose, answered: None, words };
        self.requests_begun += 1;
        self.requests.insert(id.to_owned(), request);
    }

    pub fn answer_request(&mut self, id: &str, media_type: &str) {
        if let Some(request) = self.requests.get_mut(id) {
            request.answered = Some(Instant::now());
            if media_type.starts_with("text/event-stream") {
                request.purpose = Purpose::Stream;
            }
        }
    }

    /// A new document has taken the tab's place. The old one's requests get no further events.
    pub fn commit(&mut self, id: &str, url: &str) {
        self.change_tab(id, |tab| {
            tab.document = Document { url: url.to_owned(), ..tab.next.take().unwrap_or_default() };
            (tab.asked, tab.dialog, tab.phase) = (None, None, Phase::Parsing);
            tab.serial += 1;
        });
        self.requests.retain(|_, request| request.tab != id);
    }

    /// Decides whether a request may leave, and records it if it is for another origin.
    pub fn admit(&mut self, method: &str, url: &str) -> bool {
        let Some(origin) = origin_of(url) else { return true };
        let Some((own, origins)) = &self.policy else { return false };
        if origin == *own || origins.through_gateway(url).is_some() {
            return true;
        }
        // A socket carries writes too. The fence of a context that serves many gateways spares their one address.
        let is_socket = url.starts_with("ws") && (origins.load.is_some() || !origin.starts_with("http://127.0.0.1:"));
        let allowed = origins.allow(&origin, method != "GET" || is_socket || self.form_targets.contains(path_of(url)));
        self.tainted |= allowed;
        let request = OutsideRequest { method: method.to_owned(), url: url.to_owned(), blocked: !allowed };
        let is_new_origin = || !self.outside.iter().any(|seen| origin_of(&seen.url).as_ref() == Some(&origin));
        if self.outside.len() < MOST_ENTRIES_A_STEP || is_new_origin() {
            self.outside.push(request);
        }
        allowed
    }

    pub fn through_gateway(&self, url: &str) -> Option<url::Url> {
        self.policy.as_ref()?.1.through_gateway(url)
    }

    pub fn is_outside(&self, url: &str) -> bool {
        origin_of(url).is_some_and(|origin| self.policy.as_ref().is_none_or(|(own, _)| *own != origin))
            && self.through_gateway(url).is_none()
    }

    /// The site's own origin is left out, because its port differs from run to run.
    pub fn log(&mut self, level: Level, message: &str, source: Option<String>) {
        let Some((own, _)) = &self.policy else { return };
        let is_favicon = source.as_ref().is_some_and(|source| source.ends_with("/favicon.ico"));
        let peers = self.console.iter().filter(|entry| entry.level == level);
        if !is_favicon && peers.count() < MOST_ENTRIES_A_STEP {
            let message = message[..message.floor_char_boundary(LONGEST_MESSAGE)].replace(own, "");
            self.console.push(ConsoleEntry { level, message, source: source.map(|source| source.replace(own, "")) });
        }
    }
}

impl TabState {
    pub fn is_navigating(&self) -> bool {
        self.next.is_some() || self.asked.is_some_and(|asked| asked.elapsed() < NAVIGATION_START)
    }

    /// The document, current or coming, that a request fetches.
    pub fn fetched_by(&mut self, request: &str) -> Option<&mut Document> {
        self.next.iter_mut().chain([&mut self.document]).find(|document| document.request == request)
    }
}
