//! What earlier runs found on this very snapshot and these journeys. It can spare a trial, and never stands in for one.

use sitemend_core::digest::digest;
use sitemend_core::event::{Event, Proposed};
use sitemend_core::gate::GatedPatch;
use sitemend_core::memory::{PastAttempt, Skipped, patch_key};
use sitemend_core::outcome::{Outcome, Reason};
use sitemend_core::record::Run;
use sitemend_core::verdict::Judgement;
use sitemend_propose::Feedback;

use crate::dead_ends::Certainty;
use crate::runner::TrialRunner;

/// Newest first.
pub(crate) struct Precedents(pub Vec<(PastAttempt, Certainty)>);

impl Precedents {
    /// The attempt in which `patch` failed beyond doubt, unless a verified patch was reached by way of it.
    pub fn dead_end(&self, patch: &GatedPatch) -> Option<&PastAttempt> {
        let (past, certainty) = self.latest(patch)?;
        (*certainty == Certainty::DeadEnd && !past.stepping_stone).then_some(past)
    }

    pub fn was_verified(&self, patch: &GatedPatch) -> bool {
        self.latest(patch).is_some_and(|(past, _)| past.is_fix())
    }

    fn latest(&self, patch: &GatedPatch) -> Option<&(PastAttempt, Certainty)> {
        let key = patch_key(patch.changes().iter().map(|change| (&*change.path, change.after.as_ref().map(digest))));
        self.0
            .iter()
            .find(|(past, _)| past.patch == key && !matches!(past.verdict, Outcome::Inconclusive | Outcome::Rejected))
    }

    /// Adds the earlier failures to this run's own. A prompt keeps the end of the list, so what was skipped goes there.
    pub fn around(&self, own: Vec<Feedback>, skipped: &[Skipped]) -> Vec<Feedback> {
        let told = |past: &PastAttempt| {
            let origin = format!("Run {} tried this patch on the same source and journeys.", past.run);
            let reasons = past.reasons.iter().cloned().chain([Reason::new("memory.earlier_run", origin)]).collect();
            Feedback { diff: past.diff.clone(), verdict: past.verdict, reasons }
        };
        let is = |past: &PastAttempt, skipped: &Skipped| skipped.run == past.run && skipped.attempt == past.attempt;
        let is_lesson = |past: &&PastAttempt| {
            let is_told =
                own.iter().any(|own| own.diff == past.diff) || skipped.iter().any(|skipped| is(past, skipped));
            !is_told && !past.diff.is_empty() && !past.verdict.is_success() && past.verdict != Outcome::Inconclusive
        };
        let known = || self.0.iter().filter(|(past, certainty)| may_be_told(past, *certainty)).map(|(past, _)| past);
        let earlier: Vec<Feedback> = known().rev().filter(is_lesson).map(told).collect();
        let last = skipped.iter().filter_map(|skipped| known().find(|past| is(past, skipped)));
        earlier.into_iter().chain(own).chain(last.map(told)).collect()
    }
}

/// Whether a model may be told of one of its own site's attempts. It is told not to repeat a failure, so that must be a
/// sure one. And a patch that memory carried here in vain is made of another site's words.
pub(crate) fn may_be_told(past: &PastAttempt, certainty: Certainty) -> bool {
    (!past.has_failed() || certainty != Certainty::None)
        && past.verdict != Outcome::Inconclusive
        && (past.proposer != "memory" || past.verdict == Outcome::Verified)
}

pub(crate) fn note_skipped(runner: &TrialRunner, claim: &Proposed, patch: &GatedPatch, past: &PastAttempt) {
    runner.journal.emit(Event::Skipped(Skipped {
        proposer: claim.proposer.clone(),
        // The journal does not redact ids, and this one is memory's word.
        run: runner.redactor.text(&past.run),
        attempt: past.attempt,
        verdict: past.verdict,
        diff: patch.diff().to_owned(),
    }));
}

/// Why a repair that skipped patches came to nothing.
pub(crate) fn already_failed(run: &Run) -> Option<Judgement> {
    let skipped = run.skipped.first().filter(|_| run.attempts.iter().all(|attempt| !attempt.verdict.is_success()))?;
    let what = match run.skipped.len() {
        1 => format!("A patch was not tried, because run {} judged it {}", skipped.run, skipped.verdict),
        count => {
            format!("{count} patches were not tried, because earlier runs, such as {}, saw them fail", skipped.run)
        }
    };
    let message = format!("{what} on the same source and journeys. With --retry, nothing is skipped.");
    Some(Judgement::new(Outcome::NotFixed, "repair.already_failed", message))
}
