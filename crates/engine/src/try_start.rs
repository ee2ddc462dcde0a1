//! Starts a site by settings that are not written yet, to see whether they work. It leaves no run behind.

use std::path::Path;
use std::time::Duration;

use sitemend_core::evidence::Status;
use sitemend_core::log::cause;
use sitemend_core::settings::Check;
use sitemend_sandbox::Instance;

use crate::checks::cases;
use crate::error::{Error, storage};
use crate::options::Options;
use crate::run::take_snapshot;
use crate::runner::TrialError;
use crate::site::Site;

const PAGE_TIMEOUT: Duration = Duration::from_secs(30);
/// Some servers print the error after they have replied.
const TIME_TO_LOG: Duration = Duration::from_millis(500);
const CHECK_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Trouble {
    pub why: String,
    pub log: String,
}

impl Trouble {
    pub fn is_of_install(&self) -> bool {
        self.why.starts_with("the install command")
    }

    /// Without the command that failed.
    pub fn cause(&self) -> &str {
        self.why.split_once(" exited with ").and_then(|(_, rest)| rest.split_once(": ")).map_or(&self.why, |own| own.1)
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Start {
    /// The machine lacks something, so the settings were not tried.
    NotTried(String),
    Failed(Trouble),
    /// It runs, and none of the pages opens.
    NoPage(Trouble),
    Opens {
        /// The first of the pages that does.
        page: String,
        /// Why the first check fails, if none of its tests passes. It then cannot tell a good patch from a bad one.
        idle_check: Option<String>,
    },
}

pub async fn try_start(
    folder: &Path,
    settings: &str,
    pages: &[String],
    options: &Options,
    progress: &(dyn Fn(&str) + Send + Sync),
) -> Result<Start, Error> {
    let _objects = options.home.hold_objects()?;
    let site = Site::with_settings(folder, settings)?;
    let cache = options.home.cache_folder();
    let scratch = std::fs::create_dir_all(&cache).and_then(|()| tempfile::tempdir_in(&cache));
    let scratch = scratch.map_err(storage("write into", &cache))?;
    let run = crate::new_run_id(jiff::Timestamp::now());
    let sandbox = options.sandbox_of(&site, run, options.site_environment(&site)?, scratch.path());
    let redactor = options.redactor();
    let trouble = |why: &str, log: &str| Trouble { why: redactor.text(why), log: redactor.text(log) };
    let start = async {
        let snapshot = take_snapshot(&site, options)?;
        sandbox.prepare(&snapshot, progress).await?;
        let instance = sandbox.start(&snapshot).await?;
        let page = match open_one_of(&instance, pages).await? {
            Ok(page) => page,
            Err(why) => return Ok(Start::NoPage(trouble(&why, &instance.log().await))),
        };
        drop(instance);
        let Some(check) = site.settings.acceptance.checks.first() else {
            return Ok(Start::Opens { page, idle_check: None });
        };
        progress(&format!("running {}", check.name));
        let ran = sandbox.check(&snapshot, &Check { timeout: CHECK_TIMEOUT, ..check.clone() }).await?;
        let tests = ran.junit.and_then(|xml| cases(&check.name, &xml).ok()).unwrap_or_default();
        let is_idle =
            ran.exit_code.is_some_and(|code| code != 0) && tests.iter().all(|test| test.status != Status::Passed);
        Ok(Start::Opens { page, idle_check: is_idle.then(|| redactor.text(cause(&ran.output).unwrap_or_default())) })
    };
    let started = options.interrupt.run_until_cancelled(Box::pin(start)).await;
    sandbox.close().await;
    Ok(match started.ok_or(Error::Interrupted)? {
        Ok(start) => start,
        Err(TrialError::DidNotStart { reason, log }) => Start::Failed(trouble(&reason, &log)),
        Err(TrialError::Input(error)) => Start::NotTried(error.to_string()),
        Err(TrialError::Broken { message, .. }) => Start::NotTried(message),
    })
}

async fn open_one_of(instance: &Instance, pages: &[String]) -> Result<Result<String, String>, TrialError> {
    let gateway = instance.gateway().await?;
    let own = gateway.url().origin();
    let within_the_site = reqwest::redirect::Policy::custom(move |hop| {
        if hop.url().origin() == own { reqwest::redirect::Policy::default().redirect(hop) } else { hop.stop() }
    });
    let client = reqwest::Client::builder().no_proxy().redirect(within_the_site).timeout(PAGE_TIMEOUT).build();
    let client = client.map_err(|error| TrialError::Broken { rule: "sandbox.failed", message: error.to_string() })?;
    let mut troubles = Vec::new();
    for page in pages {
        let url = format!("{}{page}", gateway.url().origin().ascii_serialization());
        match client.get(url).header("accept", "text/html").send().await.map(|reply| reply.status()) {
            Ok(status) if status.as_u16() < 400 => return Ok(Ok(page.clone())),
            // A page that crashes is the one to mend, and no reason to look for another.
            Ok(status) if status.is_server_error() => {
                tokio::time::sleep(TIME_TO_LOG).await;
                let log = instance.log().await;
                return Ok(Err(format!("{page} answers {status}: {}", cause(&log).unwrap_or("no log"))));
            }
            Ok(status) => troubles.push(format!("{page} answers {status}")),
            Err(error) if error.is_redirect() => troubles.push(format!("{page} redirects in a loop")),
            Err(_) => troubles.push(format!("{page} gives no answer")),
        }
    }
    Ok(Err(troubles.join(", and ")))
}
