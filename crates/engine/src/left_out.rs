//! Whether snapshots would hold files that are not there to be asked about, as those of an old commit.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use sitemend_core::manifest::{Entry, file_name, inside_path};
use sitemend_core::settings::SiteSettings;
use sitemend_sandbox::Snapshot;

use crate::error::{Error, storage};
use crate::home::Home;

/// What decides which files a snapshot holds.
pub(crate) struct Rules<'a> {
    pub settings: &'a SiteSettings,
    /// From the site.
    pub journey_paths: &'a [String],
    /// For its `.gitignore` files. They have no say over files that git tracks.
    pub snapshot: Option<&'a Snapshot>,
}

impl Rules<'_> {
    /// Those of `paths` that a snapshot would hold. It takes one of a folder of empty files, so the rules stay in one place.
    pub fn copied(&self, paths: &[&str], home: &Home) -> Result<BTreeSet<String>, Error> {
        if paths.is_empty() {
            return Ok(BTreeSet::new());
        }
        let folder = home.temporary_folder()?;
        let root = folder.path();
        // A repository of its own, in which one around the home has no say.
        fs::create_dir(root.join(".git")).map_err(storage("write into", root))?;
        let lists = self.snapshot.iter().flat_map(|snapshot| {
            let lists = snapshot.manifest().0.keys().filter(|path| file_name(path) == ".gitignore");
            lists.map(|path| (path.as_str(), snapshot.read(path).unwrap_or_default()))
        });
        for (path, bytes) in paths.iter().map(|path| (*path, Vec::new())).chain(lists) {
            let Some(path) = inside_path(path).map(|path| root.join(path)) else { continue };
            // A name that cannot be made is one that no snapshot holds.
            let _ = fs::create_dir_all(path.parent().unwrap_or(root)).and_then(|()| fs::write(&path, bytes));
        }
        let journeys: Vec<PathBuf> = self.journey_paths.iter().map(|path| root.join(path)).collect();
        let take = if self.snapshot.is_some() { Snapshot::take } else { Snapshot::take_tracked };
        let taken = take(&home.store, root, self.settings, &journeys).map_err(crate::runner::TrialError::from)?;
        let is_held = |path: &&&str| matches!(taken.manifest().0.get(**path), Some(Entry::File { .. }));
        Ok(paths.iter().filter(is_held).map(|path| (*path).to_owned()).collect())
    }
}
