//! `sitemend test`.

use sitemend_engine::{Site, Task};
use url::Url;

use crate::arguments::{ChoiceFlags, SiteArgument, SuiteFlags, web_address};
use crate::context::Context;
use crate::reply::{Failure, Reply};

#[derive(clap::Args)]
pub struct Test {
    #[command(flatten)]
    site: SiteArgument,
    #[command(flatten)]
    choice: ChoiceFlags,
    /// Only slice K of N of the suite
    #[arg(long, value_name = "K/N", value_parser = shard)]
    shard: Option<(usize, usize)>,
    /// Pass even if a journey failed and then passed
    #[arg(long)]
    allow_flaky: bool,
    /// Run the journeys against a site that is already up
    #[arg(long, value_parser = web_address)]
    url: Option<Url>,
    #[command(flatten)]
    suite: SuiteFlags,
}

impl Test {
    pub async fn run(self, context: &Context) -> Result<Reply, Failure> {
        let options = context.options(&self.suite)?;
        let site = Site::load(&self.site.site)?;
        let selection = self.choice.selection(self.shard);
        let task = Task::Test { selection, allow_flaky: self.allow_flaky, url: self.url };
        let run = sitemend_engine::run(site, task, &options).await?;
        Ok(context.report(&run, &options.home, &self.suite.reports))
    }
}

fn shard(typed: &str) -> Result<(usize, usize), String> {
    let numbers = typed.split_once('/').and_then(|(slice, slices)| Some((slice.parse().ok()?, slices.parse().ok()?)));
    numbers
        .filter(|(slice, slices)| (1..=*slices).contains(slice))
        .ok_or_else(|| "write K/N with K from 1 to N, as in 2/3".to_owned())
}
