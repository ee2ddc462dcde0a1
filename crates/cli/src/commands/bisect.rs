//! `sitemend bisect`.

use console::style;
use schemars::JsonSchema;
use serde::Serialize;
use sitemend_core::bisection::Bisection;
use sitemend_core::outcome::{Outcome, Reason};
use sitemend_engine::{Site, Task};
use sitemend_report::terminal::{self, safe, site_argument};

use crate::arguments::{ModelFlags, SiteArgument, SuiteFlags};
use crate::context::Context;
use crate::reply::{Exit, Failure, Reply};

#[derive(clap::Args)]
pub struct Bisect {
    #[command(flatten)]
    site: SiteArgument,
    /// The journey or check to follow back [default: the first that fails]
    #[arg(long, value_name = "NAME")]
    target: Vec<String>,
    /// Search the checkpoints, even in a git repository
    #[arg(long)]
    checkpoints: bool,
    /// If no revision seems to pass, try every one
    #[arg(long)]
    thorough: bool,
    #[command(flatten)]
    model: ModelFlags,
    #[command(flatten)]
    suite: SuiteFlags,
}

/// What `bisect` prints.
#[derive(Serialize, JsonSchema)]
pub struct BisectResult<'a> {
    run: &'a str,
    outcome: Ending,
    /// Why it is inconclusive.
    reasons: &'a [Reason],
    #[serde(flatten)]
    bisection: Bisection,
    warnings: &'a [String],
}

#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Ending {
    Found,
    NotFound,
    NothingToBisect,
    Inconclusive,
}

impl Bisect {
    pub async fn run(self, context: &Context) -> Result<Reply, Failure> {
        let model = self.model.model()?;
        let mut options = context.options(&self.suite)?;
        options.credentials.extend(model.iter().flat_map(|model| model.secrets()));
        let site = Site::load(&self.site.site)?;
        let (targets, uses_git, is_thorough) = (self.target, !self.checkpoints, self.thorough);
        let task = Task::Bisect(Box::new(sitemend_engine::Bisect { targets, uses_git, is_thorough, model }));
        let run = sitemend_engine::run(site, task, &options).await?;
        let summary = context.report(&run, &options.home, &self.suite.reports).text;

        let (outcome, exit, text) = match &run.bisection {
            Some(found) if found.first_bad.is_some() => {
                let (site, flags) = (site_argument(&run.heading.folder), safe(&context.flags_to_repeat()));
                let next = style(format!("sitemend repair{site} --proposers history{flags}")).bold();
                (Ending::Found, Exit::Success, format!("\n{}\nNext:   {next}\n", terminal::bisection(found)))
            }
            Some(found) => (Ending::NotFound, Exit::Negative, format!("\n{}", terminal::bisection(found))),
            None if run.outcome() == Outcome::Passed => {
                (Ending::NothingToBisect, Exit::Success, "\nNothing fails, so there is nothing to bisect.\n".to_owned())
            }
            None => (Ending::Inconclusive, Exit::Inconclusive, summary),
        };
        let result = BisectResult {
            run: &run.heading.run,
            outcome,
            reasons: run.ending.as_ref().map_or(&[], |ending| &ending.reasons),
            bisection: run.bisection.clone().unwrap_or_default(),
            warnings: &run.warnings,
        };
        Ok(Reply { exit, ..Reply::new(result, text) })
    }
}
