//! Cuts the difference between two versions of one line, between attributes, elements, arguments and statements.

use std::ops::Range;

use super::tokens::{Span, is_letter, slices, stretches, tokens};

/// A span of the bad text, and the span of the good text that belongs in its place.
type Cut = (Span, Span);

/// A longer line was written by a program, and is cut only where it starts and stops differing.
const MOST_PHRASES: usize = 5000;

pub fn cuts(bad: &[u8], ours: Span, good: &[u8], theirs: Span) -> Vec<Cut> {
    let (own_end, their_end) = (code_end(bad, &ours), code_end(good, &theirs));
    let comments = (own_end..ours.end, their_end..theirs.end);
    let (ours, theirs) = (Side::new(bad, ours.start..own_end, true), Side::new(good, theirs.start..their_end, true));
    if ours.phrases.len().max(theirs.phrases.len()) > MOST_PHRASES {
        return vec![between_like_ends(&ours, &theirs), comments];
    }
    let runs = differing(&ours, &theirs, |between| between.iter().any(|byte| b",;<>".contains(byte)));
    runs.into_iter().flat_map(|(own, other)| by_attribute(&ours, own, &theirs, other)).chain([comments]).collect()
}

/// Before the space that leads up to a comment at the end of the line.
fn code_end(text: &[u8], line: &Span) -> usize {
    let code = &text[line.clone()];
    let mut quote = None;
    let comment = (0..code.len()).find(|at| {
        match (quote, code[*at]) {
            (None, mark @ (b'"' | b'\'' | b'`')) => quote = Some(mark),
            (Some(open), mark) if open == mark => quote = None,
            _ => {}
        }
        quote.is_none() && [&b" # "[..], b" // "].iter().any(|mark| code[*at..].starts_with(mark))
    });
    line.start + code[..comment.unwrap_or(code.len())].trim_ascii_end().len()
}

fn between_like_ends(ours: &Side, theirs: &Side) -> Cut {
    let (own, other) = (ours.phrases.len(), theirs.phrases.len());
    let start = (0..own.min(other)).take_while(|at| ours.phrase(*at) == theirs.phrase(*at)).count();
    let is_alike = |back: &usize| ours.phrase(own - back) == theirs.phrase(other - back);
    let end = (1..=own.min(other) - start).take_while(is_alike).count();
    (ours.span(start..own - end), theirs.span(start..other - end))
}

/// A line as phrases, each with the space before it.
struct Side<'a> {
    text: &'a [u8],
    start: usize,
    phrases: Vec<Span>,
}

impl<'a> Side<'a> {
    fn new(text: &'a [u8], span: Span, keeps_attributes_whole: bool) -> Self {
        let mut phrases: Vec<Span> = Vec::new();
        for token in tokens(text, span.clone()) {
            let start = phrases.last().map_or(span.start, |last| last.end);
            if token.start >= start {
                let attribute = keeps_attributes_whole.then(|| attribute_end(text, &token, span.end)).flatten();
                phrases.push(start..attribute.unwrap_or(token.end));
            }
        }
        Self { text, start: span.start, phrases }
    }

    fn span(&self, phrases: Range<usize>) -> Span {
        let offset = |at: usize| at.checked_sub(1).map_or(self.start, |before| self.phrases[before].end);
        offset(phrases.start)..offset(phrases.end)
    }

    fn phrase(&self, at: usize) -> &'a [u8] {
        &self.text[self.phrases[at].clone()]
    }

    /// `name` of `name="value"`.
    fn attribute(&self, at: usize) -> Option<&'a [u8]> {
        let phrase = self.phrase(at).trim_ascii();
        phrase.iter().position(|byte| *byte == b'=').filter(|equals| *equals > 0).map(|equals| &phrase[..equals])
    }
}

/// Where `name="value"` ends, if `name` starts one. Template code in the value may hold quotes of its own.
fn attribute_end(text: &[u8], name: &Span, limit: usize) -> Option<usize> {
    let [b'=', quote @ (b'"' | b'\''), value @ ..] = &text[name.end..limit] else { return None };
    let mut braces = 0_usize;
    let length = value.iter().position(|byte| {
        braces = (braces + usize::from(*byte == b'{')).saturating_sub(usize::from(*byte == b'}'));
        byte == quote && braces == 0
    });
    length.filter(|_| is_letter(text[name.start])).map(|length| name.end + length + 3)
}

/// The runs of phrases that differ. Two stay apart only if what lies between them `parts` them.
fn differing(ours: &Side, theirs: &Side, parts: fn(&[u8]) -> bool) -> Vec<(Range<usize>, Range<usize>)> {
    let mut runs: Vec<(Range<usize>, Range<usize>)> = Vec::new();
    let all = stretches(&slices(ours.text, &ours.phrases), &slices(theirs.text, &theirs.phrases));
    for stretch in all.into_iter().filter(|stretch| !stretch.is_same) {
        let opens_a_part = |side: &Side, run: &Range<usize>| {
            !run.is_empty() && matches!(side.phrase(run.start).trim_ascii(), b"," | b";")
        };
        let stands_apart = opens_a_part(ours, &stretch.ours) || opens_a_part(theirs, &stretch.theirs);
        match runs.last_mut() {
            Some((own, other)) if !stands_apart && !parts(&ours.text[ours.span(own.end..stretch.ours.start)]) => {
                (own.end, other.end) = (stretch.ours.end, stretch.theirs.end);
            }
            _ => runs.push((stretch.ours, stretch.theirs)),
        }
    }
    runs
}

fn by_attribute(ours: &Side, own: Range<usize>, theirs: &Side, other: Range<usize>) -> Vec<Cut> {
    let mut cuts = Vec::new();
    let (mut at, mut their_at) = (own.start, other.start);
    for index in own.clone() {
        let Some(name) = ours.attribute(index) else { continue };
        let Some(twin) = (their_at..other.end).find(|twin| theirs.attribute(*twin) == Some(name)) else { continue };
        cuts.extend(one_by_one(ours, at..index, theirs, their_at..twin));
        // `class="wide hidden"` and `style="color: red; display: none"` are lists.
        let (value, their_value) = (ours.phrases[index].clone(), theirs.phrases[twin].clone());
        let (value, their_value) = (Side::new(ours.text, value, false), Side::new(theirs.text, their_value, false));
        let runs = differing(&value, &their_value, |between| between.contains(&b';'));
        cuts.extend(runs.into_iter().map(|(own, other)| (value.span(own), their_value.span(other))));
        (at, their_at) = (index + 1, twin + 1);
    }
    cuts.extend(one_by_one(ours, at..own.end, theirs, their_at..other.end));
    cuts
}

/// Attributes that one side lacks are a cut each. Anything else is one cut.
fn one_by_one(ours: &Side, own: Range<usize>, theirs: &Side, other: Range<usize>) -> Vec<Cut> {
    let is_spaced_name = |side: &Side, at| matches!(side.phrase(at), [b' ', first, ..] if is_letter(*first));
    let has_value =
        own.clone().any(|at| ours.attribute(at).is_some()) || other.clone().any(|at| theirs.attribute(at).is_some());
    let (span, their_span) = (ours.span(own.clone()), theirs.span(other.clone()));
    if !(has_value
        && own.clone().all(|at| is_spaced_name(ours, at))
        && other.clone().all(|at| is_spaced_name(theirs, at)))
    {
        return vec![(span, their_span)];
    }
    let removals = own.map(|at| (ours.phrases[at].clone(), their_span.start..their_span.start));
    removals.chain(other.map(|at| (span.end..span.end, theirs.phrases[at].clone()))).collect()
}
