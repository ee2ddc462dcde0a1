//! A rule's changes, and the patch that they amount to.

use std::collections::BTreeMap;

use sitemend_core::patch::{Edit, Occurrence, Patch};

pub use sitemend_source::Change;
use sitemend_source::{File, Site};

/// Bytes of its line, on either side of a change, that an edit quotes.
const CONTEXT: usize = 80;
/// It stands for a byte that the file has, so no edit can quote it.
const UNREADABLE: char = char::REPLACEMENT_CHARACTER;

#[derive(Debug, Clone)]
pub struct Fix {
    /// From 0 to 1. It only decides what is tried first.
    pub likelihood: f64,
    pub cause: String,
    pub remedy: String,
    pub changes: Vec<Change>,
}

impl Fix {
    pub fn new(likelihood: f64, cause: impl Into<String>, remedy: impl Into<String>, changes: Vec<Change>) -> Self {
        Self { likelihood, cause: cause.into(), remedy: remedy.into(), changes }
    }

    pub fn and(self, other: Self) -> Self {
        Self {
            likelihood: self.likelihood.min(other.likelihood),
            cause: format!("{} {}", self.cause, other.cause),
            remedy: format!("{} {}", self.remedy, other.remedy),
            changes: [self.changes, other.changes].concat(),
        }
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        let touch =
            |a: &Change, b: &Change| a.file == b.file && a.range.start <= b.range.end && b.range.start <= a.range.end;
        self.changes.iter().any(|own| other.changes.iter().any(|its| touch(own, its)))
    }

    pub fn into_patch(self, site: &Site) -> Patch {
        let mut by_file: BTreeMap<usize, Vec<Change>> = BTreeMap::new();
        self.changes.into_iter().for_each(|change| by_file.entry(change.file).or_default().push(change));
        Patch {
            root_cause: self.cause,
            explanation: self.remedy,
            confidence: Some((self.likelihood.clamp(0.0, 0.99) * 100.0).round() / 100.0),
            edits: by_file.into_iter().flat_map(|(file, changes)| edits(&site.files[file], changes)).collect(),
        }
    }
}

/// From the end of the file backwards, so that no edit moves the place of the next.
fn edits(file: &File, mut changes: Vec<Change>) -> Vec<Edit> {
    changes.sort_by_key(|change| std::cmp::Reverse((change.range.start, change.range.end)));
    changes.dedup();
    let (mut text, mut edits, mut untouched) = (file.text.to_owned(), Vec::new(), file.text.len());
    for Change { range, text: new, .. } in changes {
        if range.end > untouched || text[range.clone()] == new {
            continue;
        }
        let before = &text[text.ceil_char_boundary(range.start.saturating_sub(CONTEXT))..range.start];
        let before =
            before.rsplit(['\n', UNREADABLE]).next().unwrap_or_default().trim_start_matches([' ', '\t', '\u{feff}']);
        let after = &text[range.end..text.floor_char_boundary(range.end + CONTEXT)];
        let after = after.split(['\r', '\n', UNREADABLE]).next().unwrap_or_default();
        let find = format!("{before}{}{after}", &text[range.clone()]).replace("\r\n", "\n");
        let start = text[..range.start - before.len()].replace("\r\n", "\n").len();
        let matches: Vec<usize> = text.replace("\r\n", "\n").match_indices(&find).map(|(at, _)| at).collect();
        let occurrence = match matches.iter().position(|at| *at == start) {
            Some(_) if matches.len() == 1 => Occurrence::Only,
            Some(index) if !find.is_empty() => Occurrence::Nth(index + 1),
            _ => continue,
        };
        let replace = format!("{before}{new}{after}").replace("\r\n", "\n");
        edits.push(Edit { file: file.path.to_owned(), find, replace, occurrence });
        untouched = range.start;
        text.replace_range(range, &new);
    }
    edits
}
