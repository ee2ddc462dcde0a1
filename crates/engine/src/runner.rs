//! What every trial of one run shares: the prepared sandbox, the browser's driver and the journal.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::OnceLock;

use sitemend_browser::{BrowserError, BrowserOptions, Driver, Origins};
use sitemend_core::input::InputError;
use sitemend_core::outcome::Outcome;
use sitemend_core::redact::Redactor;
use sitemend_core::verdict::Judgement;
use sitemend_sandbox::{Sandbox, SandboxError, Snapshot};
use url::Url;

use crate::browsers::IdleBrowsers;
use crate::journal::Journal;
use crate::options::Options;
use crate::site::Site;
use crate::spares::Spares;
use crate::suites::SuiteSandboxes;

const LONGEST_CAUSE: usize = 400;

pub(crate) struct TrialRunner<'a> {
    pub site: &'a Site,
    pub options: &'a Options,
    pub journal: &'a Journal,
    pub redactor: &'a Redactor,
    pub sandbox: Sandbox,
    /// A trusted candidate that is built otherwise than the baseline, with its own sandbox.
    pub candidate_sandbox: OnceLock<(Snapshot, Sandbox)>,
    pub suite_sandboxes: SuiteSandboxes,
    pub browser_version: OnceLock<String>,
    /// A site that is already up, in place of the sandbox.
    pub external: Option<Url>,
    pub spares: Spares,
    pub idle_browsers: IdleBrowsers,
    browser: BrowserOptions,
    driver: tokio::sync::OnceCell<Driver>,
}

/// Why a trial gave no results.
#[derive(Debug)]
pub(crate) enum TrialError {
    Input(InputError),
    DidNotStart {
        reason: String,
        log: String,
    },
    /// The browser, the engine or the disk failed; it says nothing about the site.
    Broken {
        rule: &'static str,
        message: String,
    },
}

impl<'a> TrialRunner<'a> {
    pub fn new(
        site: &'a Site,
        options: &'a Options,
        journal: &'a Journal,
        redactor: &'a Redactor,
        env: BTreeMap<String, String>,
        scratch: &Path,
    ) -> Self {
        let sandbox = options.sandbox_of(site, journal.read(|run| run.heading.run.clone()), env, scratch);
        let browser = BrowserOptions {
            binary: options.browser.clone(),
            webdriver: options.webdriver.clone(),
            gateway_host: options.gateway_host.clone(),
            headed: options.headed,
            scratch: scratch.to_owned(),
        };
        let (driver, browser_version) = (tokio::sync::OnceCell::new(), OnceLock::new());
        Self {
            site,
            options,
            journal,
            redactor,
            sandbox,
            candidate_sandbox: OnceLock::new(),
            suite_sandboxes: SuiteSandboxes::default(),
            browser_version,
            external: None,
            spares: Spares::default(),
            idle_browsers: IdleBrowsers::default(),
            browser,
            driver,
        }
    }

    /// Readies the image and the driver side by side.
    pub async fn prepare(&self, baseline: &Snapshot) -> Result<(), TrialError> {
        let sandbox = async {
            if self.external.is_some() {
                return Ok(());
            }
            self.sandbox.prepare(baseline, &|message| self.journal.progress(message)).await
        };
        let driver = async { if self.site.journeys.is_empty() { Ok(()) } else { self.driver().await.map(drop) } };
        let (sandbox, driver) = tokio::join!(sandbox, driver);
        sandbox?;
        driver
    }

    /// The site as its owner has it may load from anywhere, unless it is a stranger's.
    pub fn baseline_origins(&self) -> Origins {
        let is_public_only = self.site.is_foreign || self.site.folder.starts_with(self.options.home.uploads_folder());
        Origins { load: None, submit: self.options.allowed_origins.clone(), is_public_only, ..Origins::default() }
    }

    pub async fn driver(&self) -> Result<&Driver, TrialError> {
        Ok(self.driver.get_or_try_init(|| Driver::start(&self.browser)).await?)
    }

    pub async fn close(&self) {
        let driver = async {
            if let Some(driver) = self.driver.get() {
                driver.stop().await;
            }
        };
        let candidate = async {
            if let Some((_, sandbox)) = self.candidate_sandbox.get() {
                sandbox.close().await;
            }
        };
        tokio::join!(driver, self.sandbox.close(), candidate, self.suite_sandboxes.close());
    }
}

impl TrialError {
    pub fn inconclusive(self) -> Judgement {
        let (rule, message) = match self {
            Self::Input(error) => ("sandbox.failed", error.to_string()),
            Self::DidNotStart { reason, .. } => ("baseline.did_not_start", format!("The site did not start: {reason}")),
            Self::Broken { rule, message } => (rule, message),
        };
        Judgement::new(Outcome::Inconclusive, rule, message)
    }

    /// For settings, journeys or suites that were sound before a patch.
    pub fn of_a_patch(self) -> Self {
        match self {
            Self::Input(error) => Self::DidNotStart { reason: error.to_string(), log: String::new() },
            other => other,
        }
    }

    /// For a version of the site that has started before.
    pub fn after_a_start(self) -> Self {
        match self {
            Self::DidNotStart { reason, .. } => {
                Self::broken("sandbox.failed", format!("The site started once but not again: {reason}"), None)
            }
            other => other,
        }
    }

    fn broken(rule: &'static str, message: String, help: Option<String>) -> Self {
        Self::Broken { rule, message: help.map_or(message.clone(), |help| format!("{message} ({help})")) }
    }
}

impl From<SandboxError> for TrialError {
    fn from(error: SandboxError) -> Self {
        match error {
            SandboxError::Input(error) => Self::Input(error),
            SandboxError::DidNotStart { reason, log } => {
                // Whole or not at all, since half a secret would not be redacted.
                let cause = sitemend_core::log::cause(&log).filter(|cause| cause.len() <= LONGEST_CAUSE);
                let reason = match cause {
                    Some(cause) if reason.contains("did not answer") => format!("{reason}; it printed: {cause}"),
                    Some(cause) if !reason.contains(cause) => format!("{reason}: {cause}"),
                    _ => reason,
                };
                Self::DidNotStart { reason, log }
            }
            SandboxError::Engine { message, help } => Self::broken("sandbox.failed", message, help),
        }
    }
}

impl From<BrowserError> for TrialError {
    fn from(error: BrowserError) -> Self {
        Self::broken("browser.failed", error.message, error.help)
    }
}

impl From<TrialError> for crate::Error {
    fn from(error: TrialError) -> Self {
        match error {
            TrialError::Input(error) => Self::Input(error),
            TrialError::DidNotStart { reason: message, .. } | TrialError::Broken { message, .. } => {
                Self::Storage { doing: "cannot go on".to_owned(), cause: std::io::Error::other(message) }
            }
        }
    }
}

impl From<crate::Error> for TrialError {
    fn from(error: crate::Error) -> Self {
        match error {
            crate::Error::Input(error) => Self::Input(error),
            _ => Self::broken("storage.failed", error.to_string(), None),
        }
    }
}
