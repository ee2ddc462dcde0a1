//! Builds a Dockerfile: by BuildKit where Docker's buildx plug-in is installed, and otherwise by the classic builder.

use std::collections::HashMap;
use std::fs::File;
use std::path::Path;
use std::process::Stdio;

use bollard::errors::Error;
use bollard::models::ImageInspect;
use bollard::query_parameters::BuildImageOptions;
use futures_util::StreamExt;
use ignore::gitignore::GitignoreBuilder;
use sitemend_core::dockerfile::{instructions, without_network_after};
use sitemend_core::input::without_bom;
use sitemend_core::manifest::Entry;
use sitemend_core::pattern;
use tokio::process::Command;

use super::engine::{Engine, OrDocker, cause, status, stream};
use super::image::CACHE;
use super::logins::{config_without_logins, hint, login_for};
use crate::copy::{self, Owner};
use crate::error::{OrEngine, Result, SandboxError};
use crate::install::{INSTALL_TIMEOUT, Progress, cache_key};
use crate::output::Tail;
use crate::snapshot::{Snapshot, parents};

/// Docker 23's. An older engine knows no `RUN --network`, so all its steps run again without the network.
const FIRST_API_WITH_STEP_NETWORKS: usize = 42;

pub(super) struct Build<'a> {
    dockerfile: &'a str,
    context: Snapshot,
    /// For a patched version: the Dockerfile in which no step that sees the patch has the network.
    offline: Option<String>,
}

impl<'a> Build<'a> {
    pub fn of(snapshot: &Snapshot, dockerfile: &'a str) -> Result<Self> {
        if !snapshot.has_file(dockerfile) {
            let message = format!("`dockerfile` names {dockerfile:?}, which is not a file of the site");
            return Err(SandboxError::input(message, "if git ignores it, name it in `include` under [site]"));
        }
        Ok(Self { dockerfile, context: build_context(snapshot, dockerfile), offline: None })
    }

    /// `None` unless a step works on a file that `patched` changes, and may do so without the network.
    pub fn of_patched(&self, patched: &Snapshot) -> Option<Self> {
        let context = build_context(patched, self.dockerfile);
        let (old, new) = (&self.context.manifest().0, &context.manifest().0);
        let changed = old.keys().chain(new.keys()).filter(|path| old.get(*path) != new.get(*path));
        // `COPY` follows a link, which may lead to a changed file.
        let links = new.iter().filter(|(_, entry)| matches!(entry, Entry::Symlink { .. })).map(|(path, _)| path);
        let changed: Vec<&str> = changed.chain(links).map(String::as_str).collect();
        let is_comparable = old != new && !changed.contains(&self.dockerfile);
        let offline = without_network_after(&self.text(), &changed).filter(|_| is_comparable)?;
        Some(Self { dockerfile: self.dockerfile, context, offline: Some(offline) })
    }

    /// This one's files, under the restrictions of `other`.
    pub fn restricted_like(&self, other: &Self) -> Self {
        Self { dockerfile: self.dockerfile, context: self.context.clone(), offline: other.offline.clone() }
    }

    pub fn tag(&self, engine: &Engine) -> String {
        let key = match &self.offline {
            // A run removes these tags at its end, so it shares them with no other.
            Some(text) => serde_json::json!(["offline build", &*engine.owner, text, self.context.digest()]),
            None => serde_json::json!(["build", self.dockerfile, self.context.digest()]),
        };
        format!("{CACHE}:{}", cache_key(&key))
    }

    pub async fn ensure(&self, engine: &Engine, scratch: &Path, progress: Progress<'_>) -> Result<ImageInspect> {
        if let Some(image) = engine.image(&self.tag(engine)).await? {
            return Ok(image);
        }
        progress(&format!("building {}", self.dockerfile));
        let log = Tail::default();
        let build = async {
            match has_buildx().await {
                true => self.by_buildkit(engine, scratch, &log).await,
                false => self.by_classic_builder(engine, scratch, &log).await,
            }
        };
        let late = || Ok(Some(format!("it did not finish within {INSTALL_TIMEOUT:?}")));
        match tokio::time::timeout(INSTALL_TIMEOUT, build).await.unwrap_or_else(|_| late())? {
            Some(failure) => {
                let hint = if pattern!(r"(?i)auth|denied").is_match(&failure) { hint(engine) } else { "" };
                let reason = format!("{} could not be built: {failure}{hint}", self.dockerfile);
                Err(SandboxError::DidNotStart { reason, log: log.text() })
            }
            None => {
                let image = engine.image(&self.tag(engine)).await?;
                image.ok_or_else(|| SandboxError::engine("the image vanished after its build"))
            }
        }
    }

    /// Why it failed, if it did.
    async fn by_buildkit(&self, engine: &Engine, scratch: &Path, log: &Tail) -> Result<Option<String>> {
        let mut manifest = self.context.manifest().clone();
        let has_step_networks = engine.docker.client_version().minor_version >= FIRST_API_WITH_STEP_NETWORKS;
        if let Some(text) = self.offline.as_ref().filter(|_| has_step_networks) {
            let hash = self.context.store().put(text.as_bytes()).or_engine("keep a Dockerfile")?;
            manifest.0.insert(self.dockerfile.to_owned(), Entry::File { hash, size: text.len() as u64, mode: 0o644 });
        }
        let context = archive(&Snapshot::from_manifest(self.context.store(), manifest), scratch).await?;
        let mut docker = Command::new("docker");
        docker.arg("build").args((self.offline.is_some() && !has_step_networks).then_some("--network=none"));
        docker.args(["--load", "--progress=plain", &format!("--file={}", self.dockerfile), "--tag", &self.tag(engine)]);
        // A stranger's steps must not reach the cache mounts of the user's own builds.
        docker.args(["--label", &format!("{CACHE}="), "--build-arg", &format!("BUILDKIT_CACHE_MOUNT_NS={CACHE}"), "-"]);
        docker.env("DOCKER_BUILDKIT", "1").env_remove("BUILDX_BUILDER").kill_on_drop(true);
        let config = config_without_logins(scratch).or_engine("write Docker's settings")?;
        if !engine.has_logins {
            docker.env("DOCKER_CONFIG", config.path()).env_remove("DOCKER_AUTH_CONFIG");
        }
        let child = docker.stdin(context).stdout(Stdio::null()).stderr(Stdio::piped()).spawn();
        let mut child = child.or_engine("run `docker build`")?;
        log.clone().follow(child.stderr.take().expect("it is piped")).await;
        if child.wait().await.or_engine("run `docker build`")?.success() {
            return Ok(None);
        }
        // A lost engine is not the site's fault.
        engine.describe().await?;
        let printed = log.text();
        let last_error = printed.lines().rev().find_map(|line| line.strip_prefix("ERROR: "));
        Ok(Some(last_error.unwrap_or("`docker build` failed").to_owned()))
    }

    /// It keeps the steps that it has run before whatever their network was, so the Dockerfile stays as it is.
    async fn by_classic_builder(&self, engine: &Engine, scratch: &Path, log: &Tail) -> Result<Option<String>> {
        let options = BuildImageOptions {
            dockerfile: self.dockerfile.to_owned(),
            t: Some(self.tag(engine)),
            labels: Some(HashMap::from([(CACHE.to_owned(), String::new())])),
            networkmode: self.offline.as_ref().map(|_| "none".to_owned()),
            rm: true,
            forcerm: true,
            ..Default::default()
        };
        let mut logins = HashMap::new();
        for from in instructions(&self.text()).iter().filter(|own| own.name == "FROM") {
            let login =
                login_for(engine, from.rest.split_whitespace().find(|word| !word.starts_with("--")).unwrap_or(""))
                    .await;
            logins.extend(login.and_then(|login| Some((login.serveraddress.clone()?, login))));
        }
        let context = bollard::body_try_stream(stream(archive(&self.context, scratch).await?));
        let mut messages = engine.docker.build_image(options, Some(logins), Some(context));
        while let Some(message) = messages.next().await {
            match message {
                Err(error) if matches!(error, Error::DockerStreamError { .. }) || status(&error) == Some(400) => {
                    return Ok(Some(format!(
                        "{} (by the classic builder; for BuildKit, install Docker's buildx plug-in)",
                        cause(&error)
                    )));
                }
                message => log.push(message.or_docker("build the image")?.stream.unwrap_or_default().as_bytes()),
            }
        }
        Ok(None)
    }

    fn text(&self) -> String {
        without_bom(&String::from_utf8_lossy(&self.context.read(self.dockerfile).unwrap_or_default())).to_owned()
    }
}

async fn has_buildx() -> bool {
    Command::new("docker").args(["buildx", "version"]).output().await.is_ok_and(|output| output.status.success())
}

async fn archive(context: &Snapshot, scratch: &Path) -> Result<File> {
    Ok(copy::archive(context, None, Owner::ROOT, scratch).await?.into_file())
}

/// It is the client that honours .dockerignore. Its patterns are git's, but all anchored at the top.
pub(crate) fn build_context(baseline: &Snapshot, dockerfile: &str) -> Snapshot {
    let Ok(patterns) = baseline.read(".dockerignore") else { return baseline.clone() };
    let mut builder = GitignoreBuilder::new("");
    for line in without_bom(&String::from_utf8_lossy(&patterns)).lines().map(str::trim) {
        let (negation, pattern) = line.strip_prefix('!').map_or(("", line), |pattern| ("!", pattern));
        let pattern = pattern.trim_start_matches("./").trim_matches('/');
        if !pattern.is_empty() && !line.starts_with('#') {
            builder.add_line(None, &format!("{negation}/{pattern}")).ok();
        }
    }
    let Ok(ignored) = builder.build() else { return baseline.clone() };
    baseline.filtered(|path| {
        let matches = parents(path).chain([path]).map(|part| ignored.matched(part, false));
        path == dockerfile || !matches.filter(|found| !found.is_none()).last().is_some_and(|found| found.is_ignore())
    })
}
