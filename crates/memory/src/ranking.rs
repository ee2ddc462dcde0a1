//! Which attempts answer a query best: rare words count more than common ones, and a root cause more than a diff.

use std::collections::{BTreeMap, HashMap};

use sitemend_core::memory::{MemoryError, Recalled};

use crate::store::{Row, Store};

/// Index entries read for one query, shared between its terms, so that a common word costs no more in a large store.
const ENTRY_BUDGET: usize = 1000;
const MAX_ENTRIES_PER_TERM: usize = 200;
/// Attempts scored in full beyond those asked for, since the index does not know a word's field.
const SPARE_CANDIDATES: usize = 40;
const MAX_RESULTS: usize = 10_000;
/// A query with more terms is a description, and one shared word is chance.
const MAX_KEYWORDS: usize = 8;

pub async fn search(store: &Store, terms: &[String], limit: usize) -> Result<Vec<Recalled>, MemoryError> {
    let limit = limit.min(MAX_RESULTS);
    let per_term = (ENTRY_BUDGET / terms.len()).min(MAX_ENTRIES_PER_TERM).max(limit);
    let lists = store.ids_by_term(terms, per_term).await?;
    let rarities = rarities(terms, &lists);

    let mut estimates: BTreeMap<&str, f64> = BTreeMap::new();
    for (term, ids) in terms.iter().zip(&lists) {
        ids.iter().for_each(|id| *estimates.entry(id).or_default() += rarities[term.as_str()]);
    }
    let mut candidates: Vec<&str> = estimates.keys().copied().collect();
    candidates.sort_by(|a, b| estimates[b].total_cmp(&estimates[a]));
    candidates.truncate(limit + SPARE_CANDIDATES);

    // An old attempt that joins several common words is past the end of each one's list.
    let mut known: Vec<_> = terms.iter().zip(&lists).filter(|(_, ids)| !ids.is_empty()).collect();
    known.sort_by_key(|(_, ids)| ids.len());
    let has_cut_list = known.last().is_some_and(|(_, ids)| ids.len() == per_term);
    let known: Vec<&str> = known.into_iter().map(|(term, _)| term.as_str()).collect();
    let joins_words = has_cut_list && (2..=MAX_KEYWORDS).contains(&known.len());
    let complete = if joins_words { store.ids_with_all(&known, limit).await? } else { Vec::new() };
    candidates.extend(complete.iter().map(String::as_str));
    candidates.sort_unstable();
    candidates.dedup();

    let mut found: Vec<Recalled> =
        store.fetch(&candidates).await?.into_iter().filter_map(|row| score(row, &rarities)).collect();
    found.sort_by(|a, b| {
        let by_verdict = a.attempt.verdict.cmp(&b.attempt.verdict);
        b.score.total_cmp(&a.score).then(by_verdict).then_with(|| b.attempt.at.cmp(&a.attempt.at))
    });
    found.truncate(limit);
    Ok(found)
}

/// Inverse document frequency among the attempts that match at all, in the form that stays above 0.
fn rarities<'a>(terms: &'a [String], lists: &[Vec<String>]) -> HashMap<&'a str, f64> {
    let matching = lists.iter().flatten().collect::<std::collections::HashSet<_>>().len() as f64;
    let rarity = |ids: &Vec<String>| (1.0 + matching / ids.len().max(1) as f64).ln();
    terms.iter().map(String::as_str).zip(lists.iter().map(rarity)).collect()
}

fn score(row: Row, rarities: &HashMap<&str, f64>) -> Option<Recalled> {
    let weights = row.weights.chars().map(|digit| f64::from(digit.to_digit(10).unwrap_or(1)));
    let hits: Vec<f64> = (row.terms.iter().zip(weights))
        .filter_map(|(term, weight)| Some(rarities.get(term.as_str())? * weight.sqrt()))
        .collect();
    let needed = if rarities.len() > MAX_KEYWORDS { 2 } else { 1 };
    let coverage = hits.len() as f64 / rarities.len() as f64;
    // Rounded, so that the order of a sum cannot split a tie that verdict and age should decide.
    let score = (hits.iter().sum::<f64>() * coverage.sqrt() * 1000.0).ceil() / 1000.0;
    (hits.len() >= needed).then_some(Recalled { attempt: row.attempt, score })
}
