//! The Docker sandbox.
//!
//! ```text
//! gateway -> door (one a run; a published port) -> Unix socket -> pod (one a cell; no network) -> site
//! ```
//!
//! A site's containers join their pod's network, which has only loopback, so there is no route to block. They join its
//! process namespace too, and the pod ends when our connection to it does, so nothing outlives sitemend.

mod build;
mod cell;
mod engine;
mod image;
mod install;
mod layout;
mod logins;
mod process;
mod rebuild;
mod relay;
mod service;
mod shell;
mod sweep;
mod way_out;

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures_util::future::try_join_all;
use sitemend_core::settings::{Image, Serve};
use tokio::sync::OnceCell;

use self::build::Build;
pub(crate) use self::build::build_context;
pub(crate) use self::cell::Cell;
pub(crate) use self::engine::Engine;
pub(crate) use self::image::{no_image, pull_help};
use self::layout::Layout;
pub use self::logins::RegistryLogins;
pub(crate) use self::process::Process;
use self::rebuild::Rebuilds;
use self::relay::Door;
pub(crate) use self::relay::relay_image_name;
use self::service::ReadyImage;
pub(crate) use self::service::ServiceData;
use crate::copy;
use crate::error::Result;
use crate::install::Progress;
use crate::sandbox::SandboxOptions;
use crate::snapshot::Snapshot;
use crate::template::Contents;

/// An engine that hangs must not hold the verdict back; the next run sweeps up.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(60);

pub(crate) struct Backend {
    options: Arc<SandboxOptions>,
    engine: OnceCell<Engine>,
    prepared: OnceLock<Arc<Prepared>>,
    rebuilds: Rebuilds,
}

/// An image, with all that its copies share.
pub(crate) struct Prepared {
    options: Arc<SandboxOptions>,
    door: Arc<Door>,
    image: String,
    layout: Layout,
    services: Arc<[ReadyImage]>,
    /// What the image was made from.
    snapshot: Snapshot,
}

impl Backend {
    pub fn new(options: Arc<SandboxOptions>) -> Self {
        Self { options, engine: OnceCell::new(), prepared: OnceLock::new(), rebuilds: Rebuilds::default() }
    }

    /// Returns the files that `install` saw.
    pub async fn prepare(&self, baseline: &Snapshot, progress: Progress<'_>) -> Result<Option<Snapshot>> {
        let options = &self.options;
        let wanted = options.site.image.as_ref().ok_or_else(no_image)?;
        let has_logins = options.registry_logins.are_for(&options.site);
        let engine = self.engine.get_or_try_init(|| Engine::connect(&options.run, has_logins)).await?;
        engine.in_background(sweep::dead_runs(engine.clone()));
        let base = async {
            match wanted {
                Image::Named(name) => image::pull_if_missing(engine, name, progress).await,
                Image::Dockerfile(path) => Build::of(baseline, path)?.ensure(engine, &options.scratch, progress).await,
            }
        };
        let (door, base) = tokio::try_join!(Door::open(engine, options.relay_image.as_deref(), progress), base)?;
        let (image, installed_from) = install::ensure(&door, &base, baseline, options, progress).await?;
        let layout = Layout::of(engine, &base, &image, baseline, options).await?;
        if let Serve::Command(command) = &options.site.serve {
            layout.refuse_sources_elsewhere(command, baseline)?;
        }
        let services = options.site.services.iter().map(|service| ReadyImage::of(engine, service, options, progress));
        let services = try_join_all(services).await?.into();
        let (options, snapshot) = (options.clone(), baseline.clone());
        self.prepared.get_or_init(|| Arc::new(Prepared { options, door, image, layout, services, snapshot }));
        Ok(installed_from)
    }

    pub fn image_id(&self) -> Option<String> {
        self.prepared.get().map(|prepared| prepared.image.clone())
    }

    pub async fn contents(&self, snapshot: &Snapshot) -> Result<Contents> {
        let baseline = self.prepared.get().ok_or_else(no_image)?;
        let prepared = self.rebuilds.of(baseline, snapshot).await?.unwrap_or_else(|| baseline.clone());
        let Prepared { layout, options, .. } = &*prepared;
        let files = copy::archive(snapshot, layout.built.as_ref(), layout.user, &options.scratch).await?;
        Ok(Contents { image: Some(prepared), ..Contents::of(files) })
    }

    pub fn has_rebuilt(&self, snapshot: &Snapshot) -> bool {
        self.rebuilds.has(snapshot)
    }

    pub async fn open(&self, contents: &Contents) -> Result<Cell> {
        Cell::open(contents.image.clone().ok_or_else(no_image)?, contents).await
    }

    pub async fn close(&self) {
        let Some(engine) = self.engine.get() else { return };
        let close = async {
            engine.settle().await;
            // A run that died just before this one began may still have had its door open then.
            let swept = tokio::join!(sweep::own_run(engine), sweep::dead_runs(engine.clone())).0;
            self.rebuilds.remove(engine).await;
            swept
        };
        if !matches!(tokio::time::timeout(CLOSE_TIMEOUT, close).await, Ok(Ok(()))) {
            tracing::warn!("some containers could not be removed; the next run will remove them");
        }
    }
}
