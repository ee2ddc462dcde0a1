//! `sitemend doctor`: tries each part for real, and says how to mend what fails.

use console::style;
use schemars::JsonSchema;
use serde::Serialize;
use sitemend_browser::{BrowserError, BrowserOptions, Driver};
use sitemend_core::settings::SETTINGS_FILE;
use sitemend_engine::{Home, Site};
use sitemend_report::terminal::safe;

use crate::arguments::{ModelFlags, SiteArgument};
use crate::context::{Context, variable};
use crate::reply::{Exit, Failure, Reply, to_stderr};

#[derive(clap::Args)]
pub struct Doctor {
    #[command(flatten)]
    site: SiteArgument,
    /// If no browser opens, fetch one and its driver from Chrome for Testing into the cache
    #[arg(long)]
    fetch_browser: bool,
    #[command(flatten)]
    model: ModelFlags,
}

/// What `doctor` prints.
#[derive(Serialize, JsonSchema)]
pub struct Diagnoses {
    ok: bool,
    checks: Vec<Diagnosis>,
}

#[derive(Serialize, JsonSchema)]
struct Diagnosis {
    /// `site`, `browser`, `driver`, `engine`, `image`, `relay`, `memory` or `model`.
    name: &'static str,
    ok: bool,
    detail: String,
    /// How to mend it.
    help: Option<String>,
}

impl Diagnosis {
    fn of(name: &'static str, found: Result<String, (String, Option<String>)>) -> Self {
        match found {
            Ok(detail) => Self { name, ok: true, detail, help: None },
            Err((detail, help)) => Self { name, ok: false, detail, help },
        }
    }

    fn line(&self) -> String {
        let mark = if self.ok { style("✓").green() } else { style("✗").red() };
        let help = self.help.iter().map(|help| format!("{:11}{}\n", "", style(safe(help)).cyan()));
        format!(
            "{mark} {} {}\n{}",
            style(format!("{:8}", self.name)).bold(),
            safe(&self.detail),
            help.collect::<String>()
        )
    }
}

impl Doctor {
    pub async fn run(self, context: &Context) -> Result<Reply, Failure> {
        let home = context.home()?;
        let folder = &self.site.site;
        // With no site at hand, the machine is still worth checking.
        let site = (folder.as_os_str() != "." || folder.join(SETTINGS_FILE).exists()).then(|| Site::load(folder));
        let settings = site.iter().flatten().next().map(|site| &site.settings.site);
        let relay_image = variable("SITEMEND_RELAY_IMAGE");
        let others = context.unless_interrupted(async {
            let sandbox = sitemend_sandbox::diagnose(context.sandbox(), settings, relay_image.as_deref());
            tokio::join!(sandbox, memory(context, &home), model(&self.model))
        });
        let (browser, others) = tokio::join!(browser(context), others);
        let needs_one = self.fetch_browser && browser.iter().any(|check| !check.ok);
        let browser = if needs_one { fetch_browser(context).await? } else { browser };
        let (sandbox, memory, model) = others?;

        let site = site.as_ref().map(|site| match site {
            Ok(site) => {
                let suites =
                    site.settings.acceptance.suites.iter().map(|suite| format!(" and the suite `{}`", suite.name));
                Ok(format!(
                    "{}, with {} journeys{}",
                    site.settings.site.name,
                    site.journeys.len(),
                    suites.collect::<String>()
                ))
            }
            Err(error) => Err((error.to_string(), None)),
        });
        let mut checks: Vec<Diagnosis> =
            site.map(|site| Diagnosis::of("site", site)).into_iter().chain(browser).collect();
        checks.extend(sandbox.into_iter().map(|d| Diagnosis {
            name: d.name,
            ok: d.ok,
            detail: d.detail,
            help: d.help,
        }));
        checks.extend([memory, model]);
        let (ok, text) = (checks.iter().all(|check| check.ok), checks.iter().map(Diagnosis::line).collect());
        Ok(Reply {
            exit: if ok { Exit::Success } else { Exit::Negative },
            ..Reply::new(Diagnoses { ok, checks }, text)
        })
    }
}

async fn fetch_browser(context: &Context) -> Result<Vec<Diagnosis>, Failure> {
    let index = variable("SITEMEND_BROWSER_INDEX").unwrap_or_else(|| sitemend_browser::CHROME_FOR_TESTING.to_owned());
    to_stderr("fetching Chrome for Testing\n");
    Ok(match context.unless_interrupted(sitemend_browser::fetch(&index)).await? {
        Ok(_) => browser(context).await,
        Err(error) => vec![Diagnosis::of("browser", Err((error.message, error.help)))],
    })
}

async fn browser(context: &Context) -> Vec<Diagnosis> {
    let trouble = |error: BrowserError| (error.message, error.help);
    let common = &context.common;
    let (browser, driver) = match (&common.webdriver, sitemend_browser::find(common.browser.as_deref(), false)) {
        (Some(url), _) => ("the remote driver's".to_owned(), url.origin().ascii_serialization()),
        (None, Ok(installed)) => (installed.browser.display().to_string(), installed.driver.display().to_string()),
        (None, Err(error)) => return vec![Diagnosis::of("browser", Err(trouble(error)))],
    };
    let opened = async {
        let scratch = tempfile::tempdir().map_err(|cause| (format!("no temporary folder: {cause}"), None))?;
        let (binary, webdriver) = (common.browser.clone(), common.webdriver.clone());
        let options =
            BrowserOptions { binary, webdriver, scratch: scratch.path().to_owned(), ..BrowserOptions::default() };
        let started = Driver::start(&options).await.map_err(trouble)?;
        let version = match started.session().await {
            Ok(session) => {
                let version = session.browser_version().to_owned();
                session.close().await;
                Ok(format!("{driver} opened {version}"))
            }
            Err(error) => Err(trouble(error)),
        };
        started.stop().await;
        version
    };
    vec![Diagnosis::of("browser", Ok(browser)), Diagnosis::of("driver", opened.await)]
}

async fn memory(context: &Context, home: &Home) -> Diagnosis {
    let (place, help) = match &context.common.memory {
        Some(_) => {
            ("the server".to_owned(), "check --memory, SITEMEND_MEMORY_USER and SITEMEND_MEMORY_PASSWORD".to_owned())
        }
        None => (
            home.memory_folder().display().to_string(),
            "`sitemend memory rebuild` makes it anew from the runs".to_owned(),
        ),
    };
    let counted = context.memory(home).count().await;
    Diagnosis::of(
        "memory",
        counted.map(|count| format!("{count} attempts in {place}")).map_err(|error| (error.0, Some(help))),
    )
}

async fn model(flags: &ModelFlags) -> Diagnosis {
    let found = match flags.model() {
        Ok(None) => Ok("none is set up, so `repair` uses memory and rules; --model PROVIDER:NAME adds one".to_owned()),
        Ok(Some(mut model)) => {
            model.probe().await.map_err(|why| (why, Some("check --model, --model-url and the key".to_owned())))
        }
        Err(error) => Err((error.message, error.help)),
    };
    Diagnosis::of("model", found)
}
