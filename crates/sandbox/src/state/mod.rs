//! Reads what a running copy has stored: its files, the SQLite databases among them, and its services' rows.

mod files;
mod postgres;
mod sqlite;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

use sitemend_core::digest::digest;
use sitemend_core::state::{Stored, Tables};

pub(crate) use self::postgres::DUMP as POSTGRES_DUMP;
use crate::copy::is_dependency_folder;
use crate::fetched::inside_archive;

const LARGEST_FILE_BYTES: u64 = 64 << 20;

/// A copy's stores at one moment.
#[derive(Default)]
pub struct Mark {
    /// `None` for a file that is too large to read.
    files: BTreeMap<String, Option<Vec<u8>>>,
    /// By the service's name; `None` for one that gave no dump.
    dumps: Vec<(String, Option<String>)>,
}

impl Mark {
    pub(crate) fn read(archive: File, dumps: Vec<(String, Option<String>)>) -> io::Result<Self> {
        let mut files = BTreeMap::new();
        for entry in tar::Archive::new(BufReader::new(archive)).entries()? {
            let mut entry = entry?;
            let Some(path) = inside_archive(&entry.path()?).filter(|path| may_hold_data(path)) else { continue };
            if entry.header().entry_type().is_file() {
                let mut bytes = Vec::new();
                let is_read = entry.size() <= LARGEST_FILE_BYTES && entry.read_to_end(&mut bytes).is_ok();
                // Pictures and the like are only compared, so they need not be held.
                if bytes.contains(&0) && !bytes.starts_with(sqlite::SIGNATURE) && !path.ends_with("-wal") {
                    bytes = format!("\0{}", digest(&bytes)).into_bytes();
                }
                files.insert(path, is_read.then_some(bytes));
            }
        }
        Ok(Self { files, dumps })
    }

    /// Blocks while it reads databases, through files in `scratch`.
    pub(crate) fn until(&self, later: &Self, scratch: &Path) -> Stored {
        let mut stored = Stored::default();
        let paths = self.files.keys().chain(later.files.keys());
        let changed = paths.filter(|path| self.files.get(*path) != later.files.get(*path) || self.is_large(path));
        // A write-ahead log is a part of its database.
        for path in changed.map(|path| path.strip_suffix("-wal").unwrap_or(path)).collect::<BTreeSet<_>>() {
            let is_passing = !self.files.contains_key(path) || !later.files.contains_key(path);
            match (self.tables(path, is_passing, scratch), later.tables(path, is_passing, scratch)) {
                (Some(before), Some(after)) => {
                    for (side, tables) in [(&mut stored.before, before), (&mut stored.after, after)] {
                        tables.into_iter().for_each(|(name, rows)| side.entry(name).or_default().extend(rows));
                    }
                }
                _ => stored.unread.push(path.to_owned()),
            }
        }
        for ((name, before), (_, after)) in self.dumps.iter().zip(&later.dumps) {
            match before.as_ref().zip(after.as_ref()) {
                Some((before, after)) => {
                    stored.before.extend(postgres::tables(before));
                    stored.after.extend(postgres::tables(after));
                }
                None => stored.unread.push(format!("the service {name}")),
            }
        }
        stored
    }

    fn is_large(&self, path: &str) -> bool {
        matches!(self.files.get(path), Some(None))
    }

    fn bytes(&self, path: &str) -> Option<&[u8]> {
        self.files.get(path)?.as_deref()
    }

    /// A file that is there at only one of two moments is `passing`.
    fn tables(&self, path: &str, is_passing: bool, scratch: &Path) -> Option<Tables> {
        match self.bytes(path) {
            None => (!self.is_large(path)).then(Tables::new),
            Some(bytes) if bytes.starts_with(sqlite::SIGNATURE) => {
                sqlite::tables(bytes, self.bytes(&format!("{path}-wal")), scratch).ok()
            }
            Some(bytes) => Some(files::tables(path, bytes, is_passing)),
        }
    }
}

/// Logs, locks and caches change with every request, whatever it does.
fn may_hold_data(path: &str) -> bool {
    let is_cache = |part: &str| is_dependency_folder(part) || part.to_lowercase().contains("cache");
    !path.split('/').any(is_cache)
        && ![".log", ".lock", ".pid", "-shm", "-journal"].iter().any(|end| path.ends_with(end))
}
