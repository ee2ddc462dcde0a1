//! Where a run stands: its journal's word, and the queue's for what the journal cannot know.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sitemend_core::input::InputError;
use sitemend_core::outcome::Outcome;
use sitemend_core::record::{Run, RunState, RunSummary};
use sitemend_engine::{Rejected, RunSearch};

use crate::app::App;
use crate::problem::{Code, Problem};
use crate::queue::Ticket;

const USUAL_PAGE: usize = 50;
const LARGEST_PAGE: usize = 500;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Queued,
    Running,
    /// A patch waits for a person's leave to be run.
    Held,
    Finished,
    Cancelled,
    /// Its process was stopped or killed.
    Interrupted,
    /// It could not be run; `error` says why.
    Error,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct RunStatus {
    pub run: String,
    /// RFC 3339.
    pub at: String,
    pub command: String,
    pub site: String,
    pub folder: String,
    pub goal: Option<String>,
    pub state: State,
    /// `null` unless it finished.
    pub outcome: Option<Outcome>,
    pub duration_ms: Option<u64>,
    /// Its patch is in the site now.
    pub applied: bool,
    /// A person has turned its patch down.
    pub rejected: Option<Rejected>,
    pub error: Option<Problem>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RunFilter {
    /// Words in the run's id, site, folder or goal.
    pub q: Option<String>,
    /// A site's name or folder.
    pub site: Option<String>,
    pub command: Option<String>,
    pub state: Option<State>,
    pub outcome: Option<Outcome>,
    /// The previous page's `next`.
    pub before: Option<String>,
    /// 50 by default, and 500 at most.
    pub limit: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
pub struct RunPage {
    /// Newest first.
    pub runs: Vec<RunStatus>,
    /// Pass it as `before` for the older runs; `null` if there are none.
    pub next: Option<String>,
}

impl State {
    pub fn is_live(self) -> bool {
        matches!(self, Self::Queued | Self::Running | Self::Held)
    }

    fn of(summary: &RunSummary, ticket: Option<&Ticket>) -> Self {
        match (summary.state, ticket) {
            (RunState::Finished, _) => Self::Finished,
            (_, Some(ticket)) => ticket.state,
            (RunState::Running, None) => Self::Running,
            (RunState::Interrupted, None) => Self::Interrupted,
        }
    }
}

impl App {
    pub fn status(&self, run: &str) -> Result<RunStatus, Problem> {
        // The ticket first: it is dropped only after the journal has its ending.
        let ticket = self.queue.ticket(run);
        match (self.home().summary(run), ticket) {
            (Some(summary), ticket) => Ok(self.status_of(summary, ticket.as_ref())),
            (None, Some(ticket)) => Ok(ticket.into()),
            (None, None) => {
                Err(Problem::new(Code::NotFound, format!("there is no run `{run}`; it may have been pruned")))
            }
        }
    }

    /// `None` until it has started.
    pub fn run_so_far(&self, run: &str) -> Result<Option<Run>, Problem> {
        let stored = self.home().has_run(run).then(|| self.home().run(run)).transpose()?;
        Ok(stored.filter(|run| !run.heading.run.is_empty()))
    }

    pub fn finished_run(&self, run: &str) -> Result<Run, Problem> {
        if self.status(run)?.state != State::Finished {
            return Err(Problem::new(Code::Refused, format!("run {run} has not finished")));
        }
        Ok(self.home().run(run)?)
    }

    pub fn list(&self, filter: &RunFilter) -> Result<RunPage, Problem> {
        let limit = filter.limit.unwrap_or(USUAL_PAGE);
        if !(1..=LARGEST_PAGE).contains(&limit) {
            return Err(InputError::new(format!("`limit` must be from 1 to {LARGEST_PAGE}")).into());
        }
        let mut tickets: BTreeMap<String, Ticket> =
            self.queue.tickets().into_iter().map(|ticket| (ticket.run.clone(), ticket)).collect();
        let fits = |summary: &RunSummary| {
            let ticket = if summary.state == RunState::Finished { None } else { tickets.get(&summary.run) };
            filter.fits(&summary.site, &summary.folder, &summary.command, State::of(summary, ticket), summary.outcome)
        };
        let (before, text) = (filter.before.as_deref(), filter.q.as_deref().unwrap_or_default());
        let stored = self.index.list(&RunSearch { before, text, fits: &fits, limit: limit + 1 })?;
        let mut runs: Vec<RunStatus> = Vec::new();
        for summary in stored {
            let ticket = tickets.remove(&summary.run);
            runs.push(self.status_of(summary, ticket.as_ref()));
        }
        let unstarted = tickets.into_values().map(RunStatus::from).filter(|status| {
            before.is_none_or(|before| status.run.as_str() < before)
                && filter.fits(&status.site, &status.folder, &status.command, status.state, None)
                && status.mentions(text)
                && !self.home().has_run(&status.run)
        });
        runs.extend(unstarted);
        runs.sort_by(|a, b| b.run.cmp(&a.run));
        let next = (runs.len() > limit).then(|| runs[limit - 1].run.clone());
        runs.truncate(limit);
        Ok(RunPage { runs, next })
    }

    fn status_of(&self, summary: RunSummary, ticket: Option<&Ticket>) -> RunStatus {
        RunStatus {
            state: State::of(&summary, ticket),
            rejected: self.home().rejection(&summary.run).filter(|_| !summary.applied),
            error: ticket.and_then(|ticket| ticket.error.clone()),
            run: summary.run,
            at: summary.at,
            command: summary.command,
            site: summary.site,
            folder: summary.folder,
            goal: summary.goal,
            outcome: summary.outcome,
            duration_ms: summary.duration_ms,
            applied: summary.applied,
        }
    }
}

impl RunFilter {
    fn fits(&self, site: &str, folder: &str, command: &str, state: State, outcome: Option<Outcome>) -> bool {
        (self.outcome.is_none() || self.outcome == outcome)
            && self.state.is_none_or(|wanted| wanted == state)
            && self.command.as_ref().is_none_or(|wanted| wanted == command)
            && self.site.as_ref().is_none_or(|wanted| wanted == site || wanted == folder)
    }
}

impl RunStatus {
    fn mentions(&self, words: &str) -> bool {
        let Self { run, site, folder, goal, .. } = self;
        let text = format!("{run} {site} {folder} {}", goal.as_deref().unwrap_or_default()).to_lowercase();
        words.to_lowercase().split_whitespace().all(|word| text.contains(word))
    }
}

impl From<Ticket> for RunStatus {
    fn from(Ticket { run, at, command, site, folder, goal, state, error }: Ticket) -> Self {
        let folder = folder.to_string_lossy().into_owned();
        let (outcome, duration_ms, rejected) = (None, None, None);
        Self { run, at, command, site, folder, goal, state, outcome, duration_ms, applied: false, rejected, error }
    }
}
