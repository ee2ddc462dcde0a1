//! Changes to a file by position, written as the text around them is.

use std::ops::Range;

use super::origin::Origin;
use super::{File, pattern};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Change {
    pub file: usize,
    pub range: Range<usize>,
    pub text: String,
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
