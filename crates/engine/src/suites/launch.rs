//! Runs a suite's command once: in a sandbox of its own, against a fresh copy, through a gateway.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use sitemend_core::address::is_loopback;
use sitemend_core::evidence::JourneyResult;
use sitemend_core::language::Language;
use sitemend_core::manifest::Entry;
use sitemend_core::pattern;
use sitemend_core::settings::{Image, Limits, SiteSettings, Suite};
use sitemend_core::suite::Log;
use sitemend_sandbox::{Health, Sandbox, SandboxKind, SandboxOptions, Snapshot, SuiteJob};
use url::Url;

use super::results::{Ran, results};
use crate::runner::{TrialError, TrialRunner};
use crate::trial::Subject;

const FOLDER: &str = ".sitemend-suite";
const LOG_FILE: &str = ".sitemend-suite/log.jsonl";
const ADAPTERS: [(&str, &str); 5] = [
    ("preload.cjs", include_str!("adapters/preload.cjs")),
    ("configuration.cjs", include_str!("adapters/configuration.cjs")),
    ("recorder.cjs", include_str!("adapters/recorder.cjs")),
    ("reporter.cjs", include_str!("adapters/reporter.cjs")),
    ("sitemend_pytest.py", include_str!("adapters/sitemend_pytest.py")),
];
/// A runner with a browser for each of its workers needs more than a site does.
const LIMITS: Limits = Limits { memory_mb: 4096, cpus: 8.0, processes: 4096 };
const LARGEST_PAGE_BYTES: u64 = 1 << 20;

/// Each with the files that it was prepared from.
#[derive(Default)]
pub(crate) struct SuiteSandboxes(Mutex<Vec<(Snapshot, Arc<Sandbox>)>>);

impl SuiteSandboxes {
    pub async fn close(&self) {
        let all = std::mem::take(&mut *self.0.lock());
        futures_util::future::join_all(all.iter().map(|(_, sandbox)| sandbox.close())).await;
    }
}

/// One result for each test that ran. `files` holds the tests.
pub(crate) async fn run_once(
    runner: &TrialRunner<'_>,
    suite: &Suite,
    files: &Snapshot,
    subject: Subject<'_>,
) -> Result<Vec<JourneyResult>, TrialError> {
    let (sandbox, instance) = tokio::try_join!(sandbox(runner, suite, files), runner.start(subject.snapshot))?;
    let gateway = instance.gateway().await?;
    gateway.act_as_proxy(reachable_origins(runner, files, subject));
    let address = gateway.url().origin().ascii_serialization();
    let is_ours = !runner.baseline_origins().is_public_only;
    let folder = runner.journal.read(|run| PathBuf::from(&run.heading.folder));
    let job = SuiteJob {
        suite,
        gateway: &gateway,
        set_variables: &|copy, env| set_variables(runner, suite, &address, copy, env),
        log_file: LOG_FILE,
        site_folder: is_ours.then_some(folder.as_path()),
    };
    let (output, log) = sandbox.run_suite(&with_adapters(runner, files)?, job).await?;
    let stopped = match instance.health().await? {
        Health::Running => None,
        Health::Exited { reason } => Some(reason),
    };
    let traffic = gateway.traffic().read(|all| all.iter().filter(|exchange| !exchange.is_asset()).cloned().collect());
    let ran =
        Ran { suite, files, output, log: Log::parse(&log), traffic, refused_hosts: gateway.refused_hosts(), stopped };
    drop(gateway);
    instance.stop_and_wait().await;
    results(runner, ran)
}

async fn sandbox(runner: &TrialRunner<'_>, suite: &Suite, files: &Snapshot) -> Result<Arc<Sandbox>, TrialError> {
    let options = runner.sandbox_for(files).options();
    let has_own_install = suite.image.is_some() || !suite.install.is_empty();
    let site = SiteSettings {
        image: suite.image.clone().map(Image::Named).or(options.site.image.clone()),
        install: if has_own_install { &suite.install } else { &options.site.install }.clone(),
        limits: LIMITS,
        ..SiteSettings::default()
    };
    let sandbox = {
        let mut all = runner.suite_sandboxes.0.lock();
        let fits = |(own, sandbox): &&(Snapshot, Arc<Sandbox>)| {
            (&sandbox.options().site, &sandbox.options().env) == (&site, &options.env)
                && (own.is(files) || sandbox.is_built_alike(own, files))
        };
        if let Some((_, sandbox)) = all.iter().find(fits) {
            return Ok(sandbox.clone());
        }
        let sandbox = Arc::new(Sandbox::new(SandboxOptions { site, ..options.clone() }));
        all.push((files.clone(), sandbox.clone()));
        sandbox
    };
    sandbox.prepare(files, &|message| runner.journal.progress(message)).await?;
    Ok(sandbox)
}

fn with_adapters(runner: &TrialRunner, files: &Snapshot) -> Result<Snapshot, TrialError> {
    let (home, mut manifest) = (&runner.options.home, files.manifest().clone());
    // A log that came with the site would pass for the runner's.
    manifest.0.retain(|path, _| !path.starts_with(FOLDER));
    for (name, text) in ADAPTERS {
        let entry = Entry::File { hash: home.put(text.as_bytes())?, size: text.len() as u64, mode: 0o644 };
        manifest.0.insert(format!("{FOLDER}/{name}"), entry);
    }
    Ok(Snapshot::from_manifest(&home.store, manifest))
}

fn set_variables(runner: &TrialRunner, suite: &Suite, gateway: &str, copy: &str, env: &mut BTreeMap<String, String>) {
    let mut prepend = |name: &str, value: String, separator: &str| {
        let rest = env.get(name).map(|rest| format!("{separator}{rest}")).unwrap_or_default();
        env.insert(name.to_owned(), value + &rest);
    };
    prepend(
        "NODE_OPTIONS",
        format!("--require {}", serde_json::Value::from(format!("{copy}/{FOLDER}/preload.cjs"))),
        " ",
    );
    prepend("PYTHONPATH", format!("{copy}/{FOLDER}"), ":");
    prepend("PYTEST_PLUGINS", "sitemend_pytest".to_owned(), ",");
    let addresses = ["BASE_URL", "PLAYWRIGHT_TEST_BASE_URL", "PYTEST_BASE_URL", "CYPRESS_BASE_URL", "SITEMEND_GATEWAY"];
    env.extend(addresses.map(|name| (name.to_owned(), gateway.to_owned())));
    let own = [
        ("SITEMEND_SUITE_ROOT", copy.to_owned()),
        ("SITEMEND_SUITE_LOG", format!("{copy}/{LOG_FILE}")),
        ("SITEMEND_SUITE_ONLY", serde_json::json!(suite.only).to_string()),
        // Or `npx` would go looking for a runner that is missing.
        ("npm_config_offline", "true".to_owned()),
        ("npm_config_update_notifier", "false".to_owned()),
    ];
    env.extend(own.map(|(name, value)| (name.to_owned(), value)));
    if runner.options.sandbox == SandboxKind::Local {
        for (name, path) in installed_browsers(runner) {
            env.entry(name.to_owned()).or_insert(path.to_string_lossy().into_owned());
        }
    }
}

/// The local sandbox has a home of its own, in which runners would not find what the user has installed.
fn installed_browsers(runner: &TrialRunner) -> Vec<(&'static str, PathBuf)> {
    let home = std::env::home_dir().unwrap_or_default();
    let caches = std::env::var_os("XDG_CACHE_HOME")
        .map(PathBuf::from)
        .into_iter()
        .chain([home.join(".cache"), home.join("Library/Caches")]);
    let cached = |variable: &'static str, folder: &str| {
        let usual = || caches.clone().map(|cache| cache.join(folder)).find(|path| path.is_dir());
        Some((variable, std::env::var_os(variable).map(PathBuf::from).or_else(usual)?))
    };
    let ours = sitemend_browser::find(runner.options.browser.as_deref(), false).ok();
    let ours = ours
        .map(|found| ("SITEMEND_SUITE_BROWSER", found.browser))
        .filter(|(_, path)| !path.to_string_lossy().contains("firefox"));
    [cached("PLAYWRIGHT_BROWSERS_PATH", "ms-playwright"), cached("CYPRESS_CACHE_FOLDER", "Cypress"), ours]
        .into_iter()
        .flatten()
        .collect()
}

/// Those that the user allows, and those from which the site's pages take scripts and styles. A proxy cannot tell a load
/// from a submission, so any other might be live data.
fn reachable_origins(runner: &TrialRunner, files: &Snapshot, subject: Subject) -> BTreeSet<String> {
    let mut origins = runner.options.allowed_origins.clone();
    let is_a_page = |(path, entry): &(&String, &Entry)| {
        matches!(entry, Entry::File { size: ..=LARGEST_PAGE_BYTES, .. }) && Language::of(path).holds_pages()
    };
    for (path, _) in files.manifest().0.iter().filter(is_a_page).filter(|_| !subject.origins.is_public_only) {
        let text = String::from_utf8_lossy(&files.read(path).unwrap_or_default()).into_owned();
        let tags = pattern!(r"(?i)<script\s[^>]*>|<link\s[^>]*stylesheet[^>]*>").find_iter(&text);
        let hosts = tags
            .filter_map(|tag| pattern!(r#"(?i)(?:src|href)=["']?(?:https:)?//([a-z0-9.-]+)/"#).captures(tag.as_str()));
        let urls = hosts.filter_map(|host| Url::parse(&format!("https://{}", &host[1])).ok());
        origins.extend(urls.filter(|url| !is_loopback(url)).map(|url| url.origin().ascii_serialization()));
    }
    origins
}
