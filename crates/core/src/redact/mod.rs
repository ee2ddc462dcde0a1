//! Keeps secrets out of everything that is printed, stored or sent to a model.

mod credentials;
mod expression;
mod signs;
mod site;
mod spellings;
#[cfg(test)]
mod tests;

use std::ops::Range;

use regex::Regex;
use serde_json::Value;
pub use signs::names_a_password;

pub const MASK: &str = "[redacted]";

/// Values shorter than this (`1`, `on`) turn up everywhere by chance, and masking them would garble code.
const SHORTEST_SECRET: usize = 4;

#[derive(Clone, Default)]
pub struct Redactor {
    values: Vec<Regex>,
    /// Secrets below [`SHORTEST_SECRET`], which count only [in evidence](Self::for_evidence).
    short: Option<Regex>,
    /// Values that are ordinary words too, each after the text that makes it a secret.
    phrases: Vec<(String, String)>,
    /// It also masks what the syntax around it shows to be a credential.
    reads_syntax: bool,
}

impl Redactor {
    pub fn new<'a>(secrets: impl IntoIterator<Item = &'a str>) -> Self {
        Self::default().and(secrets)
    }

    /// Knows no value, and masks what reads as a credential.
    pub fn by_syntax() -> Self {
        Self { reads_syntax: true, ..Self::default() }
    }

    #[must_use]
    pub fn and<'a>(mut self, secrets: impl IntoIterator<Item = &'a str>) -> Self {
        let mut secrets: Vec<&str> = secrets.into_iter().filter(|secret| secret.len() >= SHORTEST_SECRET).collect();
        // Longest first, so a secret that begins with another is masked whole.
        secrets.sort_by_key(|secret| (std::cmp::Reverse(secret.len()), *secret));
        secrets.dedup();
        self.values.extend(any_of(secrets.into_iter().flat_map(spellings::patterns)));
        self
    }

    /// For values that the user has called secret, such as a card's three digits, however short they are.
    #[must_use]
    pub fn and_short<'a>(self, secrets: impl IntoIterator<Item = &'a str>) -> Self {
        let short = secrets.into_iter().filter(|secret| !secret.trim().is_empty() && secret.len() < SHORTEST_SECRET);
        let alone = |secret| format!(r"\b{{start-half}}{}\b{{end-half}}", regex::escape(secret));
        Self { short: any_of(short.map(alone)), ..self }
    }

    /// For what a site shows and is sent, where a short secret is masked too if it stands alone.
    #[must_use]
    pub fn for_evidence(&self) -> Self {
        let mut wider = self.clone();
        wider.values.extend(wider.short.take());
        wider
    }

    pub fn text(&self, text: &str) -> String {
        let (mut masked, mut copied) = (String::new(), 0);
        for range in self.ranges(text) {
            masked.extend([&text[copied..range.start], MASK]);
            copied = range.end;
        }
        masked + &text[copied..]
    }

    /// What [`Self::text`] masks, in order and without overlaps.
    pub fn ranges(&self, text: &str) -> Vec<Range<usize>> {
        let mut ranges: Vec<_> = self.values.iter().flat_map(|any| any.find_iter(text)).map(|at| at.range()).collect();
        for (phrase, value) in &self.phrases {
            let ends = text.match_indices(phrase.as_str()).map(|(at, _)| at + phrase.len());
            ranges.extend(ends.map(|end| end - value.len()..end));
        }
        if self.reads_syntax {
            ranges.extend(credentials::find(text, credentials::Syntax::Code).into_iter().map(|found| found.value));
        }
        merged(ranges)
    }

    /// Whether `text` holds a value that it knows.
    pub fn finds_secret(&self, text: &str) -> bool {
        self.values.iter().any(|any| any.is_match(text))
    }

    /// Masks every string but those under the `kept` keys.
    pub fn json(&self, value: &mut Value, kept: &[&str]) {
        match value {
            Value::String(text) if self.reads_syntax || self.finds_secret(text) => *text = self.text(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.json(item, kept)),
            Value::Object(entries) => {
                let masked = entries.iter_mut().filter(|(key, _)| !kept.contains(&key.as_str()));
                masked.for_each(|(_, item)| self.json(item, kept));
            }
            _ => {}
        }
    }
}

fn any_of(patterns: impl Iterator<Item = String>) -> Option<Regex> {
    let pattern = Some(patterns.collect::<Vec<_>>().join("|")).filter(|pattern| !pattern.is_empty())?;
    Some(regex::RegexBuilder::new(&pattern).size_limit(usize::MAX).build().expect("every character is escaped"))
}

/// In order, with those that overlap joined.
pub(crate) fn merged(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, kept| {
        let overlaps = next.start < kept.end;
        if overlaps {
            kept.end = kept.end.max(next.end);
        }
        overlaps
    });
    ranges
}
