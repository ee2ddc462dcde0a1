//! A site's files at one moment.

mod links;
mod take;
mod tracked;

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use sitemend_core::manifest::{Entry, Manifest};
use sitemend_core::settings::SiteSettings;

pub(crate) use links::resolve;
use take::Ignored;
pub use take::{find_secret_files, find_site_files, stamp_site_files};

use crate::error::SandboxError;
use crate::store::Store;

#[derive(Debug, Clone)]
pub struct Snapshot {
    store: Store,
    manifest: Arc<Manifest>,
    digest: Arc<OnceLock<String>>,
}

impl Snapshot {
    /// Blocks while it reads the site. `leave_out` holds absolute paths.
    pub fn take(
        store: &Store,
        site: &Path,
        settings: &SiteSettings,
        leave_out: &[PathBuf],
    ) -> Result<Snapshot, SandboxError> {
        Ok(Self::from_manifest(store, take::manifest(store, site, settings, leave_out, Ignored::LeftOut)?))
    }

    /// As [`Snapshot::take`], for a folder of files that git tracks, in which `.gitignore` has no say.
    pub fn take_tracked(
        store: &Store,
        site: &Path,
        settings: &SiteSettings,
        leave_out: &[PathBuf],
    ) -> Result<Snapshot, SandboxError> {
        Ok(Self::from_manifest(store, take::manifest(store, site, settings, leave_out, Ignored::Kept)?))
    }

    pub fn from_manifest(store: &Store, manifest: Manifest) -> Snapshot {
        Self { store: store.clone(), manifest: Arc::new(manifest), digest: Arc::default() }
    }

    /// One is a clone of the other. Two sides may hold the same files, and still differ in their settings.
    pub fn is(&self, other: &Snapshot) -> bool {
        Arc::ptr_eq(&self.manifest, &other.manifest)
    }

    pub fn digest(&self) -> &str {
        self.digest.get_or_init(|| self.manifest.digest())
    }

    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// The bytes of a regular file; links are not followed.
    pub fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        match self.manifest.0.get(path) {
            Some(Entry::File { hash, .. }) => self.store.get(hash),
            _ => Err(io::Error::new(ErrorKind::NotFound, format!("the snapshot has no file {path}"))),
        }
    }

    pub(crate) fn store(&self) -> &Store {
        &self.store
    }

    pub(crate) fn filtered(&self, keep: impl Fn(&str) -> bool) -> Snapshot {
        let kept = self.manifest.0.iter().filter(|(path, _)| keep(path));
        Self::from_manifest(&self.store, Manifest(kept.map(|(path, entry)| (path.clone(), entry.clone())).collect()))
    }

    pub(crate) fn has_file(&self, path: &str) -> bool {
        matches!(self.manifest.0.get(path), Some(Entry::File { .. }))
    }

    pub(crate) fn has_folder(&self, path: &str) -> bool {
        let inside = format!("{path}/");
        path.is_empty()
            || self.manifest.0.get(path) == Some(&Entry::Folder)
            || self.manifest.0.range(inside.clone()..).next().is_some_and(|(next, _)| next.starts_with(&inside))
    }
}

/// The folders above `path`, outermost first: `a/b/c` gives `a` and `a/b`.
pub(crate) fn parents(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(slash, _)| &path[..slash])
}
