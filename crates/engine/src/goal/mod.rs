//! `repair --goal` on a suite that passes: a model writes a journey, and code decides whether it shows the problem.

mod grounds;
mod probe;

use std::sync::OnceLock;

use sitemend_browser::Capture;
use sitemend_core::event::Event;
use sitemend_core::evidence::{JourneyResult, Status};
use sitemend_core::mission::{Mission, Reproduction};
use sitemend_core::outcome::Outcome;
use sitemend_core::verdict::Judgement;
use sitemend_propose::{Brief, Draft, Model};
use sitemend_sandbox::Snapshot;

use self::probe::Probe;
use crate::credentials::redactor_for_writing_journeys;
use crate::run::{Task, carry_out};
use crate::runner::{TrialError, TrialRunner};
use crate::site::Site;
use crate::trial::{JourneyJob, Subject};
use crate::version::Version;
use crate::workbench::Bench;

const MOST_TRIES: usize = 3;

/// Takes over where a repair found nothing to do. `extended` comes to hold the site with the new journey.
pub(crate) async fn pursue_goal<'a>(
    runner: &mut TrialRunner<'a>,
    snapshot: &Snapshot,
    task: &mut Task,
    extended: &'a OnceLock<Site>,
) -> Result<Option<Judgement>, TrialError> {
    let Task::Repair { proposers, goal: Some(goal), targets } = task else {
        return Ok(Some(not_reproduced("the scan found nothing. Without --scan, a model can write a journey for it")));
    };
    let Some(model) = &mut proposers.model else {
        let message = "No journey fails, so nothing shows the problem that the goal describes. Add a journey that \
                       does, or let a model write one: --model PROVIDER:NAME.";
        return Ok(Some(Judgement::new(Outcome::Inconclusive, "goal.needs_model", message)));
    };
    let site = match reproduce(runner, snapshot, goal, model).await? {
        Ok(site) => site,
        Err(judgement) => return Ok(Some(judgement)),
    };
    if !targets.is_empty() {
        targets.extend(site.journeys.last().map(|journey| journey.name.clone()));
    }
    runner.site = extended.get_or_init(|| site);
    Ok(Some(match carry_out(runner, snapshot, task).await? {
        Some(judgement) if judgement.outcome == Outcome::NothingToRepair => {
            not_reproduced("the journey failed by itself, but passed beside the rest of the suite")
        }
        Some(judgement) => judgement,
        None => return Ok(None),
    }))
}

async fn reproduce(
    runner: &TrialRunner<'_>,
    snapshot: &Snapshot,
    goal: &str,
    model: &mut Model,
) -> Result<Result<Site, Judgement>, TrialError> {
    let (version, bench) = (Version::new(snapshot.clone()), Bench { runner, baseline: snapshot });
    let mut journeys: Vec<JourneyResult> = runner.journal.read(|run| run.baseline.results().cloned().collect());
    // The journal keeps no text of pages that passed.
    journeys.iter_mut().flat_map(|journey| &mut journey.steps).for_each(|step| step.page = None);
    journeys.retain(|journey| journey.status == Status::Passed);
    let brief = Brief {
        site: &runner.site.settings.site.name,
        goal: Some(goal),
        journeys: &journeys,
        sources: &version.sources,
        manifest: snapshot.manifest(),
        route_listing: "",
        advice: &[],
        feedback: &[],
    };
    let redactor = redactor_for_writing_journeys(runner, &version);
    let mut drafts: Vec<Draft> = Vec::new();
    for number in 1..=MOST_TRIES {
        runner
            .journal
            .progress(format!("asking {} to reproduce the goal (try {number} of {MOST_TRIES})", model.name()));
        let round = model.reproduce(&brief, &drafts, &redactor, &bench).await;
        let mut told = Reproduction { tool_calls: round.tool_calls.clone(), ..Reproduction::default() };
        let tried = match bench.settle(model, round) {
            Err(judgement) => return Ok(Err(Judgement { outcome: Outcome::Inconclusive, ..judgement })),
            Ok(Err(problem)) => Err(Draft { journey: String::new(), problem, result: None }),
            Ok(Ok(mission)) if mission.journey.is_empty() => {
                return Ok(Err(not_reproduced(&format!("the model saw no way to. {}", mission.summary))));
            }
            Ok(Ok(mission)) => try_mission(runner, told.mission.insert(mission), goal, &version).await?,
        };
        match tried {
            Ok((site, message)) => {
                let reproduction = Reproduction { reproduced: true, message, ..told };
                let generated = site.generated().into_iter().find(|file| file.file.ends_with(probe::FILE));
                runner.journal.emit(Event::GoalTried { reproduction, generated });
                return Ok(Ok(site));
            }
            Err(draft) => {
                let reproduction = Reproduction { message: draft.problem.clone(), ..told };
                runner.journal.emit(Event::GoalTried { reproduction, generated: None });
                drafts.push(draft);
            }
        }
    }
    let last = drafts.last().map_or("", |draft| &draft.problem);
    Ok(Err(not_reproduced(&format!("in the last of {MOST_TRIES} tries, {last}"))))
}

/// The site with the mission's journey and how that fails, or why it does not count.
async fn try_mission(
    runner: &TrialRunner<'_>,
    mission: &Mission,
    goal: &str,
    version: &Version,
) -> Result<Result<(Site, String), Draft>, TrialError> {
    let turned_down = |problem, result| Ok(Err(Draft { journey: mission.journey.clone(), problem, result }));
    let (site, probe) = match Probe::of(mission, runner.site) {
        Ok(made) => made,
        Err(problem) => return turned_down(problem, None),
    };
    runner.journal.progress("running the model's journey on two fresh copies");
    let origins = runner.baseline_origins();
    let subject = Subject { snapshot: &version.snapshot, origins: &origins };
    let run = || runner.run_alone(subject, JourneyJob::new(&probe.journey, Capture::Pages));
    let (first, second) = tokio::try_join!(run(), run())?;
    match [&first, &second].map(|result| probe.assess(result, goal, &version.sources)) {
        [Ok(message), Ok(_)] => Ok(Ok((site, message))),
        [Err(problem), Err(_)] => turned_down(problem, Some(first)),
        [Err(problem), Ok(_)] | [Ok(_), Err(problem)] => {
            turned_down(format!("the journey shows the problem only sometimes: on one of two copies, {problem}"), None)
        }
    }
}

fn not_reproduced(why: &str) -> Judgement {
    let message = format!("The goal was not reproduced, so no patch was asked for: {why}");
    Judgement::new(Outcome::Inconclusive, "goal.not_reproduced", message.trim_end())
}
