//! A side-by-side diff. It is made from the journal's diff, where secrets are masked, and never from stored files.

mod highlight;
mod read;

use std::ops::Range;

use maud::{Markup, html};
use sitemend_report::terminal::safe;

use self::read::{File, Row};

/// Only a trusted patch can be longer.
const MOST_LINES: usize = 4000;

pub fn render(diff: &str) -> Markup {
    let cut = diff.match_indices('\n').nth(MOST_LINES).map(|(at, _)| at);
    html! {
        @for each in read::files(&diff[..cut.unwrap_or(diff.len())]) { (file(&each)) }
        @if cut.is_some() { p.notice.unsure { "Only the first " (MOST_LINES) " lines are shown. Download the patch to read it all." } }
    }
}

fn file(file: &File) -> Markup {
    let changed =
        |side: usize| file.hunks.iter().flatten().filter(|row| row.is_change && row.sides[side].is_some()).count();
    html! {
        .diff {
            .between.name {
                code { (safe(&file.name)) }
                span.counts { span.passed { "+" (changed(1)) } " " span.wrong { "−" (changed(0)) } }
            }
            @for note in file.notes.iter().take(5) { p.quiet.note { (safe(note)) } }
            @if !file.hunks.is_empty() {
                table aria-label={ "Changes to " (safe(&file.name)) } {
                    colgroup { col.line; col; col.line; col; }
                    thead.unseen { tr { th { "Line" } th { "Before" } th { "Line" } th { "After" } } }
                    @for rows in &file.hunks { tbody { (hunk(&file.name, rows)) } }
                }
            }
        }
    }
}

fn hunk(file: &str, rows: &[Row]) -> Markup {
    let texts = |side: usize| rows.iter().map(|row| row.sides[side].map_or("", |line| line.text)).collect::<Vec<_>>();
    let classes = [0, 1].map(|side| highlight::classes(file, &texts(side).join("\n")));
    let mut starts = [0, 0];
    let mut cell = |row: &Row, side: usize| {
        let text = row.sides[side].map_or("", |line| line.text);
        let start = starts[side];
        starts[side] += text.len() + 1;
        let Some(line) = row.sides[side] else { return html! { td.line.absent {} td.absent {} } };
        let other = row.sides[1 - side].filter(|_| row.is_change);
        let code = coloured(text, &classes[side][start..], other.map_or(0..0, |other| difference(text, other.text)));
        let kind = if row.is_change { ["old", "new"][side] } else { ["same", "same twin"][side] };
        html! {
            td class={ "line " (kind) } { @if let Some(number) = line.number { (number) } }
            td class=(kind) { @if !row.is_change { code { (code) } } @else if side == 0 { del { code { (code) } } } @else { ins { code { (code) } } } }
        }
    };
    html! { @for row in rows { tr { (cell(row, 0)) (cell(row, 1)) } } }
}

fn coloured(text: &str, classes: &[&str], marked: Range<usize>) -> Markup {
    let style = |at: usize| (classes[at], marked.contains(&at));
    let letters: Vec<usize> = text.char_indices().map(|(at, _)| at).collect();
    let starts = letters.chunk_by(|a, b| style(*a) == style(*b)).map(|run| run[0]);
    let bounds: Vec<usize> = starts.chain([text.len()]).collect();
    html! {
        @for piece in bounds.windows(2) {
            @let shown = safe(&text[piece[0]..piece[1]]);
            @match style(piece[0]) {
                (class, true) => mark class=(class) { (shown) },
                ("", false) => (shown),
                (class, false) => span class=(class) { (shown) },
            }
        }
    }
}

/// The part of `text` between the words that it shares with `other` at its start and at its end.
fn difference(text: &str, other: &str) -> Range<usize> {
    let shared = |pairs: &mut dyn Iterator<Item = (char, char)>| -> usize {
        pairs.take_while(|(own, other)| own == other).map(|(own, _)| own.len_utf8()).sum()
    };
    let start = text[..shared(&mut text.chars().zip(other.chars()))].trim_end_matches(char::is_alphanumeric).len();
    let end = text.len() - shared(&mut text[start..].chars().rev().zip(other[start..].chars().rev()));
    start..text.len() - text[end..].trim_start_matches(char::is_alphanumeric).len()
}
