//! The secrets that a site has of its own: credentials in its files, and the tokens of its visitors.

use std::collections::{BTreeMap, BTreeSet};

use super::Redactor;
use super::credentials::{self, Syntax};
use super::signs::{looks_made_up, looks_random, promise};
use crate::manifest::is_secret_file;
use crate::pattern;
use crate::traffic::Exchange;

/// A site with more holds generated data. Beyond them, values are masked only where their syntax shows them.
const MOST_VALUES: usize = 400;
const LONGEST_VALUE: usize = 300;
/// A shorter word turns up inside others.
const SHORTEST_WORD: usize = 6;
/// A word that stands in more other places than this is one of the site's own, such as `postgres`.
const MOST_COPIES: usize = 2;
/// A shorter cookie is a setting.
const SHORTEST_TOKEN: usize = 16;

impl Redactor {
    /// Also masks the credentials in these files, given by path and text, wherever else they turn up, as in a log or
    /// on a debug page. Values in `spared` are masked only where their syntax shows them.
    #[must_use]
    pub fn and_credentials_in(&self, files: &[(&str, &str)], spared: &[String]) -> Self {
        let elsewhere = pattern!(
            r"(?i)(?:^|/)(?:node_modules|vendor|site-packages|locales?|i18n|lang|translations)/|lock\.\w+$|\.(?:lock|sum|map|svg|min\.js)$"
        );
        let own: Vec<_> = files.iter().filter(|(path, _)| !elsewhere.is_match(path)).collect();
        let mut phrases: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        let mut values = Vec::new();
        for (path, text) in &own {
            let mut found = credentials::find(text, syntax_of(path));
            found.sort_by_key(|found| (found.value.start, found.from));
            found.dedup_by_key(|found| found.value.clone());
            for credentials::Found { from, value: at } in found {
                let (value, phrase) = (&text[at.clone()], &text[from..at.end]);
                if !phrases.contains_key(value) {
                    values.push((from == at.start, value));
                }
                phrases.entry(value).or_default().push(phrase);
            }
        }
        // Those that were given a name come first.
        values.sort_by_key(|(is_nameless, _)| *is_nameless);
        let is_only_a_secret = |value: &&str| {
            let uses = || own.iter().map(|(_, text)| text.matches(value).count()).sum::<usize>();
            let is_word = !looks_made_up(value) && value.len() < 2 * SHORTEST_WORD;
            value.len() <= LONGEST_VALUE
                && !spared.iter().any(|spared| spared == value)
                && (!is_word || value.len() >= SHORTEST_WORD && uses() <= phrases[value].len() + MOST_COPIES)
        };
        let values = values.into_iter().map(|(_, value)| value).take(MOST_VALUES);
        let (anywhere, in_place): (Vec<&str>, Vec<&str>) = values.partition(is_only_a_secret);
        let in_place = in_place.into_iter().flat_map(|value| phrases[value].iter().map(move |phrase| (*phrase, value)));
        let mut wider = self.for_evidence().and(anywhere);
        let in_place: BTreeSet<_> = in_place.collect();
        wider.phrases.extend(in_place.into_iter().map(|(phrase, value)| (phrase.to_owned(), value.to_owned())));
        Self { reads_syntax: true, ..wider }
    }

    /// Also masks the cookies and tokens that passed in these exchanges, since pages and forms repeat them.
    #[must_use]
    pub fn and_tokens_in<'a>(&self, exchanges: impl Iterator<Item = &'a Exchange>) -> Self {
        let mut tokens = BTreeSet::new();
        for exchange in exchanges {
            for (name, header) in exchange.request.headers.iter().chain(&exchange.response.headers) {
                let pairs = match name.as_str() {
                    "cookie" => usize::MAX,
                    "set-cookie" => 1,
                    _ => 0,
                };
                let cookies = header.split(';').take(pairs).filter_map(|pair| pair.split_once('='));
                tokens.extend(cookies.map(|(_, value)| value.trim().trim_matches('"')));
                tokens.extend(header.rsplit(' ').next().filter(|_| promise(name).is_some()));
            }
            let fields = exchange.fields.iter().filter(|(name, _)| promise(name).is_some());
            tokens.extend(fields.map(|(_, value)| value.as_str()));
        }
        tokens.retain(|token| (SHORTEST_TOKEN..=LONGEST_VALUE).contains(&token.len()));
        tokens.retain(|token| looks_random(token) || looks_made_up(token));
        // They are safe in addresses and markup as they are, which keeps the pattern cheap to build for each journey.
        let mut wider = self.for_evidence();
        wider.values.extend(super::any_of(tokens.into_iter().take(MOST_VALUES).map(regex::escape)));
        wider
    }
}

fn syntax_of(path: &str) -> Syntax {
    let settings = pattern!(
        r"(?i)\.(?:ya?ml|ini|cfg|cnf|conf|properties|env|sh|bash|service|txt)(?:\.\w+)?$|(?:^|/)(?:[^./]*|\.[^./]*)$"
    );
    if settings.is_match(path) || is_secret_file(path) { Syntax::Settings } else { Syntax::Code }
}
