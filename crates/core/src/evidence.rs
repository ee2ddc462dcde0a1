//! What was seen while a journey ran.

use std::collections::BTreeMap;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::input::Location;
use crate::suite::SuiteTest;
use crate::survey::Survey;
use crate::traffic::Exchange;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Passed,
    Failed,
    /// It failed, then passed on a fresh copy.
    Flaky,
    /// Not the site's fault: the browser, its driver or the engine gave way.
    Errored,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct JourneyResult {
    pub name: String,
    pub status: Status,
    /// One line on what went wrong.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    pub duration_ms: u64,
    /// The steps that ran, in the journey's order. After a failure, the last is the one that failed.
    #[serde(default)]
    pub steps: Vec<StepRecord>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<Failure>,
    /// For a test of the user's own suite.
    #[serde(skip)]
    pub test: Option<Arc<SuiteTest>>,
}

impl JourneyResult {
    /// With no steps.
    pub fn new(name: String, status: Status, message: Option<String>) -> Self {
        Self { name, status, message, duration_ms: 0, steps: Vec::new(), failure: None, test: None }
    }

    /// The journey on which a suite's test ends as it did in its suite.
    pub fn replayed_as(&self) -> Option<&crate::journey::Journey> {
        self.test.as_deref().filter(|test| test.is_replayed).map(|test| &test.journey)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct StepRecord {
    /// The step in words.
    pub summary: String,
    pub location: Location,
    pub duration_ms: u64,
    /// The element acted on, as it was just before; for a failed step, the match that could not be used.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub element: Option<Element>,
    /// What the control held after `fill`, `select`, `check` or `upload`: the values that its form would send.
    #[serde(skip)]
    pub entered: Vec<String>,
    /// Those that began between this step's start and the next one's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub exchanges: Vec<Exchange>,
    /// Errors and warnings in the same span, uncaught exceptions included.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub console: Vec<ConsoleEntry>,
    /// Requests to other origins in the same span.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub outside: Vec<OutsideRequest>,
    /// The page after the step: always for a failed one, otherwise only when asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub page: Option<Page>,
}

impl StepRecord {
    pub fn loads_a_page(&self) -> bool {
        self.exchanges.iter().any(|exchange| exchange.destination == "document")
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Failure {
    pub waited_for: String,
    pub saw: String,
    /// The element that covered the target.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub obstacle: Option<String>,
    /// The closest things on the page to what was asked for, or all the matches of an ambiguous locator.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub nearest: Vec<String>,
    /// The end of the site's own output.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub server_log: String,
    /// More time would not have helped: the page had come to rest, or the site had given its answer.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub conclusive: bool,
    /// The fields that made the browser refuse to send their form.
    #[serde(skip)]
    pub invalid: Vec<InvalidField>,
    /// The next few steps, which did not run, in words. They say what a link or form that failed should have led to.
    #[serde(skip)]
    pub next_steps: Vec<String>,
}

impl Failure {
    /// The step's locator fits several elements, which `nearest` then numbers.
    pub fn is_ambiguous(&self) -> bool {
        self.nearest.first().is_some_and(|first| first.starts_with("nth 0: "))
    }
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
pub struct InvalidField {
    pub element: Element,
    /// The browser's own names for what is wrong, such as `stepMismatch`.
    pub validity: Vec<String>,
    pub is_hidden: bool,
    /// The same in a sentence.
    pub words: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Element {
    /// Lower case. For text inside a link or button, that link or button.
    pub tag: String,
    /// As written in the page, not resolved.
    pub attributes: BTreeMap<String, String>,
    /// Its accessible name.
    pub name: String,
    /// The path and query of the page that it was on.
    pub page: String,
    /// The attributes of the form that owns it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub form: Option<BTreeMap<String, String>>,
    #[serde(default, skip_serializing)]
    #[schemars(skip)]
    pub is_checked: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Page {
    /// Path, query and fragment; the whole URL if it is on another origin.
    pub url: String,
    pub title: String,
    pub status: Option<u16>,
    /// What a person can see, frames and open shadow roots included.
    pub text: String,
    /// The links, buttons and fields that a person can see.
    #[serde(skip)]
    pub controls: Vec<Element>,
    /// Those of them that a click would not reach.
    #[serde(skip)]
    pub blocked: Vec<Blocked>,
    /// The entries of its `localStorage` and `sessionStorage`.
    #[serde(skip)]
    pub storage: Vec<(String, String)>,
    /// The live DOM, serialised.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub source: String,
    /// A PNG in base64.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub screenshot: Option<String>,
    /// Only for a scan.
    #[serde(skip)]
    pub survey: Option<Box<Survey>>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Blocked {
    /// The control's accessible name.
    pub name: String,
    /// The unseen element that covers it; empty if the control itself ignores the mouse.
    pub obstacle: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ConsoleEntry {
    pub level: Level,
    pub message: String,
    /// The script or resource that it came from, with a line where known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    Warning,
    Error,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct OutsideRequest {
    pub method: String,
    pub url: String,
    /// sitemend stopped it.
    pub blocked: bool,
}
