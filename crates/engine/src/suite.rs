//! Runs a site's whole suite on one side, and repeats what failed to tell `failed` from `flaky`.

use std::sync::Arc;

use sitemend_browser::Capture;
use sitemend_core::event::{Event, Side};
use sitemend_core::evidence::{JourneyResult, Status};

use sitemend_sandbox::Snapshot;

use crate::checks::run_check;
use crate::journal::Journal;
use crate::runner::{TrialError, TrialRunner};
use crate::site::Site;
use crate::suites::run_tests;
use crate::trial::{JourneyJob, Subject};

#[derive(Clone, Copy)]
pub(crate) enum Purpose<'a> {
    /// Nothing is compared later, so only failures need evidence.
    Test,
    Baseline,
    Candidate {
        baseline: &'a [JourneyResult],
        /// Whose journeys and checks run, and the files that hold its suites.
        acceptance: (&'a Site, &'a Snapshot),
    },
}

impl Purpose<'_> {
    fn side(self) -> Side {
        if matches!(self, Self::Candidate { .. }) { Side::Candidate } else { Side::Baseline }
    }

    pub fn failed_on_baseline(self, name: &str) -> bool {
        let Self::Candidate { baseline, .. } = self else { return false };
        baseline.iter().any(|result| result.name == name && result.status == Status::Failed)
    }

    /// Screenshots cost more than the steps do, so only journeys that a person will want to look at get them.
    fn capture(self, is_of_interest: bool) -> Capture {
        match self {
            Self::Test => Capture::OnFailure,
            _ if is_of_interest => Capture::Screenshots,
            _ => Capture::Pages,
        }
    }
}

/// The journeys' results in the suite's order, then those of the user's own suites, then the checks'.
pub(crate) async fn run_suite(
    runner: &TrialRunner<'_>,
    subject: Subject<'_>,
    purpose: Purpose<'_>,
) -> Result<Vec<JourneyResult>, TrialError> {
    let (side, (site, files)) = match purpose {
        Purpose::Candidate { acceptance, .. } => (Side::Candidate, acceptance),
        _ => (Side::Baseline, (runner.site, subject.snapshot)),
    };
    if side == Side::Candidate {
        runner.renew_browsers().await;
    }
    let journeys = if site.settings.acceptance.suites.is_empty() { site.names().count() } else { 0 };
    runner.journal.emit(Event::TrialStarted { side, journeys });
    let ran = async {
        let mut results = run_journeys(runner, site, subject, purpose).await?;
        for suite in &site.settings.acceptance.suites {
            for mut result in Box::pin(run_tests(runner, suite, files, subject, purpose)).await? {
                runner.journal.journey_finished(side, results.len(), &result);
                lighten(&mut result, purpose);
                results.push(result);
            }
        }
        for check in &site.settings.acceptance.checks {
            let repeat = !purpose.failed_on_baseline(&check.name);
            for result in run_check(runner, subject.snapshot, check, repeat).await? {
                runner.journal.journey_finished(side, results.len(), &result);
                results.push(result);
            }
        }
        Ok(results)
    };
    ran.await.map_err(|error| note_start_log(runner.journal, side, error))
}

/// Keeps the log of a site that did not start.
pub(crate) fn note_start_log(journal: &Journal, side: Side, error: TrialError) -> TrialError {
    if let TrialError::DidNotStart { log, .. } = &error {
        journal.emit(Event::SiteDidNotStart { side, log: log.clone() });
    }
    error
}

async fn run_journeys(
    runner: &TrialRunner<'_>,
    site: &Site,
    subject: Subject<'_>,
    purpose: Purpose<'_>,
) -> Result<Vec<JourneyResult>, TrialError> {
    let journeys = &site.journeys;
    let job = |journey| JourneyJob::new(journey, purpose.capture(purpose.failed_on_baseline(&journey.name)));
    let journey_jobs: Vec<JourneyJob> = journeys.iter().map(job).collect();
    // What failed before the patch and fails after it is not mended, flaky or not.
    let needs_repeat =
        |result: &JourneyResult| result.status == Status::Failed && !purpose.failed_on_baseline(&result.name);
    let report_if_final = |position: usize, result: &mut JourneyResult| {
        if !needs_repeat(result) {
            runner.journal.journey_finished(purpose.side(), position, result);
        }
        lighten(result, purpose);
    };
    let mut results = runner.trial(subject, &journey_jobs, runner.options.jobs, &report_if_final).await?;

    let failed: Vec<usize> = (0..results.len()).filter(|&position| needs_repeat(&results[position])).collect();
    if failed.is_empty() {
        return Ok(results);
    }
    runner.journal.progress("repeating what failed on a fresh copy");
    let journey_jobs: Vec<JourneyJob> =
        failed.iter().map(|&at| JourneyJob::new(&journeys[at], purpose.capture(true))).collect();
    // One at a time, so that a step which a busy machine held up does not pass for a fault.
    let repeats = runner.trial(subject, &journey_jobs, 1, &|_, _| {}).await.map_err(TrialError::after_a_start)?;
    for (position, repeat) in failed.into_iter().zip(repeats) {
        let result = &mut results[position];
        settle(result, repeat);
        runner.journal.journey_finished(purpose.side(), position, result);
    }
    Ok(results)
}

/// Folds a failure's repeat into its result.
pub(crate) fn settle(failed: &mut JourneyResult, repeat: JourneyResult) {
    // Chromium drops its requests when any network device comes or goes, as one does with each container.
    let logged = failed.steps.iter().flat_map(|step| &step.console).map(|entry| &entry.message);
    let was_cut_off = logged.chain(&failed.message).any(|text| text.contains("ERR_NETWORK_CHANGED"));
    match repeat.status {
        Status::Passed if !was_cut_off => failed.status = Status::Flaky,
        _ => *failed = repeat,
    }
}

/// Drops what the journal has stored or nobody will read, so that memory stays flat over a long suite.
fn lighten(result: &mut JourneyResult, purpose: Purpose) {
    if result.status != Status::Passed {
        return;
    }
    if matches!(purpose, Purpose::Test) {
        result.steps = Vec::new();
    }
    for step in &mut result.steps {
        step.page.iter_mut().for_each(|page| page.screenshot = None);
        let assets = step.exchanges.iter_mut().filter(|exchange| exchange.is_asset());
        assets.for_each(|exchange| exchange.response = Arc::default());
    }
}
