//! What is stored with an attempt, and all that the checks may read.

use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::ops::Range;

use serde::{Deserialize, Serialize};
pub(crate) use sitemend_source::compare::Marked as Part;

use crate::action::Action;
use crate::bounds::MovedBound;
use crate::exploration::Exploration;
use crate::page::Page;
use crate::refusals::Refusal;

pub const FORMAT: u32 = 1;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Recording {
    pub format: u32,
    /// The made-up values come from it.
    pub seed: u64,
    /// The ids of the differences that the caller accepts. A check looks on past them.
    #[serde(default)]
    pub accepted: Vec<String>,
    pub patch: Patch,
    /// Those whose data differs between the sides.
    pub pages: Vec<Page>,
    pub actions: Vec<Action>,
    #[serde(default)]
    pub explorations: Vec<Exploration>,
}

impl Recording {
    pub fn is_empty(&self) -> bool {
        self.actions.is_empty() && self.pages.is_empty() && self.explorations.is_empty()
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Patch {
    /// Whole lines.
    pub added: String,
    pub removed: String,
    /// It changes a file that runs on the server, if only inside a string.
    pub touches_server: bool,
    /// It changes code there.
    pub changes_server: bool,
    /// It changes code, on the server or in the page.
    pub changes_logic: bool,
    pub changes_page: bool,
    /// No journey failed without it, so it is a change and no fix.
    #[serde(default)]
    pub mends_nothing: bool,
    /// It changes a page's code, or the names and values of its fields.
    pub changes_what_is_sent: bool,
    /// The server's changed files have a check of tokens.
    pub is_beside_tokens: bool,
    /// The whole numbers in the server's changed files, before and after.
    pub numbers: BTreeSet<u64>,
    pub marks: Vec<Mark>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub refusals: Vec<Refusal>,
    /// The names that it gives a default, each with whether any other line of the site has it.
    pub defaults: Vec<(String, bool)>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub moved_bounds: Vec<MovedBound>,
}

/// A part of the patched code of which it is observed whether it runs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    pub file: String,
    pub lines: Range<usize>,
    pub part: Part,
}

impl Patch {
    /// One of its lines has this name.
    pub(crate) fn names(&self, name: &str) -> bool {
        mentions(&self.added, name) > 0 || self.removes(name)
    }

    pub(crate) fn removes(&self, name: &str) -> bool {
        mentions(&self.removed, name) > 0
    }

    /// How often the new lines have this word, compared with the old ones.
    pub(crate) fn mentions_more(&self, word: &str) -> Ordering {
        mentions(&self.added, word).cmp(&mentions(&self.removed, word))
    }
}

fn mentions(lines: &str, word: &str) -> usize {
    let is_whole = |at: usize| {
        !lines[..at].ends_with(char::is_alphanumeric) && !lines[at + word.len()..].starts_with(char::is_alphanumeric)
    };
    lines.match_indices(word).filter(|(at, _)| !word.is_empty() && is_whole(*at)).count()
}
