//! `sitemend grade`.

use sitemend_engine::{Site, Task};

use crate::arguments::{ChoiceFlags, SiteArgument, SuiteFlags};
use crate::context::Context;
use crate::reply::{Failure, Reply};

#[derive(clap::Args)]
pub struct Grade {
    #[command(flatten)]
    site: SiteArgument,
    #[command(flatten)]
    choice: ChoiceFlags,
    /// Fail unless the journeys catch this share of the breakages
    #[arg(long, value_name = "PERCENT", default_value_t = 0, value_parser = percent)]
    min_score: usize,
    #[command(flatten)]
    suite: SuiteFlags,
}

impl Grade {
    pub async fn run(self, context: &Context) -> Result<Reply, Failure> {
        let options = context.options(&self.suite)?;
        let site = Site::load(&self.site.site)?;
        let selection = self.choice.selection(None);
        let run =
            sitemend_engine::run(site, Task::Grade { selection, least_percent: self.min_score }, &options).await?;
        Ok(context.report(&run, &options.home, &self.suite.reports))
    }
}

fn percent(typed: &str) -> Result<usize, String> {
    let number = typed.trim().trim_end_matches('%').parse().ok();
    number.filter(|percent| *percent <= 100).ok_or_else(|| "write a whole number from 0 to 100".to_owned())
}
