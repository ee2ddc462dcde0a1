//! What a transaction stores before it writes: each file's content on both sides, and how far it has got.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sitemend_core::event::FORMAT;
use sitemend_core::manifest::SYMLINK_MODE;

use super::files::{Content, current};
use crate::error::Error;
use crate::home::Home;

const RECORD_FILE: &str = "applied.json";

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Record {
    format: u32,
    pub state: State,
    pub folder: PathBuf,
    pub files: Vec<Swap>,
    /// Made for new files; deepest first.
    pub new_folders: Vec<PathBuf>,
    /// Removed if they are left empty; deepest last.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub old_folders: Vec<PathBuf>,
    /// It was `apply` itself that took the patch back, not `undo`.
    #[serde(default)]
    pub cancelled: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum State {
    Applying,
    Applied,
    Undoing,
    Undone,
}

/// Both contents are in the home's store, which is the backup.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Swap {
    pub file: String,
    pub before: Option<Content>,
    pub after: Option<Content>,
}

impl Record {
    pub fn new(folder: &Path) -> Self {
        let (files, new_folders, old_folders, cancelled) = Default::default();
        Self {
            format: FORMAT,
            state: State::Applying,
            folder: folder.to_owned(),
            files,
            new_folders,
            old_folders,
            cancelled,
        }
    }

    pub fn add(&mut self, swap: Swap) {
        if let Some(parent) = self.folder.join(&swap.file).parent().filter(|_| swap.after.is_some()) {
            self.add_folder(parent);
        }
        self.files.push(swap);
    }

    pub fn add_folder(&mut self, path: &Path) {
        let is_missing = |folder: &&Path| {
            let mut way = folder.ancestors().take_while(|above| *above != self.folder);
            !folder.is_dir() || way.any(Path::is_symlink)
        };
        for folder in path.ancestors().take_while(is_missing).map(Path::to_owned).collect::<Vec<_>>() {
            if let Err(at) = self.new_folders.binary_search_by(|other| folder.cmp(other)) {
                self.new_folders.insert(at, folder);
            }
        }
    }

    pub fn read(path: &Path) -> Result<Option<Self>, Error> {
        let Ok(bytes) = fs::read(path) else { return Ok(None) };
        let record = serde_json::from_slice::<Self>(&bytes).ok().filter(|record| record.format <= FORMAT);
        record
            .map(Some)
            .ok_or_else(|| Error::Altered(format!("{} is damaged, or from a newer sitemend", path.display())))
    }

    pub fn first_unlike(&self, side: fn(&Swap) -> &Option<Content>) -> Result<Option<String>, Error> {
        for swap in &self.files {
            if !same_bytes(&current(&self.folder, &swap.file)?, side(swap)) {
                return Ok(Some(swap.file.clone()));
            }
        }
        Ok(None)
    }
}

/// A run's is in the run's folder. A restore has a folder for nothing else.
pub(super) fn record_path(home: &Home, id: &str, is_restore: bool) -> PathBuf {
    if is_restore { home.restore_folder(id) } else { home.run_folder(id) }.join(RECORD_FILE)
}

pub(crate) fn is_applied(home: &Home, run: &str) -> bool {
    matches!(Record::read(&record_path(home, run, false)), Ok(Some(Record { state: State::Applied, .. })))
}

pub(crate) fn is_undone(home: &Home, run: &str) -> bool {
    matches!(
        Record::read(&record_path(home, run, false)),
        Ok(Some(Record { state: State::Undone, cancelled: false, .. }))
    )
}

/// Whether `undo`, or the recovery from a kill, may still want this run's or restore's backup.
pub(crate) fn may_be_undone(home: &Home, id: &str) -> bool {
    let is_over = |is_restore| {
        matches!(Record::read(&record_path(home, id, is_restore)), Ok(None | Some(Record { state: State::Undone, .. })))
    };
    !(is_over(false) && is_over(true))
}

pub(super) fn same_bytes(a: &Option<Content>, b: &Option<Content>) -> bool {
    a.as_ref().map(|content| &content.hash) == b.as_ref().map(|content| &content.hash)
}

/// A file keeps its permissions, unless the change is to whether it is executable.
pub(super) fn mode_after(before: Option<&Content>, wanted: u32) -> u32 {
    let is_alike = |mode: &u32| *mode != SYMLINK_MODE && (mode ^ wanted) & 0o100 == 0;
    before.map(|before| before.mode).filter(is_alike).unwrap_or(wanted)
}
