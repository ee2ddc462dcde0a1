//! What a reply amounts to, so that two replies can be compared although their tokens, ids and values differ.

use serde_json::Value;

use super::outline::Outline;
use super::visitor::Reply;
use crate::challenge::words::{complaints, pattern, shape, shows};

#[derive(Clone, PartialEq, Eq)]
pub(super) struct Gist {
    pub first_status: u16,
    pub status: u16,
    /// Where a redirect led.
    pub place: Option<String>,
    /// Which of the texts that the journey expects are there.
    pub marks: Vec<bool>,
    complaints: usize,
    /// A JSON reply's keys and booleans.
    structure: String,
    /// It says that a token or a login is lacking.
    pub mentions_token: bool,
}

impl Gist {
    pub fn of(reply: &Reply, marks: &[String]) -> Self {
        let json = serde_json::from_str::<Value>(&reply.body).ok();
        let text = if json.is_none() && reply.is_html() { Outline::of(&reply.body).text } else { reply.body.clone() };
        Self {
            first_status: reply.first_status,
            status: reply.status,
            place: (reply.first_status / 100 == 3).then(|| shape(&reply.path)),
            marks: marks.iter().map(|mark| shows(&text, mark)).collect(),
            complaints: complaints(&text),
            structure: json.as_ref().map(structure).unwrap_or_default(),
            mentions_token: matches!(reply.first_status, 401 | 403 | 419)
                || (reply.first_status == 400 && pattern!(r"(?i-u)csrf|xsrf|token|expired|forg").is_match(&text)),
        }
    }

    /// Whether another handler's reply is a success too, given this one that is. A handler that works but then
    /// redirects to a dead page has still accepted the request.
    pub fn is_matched_by(&self, other: &Self) -> bool {
        let is_as_good = other.marks == self.marks
            && other.complaints <= self.complaints
            && (other.structure == self.structure || other.structure.is_empty() || self.structure.is_empty());
        (200..400).contains(&other.first_status)
            && (is_as_good || (other.first_status / 100 == 3 && other.status >= 400))
    }

    pub fn is_refusal(&self) -> bool {
        (400..500).contains(&self.first_status) && !matches!(self.first_status, 404 | 405)
    }
}

fn structure(value: &Value) -> String {
    match value {
        Value::Object(entries) => entries.iter().map(|(key, value)| format!("{key}:{},", structure(value))).collect(),
        Value::Bool(_) | Value::Null => value.to_string(),
        _ => String::new(),
    }
}
