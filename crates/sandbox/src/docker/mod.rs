//! The Docker sandbox.
//!
//! ```text
//! gateway -> door (one a run; a published port) -> Unix socket -> pod (one a cell; no network) -> site
//! ```
//!
//! A site's containers join their pod's network, which has only loopback, so there is no route to block. They join its
//! process namespace too, and the pod ends when our connection to it does, so nothing outlives sitemend.

mod cell;
mod engine;
mod image;
mod install;
mod layout;
mod process;
mod relay;
mod service;
mod sweep;
mod way_out;

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures_util::future::try_join_all;
use sitemend_core::settings::Serve;
use tokio::sync::OnceCell;

pub(crate) use self::cell::Cell;
pub(crate) use self::engine::Engine;
pub(crate) use self::image::{build_context, no_image, pull_help};
use self::layout::Layout;
pub(crate) use self::process::Process;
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
}

struct Prepared {
    options: Arc<SandboxOptions>,
    door: Arc<Door>,
    image: String,
    layout: Layout,
    services: Vec<ReadyImage>,
}

impl Backend {
    pub fn new(options: Arc<SandboxOptions>) -> Self {
        Self { options, engine: OnceCell::new(), prepared: OnceLock::new() }
    }

    /// Returns the files that `install` saw.
    pub async fn prepare(&self, baseline: &Snapshot, progress: Progress<'_>) -> Result<Option<Snapshot>> {
        let options = &self.options;
        let wanted = options.site.image.as_ref().ok_or_else(no_image)?;
        let engine = self.engine.get_or_try_init(|| Engine::connect(&options.run)).await?;
        engine.in_background(sweep::dead_runs(engine.clone()));
        let (door, base) = tokio::try_join!(
            Door::open(engine, options.relay_image.as_deref(), progress),
            image::ensure(engine, wanted, baseline, &options.scratch, progress),
        )?;
        let (image, installed_from) = install::ensure(&door, &base, baseline, options, progress).await?;
        let layout = Layout::of(engine, &base, &image, baseline, options).await?;
        if let Serve::Command(command) = &options.site.serve {
            layout.refuse_sources_elsewhere(command, baseline)?;
        }
        let services = options.site.services.iter().map(|service| ReadyImage::of(engine, service, options, progress));
        let services = try_join_all(services).await?;
        self.prepared.get_or_init(|| Arc::new(Prepared { options: options.clone(), door, image, layout, services }));
        Ok(installed_from)
    }

    pub fn image_id(&self) -> Option<String> {
        self.prepared.get().map(|prepared| prepared.image.clone())
    }

    pub async fn contents(&self, snapshot: &Snapshot) -> Result<Contents> {
        let Prepared { layout, options, .. } = &**self.prepared.get().ok_or_else(no_image)?;
        copy::archive(snapshot, layout.built.as_ref(), layout.user, &options.scratch).await.map(Contents::of)
    }

    pub async fn open(&self, contents: &Contents) -> Result<Cell> {
        Cell::open(self.prepared.get().ok_or_else(no_image)?.clone(), contents).await
    }

    pub async fn close(&self) {
        let Some(engine) = self.engine.get() else { return };
        let close = async {
            engine.settle().await;
            // A run that died just before this one began may still have had its door open then.
            tokio::join!(sweep::own_run(engine), sweep::dead_runs(engine.clone())).0
        };
        if !matches!(tokio::time::timeout(CLOSE_TIMEOUT, close).await, Ok(Ok(()))) {
            tracing::warn!("some containers could not be removed; the next run will remove them");
        }
    }
}
