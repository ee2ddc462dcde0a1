//! What a patch changes about a site and its suite, whether or not anything is wrong with that.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::outcome::Reason;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Comparison {
    /// The site's behaviour, one entry for each cause.
    pub differences: Vec<Difference>,
    /// The findings that the caller accepted.
    pub accepted: Vec<Reason>,
    /// With `--trusted`: the journeys and tests that the patch adds, alters or removes.
    pub journey_changes: Vec<JourneyChange>,
    /// Without it: the test files that the patch adds or edits. The baseline's ran in their place.
    pub tests_not_run: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub earlier_version: Option<EarlierVersion>,
}

/// The version in which the patched lines last worked, if the patch was compared with that too.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct EarlierVersion {
    /// A commit or a checkpoint, such as `commit 1a2b3c4d`.
    pub name: String,
    /// The SHA-256 of each of the baseline's files with those lines put back, by its path.
    pub files: BTreeMap<String, String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Difference {
    pub kind: Part,
    pub change: Change,
    /// A path, a link's text, or a form's or an action's request.
    pub subject: String,
    pub details: Vec<String>,
    /// Where it shows.
    pub pages: Vec<String>,
    /// The PNG files of the first page, before and after, in the run's folder.
    pub screenshots: [Option<String>; 2],
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    Page,
    Form,
    Link,
    /// What an action does to the site's data.
    Effect,
    Text,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    Removed,
    Added,
    Altered,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct JourneyChange {
    pub name: String,
    pub change: Change,
    /// The expectations that it had and no longer has.
    pub no_longer_checks: Vec<String>,
}

impl Difference {
    pub fn new(kind: Part, change: Change, subject: impl Into<String>, details: Vec<String>) -> Self {
        Self { kind, change, subject: subject.into(), details, pages: Vec::new(), screenshots: [None, None] }
    }
}

impl std::fmt::Display for Change {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Removed => "removed",
            Self::Added => "added",
            Self::Altered => "altered",
        })
    }
}

/// The first few of them in words, which read as one thing does: `/ (and /about, /team and 4 more)`.
pub fn places<'a>(pages: impl IntoIterator<Item = &'a String>) -> String {
    let pages: Vec<&str> = pages.into_iter().map(String::as_str).collect();
    match pages[..] {
        [] => String::new(),
        [only] => only.to_owned(),
        [first, ref rest @ ..] if rest.len() <= 3 => format!("{first} (and {})", rest.join(", ")),
        [first, ref rest @ ..] => format!("{first} (and {} and {} more)", rest[..2].join(", "), rest.len() - 2),
    }
}
