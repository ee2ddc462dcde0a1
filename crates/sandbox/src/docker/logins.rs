//! The user's registry logins: who gets them, and a Docker client that has none.

use std::path::Path;

use bollard::auth::DockerCredentials;
use docker_credential::DockerCredential;
use serde_json::{Value, json};
use sitemend_core::settings::{Image, SiteSettings};
use tempfile::TempDir;

use super::engine::{Engine, config_folder};

/// The name under which `docker login` keeps the default registry's login.
const DEFAULT_REGISTRY: &str = "https://index.docker.io/v1/";

/// Which sites' images are pulled with what `docker login` stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RegistryLogins {
    Never,
    /// Not those with an `install` or a Dockerfile, which have the network and could send a private image away.
    OfflineSites,
    Always,
}

impl RegistryLogins {
    pub(super) fn are_for(self, site: &SiteSettings) -> bool {
        let is_offline = site.install.is_empty() && !matches!(site.image, Some(Image::Dockerfile(_)));
        self == Self::Always || (self == Self::OfflineSites && is_offline)
    }
}

pub(super) async fn login_for(engine: &Engine, image: &str) -> Option<DockerCredentials> {
    if !engine.has_logins {
        return None;
    }
    let is_a_host = |first: &&str| (first.contains(['.', ':']) || *first == "localhost") && *first != "docker.io";
    let registry =
        image.split_once('/').map(|(first, _)| first).filter(is_a_host).unwrap_or(DEFAULT_REGISTRY).to_owned();
    let server = DockerCredentials { serveraddress: Some(registry.clone()), ..Default::default() };
    // A credential helper is a program, and may wait for a keychain.
    Some(match tokio::task::spawn_blocking(move || docker_credential::get_credential(&registry)).await.ok()?.ok()? {
        DockerCredential::IdentityToken(token) => DockerCredentials { identitytoken: Some(token), ..server },
        DockerCredential::UsernamePassword(name, password) => {
            DockerCredentials { username: Some(name), password: Some(password), ..server }
        }
    })
}

/// What to add to the message of a failed pull or build.
pub(super) fn hint(engine: &Engine) -> &'static str {
    if engine.has_logins { "" } else { " (no registry login was used; for a private image, pass --registry-logins)" }
}

/// A `DOCKER_CONFIG` with the user's plug-ins, contexts and proxies. Docker's client hands BuildKit every login that it has.
pub(super) fn config_without_logins(scratch: &Path) -> std::io::Result<TempDir> {
    let (own, users) = (tempfile::tempdir_in(scratch)?, config_folder().unwrap_or_default());
    let stored: Value =
        serde_json::from_slice(&std::fs::read(users.join("config.json")).unwrap_or_default()).unwrap_or_default();
    // With no entry at all, the client would ask the system's keychain.
    let mut config = json!({ "auths": { "none.invalid": {} } });
    for key in ["cliPluginsExtraDirs", "currentContext", "proxies"] {
        config[key] = stored[key].clone();
    }
    std::fs::write(own.path().join("config.json"), config.to_string())?;
    for folder in ["cli-plugins", "contexts"] {
        std::os::unix::fs::symlink(std::path::absolute(users.join(folder))?, own.path().join(folder))?;
    }
    Ok(own)
}
