//! A Dockerfile may compile what a patch changes. Those steps are run again for each version, without the network.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use bollard::query_parameters::RemoveImageOptions;
use parking_lot::Mutex;
use sitemend_core::settings::Image;

use super::Prepared;
use super::build::Build;
use super::engine::Engine;
use super::layout::Layout;
use crate::error::{Result, SandboxError};
use crate::snapshot::Snapshot;

#[derive(Default)]
pub(super) struct Rebuilds {
    /// By the snapshot's digest.
    tags: Mutex<BTreeMap<String, String>>,
    /// The baseline's own files could not be built that way.
    needs_network: AtomicBool,
}

impl Rebuilds {
    /// `None` if this version has to run on the baseline's image.
    pub async fn of(&self, baseline: &Prepared, snapshot: &Snapshot) -> Result<Option<Arc<Prepared>>> {
        let (options, engine) = (&baseline.options, &baseline.door.engine);
        // `install` would have to run on top, and has the network.
        let is_possible = options.site.install.is_empty() && !self.needs_network.load(Ordering::Relaxed);
        let Some(Image::Dockerfile(path)) = options.site.image.as_ref().filter(|_| is_possible) else {
            return Ok(None);
        };
        let original = Build::of(&baseline.snapshot, path)?;
        let Some(build) = original.of_patched(snapshot) else { return Ok(None) };
        let image = match build.ensure(engine, &options.scratch, &|_| ()).await {
            Err(failure @ SandboxError::DidNotStart { .. }) => {
                let control = original.restricted_like(&build);
                return match control.ensure(engine, &options.scratch, &|_| ()).await {
                    Ok(_) => {
                        self.tags.lock().insert(baseline.snapshot.digest().to_owned(), control.tag(engine));
                        Err(failure)
                    }
                    Err(SandboxError::DidNotStart { .. }) => {
                        self.needs_network.store(true, Ordering::Relaxed);
                        Ok(None)
                    }
                    Err(error) => Err(error),
                };
            }
            built => built?,
        };
        self.tags.lock().insert(snapshot.digest().to_owned(), build.tag(engine));
        let id = image.id.clone().unwrap_or_default();
        // The sides are compared, and a site may write its port into its pages.
        let layout = Layout { port: baseline.layout.port, ..Layout::of(engine, &image, &id, snapshot, options).await? };
        let (options, door, services) = (options.clone(), baseline.door.clone(), baseline.services.clone());
        Ok(Some(Arc::new(Prepared { options, door, image: id, layout, services, snapshot: snapshot.clone() })))
    }

    pub fn has(&self, snapshot: &Snapshot) -> bool {
        self.tags.lock().contains_key(snapshot.digest())
    }

    /// A repair may try dozens of versions, and no later run needs them.
    pub async fn remove(&self, engine: &Engine) {
        let tags = std::mem::take(&mut *self.tags.lock());
        for tag in tags.values() {
            engine.patient().remove_image(tag, None::<RemoveImageOptions>, None).await.ok();
        }
    }
}
