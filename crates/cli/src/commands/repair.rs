//! `sitemend repair`.

use std::time::Duration;

use sitemend_core::input::InputError;
use sitemend_engine::{Budget, Mend, Options, Proposers, Site, Task};
use sitemend_server::ProposerSource;

use super::scan::ScopeFlags;
use crate::arguments::{CommandFlags, ModelFlags, SiteArgument, SuiteFlags};
use crate::context::Context;
use crate::reply::{Failure, Reply};

#[derive(clap::Args)]
#[command(mut_group("ScopeFlags", |flags| flags.requires("scan")))]
pub struct Repair {
    #[command(flatten)]
    site: SiteArgument,
    /// The problem in your own words. If no journey fails, the model writes one that shows it
    #[arg(long, value_name = "TEXT")]
    goal: Option<String>,
    /// Scan the site, write a journey for each finding, and repair those too. It needs no journeys of your own
    #[arg(long)]
    scan: bool,
    /// Repair this journey; the others still guard against regressions. May be repeated
    #[arg(long, value_name = "NAME")]
    target: Vec<String>,
    /// After a verified patch, offer edge-case journeys that guard it
    #[arg(long)]
    guards: bool,
    #[command(flatten)]
    proposers: ProposerFlags,
    #[command(flatten)]
    scope: ScopeFlags,
    #[command(flatten)]
    suite: SuiteFlags,
}

// For every command that repairs.
#[derive(clap::Args)]
pub struct ProposerFlags {
    /// Who may propose patches [default: all that are set up]
    #[arg(long, value_name = "LIST", value_delimiter = ',', ignore_case = true)]
    proposers: Vec<Proposer>,
    /// Rounds with the model, and with the command; a failed patch goes back to it with the reason
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = clap::value_parser!(u8).range(1..=20))]
    attempts: u8,
    /// The most patches that are run
    #[arg(long, value_name = "N", default_value_t = Budget::default().candidates as u16, value_parser = clap::value_parser!(u16).range(1..))]
    max_candidates: u16,
    /// No further patch is started after this long
    #[arg(long, value_name = "SECONDS", default_value_t = Budget::default().time.as_secs(), value_parser = clap::value_parser!(u64).range(1..))]
    max_time: u64,
    /// Run patches again that have already failed on this snapshot and these journeys
    #[arg(long)]
    retry: bool,
    #[command(flatten)]
    model: ModelFlags,
    #[command(flatten)]
    command: CommandFlags,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Proposer {
    Memory,
    Rules,
    History,
    Model,
    Command,
}

impl ProposerFlags {
    fn proposers(&self) -> Result<Proposers, InputError> {
        let wants = |proposer| self.proposers.is_empty() || self.proposers.contains(&proposer);
        let model = if wants(Proposer::Model) { self.model.model()? } else { None };
        if model.is_none() && self.proposers.contains(&Proposer::Model) {
            let error = InputError::new("--proposers names the model, but none is set up");
            return Err(error.help("add --model PROVIDER:NAME, or set SITEMEND_MODEL"));
        }
        let command = if wants(Proposer::Command) { self.command.program()? } else { None };
        if command.is_none() && self.proposers.contains(&Proposer::Command) {
            let error = InputError::new("--proposers names the command, but none is set up");
            return Err(error.help("add --proposer-command PROGRAM, or set SITEMEND_PROPOSER_COMMAND"));
        }
        let (memory, rules) = (wants(Proposer::Memory), wants(Proposer::Rules));
        let history = wants(Proposer::History);
        let budget = Budget {
            candidates: self.max_candidates.into(),
            time: Duration::from_secs(self.max_time),
            retries: self.retry,
        };
        Ok(Proposers { memory, rules, history, model, command, model_rounds: self.attempts.into(), budget })
    }

    /// Refuses bad flags at once, and keeps the model's key out of every run with `options`.
    pub fn source(self, options: &mut Options) -> Result<ProposerSource, InputError> {
        options.credentials.extend(self.proposers()?.model.iter().flat_map(|model| model.secrets()));
        Ok(Box::new(move || self.proposers()))
    }
}

impl Repair {
    pub async fn run(self, context: &Context) -> Result<Reply, Failure> {
        let mut options = context.options(&self.suite)?;
        options.guards = self.guards;
        let proposers = Box::new(self.proposers.source(&mut options)?()?);
        let can_write_a_journey =
            proposers.model.is_some() && self.goal.as_ref().is_some_and(|goal| !goal.trim().is_empty());
        let site =
            if self.scan || can_write_a_journey { Site::open(&self.site.site)? } else { Site::load(&self.site.site)? };
        let (goal, targets) = (self.goal, self.target);
        let task = match self.scan {
            true => Task::Scan { scope: self.scope.scope(), mend: Some(Mend { proposers, goal, targets }) },
            false => Task::Repair { proposers, goal, targets },
        };
        let run = sitemend_engine::run(site, task, &options).await?;
        Ok(context.report(&run, &options.home, &self.suite))
    }
}
