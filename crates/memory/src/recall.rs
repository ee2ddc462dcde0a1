//! The past attempts that bear on a failure: by its fingerprint, by the likeness of its symptoms, and by its words.

use std::collections::{BTreeSet, HashSet};

use sitemend_core::memory::{Cue, PastAttempt, Recalled, Recollection};
use sitemend_core::outcome::Outcome as Verdict;

use crate::entry::{Entry, Facet};
use crate::index::rarity;
use crate::ranking::{hits, rounded, shared_words};
use crate::set::{Set, Tally};
use crate::store::{Outcome, Store};
use crate::words::{self, Word};

/// The shares of relevance, which runs from 0 to 1.
const FINGERPRINT: f64 = 0.3;
const LIKENESS: f64 = 0.3;
const TEXT: f64 = 0.4;
/// The same kind of symptom alone falls short of it, and so do the words that all failures share.
const LEAST_RELEVANT: f64 = 0.25;
/// What is left of the relevance of an attempt that offers no fix.
const WARNING_SHARE: f64 = 0.5;

const MAX_WORDS: usize = 32;
const MAX_SYMPTOMS: usize = 6;
const FIX_CANDIDATES: usize = 12;
const OTHER_CANDIDATES: usize = 3;
const MAX_ADVICE: usize = 8;
/// A run makes some twenty attempts at most.
const MAX_TRIED: usize = 200;
/// The index estimates relevance in whole numbers, out of this many.
const POINTS: f64 = 200.0;

impl Store {
    pub async fn recall(&self, cue: &Cue) -> Outcome<Recollection> {
        let ledger = self.ledger().await?;
        let mut words = words::of_query(&format!("{} {}", cue.site, cue.failure));
        words.truncate(MAX_WORDS);
        let symptoms = || cue.symptoms.iter().take(MAX_SYMPTOMS);
        let fingerprints: BTreeSet<String> =
            symptoms().map(|own| Facet::Fingerprint(&own.fingerprint).term()).collect();
        let kinds: BTreeSet<String> = symptoms().map(|own| Facet::Kind(own.kind).term()).collect();
        let facets = [
            Facet::Verdict(Verdict::Verified),
            Facet::Private,
            Facet::Site(&cue.site),
            Facet::Situation(&cue.circumstances.situation),
        ];
        let terms = facets.iter().map(Facet::term).chain(fingerprints.iter().cloned()).chain(kinds.iter().cloned());
        let sets =
            self.sets(&ledger, &terms.chain(words.iter().map(|word| word.stem.clone())).collect::<Vec<_>>()).await?;
        let ([verified, private, namesakes, in_situation], sets) = sets.split_first_chunk().expect("one set a term");
        let (by_fingerprint, sets) = sets.split_at(fingerprints.len());
        let (by_kind, by_word) = sets.split_at(kinds.len());

        let shares = word_shares(by_word.iter().map(|set| (set.count() > 0).then(|| rarity(&ledger, set))).collect());
        let mut tally = Tally::default();
        let mut add = |set: &Set, share: f64| tally.add(set, (share * POINTS).ceil() as u32);
        by_fingerprint.iter().for_each(|set| add(set, FINGERPRINT / by_fingerprint.len() as f64));
        by_kind.iter().for_each(|set| add(set, LIKENESS / 2.0 / by_kind.len() as f64));
        by_word.iter().zip(&shares).for_each(|(set, share)| add(set, TEXT * share));
        add(in_situation, 1.0);
        let visible = tally.members().without(&private.without(namesakes)).or(in_situation);
        let mut serials = tally.best(visible.and(verified), FIX_CANDIDATES);
        serials.extend(tally.best(visible.without(verified), OTHER_CANDIDATES));
        serials.extend(in_situation.highest_first().take(MAX_TRIED));
        serials.sort_by_key(|serial| std::cmp::Reverse(*serial));
        serials.dedup();

        let mut entries = self.entries(&serials).await?;
        entries.sort_by_key(|(_, entry)| std::cmp::Reverse(entry.seconds));
        let weighed = entries.iter().filter_map(|(_, entry)| weigh(entry, cue, &words, &shares));
        let mut advice: Vec<Recalled> = weighed.collect();
        advice.sort_by(|a, b| b.score.total_cmp(&a.score));
        let mut patches = HashSet::new();
        advice.retain(|Recalled { attempt: past, .. }| {
            patches.insert((past.fix_key(), past.may_be_of_site(&cue.site, &cue.circumstances)))
        });
        advice.truncate(MAX_ADVICE);
        let tried = entries.into_iter().filter(|(serial, _)| in_situation.has(*serial)).map(|(_, entry)| entry.past);
        Ok(Recollection { advice, tried: tried.collect() })
    }
}

/// They add up to 1. A word that no attempt holds may be a random value, so it counts only as an average one.
fn word_shares(rarities: Vec<Option<f64>>) -> Vec<f64> {
    let known = rarities.iter().flatten().count();
    let average = if known == 0 { 1.0 } else { rarities.iter().flatten().sum::<f64>() / known as f64 };
    rarities.iter().map(|rarity| rarity.unwrap_or(average) / (average * rarities.len() as f64)).collect()
}

fn weigh(entry: &Entry, cue: &Cue, words: &[Word], shares: &[f64]) -> Option<Recalled> {
    let past = &entry.past;
    let is_same_situation = past.is_of_situation(&cue.circumstances);
    if past.private && !past.may_be_of_site(&cue.site, &cue.circumstances) {
        return None;
    }
    let mut why = Vec::from_iter(is_same_situation.then(|| "the same snapshot and journeys".to_owned()));
    let by_symptom = compare_symptoms(past, cue, &mut why);
    let hits = hits(entry, words, shares);
    let by_text = TEXT * hits.iter().map(|hit| hit.rarity).sum::<f64>();
    why.extend((!hits.is_empty()).then(|| shared_words(&hits)));
    let is_own = past.is_of_site(&cue.site, &cue.circumstances, false);
    why.extend((is_own && !is_same_situation).then(|| "the same site".to_owned()));
    let relevance = if is_same_situation { 1.0 } else { (by_symptom + by_text).min(0.99) };
    let score = rounded(relevance * if past.is_fix() { 1.0 } else { WARNING_SHARE });
    (relevance >= LEAST_RELEVANT).then(|| Recalled { attempt: past.clone(), score, why, is_own })
}

/// The share of relevance that the closest pair of symptoms earns.
fn compare_symptoms(past: &PastAttempt, cue: &Cue, why: &mut Vec<String>) -> f64 {
    let pairs = cue.symptoms.iter().take(MAX_SYMPTOMS).flat_map(|own| past.symptoms.iter().map(move |its| (own, its)));
    let compared = pairs.map(|(own, its)| (own.fingerprint == its.fingerprint, own.likeness(its), its));
    let Some((is_same, likeness, symptom)) = compared.max_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1))) else {
        return 0.0;
    };
    if is_same {
        why.push(format!("the same fingerprint ({symptom}), {:.0}% alike", 100.0 * likeness));
    } else if likeness >= 0.5 {
        why.push(format!("a similar symptom ({symptom}), {:.0}% alike", 100.0 * likeness));
    }
    FINGERPRINT * f64::from(is_same) + LIKENESS * likeness
}
