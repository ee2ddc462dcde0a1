//! A word in an address or a field's name that the source has in one place only, while it has one nearly like it elsewhere.
//! This needs no knowledge of the framework, so it also serves those whose routes cannot be read.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use super::case::Case;
use super::change::Fix;
use sitemend_source::words::{likeness, words};
use sitemend_source::{File, Language};

/// A tag may repeat a word, as its id and its name.
const MOST_MENTIONS: usize = 3;

pub fn fixes(case: &Case) -> Vec<Fix> {
    let rare: Vec<_> = (suspects(case).into_iter())
        .map(|word| (word, mentions(case, word)))
        .filter(|(_, places)| is_on_one_line(places))
        .collect();
    let mut vocabulary: HashMap<&str, usize> = HashMap::new();
    for file in case.site.files.iter().filter(|file| file.language != Language::Style && !rare.is_empty()) {
        let could_be_meant = |other: &&str| rare.iter().any(|(word, _)| other.len().abs_diff(word.len()) <= 2);
        file.text
            .split(|c| !is_word(c))
            .filter(could_be_meant)
            .for_each(|word| *vocabulary.entry(word).or_default() += 1);
    }
    let label = case.trigger().map_or("", |act| &act.element.name);
    let mut fixes = Vec::new();
    for (word, places) in &rare {
        let near = vocabulary.iter().filter(|(other, _)| *other != word && is_a_slip(word, other));
        let mut near: Vec<_> = near
            .map(|(other, count)| (0.1 * likeness(label, other) + 0.01 * (*count).min(10) as f64, *other))
            .collect();
        near.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
        for (bonus, right) in near.into_iter().take(2) {
            let code = places.iter().filter(|(file, range)| !file.is_wording(range.start));
            let changes = code.map(|(file, range)| file.replace(range.clone(), right)).collect();
            let cause = format!("The source says \"{word}\" here, and \"{right}\" elsewhere.");
            fixes.push(Fix::new(0.6 + bonus, cause, format!("Write \"{right}\"."), changes));
        }
    }
    fixes
}

fn is_on_one_line(places: &[(&File, Range<usize>)]) -> bool {
    let (Some((file, first)), Some((other, last))) = (places.first(), places.last()) else { return false };
    places.len() <= MOST_MENTIONS && file.index == other.index && !file.text[first.start..last.end].contains('\n')
}

/// The words of a link that was followed, of what was typed into, and of whatever was not found.
fn suspects<'s>(case: &Case<'s>) -> BTreeSet<&'s str> {
    let trigger = case.trigger().filter(|act| !case.is_failed_step(act.step));
    let addresses = trigger.and_then(|act| act.attribute("href")).into_iter();
    // Where a form should go is told by its fields, which says more than spelling does.
    let dead = case
        .dead_requests()
        .into_iter()
        .filter(|sent| sent.exchange.method == "GET")
        .map(|sent| sent.exchange.path.as_str());
    let arrived = case.submission().filter(|submission| !matches!(submission.exchange.status, Some(404 | 405)));
    let filled = arrived.into_iter().flat_map(|submission| case.filled(submission.act));
    let names = filled.filter_map(|field| field.attribute("name"));
    let parts = addresses.chain(dead).chain(names).flat_map(|text| text.split(|c| !is_word(c)));
    parts.filter(|word| word.len() >= 4 && word.contains(char::is_alphabetic)).take(40).collect()
}

fn mentions<'s>(case: &Case<'s>, word: &str) -> Vec<(&'s File<'s>, Range<usize>)> {
    let found = case
        .site
        .files
        .iter()
        .flat_map(|file| file.text.match_indices(word).map(move |(at, _)| (file, at..at + word.len())));
    let is_whole = |(file, range): &(&File, Range<usize>)| {
        !file.text[..range.start].ends_with(is_word) && !file.text[range.end..].starts_with(is_word)
    };
    // Prose may use any word; an address or a name stands among punctuation.
    let is_in_code = |(file, range): &(&File, Range<usize>)| !file.text[..range.start].ends_with([' ', '>', '\n']);
    found.filter(is_whole).filter(is_in_code).take(MOST_MENTIONS + 1).collect()
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '-')
}

fn is_a_slip(word: &str, other: &str) -> bool {
    let (first, last) =
        (|text: &str| text.bytes().next().map(|b| b | 32), |text: &str| text.bytes().last().map(|b| b | 32));
    // A capital letter is what a label has, and an address or a name seldom does.
    let is_a_label = other.starts_with(char::is_uppercase) && !word.starts_with(char::is_uppercase);
    (first(word) == first(other) || last(word) == last(other))
        && !is_a_label
        && (words(word).concat() == words(other).concat() || strsim::osa_distance(word, other) <= 1 + word.len() / 9)
}
