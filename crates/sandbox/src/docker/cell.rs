//! A fresh copy in a volume, and hardened containers that work on it.

use std::fs::File;
use std::sync::Arc;

use bollard::models::{ContainerCreateBody, HostConfig};
use futures_util::future::try_join_all;
use sitemend_core::settings::Command;

use super::Prepared;
use super::engine::scratch_file;
use super::process::{Process, hardened, volume};
use super::relay::{COPY_IN_POD, Pod};
use crate::error::Result;
use crate::gateway::Endpoint;
use crate::output::Tail;
use crate::snapshot::Snapshot;
use crate::{cell, copy};

const CPU_PERIOD_MICROSECONDS: i64 = 100_000;

pub(crate) struct Cell {
    prepared: Arc<Prepared>,
    pod: Arc<Pod>,
}

impl Cell {
    pub(super) async fn open(prepared: Arc<Prepared>, snapshot: &Snapshot) -> Result<Self> {
        let layout = &prepared.layout;
        let archive = copy::archive(snapshot, layout.built.as_ref(), layout.user, &prepared.options.scratch);
        let site = &prepared.options.site;
        let neighbours: Vec<&str> = site.services.iter().map(|service| service.name.as_str()).collect();
        let (pod, archive) = tokio::join!(Pod::open(&prepared.door, layout.port, &neighbours), archive);
        let pod = Arc::new(pod?);
        let services = try_join_all(prepared.services.iter().map(|service| service.start(&pod, site.ready_timeout)));
        tokio::try_join!(prepared.door.engine.upload(pod.name(), COPY_IN_POD, archive?), services)?;
        Ok(Self { prepared, pod })
    }

    pub fn endpoint(&self) -> Endpoint {
        self.pod.endpoint.clone()
    }

    pub async fn spawn(&self, command: &Command, log: &Tail) -> Result<cell::Process> {
        let Prepared { options, layout, image, .. } = &*self.prepared;
        let env = cell::environment(layout.env.clone(), &options.env, self.pod.endpoint.site_port);
        let container = ContainerCreateBody {
            image: Some(image.clone()),
            user: Some(layout.user.to_string()),
            working_dir: Some(layout.folder.clone()),
            env: Some(env.iter().map(|(name, value)| format!("{name}={value}")).collect()),
            host_config: Some(self.host_config()),
            ..Default::default()
        };
        let name = Process::create(&self.pod, command, container).await?;
        Process::start(&self.pod, &name, Some(options.site.limits.memory_mb), log).await
    }

    pub async fn fetch(&self, path: &str) -> Result<Option<File>> {
        let path = format!("{COPY_IN_POD}/{path}");
        let file = scratch_file(&self.prepared.options.scratch)?;
        self.pod.door.engine.download(self.pod.name(), path.trim_end_matches('/'), file).await
    }

    fn host_config(&self) -> HostConfig {
        let (engine, limits) = (&self.pod.door.engine, self.prepared.options.site.limits);
        let (layout, [copy, tmp]) = (&self.prepared.layout, self.pod.volumes());
        let mut copy = volume(engine, copy, &layout.folder);
        // Docker would fill an empty volume with the image's unpatched sources.
        copy.volume_options.get_or_insert_default().no_copy = Some(true);
        let owned = format!("uid={},gid={}", layout.user.user, layout.user.group);
        let memory = i64::from(limits.memory_mb) << 20;
        HostConfig {
            network_mode: Some(self.pod.namespace()),
            // /tmp is a volume too, so that what `setup` leaves there is still there for the site.
            mounts: Some([vec![copy, volume(engine, tmp, "/tmp")], layout.packages.clone()].concat()),
            tmpfs: Some(layout.tool_caches.iter().map(|folder| (folder.clone(), owned.clone())).collect()),
            memory: Some(memory),
            memory_swap: Some(memory),
            // A quota, unlike a count, may exceed what the engine has.
            cpu_period: Some(CPU_PERIOD_MICROSECONDS),
            cpu_quota: Some(((limits.cpus * CPU_PERIOD_MICROSECONDS as f64) as i64).max(1000)),
            pids_limit: Some(limits.processes.into()),
            ..hardened()
        }
    }
}
