//! The driver's process, and through its process group every browser that it starts.

use std::fs::File;
use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use tempfile::TempDir;
use tokio::process::{Child, ChildStdin, Command};
use tokio::time::{Instant, sleep};
use url::Url;

use crate::find::is_firefox;
use crate::{BrowserError, Installed};

/// Becomes the driver, and leaves behind a watcher that ends the group and removes its profiles when our end of its
/// input closes. That happens however sitemend ends, SIGKILL included.
const WATCHED: &str = r#"
exec 3<&0
(read -r _ <&3; trap '' TERM; kill -s TERM 0; sleep 1; rm -rf "$TMPDIR"; kill -s KILL 0) &
exec "$@" 3<&- </dev/null
"#;
const START_LIMIT: Duration = Duration::from_secs(30);
const MOST_STARTS: usize = 4;
const REAP_LIMIT: Duration = Duration::from_secs(2);
/// Chromium puts a socket some 50 bytes below its temporary folder, and a socket's path may have about 104.
const LONGEST_SCRATCH: usize = 36;

pub struct DriverProcess {
    child: Child,
    group: Pid,
    log: PathBuf,
    _lifeline: Option<ChildStdin>,
    temporary: TempDir,
}

impl DriverProcess {
    /// Another process may take the driver's port first, so it gets a few tries.
    pub async fn start(installed: &Installed, scratch: &Path) -> Result<(Url, Self), BrowserError> {
        let mut tries_left = MOST_STARTS;
        loop {
            let mut process = Self::spawn(installed, scratch)
                .map_err(|error| BrowserError::new(format!("cannot start {}: {error}", installed.driver.display())))?;
            tries_left -= 1;
            match process.address().await {
                Ok(address) => return Ok((address, process)),
                Err(error) => {
                    let is_hung = matches!(process.child.try_wait(), Ok(None));
                    process.kill().await;
                    if is_hung || tries_left == 0 {
                        return Err(error);
                    }
                }
            }
        }
    }

    fn spawn(installed: &Installed, scratch: &Path) -> std::io::Result<Self> {
        let parent = if scratch.as_os_str().len() <= LONGEST_SCRATCH { scratch } else { Path::new("/tmp") };
        let temporary = tempfile::Builder::new().prefix("sitemend-").tempdir_in(parent)?;
        let log = temporary.path().join("driver.log");
        let output = File::create(&log)?;
        // Left to choose, chromedriver announces port 0 where there is no IPv6, as in most containers.
        let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port();
        let mut command = Command::new("/bin/sh");
        command.args(["-c", WATCHED, "sitemend-driver"]).arg(&installed.driver).arg(format!("--port={port}"));
        if is_firefox(&installed.browser) {
            command.arg("--websocket-port=0");
        }
        command.env("TMPDIR", temporary.path()).env("CHROME_CONFIG_HOME", temporary.path());
        command.stdin(Stdio::piped()).stdout(output.try_clone()?).stderr(output).process_group(0);
        let mut child = command.spawn()?;
        let group = child.id().and_then(|id| i32::try_from(id).ok()).ok_or(std::io::ErrorKind::NotFound)?;
        Ok(Self { _lifeline: child.stdin.take(), child, group: Pid::from_raw(group), log, temporary })
    }

    /// Waits for the driver to say that it listens.
    async fn address(&mut self) -> Result<Url, BrowserError> {
        let deadline = Instant::now() + START_LIMIT;
        loop {
            let ended = !matches!(self.child.try_wait(), Ok(None));
            let log = std::fs::read_to_string(&self.log).unwrap_or_default();
            if let Some(address) = log.split_inclusive('\n').find_map(announced_address) {
                return Ok(address);
            }
            if ended || Instant::now() > deadline {
                let said = log.lines().last().unwrap_or("it printed nothing");
                return Err(BrowserError::new(format!("the browser's driver did not start: {said}")));
            }
            sleep(Duration::from_millis(4)).await;
        }
    }

    pub async fn kill(&mut self) {
        let _ = killpg(self.group, Signal::SIGKILL);
        let _ = self.child.wait().await;
        // Browsers are not our children. Until they are gone they may write into the folder that is removed next.
        let deadline = Instant::now() + REAP_LIMIT;
        while std::fs::remove_dir_all(self.temporary.path()).is_err() && Instant::now() < deadline {
            if !self.temporary.path().exists() {
                break;
            }
            sleep(Duration::from_millis(10)).await;
        }
    }
}

fn announced_address(line: &str) -> Option<Url> {
    let line = line.strip_suffix('\n')?;
    let (_, port) = line.split_once("successfully on port ").or_else(|| line.split_once("Listening on 127.0.0.1:"))?;
    let port: u16 = port.trim().trim_end_matches('.').parse().ok()?;
    Url::parse(&format!("http://127.0.0.1:{port}/")).ok()
}
