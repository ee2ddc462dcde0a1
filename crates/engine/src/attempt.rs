//! One attempt: gate, candidate trial, challenges, verdict. Every patch takes this path, whoever proposed it.

use sitemend_browser::Origins;
use sitemend_core::event::{Event, Proposed, Side};
use sitemend_core::evidence::JourneyResult;
use sitemend_core::gate::{GatedPatch, Rejection, named_origins};
use sitemend_core::outcome::Outcome;
use sitemend_core::verdict::{Judgement, Targets, judge};
use sitemend_sandbox::Snapshot;

use crate::challenge::Case;
use crate::history::rejection::objection;
use crate::journal::Journal;
use crate::runner::{TrialError, TrialRunner};
use crate::suite::{Purpose, note_start_log, run_suite};
use crate::trial::Subject;
use crate::version::{Version, candidate, store_changes};

/// What attempts are judged against.
pub(crate) struct Baseline<'a> {
    pub version: Version,
    pub results: Vec<JourneyResult>,
    pub targets: Targets<'a>,
    /// Where a candidate's pages may reach.
    pub origins: Origins,
}

impl<'a> Baseline<'a> {
    pub fn new(runner: &TrialRunner, snapshot: Snapshot, results: Vec<JourneyResult>, targets: Targets<'a>) -> Self {
        let version = Version::new(snapshot);
        let allowed = &runner.options.allowed_origins;
        let loaded = results.iter().flat_map(|result| &result.steps).flat_map(|step| &step.outside);
        let loaded =
            loaded.filter_map(|request| Some(url::Url::parse(&request.url).ok()?.origin().ascii_serialization()));
        let load = named_origins(&version.sources).into_iter().chain(loaded).chain(allowed.clone()).collect();
        Self { version, results, targets, origins: Origins { load: Some(load), ..runner.baseline_origins() } }
    }
}

/// A candidate that ran its suite.
pub(crate) struct Candidate {
    pub patch: GatedPatch,
    pub snapshot: Snapshot,
    pub results: Vec<JourneyResult>,
}

pub(crate) async fn attempt(
    runner: &TrialRunner<'_>,
    baseline: &Baseline<'_>,
    claim: Proposed,
    gated: Result<GatedPatch, Rejection>,
) -> (Outcome, Option<Candidate>) {
    let patch = match gated {
        Ok(patch) => patch,
        Err(rejection) => return (reject(runner.journal, claim, rejection), None),
    };
    let stored = store_changes(&runner.options.home, &patch);
    let (changes, snapshot) = match stored.and_then(|c| Ok((c, candidate(runner, &baseline.version.snapshot, &patch)?)))
    {
        Ok(stored) => stored,
        Err(error) => return (dismiss(runner.journal, claim, TrialError::from(error).inconclusive()), None),
    };
    let proposed = Proposed { diff: patch.diff().to_owned(), changes, ..claim };
    runner.journal.emit(Event::AttemptStarted(proposed.clone()));
    if let Some(told) = objection(runner, &patch) {
        runner.journal.warn(format!("{told}; it will not be applied or published"));
    }
    if let Some(approver) = &runner.options.approver
        && !approver(&proposed).await
    {
        let declined = Judgement::new(Outcome::Rejected, "review.declined", "A person chose not to run this patch.");
        return (pronounce(runner.journal, declined, Vec::new()), None);
    }
    let subject = Subject { snapshot: &snapshot, origins: &baseline.origins };
    let purpose = Purpose::Candidate { baseline: &baseline.results };
    let results = match runner.build_candidate(&baseline.version.snapshot, &snapshot, &patch).await {
        Ok(()) => runner.with_spares(&snapshot, 2, run_suite(runner, subject, purpose)).await,
        Err(error) => Err(note_start_log(runner.journal, Side::Candidate, error)),
    };
    let results = match results.inspect_err(|_| runner.drop_spares(&snapshot)) {
        Ok(results) => results,
        Err(TrialError::DidNotStart { reason, .. }) => {
            let message = format!("The patched site did not start: {reason}");
            return (
                pronounce(
                    runner.journal,
                    Judgement::new(Outcome::NotFixed, "candidate.did_not_start", message),
                    vec![],
                ),
                None,
            );
        }
        Err(error) => return (pronounce(runner.journal, error.inconclusive(), Vec::new()), None),
    };
    let tried = Candidate { patch, snapshot, results };
    let judgement = judge(&baseline.results, &tried.results, baseline.targets);
    if !judgement.outcome.is_success() {
        runner.drop_spares(&tried.snapshot);
        return (pronounce(runner.journal, judgement, Vec::new()), Some(tried));
    }
    runner.journal.progress("challenging the candidate");
    let mut challenged = Case::new(runner, baseline, &tried).challenge().await;
    let reviewed = crate::scan::review(runner, baseline, &tried).await;
    challenged.findings.extend(reviewed.findings);
    challenged.applied.extend(reviewed.applied);
    let recordings = challenged.recordings.iter().map(|recording| runner.journal.keep_recording(recording)).collect();
    let Judgement { outcome: verdict, reasons } = judgement.challenged(challenged.findings);
    let (challenges, effects) = (challenged.applied, challenged.effects);
    runner.journal.emit(Event::AttemptJudged { verdict, reasons, challenges, effects, recordings });
    (verdict, Some(tried))
}

pub(crate) fn reject(journal: &Journal, claim: Proposed, Rejection { reasons, diff }: Rejection) -> Outcome {
    dismiss(journal, Proposed { diff, ..claim }, Judgement { outcome: Outcome::Rejected, reasons })
}

/// Records an attempt that never ran.
pub(crate) fn dismiss(journal: &Journal, claim: Proposed, judgement: Judgement) -> Outcome {
    journal.emit(Event::AttemptStarted(claim));
    pronounce(journal, judgement, Vec::new())
}

pub(crate) fn pronounce(
    journal: &Journal,
    Judgement { outcome, reasons }: Judgement,
    challenges: Vec<String>,
) -> Outcome {
    let (effects, recordings) = (Vec::new(), Vec::new());
    journal.emit(Event::AttemptJudged { verdict: outcome, reasons, challenges, effects, recordings });
    outcome
}
