//! Does a lesson's steps at their new place, in that site's own names and white space.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use sitemend_core::memory::shape;

use super::align::Alignment;
use super::lesson::{Lesson, Step};
use super::target::Target;
use super::tokens::Text;
use crate::rules::Change;
use sitemend_source::File;

/// Above this fit, the place is the past one under other names.
const COPY_FIT: f64 = 0.72;
const MOST_GUESSES: usize = 2;

pub struct Rewrite<'a, 's> {
    pub target: &'a Target<'s>,
    pub lesson: &'a Lesson<'a>,
    pub file: &'s File<'s>,
    pub alignment: Alignment,
}

/// The past site's words, and parts of words, with those that stand in their places here.
struct Names<'a>(HashMap<&'a str, &'a str>);

impl<'a, 's: 'a> Rewrite<'a, 's> {
    fn text(&self) -> &'a Text<'a> {
        self.target.text(self.file)
    }

    fn steps(&self) -> impl Iterator<Item = (&'a Step, &Range<usize>)> {
        self.lesson.steps.iter().zip(&self.alignment.places)
    }

    /// The words that would be removed here in place of other words there.
    fn substitutes(&self) -> impl Iterator<Item = &'a str> {
        let removed = self.lesson.steps.iter().flat_map(|step| step.removed.clone());
        let paired = removed.filter_map(|index| Some((index, self.text().tokens[self.alignment.pairs[index]?].text)));
        paired
            .filter(|(index, here)| !shape::stands_for(self.lesson.before.tokens[*index].text, here))
            .map(|(_, here)| here)
    }

    pub fn removes_a_blamed_word(&self) -> bool {
        let removed = self.alignment.places.iter().flat_map(|place| &self.text().tokens[place.clone()]);
        removed.filter(|token| token.is_word).any(|token| self.target.blames(token.text))
    }

    /// The text here already reads as the lesson would leave it.
    pub fn is_done(&self) -> bool {
        let (text, after) = (self.text(), &self.lesson.after);
        let is_done = |(step, place): (&Step, &Range<usize>)| {
            let added = &after.tokens[step.added.clone()];
            let is_at = |start: usize| {
                let agreed: f64 = added.iter().zip(&text.tokens[start..]).map(|(own, its)| own.agreement(its)).sum();
                !added.is_empty() && agreed > 0.85 * added.len() as f64
            };
            is_at(place.start) || (place.is_empty() && place.start.checked_sub(added.len()).is_some_and(is_at))
        };
        self.steps().all(is_done)
    }

    /// Whether the fault that the lesson mends may be here.
    pub fn has_the_fault(&self) -> bool {
        let removed = self.lesson.steps.iter().flat_map(|step| &self.lesson.before.tokens[step.removed.clone()]);
        let is_the_same = self.substitutes().count() * 2 <= removed.filter(|token| token.is_word).count();
        // The links of a menu all look alike, so an address must be one that failed.
        let is_renamed = self.alignment.fit >= COPY_FIT && !self.substitutes().any(|word| word.contains(['/', '.']));
        !self.is_done() && (is_the_same || is_renamed || self.removes_a_blamed_word())
    }

    /// Nothing in it had to be guessed.
    pub fn is_sure(&self) -> bool {
        let names = self.names();
        let mut added = self.lesson.steps.iter().flat_map(|step| &self.lesson.after.tokens[step.added.clone()]);
        let has_other_value = self.steps().any(|(step, place)| {
            self.exchange(step, place).is_some_and(|[old, _, here]| !shape::stands_for(old, here))
        });
        !has_other_value && added.all(|token| !token.is_word || self.target.knows(&names.translate(token.text)))
    }

    /// The ways to do it, likeliest first. They differ where one value gave way to another.
    pub fn variants(&self) -> Vec<Vec<Change>> {
        let names = self.names();
        let mut bodies: Vec<Vec<String>> = self.steps().map(|(step, place)| self.bodies(step, place, &names)).collect();
        // A blank that nothing stands opposite to is a word that only the past site knows.
        bodies.iter_mut().for_each(|bodies| bodies.retain(|body| !shape::has_blank(body)));
        let variant = |guess: usize| {
            let chosen = self
                .steps()
                .zip(&bodies)
                .map(|(step, bodies)| Some(self.change(step, bodies.get(guess).or(bodies.first())?)));
            chosen.collect::<Option<Vec<Change>>>()
        };
        (0..bodies.iter().map(Vec::len).max().unwrap_or(0)).filter_map(variant).collect()
    }

    /// The old word, the new one, and the one that is here, for a step that exchanges one word.
    fn exchange(&self, step: &Step, place: &Range<usize>) -> Option<[&'a str; 3]> {
        let sides = (&self.lesson.before.tokens[step.removed.clone()], &self.lesson.after.tokens[step.added.clone()]);
        let ([old], [new]) = sides else { return None };
        (old.is_word && new.is_word).then(|| [old.text, new.text, self.text().tokens[place.start].text])
    }

    fn bodies(&self, step: &Step, place: &Range<usize>, names: &Names) -> Vec<String> {
        if let Some(words) = self.exchange(step, place) {
            return self.guesses(words, names);
        }
        if let Some(moved) = self.lesson.source_of(step).map(|source| &self.alignment.places[source]) {
            let text = self.text();
            return vec![
                text.text[text.tokens[moved.start].span.start..text.tokens[moved.end - 1].span.end].to_owned(),
            ];
        }
        let (after, mut body) = (&self.lesson.after, String::new());
        for index in step.added.clone() {
            let token = &after.tokens[index];
            body += &if index == step.added.start {
                String::new()
            } else {
                self.reindent(after.space(index), step, place.start)
            };
            body +=
                &if token.is_word { names.translate(token.text) } else { after.text[token.span.clone()].to_owned() };
        }
        vec![body]
    }

    fn guesses(&self, [old, new, here]: [&str; 3], names: &Names) -> Vec<String> {
        let target = self.target;
        let (translated, is_copy) = (names.translate(new), self.alignment.fit >= COPY_FIT);
        let mut guesses = Vec::new();
        let is_old = shape::stands_for(old, here);
        if is_old && (target.knows(&translated) || !new.contains(['/', '.'])) {
            return vec![translated];
        }
        guesses.extend(
            by_analogy(old, new, here).filter(|(guess, is_syntax)| *is_syntax || target.knows(guess)).map(|g| g.0),
        );
        guesses.extend((is_copy && translated != new && target.knows(&translated)).then(|| translated.clone()));
        guesses.extend(target.like(here, &target.files_for(self.lesson)).into_iter().map(str::to_owned));
        guesses.extend((is_old || is_copy && target.knows(new)).then(|| new.to_owned()));
        let mut seen = HashSet::from([here.to_owned()]);
        guesses.retain(|guess| !shape::has_blank(guess) && seen.insert(guess.clone()));
        guesses.truncate(MOST_GUESSES);
        guesses
    }

    /// White space stays as it is here, unless the lesson changed it.
    fn change(&self, (step, place): (&Step, &Range<usize>), body: &str) -> Change {
        let (before, after, text) = (&self.lesson.before, &self.lesson.after, self.text());
        let edges = [(before.space(step.removed.start), place.start), (before.space(step.removed.end), place.end)];
        let space = |index: usize, edges: [(&str, usize); 2]| match edges
            .into_iter()
            .find(|(old, _)| *old == after.space(index))
        {
            Some((_, here)) => text.space(here).to_owned(),
            None => self.reindent(after.space(index), step, place.start),
        };
        let mut new = space(step.added.start, edges);
        if !body.is_empty() {
            new.extend([body, &space(step.added.end, [edges[1], edges[0]])]);
        }
        self.file.replace(text.gap(place.start).start..text.gap(place.end).end, new)
    }

    fn reindent(&self, space: &str, step: &Step, place: usize) -> String {
        let Some((breaks, indent)) = space.rsplit_once('\n') else { return space.to_owned() };
        let (there, here) = (self.lesson.before.indent(step.removed.start), self.text().indent(place));
        match indent.strip_prefix(there) {
            Some(deeper) => format!("{breaks}\n{here}{deeper}"),
            None => format!(
                "{breaks}\n{}",
                &here[..(here.len() + indent.len()).saturating_sub(there.len()).min(here.len())]
            ),
        }
    }

    fn names(&self) -> Names<'a> {
        let (own, theirs) = (&self.lesson.before.tokens, &self.text().tokens);
        let is_exchanged = |index: usize| {
            self.steps().any(|(step, place)| step.removed.start == index && self.exchange(step, place).is_some())
        };
        let paired = self.alignment.pairs.iter().enumerate().filter_map(|(index, pair)| Some((index, (*pair)?)));
        let words = paired
            .filter(|(index, _)| own[*index].is_word)
            .map(|(index, pair)| (index, own[index].text, theirs[pair].text));
        let mut names = HashMap::new();
        for (index, there, here) in words {
            let parts =
                [there, here].map(|word| shape::parts().find_iter(word).map(|part| part.as_str()).collect::<Vec<_>>());
            let is_parallel = parts[0].len() == parts[1].len() && parts[0].len() > 1;
            let whole = (!is_exchanged(index)).then_some((there, here));
            for (there, here) in
                whole.into_iter().chain(parts[0].iter().copied().zip(parts[1].iter().copied()).filter(|_| is_parallel))
            {
                let known = names.entry(there).or_insert(here);
                // A word that is kept anywhere is the language's own.
                if there == here {
                    *known = here;
                }
            }
        }
        // In another site's text, words that lie opposite each other may well be unrelated.
        if self.alignment.fit < COPY_FIT {
            names.retain(|there, _| !self.target.knows(there));
        }
        Names(names)
    }
}

impl Names<'_> {
    fn translate(&self, word: &str) -> String {
        let own = |word: &str| self.0.get(word).map(|here| (*here).to_owned());
        let by_part = |part: &regex::Captures| own(&part[0]).unwrap_or_else(|| part[0].to_owned());
        own(word).unwrap_or_else(|| shape::parts().replace_all(word, by_part).into_owned())
    }
}

/// What was put on or taken off an end of `old` to make `new`, done to `here`; and whether that is mere syntax.
fn by_analogy(old: &str, new: &str, here: &str) -> Option<(String, bool)> {
    let edits = [
        new.strip_suffix(old).map(|start| (format!("{start}{here}"), start)),
        new.strip_prefix(old).map(|end| (format!("{here}{end}"), end)),
        old.strip_suffix(new).and_then(|start| Some((here.strip_prefix(start)?.to_owned(), start))),
        old.strip_prefix(new).and_then(|end| Some((here.strip_suffix(end)?.to_owned(), end))),
    ];
    let (guess, part) = edits.into_iter().flatten().next()?;
    let is_doubled =
        guess.len() > here.len() && (guess.starts_with(&part.repeat(2)) || guess.ends_with(&part.repeat(2)));
    (!is_doubled).then(|| (guess, part.ends_with(':') || !part.contains(char::is_alphanumeric)))
}
