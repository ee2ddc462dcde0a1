//! Runs `install` on top of the site's image, and keeps the result as an image.

use std::collections::HashMap;
use std::sync::Arc;

use bollard::models::{ContainerConfig, ContainerCreateBody, HostConfig, ImageInspect};
use bollard::query_parameters::{CommitContainerOptions, RemoveImageOptions, TagImageOptions};

use super::engine::{Engine, OWNER_LABEL, OrDocker, RUN_LABEL};
use super::image::CACHE;
use super::layout::working_folder;
use super::process::{Process, hardened};
use super::relay::{Door, Pod};
use crate::cell::random_port;
use crate::copy::{self, Owner};
use crate::error::Result;
use crate::install::{INSTALL_TIMEOUT, Inputs, Progress, inputs_to_try, may_need_more_files};
use crate::output::Tail;
use crate::sandbox::SandboxOptions;
use crate::snapshot::Snapshot;

/// What package managers need in order to own files and drop to another user.
const CAPABILITIES: [&str; 7] = ["CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "SETGID", "SETUID", "KILL"];

/// Returns the id of the image that copies run in, and the files that `install` saw.
pub(super) async fn ensure(
    door: &Arc<Door>,
    base: &ImageInspect,
    baseline: &Snapshot,
    options: &SandboxOptions,
    progress: Progress<'_>,
) -> Result<(String, Option<Snapshot>)> {
    let base_id = base.id.clone().unwrap_or_default();
    if options.site.install.is_empty() {
        return Ok((base_id, None));
    }
    let tries = inputs_to_try(baseline, &options.site.install, &base_id);
    for inputs in &tries {
        if let Some(id) = door.engine.image(&format!("{CACHE}:{}", inputs.key)).await?.and_then(|image| image.id) {
            return Ok((id, Some(inputs.files.clone())));
        }
    }
    let mut result = Ok((base_id.clone(), None));
    for inputs in &tries {
        let mut install = Install {
            pod: Arc::new(Pod::open(door, random_port(), &[]).await?),
            folder: working_folder(base),
            image: base_id.clone(),
        };
        result =
            install.run(inputs, options, progress).await.map(|()| (install.image.clone(), Some(inputs.files.clone())));
        if result.is_err() && install.image != base_id {
            discard(&door.engine, &install.image).await;
        }
        if !may_need_more_files(&result) {
            break;
        }
    }
    result
}

struct Install {
    pod: Arc<Pod>,
    folder: String,
    /// The result so far.
    image: String,
}

impl Install {
    async fn run(&mut self, inputs: &Inputs, options: &SandboxOptions, progress: Progress<'_>) -> Result<()> {
        let (engine, log) = (self.pod.door.engine.clone(), Tail::default());
        let mut files = Some(copy::archive(&inputs.files, None, Owner::ROOT, &options.scratch).await?);
        for command in &options.site.install {
            progress(&format!("installing: {}", command.join(" ")));
            let name = Process::create(&self.pod, command, self.container()).await?;
            if let Some(files) = files.take() {
                engine.upload(&name, &self.folder, files.into_file()).await?;
            }
            let process = Process::start(&self.pod, &name, None, &log).await?;
            process.wait_at_most(INSTALL_TIMEOUT).await?.require_success("install", command, &log)?;
            self.image = commit(&engine, name).await?;
        }
        let tag = TagImageOptions { repo: Some(CACHE.to_owned()), tag: Some(inputs.key.clone()) };
        engine.patient().tag_image(&self.image, Some(tag)).await.or_docker("tag the installed image")
    }

    /// It gets none of the site's variables, since a commit keeps a container's environment.
    fn container(&self) -> ContainerCreateBody {
        let host_config = HostConfig {
            cap_add: Some(CAPABILITIES.map(str::to_owned).to_vec()),
            readonly_rootfs: Some(false),
            pids_limit: Some(4096),
            ..hardened()
        };
        ContainerCreateBody {
            image: Some(self.image.clone()),
            user: Some(Owner::ROOT.to_string()),
            working_dir: Some(self.folder.clone()),
            host_config: Some(host_config),
            ..Default::default()
        }
    }
}

async fn commit(engine: &Engine, container: String) -> Result<String> {
    // Blank, or a container that someone starts from this image would be swept as ours.
    let labels = HashMap::from([RUN_LABEL, OWNER_LABEL, CACHE].map(|label| (label.to_owned(), String::new())));
    let options = CommitContainerOptions { container: Some(container), ..Default::default() };
    let image = engine.docker.commit_container(options, ContainerConfig { labels: Some(labels), ..Default::default() });
    Ok(image.await.or_docker("keep what was installed")?.id)
}

/// The steps before a failed one. Forced, because their stopped containers may still exist.
async fn discard(engine: &Engine, image: &str) {
    let options = RemoveImageOptions { force: true, ..Default::default() };
    engine.patient().remove_image(image, Some(options), None).await.ok();
}
