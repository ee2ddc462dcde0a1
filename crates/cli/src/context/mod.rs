//! Turns flags and variables into what the engine needs.

mod reports;

use std::collections::BTreeMap;
use std::fs;
use std::net::{SocketAddr, UdpSocket};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use sitemend_core::event::Event;
use sitemend_core::input::{InputError, without_bom};
use sitemend_core::record::Run;
use sitemend_engine::{Error, Home, Listener, Options};
use sitemend_memory::SurrealMemory;
use sitemend_report::terminal::Progress;
use sitemend_sandbox::{RegistryLogins, SandboxKind, Writable};
use tokio_util::sync::CancellationToken;
use url::Url;

pub use self::reports::check_report_file;
use crate::arguments::{Common, SandboxChoice, SuiteFlags};
use crate::reply::{Failure, warn};

/// Beyond this, browsers compete for the one site more than they gain.
const MOST_DEFAULT_JOBS: usize = 8;

pub struct Context {
    pub common: Common,
    interrupt: CancellationToken,
    tracer: Option<Listener>,
}

impl Context {
    pub fn new(common: Common, interrupt: CancellationToken, tracer: Option<Listener>) -> Self {
        Self { common, interrupt, tracer }
    }

    /// Opening the home also finishes any `apply` or `undo` that was killed.
    pub fn home(&self) -> Result<Home, Failure> {
        let folder = self.common.home.clone().or_else(|| Some(dirs::data_dir()?.join("sitemend")));
        let home =
            Home::open(&folder.ok_or_else(|| InputError::new("you have no data folder").help("set SITEMEND_HOME"))?)?;
        match sitemend_engine::recover(&home) {
            Ok(recovered) => recovered.iter().for_each(|done| warn(done)),
            Err(error) => warn(&format!("an `apply` or `undo` was cut short and cannot be recovered yet: {error}")),
        }
        Ok(home)
    }

    pub fn memory(&self, home: &Home) -> SurrealMemory {
        match self.common.memory.as_deref().filter(|url| !url.is_empty()) {
            Some(url) => {
                SurrealMemory::server(url, variable("SITEMEND_MEMORY_USER").zip(variable("SITEMEND_MEMORY_PASSWORD")))
            }
            None => SurrealMemory::embedded(home.memory_folder()),
        }
    }

    pub fn sandbox(&self) -> SandboxKind {
        if self.common.sandbox == Some(SandboxChoice::Local) { SandboxKind::Local } else { SandboxKind::Docker }
    }

    pub fn options(&self, flags: &SuiteFlags) -> Result<Options, Failure> {
        let home = self.home()?;
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        // A person can watch only one, and a Grid node offers only one unless it is told otherwise.
        let is_one_browser = flags.headed || self.common.webdriver.is_some();
        let progress = Mutex::new(None);
        Ok(Options {
            sandbox: self.sandbox(),
            relay_image: variable("SITEMEND_RELAY_IMAGE"),
            registry_logins: if self.common.registry_logins {
                RegistryLogins::Always
            } else {
                RegistryLogins::OfflineSites
            },
            browser: self.common.browser.clone(),
            webdriver: self.common.webdriver.clone(),
            gateway_host: self
                .common
                .webdriver
                .as_ref()
                .and_then(|driver| self.common.gateway_host.clone().or_else(|| way_back(driver))),
            headed: flags.headed,
            jobs: flags.jobs.map_or(if is_one_browser { 1 } else { cores.min(MOST_DEFAULT_JOBS) }, usize::from),
            writable: self.writable()?,
            guards: false,
            secrets: secrets(),
            site_variables: flags.env_file.as_deref().map(read_env_file).transpose()?.unwrap_or_default(),
            credentials: variable("SITEMEND_MEMORY_PASSWORD").into_iter().collect(),
            private_files: flags.env_file.iter().filter_map(|file| file.canonicalize().ok()).collect(),
            allowed_origins: flags.allow_origin.iter().map(|url| url.origin().ascii_serialization()).collect(),
            memory: Arc::new(self.memory(&home)),
            promised_id: None,
            listener: Arc::new(move |event: &Event, run: &Run| {
                progress.lock().get_or_insert_with(Progress::default).show(event, run);
            }),
            tracer: self.tracer.clone(),
            approver: None,
            interrupt: self.interrupt.clone(),
            home,
        })
    }

    fn writable(&self) -> Result<Writable, InputError> {
        let mut writable = Writable::default();
        for given in self.common.allow_write.iter().map(|given| given.trim()).filter(|given| !given.is_empty()) {
            match (given.parse(), std::fs::canonicalize(given)) {
                (Ok(port), _) => writable.ports.push(port),
                (_, Ok(folder)) if folder.is_dir() => writable.folders.push(folder),
                _ => {
                    return Err(InputError::new(format!("--allow-write: {given} is neither a folder nor a port"))
                        .help("for a database file, name the folder that holds it"));
                }
            }
        }
        Ok(writable)
    }

    /// For a command with no flags for running a suite.
    pub fn plain_options(&self, env_file: Option<PathBuf>) -> Result<Options, Failure> {
        self.options(&SuiteFlags { env_file, ..SuiteFlags::default() })
    }

    /// Awaits work that has nothing to clean up, unless the user interrupts it.
    pub async fn unless_interrupted<T>(&self, work: impl Future<Output = T>) -> Result<T, Failure> {
        self.interrupt.run_until_cancelled(work).await.ok_or_else(|| Error::Interrupted.into())
    }

    /// The typed flags without which a suggested command would not work.
    pub fn flags_to_repeat(&self) -> String {
        let home = self.common.home.as_ref().filter(|_| variable("SITEMEND_HOME").is_none());
        let home = home.and_then(|home| Some(format!(" --home {}", shlex::try_quote(home.to_str()?).ok()?)));
        let is_local = self.common.sandbox == Some(SandboxChoice::Local) && variable("SITEMEND_SANDBOX").is_none();
        home.unwrap_or_default() + if is_local { " --sandbox local" } else { "" }
    }
}

/// Our own address on the way to a driver on another machine. Connecting a UDP socket sends nothing.
fn way_back(driver: &Url) -> Option<String> {
    let peer = driver.socket_addrs(|| None).ok()?.into_iter().find(SocketAddr::is_ipv4)?;
    let socket = UdpSocket::bind("0.0.0.0:0").ok()?;
    socket.connect(peer).ok()?;
    socket.local_addr().ok().map(|own| own.ip()).filter(|own| !own.is_loopback()).map(|own| own.to_string())
}

pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn secrets() -> BTreeMap<String, String> {
    let variables =
        std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    variables.filter_map(|(name, value)| Some((name.strip_prefix("SITEMEND_SECRET_")?.to_owned(), value))).collect()
}

fn read_env_file(path: &Path) -> Result<BTreeMap<String, String>, InputError> {
    let unreadable = |cause: String| InputError::new(format!("cannot read --env-file {}: {cause}", path.display()));
    let text = fs::read_to_string(path).map_err(|cause| unreadable(cause.to_string()))?;
    dotenvy::from_read_iter(without_bom(&text).as_bytes()).collect::<Result<_, _>>().map_err(|cause| {
        // The parser's own message quotes the line, which holds a secret.
        let line = match cause {
            dotenvy::Error::LineParse(quoted, _) => {
                text.find(quoted.trim()).map(|at| text[..at].matches('\n').count() + 1)
            }
            _ => None,
        };
        unreadable(format!("{} is not NAME=value", line.map_or("a line".to_owned(), |line| format!("line {line}"))))
            .help("put quotes around a value that has spaces")
    })
}
