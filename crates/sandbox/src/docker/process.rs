//! One command in a container of its own, so that the image needs no shell or any other tool of ours.

use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use bollard::models::{
    ContainerCreateBody, ContainerState, HealthConfig, HostConfig, HostConfigLogConfig, Mount, MountType,
    MountVolumeOptions,
};
use bollard::query_parameters::AttachContainerOptions;
use futures_util::StreamExt;
use tokio::io::AsyncWrite;
use tokio_util::sync::CancellationToken;

use super::engine::{Engine, OrDocker, cause, removed_from_outside, status};
use super::relay::Pod;
use crate::cell;
use crate::error::{Result, SandboxError};
use crate::output::{Ending, Tail};

/// Docker learns of an exit and of its cause separately.
const LATE_NEWS: Duration = Duration::from_millis(500);

pub(crate) struct Process {
    pod: Arc<Pod>,
    name: String,
    memory_mb: Option<u32>,
    output_ended: CancellationToken,
}

impl Process {
    /// Returns the container's name. It joins the pod's process namespace, and so cannot outlive it.
    pub(super) async fn create(pod: &Pod, command: &[String], mut container: ContainerCreateBody) -> Result<String> {
        container.host_config.get_or_insert_default().pid_mode = Some(pod.namespace());
        // As the entry point, it replaces the image's own entry point and command both.
        container.entrypoint = Some(command.to_vec());
        container.healthcheck = Some(HealthConfig { test: Some(vec!["NONE".to_owned()]), ..Default::default() });
        let name = pod.new_member();
        pod.door.engine.create(&name, container).await?;
        Ok(name)
    }

    pub(super) async fn start(pod: &Arc<Pod>, name: &str, memory_mb: Option<u32>, log: &Tail) -> Result<cell::Process> {
        let (engine, name) = (&pod.door.engine, name.to_owned());
        let (_, output_ended) = attach(engine, &name, false, log).await?;
        match engine.patient().start_container(&name, None).await {
            Err(error) if status(&error) == Some(400) => {
                pod.check().await?;
                let cause = cause(&error);
                let brief = cause.rsplit("exec: ").next().unwrap_or_default().trim_end_matches(": unknown");
                Ok(cell::Process::NotRun(brief.to_owned()))
            }
            started => {
                started.or_docker("start a container")?;
                Ok(cell::Process::Docker(Self { pod: pod.clone(), name, memory_mb, output_ended }))
            }
        }
    }

    pub async fn wait(&self) -> Result<Ending> {
        self.output_ended.cancelled().await;
        // Its answer says less than the state does.
        self.pod.door.engine.docker.wait_container(&self.name, None).next().await;
        self.ending().await?.ok_or_else(|| SandboxError::engine("the connection to Docker was lost"))
    }

    pub async fn ending(&self) -> Result<Option<Ending>> {
        let (mut state, ()) = tokio::try_join!(self.state(), self.pod.check())?;
        if state.paused == Some(true) {
            return Err(SandboxError::engine("the site's container was paused from outside"));
        }
        if state.running == Some(true) {
            return Ok(None);
        }
        tokio::time::timeout(LATE_NEWS, self.output_ended.cancelled()).await.ok();
        if state.exit_code == Some(Ending::KILLED) && state.oom_killed != Some(true) {
            tokio::time::sleep(LATE_NEWS).await;
            state = self.state().await?;
        }
        match state.exit_code.unwrap_or_default() {
            1.. if state.oom_killed == Some(true) => Ok(Some(Ending::OutOfMemory { limit_mb: self.memory_mb })),
            Ending::KILLED | Ending::TERMINATED => {
                Err(SandboxError::engine("the site's container was killed from outside"))
            }
            code => Ok(Some(Ending::Code(code))),
        }
    }

    async fn state(&self) -> Result<ContainerState> {
        self.pod.door.engine.state(&self.name).await?.ok_or_else(removed_from_outside)
    }
}

/// Feeds the container's output into `log`. Returns its input, and a token for the end of its output.
pub(super) async fn attach(
    engine: &Engine,
    name: &str,
    stdin: bool,
    log: &Tail,
) -> Result<(Pin<Box<dyn AsyncWrite + Send>>, CancellationToken)> {
    let options = AttachContainerOptions { stream: true, stdin, stdout: true, stderr: true, ..Default::default() };
    let attached = engine.patient().attach_container(name, Some(options)).await.or_docker("attach to a container")?;
    let (mut output, log, ended) = (attached.output, log.clone(), CancellationToken::new());
    let end_on_drop = ended.clone().drop_guard();
    tokio::spawn(async move {
        while let Some(Ok(piece)) = output.next().await {
            log.push(piece.as_ref());
        }
        drop(end_on_drop);
    });
    Ok((attached.input, ended))
}

pub(super) fn hardened() -> HostConfig {
    HostConfig {
        cap_drop: Some(vec!["ALL".to_owned()]),
        security_opt: Some(vec!["no-new-privileges".to_owned()]),
        readonly_rootfs: Some(true),
        ipc_mode: Some("private".to_owned()),
        // Output comes to us as it is written. On the engine's disk it could grow without end, secrets and all.
        log_config: Some(HostConfigLogConfig { typ: Some("none".to_owned()), config: None }),
        ..Default::default()
    }
}

/// Docker makes the volume, with our labels, along with the first container that mounts it.
pub(super) fn volume(engine: &Engine, name: &str, target: &str) -> Mount {
    Mount {
        typ: Some(MountType::VOLUME),
        source: Some(name.to_owned()),
        target: Some(target.to_owned()),
        volume_options: Some(MountVolumeOptions { labels: Some(engine.labels()), ..Default::default() }),
        ..Default::default()
    }
}
