//! What the user chose for a run. Nothing here can come from the site's folder.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures_util::future::BoxFuture;
use sitemend_core::digest::digest;
use sitemend_core::event::{Proposed, Shard};
use sitemend_core::evidence::JourneyResult;
use sitemend_core::input::{InputError, closest};
use sitemend_core::journey::{Journey, Values};
use sitemend_core::memory::Memory;
use sitemend_core::redact::Redactor;
use sitemend_core::settings::Check;
use sitemend_core::verdict::{CASE_SEPARATOR, Targets};
use sitemend_sandbox::{RegistryLogins, Sandbox, SandboxKind, SandboxOptions, Writable};
use tokio_util::sync::CancellationToken;
use url::Url;

use crate::home::Home;
use crate::journal::Listener;
use crate::site::Site;

/// Says whether a patch that has passed the gate may run. It can hold a patch back, and nothing else.
pub type Approver = Arc<dyn Fn(&Proposed) -> BoxFuture<'static, bool> + Send + Sync>;

#[derive(Clone)]
pub struct Options {
    pub home: Home,
    pub sandbox: SandboxKind,
    pub relay_image: Option<String>,
    pub registry_logins: RegistryLogins,
    pub browser: Option<PathBuf>,
    pub webdriver: Option<Url>,
    /// The name or address by which a remote browser reaches this machine.
    pub gateway_host: Option<String>,
    pub headed: bool,
    pub jobs: usize,
    pub writable: Writable,
    /// After a verified patch, edge cases of the mended journeys are run and offered.
    pub guards: bool,
    /// `${secret.NAME}` by NAME.
    pub secrets: BTreeMap<String, String>,
    /// Variables for the site, treated as secrets.
    pub site_variables: BTreeMap<String, String>,
    /// Other values to keep out of every output, such as the model's key.
    pub credentials: Vec<String>,
    /// The user's own files that a copy must not hold, such as the file that `site_variables` came from.
    pub private_files: Vec<PathBuf>,
    /// Other origins that pages may load from and submit to.
    pub allowed_origins: BTreeSet<String>,
    pub memory: Arc<dyn Memory>,
    /// The id that a queue has promised. The first run with these options takes it.
    pub promised_id: Option<String>,
    pub listener: Listener,
    /// Hears the same as `listener`, whichever door the run came through.
    pub tracer: Option<Listener>,
    pub approver: Option<Approver>,
    pub interrupt: CancellationToken,
}

impl Options {
    /// The site's variables, once every secret that the run needs is known to be there.
    pub(crate) fn site_environment(&self, site: &Site) -> Result<BTreeMap<String, String>, InputError> {
        let missing = |name: &str| {
            InputError::new(format!("the secret {name} has no value")).help(format!("set SITEMEND_SECRET_{name}"))
        };
        let is_missing = |name: &str| !self.secrets.contains_key(name);
        if let Some((name, location)) =
            site.journeys.iter().flat_map(Journey::secret_names).find(|(n, _)| is_missing(n))
        {
            return Err(missing(&name).at(location));
        }
        let written = &site.settings.site.env;
        if let Some(name) = written.values().flat_map(|text| text.secret_names()).find(|name| is_missing(name)) {
            return Err(missing(name));
        }
        let values = self.fresh_values();
        let resolved = written.iter().map(|(name, text)| (name.clone(), values.resolve(text)));
        Ok(resolved.chain(self.site_variables.clone()).collect())
    }

    pub(crate) fn sandbox_of(
        &self,
        site: &Site,
        run: String,
        env: BTreeMap<String, String>,
        scratch: &Path,
    ) -> Sandbox {
        Sandbox::new(SandboxOptions {
            kind: self.sandbox,
            run,
            site: site.settings.site.clone(),
            env,
            scratch: scratch.to_owned(),
            cache: self.home.cache_folder(),
            relay_image: self.relay_image.clone(),
            registry_logins: self.registry_logins,
            writable: self.writable.clone(),
        })
    }

    pub fn redactor(&self) -> Redactor {
        let secrets = self.secrets.values().chain(self.site_variables.values()).chain(&self.credentials);
        Redactor::new(secrets.map(String::as_str)).and_short(self.secrets.values().map(String::as_str))
    }

    pub(crate) fn listeners(&self) -> Listener {
        let all: Vec<Listener> = self.tracer.iter().chain([&self.listener]).cloned().collect();
        Arc::new(move |event, run| all.iter().for_each(|listener| listener(event, run)))
    }

    pub(crate) fn fresh_values(&self) -> Values {
        Values { unique: crate::home::random_word(10), secrets: self.secrets.clone() }
    }
}

/// The part of a suite that `test` runs.
#[derive(Debug, Clone, Default)]
pub struct Selection {
    /// Parts of names, in any letter case.
    pub names: Vec<String>,
    pub tags: Vec<String>,
    /// Slice K of N, from 1.
    pub shard: Option<(usize, usize)>,
}

impl Selection {
    pub(crate) fn narrow(&self, site: &mut Site) -> Result<Option<Shard>, InputError> {
        let fits = |name: &str, tags: &[String]| {
            let named = self.names.iter().any(|part| name.to_lowercase().contains(&part.to_lowercase()));
            let tagged = self.tags.iter().any(|wanted| tags.iter().any(|tag| tag.eq_ignore_ascii_case(wanted)));
            (named || self.names.is_empty()) && (tagged || self.tags.is_empty())
        };
        let checks: &mut Vec<Check> = &mut site.settings.acceptance.checks;
        site.journeys.retain(|journey| fits(&journey.name, &journey.tags));
        checks.retain(|check| fits(&check.name, &[]));
        site.settings.acceptance.suites.retain(|_| self.tags.is_empty());
        for suite in site.settings.acceptance.suites.iter_mut().filter(|suite| !fits(&suite.name, &[])) {
            let prefix = format!("{}{CASE_SEPARATOR}", suite.name);
            suite.only = self.names.iter().map(|name| name.strip_prefix(&prefix).unwrap_or(name).to_owned()).collect();
        }
        if site.names().next().is_none() {
            return Err(InputError::new("no journey fits the given names and tags"));
        }
        let Some((slice, slices)) = self.shard else { return Ok(None) };
        let suite = digest(site.names().collect::<Vec<_>>().join("\n"));
        let mut turns = (1..=slices).cycle();
        site.journeys.retain(|_| turns.next() == Some(slice));
        site.settings.acceptance.checks.retain(|_| turns.next() == Some(slice));
        site.settings.acceptance.suites.retain(|_| turns.next() == Some(slice));
        Ok(Some(Shard { slice, slices, suite }))
    }
}

/// The targets as the suite spells them.
pub(crate) fn resolve_targets(site: &Site, typed: &[String]) -> Result<Vec<String>, InputError> {
    let checks = || site.settings.acceptance.checks.iter().map(|check| check.name.as_str());
    let names = || site.names();
    let resolve = |typed: &String| {
        let is_case = checks().any(|check| typed.starts_with(&format!("{check}{CASE_SEPARATOR}")));
        if is_case || names().any(|name| name == typed) {
            return Ok(typed.clone());
        }
        let lower = typed.trim().to_lowercase();
        // A suite's tests are known only once it has run.
        let of_a_suite = (!site.settings.acceptance.suites.is_empty()).then_some(typed.trim());
        names().find(|name| name.to_lowercase() == lower).or(of_a_suite).map(str::to_owned).ok_or_else(|| {
            let error = InputError::new(format!("--target: no journey or check is called \"{typed}\""));
            match closest(typed, names()).or_else(|| names().find(|name| name.to_lowercase().contains(&lower))) {
                Some(name) => error.help(format!("did you mean \"{name}\"?")),
                None => error,
            }
        })
    };
    typed.iter().map(resolve).collect()
}

/// Those that [`resolve_targets`] took for a suite's tests. With no such test, nothing would have to be mended.
pub(crate) fn refuse_unknown_targets(
    site: &Site,
    targets: Targets,
    results: &[JourneyResult],
) -> Result<(), InputError> {
    let names = || results.iter().map(|result| result.name.as_str());
    let is_unknown = |target: &&String| !names().any(|name| Targets(std::slice::from_ref(target)).include(name));
    let Some(typed) = targets.0.iter().find(is_unknown).filter(|_| !site.settings.acceptance.suites.is_empty()) else {
        return Ok(());
    };
    let error = InputError::new(format!("--target: no journey, test or check is called \"{typed}\""));
    match names().find(|name| name.to_lowercase().contains(&typed.to_lowercase())).or_else(|| closest(typed, names())) {
        Some(name) => Err(error.help(format!("did you mean \"{name}\"?"))),
        None => Err(error),
    }
}
