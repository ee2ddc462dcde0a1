//! A fresh copy in a volume, and hardened containers that work on it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{Seek, Write};
use std::path::Path;
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bollard::models::{ContainerCreateBody, HostConfig};
use futures_util::future::{join_all, try_join_all};
use parking_lot::Mutex;
use sitemend_core::settings::{Command, Service};
use tempfile::NamedTempFile;
use tokio_util::task::AbortOnDropHandle;

use super::Prepared;
use super::engine::scratch_file;
use super::process::{Process, hardened, volume};
use super::relay::{COPY_IN_POD, Pod};
use super::service::ReadyImage;
use super::shell::Shell;
use crate::copy::DEPENDENCY_FOLDERS;
use crate::error::{OrEngine, Result, SandboxError};
use crate::gateway::Endpoint;
use crate::output::Tail;
use crate::state::{DUMP, RESTORE, Reading, Source, WayBack};
use crate::template::Contents;
use crate::{cell, mail};

const CPU_PERIOD_MICROSECONDS: i64 = 100_000;

pub(crate) struct Cell {
    prepared: Arc<Prepared>,
    pod: Arc<Pod>,
    services: Vec<Shell>,
    _further_ports: Vec<cell::Process>,
    /// Of its commands.
    pub env: BTreeMap<String, String>,
    /// Only the containers of commands mount /tmp, so it is filled through the first and read through the last.
    temporary_files: Mutex<Option<File>>,
    last_container: Mutex<Option<Arc<Shell>>>,
}

impl Cell {
    pub(super) async fn open(prepared: Arc<Prepared>, contents: &Contents) -> Result<Self> {
        let site = &prepared.options.site;
        let services = site.services.iter().map(|service| service.name.as_str());
        let neighbours: Vec<&str> = services.chain(mail::host_names(&prepared.options.env)).collect();
        let pod = Arc::new(Pod::open(&prepared.door, prepared.layout.port, &neighbours).await?);
        let start = |(index, service): (usize, _)| {
            ReadyImage::start(service, &pod, contents.services.get(index), site.ready_timeout)
        };
        let services = try_join_all(prepared.services.iter().enumerate().map(start));
        let files = contents.files.reopen().or_engine("read the copy")?;
        let ((), services) = tokio::try_join!(prepared.door.engine.upload(pod.name(), COPY_IN_POD, files), services)?;
        let temporary =
            contents.temporary.as_ref().map(NamedTempFile::reopen).transpose().or_engine("read the copy")?;
        let env = cell::environment(prepared.layout.env.clone(), &prepared.options.env, pod.endpoint.site_port);
        let further_ports = try_join_all(site.ports.iter().map(|port| pod.open_port(*port))).await?;
        let services = services.iter().map(|container| Shell::new(&prepared.door.engine, container)).collect();
        Ok(Self {
            prepared,
            pod,
            services,
            _further_ports: further_ports,
            env,
            temporary_files: Mutex::new(temporary),
            last_container: Mutex::default(),
        })
    }

    /// A service whose image names no volume may keep its data anywhere, its memory included.
    pub fn can_be_saved(&self) -> bool {
        self.prepared.services.iter().all(ReadyImage::has_volumes)
    }

    /// Stops its services. `None` if one of them left no data to start from.
    pub async fn save(&self) -> Result<Option<Contents>> {
        let (engine, scratch) = (&self.pod.door.engine, &self.prepared.options.scratch);
        let services = self.prepared.services.iter().zip(&self.services);
        let services = try_join_all(services.map(|(service, shell)| service.save(engine, shell.container(), scratch)));
        let last_container = self.last_container.lock().clone();
        let temporary = async {
            let Some(shell) = last_container else { return Ok(None) };
            engine.download(shell.container(), "/tmp", scratch_file(scratch)?).await
        };
        let (files, temporary, services) = tokio::try_join!(self.fetch(""), temporary, services)?;
        let Some(services) = services.into_iter().collect() else { return Ok(None) };
        let saved = Contents::of_folders(files, temporary, services, scratch).await?;
        Ok(saved.map(|saved| Contents { image: Some(self.prepared.clone()), ..saved }))
    }

    pub async fn open_mail_sink(&self) {
        let named = mail::port_variables(&self.prepared.options.env).map(|(_, port)| port);
        self.pod.open_mail_sink(&named.chain(mail::USUAL_PORTS).collect()).await;
    }

    /// It does not keep the copy alive.
    pub fn mailbox(&self) -> mail::Mailbox {
        let pod = Arc::downgrade(&self.pod);
        Arc::new(move || {
            let pod = pod.upgrade();
            Box::pin(async move {
                let Some(pod) = pod else { return String::new() };
                pod.sent_mail().await.unwrap_or_default()
            })
        })
    }

    pub async fn read_state(&self, places: BTreeSet<String>) -> Result<Reading> {
        let source = async |place: String| {
            Ok::<_, SandboxError>(Source::Archive { archive: self.fetch_data(&place).await?, place })
        };
        let mail = self.pod.sent_mail();
        let dumps = async { Ok::<_, SandboxError>(self.dumps().await) };
        let (sources, mail, dumps) = tokio::try_join!(try_join_all(places.into_iter().map(source)), mail, dumps)?;
        Ok(Reading { sources, dumps, mail })
    }

    /// One file or folder, without the packages in it. The engine is asked if the image has no shell or no `tar`.
    pub async fn fetch_data(&self, path: &str) -> Result<Option<File>> {
        let excluded = DEPENDENCY_FOLDERS.map(|folder| format!("--exclude={folder}")).join(" ");
        let script = format!(
            r#"IFS= read -r p; if [ -d "./$p" ]; then tar -cf - {excluded} -C "./$p" .
            elif [ -e "./$p" ]; then tar -cf - -C "$(dirname "./$p")" -- "${{p##*/}}"; fi"#
        );
        match self.in_last_container(&script, path, "").await {
            Some(archive) if archive.is_empty() => Ok(None),
            Some(archive) => {
                let mut file = scratch_file(self.scratch())?;
                file.write_all(&archive).and_then(|()| file.rewind()).or_engine("keep a container's files")?;
                Ok(Some(file))
            }
            None => self.fetch(path).await,
        }
    }

    /// The files are written in place, since the site may hold them open. That takes a shell in its image.
    pub async fn rewind(&self, WayBack { files, rows }: &WayBack<'_>) -> bool {
        let files = files.iter().map(async |(path, content)| {
            let script = if content.is_some() { r#"base64 -d >"./$p""# } else { r#"rm "./$p""# };
            let content = BASE64_STANDARD.encode(content.unwrap_or_default()) + "\n";
            self.in_last_container(&format!("IFS= read -r p; {script}"), path, &content).await
        });
        let rows = rows.iter().map(|(nth, script)| self.services[*nth].run(RESTORE, script));
        let (files, rows) = tokio::join!(join_all(files), join_all(rows));
        files.into_iter().chain(rows).all(|printed| printed.is_some())
    }

    /// The script reads `path` as its first line.
    async fn in_last_container(&self, script: &str, path: &str, input: &str) -> Option<Vec<u8>> {
        let shell = self.last_container.lock().clone().filter(|_| !path.contains('\n'))?;
        shell.run(script, &format!("{path}\n{input}")).await
    }

    /// Each service's name, with its rows if it is a database that we can read.
    async fn dumps(&self) -> Vec<(String, Option<String>)> {
        let dump = async |(service, shell): (&Service, &Shell)| {
            (service.name.clone(), shell.run(DUMP, "").await.map(|rows| String::from_utf8_lossy(&rows).into_owned()))
        };
        join_all(self.prepared.options.site.services.iter().zip(&self.services).map(dump)).await
    }

    /// The copy's path in its containers.
    pub fn folder(&self) -> &str {
        &self.prepared.layout.folder
    }

    /// Its commands reach this port of our loopback on their own, until the handle is dropped.
    pub async fn open_way_out(&self, port: u16) -> Result<AbortOnDropHandle<()>> {
        super::way_out::open(&self.pod, port).await
    }

    pub fn scratch(&self) -> &Path {
        &self.prepared.options.scratch
    }

    pub fn endpoint(&self) -> Endpoint {
        Endpoint { further: self.prepared.options.site.ports.clone(), ..self.pod.endpoint.clone() }
    }

    pub async fn spawn(&self, command: &Command, log: &Tail) -> Result<cell::Process> {
        let Prepared { options, layout, image, .. } = &*self.prepared;
        let container = ContainerCreateBody {
            image: Some(image.clone()),
            user: Some(layout.user.to_string()),
            working_dir: Some(layout.folder.clone()),
            env: Some(self.env.iter().map(|(name, value)| format!("{name}={value}")).collect()),
            host_config: Some(self.host_config()),
            ..Default::default()
        };
        let name = Process::create(&self.pod, command, container).await?;
        let temporary_files = self.temporary_files.lock().take();
        if let Some(files) = temporary_files {
            self.pod.door.engine.upload(&name, "/tmp", files).await?;
        }
        *self.last_container.lock() = Some(Arc::new(Shell::new(&self.pod.door.engine, &name)));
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
