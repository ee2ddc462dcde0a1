//! The local sandbox: a process group in a scratch copy, with a scrubbed environment. It does not isolate.

mod group;
mod install;
mod program;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::BufReader;
use std::net::UdpSocket;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use sitemend_core::manifest::Entry;
use sitemend_core::settings::Command;
use tokio::net::TcpSocket;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use self::group::Group;
pub(crate) use self::group::Process;
use self::install::Installed;
pub use self::program::{Program, Ran};
use crate::built::Built;
use crate::cell::{self, HOST};
use crate::copy::{self, Owner};
use crate::error::{OrEngine, Result, SandboxError, blocking};
use crate::fetched::pack;
use crate::gateway::Endpoint;
use crate::install::Progress;
use crate::output::Tail;
use crate::sandbox::SandboxOptions;
use crate::snapshot::{Snapshot, resolve};

/// Where distributions keep the libraries that packaged apps link to.
const SYSTEM_FOLDERS: [&str; 2] = ["/usr/share/", "/usr/lib/"];

pub(crate) struct Backend {
    options: Arc<SandboxOptions>,
    installed: OnceLock<Installed>,
    closed: CancellationToken,
    tasks: TaskTracker,
}

impl Backend {
    pub fn new(options: Arc<SandboxOptions>) -> Self {
        Self { options, installed: OnceLock::new(), closed: CancellationToken::new(), tasks: TaskTracker::new() }
    }

    pub async fn prepare(&self, baseline: &Snapshot, progress: Progress<'_>) -> Result<()> {
        if !self.options.site.services.is_empty() {
            let help = "use the Docker sandbox, or start them yourself and name them in --env-file";
            return Err(SandboxError::input(
                "[[services]] need a private network, which the local sandbox lacks",
                help,
            ));
        }
        if !self.options.site.install.is_empty() {
            let installed = install::ensure(self, baseline, progress).await?;
            self.installed.get_or_init(|| installed);
        }
        Ok(())
    }

    pub async fn open(&self, snapshot: &Snapshot, log: &Tail) -> Result<Cell> {
        let folder = tempfile::Builder::new().prefix("copy-").tempdir_in(&self.options.scratch);
        let folder = folder.and_then(|folder| folder.keep().canonicalize()).or_engine("make a folder for the copy")?;
        let group = self.group(Some(folder.clone()))?;
        let (copy, home) = (folder.join("site"), folder.join("home"));
        std::fs::create_dir(&home).or_engine("make a folder for the copy")?;
        let installed = self.installed.get();
        self.unpack(snapshot, installed.map(|installed| &installed.built), &copy, log).await?;

        installed.map_or(Ok(()), |installed| installed.link_shared(&copy)).or_engine("link the installed packages")?;

        let (port, reservation) = reserve_port()?;
        let mut defaults = scrubbed_environment(&home);
        defaults.extend(installed.iter().flat_map(|installed| installed.environment(&copy)));
        let env = cell::environment(defaults, &self.options.env, port);
        Ok(Cell { group, copy, env, port, scratch: self.options.scratch.clone(), _reservation: reservation })
    }

    pub async fn close(&self) {
        self.closed.cancel();
        self.tasks.close();
        self.tasks.wait().await;
    }

    fn group(&self, folder_to_remove: Option<PathBuf>) -> Result<Group> {
        if self.closed.is_cancelled() {
            return Err(SandboxError::closed());
        }
        Group::new(self.closed.child_token(), &self.tasks, folder_to_remove)
    }

    async fn unpack(&self, snapshot: &Snapshot, built: Option<&Built>, copy: &Path, log: &Tail) -> Result<()> {
        unpack(snapshot, built, &self.options.scratch, copy, log, &self.tasks).await
    }
}

async fn unpack(
    snapshot: &Snapshot,
    built: Option<&Built>,
    scratch: &Path,
    copy: &Path,
    log: &Tail,
    tasks: &TaskTracker,
) -> Result<()> {
    let archive = copy::archive(&without_links_that_leave(snapshot, log), built, Owner::ROOT, scratch).await?;
    let copy = copy.to_owned();
    let unpack = move || tar::Archive::new(BufReader::new(archive)).unpack(copy).or_engine("write the copy");
    tasks.spawn_blocking(unpack).await.or_engine("write the copy")?
}

pub(crate) struct Cell {
    group: Group,
    copy: PathBuf,
    env: BTreeMap<String, String>,
    port: u16,
    scratch: PathBuf,
    _reservation: UdpSocket,
}

impl Cell {
    pub fn endpoint(&self) -> Endpoint {
        Endpoint { host: HOST.to_owned(), port: self.port, key: None, site_port: self.port }
    }

    pub fn spawn(&self, command: &Command, log: &Tail) -> Result<cell::Process> {
        self.group.spawn(command, &self.copy, &self.env, log)
    }

    pub async fn fetch(&self, path: &str) -> Result<Option<File>> {
        let inside = self.copy.join(path).canonicalize().ok().filter(|path| path.starts_with(&self.copy));
        let Some(path) = inside.filter(|path| path.is_file() || path.is_dir()) else { return Ok(None) };
        let file = tempfile::tempfile_in(&self.scratch).or_engine("read from the copy")?;
        blocking(move || pack(&path, file).map(Some).or_engine("read from the copy")).await
    }
}

/// With no container around it, a link out of the copy would let one trial change what the next one sees.
fn without_links_that_leave(snapshot: &Snapshot, log: &Tail) -> Snapshot {
    let manifest = snapshot.manifest();
    snapshot.filtered(|path| {
        let Some(Entry::Symlink { target }) = manifest.0.get(path) else { return true };
        let is_system = SYSTEM_FOLDERS.iter().any(|folder| target.starts_with(folder)) && !target.contains("..");
        let is_kept = is_system || resolve(manifest, path).is_some();
        if !is_kept {
            log.push(format!("sitemend: the link {path} leads out of the site, so the copy lacks it\n").as_bytes());
        }
        is_kept
    })
}

fn scrubbed_environment(home: &Path) -> BTreeMap<String, String> {
    let home = home.to_string_lossy().into_owned();
    let path = std::env::var("PATH").unwrap_or_default();
    let variables = [("PATH", path), ("HOME", home.clone()), ("TMPDIR", home), ("LANG", "C.UTF-8".to_owned())];
    variables.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
}

/// The site binds its port some time after we choose it. Holding the UDP port of the same number meanwhile keeps every
/// other sitemend from choosing it too.
fn reserve_port() -> Result<(u16, UdpSocket)> {
    let reserve = |port| {
        let reservation = UdpSocket::bind((HOST, port)).ok()?;
        // Without SO_REUSEADDR, since the site may not set it either.
        TcpSocket::new_v4().ok()?.bind(reservation.local_addr().ok()?).ok()?;
        Some((port, reservation))
    };
    let free = std::iter::repeat_with(cell::random_port).take(1000).find_map(reserve);
    free.ok_or_else(|| SandboxError::engine("no port is free for the site"))
}
