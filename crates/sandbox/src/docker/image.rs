//! Finds or pulls an image.

use bollard::models::ImageInspect;
use bollard::query_parameters::CreateImageOptions;
use futures_util::TryStreamExt;
use sitemend_core::manifest::file_name;

use super::engine::{Engine, cause};
use super::logins::{hint, login_for};
use crate::error::{Result, SandboxError};
use crate::install::Progress;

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
    format!("check that `docker pull {name}` works; with no registry, deploy/images.sh builds stand-ins")
}

/// Nobody publishes these, and whoever did could not be trusted.
fn is_stand_in(name: &str) -> bool {
    name.starts_with("sitemend-") && name.ends_with(":local")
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
    let pulled = engine.docker.create_image(Some(options), None, login_for(engine, name).await);
    let pulled = pulled.try_for_each(async |_| Ok(())).await;
    pulled.map_err(|error| failed(&format!("could not be pulled: {}{}", cause(&error), hint(engine))))?;
    engine.image(name).await?.ok_or_else(|| failed("vanished after it was pulled"))
}
