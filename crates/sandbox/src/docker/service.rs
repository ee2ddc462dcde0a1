//! `[[services]]`: containers that share a copy's private loopback, and go when it does.

use std::sync::Arc;
use std::time::Duration;

use bollard::models::{ContainerCreateBody, HostConfig};
use sitemend_core::manifest::file_name;
use sitemend_core::settings::{Command, Service};

use super::engine::Engine;
use super::image::pull_if_missing;
use super::layout::{NOBODY, accounts, find_user};
use super::process::{Process, hardened};
use super::relay::Pod;
use crate::cell::HOST;
use crate::copy::Owner;
use crate::error::{Result, SandboxError};
use crate::install::Progress;
use crate::output::Tail;
use crate::sandbox::SandboxOptions;

const MEMORY_MB: u32 = 1024;
const PROCESSES: i64 = 512;

pub(super) struct ReadyImage {
    service: Service,
    id: String,
    command: Command,
    user: Owner,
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
        let accounts = accounts(engine, &id, &options.scratch).await?;
        // Stock images start as root only to become the account that is named after them.
        let program = file_name(&service.image).split([':', '@']).next().unwrap_or_default();
        let mut logins = accounts.lines().filter_map(|line| line.split(':').next());
        let namesake = logins.rfind(|login| login.len() > 3 && (program.contains(login) || login.starts_with(program)));
        let own = config.user.as_deref().filter(|user| !user.is_empty()).and_then(|user| find_user(user, &accounts));
        let user = match &service.user {
            Some(name) => find_user(name, &accounts).ok_or_else(|| {
                let message = format!("the service {} cannot run as {name:?}", service.name);
                SandboxError::input(message, "name an account that its image has, other than root")
            })?,
            None => own.or_else(|| find_user(namesake?, &accounts)).unwrap_or(NOBODY),
        };
        let command =
            [config.entrypoint, service.command.clone().or(config.cmd)].into_iter().flatten().flatten().collect();
        Ok(Self { service: service.clone(), id, command, user })
    }

    /// Returns once it listens.
    pub async fn start(&self, pod: &Arc<Pod>, limit: Duration) -> Result<()> {
        let (Service { name, port, env, .. }, log) = (&self.service, Tail::default());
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
        let process = Process::start(pod, &container, Some(MEMORY_MB), &log).await?;
        let knock = ["-u", "OPEN:/dev/null", &format!("TCP4:{HOST}:{port},forever,interval=0.1")];
        let knocking = async { pod.socat(&knock).await?.wait_at_most(limit).await };
        let problem = tokio::select! {
            ending = process.wait() => ending?.to_string(),
            knocked = knocking => match knocked?.code() {
                Some(0) => return Ok(()),
                _ => format!("did not listen on port {port} within {limit:?}"),
            },
        };
        Err(SandboxError::DidNotStart { reason: format!("the service {name} {problem}"), log: log.text() })
    }
}
