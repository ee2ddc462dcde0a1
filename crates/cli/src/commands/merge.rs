//! `sitemend merge`.

use std::path::PathBuf;

use crate::arguments::{ReportFlags, report_file};
use crate::context::Context;
use crate::reply::{Failure, Reply};

#[derive(clap::Args)]
pub struct Merge {
    /// Each shard's run: its id, or a file from `show --export`
    #[arg(required = true, value_name = "RUN")]
    shards: Vec<String>,
    /// Pass even if a journey failed and then passed
    #[arg(long)]
    allow_flaky: bool,
    /// Write a JUnit report
    #[arg(long, value_name = "FILE", value_parser = report_file())]
    junit: Option<PathBuf>,
    /// Write a copy of the HTML report
    #[arg(long, value_name = "FILE", value_parser = report_file())]
    html: Option<PathBuf>,
}

impl Merge {
    pub fn run(self, context: &Context) -> Result<Reply, Failure> {
        let flags = ReportFlags { junit: self.junit, html: self.html, ..ReportFlags::default() };
        let options = context.plain_options(None)?;
        let shards = self.shards.iter().map(|named| options.home.run_or_export(named)).collect::<Result<_, _>>()?;
        let run = sitemend_engine::merge(shards, self.allow_flaky, &options)?;
        Ok(context.report(&run, &options.home, &flags))
    }
}
