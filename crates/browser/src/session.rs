//! One browser, which runs journeys one after another.

use std::path::Path;
use std::time::Duration;

use fantoccini::Client;
use serde_json::Value;
use sitemend_core::evidence::{JourneyResult, Status};
use tokio::time::timeout;
use url::Url;

use crate::run::Runner;
use crate::staging::Staging;
use crate::watch::Watch;
use crate::wire::{Bidi, DevTools, Wire};
use crate::{BrowserError, JourneyRun};

const ANSWER_LIMIT: Duration = Duration::from_secs(15);
/// For each address of the browser's socket.
const CONNECT_LIMIT: Duration = Duration::from_secs(30);
const CLOSE_LIMIT: Duration = Duration::from_secs(5);

pub struct Session {
    client: Client,
    wire: Box<dyn Wire>,
    watch: Watch,
    version: String,
    staging: Staging,
    /// Why it can run no more journeys.
    broken: Option<BrowserError>,
}

impl Session {
    /// `remote` is the address of a driver that we did not start. `scratch` is a folder that the browser can read, if
    /// it seems to be on this machine.
    pub(crate) async fn attach(
        client: Client,
        remote: Option<&Url>,
        scratch: Option<&Path>,
    ) -> Result<Self, BrowserError> {
        let granted = Value::Object(client.capabilities().cloned().unwrap_or_default());
        let watch = Watch::default();
        let connected = timeout(CONNECT_LIMIT * 3, connect(&granted, remote, &watch)).await;
        match connected.unwrap_or_else(|_| Err(BrowserError::new("the browser started but does not answer"))) {
            Ok(wire) => {
                let words = ["browserName", "browserVersion"].map(|key| granted[key].as_str().unwrap_or("unknown"));
                // A driver on loopback may be in a container, or at the end of a tunnel.
                let scratch = scratch.filter(|_| remote.is_none() || !takes_uploads(&granted));
                let staging =
                    scratch.map_or_else(|| Staging::Remote(client.clone()), |folder| Staging::Here(folder.to_owned()));
                Ok(Self { client, wire, watch, version: words.join(" "), staging, broken: None })
            }
            Err(error) => {
                end(client).await;
                Err(error)
            }
        }
    }

    /// Its name and version.
    pub fn browser_version(&self) -> &str {
        &self.version
    }

    /// The origin on which the next journey could [go on](JourneyRun::resumes) from the last.
    pub fn resumable_origin(&self) -> Option<String> {
        self.wire.resumable_origin()
    }

    /// The result is passed, failed or errored; only repeating a failure can show it to be flaky.
    pub async fn run(&mut self, run: JourneyRun<'_>) -> JourneyResult {
        if let Some(error) = &self.broken {
            return errored(run.journey.name.clone(), error);
        }
        let stays = run.part.is_some();
        let result = Runner::new(run, self.wire.as_ref(), &self.watch, &self.staging).run().await;
        if stays && result.status == Status::Passed {
            return result;
        }
        // Steps bypass the driver, and to them a frozen browser looks like a frozen page.
        self.broken = self.check_health().await.err();
        if let Some(error) = &self.broken {
            return JourneyResult {
                test: None,
                duration_ms: result.duration_ms,
                steps: result.steps,
                ..errored(result.name, error)
            };
        }
        if !stays {
            self.leave().await;
        }
        result
    }

    /// Ends a journey, or a visit of several [parts](crate::Part).
    pub async fn leave(&mut self) {
        self.watch.send_modify(|state| state.policy = None);
        // If this does not finish, the next journey gets a new context.
        let _ = timeout(ANSWER_LIMIT, self.wire.end()).await;
    }

    pub async fn close(self) {
        if self.broken.is_some() {
            // It would not answer; stopping the driver ends it.
            return;
        }
        let _ = timeout(CLOSE_LIMIT, self.wire.quit()).await;
        end(self.client).await;
    }

    async fn check_health(&self) -> Result<(), BrowserError> {
        let (driver, browser) =
            tokio::join!(timeout(ANSWER_LIMIT, self.client.get_timeouts()), timeout(ANSWER_LIMIT, self.wire.ping()));
        match (driver, browser) {
            (Ok(Ok(_)), Ok(Ok(()))) => Ok(()),
            (Ok(Ok(_)), _) => Err(BrowserError::new("the browser has died or stopped answering")),
            _ => Err(BrowserError::new("the browser's driver has died or stopped answering")),
        }
    }
}

fn errored(name: String, error: &BrowserError) -> JourneyResult {
    let message = Some(error.message.clone());
    JourneyResult::new(name, Status::Errored, message)
}

pub(crate) async fn end(client: Client) {
    let _ = timeout(CLOSE_LIMIT, client.close()).await;
}

/// Only geckodriver with no Grid in front of it lacks the command.
fn takes_uploads(granted: &Value) -> bool {
    let has = |vendor| granted.as_object().into_iter().flatten().any(|(key, _)| key.starts_with(vendor));
    has("se:") || !has("moz:")
}

/// A remote browser's DevTools address is one on its own machine, so it is of no use here.
async fn connect(granted: &Value, remote: Option<&Url>, watch: &Watch) -> Result<Box<dyn Wire>, BrowserError> {
    if let Some(address) = granted["goog:chromeOptions"]["debuggerAddress"].as_str().filter(|_| remote.is_none()) {
        return Ok(Box::new(DevTools::connect(address, watch.clone()).await?));
    }
    let Some(announced) = granted["webSocketUrl"].as_str().and_then(|address| Url::parse(address).ok()) else {
        return Err(BrowserError::new("the driver does not offer WebDriver BiDi")
            .with_help("use a current chromedriver, geckodriver or Selenium Grid"));
    };
    // A Grid in a container announces the container's own address. It also takes the socket where it takes commands.
    let beside_driver = remote.and_then(|driver| {
        let mut address = driver.join(announced.path()).ok()?;
        address.set_scheme("ws").ok()?;
        address.set_query(announced.query());
        Some(address).filter(|address| address.origin() != announced.origin())
    });
    let mut failures = Vec::new();
    for address in beside_driver.iter().chain([&announced]) {
        let cause = match timeout(CONNECT_LIMIT, Bidi::connect(address.as_str(), watch.clone())).await {
            Ok(Ok(bidi)) => return Ok(Box::new(bidi)),
            Ok(Err(error)) => error.message,
            Err(_) => "no answer".to_owned(),
        };
        failures.push(format!("{} ({cause})", address.origin().ascii_serialization()));
    }
    let error = BrowserError::new(format!("the browser's WebSocket did not open at {}", failures.join(" or ")));
    Err(match remote {
        Some(_) => error.with_help("let WebSockets through to the driver, or set a Grid node's SE_NODE_GRID_URL"),
        None => error,
    })
}
