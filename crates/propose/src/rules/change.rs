//! Changes by position, and the patch that they amount to.

use std::collections::BTreeMap;
use std::ops::Range;

use sitemend_core::patch::{Edit, Occurrence, Patch};

use crate::source::origin::Origin;
use crate::source::{File, Site, pattern};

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

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Change {
    pub file: usize,
    pub range: Range<usize>,
    pub text: String,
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

impl File<'_> {
    pub fn replace(&self, range: Range<usize>, text: impl Into<String>) -> Change {
        Change { file: self.index, range, text: text.into() }
    }

    pub fn insert(&self, offset: usize, text: impl Into<String>) -> Change {
        self.replace(offset..offset, text)
    }

    /// Takes the line along when nothing else is on it.
    pub fn remove(&self, range: Range<usize>) -> Change {
        let before = self.text[..range.start].trim_end_matches([' ', '\t']);
        let after = &self.text[range.end..];
        match ["\r\n", "\n"].into_iter().find(|end| after.starts_with(end) && before.ends_with('\n')) {
            Some(end) => self.replace(before.len()..range.end + end.len(), ""),
            None => self.replace(range, ""),
        }
    }
}

impl Origin<'_> {
    /// Gives the attribute this value, adding it if need be.
    pub fn set(&self, name: &str, value: &str) -> Change {
        let quote = self.quote();
        match self.tag().attribute(name) {
            Some(old) if !old.quote.is_empty() => self.file.replace(old.value_span.clone(), value),
            Some(old) if !old.value.is_empty() && !value.contains([' ', '=']) => {
                self.file.replace(old.value_span.clone(), value)
            }
            Some(old) => self.file.replace(old.span.clone(), format!("{name}={quote}{value}{quote}")),
            None => self.add(&format!("{name}={quote}{value}{quote}")),
        }
    }

    pub fn add(&self, attribute: &str) -> Change {
        let inside = self.file.text[..self.tag().span.end - 1].trim_end();
        // In `<form action=/x/>` the slash belongs to the value.
        let last_value = self.tag().attributes.last().map_or(0, |last| last.span.end);
        self.file.insert(inside.trim_end_matches(['/', '%']).trim_end().len().max(last_value), format!(" {attribute}"))
    }

    pub fn unset(&self, name: &str) -> Option<Change> {
        let span = &self.tag().attribute(name)?.span;
        Some(self.file.replace(self.file.text[..span.start].trim_end().len()..span.end, ""))
    }

    /// Puts `markup` right after the tag, on a line of its own where the tag ends one.
    pub fn append(&self, markup: &str) -> Change {
        // What a component is given outside its slots is dropped.
        let slot = pattern!(r"^\s*\{%\s*(?:slot|fill)\b[^%]*%\}").find(&self.file.text[self.tag().span.end..]);
        let end = self.tag().span.end + slot.map_or(0, |slot| slot.end());
        let rest = &self.file.text[end..];
        let gap = &rest[..rest.len() - rest.trim_start().len()];
        self.file.insert(end, format!("{}{markup}", gap.rfind('\n').map_or("", |newline| &gap[newline..])))
    }

    /// The quotes of the nearest attribute, which are also the ones that a surrounding string can hold.
    pub fn quote(&self) -> &str {
        let tags = self.file.tags();
        let near = tags[self.index..].iter().take(3).chain(tags[..self.index].iter().rev());
        near.flat_map(|tag| &tag.attributes)
            .map(|attribute| attribute.quote)
            .find(|quote| !quote.is_empty())
            .unwrap_or("\"")
    }
}
