//! Starts fresh copies of a site, and runs checks in them, on either back end.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use sitemend_core::manifest::inside_path;
use sitemend_core::settings::{Check, Image, Serve, SiteSettings};

use crate::cell::Cell;
use crate::error::{OrEngine, Result, SandboxError, blocking};
use crate::gateway::{StaticHost, Upstream};
use crate::install::inputs_to_try;
use crate::instance::Instance;
use crate::output::Tail;
use crate::snapshot::Snapshot;
use crate::store::Store;
use crate::template::{Contents, Template, Versions};
use crate::{docker, fetched, local};

const SETUP_TIMEOUT: Duration = Duration::from_secs(10 * 60);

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
    pub registry_logins: docker::RegistryLogins,
    pub writable: Writable,
}

/// What the user lets a site in the local sandbox write to, beside its copy.
#[derive(Debug, Clone, Default)]
pub struct Writable {
    /// Canonical.
    pub folders: Vec<PathBuf>,
    pub ports: Vec<u16>,
}

impl Writable {
    pub fn is_empty(&self) -> bool {
        self.folders.is_empty() && self.ports.is_empty()
    }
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
    versions: Versions,
    /// The files that `install` saw.
    installed_from: OnceLock<Snapshot>,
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
        Self { options, backend, versions: Versions::default(), installed_from: OnceLock::new() }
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
        let installed_from = match &self.backend {
            Backend::Docker(_) if !needs_image(site) => None,
            Backend::Docker(backend) => backend.prepare(baseline, progress).await?,
            Backend::Local(backend) => backend.prepare(baseline, progress).await?,
        };
        installed_from.map(|files| self.installed_from.set(files));
        Ok(())
    }

    pub fn options(&self) -> &SandboxOptions {
        &self.options
    }

    /// The site's variables name a mail server.
    pub fn expects_mail(&self) -> bool {
        crate::mail::port_variables(&self.options.env).next().is_some()
    }

    /// The Dockerfile that it builds. The local sandbox builds none.
    pub fn dockerfile(&self) -> Option<&str> {
        match (&self.backend, &self.options.site.image) {
            (Backend::Docker(_), Some(Image::Dockerfile(path))) => Some(path),
            _ => None,
        }
    }

    /// Whether the Dockerfile and `install` would be given the same files by `other` as they were by the baseline.
    pub fn is_built_alike(&self, baseline: &Snapshot, other: &Snapshot) -> bool {
        let has_same_context =
            |path| docker::build_context(baseline, path).manifest() == docker::build_context(other, path).manifest();
        let has_same_inputs = |seen: &Snapshot| {
            let tries = inputs_to_try(other, &self.options.site.install, "");
            tries.iter().any(|inputs| inputs.files.manifest() == seen.manifest())
        };
        self.dockerfile().is_none_or(has_same_context) && self.installed_from.get().is_none_or(has_same_inputs)
    }

    /// The Dockerfile's steps were run again on this version's own files.
    pub fn has_rebuilt(&self, snapshot: &Snapshot) -> bool {
        matches!(&self.backend, Backend::Docker(backend) if backend.has_rebuilt(snapshot))
    }

    /// The image that copies run in, once prepared.
    pub fn image_id(&self) -> Option<String> {
        match &self.backend {
            Backend::Docker(backend) => backend.image_id(),
            Backend::Local(_) => None,
        }
    }

    pub async fn start(&self, snapshot: &Snapshot) -> Result<Instance, SandboxError> {
        let (site, log) = (&self.options.site, Tail::new(self.options.kind));
        match &site.serve {
            Serve::Command(command) => {
                let cell = self.set_up(snapshot, &log).await?;
                let process = cell.spawn(command, &log).await?;
                Instance::when_ready(cell, snapshot.clone(), process, log, &site.ready, site.ready_timeout).await
            }
            Serve::Static(folder) => {
                let host = if is_built(site) {
                    let version = self.versions.of(snapshot);
                    let (host, printed) = version.built_site.get_or_try_init(|| self.build(snapshot, folder)).await?;
                    log.push(printed.as_bytes());
                    host.clone()
                } else {
                    StaticHost::new(snapshot, folder)
                };
                let Some(host) = host else {
                    let reason = format!("there is no folder {folder:?} to serve");
                    return Err(SandboxError::DidNotStart { reason, log: log.text() });
                };
                Ok(Instance::without_process(Upstream::Static(host.hosted(&site.hosting, snapshot)?), log))
            }
            Serve::Nothing => {
                Err(SandboxError::input("there is no site to start", "set `command` or `static` under [site]"))
            }
        }
    }

    pub async fn check(&self, snapshot: &Snapshot, check: &Check) -> Result<CheckOutput, SandboxError> {
        let (cell, report) = self.open_for_check(snapshot, check.junit.as_deref()).await?;
        cell.check(&check.command, check.timeout, report.as_deref(), Tail::new(self.options.kind)).await
    }

    /// With the report's path in its normal form.
    pub(crate) async fn open_for_check(
        &self,
        snapshot: &Snapshot,
        report: Option<&str>,
    ) -> Result<(Cell, Option<String>)> {
        let report = report.and_then(inside_path);
        // A report that was there already says nothing about this run.
        let snapshot = snapshot.filtered(|path| Some(path) != report.as_deref());
        Ok((self.set_up(&snapshot, &Tail::new(self.options.kind)).await?, report))
    }

    /// Awaits the removal of all that this sandbox made, instances that are still held or half started included.
    pub async fn close(&self) {
        self.versions.clear();
        match &self.backend {
            Backend::Docker(backend) => backend.close().await,
            Backend::Local(backend) => backend.close().await,
        }
    }

    /// A fresh copy as `setup` leaves it.
    async fn set_up(&self, snapshot: &Snapshot, log: &Tail) -> Result<Cell> {
        let (version, mut first) = (self.versions.of(snapshot), None);
        let make = async {
            match self.make_template(snapshot).await {
                // The machine may do better next time.
                Err(error @ SandboxError::Engine { .. }) => Err(error),
                Err(error) => Ok(Err(error)),
                Ok((template, cell)) => {
                    first = cell;
                    Ok(Ok(template))
                }
            }
        };
        let template = version.template.get_or_try_init(|| make).await?.as_ref().map_err(Clone::clone)?;
        log.push(template.log.as_bytes());
        match first {
            Some(cell) => Ok(cell),
            None if template.is_set_up => self.open(&template.contents).await,
            None => self.run_setup(&template.contents, log).await,
        }
    }

    /// With a cell that is ready for use, if one was made on the way.
    async fn make_template(&self, snapshot: &Snapshot) -> Result<(Template, Option<Cell>)> {
        let (site, log) = (&self.options.site, Tail::new(self.options.kind));
        let plain = match &self.backend {
            Backend::Docker(backend) => backend.contents(snapshot).await?,
            Backend::Local(backend) => backend.contents(snapshot, &log).await?,
        };
        let template = |contents, is_set_up| Template { contents, is_set_up, log: log.text() };
        if site.setup.is_empty() && site.services.is_empty() {
            return Ok((template(plain, true), None));
        }
        let cell = self.run_setup(&plain, &log).await?;
        let saved = match &cell {
            Cell::Docker(docker) if !docker.can_be_saved() => return Ok((template(plain, false), Some(cell))),
            Cell::Docker(docker) => docker.save().await?,
            Cell::Local(local) => local.save(snapshot).await?,
        };
        match saved {
            Some(saved) if site.services.is_empty() => Ok((template(saved, true), Some(cell))),
            None if site.services.is_empty() => Ok((template(plain, false), Some(cell))),
            // Saving has stopped the services, and a command of the user's may not start on data that is there.
            Some(saved) => match self.open(&saved).await {
                Err(SandboxError::DidNotStart { .. }) => Ok((template(plain, false), None)),
                clone => Ok((template(saved, true), Some(clone?))),
            },
            None => Ok((template(plain, false), None)),
        }
    }

    async fn open(&self, contents: &Contents) -> Result<Cell> {
        match &self.backend {
            Backend::Docker(backend) => backend.open(contents).await.map(Cell::Docker),
            Backend::Local(backend) => backend.open(contents).await.map(Cell::Local),
        }
    }

    async fn run_setup(&self, contents: &Contents, log: &Tail) -> Result<Cell> {
        let cell = self.open(contents).await?;
        for command in &self.options.site.setup {
            cell.run(command, SETUP_TIMEOUT, log).await?.require_success("setup", command, log)?;
        }
        Ok(cell)
    }

    /// A static site after its `setup`, and what that printed.
    async fn build(&self, snapshot: &Snapshot, folder: &str) -> Result<(Option<StaticHost>, String)> {
        let log = Tail::new(self.options.kind);
        let Some(archive) = self.set_up(snapshot, &log).await?.fetch(folder).await? else {
            return Ok((None, log.text()));
        };
        // Built files are no part of any proof, so they stay out of the lasting store.
        let store = Store::open(&self.options.scratch.join("built")).or_engine("keep the built site")?;
        let built = blocking(move || fetched::snapshot_of(archive, &store).or_engine("keep the built site")).await?;
        Ok((StaticHost::new(&built, ""), log.text()))
    }
}

fn is_built(site: &SiteSettings) -> bool {
    !site.install.is_empty() || !site.setup.is_empty()
}

/// A plain static site is served from its snapshot, with no container.
pub(crate) fn needs_image(site: &SiteSettings) -> bool {
    !matches!(site.serve, Serve::Static(_)) || is_built(site) || site.image.is_some()
}
