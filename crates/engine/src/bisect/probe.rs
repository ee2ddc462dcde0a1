//! The cheapest trial there is: one journey on one version, with no evidence kept, and never twice on the same files.

use std::collections::{BTreeSet, HashMap};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use sitemend_browser::Capture;
use sitemend_core::bisection::Sight;
use sitemend_core::evidence::{JourneyResult, Status};
use sitemend_core::journey::Journey;
use sitemend_core::verdict::{CASE_SEPARATOR, Targets};
use sitemend_sandbox::Snapshot;

use crate::checks::run_check;
use crate::runner::{TrialError, TrialRunner};
use crate::suites::run_once;
use crate::trial::{JourneyJob, Subject};

#[derive(Clone)]
pub(super) struct Seen {
    pub sight: Sight,
    pub message: Option<String>,
}

pub(super) struct Prober<'a> {
    runner: &'a TrialRunner<'a>,
    today: Subject<'a>,
    /// By name: the suite that each of its failed tests is from, and the journey on which that fails alike.
    tests: HashMap<String, (String, Option<Journey>)>,
    /// By the journey's name and the snapshot's hash.
    seen: HashMap<(String, String), Seen>,
    pub trials: usize,
}

impl<'a> Prober<'a> {
    pub fn new(runner: &'a TrialRunner<'a>, today: Subject<'a>, results: &[JourneyResult]) -> Self {
        let hash = today.snapshot.manifest().digest();
        let seen = results.iter().map(|result| ((result.name.clone(), hash.clone()), Seen::of(result)));
        let failed = results.iter().filter(|result| result.status == Status::Failed);
        let tests = failed
            .filter_map(|own| Some((own.name.clone(), (own.test.as_ref()?.suite.clone(), own.replayed_as().cloned()))));
        Self { runner, today, tests: tests.collect(), seen: seen.collect(), trials: 0 }
    }

    pub async fn probe(&mut self, journey: &str, snapshot: &Snapshot) -> Result<Seen, TrialError> {
        let key = (journey.to_owned(), snapshot.manifest().digest());
        if let Some(seen) = self.seen.get(&key) {
            return Ok(seen.clone());
        }
        let seen = self.run(journey, snapshot).await?;
        self.seen.insert(key, seen.clone());
        Ok(seen)
    }

    /// Whether a failure repeats on a fresh copy. One that does not is skipped from then on.
    pub async fn fails_again(&mut self, journey: &str, snapshot: &Snapshot) -> Result<bool, TrialError> {
        let repeats = matches!(self.run(journey, snapshot).await?.sight, Sight::Bad(_));
        if !repeats {
            self.seen.insert((journey.to_owned(), snapshot.manifest().digest()), Seen::skipped("it is flaky here"));
        }
        Ok(repeats)
    }

    async fn run(&mut self, journey: &str, snapshot: &Snapshot) -> Result<Seen, TrialError> {
        self.trials += 1;
        let mut result = self.result(journey, snapshot).await;
        if matches!(&result, Ok(Some(result)) if result.status == Status::Errored) {
            self.runner.close_browsers().await;
            result = self.result(journey, snapshot).await;
        }
        match result {
            Ok(Some(result)) if result.status == Status::Errored => {
                Err(TrialError::Broken { rule: "journey.errored", message: result.message.unwrap_or_default() })
            }
            Ok(Some(result)) => Ok(Seen::of(&result)),
            Ok(None) => Ok(Seen { sight: Sight::Bad(0), message: Some("the check has no such test".to_owned()) }),
            Err(TrialError::DidNotStart { reason, .. }) => Ok(Seen::skipped(format!("it does not start: {reason}"))),
            Err(TrialError::Input(error)) => Ok(Seen::skipped(error.message)),
            Err(broken) => Err(broken),
        }
    }

    async fn result(&self, name: &str, snapshot: &Snapshot) -> Result<Option<JourneyResult>, TrialError> {
        let site = self.runner.site;
        let is_its_check = |check: &String| Targets(std::slice::from_ref(check)).include(name);
        let (subject, test) = (Subject { snapshot, ..self.today }, self.tests.get(name));
        let journey = site.journeys.iter().find(|journey| journey.name == name);
        let results = if let Some(journey) = journey.or(test.and_then(|(_, journey)| journey.as_ref())) {
            self.runner.trial(subject, &[JourneyJob::new(journey, Capture::Never)], 1, &|_, _| {}).await?
        } else if let Some(suite) =
            site.settings.acceptance.suites.iter().find(|own| test.is_some_and(|(name, _)| *name == own.name))
        {
            Box::pin(run_once(self.runner, suite, self.today.snapshot, subject)).await?
        } else if let Some(check) = site.settings.acceptance.checks.iter().find(|check| is_its_check(&check.name)) {
            run_check(self.runner, snapshot, check, false).await?
        } else {
            Vec::new()
        };
        Ok(results.into_iter().find(|result| result.name == name))
    }
}

impl Seen {
    pub fn skipped(why: impl Into<String>) -> Self {
        Self { sight: Sight::Skipped, message: Some(why.into()) }
    }

    /// Failures are alike if they get as far, and meet the same statuses. Texts and paths change too often to tell.
    fn of(result: &JourneyResult) -> Self {
        let exchanges = result.steps.iter().flat_map(|step| &step.exchanges).filter(|exchange| !exchange.is_asset());
        let answers: BTreeSet<_> =
            exchanges.filter_map(|exchange| Some((&exchange.method, exchange.status?))).collect();
        let sight = match result.status {
            Status::Passed => Sight::Good,
            Status::Failed => {
                Sight::Bad(BuildHasherDefault::<DefaultHasher>::default().hash_one((result.steps.len(), answers)))
            }
            Status::Flaky | Status::Errored => Sight::Skipped,
        };
        Self { sight, message: result.message.clone() }
    }
}

/// The failures to follow back. A check's failing tests stand for it, since each may have its own cause.
pub(super) fn failures<'r>(results: &'r [JourneyResult], targets: Targets) -> Vec<&'r JourneyResult> {
    let failed = || results.iter().filter(|result| result.status == Status::Failed && targets.include(&result.name));
    let with_tests: BTreeSet<&str> =
        failed().filter_map(|result| Some(result.name.split_once(CASE_SEPARATOR)?.0)).collect();
    failed().filter(|result| !with_tests.contains(result.name.as_str())).collect()
}

/// The words that a failure is about.
pub(super) fn clues(result: &JourneyResult) -> String {
    let steps = result.steps.iter().rev().take(3);
    let said = steps.flat_map(|step| {
        let paths =
            step.exchanges.iter().filter(|exchange| exchange.has_failed()).map(|exchange| exchange.path.clone());
        let element =
            step.element.iter().flat_map(|element| element.attributes.iter().chain(element.form.iter().flatten()));
        let console = step.console.iter().map(|entry| entry.message.clone());
        paths.chain(console).chain(element.map(|(key, value)| format!("{key} {value}")))
    });
    said.chain(result.message.clone()).collect::<Vec<_>>().join(" ")
}
