//! What is stored with an attempt, and all that the checks may read.

use std::collections::BTreeSet;
use std::ops::Range;

use serde::{Deserialize, Serialize};
pub(crate) use sitemend_core::compare::Marked as Part;

use crate::action::Action;

pub const FORMAT: u32 = 1;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Recording {
    pub format: u32,
    /// The made-up values come from it.
    pub seed: u64,
    pub patch: Patch,
    pub actions: Vec<Action>,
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
    /// It changes a page's code, or the names and values of its fields.
    pub changes_what_is_sent: bool,
    /// The server's changed files have a check of tokens.
    pub is_beside_tokens: bool,
    /// The whole numbers in the server's changed files, before and after.
    pub numbers: BTreeSet<u64>,
    pub marks: Vec<Mark>,
    /// The names that it gives a default, each with whether any other line of the site has it.
    pub defaults: Vec<(String, bool)>,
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
        has_word(&self.added, name) || self.removes(name)
    }

    pub(crate) fn removes(&self, name: &str) -> bool {
        has_word(&self.removed, name)
    }
}

fn has_word(lines: &str, word: &str) -> bool {
    let is_whole = |at: usize| {
        !lines[..at].ends_with(char::is_alphanumeric) && !lines[at + word.len()..].starts_with(char::is_alphanumeric)
    };
    !word.is_empty() && lines.match_indices(word).any(|(at, _)| is_whole(at))
}
