//! Which attempts answer a query best: rare words count more than common ones, and a root cause more than a diff.

use sitemend_core::memory::{Filter, PastAttempt, Recalled};

use crate::entry::Entry;
use crate::index::rarity;
use crate::set::{Serial, Tally};
use crate::store::{Outcome, Store};
use crate::words::Word;

/// Attempts scored in full beyond those asked for, since the index does not know a word's field.
const SPARE_CANDIDATES: usize = 30;
const MAX_RESULTS: usize = 10_000;
/// A query with more terms is a description, and one shared word is chance.
const MAX_KEYWORDS: usize = 8;
const NAMED_WORDS: usize = 8;
const ATTEMPTS_PER_READ: usize = 2000;

impl Store {
    pub async fn search(&self, words: &[Word], filter: &Filter, limit: usize) -> Outcome<Vec<Recalled>> {
        let (limit, ledger) = (limit.min(MAX_RESULTS), self.ledger().await?);
        let holders = self.sets(&ledger, &words.iter().map(|word| word.stem.clone()).collect::<Vec<_>>()).await?;
        let rarities: Vec<f64> = holders.iter().map(|set| rarity(&ledger, set)).collect();
        let mut tally = Tally::default();
        // Each word earns something besides its rarity, as the score below favours many words over few.
        holders.iter().zip(&rarities).for_each(|(set, rarity)| tally.add(set, 4 + (3.0 * rarity) as u32));
        let mut matching = tally.members();
        if let Some(scope) = self.scope(&ledger, filter).await? {
            matching = matching.and(&scope);
        }
        let candidates = self.entries(&tally.best(matching, limit + SPARE_CANDIDATES)).await?;

        let mut found: Vec<(Serial, i64, Recalled)> = (candidates.into_iter())
            .filter_map(|(serial, entry)| Some((serial, entry.seconds, score(entry, words, &rarities)?)))
            .collect();
        found.sort_by(|(a_serial, a_time, a), (b_serial, b_time, b)| {
            let by_verdict = a.attempt.verdict.cmp(&b.attempt.verdict);
            b.score.total_cmp(&a.score).then(by_verdict).then((b_time, b_serial).cmp(&(a_time, a_serial)))
        });
        Ok(found.into_iter().take(limit).map(|(.., recalled)| recalled).collect())
    }

    pub async fn list(&self, filter: &Filter, limit: usize) -> Outcome<Vec<PastAttempt>> {
        let ledger = self.ledger().await?;
        let scope = self.scope(&ledger, filter).await?;
        let timed = self.times(&ledger).await?.into_iter().zip(0..);
        let mut newest: Vec<(u32, Serial)> =
            timed.filter(|(time, serial)| *time > 0 && scope.as_ref().is_none_or(|set| set.has(*serial))).collect();
        newest.sort();
        let serials: Vec<Serial> = newest.into_iter().rev().take(limit).map(|(_, serial)| serial).collect();
        let mut attempts = Vec::new();
        for serials in serials.chunks(ATTEMPTS_PER_READ) {
            attempts.extend(self.entries(serials).await?.into_iter().map(|(_, entry)| entry.past));
        }
        Ok(attempts)
    }
}

fn score(entry: Entry, words: &[Word], rarities: &[f64]) -> Option<Recalled> {
    let hits = hits(&entry, words, rarities);
    let needed = if words.len() > MAX_KEYWORDS { 2 } else { 1 };
    let coverage = hits.len() as f64 / words.len() as f64;
    let score =
        rounded(hits.iter().map(|hit| hit.rarity * f64::from(hit.weight).sqrt()).sum::<f64>() * coverage.sqrt());
    (hits.len() >= needed).then(|| Recalled {
        attempt: entry.past,
        score,
        why: vec![shared_words(&hits)],
        is_own: false,
    })
}

/// A word of the query that an attempt holds.
pub struct Hit<'a> {
    word: &'a Word,
    pub rarity: f64,
    weight: u32,
}

/// Rarest first.
pub fn hits<'a>(entry: &Entry, words: &'a [Word], rarities: &[f64]) -> Vec<Hit<'a>> {
    let all =
        words.iter().zip(rarities).map(|(word, &rarity)| Hit { word, rarity, weight: entry.weight_of(&word.stem) });
    let mut hits: Vec<Hit> = all.filter(|hit| hit.weight > 0).collect();
    hits.sort_by(|a, b| b.rarity.total_cmp(&a.rarity));
    hits
}

pub fn shared_words(hits: &[Hit]) -> String {
    let named: Vec<&str> = hits.iter().take(NAMED_WORDS).map(|hit| &*hit.word.typed).collect();
    let more = if hits.len() > NAMED_WORDS { format!(" and {} more", hits.len() - NAMED_WORDS) } else { String::new() };
    format!("shared words: {}{more}", named.join(", "))
}

/// So that the order of a sum cannot split a tie that verdict and age should decide.
pub fn rounded(score: f64) -> f64 {
    (score * 1000.0).round().max(1.0) / 1000.0
}
