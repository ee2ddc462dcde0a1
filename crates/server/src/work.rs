//! What a queued job does. It is stored as JSON, so it holds only what was asked for, and never a secret.

use std::path::Path;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sitemend_core::input::InputError;
use sitemend_core::patch::Proposal;
use sitemend_engine::{Mend, Options, Proposers, Scope, Selection, Site, Task, Verify};
use tokio_util::sync::CancellationToken;

use crate::app::App;
use crate::problem::Problem;
use crate::queue::{self, Ticket};

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Work {
    Test,
    /// The chain that has the ticket's id.
    Alert,
    Scan,
    Verify {
        patch: String,
        targets: Vec<String>,
        hold: bool,
    },
    Repair {
        goal: Option<String>,
        targets: Vec<String>,
        proposers: Vec<Proposer>,
        #[serde(default)]
        scan: bool,
        hold: bool,
    },
    /// Judges another patch against a stored run's snapshot and journeys.
    VerifyAgain {
        run: String,
        patch: String,
    },
    /// Judges a stored run's patch again, with these differences accepted.
    Accept {
        run: String,
        ids: Vec<String>,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Proposer {
    Memory,
    Rules,
    History,
    Model,
    Command,
}

impl Work {
    pub fn command(&self) -> &'static str {
        match self {
            Self::Test | Self::Alert => "test",
            Self::Verify { .. } | Self::VerifyAgain { .. } | Self::Accept { .. } => "verify",
            Self::Repair { .. } => "repair",
            Self::Scan => "scan",
        }
    }

    pub fn goal(&self) -> Option<&str> {
        if let Self::Repair { goal, .. } = self { goal.as_deref() } else { None }
    }

    /// It needs a suite, unless the run will write journeys of its own.
    pub fn site(&self, app: &App, folder: &Path) -> Result<Site, InputError> {
        let writes_journeys = matches!(self, Self::Scan | Self::Repair { scan: true, .. })
            || self.goal().is_some() && app.setup.model.is_some();
        if writes_journeys { app.open_site(folder) } else { app.load_site(folder) }
    }

    /// The first run that it makes has the ticket's id. An error is shown in place of that run.
    pub async fn perform(self, app: &Arc<App>, ticket: &Ticket, interrupt: CancellationToken) -> Result<(), Problem> {
        let for_this_job =
            |options| Options { promised_id: Some(ticket.run.clone()), interrupt: interrupt.clone(), ..options };
        let mut options = for_this_job(app.options_for(&ticket.folder));
        if matches!(self, Self::Verify { hold: true, .. } | Self::Repair { hold: true, .. }) {
            options.approver = Some(queue::approver(app, &ticket.run));
        }
        let run = match self {
            Self::Alert => return crate::alerts::perform(app, ticket, &options).await,
            Self::Test => {
                let task = Task::Test { selection: Selection::default(), allow_flaky: false, url: None };
                sitemend_engine::run(app.load_site(&ticket.folder)?, task, &options).await?
            }
            Self::Scan => {
                let task = Task::Scan { scope: Scope::default(), mend: None };
                sitemend_engine::run(self.site(app, &ticket.folder)?, task, &options).await?
            }
            Self::Verify { patch, targets, .. } => {
                let task = Task::Verify(Verify::untrusted(parse_patch(&patch)?, targets));
                sitemend_engine::run(app.load_site(&ticket.folder)?, task, &options).await?
            }
            Self::Repair { ref goal, ref targets, ref proposers, scan, .. } => {
                let site = self.site(app, &ticket.folder)?;
                let (goal, targets) = (goal.clone(), targets.clone());
                let proposers = Box::new(app.proposers(&site, proposers)?);
                let task = match scan {
                    true => Task::Scan { scope: Scope::default(), mend: Some(Mend { proposers, goal, targets }) },
                    false => Task::Repair { proposers, goal, targets },
                };
                sitemend_engine::run(site, task, &options).await?
            }
            Self::VerifyAgain { run, patch } => {
                let stored = app.finished_run(&run)?;
                let options = for_this_job(app.options_after(&stored));
                sitemend_engine::verify_again(&stored, parse_patch(&patch)?, &options).await?
            }
            Self::Accept { run, ids } => {
                let stored = app.finished_run(&run)?;
                sitemend_engine::recheck(&stored, &ids, &for_this_job(app.options_after(&stored))).await?
            }
        };
        app.write_report(&run);
        Ok(())
    }
}

pub fn parse_patch(text: &str) -> Result<Proposal, InputError> {
    Proposal::parse("the patch", text.as_bytes())
}

impl App {
    /// Those of `wanted` that are set up; all of them if it is empty.
    pub fn proposers(&self, site: &Site, wanted: &[Proposer]) -> Result<Proposers, InputError> {
        let wants = |proposer| wanted.is_empty() || wanted.contains(&proposer);
        let mut proposers = (self.setup.proposers)()?;
        proposers.memory &= wants(Proposer::Memory);
        proposers.rules &= wants(Proposer::Rules);
        // It runs git on this machine, in a folder that a stranger chose.
        proposers.history &= wants(Proposer::History) && !self.is_upload(&site.folder);
        proposers.model.take_if(|_| !wants(Proposer::Model));
        if proposers.model.is_none() && wanted.contains(&Proposer::Model) {
            return Err(InputError::new("the server has no model").help("start it with --model PROVIDER:NAME"));
        }
        // It runs on this machine, on files that a stranger chose.
        proposers.command.take_if(|_| !wants(Proposer::Command) || self.is_upload(&site.folder));
        if proposers.command.is_none() && wanted.contains(&Proposer::Command) {
            return Err(InputError::new("the server has no command proposer, or the site is an upload"));
        }
        Ok(proposers)
    }
}
