//! `sitemend mcp`. Stdout belongs to the protocol, whatever happens.

use std::time::Duration;

use sitemend_core::input::InputError;
use sitemend_server::mcp::{Setup, serve};

use crate::arguments::{ProposerFlags, SiteArgument, SuiteFlags, hide_reports};
use crate::context::Context;
use crate::reply::{Exit, Failure, Reply};

#[derive(clap::Args)]
#[command(mut_args(hide_reports))]
pub struct Mcp {
    #[command(flatten)]
    site: SiteArgument,
    /// How long a call waits for its run before it answers with an id to poll; keep it below the client's time-out
    #[arg(long, value_name = "SECONDS", default_value_t = 50)]
    wait: u32,
    #[command(flatten)]
    proposers: ProposerFlags,
    #[command(flatten)]
    suite: SuiteFlags,
}

impl Mcp {
    pub async fn run(self, context: &Context) -> Reply {
        let exit = self.serve(context).await.unwrap_or_else(|failure| failure.print(false));
        Reply::silent(exit)
    }

    async fn serve(self, context: &Context) -> Result<Exit, Failure> {
        if self.suite.reports.files().next().is_some() {
            return Err(InputError::new("`mcp` writes reports only into each run's folder").into());
        }
        let mut options = context.options(&self.suite)?;
        let (interrupt, proposers) = (options.interrupt.clone(), self.proposers.source(&mut options)?);
        serve(Setup { root: self.site.site, options, proposers, wait: Duration::from_secs(self.wait.into()) }).await?;
        Ok(if interrupt.is_cancelled() { Exit::Interrupted } else { Exit::Success })
    }
}
