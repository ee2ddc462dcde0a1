//! After a verified fix: edge cases of the mended journeys, run on both sides and offered. They never touch the verdict.

mod edges;

use futures_util::{StreamExt, TryStreamExt, stream};
use sitemend_browser::Capture;
use sitemend_core::event::Event;
use sitemend_core::evidence::{JourneyResult, Status};
use sitemend_core::grade::{GUARDS_FILE, Guard};
use sitemend_core::journey::{Action, Journey, parse_suite, to_yaml};
use sitemend_core::outcome::Outcome;
use sitemend_core::verdict::Targets;
use sitemend_judge::journey_pair::JourneyPair;
use sitemend_sandbox::Snapshot;

use crate::attempt::Baseline;
use crate::error::{Error, storage};
use crate::runner::{TrialError, TrialRunner};
use crate::trial::{JourneyJob, Subject};
use crate::version::{candidate, gate, strictness_of};

const MOST_JOURNEYS: usize = 4;

pub(crate) async fn offer_guards(runner: &TrialRunner<'_>, baseline: &Snapshot) {
    if let Err(error) = try_guards(runner, baseline).await {
        let reasons = error.inconclusive().reasons;
        reasons.iter().for_each(|reason| runner.journal.warn(format!("no guards are offered: {}", reason.message)));
    }
}

async fn try_guards(runner: &TrialRunner<'_>, snapshot: &Snapshot) -> Result<(), TrialError> {
    let (run, attempt, results) = runner.journal.read(|run| {
        let verified = run.attempts.iter().rfind(|attempt| attempt.verdict == Outcome::Verified);
        let results: Vec<JourneyResult> = run.baseline.results().cloned().collect();
        (run.heading.clone(), verified.map(|attempt| attempt.proposed.changes.clone()), results)
    });
    let Some(changes) = attempt else { return Ok(()) };
    let baseline = Baseline::new(runner, snapshot.clone(), results, Targets(&run.targets));
    let patch = gate(runner, &runner.options.home.stored_patch(&changes)?, &baseline.version, strictness_of(&run));
    let patch = patch.map_err(|_| Error::Altered("the verified patch no longer passes the gate".to_owned()))?;
    let candidate = candidate(runner, snapshot, &patch)?;
    let [before, after] = [snapshot, &candidate].map(|snapshot| Subject { snapshot, origins: &baseline.origins });

    runner.journal.progress("trying edge cases of the mended journeys");
    let is_mended = |(journey, result): &(&Journey, &JourneyResult)| {
        // A guard is one file, with nothing beside it to upload.
        let uploads = journey.steps.iter().any(|step| matches!(step.action, Action::Upload { .. }));
        baseline.targets.include_failed(result) && !uploads
    };
    let mended: Vec<_> =
        runner.site.journeys.iter().zip(&baseline.results).filter(is_mended).take(MOST_JOURNEYS).collect();
    let mut edges = Vec::new();
    for (journey, failed) in mended {
        let passed = runner.run_alone(after, JourneyJob::new(journey, Capture::Pages)).await?;
        edges.extend(JourneyPair::new(journey, Some(failed), &passed).iter().flat_map(edges::of));
    }
    edges.retain(|edge| runner.site.names().all(|name| name != edge.name));
    let tries: Vec<_> = edges.iter().map(|edge| try_guard(runner, edge, before, after)).collect();
    let guards: Vec<Guard> = stream::iter(tries).buffered(runner.options.jobs).try_collect().await?;
    runner.journal.emit(Event::Guarded { guards });

    // From the journal, so that it is redacted.
    let offered: Vec<String> =
        runner.journal.read(|run| run.offered_guards().map(|guard| guard.yaml.clone()).collect());
    if offered.is_empty() {
        runner.journal.warn("no guards are offered: no edge case of a mended journey passes with the patch");
        return Ok(());
    }
    let path = runner.options.home.run_folder(&run.run).join(GUARDS_FILE);
    Ok(std::fs::write(&path, offered.join("---\n")).map_err(storage("write", &path))?)
}

async fn try_guard(
    runner: &TrialRunner<'_>,
    edge: &Journey,
    before: Subject<'_>,
    after: Subject<'_>,
) -> Result<Guard, TrialError> {
    // What runs is read back from the very text that is offered.
    let yaml = to_yaml(edge);
    let parsed = parse_suite(&[GUARDS_FILE.to_owned()], &mut |_| Ok(yaml.clone().into_bytes()));
    let journey = parsed.map_err(TrialError::Input)?.remove(0);
    let run = |side| runner.run_alone(side, JourneyJob::new(&journey, Capture::OnFailure));
    let failure = Some(run(after).await?).filter(|result| result.status != Status::Passed);
    let catches_fault = failure.is_none() && run(before).await?.status == Status::Failed;
    let failure = failure.map(|result| result.message.unwrap_or_default());
    Ok(Guard { name: journey.name.clone(), yaml, failure, catches_fault })
}
