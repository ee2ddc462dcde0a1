//! Ranks the places in the source that the evidence points at.

mod clues;
mod excerpt;
mod structure;

pub use excerpt::excerpts;
use sitemend_core::hypothesis::Hypothesis;

use crate::Study;
use crate::rules::MOST_PATCHES;
use sitemend_source::{File, Language, Site};

const MOST_JOURNEYS: usize = 8;
const MOST_HYPOTHESES: usize = 6;
/// What a place counts for when a rule is sure of a fault there, beside about 8 for the tag that was acted on.
const RULE_WEIGHT: f64 = 50.0;

/// A place that the evidence points at.
struct Hit {
    offset: usize,
    weight: f64,
    why: String,
}

/// One for each file, best first.
pub fn hypotheses<'a>(study: &'a Study<'a>) -> Vec<Hypothesis> {
    let hits = hits(study);
    let mut ranked = rank(&study.site, &hits);
    ranked.retain(|(_, file)| !hits[file.index].is_empty());
    ranked.truncate(MOST_HYPOTHESES);
    let total: f64 = ranked.iter().map(|(score, _)| score).sum();
    let describe = |(score, file): (f64, &File)| {
        let best = hits[file.index].iter().max_by(|a, b| a.weight.total_cmp(&b.weight))?;
        Some(Hypothesis {
            file: file.path.to_owned(),
            line: 1 + file.text[..file.text.floor_char_boundary(best.offset)].matches('\n').count(),
            score: (score / total * 100.0).round() / 100.0,
            why: best.why.clone(),
            by: "evidence".to_owned(),
        })
    };
    ranked.into_iter().filter_map(describe).collect()
}

/// By file.
fn hits<'a>(study: &'a Study<'a>) -> Vec<Vec<Hit>> {
    let Study { site, brief, .. } = study;
    let mut hits: Vec<Vec<Hit>> = site.files.iter().map(|_| Vec::new()).collect();
    clues::find(site, brief, &mut hits);
    for journey in brief.failed().take(MOST_JOURNEYS) {
        structure::find(site, journey, &mut hits);
    }
    for fix in study.fixes().iter().flat_map(|fixes| fixes.iter().take(MOST_PATCHES)) {
        let (place, weight) = (&fix.changes[0], RULE_WEIGHT * fix.likelihood.powi(5));
        hits[place.file].push(Hit { offset: place.range.start, weight, why: fix.cause.clone() });
    }
    hits
}

/// Every file that is not empty, likeliest first.
fn rank<'a>(site: &'a Site<'a>, hits: &[Vec<Hit>]) -> Vec<(f64, &'a File<'a>)> {
    let score = |file: &File| {
        let kind = if matches!(file.language, Language::Prose | Language::Style | Language::Other) { 0.3 } else { 1.0 };
        let weights = || hits[file.index].iter().map(|hit| hit.weight);
        // Many weak hits, as a file of all the routes gets, must not outweigh one strong one.
        let score = weights().fold(0.0, f64::max) + kind * (0.01 + weights().sum::<f64>()).sqrt();
        if file.is_borrowed { 0.02 * score } else { score }
    };
    let written = site.files.iter().filter(|file| !file.text.trim().is_empty());
    let mut ranked: Vec<(f64, &File)> = written.map(|file| (score(file), file)).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    ranked
}
