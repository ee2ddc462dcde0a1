//! The site that a fix is carried to: where its failure points, and the names that it knows.

use std::cell::OnceCell;
use std::ops::Range;

use sitemend_core::evidence::JourneyResult;
use sitemend_core::manifest::file_name;

use super::lesson::Lesson;
use super::tokens::Text;
use crate::{Brief, Study};
use sitemend_source::origin::{self, Seen};
use sitemend_source::words::nearest;
use sitemend_source::{File, Site};

const MOST_JOURNEYS: usize = 8;
const MOST_FILES: usize = 12;
const MOST_BYTES: usize = 400_000;
/// The last elements that a journey acted on are the suspects.
const LAST_ELEMENTS: usize = 6;
/// Lines on either side of a hypothesis that share in it.
const REACH: usize = 2;

pub struct Target<'s> {
    pub site: &'s Site<'s>,
    brief: &'s Brief<'s>,
    texts: Vec<OnceCell<Text<'s>>>,
    /// By file: places, with how much they are suspected.
    suspects: Vec<Vec<(Range<usize>, f64)>>,
    /// The addresses that failed, the fields that were sent and the errors that were raised.
    evidence: String,
}

impl<'s> Target<'s> {
    pub fn new(study: &'s Study<'s>) -> Self {
        let Study { site, brief, .. } = study;
        let mut suspects: Vec<Vec<_>> = site.files.iter().map(|_| Vec::new()).collect();
        let hypotheses = crate::hypotheses(study);
        let best = hypotheses.iter().map(|hypothesis| hypothesis.score).fold(0.01, f64::max);
        for hypothesis in &hypotheses {
            let Some(file) = site.files.iter().find(|file| file.path == hypothesis.file) else { continue };
            let offset = |lines: usize| file.text.split_inclusive('\n').take(lines).map(str::len).sum::<usize>();
            let (line, share) = (hypothesis.line, hypothesis.score / best);
            suspects[file.index].extend([
                (0..file.text.len(), 0.15 + 0.15 * share),
                (offset(line.saturating_sub(1 + REACH))..offset(line + REACH), 0.6 * share),
                (offset(line.saturating_sub(1))..offset(line), 0.9 * share),
            ]);
        }
        let journeys = || brief.failed().take(MOST_JOURNEYS);
        for (file, span, suspicion) in journeys().flat_map(|journey| acted_on(site, journey)) {
            suspects[file].push((span, suspicion));
        }
        let texts = site.files.iter().map(|_| OnceCell::new()).collect();
        Self { site, brief, texts, suspects, evidence: journeys().map(evidence).collect() }
    }

    pub fn text(&self, file: &File) -> &Text<'s> {
        self.texts[file.index].get_or_init(|| Text::new(self.site.files[file.index].text))
    }

    /// Where `lesson` may belong: the suspected files, then those that have most in common with its own.
    pub fn files_for(&self, lesson: &Lesson) -> Vec<&'s File<'s>> {
        let first = lesson.steps[0].removed.start;
        let near = lesson.before.tokens[first.saturating_sub(12)..].iter().take(24);
        let words: Vec<&str> =
            near.filter(|token| token.is_word && token.text.len() > 2).map(|token| token.text).collect();
        let ending = |path: &str| path.rsplit('.').next().map(str::to_owned);
        let promise = |file: &File| {
            let is_suspected = !self.suspects[file.index].is_empty();
            (is_suspected || ending(file.path) == ending(lesson.file)).then(|| {
                let shared = words.iter().filter(|word| file.text.contains(**word)).count();
                std::cmp::Reverse((is_suspected, file_name(file.path) == file_name(lesson.file), shared))
            })
        };
        let mut files: Vec<_> = self.site.files.iter().filter_map(|file| Some((promise(file)?, file))).collect();
        files.sort_by_key(|(promise, _)| *promise);
        let mut bytes = 0;
        let has_room = |file: &&File| {
            let had_room = bytes < MOST_BYTES;
            bytes += file.text.len();
            had_room
        };
        files.into_iter().map(|(_, file)| file).take(MOST_FILES).take_while(has_room).collect()
    }

    /// From 0 to 1.
    pub fn suspicion(&self, file: &File, offset: usize) -> f64 {
        let around = self.suspects[file.index].iter().filter(|(span, _)| span.start <= offset && offset <= span.end);
        around.map(|(_, suspicion)| *suspicion).fold(0.0, f64::max)
    }

    /// The failure shows this word as a whole.
    pub fn blames(&self, word: &str) -> bool {
        let word = word.trim_start_matches(['.', '#']);
        let is_edge = |c: Option<char>| c.is_none_or(|c| !c.is_alphanumeric() && !"_-".contains(c));
        let is_whole = |at: usize| {
            let (before, after) =
                (self.evidence[..at].chars().next_back(), self.evidence[at + word.len()..].chars().next());
            (word.starts_with('/') || is_edge(before)) && is_edge(after) && after != Some('/')
        };
        word.len() > 1 && self.evidence.match_indices(word).any(|(at, _)| is_whole(at))
    }

    pub fn knows(&self, word: &str) -> bool {
        let path = word.trim_start_matches(['.', '/']);
        (path.contains('.') && self.brief.manifest.0.keys().any(|own| own.ends_with(path)))
            || self.site.files.iter().any(|file| file.text.contains(word))
    }

    /// The site's own words that are most like `word`, of those in `files`.
    pub fn like(&self, word: &str, files: &[&File]) -> Vec<&'s str> {
        let tokens = files.iter().flat_map(|file| &self.text(file).tokens);
        let is_of_its_sort =
            |other: &&str| other.contains('/') == word.contains('/') && other.len().abs_diff(word.len()) <= 6;
        let words = tokens.filter(|token| token.is_word).map(|token| token.text).filter(is_of_its_sort);
        nearest(word, words, 0.65).into_iter().map(|(_, other)| other).collect()
    }
}

/// The tags of the last elements, and of the form that the very last belongs to.
fn acted_on<'s>(site: &'s Site<'s>, journey: &JourneyResult) -> Vec<(usize, Range<usize>, f64)> {
    let steps = journey.steps.iter().enumerate().rev().filter(|(_, step)| !step.summary.starts_with("expect"));
    let elements = steps.filter_map(|(at, step)| Some((at, step.element.as_ref()?))).take(LAST_ELEMENTS);
    let mut places = Vec::new();
    for (age, (at, element)) in elements.enumerate() {
        let page = journey.steps[..at].last().and_then(|step| step.page.as_ref()).map_or("", |page| &page.source);
        let own =
            Seen { tag: &element.tag, attributes: &element.attributes, name: &element.name, page, path: &element.page };
        let form = element.form.as_ref().filter(|_| age == 0).map(|attributes| Seen {
            tag: "form",
            attributes,
            name: "",
            path: &element.page,
            page,
        });
        for origin in form.iter().chain([&own]).flat_map(|seen| origin::of(site, seen)) {
            places.push((origin.file.index, origin.tag().span.clone(), origin.fit * if age == 0 { 0.8 } else { 0.5 }));
        }
    }
    places
}

fn evidence(journey: &JourneyResult) -> String {
    let mut lines: Vec<&str> = Vec::new();
    for step in &journey.steps {
        for exchange in step.exchanges.iter().filter(|exchange| exchange.has_failed()) {
            lines.push(exchange.path_only());
            lines.extend(exchange.fields.iter().map(|(name, _)| name.as_str()));
        }
        lines.extend(step.console.iter().map(|entry| entry.message.as_str()));
    }
    let last = journey
        .steps
        .iter()
        .rev()
        .filter(|step| !step.summary.starts_with("expect"))
        .find_map(|step| step.element.as_ref());
    lines.extend(last.and_then(|element| element.attributes.get("href")).map(String::as_str));
    let log = journey.failure.iter().flat_map(|failure| failure.server_log.lines());
    lines.extend(log.filter(|line| line.contains("Error")));
    lines.join("\n") + "\n"
}
