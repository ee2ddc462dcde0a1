//! What `setup` left, kept so that it runs once for each version of the site and every further copy is a clone.

use std::collections::VecDeque;
use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use tempfile::NamedTempFile;
use tokio::sync::OnceCell;

use crate::docker::{Prepared, ServiceData};
use crate::error::{OrEngine, Result, blocking};
use crate::fetched::contents_of;
use crate::gateway::StaticHost;
use crate::local::Index;
use crate::snapshot::Snapshot;

/// A tournament or a bisection goes through many versions, and comes back to few.
const MOST_KEPT: usize = 8;

/// What a cell is made from. Its archives have no top-level entry.
pub(crate) struct Contents {
    pub files: NamedTempFile,
    /// The folder for temporary files.
    pub temporary: Option<NamedTempFile>,
    /// In the order of the settings; empty for services that start from their images alone.
    pub services: Vec<ServiceData>,
    /// For the Docker sandbox.
    pub image: Option<Arc<Prepared>>,
    /// Of `files`, for the local sandbox.
    pub index: OnceCell<Option<Arc<Index>>>,
}

impl Contents {
    pub fn of(files: NamedTempFile) -> Self {
        Self { files, temporary: None, services: Vec::new(), image: None, index: OnceCell::new() }
    }

    /// From archives of a cell's two folders. `None` if its copy is empty.
    pub async fn of_folders(
        files: Option<File>,
        temporary: Option<File>,
        services: Vec<ServiceData>,
        scratch: &Path,
    ) -> Result<Option<Self>> {
        let scratch = scratch.to_owned();
        blocking(move || {
            let keep = |archive: Option<File>| {
                archive.map_or(Ok(None), |archive| contents_of(archive, &scratch)).or_engine("keep what `setup` made")
            };
            let temporary = keep(temporary)?;
            Ok(keep(files)?.map(|files| Self { temporary, services, ..Self::of(files) }))
        })
        .await
    }
}

pub(crate) struct Template {
    pub contents: Contents,
    /// Otherwise `setup` leaves something that a clone would lack, and so runs in each copy.
    pub is_set_up: bool,
    /// What was printed on the way here.
    pub log: String,
}

/// All that is made once for a version, or why it could not be.
#[derive(Default)]
pub(crate) struct Version {
    pub template: OnceCell<Result<Template>>,
    pub built_site: OnceCell<(Option<StaticHost>, String)>,
}

/// By their snapshots' hashes, the one used last at the back.
#[derive(Default)]
pub(crate) struct Versions(Mutex<VecDeque<(String, Arc<Version>)>>);

impl Versions {
    pub fn of(&self, snapshot: &Snapshot) -> Arc<Version> {
        let (hash, mut kept) = (snapshot.digest(), self.0.lock());
        let position = kept.iter().position(|(known, _)| known == hash);
        let (hash, version) = position.and_then(|at| kept.remove(at)).unwrap_or_else(|| (hash.into(), Arc::default()));
        kept.push_back((hash, version.clone()));
        if kept.len() > MOST_KEPT {
            kept.pop_front();
        }
        version
    }

    pub fn clear(&self) {
        self.0.lock().clear();
    }
}
