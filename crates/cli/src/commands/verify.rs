//! `sitemend verify`.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use sitemend_core::input::InputError;
use sitemend_core::patch::{MAX_PATCH_BYTES, Proposal};
use sitemend_engine::{Site, Task};

use crate::arguments::{SiteArgument, SuiteFlags};
use crate::context::Context;
use crate::reply::{Failure, Reply};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("change").required(true).args(["patch", "rev"]))]
pub struct Verify {
    #[command(flatten)]
    site: SiteArgument,
    /// A JSON patch or a unified diff; `-` reads stdin
    #[arg(long, value_name = "FILE")]
    patch: Option<PathBuf>,
    /// Take the patch from git: A..B, or A for the working tree against A
    #[arg(long, value_name = "A[..B]")]
    rev: Option<String>,
    /// Judge the patch by this journey; the others still guard against regressions. May be repeated
    #[arg(long, value_name = "NAME")]
    target: Vec<String>,
    /// The patch is your own: allow any path and size, and run its own journeys, tests and dependencies
    #[arg(long)]
    trusted: bool,
    /// Accept the intended difference with this id; may be repeated
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    accept: Vec<String>,
    /// After a verified patch, offer edge-case journeys that guard it
    #[arg(long)]
    guards: bool,
    #[command(flatten)]
    suite: SuiteFlags,
}

impl Verify {
    pub async fn run(self, context: &Context) -> Result<Reply, Failure> {
        let mut options = context.options(&self.suite)?;
        options.guards = self.guards;
        let task = |proposal| {
            Task::Verify(sitemend_engine::Verify {
                proposal,
                trusted: self.trusted,
                targets: self.target,
                accept: self.accept,
            })
        };
        let run = match self.patch {
            Some(patch) => {
                sitemend_engine::run(Site::load(&self.site.site)?, task(read_patch(&patch)?), &options).await?
            }
            None => {
                sitemend_engine::run_revision(&self.site.site, &self.rev.unwrap_or_default(), task, &options).await?
            }
        };
        Ok(context.report(&run, &options.home, &self.suite.reports))
    }
}

fn read_patch(path: &Path) -> Result<Proposal, InputError> {
    let name = if path == "-" { "stdin".into() } else { path.to_string_lossy() };
    let unreadable = |cause| InputError::new(format!("cannot read the patch {name}: {cause}"));
    let source: Box<dyn Read> =
        if path == "-" { Box::new(std::io::stdin()) } else { Box::new(File::open(path).map_err(unreadable)?) };
    let mut bytes = Vec::new();
    // One byte over is enough for the parser to refuse it.
    source.take(MAX_PATCH_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    Proposal::parse(&name, &bytes)
}
