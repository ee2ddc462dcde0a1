//! Chooses the source that a model gets to see: the files, and parts of big files, that the evidence points at.

use std::ops::Range;

use sitemend_core::redact::Redactor;

use super::{Hit, hits, rank};
use crate::Study;
use sitemend_source::{File, Language};

/// Bytes shown on either side of a place in a big file.
const REACH: usize = 700;
/// What naming and marking a file adds to the prompt.
const FRAME: usize = 40;
const GAP: &str = "[…]\n";

pub struct Excerpt<'a> {
    pub path: &'a str,
    /// Redacted.
    pub text: String,
    pub is_whole: bool,
}

/// Likeliest first, and within `budget` bytes in all.
pub fn excerpts<'a>(study: &'a Study<'a>, budget: usize, redactor: &Redactor) -> Vec<Excerpt<'a>> {
    let mut hits = hits(study);
    let mut ranked = rank(&study.site, &hits);
    ranked.retain(|(_, file)| file.language != Language::Prose || !hits[file.index].is_empty());

    let cost = |file: &File| file.text.len() + file.path.len() + FRAME;
    let mut to_come: usize =
        ranked.iter().filter(|(_, file)| !hits[file.index].is_empty()).map(|(_, file)| cost(file)).sum();
    let (mut left, mut excerpts) = (budget, Vec::new());
    for (_, file) in ranked {
        let hits = &mut hits[file.index];
        to_come -= if hits.is_empty() { 0 } else { cost(file) };
        // One big file may not crowd out the other suspects.
        let share = left.saturating_sub(to_come).max(budget / 3).min(left).saturating_sub(file.path.len() + FRAME);
        let is_whole = file.text.len() <= share;
        if !is_whole && (hits.is_empty() || share < REACH / 2) {
            continue;
        }
        // What a program imports says which names a patch may use.
        hits.extend((!is_whole && file.language.is_program()).then(|| Hit {
            offset: 0,
            weight: 3.0,
            why: String::new(),
        }));
        let text = redactor.text(file.text);
        let text = if is_whole { text } else { cut(&text, hits, share) };
        left = left.saturating_sub(text.len() + file.path.len() + FRAME);
        excerpts.push(Excerpt { path: file.path, text: text.replace("\r\n", "\n"), is_whole });
    }
    excerpts
}

/// The surroundings of the weightiest hits, in the file's order.
fn cut(text: &str, hits: &mut [Hit], budget: usize) -> String {
    hits.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    let reach = REACH.min(budget.saturating_sub(3 * GAP.len()) / 2);
    let mut kept: Vec<Range<usize>> = Vec::new();
    for hit in hits.iter().take(200) {
        let mut window = lines_around(text, hit.offset, reach);
        let (touching, mut apart): (Vec<_>, Vec<_>) =
            kept.iter().cloned().partition(|other| other.start <= window.end && window.start <= other.end);
        for other in touching {
            window = window.start.min(other.start)..window.end.max(other.end);
        }
        apart.push(window);
        if apart.iter().map(|range| range.len() + GAP.len() + 1).sum::<usize>() + GAP.len() <= budget {
            kept = apart;
        }
    }
    kept.sort_by_key(|range| range.start);
    let mut excerpt = String::new();
    for range in &kept {
        excerpt.extend([if range.start > 0 { GAP } else { "" }, text[range.clone()].trim_end_matches('\n'), "\n"]);
    }
    excerpt + if kept.last().is_some_and(|last| last.end == text.len()) { "" } else { GAP }
}

/// Whole lines, unless one line is longer than the reach.
fn lines_around(text: &str, offset: usize, reach: usize) -> Range<usize> {
    let offset = text.floor_char_boundary(offset);
    // A place is where something begins, so more of what follows it matters.
    let start = text.ceil_char_boundary(offset.saturating_sub(reach / 2));
    let end = text.floor_char_boundary(offset + reach * 3 / 2);
    let first = text[start..offset].find('\n').filter(|_| start > 0).map_or(start, |newline| start + newline + 1);
    let last = text[offset..end].rfind('\n').filter(|_| end < text.len()).map_or(end, |newline| offset + newline + 1);
    first..last
}
