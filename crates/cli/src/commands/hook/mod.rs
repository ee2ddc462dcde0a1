//! `sitemend hook`: `verify` as git's pre-push hook, or as a coding agent's stop hook.

mod install;
mod run;

use std::path::PathBuf;

pub use self::install::Installed;
use crate::arguments::{SiteArgument, SuiteFlags, hide_reports};
use crate::context::Context;
use crate::reply::{Failure, Reply};

#[derive(clap::Subcommand)]
pub enum Hook {
    /// Install a hook, which is silent unless something is wrong
    Install {
        #[command(flatten)]
        place: Place,
        /// More flags for each run, such as --env-file .env
        #[arg(last = true, value_name = "FLAGS")]
        flags: Vec<String>,
    },
    /// Take a hook out again
    Remove(Place),
    /// What an installed hook runs. It reads its event from stdin
    #[command(mut_args(hide_reports))]
    Run {
        kind: Kind,
        #[command(flatten)]
        site: SiteArgument,
        /// What a stop hook compares the working tree with
        #[arg(long, value_name = "REV", default_value = "HEAD")]
        base: String,
        #[command(flatten)]
        suite: SuiteFlags,
    },
}

#[derive(clap::Args)]
pub struct Place {
    kind: Kind,
    #[command(flatten)]
    site: SiteArgument,
    /// The agent's settings file, for a stop hook [default: .claude/settings.local.json at the repository's top]
    #[arg(long, value_name = "FILE")]
    settings: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Kind {
    /// Judges the commits that are about to be pushed, as your own
    PrePush,
    /// Judges the working tree when a coding agent ends its turn, and sends it back to work if need be
    Stop,
}

impl Hook {
    pub async fn run(self, context: &Context) -> Result<Reply, Failure> {
        match self {
            Self::Install { place, flags } => install::set(context, &place, Some(&flags)),
            Self::Remove(place) => install::set(context, &place, None),
            Self::Run { kind: Kind::PrePush, site, suite, .. } => run::before_a_push(context, &site.site, &suite).await,
            Self::Run { kind: Kind::Stop, site, base, suite } => {
                Ok(run::at_a_stop(context, &site.site, &base, &suite).await)
            }
        }
    }
}
