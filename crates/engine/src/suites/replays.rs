//! The suites' journeys as both sides took them, which is what the challenges work from.

use std::collections::BTreeSet;

use sitemend_browser::Capture;
use sitemend_core::evidence::{JourneyResult, Status};
use sitemend_core::journey::{Action, Expectation, Journey, Step, Text};
use sitemend_core::settings::Suite;
use sitemend_core::traffic::Exchange;
use sitemend_judge::journey_pair::last_page;
use sitemend_web::words::route;

use super::replay::{Followed, follow};
use super::{MOST_REPLAYED, run_once, traffic};
use crate::attempt::{Baseline, Candidate};
use crate::runner::{TrialError, TrialRunner};
use crate::trial::{JourneyJob, Subject, unless_errored};

/// The checks that need a mended test's own steps.
const NEED_STEPS: &str =
    "success_earned, request_sent, link_destination, fresh_values, repeats_unwatched, server_failure and all_needed";

#[derive(Clone, Default)]
pub(crate) struct Replays {
    pub pairs: Vec<Replay>,
    /// The mended tests for which no journey shows the fault.
    pub unreplayed: Vec<Unreplayed>,
}

#[derive(Clone)]
pub(crate) struct Replay {
    pub journey: Journey,
    /// `None` if it is no journey that the baseline could take, though its test passes there.
    pub before: Option<JourneyResult>,
    pub after: JourneyResult,
}

#[derive(Clone)]
pub(crate) struct Unreplayed {
    pub name: String,
    /// It failed on the baseline one more time.
    pub fails_again: bool,
    /// Its suite got the candidate to answer a request that the baseline did not.
    pub has_new_request: bool,
}

struct Sides<'a> {
    runner: &'a TrialRunner<'a>,
    old: Subject<'a>,
    new: Subject<'a>,
}

impl Replay {
    fn is_mended(&self) -> bool {
        self.before.as_ref().is_some_and(|before| before.status == Status::Failed)
    }
}

/// `before` holds the baseline's results that the candidate's are compared with.
pub(crate) async fn replays(
    runner: &TrialRunner<'_>,
    baseline: &Baseline<'_>,
    before: &[JourneyResult],
    tried: &Candidate,
) -> Result<Replays, TrialError> {
    let [old, new] =
        [&baseline.version.snapshot, &tried.snapshot].map(|snapshot| Subject { snapshot, origins: &baseline.origins });
    let (sides, mut found) = (Sides { runner, old, new }, Replays::default());
    let has_failed =
        |result: &&JourneyResult| before.iter().any(|old| old.name == result.name && old.status == Status::Failed);
    for suite in &tried.site(runner).settings.acceptance.suites {
        let is_own = |result: &&JourneyResult| {
            result.status == Status::Passed && result.test.as_ref().is_some_and(|test| test.suite == suite.name)
        };
        let tests: Vec<&JourneyResult> = tried.results.iter().filter(is_own).collect();
        let replayed =
            tests.iter().filter_map(|test| Some((test.replayed_as()?.clone(), (*test).clone(), has_failed(test))));
        let mut pairs = sides.compare(replayed.collect()).await?;
        let is_unshown =
            |test: &&JourneyResult| !pairs.iter().any(|pair| pair.journey.name == test.name && pair.is_mended());
        let unshown: Vec<&JourneyResult> =
            tests.iter().copied().filter(has_failed).take(MOST_REPLAYED).filter(is_unshown).collect();
        if let Some(test) =
            tests.first().and_then(|result| result.test.as_deref()).filter(|_| pairs.is_empty() || !unshown.is_empty())
        {
            pairs.extend(sides.of_traffic(suite, &test.traffic, !unshown.is_empty()).await?);
            found.unreplayed.extend(sides.without_steps(suite, &unshown, &test.traffic).await?);
        }
        found.pairs.extend(pairs);
    }
    Ok(found)
}

impl Sides<'_> {
    /// Each journey comes with the candidate's result, and with whether it may show the fault.
    async fn compare(&self, journeys: Vec<(Journey, JourneyResult, bool)>) -> Result<Vec<Replay>, TrialError> {
        let capture = |may_be_mended| if may_be_mended { Capture::Screenshots } else { Capture::Pages };
        let jobs: Vec<JourneyJob> =
            journeys.iter().map(|(journey, _, own)| JourneyJob::new(journey, capture(*own))).collect();
        let results = self.runner.trial(self.old, &jobs, self.runner.options.jobs, &|_, _| {}).await?;
        let mut pairs = Vec::new();
        for ((journey, after, may_be_mended), before) in journeys.into_iter().zip(results) {
            let before = Some(unless_errored(before)?).filter(|own| may_be_mended || own.status == Status::Passed);
            let pair = Replay { journey, before, after };
            pairs.push(if may_be_mended && !pair.is_mended() { self.with_what_differs(pair).await? } else { pair });
        }
        Ok(pairs)
    }

    /// The test checked something by its own code. A line that only the candidate ends up showing stands in for that.
    async fn with_what_differs(&self, pair: Replay) -> Result<Replay, TrialError> {
        let [old, new] =
            [pair.before.as_ref(), Some(&pair.after)].map(|side| Some(last_page(&side?.steps)?.text.as_str()));
        let is_news = |line: &&str| line.contains(char::is_alphabetic) && !old.unwrap_or_default().contains(line);
        let Some(line) = new
            .unwrap_or_default()
            .lines()
            .filter(is_news)
            .min_by_key(|line| line.contains(|c: char| c.is_ascii_digit()))
        else {
            return Ok(pair);
        };
        let mut journey = pair.journey.clone();
        journey.steps.push(Step::from(Action::Expect(Expectation::Text(Text::literal(line)))));
        let run = |subject| self.runner.run_alone(subject, JourneyJob::new(&journey, Capture::Pages));
        let (before, after) = (run(self.old).await?, run(self.new).await?);
        let is_telling = before.status == Status::Failed && after.status == Status::Passed;
        Ok(if is_telling { Replay { journey, before: Some(before), after } } else { pair })
    }

    async fn of_traffic(
        &self,
        suite: &Suite,
        traffic: &[Exchange],
        may_be_mended: bool,
    ) -> Result<Vec<Replay>, TrialError> {
        let journeys = traffic::journeys(&suite.name, traffic).into_iter().take(MOST_REPLAYED);
        let mut all: Vec<Followed> = journeys.map(|journey| Followed::new(journey, false)).collect();
        follow(self.runner, self.new, &mut all, Capture::Pages).await?;
        self.compare(all.into_iter().filter_map(|own| Some((own.journey, own.result?, may_be_mended))).collect()).await
    }

    /// The suite runs on the baseline once more, which also shows what it sent there.
    async fn without_steps(
        &self,
        suite: &Suite,
        tests: &[&JourneyResult],
        traffic: &[Exchange],
    ) -> Result<Vec<Unreplayed>, TrialError> {
        let Some(first) = tests.first() else { return Ok(Vec::new()) };
        let others = if tests.len() > 1 { format!(" and {} more", tests.len() - 1) } else { String::new() };
        self.runner.journal.warn(format!(
            "\"{}\"{others} cannot be replayed step by step, as a YAML journey can. These challenges saw only the forms that its suite sent: {NEED_STEPS}",
            first.name
        ));
        let again = run_once(self.runner, suite, self.old.snapshot, self.old).await?;
        let answered = |traffic: &[Exchange]| -> BTreeSet<(String, String)> {
            traffic
                .iter()
                .filter(|sent| !sent.has_failed())
                .map(|sent| (sent.method.clone(), route(&sent.path)))
                .collect()
        };
        let before = again.iter().find_map(|result| Some(answered(&result.test.as_ref()?.traffic))).unwrap_or_default();
        let has_new_request = !answered(traffic).is_subset(&before);
        let fails_again =
            |name: &String| again.iter().all(|result| result.name != *name || result.status == Status::Failed);
        Ok(tests
            .iter()
            .map(|test| Unreplayed { name: test.name.clone(), fails_again: fails_again(&test.name), has_new_request })
            .collect())
    }
}
