//! Where a run stands: its journal's word, and the queue's for what the journal cannot know.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sitemend_core::outcome::Outcome;
use sitemend_core::record::{Run, RunState, RunSummary};
use sitemend_engine::Rejected;

use crate::app::App;
use crate::problem::{Code, Problem};
use crate::queue::Ticket;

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

// Not a `RunSummary` with more fields: its `state` has more values, and a queued run has no summary.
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

impl State {
    pub fn is_live(self) -> bool {
        matches!(self, Self::Queued | Self::Running | Self::Held)
    }

    pub fn of(summary: &RunSummary, ticket: Option<&Ticket>) -> Self {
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

    pub fn status_of(&self, summary: RunSummary, ticket: Option<&Ticket>) -> RunStatus {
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

impl From<Ticket> for RunStatus {
    fn from(Ticket { run, at, command, site, folder, goal, state, error }: Ticket) -> Self {
        let folder = folder.to_string_lossy().into_owned();
        let (outcome, duration_ms, rejected) = (None, None, None);
        Self { run, at, command, site, folder, goal, state, outcome, duration_ms, applied: false, rejected, error }
    }
}
