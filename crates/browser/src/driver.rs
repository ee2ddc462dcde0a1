//! A WebDriver server, ours or a remote one, and the sessions that it hands out.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use fantoccini::{Client, ClientBuilder};
use hyper_util::client::legacy::connect::HttpConnector;
use tokio::sync::Mutex;
use url::Url;

use crate::capabilities::Launch;
use crate::find::is_firefox;
use crate::process::DriverProcess;
use crate::{BrowserError, Session, find};

const SESSION_LIMIT: Duration = Duration::from_secs(90);

#[derive(Debug, Clone, Default)]
pub struct BrowserOptions {
    pub binary: Option<PathBuf>,
    pub webdriver: Option<Url>,
    /// Where a remote browser finds what it is told is on loopback.
    pub gateway_host: Option<String>,
    pub headed: bool,
    /// An existing folder for profiles and uploads, which the caller deletes.
    pub scratch: PathBuf,
}

pub struct Driver {
    address: Url,
    options: BrowserOptions,
    /// `None` with a remote driver.
    browser: Option<PathBuf>,
    processes: Mutex<Vec<DriverProcess>>,
    /// A session has been asked for.
    is_taken: AtomicBool,
    /// Chromium's own sandbox is not known to fail here.
    sandboxed: AtomicBool,
    /// A remote driver's sessions, which no signal of ours would end.
    remote_sessions: Mutex<Vec<Client>>,
}

impl Driver {
    pub async fn start(options: &BrowserOptions) -> Result<Self, BrowserError> {
        let (address, browser, process) = match &options.webdriver {
            Some(remote) => (remote_address(remote)?, None, None),
            None => {
                let installed = find(options.binary.as_deref(), options.headed)?;
                let (address, process) = DriverProcess::start(&installed, &options.scratch).await?;
                (address, Some(installed.browser), Some(process))
            }
        };
        Ok(Self {
            address,
            options: options.clone(),
            sandboxed: AtomicBool::new(browser.is_none() || !nix::unistd::geteuid().is_root()),
            browser,
            processes: Mutex::new(Vec::from_iter(process)),
            is_taken: AtomicBool::new(false),
            remote_sessions: Mutex::default(),
        })
    }

    /// Starts a browser that shares nothing with any other session's.
    pub async fn session(&self) -> Result<Session, BrowserError> {
        let (address, mut first_error) = (self.free_address().await?, None);
        for launch in self.launches() {
            match self.connect(&address, launch).await {
                Ok(client) => {
                    self.sandboxed.fetch_and(launch.sandboxed, Ordering::Relaxed);
                    if self.browser.is_none() {
                        self.remote_sessions.lock().await.push(client.clone());
                    }
                    let scratch = self.options.gateway_host.is_none().then_some(self.options.scratch.as_path());
                    return Session::attach(client, self.options.webdriver.as_ref(), scratch).await;
                }
                Err(error) => first_error = first_error.or(Some(error)),
            }
        }
        Err(first_error.unwrap_or_else(|| BrowserError::new("the browser did not start")))
    }

    /// Ends the driver and every browser that it started.
    pub async fn stop(&self) {
        for mut process in std::mem::take(&mut *self.processes.lock().await) {
            process.kill().await;
        }
        let sessions = std::mem::take(&mut *self.remote_sessions.lock().await);
        futures_util::future::join_all(sessions.into_iter().map(crate::session::end)).await;
    }

    /// geckodriver holds one session, so each further Firefox gets a driver of its own.
    async fn free_address(&self) -> Result<Url, BrowserError> {
        if !self.browser.as_deref().is_some_and(is_firefox) || !self.is_taken.swap(true, Ordering::Relaxed) {
            return Ok(self.address.clone());
        }
        let installed = find(self.options.binary.as_deref(), self.options.headed)?;
        let (address, process) = DriverProcess::start(&installed, &self.options.scratch).await?;
        self.processes.lock().await.push(process);
        Ok(address)
    }

    /// The ways to start a browser, the best first. Chromium's sandbox also fails for users other than root, in most
    /// containers, and only trying tells.
    fn launches(&self) -> Vec<Launch<'_>> {
        let (headed, sandboxed) = (self.options.headed, self.sandboxed.load(Ordering::Relaxed));
        let first = match &self.browser {
            Some(browser) => Launch::local(browser, headed, sandboxed),
            None => {
                let firefox = self.options.binary.as_deref().is_some_and(is_firefox);
                Launch {
                    binary: None,
                    firefox,
                    headed,
                    sandboxed,
                    bidi: true,
                    gateway_host: self.options.gateway_host.as_deref(),
                }
            }
        };
        let mut launches = vec![first];
        if !first.firefox && sandboxed {
            launches.push(Launch { sandboxed: false, ..first });
        }
        if !first.firefox && self.browser.is_none() && first.gateway_host.is_none() {
            launches.push(Launch { firefox: true, ..first });
        }
        launches
    }

    async fn connect(&self, address: &Url, launch: Launch<'_>) -> Result<Client, BrowserError> {
        let mut builder = ClientBuilder::new(HttpConnector::new());
        builder.capabilities(launch.capabilities());
        let cause = match tokio::time::timeout(SESSION_LIMIT, builder.connect(address.as_str())).await {
            Ok(Ok(client)) => return Ok(client),
            Ok(Err(error)) => error.to_string().split_whitespace().collect::<Vec<_>>().join(" "),
            Err(_) => format!("no answer in {} s", SESSION_LIMIT.as_secs()),
        };
        Err(match &self.browser {
            Some(browser) => BrowserError::new(format!("{} did not start: {cause}", browser.display())).with_help(
                if self.options.headed {
                    "--headed needs a display, and a browser and driver of the same version"
                } else {
                    "check that the browser runs, and that its driver is of the same version"
                },
            ),
            None => {
                let origin = self.address.origin().ascii_serialization();
                BrowserError::new(format!("the driver at {origin} gave no session: {cause}"))
                    .with_help("check --webdriver, and that the driver is running and has Chrome or Firefox")
            }
        })
    }
}

fn remote_address(given: &Url) -> Result<Url, BrowserError> {
    if given.scheme() != "http" {
        return Err(BrowserError::new("--webdriver must be an http:// address")
            .with_help("reach a driver behind TLS through a tunnel, and name this machine with --gateway-host"));
    }
    // Commands are joined onto the address, which drops a last segment that has no slash.
    let mut address = given.clone();
    address.set_path(&format!("{}/", given.path().trim_end_matches('/')));
    Ok(address)
}
