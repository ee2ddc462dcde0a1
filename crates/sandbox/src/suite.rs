//! Runs a user's own suite in a copy of its files, from which it reaches the site through a gateway and nothing else.

use std::collections::BTreeMap;
use std::path::Path;

use sitemend_core::settings::Suite;

use crate::cell::{Cell, HOST};
use crate::error::SandboxError;
use crate::gateway::Gateway;
use crate::output::Tail;
use crate::sandbox::{CheckOutput, Sandbox};
use crate::snapshot::Snapshot;

pub struct SuiteJob<'a> {
    pub suite: &'a Suite,
    pub gateway: &'a Gateway,
    /// Given the copy's path and the variables so far, it adds the suite's.
    pub set_variables: &'a (dyn Fn(&str, &mut BTreeMap<String, String>) + Sync),
    /// A file that the runner writes in the copy.
    pub log_file: &'a str,
    /// The user's own folder, whose installed packages the local sandbox may read.
    pub site_folder: Option<&'a Path>,
}

impl Sandbox {
    /// With the text of the job's log file.
    pub async fn run_suite(&self, files: &Snapshot, job: SuiteJob<'_>) -> Result<(CheckOutput, String), SandboxError> {
        let port = job.gateway.url().port().unwrap_or_default();
        let (mut cell, junit) = self.open_for_check(files, job.suite.junit.as_deref()).await?;
        let (mut _way_out, mut _temporary) = (None, None);
        let (folder, env) = match &mut cell {
            Cell::Docker(cell) => {
                _way_out = Some(cell.open_way_out(port).await?);
                (cell.folder().to_owned(), &mut cell.env)
            }
            Cell::Local(cell) => {
                _temporary = Some(cell.shorten_temporary_folder()?);
                job.site_folder.map_or(Ok(()), |site| cell.borrow_packages(site))?;
                (cell.copy.to_string_lossy().into_owned(), &mut cell.env)
            }
        };
        env.insert("PORT".to_owned(), port.to_string());
        (job.set_variables)(&folder, env);
        let at_the_gateway = |part: &String| part.replace("{host}", HOST).replace("{port}", &port.to_string());
        let command = job.suite.command.iter().map(at_the_gateway).collect();
        let output = cell.check(&command, job.suite.timeout, junit.as_deref(), Tail::default()).await?;
        Ok((output, cell.read_text(job.log_file).await?.unwrap_or_default()))
    }
}
