//! Cuts the difference between two texts into the smallest edits that make sense on their own.
//!
//! Any of them may be kept while the rest are taken back, so a cut never goes through a block, a tag or an expression:
//! half a condition could pass a journey, and be code that nobody wrote.

use std::ops::Range;

use super::inline;
use super::tokens::{Span, indent, lines, overlap, stretches, trimmed, trimmed_slices, words};

/// Lines that share less than this are not versions of one another.
const LEAST_OVERLAP: f32 = 0.25;
/// A larger rewrite is one edit.
const MOST_PAIRS_COMPARED: usize = 40_000;

/// Puts `text` from the good version in place of `span` of the bad one.
#[derive(Debug, Clone, PartialEq)]
pub struct Edit {
    pub span: Span,
    pub text: Vec<u8>,
    pub shape: Shape,
    /// Edits with no unchanged line between them have the same number.
    pub hunk: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Lines,
    Words,
    Indent,
    LineEnd,
}

/// In the order of the text. All of them together turn `bad` into `good`.
pub fn between(bad: &[u8], good: &[u8]) -> Vec<Edit> {
    let mut cutter = Cutter { bad, good, ours: lines(bad), theirs: lines(good), edits: Vec::new(), hunk: 0 };
    for stretch in stretches(&trimmed_slices(bad, &cutter.ours), &trimmed_slices(good, &cutter.theirs)) {
        let (mut at, mut their_at) = (stretch.ours.start, stretch.theirs.start);
        let pairs = match stretch.is_same {
            true => stretch.ours.clone().zip(stretch.theirs.clone()).collect(),
            false => cutter.pair(stretch.ours.clone(), stretch.theirs.clone()),
        };
        for (ours, theirs) in pairs {
            cutter.cut_lines(at..ours, their_at..theirs);
            cutter.cut_line(cutter.ours[ours].clone(), cutter.theirs[theirs].clone());
            (at, their_at) = (ours + 1, theirs + 1);
        }
        cutter.cut_lines(at..stretch.ours.end, their_at..stretch.theirs.end);
    }
    cutter.edits
}

struct Cutter<'a> {
    bad: &'a [u8],
    good: &'a [u8],
    ours: Vec<Span>,
    theirs: Vec<Span>,
    edits: Vec<Edit>,
    hunk: usize,
}

impl Cutter<'_> {
    fn add(&mut self, shape: Shape, span: Span, theirs: Span) {
        if self.bad[span.clone()] != self.good[theirs.clone()] {
            self.edits.push(Edit { span, text: self.good[theirs].to_vec(), shape, hunk: self.hunk });
        }
    }

    /// The lines that are versions of one another, in order: the pairing with the most words in common.
    fn pair(&self, ours: Range<usize>, theirs: Range<usize>) -> Vec<(usize, usize)> {
        let (rows, columns) = (ours.len(), theirs.len());
        if rows * columns > MOST_PAIRS_COMPARED {
            return Vec::new();
        }
        let own: Vec<_> = self.ours[ours.clone()].iter().map(|line| words(&self.bad[line.clone()])).collect();
        let other: Vec<_> = self.theirs[theirs.clone()].iter().map(|line| words(&self.good[line.clone()])).collect();
        let mut best = vec![vec![0.0_f32; columns + 1]; rows + 1];
        for (row, column) in (0..rows).rev().flat_map(|row| (0..columns).rev().map(move |column| (row, column))) {
            let shared = overlap(&own[row], &other[column]);
            let paired = if shared < LEAST_OVERLAP { 0.0 } else { shared + best[row + 1][column + 1] };
            best[row][column] = paired.max(best[row + 1][column]).max(best[row][column + 1]);
        }
        let (mut pairs, mut row, mut column) = (Vec::new(), 0, 0);
        while row < rows && column < columns {
            if best[row][column] == best[row + 1][column] {
                row += 1;
            } else if best[row][column] == best[row][column + 1] {
                column += 1;
            } else {
                pairs.push((ours.start + row, theirs.start + column));
                (row, column) = (row + 1, column + 1);
            }
        }
        pairs
    }

    fn cut_line(&mut self, ours: Span, theirs: Span) {
        if self.bad[ours.clone()] == self.good[theirs.clone()] {
            self.hunk += 1;
            return;
        }
        let (own, other) = (trimmed(self.bad, &ours), trimmed(self.good, &theirs));
        if own.is_empty() || other.is_empty() {
            return self.add(Shape::Lines, ours, theirs);
        }
        self.add(Shape::Indent, ours.start..own.start, theirs.start..other.start);
        for (span, their_span) in inline::cuts(self.bad, own.clone(), self.good, other.clone()) {
            self.add(Shape::Words, span, their_span);
        }
        self.add(Shape::LineEnd, own.end..ours.end, other.end..theirs.end);
    }

    /// Lines that have no counterpart.
    fn cut_lines(&mut self, ours: Range<usize>, theirs: Range<usize>) {
        let offset = |lines: &[Span], text: &[u8], at: usize| lines.get(at).map_or(text.len(), |line| line.start);
        let span = offset(&self.ours, self.bad, ours.start)..offset(&self.ours, self.bad, ours.end);
        let other = offset(&self.theirs, self.good, theirs.start)..offset(&self.theirs, self.good, theirs.end);
        if theirs.is_empty() {
            blocks(self.bad, &self.ours[ours]).into_iter().for_each(|own| self.add(Shape::Lines, own, other.clone()));
        } else if ours.is_empty() {
            let blocks = blocks(self.good, &self.theirs[theirs]);
            blocks.into_iter().for_each(|other| self.add(Shape::Lines, span.clone(), other));
        } else {
            self.add(Shape::Lines, span, other);
        }
    }
}

/// Statements, rules and elements, each with all that it holds.
fn blocks(text: &[u8], lines: &[Span]) -> Vec<Span> {
    const CONTINUATIONS: [&str; 13] =
        ["</", "}", ")", "]", ".", "else", "elif", "except", "finally", "catch", "{% e", "{%- e", "<?php e"];
    let mut blocks: Vec<Span> = Vec::new();
    let (mut depth, mut open_brackets, mut is_decorated) = (0, 0_isize, false);
    for span in lines {
        let (line, code) = (&text[span.clone()], text[span.clone()].trim_ascii());
        let is_rule = code.ends_with(b"{") && code.starts_with(b".") || code.starts_with(b".") && code.ends_with(b"}");
        let continues = !is_rule && CONTINUATIONS.iter().any(|start| code.starts_with(start.as_bytes()));
        match blocks.last_mut() {
            Some(block)
                if code.is_empty() || continues || open_brackets > 0 || is_decorated || indent(line).len() > depth =>
            {
                block.end = span.end;
            }
            _ => {
                blocks.push(span.clone());
                (depth, open_brackets) = (indent(line).len(), 0);
            }
        }
        open_brackets += code
            .iter()
            .map(|byte| isize::from(b"([{".contains(byte)) - isize::from(b")]}".contains(byte)))
            .sum::<isize>();
        is_decorated = code.starts_with(b"@");
    }
    blocks
}
