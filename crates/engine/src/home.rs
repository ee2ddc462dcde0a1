//! The folder that holds runs, snapshots and memory for all of a user's sites.

use std::fs::{self, DirBuilder, File};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use sitemend_core::input::InputError;
use sitemend_sandbox::Store;
use tempfile::TempDir;

use crate::error::{Error, storage};

#[derive(Clone)]
pub struct Home {
    folder: PathBuf,
    pub(crate) store: Store,
}

impl Home {
    pub fn open(folder: &Path) -> Result<Self, Error> {
        let opened = (|| {
            for part in ["runs", "checkpoints", "restores", "scratch", "pending"] {
                // Snapshots hold the user's source.
                DirBuilder::new().recursive(true).mode(0o700).create(folder.join(part))?;
            }
            let folder = fs::canonicalize(folder)?;
            Ok::<_, std::io::Error>(Self { store: Store::open(&folder.join("objects"))?, folder })
        })();
        let unusable = |cause| InputError::new(format!("cannot use {} as sitemend's home: {cause}", folder.display()));
        Ok(opened.map_err(|cause| unusable(cause).help("choose another folder with --home"))?)
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn memory_folder(&self) -> PathBuf {
        self.folder.join("memory")
    }

    /// Sites that were sent to the server. They are strangers', and run only in Docker.
    pub fn uploads_folder(&self) -> PathBuf {
        self.folder.join("uploads")
    }

    pub fn run_folder(&self, run: &str) -> PathBuf {
        self.folder.join("runs").join(run)
    }

    pub(crate) fn restore_folder(&self, id: &str) -> PathBuf {
        self.folder.join("restores").join(id)
    }

    pub(crate) fn scratch_folder(&self, run: &str) -> PathBuf {
        self.folder.join("scratch").join(run)
    }

    pub(crate) fn cache_folder(&self) -> PathBuf {
        self.folder.join("cache")
    }

    pub(crate) fn pending_file(&self, run: &str) -> PathBuf {
        self.folder.join("pending").join(run)
    }

    /// Open, and not yet locked. With a leading dot, `name` is no run's.
    pub(crate) fn lock_file(&self, name: &str) -> Result<File, Error> {
        let path = self.pending_file(name);
        File::create(&path).map_err(storage("create", &path))
    }

    pub(crate) fn temporary_folder(&self) -> Result<TempDir, Error> {
        tempfile::tempdir_in(&self.folder).map_err(storage("write into", &self.folder))
    }

    /// The runs that have an entry in `part`, oldest first.
    pub(crate) fn runs_in(&self, part: &str) -> Result<Vec<String>, Error> {
        let folder = self.folder.join(part);
        let entries = fs::read_dir(&folder).map_err(storage("list", &folder))?;
        let mut runs: Vec<String> = entries.filter_map(|entry| entry.ok()?.file_name().into_string().ok()).collect();
        runs.retain(|name| !name.starts_with('.'));
        runs.sort();
        Ok(runs)
    }

    pub(crate) fn put(&self, bytes: &[u8]) -> Result<String, Error> {
        self.store.put(bytes).map_err(storage("write into", &self.folder))
    }

    pub fn get(&self, hash: &str) -> Result<Vec<u8>, Error> {
        self.store
            .get(hash)
            .map_err(|cause| Error::Altered(format!("the stored file {hash} is lost or altered: {cause}")))
    }
}

/// Sorts by time, and stays short enough to type.
pub fn new_run_id(now: jiff::Timestamp) -> String {
    format!("{}-{:03}{}", now.strftime("%Y%m%d-%H%M%S"), now.subsec_millisecond(), random_word(4))
}

/// Lower-case letters and digits, starting with a letter.
pub(crate) fn random_word(length: usize) -> String {
    let rest = std::iter::repeat_with(|| fastrand::digit(36));
    std::iter::once(fastrand::lowercase()).chain(rest).take(length).collect()
}
