//! A run's use of memory. A store that is locked or lost costs a warning, never a verdict.

use std::collections::HashSet;

use sitemend_core::event::Event;
use sitemend_core::gate::Strictness;
use sitemend_core::memory::{Advice, Circumstances, Cue, PastAttempt, Recalled, Recollection, fix_key, shape};
use sitemend_core::patch::Proposal;
use sitemend_propose::{Study, carry_over};
use sitemend_sandbox::Snapshot;

use crate::apply::is_undone;
use crate::credentials::redactor_for;
use crate::dead_ends::{certainty_of, note_failures};
use crate::offer::Offer;
use crate::precedents::{Precedents, may_be_told};
use crate::proof::proof;
use crate::remembered::{failure_in_words, past_attempts, symptoms};
use crate::repair::Proposers;
use crate::runner::TrialRunner;
use crate::version::{Version, gate};

/// A wrong guess costs a trial.
const MAX_CARRIED: usize = 4;

/// The advice for proposers, and what was tried on this very snapshot.
pub(crate) async fn recall(
    runner: &TrialRunner<'_>,
    baseline: &Version,
    proposers: &Proposers,
) -> (Vec<Recalled>, Precedents) {
    let Ok(proof) = proof(runner, &baseline.snapshot, None) else { return (Vec::new(), Precedents(Vec::new())) };
    let cue = runner.journal.read(|run| Cue {
        site: run.heading.site.clone(),
        failure: failure_in_words(run),
        symptoms: symptoms(run),
        circumstances: Circumstances::of(&run.heading, &proof),
    });
    let Recollection { mut advice, mut tried } = runner.options.memory.recall(&cue).await.unwrap_or_else(|error| {
        runner.journal.warn(format!("going on without memory: {error}"));
        Recollection::default()
    });
    // Memory may have been out of reach when `undo` ran.
    for past in advice.iter_mut().map(|recalled| &mut recalled.attempt).chain(&mut tried) {
        past.withdrawn |= past.is_fix() && is_plain_name(&past.run) && is_undone(&runner.options.home, &past.run);
    }
    let mut advice: Vec<Recalled> =
        advice.into_iter().filter_map(|one| as_seen_here(runner, one, &cue, baseline)).collect();
    if !proposers.memory && proposers.model.is_none() && proposers.command.is_none() {
        advice.clear();
    } else {
        let noted = |past: &Recalled| Advice { run: runner.redactor.text(&past.attempt.run), ..Advice::from(past) };
        let advice: Vec<Advice> = advice.iter().map(noted).collect();
        runner.journal.emit(Event::Recalled { runs: advice.iter().map(|past| past.run.clone()).collect(), advice });
    }
    let whole = |past: PastAttempt| {
        let (certainty, diff) = (certainty_of(runner, &past), shape::restore(&past.shape, &baseline.sources));
        (PastAttempt { diff: diff.unwrap_or(past.diff), ..past }, certainty)
    };
    (advice, Precedents(tried.into_iter().map(whole).collect()))
}

/// The one door through which another site's attempt enters a repair.
fn as_seen_here(runner: &TrialRunner, recalled: Recalled, cue: &Cue, here: &Version) -> Option<Recalled> {
    let past = recalled.attempt.without_borrowed_words()?;
    let whole = shape::restore(&past.shape, &here.sources);
    // A new file fits anywhere.
    let fits = whole.is_some() && !shape::creates_a_file(&past.shape);
    let is_own = past.is_of_site(&cue.site, &cue.circumstances, fits);
    if past.private && !is_own && !fits {
        return None;
    }
    let may_be_told = is_own && may_be_told(&past, certainty_of(runner, &past));
    let attempt =
        if is_own { PastAttempt { diff: whole.unwrap_or(past.diff), ..past } } else { past.for_another_site() };
    Some(Recalled { attempt, is_own: may_be_told, ..recalled })
}

/// The memory proposer: each recalled fix as it stands where that fits, and otherwise carried over.
pub(crate) fn remembered_fixes<'s>(runner: &TrialRunner, study: &'s Study<'s>, version: &Version) -> Vec<Offer> {
    let recalled = || study.brief.advice.iter().map(|recalled| &recalled.attempt);
    let withdrawn: Vec<String> =
        recalled().filter(|past| past.withdrawn).map(|past| fix_key("", &past.shape)).collect();
    let redactor = (!withdrawn.is_empty()).then(|| redactor_for(runner, version));
    let mut diffs = HashSet::new();
    // Most past fixes are for other files; that is not worth an attempt.
    let mut is_worth_a_trial = |offer: &Offer| {
        gate(runner, &offer.proposal, version, Strictness::Repair).is_ok_and(|patch| {
            let is_withdrawn = |redactor| withdrawn.contains(&fix_key("", &shape::reduce(patch.diff(), redactor)));
            !redactor.as_ref().is_some_and(is_withdrawn) && diffs.insert(patch.diff().to_owned())
        })
    };
    let (mut offers, mut misfits) = (Vec::new(), Vec::new());
    for past in recalled().filter(|past| past.is_fix()) {
        match replay(past, version).filter(&mut is_worth_a_trial) {
            Some(offer) => offers.push(offer),
            None => misfits.push(past),
        }
    }
    if !misfits.is_empty() {
        let carried = carry_over(study, &misfits).into_iter().map(|patch| Offer::new("memory", Proposal::Edits(patch)));
        offers.extend(carried.filter(is_worth_a_trial).take(MAX_CARRIED));
    }
    offers
}

/// Built from the journal, so nothing reaches memory unredacted.
pub(crate) async fn remember(runner: &TrialRunner<'_>, baseline: Option<&Snapshot>) {
    let baseline = baseline.filter(|_| runner.journal.read(|run| !run.attempts.is_empty()));
    let Some((snapshot, Ok(proof))) = baseline.map(|snapshot| (snapshot, proof(runner, snapshot, None))) else {
        return;
    };
    let redactor = redactor_for(runner, &Version::new(snapshot.clone()));
    let attempts = runner.journal.read(|run| past_attempts(run, &proof, &runner.site.settings, &redactor));
    if let Err(error) = note_failures(runner, &attempts) {
        runner.journal.warn(format!("the patches that failed were not noted, and will be tried again: {error}"));
    }
    if let Err(error) = runner.options.memory.remember(&attempts).await {
        let later = "`sitemend memory rebuild` adds them later";
        runner.journal.warn(format!("this run's attempts were not remembered ({later}): {error}"));
    }
}

fn replay(past: &PastAttempt, version: &Version) -> Option<Offer> {
    let diff = shape::restore(&past.shape, &version.sources)?;
    let mut offer = Offer::new("memory", Proposal::parse("memory", diff.as_bytes()).ok()?);
    offer.claim.root_cause = past.cause();
    offer.claim.explanation = format!("Run {} verified this patch.", past.run);
    Some(offer)
}

/// An id from memory is anyone's text, and must not lead out of the home.
pub(crate) fn is_plain_name(run: &str) -> bool {
    !run.is_empty() && run.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
}
