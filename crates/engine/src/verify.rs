//! `verify`: one patch, from anybody.

use sitemend_core::event::Side;
use sitemend_core::gate::{Strictness, named_origins};
use sitemend_core::manifest::SourceFile;
use sitemend_core::patch::Proposal;
use sitemend_core::verdict::{Judgement, Targets, unsound_baseline};
use sitemend_sandbox::Snapshot;

use crate::attempt::{Baseline, attempt, reject};
use crate::baseline_reuse::Recording;
use crate::offer::Offer;
use crate::options::refuse_unknown_targets;
use crate::run::run_baseline;
use crate::runner::{TrialError, TrialRunner};
use crate::suite::note_start_log;
use crate::version::{Version, gate, strictness_of};

pub struct Verify {
    pub proposal: Proposal,
    pub trusted: bool,
    pub targets: Vec<String>,
    /// The ids of the differences that a person has accepted.
    pub accept: Vec<String>,
}

impl Verify {
    /// Of a patch that nobody vouches for.
    pub fn untrusted(proposal: Proposal, targets: Vec<String>) -> Self {
        Self { proposal, trusted: false, targets, accept: Vec::new() }
    }
}

pub(crate) async fn verify(
    runner: &TrialRunner<'_>,
    snapshot: &Snapshot,
    order: &Verify,
) -> Result<Option<Judgement>, TrialError> {
    let (version, claim) =
        (Version::apart_from_suites(runner.site, snapshot.clone()), Offer::new("user", order.proposal.clone()).claim);
    let strictness = runner.journal.read(|run| strictness_of(&run.heading));
    let patch = match gate(runner, &order.proposal, &version, strictness) {
        Ok(patch) => patch,
        Err(rejection) => {
            reject(runner.journal, claim, rejection);
            return Ok(None);
        }
    };
    runner.prepare(snapshot).await.map_err(|error| note_start_log(runner.journal, Side::Baseline, error))?;
    let (targets, recording) = (Targets(&order.targets), Recording::of(runner, snapshot));
    let (results, reused) = match &recording {
        Some(recording) if let Some(results) = recording.reuse(runner).await? => (results, Some(recording.clone())),
        _ => (run_baseline(runner, snapshot, targets).await?, None),
    };
    refuse_unknown_targets(runner.site, targets, &results).map_err(TrialError::Input)?;
    if let Some(judgement) = unsound_baseline(&results, targets) {
        return Ok(Some(judgement));
    }
    recording.iter().filter(|_| reused.is_none()).for_each(|recording| recording.keep(runner, &results));
    let mut baseline = Baseline { reused, ..Baseline::of(runner, version, results, targets) };
    if strictness == Strictness::Trusted {
        let patched =
            patch.changes().iter().map(|change| SourceFile { path: change.path.clone(), text: change.texts().1 });
        baseline.origins.load.get_or_insert_default().extend(named_origins(&patched.collect::<Vec<_>>()));
    }
    attempt(runner, &baseline, claim, Ok(patch)).await;
    Ok(None)
}
