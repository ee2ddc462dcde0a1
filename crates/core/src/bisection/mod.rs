//! Which change broke a journey.

mod search;

use schemars::JsonSchema;
pub use search::{Boundary, Search, Sight};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Bisection {
    /// The journey or check that was followed back.
    pub journey: Option<String>,
    /// `commits` or `checkpoints`.
    pub searched: Option<String>,
    /// A full commit id or a checkpoint's id; `null` if no revision passes. A change that is in no commit yet is named
    /// by this run's own checkpoint.
    pub first_bad: Option<String>,
    pub last_good: Option<String>,
    /// The fault came after the newest commit or checkpoint.
    pub uncommitted: bool,
    /// False if skipped revisions lie between `last_good` and the oldest that is known to fail, or if `first_bad` asks for
    /// other packages than today's, with which it ran.
    pub certain: bool,
    /// Every revision that may be the first bad one, oldest first. There is just one if the answer is certain.
    pub suspects: Vec<Revision>,
    /// The merge that brought `first_bad` into this branch.
    pub merged_by: Option<String>,
    /// How many revisions there were to search.
    pub revisions: usize,
    /// How often the journey ran to find `first_bad`.
    pub trials: usize,
    /// Those trials, in order.
    pub tried: Vec<Tried>,
    /// How often the journey ran to narrow the change.
    pub narrowing_trials: usize,
    /// The part of the change that breaks the journey: without it, the journey passes.
    pub hunks: Vec<Hunk>,
    /// A unified diff that takes those hunks back from today's files. The journey passes with it; it is not verified.
    pub revert: Option<String>,
    /// The other journeys that fail today.
    pub other_failures: Vec<String>,
    /// What limits the answer.
    pub notes: Vec<String>,
    pub opinion: Option<Opinion>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Hunk {
    pub file: String,
    /// Its first changed line on the newer side, from 1.
    pub line: usize,
    /// The route, form, function or class around that line, such as `function send`.
    pub within: Option<String>,
    /// In unified form, from its `@@` line on.
    pub diff: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Revision {
    pub id: String,
    /// RFC 3339.
    pub at: String,
    /// `null` for a checkpoint.
    pub author: Option<String>,
    pub subject: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Tried {
    pub revision: String,
    pub status: Mark,
    /// Why it failed or was skipped.
    pub message: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Mark {
    Good,
    Bad,
    /// It did not start, or could not be read.
    Skipped,
}

/// What a model makes of the hunks. Nothing checks it, and nothing else rests on it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Opinion {
    pub model: String,
    pub text: String,
}

impl Revision {
    /// The start of a commit id, or a checkpoint's whole id.
    pub fn short(id: &str) -> &str {
        if id.bytes().all(|byte| byte.is_ascii_hexdigit()) { id.get(..12).unwrap_or(id) } else { id }
    }
}
