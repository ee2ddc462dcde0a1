//! Finds the place of an edit in a later version of its text, which may have been edited, indented or rearranged.

use std::collections::HashMap;
use std::ops::Range;

use super::edits::{Edit, Shape};
use super::tokens::{Span, indent, lines, slices, stretches, tokens, trimmed_slices};

/// A larger rewrite is not compared word by word.
const MOST_TOKENS_COMPARED: usize = 20_000;
/// How many lines away an insertion may find a line to hold on to.
const FARTHEST_ANCHOR: usize = 6;
/// How many tokens a later change may have put inside what an edit replaces.
const SLACK_TOKENS: usize = 12;

pub struct Placed {
    pub span: Span,
    pub text: Vec<u8>,
    /// The share of the edit's line that was found again.
    pub fit: f32,
}

struct Text<'a> {
    bytes: &'a [u8],
    lines: Vec<Span>,
    tokens: Vec<Span>,
}

impl<'a> Text<'a> {
    fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, lines: lines(bytes), tokens: tokens(bytes, 0..bytes.len()) }
    }

    fn tokens_in(&self, span: &Span) -> Range<usize> {
        let first = self.tokens.partition_point(|token| token.start < span.start);
        first..self.tokens.partition_point(|token| token.start < span.end)
    }

    fn tokens_of_line(&self, line: usize) -> Range<usize> {
        self.lines.get(line).map_or(0..0, |span| self.tokens_in(span))
    }

    fn line_at(&self, offset: usize) -> usize {
        self.lines.partition_point(|line| line.end <= offset)
    }

    fn line_of_token(&self, token: usize) -> Span {
        self.lines[self.line_at(self.tokens[token].start)].clone()
    }

    fn indent_of_token(&self, token: usize) -> &'a [u8] {
        indent(&self.bytes[self.line_of_token(token)])
    }
}

pub struct Alignment<'a> {
    then: Text<'a>,
    now: Text<'a>,
    /// For each token of `then`, where it is in `now`.
    found: Vec<Option<usize>>,
}

impl<'a> Alignment<'a> {
    pub fn new(then: &'a [u8], now: &'a [u8]) -> Self {
        let (then, now) = (Text::new(then), Text::new(now));
        let (old, new) = (trimmed_slices(then.bytes, &then.lines), trimmed_slices(now.bytes, &now.lines));
        let (same, changed): (Vec<_>, Vec<_>) = stretches(&old, &new).into_iter().partition(|stretch| stretch.is_same);
        let mut lines: HashMap<usize, usize> = same.into_iter().flat_map(|same| same.ours.zip(same.theirs)).collect();

        // A line that left one place and came to one other has moved.
        let mut strays: HashMap<&[u8], (Vec<usize>, Vec<usize>)> = HashMap::new();
        for stretch in &changed {
            stretch.ours.clone().for_each(|line| strays.entry(old[line]).or_default().0.push(line));
            stretch.theirs.clone().for_each(|line| strays.entry(new[line]).or_default().1.push(line));
        }
        let moved = strays.into_values().filter(|(from, to)| from.len() == 1 && to.len() == 1);
        lines.extend(moved.map(|(from, to)| (from[0], to[0])));

        let (mut found, mut is_taken) = (vec![None; then.tokens.len()], vec![false; now.tokens.len()]);
        for (from, to) in lines.iter().flat_map(|(from, to)| then.tokens_of_line(*from).zip(now.tokens_of_line(*to))) {
            (found[from], is_taken[to]) = (Some(to), true);
        }
        for stretch in changed {
            let ours = stretch.ours.flat_map(|line| then.tokens_of_line(line)).filter(|at| found[*at].is_none());
            let theirs = stretch.theirs.flat_map(|line| now.tokens_of_line(line)).filter(|at| !is_taken[*at]);
            let (ours, theirs): (Vec<usize>, Vec<usize>) = (ours.collect(), theirs.collect());
            if ours.len() + theirs.len() > MOST_TOKENS_COMPARED {
                continue;
            }
            let spans =
                |text: &Text, chosen: &[usize]| chosen.iter().map(|at| text.tokens[*at].clone()).collect::<Vec<_>>();
            let compared =
                stretches(&slices(then.bytes, &spans(&then, &ours)), &slices(now.bytes, &spans(&now, &theirs)));
            for (from, to) in compared.into_iter().filter(|s| s.is_same).flat_map(|same| same.ours.zip(same.theirs)) {
                found[ours[from]] = Some(theirs[to]);
            }
        }
        Self { then, now, found }
    }

    pub fn place(&self, edit: &Edit) -> Option<Placed> {
        let own = self.then.tokens_in(&edit.span);
        let line = self.then.tokens_of_line(self.then.line_at(edit.span.start.min(self.then.bytes.len().max(1) - 1)));
        let (span, text) = match edit.shape {
            Shape::Lines if own.is_empty() => return self.insert_lines(edit),
            Shape::Lines => return self.replace_lines(edit, own),
            Shape::Words => (self.words(&edit.span, own)?, edit.text.clone()),
            Shape::Indent => {
                let (from, to) = self.pairs(line.clone()).next()?;
                let start = self.now.line_of_token(to).start;
                (start..start + self.now.indent_of_token(to).len(), self.reindent(&edit.text, from, to))
            }
            // The line may well end otherwise by now, and that is the later change's business.
            Shape::LineEnd => return Some(Placed { span: 0..0, text: Vec::new(), fit: 1.0 }),
        };
        Some(Placed { span, text, fit: self.fit(line) })
    }

    fn pairs(&self, tokens: Range<usize>) -> impl DoubleEndedIterator<Item = (usize, usize)> {
        tokens.filter_map(|from| Some((from, self.found[from]?)))
    }

    /// By length, so that stray punctuation counts for little.
    fn fit(&self, tokens: Range<usize>) -> f32 {
        let found: usize = self.pairs(tokens.clone()).map(|(from, _)| self.then.tokens[from].len()).sum();
        found as f32 / self.then.tokens[tokens].iter().map(Span::len).sum::<usize>().max(1) as f32
    }

    fn words(&self, span: &Span, own: Range<usize>) -> Option<Span> {
        let (then, now) = (&self.then.tokens, &self.now.tokens);
        let before = own.start.checked_sub(1).and_then(|at| self.found[at]);
        let after = self.found.get(own.end).copied().flatten();
        let touches_before = own.start > 0 && then[own.start - 1].end == span.start;
        let touches_after = then.get(own.end).is_some_and(|next| next.start == span.end);
        let kept: Vec<usize> = self.pairs(own.clone()).map(|(_, to)| to).collect();
        let there = match (before, after) {
            _ if !own.is_empty()
                && kept.iter().copied().eq(kept.first().map_or(0..0, |to| *to..to + own.len()))
                && !kept.is_empty() =>
            {
                kept[0]..kept[0] + own.len()
            }
            (Some(before), _) if own.is_empty() && (touches_before || after.is_none()) => before + 1..before + 1,
            (_, Some(after)) if own.is_empty() => after..after,
            // The faulty words have been changed again, and what is there now gives way.
            (Some(before), Some(after)) if before < after && after - before <= own.len() + SLACK_TOKENS => {
                before + 1..after
            }
            _ => return None,
        };
        let gap_before = there.start.checked_sub(1).map_or(0, |at| now[at].end);
        let gap_after = now.get(there.end).map_or(self.now.bytes.len(), |next| next.start);
        if there.is_empty() {
            let at = if touches_before || after.is_none() { gap_before } else { gap_after };
            let is_only_space = own.is_empty() && !span.is_empty() && touches_before && touches_after;
            return Some(if is_only_space { gap_before..gap_after } else { at..at });
        }
        let has_space_before = span.start < then[own.start].start;
        Some(if has_space_before { gap_before } else { now[there.start].start }..now[there.end - 1].end)
    }

    fn replace_lines(&self, edit: &Edit, own: Range<usize>) -> Option<Placed> {
        let ((from, first), (_, last)) = (self.pairs(own.clone()).next()?, self.pairs(own.clone()).next_back()?);
        let span = self.now.line_of_token(first).start..self.now.line_of_token(last).end;
        let is_in_one_place = first <= last && self.now.tokens_in(&span).len() <= 2 * own.len() + SLACK_TOKENS;
        is_in_one_place.then(|| Placed { span, text: self.adapt(&edit.text, from, first), fit: self.fit(own) })
    }

    /// Beside the nearest line that is still there.
    fn insert_lines(&self, edit: &Edit) -> Option<Placed> {
        let next = self.then.line_at(edit.span.start);
        let nearby = (0..FARTHEST_ANCHOR).flat_map(|away| [next.checked_sub(away + 1), Some(next + away)]).flatten();
        let mut anchors =
            nearby.map(|line| (line, self.then.tokens_of_line(line))).filter(|(_, own)| !own.is_empty()).enumerate();
        let (rank, (line, own)) = anchors.find(|(_, (_, own))| self.fit(own.clone()) >= 0.5)?;
        let fit = if rank < 2 { self.fit(own.clone()) } else { 0.5 };
        let (from, first) = self.pairs(own.clone()).next()?;
        let mut text = self.adapt(&edit.text, from, first);
        let at = match line < next {
            true => self.now.line_of_token(self.pairs(own).next_back()?.1).end,
            false => self.now.line_of_token(first).start,
        };
        if at > 0 && self.now.bytes[at - 1] != b'\n' {
            text.insert(0, b'\n');
        }
        Some(Placed { span: at..at, text, fit })
    }

    /// Gives lines the depth and the line ends that their new place has.
    fn adapt(&self, text: &[u8], from: usize, to: usize) -> Vec<u8> {
        let end: &[u8] = if self.now.bytes[self.now.line_of_token(to)].ends_with(b"\r\n") { b"\r\n" } else { b"\n" };
        let adapted = lines(text).into_iter().map(|line| match text[line].trim_ascii_end() {
            [] => end.to_vec(),
            line => [&self.reindent(line, from, to), end].concat(),
        });
        adapted.flatten().collect()
    }

    fn reindent(&self, line: &[u8], from: usize, to: usize) -> Vec<u8> {
        let (was, is) = (self.then.indent_of_token(from), self.now.indent_of_token(to));
        match line.strip_prefix(was) {
            Some(rest) => [is, rest].concat(),
            None => {
                let shallower = was.len().saturating_sub(indent(line).len());
                [&is[..is.len().saturating_sub(shallower)], &line[indent(line).len()..]].concat()
            }
        }
    }
}
