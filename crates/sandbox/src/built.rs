//! The working folder as a Dockerfile or `install` left it.

use std::fs::File;
use std::io::{self, BufReader};
use std::path::PathBuf;

use tar::Archive;

use crate::error::{OrEngine, Result, blocking};
use crate::fetched::inside_archive;
use crate::snapshot::Snapshot;

/// Copying a folder of packages keeps it writable, but beyond this many files it would dominate every start.
const MOST_COPIED_FILES: usize = 2000;

/// Where build tools write inside `node_modules`. Each copy has its own.
pub(crate) const TOOL_CACHES: [&str; 4] = [".cache", ".tmp", ".vite", ".vite-temp"];

#[derive(Clone)]
pub(crate) struct Built {
    /// A tar archive with the folder as its one top-level entry.
    pub archive: PathBuf,
    /// The sources that the build saw. None of them may reach a copy, or unpatched code could run.
    pub baseline: Snapshot,
    /// Top-level folders that the back end shares between copies, in place of copying them.
    pub shared: Vec<&'static str>,
}

impl Built {
    /// Those of `shareable` that are large, and hold none of the site's own files, are to be shared.
    pub async fn read(archive: PathBuf, baseline: &Snapshot, shareable: &[&'static str]) -> Result<Self> {
        let shared = shareable.iter().copied().filter(|folder| !baseline.has_folder(folder)).collect();
        let built = Self { archive, baseline: baseline.clone(), shared };
        blocking(move || built.sharing_only_large_folders().or_engine("read what was installed")).await
    }

    pub fn open(&self) -> io::Result<Archive<BufReader<File>>> {
        Ok(Archive::new(BufReader::new(File::open(&self.archive)?)))
    }

    pub fn is_shared(&self, path: &str) -> bool {
        path.split('/').next().is_some_and(|top| self.shared.contains(&top))
    }

    fn sharing_only_large_folders(mut self) -> io::Result<Self> {
        let mut tops = Vec::new();
        for entry in self.open()?.entries_with_seek()? {
            let path = inside_archive(&entry?.path()?).unwrap_or_default();
            tops.extend(self.shared.iter().copied().find(|folder| path.split('/').next() == Some(folder)));
        }
        self.shared.retain(|folder| tops.iter().filter(|top| *top == folder).count() > MOST_COPIED_FILES);
        Ok(self)
    }
}
