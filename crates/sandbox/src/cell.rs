//! A cell is one fresh copy and the place where its commands run. Dropping it tears both down in the background.

use std::collections::BTreeSet;
use std::fs::File;
use std::time::Duration;

use sitemend_core::settings::Command;

use crate::error::Result;
use crate::gateway::Endpoint;
use crate::output::{Ending, Tail};
use crate::sandbox::CheckOutput;
use crate::state::Reading;
use crate::{docker, local};

/// Sites listen on loopback under both sandboxes.
pub(crate) const HOST: &str = "127.0.0.1";

const LARGEST_TEXT_BYTES: u64 = 64 << 20;

pub(crate) enum Cell {
    Docker(docker::Cell),
    Local(local::Cell),
}

pub(crate) enum Process {
    Docker(docker::Process),
    Local(local::Process),
    NotRun(String),
}

impl Cell {
    pub fn endpoint(&self) -> Endpoint {
        match self {
            Self::Docker(cell) => cell.endpoint(),
            Self::Local(cell) => cell.endpoint(),
        }
    }

    pub async fn spawn(&self, command: &Command, log: &Tail) -> Result<Process> {
        let port = self.endpoint().site_port.to_string();
        let command: Command =
            command.iter().map(|part| part.replace("{host}", HOST).replace("{port}", &port)).collect();
        match self {
            Self::Docker(cell) => cell.spawn(&command, log).await,
            Self::Local(cell) => cell.spawn(&command, log),
        }
    }

    pub async fn run(&self, command: &Command, limit: Duration, log: &Tail) -> Result<Ending> {
        self.spawn(command, log).await?.wait_at_most(limit).await
    }

    pub async fn check(
        &self,
        command: &Command,
        limit: Duration,
        junit: Option<&str>,
        log: Tail,
    ) -> Result<CheckOutput> {
        let ending = self.run(command, limit, &log).await?;
        if !matches!(ending, Ending::Code(_)) {
            log.push(format!("\nthe command {ending}\n").as_bytes());
        }
        let junit = match junit {
            Some(path) => self.read_text(path).await?,
            None => None,
        };
        Ok(CheckOutput { exit_code: ending.code(), output: log.text(), junit })
    }

    /// One file of the copy.
    pub async fn read_text(&self, path: &str) -> Result<Option<String>> {
        let archive = match self {
            Self::Docker(cell) => cell.fetch_data(path).await?,
            Self::Local(cell) => cell.fetch(path).await?,
        };
        Ok(archive.and_then(|archive| crate::fetched::text_of(archive, LARGEST_TEXT_BYTES)))
    }

    pub fn scratch(&self) -> &std::path::Path {
        match self {
            Self::Docker(cell) => cell.scratch(),
            Self::Local(cell) => cell.scratch(),
        }
    }

    pub async fn open_mail_sink(&self) {
        match self {
            Self::Docker(cell) => cell.open_mail_sink().await,
            Self::Local(cell) => cell.open_mail_sink().await,
        }
    }

    pub fn mailbox(&self) -> crate::mail::Mailbox {
        match self {
            Self::Docker(cell) => cell.mailbox(),
            Self::Local(cell) => cell.mailbox(),
        }
    }

    /// `places` are files and folders of the copy.
    pub async fn read_state(&self, places: BTreeSet<String>) -> Result<Reading> {
        match self {
            Self::Docker(cell) => cell.read_state(places).await,
            Self::Local(cell) => Ok(cell.read_state(places)),
        }
    }

    /// A tar archive of one file or folder of the copy.
    pub async fn fetch(&self, path: &str) -> Result<Option<File>> {
        match self {
            Self::Docker(cell) => cell.fetch(path).await,
            Self::Local(cell) => cell.fetch(path).await,
        }
    }
}

impl Process {
    /// An error means that something outside ended it.
    pub async fn wait(&self) -> Result<Ending> {
        match self {
            Self::Docker(process) => process.wait().await,
            Self::Local(process) => process.wait().await,
            Self::NotRun(cause) => Ok(Ending::NotRun(cause.clone())),
        }
    }

    pub async fn wait_at_most(&self, limit: Duration) -> Result<Ending> {
        match tokio::time::timeout(limit, self.wait()).await {
            Ok(ending) => ending,
            // A paused container is not a slow command.
            Err(_) => self.ending().await.map(|_| Ending::TimedOut(limit)),
        }
    }

    /// `None` while it runs.
    pub async fn ending(&self) -> Result<Option<Ending>> {
        match self {
            Self::Docker(process) => process.ending().await,
            Self::Local(process) => process.ending().await,
            Self::NotRun(_) => self.wait().await.map(Some),
        }
    }
}

/// Below the range from which systems hand out ports, and away from those that sites hard-code.
pub(crate) fn random_port() -> u16 {
    fastrand::u16(20_000..32_000)
}

/// `site` holds the user's variables, which may override all but the address.
pub(crate) fn environment(
    defaults: impl IntoIterator<Item = (String, String)>,
    site: &std::collections::BTreeMap<String, String>,
    port: u16,
) -> std::collections::BTreeMap<String, String> {
    // Or a crashing Python site takes its last words with it.
    let unbuffered = [("PYTHONUNBUFFERED".to_owned(), "1".to_owned())];
    let address = [("HOST".to_owned(), HOST.to_owned()), ("PORT".to_owned(), port.to_string())];
    unbuffered.into_iter().chain(defaults).chain(site.clone()).chain(address).collect()
}

/// A Python project that was installed as a package would be imported from there, unpatched. These folders of the copy
/// go first on `PYTHONPATH`.
pub(crate) fn python_path(baseline: &crate::Snapshot, copy: &str) -> Option<String> {
    let is_package = baseline.has_file("pyproject.toml") || baseline.has_file("setup.py");
    is_package.then(|| format!("{copy}:{copy}/src"))
}
