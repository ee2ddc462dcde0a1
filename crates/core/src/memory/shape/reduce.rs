//! Decides which words of a diff can be read, and blanks the others.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::lines::{Line, lines};
use super::{SECRET, letter, parts, pieces};
use crate::pattern;
use crate::redact::{MASK, Redactor};

/// Where more words than this go, a passage was removed, and its shape says enough.
const MOST_EXCHANGED: usize = 6;

/// `redactor` covers the words that would stay, should they be secret themselves.
pub fn reduce(diff: &str, redactor: &Redactor) -> String {
    let masked = redactor.text(diff).replace(MASK, SECRET.encode_utf8(&mut [0; 4]));
    let lines = lines(&masked);
    let mut words = Words::of(&lines);
    let reduced = lines.iter().map(|line| match *line {
        Line::Heading(text) | Line::Note(text) => format!("{text}\n"),
        Line::Body(sign, text) => format!("{sign}{}\n", rewritten(text, words_in(text), |at| words.shown(&text[at]))),
    });
    reduced.collect()
}

#[derive(Default)]
struct Words<'a> {
    /// How many times more each word stands in the added lines than in the removed ones.
    gain: HashMap<&'a str, isize>,
    readable: HashSet<&'a str>,
    /// The parts that a word that goes has in common with one that comes: `/hooks/KEY/sned` and `/hooks/KEY/send`.
    unchanged_parts: HashSet<&'a str>,
    numbers: HashMap<&'a str, usize>,
}

impl<'a> Words<'a> {
    fn of(lines: &[Line<'a>]) -> Self {
        let mut words = Self::default();
        let is_changed = |line: &Line| matches!(line, Line::Body('-' | '+', _) | Line::Note(_));
        let runs: Vec<Vec<(char, &str)>> = (lines.split(|line| !is_changed(line)))
            .map(|run| {
                run.iter().filter_map(|line| if let Line::Body(sign, text) = *line { Some((sign, text)) } else { None })
            })
            .map(Iterator::collect)
            .collect();
        for (sign, text) in runs.iter().flatten() {
            words_in(text)
                .for_each(|at| *words.gain.entry(&text[at]).or_default() += if *sign == '+' { 1 } else { -1 });
        }
        let parts_of = |sign: isize| {
            let changed = words.gain.iter().filter(|(_, gain)| gain.signum() == sign);
            changed.flat_map(|(word, _)| parts().find_iter(word)).map(|part| part.as_str()).collect::<HashSet<_>>()
        };
        words.unchanged_parts = &parts_of(1) & &parts_of(-1);
        runs.iter().for_each(|run| words.read_run(run));
        words
    }

    fn read_run(&mut self, run: &[(char, &'a str)]) {
        let all = || run.iter().flat_map(|(_, text)| words_in(text).map(|at| &text[at]));
        let gone: HashSet<&str> = all().filter(|word| self.gain[word] < 0).collect();
        let is_exchange = gone.len() <= MOST_EXCHANGED && run.iter().any(|(sign, _)| *sign == '+');
        let changed: HashSet<&str> =
            all().filter(|word| self.gain[word] > 0).chain(gone.into_iter().filter(|_| is_exchange)).collect();
        for (_, text) in run {
            let mut previous: Option<Range<usize>> = None;
            for at in words_in(text) {
                // What the change belongs to: its tag, and the attribute, variable or function that it is given to.
                let is_tag = text[..at.start].trim_end_matches('/').ends_with('<')
                    && pattern!("^[a-z]{1,10}[1-6]?[ >]").is_match(&text[at.start..]);
                let owner = previous.replace(at.clone()).filter(|owner| {
                    changed.contains(&text[at.clone()])
                        && pattern!(r#"^(?: ?= ?|\(|: )["']?$"#).is_match(&text[owner.end..at.start])
                });
                self.readable.extend(is_tag.then_some(at).into_iter().chain(owner).map(|at| &text[at]));
            }
        }
        self.readable.extend(changed);
    }

    fn shown(&mut self, word: &'a str) -> String {
        let is_readable = self.readable.contains(word);
        if self.gain.get(word).is_none_or(|gain| *gain == 0) {
            return if is_readable { word.to_owned() } else { self.blank(word) };
        }
        rewritten(word, parts().find_iter(word).map(|part| part.range()), |at| {
            // Folders and endings say what kind of address it is. A query's values and a login do not.
            let is_plain = pattern!("^(?:[A-Z]?[a-z]{1,11}|[A-Z]{1,12})$").is_match(&word[at.clone()])
                && !word[..at.start].contains('=')
                && !word[at.end..].contains('@');
            let part = &word[at];
            if is_readable && (is_plain || !self.unchanged_parts.contains(part)) {
                part.to_owned()
            } else {
                self.blank(part)
            }
        })
    }

    fn blank(&mut self, word: &'a str) -> String {
        let next = self.numbers.len();
        format!("ǂ{}{}", self.numbers.entry(word).or_insert(next), letter(word))
    }
}

fn words_in(text: &str) -> impl Iterator<Item = Range<usize>> {
    pieces().find_iter(text).filter_map(|piece| match piece.as_str().as_bytes() {
        [b'"' | b'\'', _, ..] => Some(piece.start() + 1..piece.end() - 1),
        _ => parts().is_match(piece.as_str()).then(|| piece.range()),
    })
}

fn rewritten(
    text: &str,
    places: impl Iterator<Item = Range<usize>>,
    mut new: impl FnMut(Range<usize>) -> String,
) -> String {
    let (mut result, mut copied) = (String::new(), 0);
    for place in places {
        result += &text[copied..place.start];
        copied = place.end;
        result += &new(place);
    }
    result + &text[copied..]
}
