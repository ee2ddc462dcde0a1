//! A word in an address or a field's name that the source has in one place only, while it has one nearly like it elsewhere.
//! This needs no knowledge of the framework, so it also serves those whose routes cannot be read.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use super::case::{Case, is_asset};
use super::change::Fix;
use crate::source::words::{likeness, words};
use crate::source::{File, Language};

/// A word that stands in more places than this is no slip.
const MOST_MENTIONS: usize = 3;

pub fn fixes(case: &Case) -> Vec<Fix> {
    let rare: Vec<_> = (suspects(case).into_iter())
        .map(|word| (word, mentions(case, word)))
        .filter(|(_, places)| (1..=MOST_MENTIONS).contains(&places.len()))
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
            let changes = places.iter().map(|(file, range)| file.replace(range.clone(), right)).collect();
            let cause = format!("The source says \"{word}\" here, and \"{right}\" elsewhere.");
            fixes.push(Fix::new(
                0.65 + bonus - 0.1 * (places.len() - 1) as f64,
                cause,
                format!("Write \"{right}\"."),
                changes,
            ));
        }
    }
    fixes
}

/// The words of what was last clicked or sent, and of whatever was not found.
fn suspects<'s>(case: &Case<'s>) -> BTreeSet<&'s str> {
    let trigger = case.trigger();
    let addresses = trigger.iter().flat_map(|act| [act.attribute("href"), act.form_attribute("action")]).flatten();
    let dead = case.dead_requests().into_iter().map(|sent| sent.exchange.path.as_str());
    let sent = trigger.iter().flat_map(|act| case.requests_from(act.step)).filter(|sent| !is_asset(sent));
    let names = sent.take(1).flat_map(|sent| &sent.fields).map(|(name, _)| name.as_str());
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
    let changes_case_too = word.starts_with(char::is_uppercase) != other.starts_with(char::is_uppercase);
    (first(word) == first(other) || last(word) == last(other))
        && (words(word).concat() == words(other).concat()
            || (!changes_case_too && strsim::osa_distance(word, other) <= 1 + word.len() / 9))
}
