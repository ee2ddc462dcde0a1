//! The door to past attempts. What comes through it is advice: it never reaches a verdict.

mod past;
mod scrub;
pub mod shape;
mod symptom;

use std::pin::Pin;

pub use past::{Circumstances, PastAttempt, fix_key, patch_key};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use symptom::{Kind, Symptom};

use crate::outcome::Outcome;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Recalled {
    #[serde(flatten)]
    pub attempt: PastAttempt,
    /// Above 0; higher is closer. Comparable only within one search.
    pub score: f64,
    /// What matched, in words.
    pub why: Vec<String>,
    /// It is known to be of the site that is being repaired, so a model may be told of it.
    #[serde(skip)]
    pub is_own: bool,
}

/// A run's note of an attempt that it recalled.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Advice {
    pub run: String,
    /// From 1, within its run.
    pub attempt: usize,
    pub site: String,
    pub verdict: Outcome,
    pub withdrawn: bool,
    /// From 0 to 1.
    pub score: f64,
    /// What matched, in words.
    pub why: Vec<String>,
}

/// A patch that `repair` left untried, because it had failed on the same snapshot and journeys.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Skipped {
    /// Who offered it this time.
    pub proposer: String,
    /// The run that judged it.
    pub run: String,
    /// From 1, within that run.
    pub attempt: usize,
    /// As memory has it. This run did not reach it.
    pub verdict: Outcome,
    pub diff: String,
}

/// An attempt must fit every list that is not empty, by any one of its entries.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Filter {
    /// Names, in any letter case.
    pub sites: Vec<String>,
    pub verdicts: Vec<Outcome>,
    pub kinds: Vec<Kind>,
    /// A changed file's path, the end of that path, or one of its folders.
    pub files: Vec<String>,
    /// Seconds since 1970; both ends count.
    pub since: Option<i64>,
    pub until: Option<i64>,
}

/// A failure that is being repaired.
#[derive(Debug, Clone, Default)]
pub struct Cue {
    pub site: String,
    pub failure: String,
    pub symptoms: Vec<Symptom>,
    pub circumstances: Circumstances,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Recollection {
    /// Relevant attempts that the site may see, best first.
    pub advice: Vec<Recalled>,
    /// The attempts made in the same situation, newest first.
    pub tried: Vec<PastAttempt>,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct MemoryError(pub String);

pub type Pending<'a, T> = Pin<Box<dyn Future<Output = Result<T, MemoryError>> + Send + 'a>>;

pub trait Memory: Send + Sync {
    /// Storing the same run and attempt again replaces it.
    fn remember<'a>(&'a self, attempts: &'a [PastAttempt]) -> Pending<'a, ()>;

    fn recall<'a>(&'a self, cue: &'a Cue) -> Pending<'a, Recollection>;

    /// Best match first.
    fn search_within<'a>(&'a self, text: &'a str, filter: Filter, limit: usize) -> Pending<'a, Vec<Recalled>>;

    /// Newest first.
    fn list(&self, filter: Filter, limit: usize) -> Pending<'_, Vec<PastAttempt>>;

    /// Marks the fix that this attempt verified, if there is one.
    fn set_withdrawn<'a>(&'a self, run: &'a str, attempt: usize, withdrawn: bool) -> Pending<'a, ()>;

    /// Best match first.
    fn search<'a>(&'a self, text: &'a str, limit: usize) -> Pending<'a, Vec<Recalled>> {
        self.search_within(text, Filter::default(), limit)
    }
}

impl From<&Recalled> for Advice {
    fn from(Recalled { attempt: past, score, why, .. }: &Recalled) -> Self {
        Self {
            run: past.run.clone(),
            attempt: past.attempt,
            site: past.site.clone(),
            verdict: past.verdict,
            withdrawn: past.withdrawn,
            score: *score,
            why: why.clone(),
        }
    }
}
