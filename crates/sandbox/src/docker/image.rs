//! Finds, pulls or builds the image that `image` or `dockerfile` names.

use std::collections::HashMap;
use std::path::Path;

use bollard::errors::Error;
use bollard::models::ImageInspect;
use bollard::query_parameters::{BuildImageOptions, CreateImageOptions};
use futures_util::{StreamExt, TryStreamExt};
use ignore::gitignore::GitignoreBuilder;
use sitemend_core::input::without_bom;
use sitemend_core::manifest::file_name;
use sitemend_core::settings::Image;

use super::engine::{Engine, OrDocker, cause, status, stream};
use crate::copy::{self, Owner};
use crate::error::{Result, SandboxError};
use crate::install::{INSTALL_TIMEOUT, Progress, cache_key};
use crate::output::Tail;
use crate::snapshot::{Snapshot, parents};

/// Built images are tagged with their cache key in this repository, and carry a label of the same name.
pub(super) const CACHE: &str = "sitemend-cache";

pub(crate) fn no_image() -> SandboxError {
    let help = "set `image` (such as \"python:3.12-slim\") or `dockerfile` under [site], or pass --sandbox local";
    SandboxError::input("Docker needs an image to run this site's commands in", help)
}

pub(crate) fn pull_help(name: &str) -> String {
    if is_stand_in(name) {
        return "run `make setup` (deploy/images.sh) in sitemend's source folder".to_owned();
    }
    format!(
        "run `docker pull {name}`, which also uses your logins; with no registry, deploy/images.sh builds stand-ins"
    )
}

/// Nobody publishes these, and whoever did could not be trusted.
fn is_stand_in(name: &str) -> bool {
    name.starts_with("sitemend-") && name.ends_with(":local")
}

pub(super) async fn ensure(
    engine: &Engine,
    image: &Image,
    baseline: &Snapshot,
    scratch: &Path,
    progress: Progress<'_>,
) -> Result<ImageInspect> {
    match image {
        Image::Named(name) => pull_if_missing(engine, name, progress).await,
        Image::Dockerfile(path) => build_if_missing(engine, path, baseline, scratch, progress).await,
    }
}

pub(super) async fn pull_if_missing(engine: &Engine, name: &str, progress: Progress<'_>) -> Result<ImageInspect> {
    if let Some(image) = engine.image(name).await? {
        return Ok(image);
    }
    let failed = |cause: &str| SandboxError::engine_with_help(format!("the image {name} {cause}"), pull_help(name));
    if is_stand_in(name) {
        return Err(failed("has not been made yet"));
    }
    progress(&format!("pulling {name}"));
    // With no tag, the engine would pull every one.
    let tag = (!file_name(name).contains([':', '@'])).then(|| "latest".to_owned());
    let options = CreateImageOptions { from_image: Some(name.to_owned()), tag, ..Default::default() };
    let pulled = engine.docker.create_image(Some(options), None, None).try_for_each(async |_| Ok(())).await;
    pulled.map_err(|error| failed(&format!("could not be pulled: {}", cause(&error))))?;
    engine.image(name).await?.ok_or_else(|| failed("vanished after it was pulled"))
}

async fn build_if_missing(
    engine: &Engine,
    dockerfile: &str,
    baseline: &Snapshot,
    scratch: &Path,
    progress: Progress<'_>,
) -> Result<ImageInspect> {
    if !baseline.has_file(dockerfile) {
        let help = "if git ignores it, name it in `include` under [site]";
        return Err(SandboxError::input(
            format!("`dockerfile` names {dockerfile:?}, which is not a file of the site"),
            help,
        ));
    }
    let context = build_context(baseline, dockerfile);
    let tag = format!("{CACHE}:{}", cache_key(&serde_json::json!(["build", dockerfile, context.manifest().digest()])));
    if let Some(image) = engine.image(&tag).await? {
        return Ok(image);
    }
    progress(&format!("building {dockerfile}"));
    let options = BuildImageOptions {
        dockerfile: dockerfile.to_owned(),
        t: Some(tag.clone()),
        labels: Some(HashMap::from([(CACHE.to_owned(), String::new())])),
        rm: true,
        forcerm: true,
        ..Default::default()
    };
    let archive =
        bollard::body_try_stream(stream(copy::archive(&context, None, Owner::ROOT, scratch).await?.into_file()));
    let log = Tail::default();
    let mut messages = engine.docker.build_image(options, None, Some(archive));
    let build = async {
        while let Some(message) = messages.next().await {
            log.push(message?.stream.unwrap_or_default().as_bytes());
        }
        Ok(())
    };
    let failure = match tokio::time::timeout(INSTALL_TIMEOUT, build).await {
        Err(_) => format!("it did not finish within {INSTALL_TIMEOUT:?}"),
        Ok(Err(error)) if matches!(error, Error::DockerStreamError { .. }) || status(&error) == Some(400) => {
            cause(&error)
        }
        Ok(built) => {
            built.or_docker("build the image")?;
            return engine.image(&tag).await?.ok_or_else(|| SandboxError::engine("the image vanished after its build"));
        }
    };
    Err(SandboxError::DidNotStart { reason: format!("{dockerfile} could not be built: {failure}"), log: log.text() })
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
