//! The cheap check that comes before an attempt: only what failed, on one copy. It can turn a candidate away, never pass one.

use std::sync::atomic::Ordering;

use sitemend_browser::Capture;
use sitemend_core::event::{Event, Proposed, Side};
use sitemend_core::evidence::{JourneyResult, Status};
use sitemend_core::gate::GatedPatch;
use sitemend_core::outcome::Outcome;
use sitemend_core::verdict::{Judgement, judge};

use crate::attempt::{Baseline, pronounce};
use crate::dead_ends::{fails_alike, is_conclusive, was_answered};
use crate::runner::TrialRunner;
use crate::trial::{JourneyJob, Subject};
use crate::version::{candidate, store_changes};

/// Results with their places in the suite.
pub(crate) type Screened = Vec<(usize, JourneyResult)>;

/// `None` when only a whole attempt can tell: a check is among the failures, something gave way, or time ran out.
pub(crate) async fn screen(runner: &TrialRunner<'_>, baseline: &Baseline<'_>, patch: &GatedPatch) -> Option<Screened> {
    let is_to_mend = |at: &usize| baseline.targets.include_failed(&baseline.results[*at]);
    let failed: Vec<usize> = (0..baseline.results.len()).filter(is_to_mend).collect();
    let journey = |at: usize| runner.site.journeys.get(at).or(baseline.results[at].replayed_as());
    let job = |&at: &usize| Some(JourneyJob::new(journey(at)?, Capture::OnFailure));
    let journey_jobs: Vec<JourneyJob> = failed.iter().map(job).collect::<Option<_>>()?;
    let snapshot = candidate(runner, &baseline.version.snapshot, patch).ok()?;
    runner.idle_browsers.are_used.store(true, Ordering::Relaxed);
    let subject = Subject { snapshot: &snapshot, origins: &baseline.origins };
    let results = runner.trial(subject, &journey_jobs, runner.options.jobs, &|_, _| {}).await.ok()?;
    let screened: Screened = failed.into_iter().zip(results).collect();
    // A page that never rests fails every step by time, so there it must do to fail as it did before.
    let is_telling = |(at, after): &(usize, JourneyResult)| match after.status {
        Status::Failed => is_conclusive(after) || was_answered(after) && fails_alike(&baseline.results[*at], after),
        status => status != Status::Errored,
    };
    screened.iter().all(is_telling).then_some(screened)
}

/// Records a candidate that screening showed to be of no help.
pub(crate) fn turn_away(
    runner: &TrialRunner,
    baseline: &Baseline<'_>,
    claim: Proposed,
    patch: &GatedPatch,
    screened: &Screened,
) {
    let changes = store_changes(&runner.options.home, patch).unwrap_or_default();
    runner.journal.emit(Event::AttemptStarted(Proposed { diff: patch.diff().to_owned(), changes, ..claim }));
    runner.journal.emit(Event::TrialStarted { side: Side::Candidate, journeys: screened.len() });
    screened.iter().for_each(|(position, result)| runner.journal.journey_finished(Side::Candidate, *position, result));
    let (before, after): (Vec<_>, Vec<_>) =
        screened.iter().map(|(position, result)| (baseline.results[*position].clone(), result.clone())).unzip();
    let judgement = judge(&before, &after, baseline.targets);
    pronounce(runner.journal, Judgement { outcome: Outcome::NotFixed, ..judgement }, Vec::new());
}
