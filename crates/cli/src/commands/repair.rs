//! `sitemend repair`.

use sitemend_engine::{Mend, Site, Task};

use super::scan::ScopeFlags;
use crate::arguments::{ProposerFlags, SiteArgument, SuiteFlags};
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
        Ok(context.report(&run, &options.home, &self.suite.reports))
    }
}
