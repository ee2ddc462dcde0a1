//! Runs the suite again when files change or time passes, and acts on new failures only.

mod changes;
mod failures;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;
use sitemend_core::outcome::Outcome;
use sitemend_core::record::Run;
use sitemend_engine::{Error, Options, Selection, Site, Task};
use url::Url;

use self::changes::Changes;
use self::failures::{Failures, NO_START, News};
use crate::ProposerSource;
use crate::pr::{Prepared, Publisher, PullRequest};
use crate::slack::{self, Slack};

pub struct Plan {
    pub folder: PathBuf,
    /// Also run this long after the last round, whether or not a file has changed.
    pub interval: Option<Duration>,
    /// Test a site that is already up.
    pub url: Option<Url>,
    /// Files that the watch itself writes, which must not set it off.
    pub own_files: Vec<PathBuf>,
    pub proposers: Option<ProposerSource>,
    pub publisher: Option<Publisher>,
    pub slack: Option<Slack>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Trigger {
    Start,
    Change,
    Interval,
}

/// What `watch` prints for each round, on one line.
#[derive(Serialize, JsonSchema)]
pub struct Round {
    pub trigger: Trigger,
    /// The `test` run.
    pub run: String,
    pub outcome: Outcome,
    #[serde(flatten)]
    pub news: News,
    /// `null` unless there was something new to repair.
    pub repair: Option<Repaired>,
    pub warnings: Vec<String>,
    #[serde(skip)]
    pub test: Run,
}

#[derive(Serialize, JsonSchema)]
pub struct Repaired {
    pub run: String,
    pub outcome: Outcome,
    pub pull_request: Option<PullRequest>,
    #[serde(skip)]
    pub record: Run,
}

pub struct Watch<'a> {
    plan: Plan,
    options: &'a Options,
    changes: Changes,
    failures: Failures,
    /// New failures that no repair has reached a verdict on yet.
    unrepaired: BTreeSet<String>,
}

impl<'a> Watch<'a> {
    pub fn new(plan: Plan, options: &'a Options) -> Self {
        Self { plan, options, changes: Changes::default(), failures: Failures::default(), unrepaired: BTreeSet::new() }
    }

    /// Waits for a reason to run; the first round needs none. After an error, the next call waits again.
    pub async fn next_round(&mut self) -> Result<Round, Error> {
        let options = self.options;
        let trigger = options.interrupt.run_until_cancelled(self.changes.wait(&self.plan, options)).await;
        let trigger = trigger.ok_or(Error::Interrupted)?;
        let task = Task::Test { selection: Selection::default(), allow_flaky: false, url: self.plan.url.clone() };
        let test = sitemend_engine::run(Site::load(&self.plan.folder)?, task, options).await?;
        let news = self.failures.update(&test);
        let (run, outcome) = (test.heading.run.clone(), test.outcome());
        let mut round = Round { trigger, run, outcome, news, repair: None, warnings: Vec::new(), test };
        match self.repair(&mut round).await {
            Err(Error::Interrupted) => return Err(Error::Interrupted),
            Err(error) => round.warnings.push(format!("the repair did not run: {error}")),
            Ok(()) => {}
        }
        if let (Some(slack), Some(lines)) = (&self.plan.slack, message(&round)) {
            round
                .warnings
                .extend(options.interrupt.run_until_cancelled(slack.post(&lines)).await.and_then(Result::err));
        }
        Ok(round)
    }

    async fn repair(&mut self, round: &mut Round) -> Result<(), Error> {
        let Some(proposers) = &self.plan.proposers else { return Ok(()) };
        self.unrepaired.extend(round.news.new_failures.iter().cloned());
        let failing = round.news.new_failures.iter().chain(&round.news.still_failing);
        let targets: Vec<String> =
            failing.filter(|name| *name != NO_START && self.unrepaired.contains(*name)).cloned().collect();
        if targets.is_empty() {
            return Ok(());
        }
        let task = Task::Repair { proposers: Box::new(proposers()?), goal: None, targets };
        let record = sitemend_engine::run(Site::load(&self.plan.folder)?, task, self.options).await?;
        if record.outcome() != Outcome::Inconclusive {
            self.unrepaired.clear();
        }
        let mut pull_request = None;
        if let Some(publisher) = self.plan.publisher.as_ref().filter(|_| record.outcome() == Outcome::Verified) {
            match Prepared::write(&record, &self.options.home, None) {
                Ok(mut prepared) => {
                    self.options
                        .interrupt
                        .run_until_cancelled(prepared.publish(&record, &self.options.home, publisher))
                        .await;
                    round.warnings.extend(prepared.warnings);
                    pull_request = prepared.pull_request;
                }
                Err(error) => round.warnings.push(format!("nothing was posted to GitHub: {error}")),
            }
        }
        round.repair =
            Some(Repaired { run: record.heading.run.clone(), outcome: record.outcome(), pull_request, record });
        Ok(())
    }
}

fn message(round: &Round) -> Option<Vec<String>> {
    let told = [("New failures", &round.news.new_failures), ("Passing again", &round.news.recovered)];
    let told = told.iter().filter(|(_, names)| !names.is_empty());
    let mut lines: Vec<String> = told.map(|(label, names)| format!("{label}: {}", slack::list(names))).collect();
    let repair = round.repair.as_ref().filter(|repair| repair.outcome != Outcome::Inconclusive || !lines.is_empty());
    lines.extend(repair.into_iter().flat_map(|repair| slack::verdict(&repair.record, repair.pull_request.as_ref())));
    let heading = format!("sitemend is watching {}", slack::quote(&round.test.heading.site));
    (!lines.is_empty()).then(|| [vec![heading], lines].concat())
}
