//! What `doctor` says about the sandbox. Nothing here changes anything.

use sitemend_core::settings::{Image, Serve, SiteSettings};

use crate::docker::{self, Engine};
use crate::error::{Result, SandboxError};
use crate::sandbox::{SandboxKind, needs_image};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Diagnosis {
    pub name: &'static str,
    pub ok: bool,
    pub detail: String,
    pub help: Option<String>,
}

pub async fn diagnose(kind: SandboxKind, site: Option<&SiteSettings>, relay_image: Option<&str>) -> Vec<Diagnosis> {
    if site.is_some_and(|site| !needs_image(site)) {
        return vec![finding("engine", Ok("not needed: sitemend serves a static site itself".to_owned()))];
    }
    if kind == SandboxKind::Local {
        let engine = finding("engine", Ok("not needed: the local sandbox runs sites on this machine".to_owned()));
        return [engine].into_iter().chain(site.and_then(local_program)).collect();
    }
    let engine = match Engine::connect("doctor", false).await {
        Ok(engine) => engine,
        Err(error) => return vec![finding("engine", Err(error))],
    };
    let mut findings = vec![finding("engine", engine.describe().await)];
    if let Some(site) = site {
        findings.push(match &site.image {
            Some(Image::Named(name)) => image(&engine, "image", name).await,
            Some(Image::Dockerfile(path)) => finding("image", Ok(format!("built from {path} when needed"))),
            None => finding("image", Err(docker::no_image())),
        });
    }
    findings.push(match docker::relay_image_name(&engine, relay_image).await {
        Ok(name) => image(&engine, "relay", &name).await,
        Err(error) => finding("relay", Err(error)),
    });
    findings
}

/// Whether Docker answers and has this image already.
pub async fn has_image(name: &str) -> bool {
    let Ok(engine) = Engine::connect("doctor", false).await else { return false };
    matches!(engine.image(name).await, Ok(Some(_)))
}

/// A missing image is no fault if it can be pulled, but only pulling it would tell.
async fn image(engine: &Engine, subject: &'static str, name: &str) -> Diagnosis {
    match engine.image(name).await {
        Ok(None) => Diagnosis {
            name: subject,
            ok: false,
            detail: format!("{name} is not on this machine; the next run will try to pull it"),
            help: Some(docker::pull_help(name)),
        },
        found => finding(subject, found.map(|_| name.to_owned())),
    }
}

/// A program that `install` provides, or that lies in the site, cannot be looked for yet.
fn local_program(site: &SiteSettings) -> Option<Diagnosis> {
    let Serve::Command(command) = &site.serve else { return None };
    let program = site.install.first().unwrap_or(command).first().filter(|program| !program.contains('/'))?;
    let program = if program.starts_with("pip") { "python3" } else { program };
    let found = which::which(program).map(|path| path.display().to_string());
    let missing = |_| SandboxError::engine_with_help(format!("{program} is not on PATH"), "install it, or use Docker");
    Some(finding("command", found.map_err(missing)))
}

fn finding(name: &'static str, result: Result<String>) -> Diagnosis {
    let ok = result.is_ok();
    let (detail, help) = match result {
        Ok(detail) | Err(SandboxError::DidNotStart { reason: detail, .. }) => (detail, None),
        Err(SandboxError::Engine { message, help }) => (message, help),
        Err(SandboxError::Input(error)) => (error.message, error.help),
    };
    Diagnosis { name, ok, detail, help }
}
