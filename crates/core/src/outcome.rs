//! How a run or an attempt ended.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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
        Self { rule: rule.to_owned(), message: message.into(), evidence: None }
    }
}
