//! `[[services]]`: containers that share a copy's private loopback, and go when it does.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use bollard::models::{ContainerCreateBody, HostConfig, ImageConfig};
use bollard::query_parameters::StopContainerOptions;
use sitemend_core::manifest::file_name;
use sitemend_core::settings::{Command, Service};
use tempfile::NamedTempFile;

use super::engine::{Engine, OrDocker};
use super::image::pull_if_missing;
use super::layout::{NOBODY, accounts, find_user, read_from_image};
use super::process::{Process, hardened};
use super::relay::Pod;
use crate::cell::HOST;
use crate::copy::Owner;
use crate::error::{OrEngine, Result, SandboxError};
use crate::fetched::{has_a_file, owner_of};
use crate::install::Progress;
use crate::output::Tail;
use crate::sandbox::SandboxOptions;

const MEMORY_MB: u32 = 1024;
const PROCESSES: i64 = 512;
const STOP_SECONDS: i32 = 30;
/// A server that listens on every address answers here too. One that listens on `HOST` alone does not.
const OTHER_LOOPBACK: &str = "127.0.0.2";

/// Archives of a stopped service's volumes, in its image's order.
pub(crate) struct ServiceData(Vec<NamedTempFile>);

pub(super) struct ReadyImage {
    service: Service,
    id: String,
    command: Command,
    user: Owner,
    /// Where the image says that it keeps its data.
    volumes: Vec<String>,
    /// It is ready once it listens on this address.
    address: &'static str,
}

impl ReadyImage {
    pub async fn of(
        engine: &Engine,
        service: &Service,
        options: &SandboxOptions,
        progress: Progress<'_>,
    ) -> Result<Self> {
        let image = pull_if_missing(engine, &service.image, progress).await?;
        let (id, config) = (image.id.unwrap_or_default(), image.config.unwrap_or_default());
        let user = account(engine, service, &id, &config, &options.scratch).await?;
        // An image that exposes a port serves other containers there. While it initialises, as MongoDB's does, it may
        // run a passing server that only it can reach.
        let is_exposed = config.exposed_ports.iter().flatten().any(|port| *port == format!("{}/tcp", service.port));
        let mut given = service.command.iter().flatten().chain(service.env.values());
        let is_kept_local = given.any(|word| word.contains(HOST) || word.contains("localhost"));
        let address = if is_exposed && !is_kept_local { OTHER_LOOPBACK } else { HOST };
        let command =
            [config.entrypoint, service.command.clone().or(config.cmd)].into_iter().flatten().flatten().collect();
        Ok(Self { service: service.clone(), id, command, user, volumes: config.volumes.unwrap_or_default(), address })
    }

    pub fn has_volumes(&self) -> bool {
        !self.volumes.is_empty()
    }

    /// Returns its container's name, once it is ready.
    pub async fn start(&self, pod: &Arc<Pod>, data: Option<&ServiceData>, limit: Duration) -> Result<String> {
        let (Service { name, env, .. }, log) = (&self.service, Tail::default());
        let memory = i64::from(MEMORY_MB) << 20;
        let host_config = HostConfig {
            network_mode: Some(pod.namespace()),
            readonly_rootfs: Some(false),
            memory: Some(memory),
            memory_swap: Some(memory),
            pids_limit: Some(PROCESSES),
            ..hardened()
        };
        let container = ContainerCreateBody {
            image: Some(self.id.clone()),
            user: Some(self.user.to_string()),
            env: Some(env.iter().map(|(name, value)| format!("{name}={value}")).collect()),
            host_config: Some(host_config),
            ..Default::default()
        };
        let container = Process::create(pod, &self.command, container).await?;
        for (volume, archive) in self.volumes.iter().zip(data.iter().flat_map(|data| &data.0)) {
            let parent = Path::new(volume).parent().and_then(Path::to_str).unwrap_or("/");
            pod.door.engine.upload(&container, parent, archive.reopen().or_engine("read a service's data")?).await?;
        }
        let process = Process::start(pod, &container, Some(MEMORY_MB), &log).await?;
        let problem = tokio::select! {
            ending = process.wait() => ending?.to_string(),
            problem = self.await_ready(pod, &container, limit) => match problem? {
                Some(problem) => problem,
                None => return Ok(container),
            },
        };
        Err(SandboxError::DidNotStart { reason: format!("the service {name} {problem}"), log: log.text() })
    }

    /// What kept it from being ready in time, if anything did.
    async fn await_ready(&self, pod: &Arc<Pod>, container: &str, limit: Duration) -> Result<Option<String>> {
        let Service { port, ready, .. } = &self.service;
        let Some(ready) = ready else {
            // Inside the pod, since one more container would take longer than most services do.
            let knock =
                ["socat", "-u", "OPEN:/dev/null", &format!("TCP4:{}:{port},forever,interval=0.05", self.address)];
            let knock = knock.map(str::to_owned);
            let answer = tokio::time::timeout(limit, pod.door.engine.succeeds(pod.name(), &knock)).await;
            let has_failed = !matches!(answer, Ok(true));
            pod.check().await?;
            let whose = if self.address == HOST { "" } else { " for other containers" };
            return Ok(has_failed.then(|| format!("did not listen{whose} on port {port} within {limit:?}")));
        };
        let asking = async {
            while !pod.door.engine.succeeds(container, ready).await {
                tokio::time::sleep(Duration::from_millis(200)).await;
            }
        };
        let has_failed = tokio::time::timeout(limit, asking).await.is_err();
        Ok(has_failed.then(|| format!("did not pass `{}` within {limit:?}", ready.join(" "))))
    }

    /// Stops it. `None` unless it ended cleanly and left data in its volumes.
    pub async fn save(&self, engine: &Engine, container: &str, scratch: &Path) -> Result<Option<ServiceData>> {
        let options = StopContainerOptions { t: Some(STOP_SECONDS), ..Default::default() };
        engine.patient().stop_container(container, Some(options)).await.or_docker("stop a service")?;
        if engine.state(container).await?.and_then(|state| state.exit_code) != Some(0) {
            return Ok(None);
        }
        let (mut archives, mut has_data) = (Vec::new(), false);
        for volume in &self.volumes {
            let archive = NamedTempFile::new_in(scratch).or_engine("keep a service's data")?;
            let file: File = archive.reopen().or_engine("keep a service's data")?;
            has_data |= engine.download(container, volume, file).await?.is_some_and(has_a_file);
            archives.push(archive);
        }
        Ok(has_data.then_some(ServiceData(archives)))
    }
}

/// Stock images start as root only to become the account that owns their data, or the one that is named after them.
async fn account(
    engine: &Engine,
    service: &Service,
    image: &str,
    config: &ImageConfig,
    scratch: &Path,
) -> Result<Owner> {
    let accounts = accounts(engine, image, scratch).await?;
    if let Some(name) = &service.user {
        return find_user(name, &accounts).ok_or_else(|| {
            let message = format!("the service {} cannot run as {name:?}", service.name);
            SandboxError::input(message, "name an account that its image has, other than root")
        });
    }
    let mut user = config.user.as_deref().filter(|user| !user.is_empty()).and_then(|user| find_user(user, &accounts));
    for volume in config.volumes.iter().flatten() {
        if user.is_none() {
            let owner = read_from_image(engine, image, volume, scratch).await?.and_then(owner_of);
            user = owner.and_then(|owner| find_user(&owner.to_string(), &accounts));
        }
    }
    let program = file_name(&service.image).split([':', '@']).next().unwrap_or_default();
    let mut logins = accounts.lines().filter_map(|line| line.split(':').next());
    let namesake = logins.rfind(|login| login.len() > 3 && (program.contains(login) || login.starts_with(program)));
    Ok(user.or_else(|| find_user(namesake?, &accounts)).unwrap_or(NOBODY))
}
