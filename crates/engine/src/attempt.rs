//! One attempt: gate, candidate trial, challenges, verdict. Every patch takes this path, whoever proposed it.

use std::collections::HashMap;

use sitemend_browser::Origins;
use sitemend_core::comparison::{Comparison, JourneyChange};
use sitemend_core::event::{Event, Proposed, Side};
use sitemend_core::evidence::JourneyResult;
use sitemend_core::gate::{GatedPatch, Rejection, named_origins};
use sitemend_core::outcome::{Outcome, Reason};
use sitemend_core::verdict::{Finding, Judgement, Targets, Weight, judge_accepting};
use sitemend_judge::Challenged;
use sitemend_sandbox::Snapshot;

use crate::baseline_reuse::Recording;
use crate::challenge::Case;
use crate::history::rejection::objection;
use crate::journal::Journal;
use crate::journey_changes::{comparable, journey_changes};
use crate::runner::{TrialError, TrialRunner};
use crate::site::Site;
use crate::suite::{Purpose, note_start_log, run_suite};
use crate::suites::replays::{Replays, replays};
use crate::trial::Subject;
use crate::version::{Version, candidate, store_changes};

/// A few of a rule's findings say enough to a proposer. A person may want to accept them all.
const FINDINGS_A_RULE: usize = 3;
const FINDINGS_A_RULE_IN_VERIFY: usize = 20;

/// What attempts are judged against.
pub(crate) struct Baseline<'a> {
    pub version: Version,
    pub results: Vec<JourneyResult>,
    pub targets: Targets<'a>,
    /// Where a candidate's pages may reach.
    pub origins: Origins,
    /// Where the results came from, if an earlier run recorded them.
    pub reused: Option<Recording>,
}

impl<'a> Baseline<'a> {
    pub fn new(runner: &TrialRunner, snapshot: Snapshot, results: Vec<JourneyResult>, targets: Targets<'a>) -> Self {
        Self::of(runner, Version::apart_from_suites(runner.site, snapshot), results, targets)
    }

    pub fn of(runner: &TrialRunner, version: Version, results: Vec<JourneyResult>, targets: Targets<'a>) -> Self {
        let allowed = &runner.options.allowed_origins;
        let loaded = results.iter().flat_map(|result| &result.steps).flat_map(|step| &step.outside);
        let loaded =
            loaded.filter_map(|request| Some(url::Url::parse(&request.url).ok()?.origin().ascii_serialization()));
        let load = named_origins(&version.sources).into_iter().chain(loaded).chain(allowed.clone()).collect();
        Self {
            version,
            results,
            targets,
            origins: Origins { load: Some(load), ..runner.baseline_origins() },
            reused: None,
        }
    }
}

/// A candidate that ran its suite.
pub(crate) struct Candidate {
    pub patch: GatedPatch,
    pub snapshot: Snapshot,
    pub results: Vec<JourneyResult>,
    /// The settings and journeys of a trusted one.
    pub own_site: Option<Site>,
    pub journey_changes: Vec<JourneyChange>,
    pub replays: Replays,
}

impl Candidate {
    pub fn new(patch: GatedPatch, snapshot: Snapshot, results: Vec<JourneyResult>) -> Self {
        Self { patch, snapshot, results, own_site: None, journey_changes: Vec::new(), replays: Replays::default() }
    }

    /// Whose journeys it ran.
    pub fn site<'a>(&'a self, runner: &TrialRunner<'a>) -> &'a Site {
        self.own_site.as_ref().unwrap_or(runner.site)
    }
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
    let mut tried = Candidate::new(patch, snapshot, Vec::new());
    if let Err(error) = Box::pin(run_candidate(runner, baseline, &mut tried)).await {
        runner.drop_spares(&tried.snapshot);
        let judgement = match error {
            TrialError::DidNotStart { reason, .. } => Judgement::new(
                Outcome::NotFixed,
                "candidate.did_not_start",
                format!("The patched site did not start: {reason}"),
            ),
            error => error.inconclusive(),
        };
        return (pronounce(runner.journal, judgement, Vec::new()), None);
    }
    let verdict = Box::pin(judge_candidate(runner, baseline, &mut tried)).await;
    (verdict, Some(tried))
}

async fn run_candidate(
    runner: &TrialRunner<'_>,
    baseline: &Baseline<'_>,
    tried: &mut Candidate,
) -> Result<(), TrialError> {
    let own_site = runner.build_candidate(&baseline.version.snapshot, &tried.snapshot, &tried.patch).await;
    tried.own_site = own_site.map_err(|error| note_start_log(runner.journal, Side::Candidate, error))?;
    let files = if tried.own_site.is_some() { &tried.snapshot } else { &baseline.version.snapshot };
    let subject = Subject { snapshot: &tried.snapshot, origins: &baseline.origins };
    let purpose = Purpose::Candidate { baseline: &baseline.results, acceptance: (tried.site(runner), files) };
    let results = runner.with_spares(&tried.snapshot, 2, run_suite(runner, subject, purpose)).await;
    // The baseline's suites ran, so what keeps these from running is the patch's doing.
    tried.results = results.map_err(TrialError::of_a_patch)?;
    tried.journey_changes = journey_changes(runner.site, baseline, tried);
    Ok(())
}

async fn judge_candidate(runner: &TrialRunner<'_>, baseline: &Baseline<'_>, tried: &mut Candidate) -> Outcome {
    let accept = runner.journal.read(|run| run.heading.accept.clone());
    let before = comparable(&baseline.results, &tried.journey_changes);
    let (mut judgement, mut accepted) = judge_accepting(&before, &tried.results, baseline.targets, &accept);
    if let Some(recording) = baseline.reused.as_ref().filter(|_| judgement.outcome == Outcome::Regressed) {
        judgement = recording.outdated(runner, baseline, tried).await.unwrap_or(judgement);
    }
    let mut challenged = Challenged::default();
    if judgement.outcome.is_success() {
        runner.journal.progress("challenging the candidate");
        match replays(runner, baseline, &before, tried).await {
            Ok(replays) => {
                tried.replays = replays;
                challenged = challenge(runner, baseline, tried).await;
            }
            Err(error) => judgement = error.inconclusive(),
        }
        let is_accepted = |finding: &mut Finding| {
            finding.weight > Weight::Unknown && finding.reason.is_a_difference() && accept.contains(&finding.reason.id)
        };
        accepted.extend(challenged.findings.extract_if(.., is_accepted).map(|finding| finding.reason));
        for id in accept.iter().filter(|id| accepted.iter().all(|reason| reason.id != **id)) {
            runner.journal.warn(format!("no difference has the id {id}, so accepting it had no effect"));
        }
    }
    runner.drop_spares(&tried.snapshot);
    let Challenged { findings, applied: challenges, effects, recordings, differences, earlier_version, .. } =
        challenged;
    let tests_not_run = tried.patch.tests().iter().map(|change| change.path.clone()).collect();
    let comparison = Comparison {
        differences,
        accepted,
        journey_changes: tried.journey_changes.clone(),
        tests_not_run,
        earlier_version,
    };
    if comparison != Comparison::default() {
        runner.journal.emit(Event::Compared(comparison));
    }
    let recordings = recordings.iter().map(|recording| runner.journal.keep_recording(recording)).collect();
    let Judgement { outcome: verdict, reasons } = judgement.challenged(first_of_each_rule(runner, findings));
    runner.journal.emit(Event::AttemptJudged { verdict, reasons, challenges, effects, recordings });
    verdict
}

/// Each finding has its id.
async fn challenge(runner: &TrialRunner<'_>, baseline: &Baseline<'_>, tried: &Candidate) -> Challenged {
    let mut challenged = Box::pin(Case::new(runner, baseline, tried).challenge()).await;
    let reviewed = crate::scan::review(runner, baseline, tried).await;
    challenged.findings.extend(reviewed.findings);
    challenged.applied.extend(reviewed.applied);
    for Finding { reason, .. } in &mut challenged.findings {
        *reason = Reason { message: runner.redactor.text(&reason.message), ..reason.clone() }.identified();
    }
    challenged
}

/// A rule's heaviest come first.
fn first_of_each_rule(runner: &TrialRunner, mut findings: Vec<Finding>) -> Vec<Finding> {
    let is_verify = runner.journal.read(|run| run.heading.command == "verify");
    let (most, mut counts) = (if is_verify { FINDINGS_A_RULE_IN_VERIFY } else { FINDINGS_A_RULE }, HashMap::new());
    findings.retain(|finding| {
        *counts.entry(finding.reason.rule.clone()).and_modify(|count| *count += 1).or_insert(1) <= most
    });
    findings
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
