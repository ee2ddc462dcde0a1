//! The local sandbox: a process group in a scratch copy, with a scrubbed environment. It confines writes, and isolates
//! nothing else.

mod cloning;
mod confine;
mod group;
mod install;
mod mail;
mod outside_data;
mod program;
mod recycle;
mod rewind;
mod shims;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, BufReader};
use std::net::UdpSocket;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use futures_util::FutureExt;
use parking_lot::Mutex;
use sitemend_core::manifest::Entry;
use sitemend_core::settings::Command;
use tempfile::NamedTempFile;
use tokio::net::TcpSocket;
use tokio_util::sync::CancellationToken;
use tokio_util::task::{AbortOnDropHandle, TaskTracker};

use self::confine::{Confinement, DATA_PORTS};
use self::group::Group;
pub(crate) use self::group::Process;
use self::install::Installed;
pub use self::program::{Program, Ran};
pub(crate) use self::recycle::Index;
use self::recycle::{Used, Written};
use self::shims::Shims;
use crate::built::Built;
use crate::cell::{self, HOST};
use crate::copy::{self, Owner};
use crate::error::{OrEngine, Result, SandboxError, blocking};
use crate::fetched::pack;
use crate::gateway::Endpoint;
use crate::install::Progress;
use crate::mail::Mailbox;
use crate::output::Tail;
use crate::sandbox::SandboxOptions;
use crate::snapshot::{Snapshot, resolve};
use crate::state::{Reading, Rewrite, Source};
use crate::template::Contents;

/// Where distributions keep the libraries that packaged apps link to.
const SYSTEM_FOLDERS: [&str; 2] = ["/usr/share/", "/usr/lib/"];

pub(crate) struct Backend {
    options: Arc<SandboxOptions>,
    installed: OnceLock<Installed>,
    /// The folder that holds all copies, and their confinement to it.
    copies: OnceLock<(PathBuf, Arc<Confinement>)>,
    shims: Arc<Shims>,
    used: Arc<Used>,
    closed: CancellationToken,
    tasks: TaskTracker,
}

impl Backend {
    pub fn new(options: Arc<SandboxOptions>) -> Self {
        Self {
            options,
            installed: OnceLock::new(),
            copies: OnceLock::new(),
            shims: Arc::default(),
            used: Arc::default(),
            closed: CancellationToken::new(),
            tasks: TaskTracker::new(),
        }
    }

    /// Returns the files that `install` saw.
    pub async fn prepare(&self, baseline: &Snapshot, progress: Progress<'_>) -> Result<Option<Snapshot>> {
        if !self.options.site.services.is_empty() {
            let help = "use the Docker sandbox, or start disposable ones yourself and pass --allow-write PORT";
            return Err(SandboxError::input(
                "[[services]] need a private network, which the local sandbox lacks",
                help,
            ));
        }
        if self.options.site.port.is_some() || !self.options.site.ports.is_empty() {
            return Err(SandboxError::input(
                "several copies run at once, so a fixed port needs a private network, which the local sandbox lacks",
                "use the Docker sandbox, or have the site listen on $PORT alone and remove `port` and `ports`",
            ));
        }
        let folder = tempfile::Builder::new().prefix("copies-").tempdir_in(&self.options.scratch);
        let folder = folder.and_then(|folder| folder.keep().canonicalize()).or_engine("make a folder for copies")?;
        let confinement = Arc::new(Confinement::new(&folder, &self.options.writable).await?);
        outside_data::refuse(&self.options, self.copies.get_or_init(|| (folder, confinement)).1.is_enforced)?;
        if !self.options.site.install.is_empty() {
            let installed = install::ensure(self, baseline, progress).await?;
            self.installed.get_or_init(|| installed);
        }
        Ok(self.installed.get().map(|installed| installed.inputs.clone()))
    }

    pub async fn contents(&self, snapshot: &Snapshot, log: &Tail) -> Result<Contents> {
        let built = self.installed.get().map(|installed| &installed.built);
        archive(snapshot, built, &self.options.scratch, log).await.map(Contents::of)
    }

    pub async fn open(&self, contents: &Contents) -> Result<Cell> {
        let (copies, confinement) = self.copies.get().ok_or_else(SandboxError::closed)?;
        // With a digit, the name counts as made up wherever a page shows it.
        let folder = tempfile::Builder::new().prefix("copy0").tempdir_in(copies);
        let folder = folder.or_engine("make a folder for the copy")?.keep();
        let written = Arc::new(Mutex::new(None));
        let group = self.group(self.removal(&folder, written.clone()))?;
        let (copy, home) = (folder.join("site"), folder.join("home"));
        std::fs::create_dir(&home).or_engine("make a folder for the copy")?;
        let whole = self.write(contents, &copy).await?;
        *written.lock() = whole;
        if let Some(files) = &contents.temporary {
            unpack(files, &home, &self.tasks).await?;
        }
        let installed = self.installed.get();
        installed.map_or(Ok(()), |installed| installed.link_shared(&copy)).or_engine("link the installed packages")?;

        let (port, reservation) = reserve_port()?;
        let mut defaults = scrubbed_environment(&home).or_engine("make a folder for the copy")?;
        defaults.extend(installed.iter().flat_map(|installed| installed.environment(&copy)));
        let mut env = cell::environment(defaults, &self.options.env, port);
        // Copies share this machine's ports, so each is told its own.
        let mail_variables = crate::mail::port_variables(&self.options.env);
        let mail_variables: Vec<_> =
            mail_variables.filter(|(_, own)| !self.options.writable.ports.contains(own)).collect();
        let mail_port = (!mail_variables.is_empty()).then(reserve_port).transpose()?;
        if let Some((port, _)) = &mail_port {
            env.extend(mail_variables.into_iter().map(|(name, _)| (name.clone(), port.to_string())));
        }
        let (confinement, scratch) = (confinement.clone(), self.options.scratch.clone());
        Ok(Cell {
            group,
            confinement,
            shims: self.shims.clone(),
            folder,
            copy,
            env,
            port,
            scratch,
            _reservation: reservation,
            mail_port,
            mail_sink: OnceLock::new(),
        })
    }

    pub async fn close(&self) {
        self.closed.cancel();
        self.tasks.close();
        self.tasks.wait().await;
        if let Some((copies, _)) = self.copies.get() {
            tokio::fs::remove_dir_all(copies).await.ok();
        }
    }

    /// Returns a record of a copy that is large enough to be used again.
    async fn write(&self, contents: &Contents, copy: &Path) -> Result<Option<Written>> {
        let open = || contents.files.reopen().or_engine("write the copy");
        let archive = open()?;
        let read = || blocking(move || Index::of(archive).or_engine("write the copy"));
        let Some(index) = contents.index.get_or_try_init(read).await?.clone() else {
            return unpack(&contents.files, copy, &self.tasks).await.map(|()| None);
        };
        let (archive, used, copy) = (open()?, self.used.clone(), copy.to_owned());
        let write = move || used.write(&archive, index, &copy).map(Some).or_engine("write the copy");
        self.tasks.spawn_blocking(write).await.or_engine("write the copy")?
    }

    /// What becomes of a copy's folder once its processes have ended.
    fn removal(&self, folder: &Path, written: Arc<Mutex<Option<Written>>>) -> impl FnOnce() + Send + use<> {
        let (folder, used, closed) = (folder.to_owned(), self.used.clone(), self.closed.clone());
        move || {
            if let Some(written) = written.lock().take().filter(|_| !closed.is_cancelled())
                && !cloning::has_processes(&folder)
            {
                used.keep(&folder.join("site"), folder.with_extension("used"), written);
            }
            std::fs::remove_dir_all(folder).ok();
        }
    }

    fn group(&self, afterwards: impl FnOnce() + Send + 'static) -> Result<Group> {
        if self.closed.is_cancelled() {
            return Err(SandboxError::closed());
        }
        Group::new(self.closed.child_token(), &self.tasks, afterwards)
    }
}

async fn archive(snapshot: &Snapshot, built: Option<&Built>, scratch: &Path, log: &Tail) -> Result<NamedTempFile> {
    copy::archive(&without_links_that_leave(snapshot, log), built, Owner::ROOT, scratch).await
}

async fn unpack(archive: &NamedTempFile, folder: &Path, tasks: &TaskTracker) -> Result<()> {
    let (archive, folder) = (archive.reopen().or_engine("write the copy")?, folder.to_owned());
    let unpack = move || tar::Archive::new(BufReader::new(archive)).unpack(folder).or_engine("write the copy");
    tasks.spawn_blocking(unpack).await.or_engine("write the copy")?
}

pub(crate) struct Cell {
    group: Group,
    confinement: Arc<Confinement>,
    shims: Arc<Shims>,
    /// Holds the copy and its home.
    folder: PathBuf,
    pub copy: PathBuf,
    pub env: BTreeMap<String, String>,
    port: u16,
    scratch: PathBuf,
    _reservation: UdpSocket,
    mail_port: Option<(u16, UdpSocket)>,
    mail_sink: OnceLock<AbortOnDropHandle<()>>,
}

impl Cell {
    pub fn endpoint(&self) -> Endpoint {
        Endpoint { host: HOST.to_owned(), port: self.port, key: None, site_port: self.port, further: Vec::new() }
    }

    pub fn scratch(&self) -> &Path {
        &self.scratch
    }

    pub fn spawn(&self, command: &Command, log: &Tail) -> Result<cell::Process> {
        let mut command = command.clone();
        if let Some(program) = self.shims.target(&command[0], &self.copy, &self.env) {
            command[0] = program.to_string_lossy().into_owned();
        }
        self.group.spawn(&self.confinement, &command, &self.copy, &self.env, log)
    }

    /// Chromium's socket lies in `TMPDIR`, and a socket's path has room for about 100 bytes.
    pub fn shorten_temporary_folder(&mut self) -> Result<tempfile::TempDir> {
        let short = tempfile::Builder::new().prefix("sitemend-").tempdir_in("/tmp").or_engine("make a folder")?;
        let link = short.path().join("t");
        std::os::unix::fs::symlink(self.folder.join("home"), &link).or_engine("make a folder")?;
        self.env.insert("TMPDIR".to_owned(), link.to_string_lossy().into_owned());
        Ok(short)
    }

    /// The packages that the user has installed in the site's own folder, unless the copy has its own. They stay read-only.
    pub fn borrow_packages(&self, site: &Path) -> Result<()> {
        let [theirs, own] = [site, &self.copy].map(|folder| folder.join("node_modules"));
        if own.exists() || !theirs.is_dir() {
            return Ok(());
        }
        install::link_packages(&theirs, &own).or_engine("link the installed packages")
    }

    pub async fn open_mail_sink(&self) {
        let Some((port, _)) = &self.mail_port else { return };
        mail::open(*port, self.folder.join("mail")).await.map(|sink| self.mail_sink.set(sink));
    }

    pub fn mailbox(&self) -> Mailbox {
        let file = self.folder.join("mail");
        let text = |read: io::Result<Vec<u8>>| String::from_utf8_lossy(&read.unwrap_or_default()).into_owned();
        Arc::new(move || tokio::fs::read(file.clone()).map(text).boxed())
    }

    pub fn read_state(&self, places: BTreeSet<String>) -> Reading {
        let sources = places.into_iter().map(|place| Source::Folder { copy: self.copy.clone(), place }).collect();
        let mail = std::fs::read(self.folder.join("mail")).unwrap_or_default();
        Reading { sources, dumps: Vec::new(), mail: String::from_utf8_lossy(&mail).into_owned() }
    }

    pub fn rewind(&self, files: &[Rewrite]) -> bool {
        rewind::write(&self.copy, files).is_ok()
    }

    /// `None` if a clone would not be the same as this copy.
    pub async fn save(&self, snapshot: &Snapshot) -> Result<Option<Contents>> {
        let (folder, snapshot, scratch) = (self.folder.clone(), snapshot.clone(), self.scratch.clone());
        let ports: Vec<u16> = self.mail_port.iter().map(|(port, _)| *port).chain([self.port]).collect();
        let read = move || {
            // A file that cannot be read cannot be cloned either.
            if !cloning::is_clonable(&folder, &ports, &snapshot).unwrap_or(false) {
                return Ok([None, None]);
            }
            let packed = |name| pack(&folder.join(name), tempfile::tempfile_in(&scratch)?).map(Some);
            Ok([packed("site").or_engine("read from the copy")?, packed("home").or_engine("read from the copy")?])
        };
        let [files, home] = blocking(read).await?;
        Contents::of_folders(files, home, Vec::new(), &self.scratch).await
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

/// PHP's sessions and lock, and Java's temporary files, ignore `TMPDIR`, and could not be written where they would go.
fn scrubbed_environment(home: &Path) -> io::Result<BTreeMap<String, String>> {
    std::fs::write(home.join("temporary.ini"), "session.save_path = ${TMPDIR}\nopcache.lockfile_path = ${TMPDIR}\n")?;
    let home = home.to_string_lossy().into_owned();
    let variables = [
        ("PATH", std::env::var("PATH").unwrap_or_default()),
        ("LANG", "C.UTF-8".to_owned()),
        // The empty first entry stands for PHP's own folder.
        ("PHP_INI_SCAN_DIR", format!(":{home}")),
        ("JAVA_TOOL_OPTIONS", format!("\"-Djava.io.tmpdir={home}\" \"-Duser.home={home}\"")),
        ("TMPDIR", home.clone()),
        ("HOME", home),
    ];
    Ok(variables.into_iter().map(|(name, value)| (name.to_owned(), value)).collect())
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
    let free = std::iter::repeat_with(cell::random_port)
        .take(1000)
        .filter(|port| !DATA_PORTS.contains(port))
        .find_map(reserve);
    free.ok_or_else(|| SandboxError::engine("no port is free for the site"))
}
