//! Grades journeys by breaking the site on purpose, one breakage and one fresh copy at a time.

mod breakages;
pub(crate) mod suggest;
mod tamper;

use std::sync::atomic::Ordering;

use futures_util::{StreamExt, TryStreamExt, stream};
use sitemend_browser::Capture;
use sitemend_core::event::Event;
use sitemend_core::evidence::Status;
use sitemend_core::grade::{Breakage, Grade, Score};
use sitemend_core::outcome::Outcome;
use sitemend_core::verdict::{Judgement, judge_suite};
use sitemend_judge::journey_pair::{JourneyPair, exchanges};
use sitemend_web::words::shape;

use self::breakages::Planned;
use crate::runner::{TrialError, TrialRunner};
use crate::suite::{Purpose, run_suite};
use crate::trial::{JourneyJob, Subject};

const MOST_BREAKAGES_A_JOURNEY: usize = 40;

/// Only a journey that passes can be graded.
pub(crate) async fn grade(
    runner: &TrialRunner<'_>,
    subject: Subject<'_>,
    least_percent: usize,
) -> Result<Judgement, TrialError> {
    let results = run_suite(runner, subject, Purpose::Baseline).await?;
    let loaded = results.iter().flat_map(|result| exchanges(&result.steps));
    let pages =
        loaded.filter(|sent| sent.destination == "document" && sent.method == "GET" && sent.status == Some(200));
    let pages: Vec<&str> = pages.map(|page| page.path_only()).filter(|path| shape(path) == *path).collect();
    for (journey, result) in runner.site.journeys.iter().zip(&results) {
        let Some(pair) = JourneyPair::new(journey, Some(result), result) else { continue };
        let mut planned = breakages::plan(&pair, &pages);
        let count = planned.len();
        planned.sort_by_key(|each| each.breakage.kind);
        planned.truncate(MOST_BREAKAGES_A_JOURNEY);
        runner.journal.progress(format!("breaking the site for \"{}\"", journey.name));
        let tries: Vec<_> = planned.into_iter().map(|each| try_breakage(runner, subject, each)).collect();
        let tried: Vec<_> = stream::iter(tries).buffered(runner.options.jobs).try_collect().await?;
        let mut breakages: Vec<Breakage> = tried.into_iter().flatten().collect();
        breakages.sort_by_key(|breakage| breakage.step);
        let left_out = count - breakages.len();
        runner.journal.emit(Event::Graded(Grade { journey: journey.name.clone(), breakages, left_out }));
    }
    let judgement = judge_suite(&results, false);
    let percent = runner.journal.read(|run| Score::of(&run.grades)).percent;
    if judgement.outcome == Outcome::Passed && percent < least_percent {
        let message =
            format!("The journeys catch {percent}% of the breakages, and --min-score asks for {least_percent}%.");
        return Ok(Judgement::new(Outcome::Failed, "grade.below_minimum", message));
    }
    Ok(judgement)
}

/// `None` if the journey never met the breakage, or failed before it did.
async fn try_breakage(
    runner: &TrialRunner<'_>,
    subject: Subject<'_>,
    planned: Planned,
) -> Result<Option<Breakage>, TrialError> {
    let Planned { breakage, journey, trap } = planned;
    let tampering = trap.as_ref().map(|trap| trap.rule.clone());
    let result =
        runner.run_alone(subject, JourneyJob { tampering, ..JourneyJob::new(&journey, Capture::OnFailure) }).await?;
    let took_effect = match &trap {
        Some(trap) => trap.has_sprung.load(Ordering::Relaxed),
        None => result.status == Status::Passed || result.steps.len() >= breakage.step,
    };
    Ok(took_effect.then(|| match result.steps.last().filter(|_| result.status == Status::Failed) {
        Some(failed) => {
            Breakage { caught_by: Some(failed.summary.clone()), advice: None, suggested_step: None, ..breakage }
        }
        None => breakage,
    }))
}
