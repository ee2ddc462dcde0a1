//! A run's use of memory. A store that is locked or lost costs a warning, never a verdict.

use sitemend_core::event::Event;
use sitemend_core::memory::{Advice, Circumstances, Cue, PastAttempt, Recalled, Recollection, fix_key};
use sitemend_core::patch::Proposal;
use sitemend_core::redact::MASK;
use sitemend_propose::{Study, carry_over};
use sitemend_sandbox::Snapshot;

use crate::apply::is_undone;
use crate::offer::Offer;
use crate::remembered::{failure_in_words, past_attempts, symptoms};
use crate::repair::Proposers;
use crate::rig::Rig;
use crate::version::Version;

/// A wrong guess costs a trial.
const MAX_CARRIED: usize = 4;

impl Rig<'_> {
    pub async fn recall(&self, baseline: &Snapshot, proposers: &Proposers) -> Recollection {
        let Ok(proof) = self.proof(baseline, None) else { return Recollection::default() };
        let cue = self.journal.read(|run| Cue {
            site: run.heading.site.clone(),
            failure: failure_in_words(run),
            symptoms: symptoms(run),
            circumstances: Circumstances::of(&run.heading, &proof),
        });
        let mut recollection = self.options.memory.recall(&cue).await.unwrap_or_else(|error| {
            self.journal.warn(format!("going on without memory: {error}"));
            Recollection::default()
        });
        let Recollection { advice, tried } = &mut recollection;
        // Memory may have been out of reach when `undo` ran.
        for past in advice.iter_mut().map(|recalled| &mut recalled.attempt).chain(tried) {
            past.withdrawn |= past.is_fix() && is_plain_name(&past.run) && is_undone(&self.options.home, &past.run);
        }
        if !proposers.memory && proposers.model.is_none() && proposers.command.is_none() {
            advice.clear();
        } else {
            let noted = |past: &Recalled| Advice { run: self.redactor.text(&past.attempt.run), ..Advice::from(past) };
            let advice: Vec<Advice> = advice.iter().map(noted).collect();
            self.journal.emit(Event::Recalled { runs: advice.iter().map(|past| past.run.clone()).collect(), advice });
        }
        recollection
    }

    /// The memory proposer: each recalled fix as it stands where that fits, and otherwise carried over.
    pub fn remembered_fixes<'s>(&self, study: &'s Study<'s>, version: &Version) -> Vec<Offer> {
        let recalled = || study.brief.advice.iter().map(|recalled| &recalled.attempt);
        let withdrawn: Vec<String> =
            recalled().filter(|past| past.withdrawn).map(|past| fix_key("", &past.diff)).collect();
        let mut diffs = Vec::new();
        // Most past fixes are for other files; that is not worth an attempt.
        let mut is_worth_a_trial = |offer: &Offer| {
            self.gate(&offer.proposal, version, false).is_ok_and(|patch| {
                let key = fix_key("", patch.diff());
                let has_mask = patch.diff().lines().any(|line| line.starts_with('+') && line.contains(MASK));
                let is_new = !has_mask && !withdrawn.contains(&key) && !diffs.contains(&key);
                diffs.push(key);
                is_new
            })
        };
        let (mut offers, mut misfits) = (Vec::new(), Vec::new());
        for past in recalled().filter(|past| past.is_fix()) {
            match replay(past).filter(&mut is_worth_a_trial) {
                Some(offer) => offers.push(offer),
                None => misfits.push(past),
            }
        }
        if !misfits.is_empty() {
            let carried =
                carry_over(study, &misfits).into_iter().map(|patch| Offer::new("memory", Proposal::Edits(patch)));
            offers.extend(carried.filter(is_worth_a_trial).take(MAX_CARRIED));
        }
        offers
    }

    /// Built from the journal, so nothing reaches memory unredacted.
    pub async fn remember(&self, baseline: Option<&Snapshot>) {
        let baseline = baseline.filter(|_| self.journal.read(|run| !run.attempts.is_empty()));
        let Some(Ok(proof)) = baseline.map(|snapshot| self.proof(snapshot, None)) else { return };
        let attempts = self.journal.read(|run| past_attempts(run, &proof, &self.site.settings));
        if let Err(error) = self.options.memory.remember(&attempts).await {
            let later = "`sitemend memory rebuild` adds them later";
            self.journal.warn(format!("this run's attempts were not remembered ({later}): {error}"));
        }
    }
}

fn replay(past: &PastAttempt) -> Option<Offer> {
    let mut offer = Offer::new("memory", Proposal::parse("memory", past.diff.as_bytes()).ok()?);
    offer.claim.root_cause = past.root_cause.clone();
    offer.claim.explanation = format!("Run {} verified this patch.", past.run);
    Some(offer)
}

/// An id from memory is anyone's text, and must not lead out of the home.
pub(crate) fn is_plain_name(run: &str) -> bool {
    !run.is_empty() && run.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
}
