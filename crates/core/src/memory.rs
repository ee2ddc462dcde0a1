//! The door to past attempts. What comes through it is advice: it never reaches a verdict.

use std::pin::Pin;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::outcome::{Outcome, Reason};

/// One attempt, already redacted.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PastAttempt {
    pub run: String,
    /// From 1, within its run.
    pub attempt: usize,
    /// RFC 3339.
    pub at: String,
    pub site: String,
    pub proposer: String,
    pub verdict: Outcome,
    /// The names of the journeys that failed before or after the patch.
    pub journeys: Vec<String>,
    /// What went wrong on the baseline, in words.
    pub failure: String,
    pub root_cause: String,
    pub files: Vec<String>,
    pub diff: String,
    pub reasons: Vec<Reason>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Recalled {
    #[serde(flatten)]
    pub attempt: PastAttempt,
    /// Above 0; higher is closer. Comparable only within one search.
    pub score: f64,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct MemoryError(pub String);

pub type Pending<'a, T> = Pin<Box<dyn Future<Output = Result<T, MemoryError>> + Send + 'a>>;

pub trait Memory: Send + Sync {
    /// Storing the same run and attempt again replaces it.
    fn remember<'a>(&'a self, attempts: &'a [PastAttempt]) -> Pending<'a, ()>;

    /// Best match first.
    fn search<'a>(&'a self, text: &'a str, limit: usize) -> Pending<'a, Vec<Recalled>>;
}
