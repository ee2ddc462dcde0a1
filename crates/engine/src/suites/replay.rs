//! Runs the journeys that tests took, for the evidence that only our own runner gathers.

use std::collections::BTreeSet;
use std::sync::Arc;

use sitemend_browser::Capture;
use sitemend_core::evidence::{JourneyResult, Status, StepRecord};
use sitemend_core::journey::{Action, Journey};
use sitemend_core::suite::SuiteTest;

use super::results::OWN_CHECK;
use crate::runner::{TrialError, TrialRunner};
use crate::trial::{JourneyJob, Subject, unless_errored};

const MOST_ROUNDS: usize = 4;

pub(super) struct Followed {
    pub journey: Journey,
    /// The test failed at the journey's last step, so the journey may too.
    may_fail: bool,
    /// No step that acts has been left out.
    is_whole: bool,
    /// `None` if it did not get to its end.
    pub result: Option<JourneyResult>,
}

impl Followed {
    pub fn new(journey: Journey, may_fail: bool) -> Self {
        Self { journey, may_fail, is_whole: true, result: None }
    }
}

/// A step that fails where the test went on was not written down truly. If it only looks, it is left out; otherwise the journey
/// ends before it.
pub(super) async fn follow(
    runner: &TrialRunner<'_>,
    subject: Subject<'_>,
    all: &mut [Followed],
    capture: Capture,
) -> Result<(), TrialError> {
    for _ in 0..MOST_ROUNDS {
        let open: Vec<&mut Followed> =
            all.iter_mut().filter(|own| own.result.is_none() && !own.journey.steps.is_empty()).collect();
        let jobs: Vec<JourneyJob> = open.iter().map(|own| JourneyJob::new(&own.journey, capture)).collect();
        let results = runner.trial(subject, &jobs, runner.options.jobs, &|_, _| {}).await?;
        for (own, result) in open.into_iter().zip(results) {
            let (result, steps) = (unless_errored(result)?, &mut own.journey.steps);
            let last = result.steps.len().saturating_sub(1);
            if result.status == Status::Passed || (own.may_fail && last + 1 == steps.len()) {
                own.result = Some(result);
            } else if matches!(steps[last].action, Action::Expect(_)) {
                steps.remove(last);
            } else {
                steps.truncate(last);
                (own.may_fail, own.is_whole) = (false, false);
            }
        }
    }
    Ok(())
}

/// Gives failed tests the pages, requests and logs of their journeys.
pub(super) async fn explain(
    runner: &TrialRunner<'_>,
    subject: Subject<'_>,
    failed: Vec<&mut JourneyResult>,
) -> Result<(), TrialError> {
    let fails_by_itself = |result: &JourneyResult| result.steps.last().is_some_and(|step| step.summary == OWN_CHECK);
    let mut all: Vec<Followed> =
        failed.iter().map(|result| Followed::new(journey_of(result), !fails_by_itself(result))).collect();
    follow(runner, subject, &mut all, Capture::Screenshots).await?;
    for (test, Followed { journey, result, is_whole, .. }) in failed.into_iter().zip(all) {
        match result.filter(|_| is_whole) {
            Some(replay) if replay.status == Status::Failed => {
                (test.message, test.failure) = (replay.message, replay.failure);
                adopt(test, journey, replay.steps);
            }
            Some(mut replay) if fails_by_itself(test) => {
                let page = replay.steps.last().and_then(|step| step.page.clone());
                replay.steps.extend(test.steps.pop().map(|own| StepRecord { page, ..own }));
                test.steps = replay.steps;
            }
            _ => {}
        }
    }
    Ok(())
}

/// Gives tests that passed the records of their journeys, for the challenges.
pub(super) async fn observe(
    runner: &TrialRunner<'_>,
    subject: Subject<'_>,
    passed: Vec<&mut JourneyResult>,
    are_mended: bool,
) -> Result<(), TrialError> {
    let mut all: Vec<Followed> = passed.iter().map(|result| Followed::new(journey_of(result), false)).collect();
    follow(runner, subject, &mut all, if are_mended { Capture::Screenshots } else { Capture::Pages }).await?;
    for (test, Followed { journey, result, .. }) in passed.into_iter().zip(all) {
        if let Some(replay) = result {
            adopt(test, journey, replay.steps);
        }
    }
    Ok(())
}

/// Those that act in the most ways that no earlier one does.
pub(super) fn keep_the_most_varied(tests: &mut Vec<&mut JourneyResult>, most: usize) {
    let acts = |result: &JourneyResult| -> BTreeSet<String> {
        let acting = result.steps.iter().filter(|step| !step.summary.starts_with("expect"));
        acting.map(|step| step.summary.clone()).collect()
    };
    let (mut rest, mut seen): (Vec<_>, _) =
        (tests.drain(..).map(|test| (acts(test), test)).rev().collect(), BTreeSet::new());
    while tests.len() < most {
        let news = rest.iter().enumerate().map(|(at, (acts, _))| (acts.difference(&seen).count(), at));
        let Some((1.., at)) = news.max() else { break };
        let (acts, test) = rest.remove(at);
        seen.extend(acts);
        tests.push(test);
    }
}

fn journey_of(result: &JourneyResult) -> Journey {
    result.test.as_ref().expect("a suite's result has its test").journey.clone()
}

fn adopt(result: &mut JourneyResult, journey: Journey, steps: Vec<StepRecord>) {
    result.steps = steps;
    result.test = result.test.as_deref().map(|test| Arc::new(SuiteTest { journey, is_replayed: true, ..test.clone() }));
}
