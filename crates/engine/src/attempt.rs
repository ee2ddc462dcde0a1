//! One attempt: gate, candidate trial, challenges, verdict. Every patch takes this path, whoever proposed it.

use sitemend_browser::Origins;
use sitemend_core::event::{Event, Proposed, Side};
use sitemend_core::evidence::JourneyResult;
use sitemend_core::gate::{GatedPatch, Rejection, named_origins};
use sitemend_core::outcome::Outcome;

use sitemend_core::verdict::{Judgement, Targets, judge};
use sitemend_sandbox::Snapshot;

use crate::challenge::Case;
use crate::runner::{TrialError, TrialRunner};
use crate::suite::Purpose;
use crate::trial::Subject;
use crate::version::{Version, store_changes};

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

impl TrialRunner<'_> {
    pub async fn attempt(
        &self,
        baseline: &Baseline<'_>,
        claim: Proposed,
        gated: Result<GatedPatch, Rejection>,
    ) -> (Outcome, Option<Candidate>) {
        let patch = match gated {
            Ok(patch) => patch,
            Err(rejection) => return (self.reject(claim, rejection), None),
        };
        let stored = store_changes(&self.options.home, &patch);
        let (changes, snapshot) =
            match stored.and_then(|c| Ok((c, self.candidate(&baseline.version.snapshot, &patch)?))) {
                Ok(stored) => stored,
                Err(error) => return (self.dismiss(claim, TrialError::from(error).inconclusive()), None),
            };
        let proposed = Proposed { diff: patch.diff().to_owned(), changes, ..claim };
        self.journal.emit(Event::AttemptStarted(proposed.clone()));
        if let Some(told) = self.objection(&patch) {
            self.journal.warn(format!("{told}; it will not be applied or published"));
        }
        if let Some(approver) = &self.options.approver
            && !approver(&proposed).await
        {
            let declined =
                Judgement::new(Outcome::Rejected, "review.declined", "A person chose not to run this patch.");
            return (self.pronounce(declined, Vec::new()), None);
        }
        let subject = Subject { snapshot: &snapshot, origins: &baseline.origins };
        let purpose = Purpose::Candidate { baseline: &baseline.results };
        let results = match self.build_candidate(&baseline.version.snapshot, &snapshot, &patch).await {
            Ok(()) => self.with_spares(&snapshot, 2, self.run_suite(subject, purpose)).await,
            Err(error) => Err(self.note_start_log(Side::Candidate, error)),
        };
        let results = match results.inspect_err(|_| self.drop_spares(&snapshot)) {
            Ok(results) => results,
            Err(TrialError::DidNotStart { reason, .. }) => {
                let message = format!("The patched site did not start: {reason}");
                return (
                    self.pronounce(Judgement::new(Outcome::NotFixed, "candidate.did_not_start", message), vec![]),
                    None,
                );
            }
            Err(error) => return (self.pronounce(error.inconclusive(), Vec::new()), None),
        };
        let tried = Candidate { patch, snapshot, results };
        let judgement = judge(&baseline.results, &tried.results, baseline.targets);
        if !judgement.outcome.is_success() {
            self.drop_spares(&tried.snapshot);
            return (self.pronounce(judgement, Vec::new()), Some(tried));
        }
        self.journal.progress("challenging the candidate");
        let mut challenged = Case::new(self, baseline, &tried).challenge().await;
        let reviewed = crate::scan::review(self, baseline, &tried).await;
        challenged.findings.extend(reviewed.findings);
        challenged.applied.extend(reviewed.applied);
        let recordings = challenged.recordings.iter().map(|recording| self.journal.keep_recording(recording)).collect();
        let Judgement { outcome: verdict, reasons } = judgement.challenged(challenged.findings);
        let (challenges, effects) = (challenged.applied, challenged.effects);
        self.journal.emit(Event::AttemptJudged { verdict, reasons, challenges, effects, recordings });
        (verdict, Some(tried))
    }

    pub fn reject(&self, claim: Proposed, Rejection { reasons, diff }: Rejection) -> Outcome {
        self.dismiss(Proposed { diff, ..claim }, Judgement { outcome: Outcome::Rejected, reasons })
    }

    /// Records an attempt that never ran.
    pub fn dismiss(&self, claim: Proposed, judgement: Judgement) -> Outcome {
        self.journal.emit(Event::AttemptStarted(claim));
        self.pronounce(judgement, Vec::new())
    }

    pub fn pronounce(&self, Judgement { outcome, reasons }: Judgement, challenges: Vec<String>) -> Outcome {
        let (effects, recordings) = (Vec::new(), Vec::new());
        self.journal.emit(Event::AttemptJudged { verdict: outcome, reasons, challenges, effects, recordings });
        outcome
    }
}
