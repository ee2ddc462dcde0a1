//! Starts fresh copies of a site, and runs checks in them, on either back end.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use sitemend_core::manifest::inside_path;
use sitemend_core::settings::{Check, Serve, SiteSettings};

use crate::cell::Cell;
use crate::error::{OrEngine, Result, SandboxError, blocking};
use crate::gateway::{StaticHost, Upstream};
use crate::instance::Instance;
use crate::output::{Ending, Tail};
use crate::snapshot::Snapshot;
use crate::store::Store;
use crate::{docker, fetched, local};

const SETUP_TIMEOUT: Duration = Duration::from_secs(10 * 60);
const LARGEST_JUNIT_BYTES: u64 = 32 * 1024 * 1024;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SandboxKind {
    Docker,
    Local,
}

#[derive(Clone)]
pub struct SandboxOptions {
    pub kind: SandboxKind,
    /// Labels what Docker makes.
    pub run: String,
    pub site: SiteSettings,
    /// The site's variables, resolved. They may hold secrets, so `install` and builds never see them.
    pub env: BTreeMap<String, String>,
    /// An existing folder, deleted by the caller.
    pub scratch: PathBuf,
    /// For the local sandbox's installs.
    pub cache: PathBuf,
    pub relay_image: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CheckOutput {
    /// `None` if it timed out.
    pub exit_code: Option<i64>,
    pub output: String,
    pub junit: Option<String>,
}

pub struct Sandbox {
    options: Arc<SandboxOptions>,
    backend: Backend,
}

enum Backend {
    Docker(Box<docker::Backend>),
    Local(Box<local::Backend>),
}

impl Sandbox {
    pub fn new(options: SandboxOptions) -> Sandbox {
        let options = Arc::new(options);
        let backend = match options.kind {
            SandboxKind::Docker => Backend::Docker(Box::new(docker::Backend::new(options.clone()))),
            SandboxKind::Local => Backend::Local(Box::new(local::Backend::new(options.clone()))),
        };
        Self { options, backend }
    }

    /// Does all that instances share: the image, `install`, the relay. `progress` hears only of slow things.
    pub async fn prepare(
        &self,
        baseline: &Snapshot,
        progress: &(dyn Fn(&str) + Send + Sync),
    ) -> Result<(), SandboxError> {
        let site = &self.options.site;
        if let Serve::Static(folder) = &site.serve
            && !is_built(site)
            && StaticHost::new(baseline, folder).is_none()
        {
            let help = "if git ignores it, name it in `include` under [site], or build it with `setup`";
            return Err(SandboxError::input(
                format!("`static` names {folder:?}, which is not a folder of the site"),
                help,
            ));
        }
        match &self.backend {
            Backend::Docker(_) if !needs_image(site) => Ok(()),
            Backend::Docker(backend) => backend.prepare(baseline, progress).await,
            Backend::Local(backend) => backend.prepare(baseline, progress).await,
        }
    }

    /// The image that copies run in, once prepared.
    pub fn image_id(&self) -> Option<String> {
        match &self.backend {
            Backend::Docker(backend) => backend.image_id(),
            Backend::Local(_) => None,
        }
    }

    pub async fn start(&self, snapshot: &Snapshot) -> Result<Instance, SandboxError> {
        let (site, log) = (&self.options.site, Tail::default());
        match &site.serve {
            Serve::Command(command) => {
                let cell = self.set_up(snapshot, &log).await?;
                let process = cell.spawn(command, &log).await?;
                Instance::when_ready(cell, process, log, &site.ready, site.ready_timeout).await
            }
            Serve::Static(folder) => {
                let host = if is_built(site) {
                    self.build(snapshot, folder, &log).await?
                } else {
                    StaticHost::new(snapshot, folder)
                };
                let Some(host) = host else {
                    let reason = format!("there is no folder {folder:?} to serve");
                    return Err(SandboxError::DidNotStart { reason, log: log.text() });
                };
                Ok(Instance::without_process(Upstream::Static(host), log))
            }
            Serve::Nothing => {
                Err(SandboxError::input("there is no site to start", "set `command` or `static` under [site]"))
            }
        }
    }

    pub async fn check(&self, snapshot: &Snapshot, check: &Check) -> Result<CheckOutput, SandboxError> {
        let report = check.junit.as_deref().and_then(inside_path);
        // A report that was there already says nothing about this run.
        let snapshot = snapshot.filtered(|path| Some(path) != report.as_deref());
        let cell = self.set_up(&snapshot, &Tail::default()).await?;
        let log = Tail::default();
        let ending = cell.run(&check.command, check.timeout, &log).await?;
        if !matches!(ending, Ending::Code(_)) {
            log.push(format!("\nthe check {ending}\n").as_bytes());
        }
        let junit = match &report {
            Some(path) => cell.fetch(path).await?.and_then(|archive| fetched::text_of(archive, LARGEST_JUNIT_BYTES)),
            None => None,
        };
        Ok(CheckOutput { exit_code: ending.code(), output: log.text(), junit })
    }

    /// Awaits the removal of all that this sandbox made, instances that are still held or half started included.
    pub async fn close(&self) {
        match &self.backend {
            Backend::Docker(backend) => backend.close().await,
            Backend::Local(backend) => backend.close().await,
        }
    }

    async fn set_up(&self, snapshot: &Snapshot, log: &Tail) -> Result<Cell> {
        let cell = match &self.backend {
            Backend::Docker(backend) => Cell::Docker(backend.open(snapshot).await?),
            Backend::Local(backend) => Cell::Local(backend.open(snapshot, log).await?),
        };
        for command in &self.options.site.setup {
            cell.run(command, SETUP_TIMEOUT, log).await?.require_success("setup", command, log)?;
        }
        Ok(cell)
    }

    async fn build(&self, snapshot: &Snapshot, folder: &str, log: &Tail) -> Result<Option<StaticHost>> {
        let Some(archive) = self.set_up(snapshot, log).await?.fetch(folder).await? else { return Ok(None) };
        // Built files are no part of any proof, so they stay out of the lasting store.
        let store = Store::open(&self.options.scratch.join("built")).or_engine("keep the built site")?;
        let built = blocking(move || fetched::snapshot_of(archive, &store).or_engine("keep the built site")).await?;
        Ok(StaticHost::new(&built, ""))
    }
}

fn is_built(site: &SiteSettings) -> bool {
    !site.install.is_empty() || !site.setup.is_empty()
}

/// A plain static site is served from its snapshot, with no container.
pub(crate) fn needs_image(site: &SiteSettings) -> bool {
    !matches!(site.serve, Serve::Static(_)) || is_built(site) || site.image.is_some()
}
