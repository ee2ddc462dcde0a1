//! The scripts that run inside pages, and the shapes of their answers.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use sitemend_core::evidence::Element;

/// The isolated world that the runner's scripts live in.
pub const WORLD: &str = "sitemend";

/// In dependency order.
const MODULES: [&str; 13] = [
    include_str!("page/tree.js"),
    include_str!("page/clip.js"),
    include_str!("page/visible.js"),
    include_str!("page/names.js"),
    include_str!("page/locate.js"),
    include_str!("page/aim.js"),
    include_str!("page/fields.js"),
    include_str!("page/activity.js"),
    include_str!("page/handles.js"),
    include_str!("page/covered.js"),
    include_str!("page/survey.js"),
    include_str!("page/mask.js"),
    include_str!("page/main.js"),
];

/// The event through which the two worlds talk; random, so that a page cannot listen for it.
static CHANNEL: LazyLock<String> = LazyLock::new(|| format!("{:x}", fastrand::u64(..)));

/// A function that sets up the isolated world.
pub fn library() -> String {
    format!("() => {{\n{}\nglobalThis.sitemend = install('{}');\n}}", joined(&MODULES), *CHANNEL)
}

/// A function for the page's own world.
pub fn timer_watch(masked: bool) -> String {
    format!("() => {{\n{}\nwatchTimers('{}', {masked});\n}}", joined(&[include_str!("page/timers.js")]), *CHANNEL)
}

/// A function that passes the address of each form that is sent to its argument.
pub fn form_watch() -> String {
    format!("(tell) => {{\n{}\nwatchForms(tell);\n}}", joined(&[include_str!("page/forms.js")]))
}

/// The files are modules so that they can be type-checked, but a browser injects only plain scripts.
fn joined(modules: &[&str]) -> String {
    let bodies = modules.iter().map(|module| module.rsplit_once(".js\";\n").map_or(*module, |(_imports, body)| body));
    let lines = bodies.flat_map(str::lines);
    lines.map(|line| line.strip_prefix("export ").unwrap_or(line)).collect::<Vec<_>>().join("\n")
}

/// Why there is nothing to act on; see `Miss` in locate.js.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Miss {
    pub saw: String,
    pub nearest: Vec<String>,
    pub obstacle: Option<String>,
    pub culprit: Option<Element>,
    pub absent: bool,
    pub hopeless: bool,
    pub candidates: Vec<Candidate>,
}

#[derive(Deserialize)]
pub struct Candidate {
    pub text: String,
    pub words: String,
}

#[derive(Deserialize)]
#[serde(untagged)]
pub enum Answer<T> {
    Missed { miss: Box<Miss> },
    Found(T),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

#[derive(Deserialize)]
pub struct Prepared {
    pub element: Element,
    /// `None` for a checkbox that is already as wanted.
    pub point: Option<Point>,
}

#[derive(Deserialize)]
pub struct FieldState {
    pub words: String,
    pub values: Vec<String>,
    /// Of the chosen options.
    pub labels: Vec<String>,
    pub checked: Option<bool>,
    pub connected: bool,
}

#[derive(Default, Deserialize)]
pub struct Matches {
    pub count: usize,
    pub first: Vec<String>,
}

#[derive(Deserialize)]
pub struct VisibleText {
    pub text: String,
    pub frames: Vec<usize>,
}

#[derive(Deserialize)]
pub struct Heading {
    pub url: String,
    pub title: String,
}

#[derive(Deserialize)]
pub struct Activity {
    /// Until the next timer that is not part of a loop; negative if it is overdue.
    pub timer_ms: Option<f64>,
    /// Until the next animation ends.
    pub animation_ms: Option<f64>,
    /// Anything at all may still happen.
    pub pending: bool,
    /// Grows whenever the DOM changes.
    pub changes: u64,
}
