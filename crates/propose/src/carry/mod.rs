//! Carries a verified fix to a site whose files and names differ.
//!
//! A hunk is reduced to the tokens that it changed. It belongs where its surroundings have the same structure and the
//! failure points, and it is redone there in the names that stand opposite its own.

mod align;
mod lesson;
mod rewrite;
mod target;
mod tokens;

use sitemend_core::memory::{PastAttempt, Symptom};
use sitemend_core::patch::Patch;

use self::lesson::Lesson;
use self::rewrite::Rewrite;
use self::target::Target;
use crate::Study;
use crate::rules::{Change, Fix};

const MOST_HUNKS: usize = 12;
/// How many places, the likeliest at a glance, are aligned in full.
const MOST_ALIGNED: usize = 24;
const LEAST_GLANCE: f64 = 0.15;
const MOST_PLACES: usize = 2;
/// A place scores its fit, and up to this much for being suspected.
const SUSPICION: f64 = 0.45;
const BLAME: f64 = 0.2;
const LEAST_SCORE: f64 = 0.72;
/// A place that is further behind the best is not worth a trial.
const MOST_BEHIND: f64 = 0.1;
/// Bytes between a rule's change and the place, at most, for the two to be one edit.
const SAME_EDIT: usize = 200;

/// One way to redo one hunk.
#[derive(Clone)]
struct Way {
    score: f64,
    changes: Vec<Change>,
    /// The rule's account, where a rule supplied what the past fix cannot know of this site.
    borrowed: Option<String>,
}

/// Best first.
pub fn carry_over<'a>(study: &'a Study<'a>, fixes: &[&PastAttempt]) -> Vec<Patch> {
    let kinds: Vec<_> = study.brief.failed().map(|journey| Symptom::of(journey).kind).collect();
    let is_apt =
        |past: &&&PastAttempt| past.symptoms.is_empty() || past.symptoms.iter().any(|own| kinds.contains(&own.kind));
    if !fixes.iter().any(|past| is_apt(&past)) {
        return Vec::new();
    }
    let (target, by_rules) = (Target::new(study), study.fixes().concat());
    let mut carried: Vec<Fix> = Vec::new();
    for past in fixes.iter().filter(is_apt) {
        let hunks = lesson::hunks(&past.shape);
        let lessons = hunks.iter().take(MOST_HUNKS).filter_map(lesson::Hunk::lesson);
        let by_hunk: Vec<Vec<Way>> =
            lessons.map(|lesson| ways(&target, &lesson, &by_rules)).filter(|ways| !ways.is_empty()).collect();
        // The hunks may mend one fault together, or a fault each.
        let together = by_hunk.iter().map(|ways| ways[0].clone()).reduce(Way::and).filter(|_| by_hunk.len() > 1);
        carried.extend(together.into_iter().chain(by_hunk.concat()).map(|way| way.into_fix(past)));
    }
    carried.sort_by(|a, b| b.likelihood.total_cmp(&a.likelihood));
    carried.into_iter().map(|fix| fix.into_patch(&study.site)).filter(|patch| !patch.edits.is_empty()).collect()
}

/// Best first.
fn ways(target: &Target, lesson: &Lesson, by_rules: &[Fix]) -> Vec<Way> {
    let mut ways = Vec::new();
    for (score, rewrite) in places(target, lesson) {
        let (text, places) = (target.text(rewrite.file), &rewrite.alignment.places);
        let (start, end) = (text.gap(places[0].start).start, text.gap(places[places.len() - 1].end).end);
        let reach = if places.iter().all(|place| place.is_empty()) { SAME_EDIT } else { 0 };
        let is_here = |change: &Change| {
            change.file == rewrite.file.index && change.range.start <= end + reach && start <= change.range.end + reach
        };
        let twin = by_rules.iter().find(|fix| fix.changes.iter().any(is_here));
        let borrowed = twin.map(|fix| (fix.changes.clone(), Some(fix.cause.clone())));
        let mut options: Vec<_> = rewrite.variants().into_iter().map(|changes| (changes, None)).collect();
        let is_sure = rewrite.is_sure();
        options.splice(if is_sure { options.len()..options.len() } else { 0..0 }, borrowed);
        let ranked = options.into_iter().zip(0..);
        ways.extend(ranked.map(|((changes, borrowed), rank)| Way {
            score: score - 0.15 * f64::from(rank),
            changes,
            borrowed,
        }));
    }
    ways.sort_by(|a, b| b.score.total_cmp(&a.score));
    ways
}

/// Best first.
fn places<'a, 's>(target: &'a Target<'s>, lesson: &'a Lesson<'a>) -> Vec<(f64, Rewrite<'a, 's>)> {
    let mut glances = Vec::new();
    for file in target.files_for(lesson) {
        let text = target.text(file);
        for at in 0..=text.tokens.len() {
            let glance = align::glance(lesson, text, at);
            if glance >= LEAST_GLANCE {
                let gap = text.gap(at);
                let suspicion = SUSPICION * target.suspicion(file, gap.start).max(target.suspicion(file, gap.end));
                glances.push((glance + suspicion, suspicion, file, at));
            }
        }
    }
    glances.sort_by(|a, b| b.0.total_cmp(&a.0));
    let aligned = glances.into_iter().take(MOST_ALIGNED).filter_map(|(_, suspicion, file, at)| {
        let rewrite = Rewrite { target, lesson, file, alignment: align::align(lesson, target.text(file), at)? };
        let score = rewrite.alignment.fit + suspicion + BLAME * f64::from(rewrite.removes_a_blamed_word());
        Some((score, rewrite))
    });
    let mut places: Vec<_> = aligned.collect();
    // Where the lesson's own place is already mended, one that merely resembles it must be suspected to count.
    let mended = places.iter().filter(|(_, rewrite)| rewrite.is_done()).map(|(score, _)| *score).fold(0.0, f64::max);
    places.retain(|(score, rewrite)| *score >= LEAST_SCORE.max(mended) && rewrite.has_the_fault());
    places.sort_by(|a, b| b.0.total_cmp(&a.0));
    let best = places.first().map_or(0.0, |(score, _)| *score);
    places.retain(|(score, _)| *score >= best - MOST_BEHIND);
    places.truncate(MOST_PLACES);
    places
}

impl Way {
    fn and(self, other: Self) -> Self {
        let changes = [self.changes, other.changes].concat();
        Self { score: self.score.max(other.score), changes, borrowed: self.borrowed.or(other.borrowed) }
    }

    fn into_fix(self, past: &PastAttempt) -> Fix {
        let origin = format!("Run {} verified an edit like this one on the site \"{}\".", past.run, past.site);
        let likelihood = self.score / (1.0 + SUSPICION + BLAME);
        match self.borrowed {
            Some(cause) => Fix::new(
                likelihood,
                cause,
                format!("{origin} The rules supplied this site's own values."),
                self.changes,
            ),
            None if past.root_cause.is_empty() => Fix::new(likelihood, past.cause(), origin, self.changes),
            None => Fix::new(likelihood, format!("As in an earlier repair: {}", past.root_cause), origin, self.changes),
        }
    }
}
