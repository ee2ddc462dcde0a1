//! `sitemend runs`, `show` and `recheck`.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;
use sitemend_core::record::RunSummary;
use sitemend_report::terminal;

use crate::arguments::{ReportFlags, RunArgument, SuiteFlags};
use crate::context::Context;
use crate::reply::{Exit, Failure, Reply, to_stderr, warn};

#[derive(clap::Args)]
pub struct Runs {
    /// How many to list
    #[arg(long, value_name = "N", default_value_t = 50)]
    limit: usize,
}

/// What `runs` prints.
#[derive(Serialize, JsonSchema)]
pub struct RunList {
    /// Newest first.
    runs: Vec<RunSummary>,
}

#[derive(clap::Args)]
pub struct Show {
    #[command(flatten)]
    run: RunArgument,
    /// Pack the run with its snapshot, for `recheck` on another machine
    #[arg(long, value_name = "FILE")]
    export: Option<PathBuf>,
    #[command(flatten)]
    reports: ReportFlags,
}

#[derive(clap::Args)]
pub struct Recheck {
    /// A run's id, a part of it that no other has, `last`, or a file from `show --export`
    run: String,
    /// Accept the intended difference with this id, beside those that the run accepted; may be repeated
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    accept: Vec<String>,
    /// After a verified patch, offer edge-case journeys that guard it
    #[arg(long)]
    guards: bool,
    #[command(flatten)]
    suite: SuiteFlags,
}

impl Runs {
    pub fn run(self, context: &Context) -> Result<Reply, Failure> {
        let runs = context.home()?.runs(self.limit)?;
        let text = terminal::runs(&runs);
        Ok(Reply::new(RunList { runs }, text))
    }
}

impl Show {
    pub fn run(self, context: &Context) -> Result<Reply, Failure> {
        let home = context.home()?;
        let run = home.run(&self.run.run)?;
        if let Some(file) = &self.export {
            home.export(&run, file)?;
            to_stderr(&terminal::safe(&format!("Wrote {}; it holds the site's source.", file.display())));
            to_stderr("\n");
        }
        let reply = context.report(&run, &home, &self.reports);
        let heading = &run.heading;
        let title =
            terminal::safe(&format!("{} {} at {} (run {})", heading.command, heading.site, heading.at, heading.run));
        Ok(Reply { text: format!("{title}\n{}", reply.text), exit: Exit::Success, ..reply })
    }
}

impl Recheck {
    pub async fn run(self, context: &Context) -> Result<Reply, Failure> {
        let mut options = context.options(&self.suite)?;
        options.guards = self.guards;
        let stored = options.home.run_or_export(&self.run)?;
        let run = sitemend_engine::recheck(&stored, &self.accept, &options).await?;
        if self.accept.is_empty()
            && run.outcome() != stored.outcome()
            && !(run.outcome().is_success() && stored.outcome().is_success())
        {
            warn(&format!("run {} was {}, and this one is {}", stored.heading.run, stored.outcome(), run.outcome()));
        }
        Ok(context.report(&run, &options.home, &self.suite.reports))
    }
}
