//! How a run or an attempt ended.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::digest::digest;
use crate::pattern;

/// Short enough to type, and too long for a patch to be fitted to an id that was accepted for something else.
pub const ID_LENGTH: usize = 10;

/// Declared from best to worst: a run's outcome is the least of its attempts' verdicts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Passed,
    Verified,
    NothingToRepair,
    NoRegression,
    NeedsReview,
    Partial,
    /// Ahead of the bad verdicts: a patch that could not be judged may have been the fix.
    Inconclusive,
    Failed,
    NotFixed,
    Regressed,
    Rejected,
}

impl Outcome {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Verified => "verified",
            Self::NothingToRepair => "nothing_to_repair",
            Self::NoRegression => "no_regression",
            Self::NeedsReview => "needs_review",
            Self::Partial => "partial",
            Self::Inconclusive => "inconclusive",
            Self::Failed => "failed",
            Self::NotFixed => "not_fixed",
            Self::Regressed => "regressed",
            Self::Rejected => "rejected",
        }
    }

    pub fn is_success(self) -> bool {
        self <= Self::NoRegression
    }
}

impl std::fmt::Display for Outcome {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.as_str())
    }
}

/// Why an attempt got its verdict.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Reason {
    /// The same for the same difference in any run of the site. `--accept` takes it. Memory keeps none.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub id: String,
    /// A stable id, such as `gate.protected_path`.
    pub rule: String,
    /// A sentence that a person can act on.
    pub message: String,
    /// The request that showed it, where one did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evidence: Option<Box<Evidence>>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Evidence {
    /// Who sent the request.
    pub actor: String,
    pub request: String,
    /// The reply and the effect without the patch.
    pub before: String,
    /// The same with it.
    pub after: String,
}

impl Evidence {
    /// Each with its label, in the order in which reports show them.
    pub fn lines(&self) -> [(&'static str, String); 3] {
        let sent = format!("{}, by {}", self.request, self.actor);
        [("Request", sent), ("Before", self.before.clone()), ("After", self.after.clone())]
    }
}

impl Reason {
    pub fn new(rule: &str, message: impl Into<String>) -> Self {
        Self { id: String::new(), rule: rule.to_owned(), message: message.into(), evidence: None }
    }

    /// With an id that rests on `subject`, where the message says more than what differs.
    #[must_use]
    pub fn about(self, subject: &str) -> Self {
        let id = digest(format!("{} {}", self.rule, without_made_up_parts(subject)))[..ID_LENGTH].to_owned();
        Self { id, ..self }
    }

    /// With an id that rests on its message, unless it has one.
    #[must_use]
    pub fn identified(self) -> Self {
        if self.id.is_empty() { self.clone().about(&self.message) } else { self }
    }

    /// It tells of something that the patch changes, which a person may accept. A failure or a refusal is no such thing.
    pub fn is_a_difference(&self) -> bool {
        const UNOBSERVED: [&str; 3] = ["challenge.not_run", "challenge.failure_repeats", "challenge.copy_complete"];
        let rule = self.rule.as_str();
        rule == "journey.regressed"
            || crate::gate::is_doubt(rule)
            || (rule.starts_with("challenge.") && !UNOBSERVED.contains(&rule))
    }
}

/// Ports, tokens and generated keys differ from run to run.
pub fn without_made_up_parts(text: &str) -> String {
    let mask = |found: &regex::Captures| {
        if found[0].contains(|c: char| c.is_ascii_digit()) { "*".to_owned() } else { found[0].to_owned() }
    };
    pattern!(r"127\.0\.0\.1:[0-9]+|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[A-Za-z0-9]{8,}")
        .replace_all(text, mask)
        .into_owned()
}

#[cfg(test)]
mod tests {
    use super::Reason;

    #[test]
    fn an_id_follows_the_difference_and_not_the_run() {
        let id = |rule, message: &str| Reason::new(rule, message).identified().id;
        let of_a_run = |port, key| id("challenge.x", &format!("http://127.0.0.1:{port}/notes/{key} answers 500"));
        assert_eq!(of_a_run(4001, "8f3a9c01d2"), of_a_run(5002, "77b0e4aa91"));
        assert_ne!(id("challenge.x", "the limit is 200"), id("challenge.x", "the limit is 5000"));
        assert_ne!(id("challenge.x", "/careers is gone"), id("challenge.y", "/careers is gone"));
    }
}
