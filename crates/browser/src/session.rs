//! One browser, which runs journeys one after another.

use std::path::Path;
use std::time::Duration;

use fantoccini::Client;
use serde_json::Value;
use sitemend_core::evidence::{JourneyResult, Status};
use tokio::time::timeout;

use crate::run::Runner;
use crate::staging::Staging;
use crate::watch::Watch;
use crate::wire::{Bidi, DevTools, Wire};
use crate::{BrowserError, JourneyRun};

const ANSWER_LIMIT: Duration = Duration::from_secs(15);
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
    /// `scratch` is a folder that the browser can read, if it is on this machine.
    pub(crate) async fn attach(client: Client, local: bool, scratch: Option<&Path>) -> Result<Self, BrowserError> {
        let granted = Value::Object(client.capabilities().cloned().unwrap_or_default());
        let watch = Watch::default();
        let connected = timeout(ANSWER_LIMIT * 2, connect(&granted, local, &watch)).await;
        match connected.unwrap_or_else(|_| Err(BrowserError::new("the browser started but does not answer"))) {
            Ok(wire) => {
                let words = ["browserName", "browserVersion"].map(|key| granted[key].as_str().unwrap_or("unknown"));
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
        let result = Runner::new(run, self.wire.as_ref(), &self.watch, &self.staging).run().await;
        // Steps bypass the driver, and to them a frozen browser looks like a frozen page.
        self.broken = self.check_health().await.err();
        if let Some(error) = &self.broken {
            return JourneyResult {
                duration_ms: result.duration_ms,
                steps: result.steps,
                ..errored(result.name, error)
            };
        }
        // If this does not finish, the next journey gets a new context.
        let _ = timeout(ANSWER_LIMIT, self.wire.end()).await;
        result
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
    JourneyResult { name, status: Status::Errored, message, duration_ms: 0, steps: Vec::new(), failure: None }
}

pub(crate) async fn end(client: Client) {
    let _ = timeout(CLOSE_LIMIT, client.close()).await;
}

/// A remote browser's DevTools address is one on its own machine, so it is of no use here.
async fn connect(granted: &Value, local: bool, watch: &Watch) -> Result<Box<dyn Wire>, BrowserError> {
    if let Some(address) = granted["goog:chromeOptions"]["debuggerAddress"].as_str().filter(|_| local) {
        return Ok(Box::new(DevTools::connect(address, watch.clone()).await?));
    }
    match granted["webSocketUrl"].as_str() {
        Some(address) => Ok(Box::new(Bidi::connect(address, watch.clone()).await?)),
        None => Err(BrowserError::new("the driver does not offer WebDriver BiDi")
            .with_help("use a current chromedriver, geckodriver or Selenium Grid")),
    }
}
