//! Lines and words of a file, as byte ranges, so that line ends and encodings survive a revert.

use std::collections::HashSet;
use std::ops::Range;

use similar::{Algorithm, DiffTag, capture_diff_slices};

pub type Span = Range<usize>;

/// Each with its line end.
pub fn lines(text: &[u8]) -> Vec<Span> {
    let mut start = 0;
    let spans = text.split_inclusive(|byte| *byte == b'\n').map(|line| {
        start += line.len();
        start - line.len()..start
    });
    spans.collect()
}

/// Names and numbers whole, and every other character by itself. Space is no token.
pub fn tokens(text: &[u8], within: Span) -> Vec<Span> {
    let mut spans: Vec<Span> = Vec::new();
    for at in within.filter(|at| !text[*at].is_ascii_whitespace()) {
        match spans.last_mut() {
            Some(last) if last.end == at && is_letter(text[at]) && is_letter(text[at - 1]) => last.end += 1,
            _ => spans.push(at..at + 1),
        }
    }
    spans
}

pub fn is_letter(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | 0x80..)
}

pub fn trimmed(text: &[u8], span: &Span) -> Span {
    let start = span.end - text[span.clone()].trim_ascii_start().len();
    start..start + text[span.clone()].trim_ascii().len()
}

pub fn indent(line: &[u8]) -> &[u8] {
    &line[..line.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count()]
}

pub fn slices<'a>(text: &'a [u8], spans: &[Span]) -> Vec<&'a [u8]> {
    spans.iter().map(|span| &text[span.clone()]).collect()
}

pub fn trimmed_slices<'a>(text: &'a [u8], spans: &[Span]) -> Vec<&'a [u8]> {
    spans.iter().map(|span| text[span.clone()].trim_ascii()).collect()
}

/// A stretch of two lists that is the same in both, or differs.
pub struct Stretch {
    pub is_same: bool,
    pub ours: Range<usize>,
    pub theirs: Range<usize>,
}

/// Stretches that are the same and stretches that differ, in turn.
pub fn stretches(ours: &[&[u8]], theirs: &[&[u8]]) -> Vec<Stretch> {
    let mut stretches: Vec<Stretch> = Vec::new();
    for operation in capture_diff_slices(Algorithm::Patience, ours, theirs) {
        let is_same = operation.tag() == DiffTag::Equal;
        // Counted here, since an insertion's or deletion's other index cannot be relied on.
        let (at, their_at) = stretches.last().map_or((0, 0), |last| (last.ours.end, last.theirs.end));
        let (end, their_end) = (at + operation.old_range().len(), their_at + operation.new_range().len());
        match stretches.last_mut() {
            Some(last) if last.is_same == is_same => (last.ours.end, last.theirs.end) = (end, their_end),
            _ => stretches.push(Stretch { is_same, ours: at..end, theirs: their_at..their_end }),
        }
    }
    stretches
}

/// From 0 to 1.
pub fn overlap(a: &HashSet<&[u8]>, b: &HashSet<&[u8]>) -> f32 {
    2.0 * a.intersection(b).count() as f32 / (a.len() + b.len()).max(1) as f32
}

pub fn words(text: &[u8]) -> HashSet<&[u8]> {
    text.split(|byte| !is_letter(*byte)).filter(|word| !word.is_empty()).collect()
}

/// Of `others`, the one that `text` was most likely renamed to or from.
pub fn most_alike<'a>(text: &[u8], others: impl Iterator<Item = &'a [u8]>) -> Option<usize> {
    fn line_set(text: &[u8]) -> HashSet<&[u8]> {
        text.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii).filter(|line| !line.is_empty()).collect()
    }
    let (own_lines, own_words) = (line_set(text), words(text));
    let scores = others.map(|other| overlap(&own_lines, &line_set(other)).midpoint(overlap(&own_words, &words(other))));
    scores.enumerate().filter(|(_, score)| *score >= 0.4).max_by(|a, b| a.1.total_cmp(&b.1)).map(|(index, _)| index)
}
