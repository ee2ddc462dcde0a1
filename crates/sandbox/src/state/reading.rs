//! Takes a copy's files in, from a folder of this machine or from a container's archive.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use sitemend_core::digest::digest;
use sitemend_core::manifest::Entry;
use sitemend_core::pattern;
use sitemend_core::state::Tables;

use crate::copy::is_dependency_folder;
use crate::fetched::inside_archive;
use crate::snapshot::Snapshot;

const LARGEST_FILE_BYTES: u64 = 64 << 20;
/// A file that is newer may change again, and keep its stamp.
const CLOCK_TICK: Duration = Duration::from_millis(20);

/// What was fetched from a copy at one moment.
#[derive(Default)]
pub(crate) struct Reading {
    pub sources: Vec<Source>,
    pub dumps: Vec<(String, Option<String>)>,
    pub mail: String,
}

/// One file or folder of the copy, by its path there.
pub(crate) enum Source {
    Folder { copy: PathBuf, place: String },
    Archive { archive: Option<File>, place: String },
}

pub(super) struct StoredFile {
    content: Content,
    /// Of a local file: its inode, size and time of change.
    stamp: Option<(u64, u64, i64, i64)>,
    /// Of an unread file that has changed since: what the snapshot has.
    recovered: OnceLock<Vec<u8>>,
    pub tables: OnceLock<Option<Tables>>,
}

#[derive(PartialEq)]
enum Content {
    Held(Vec<u8>),
    /// Code or a picture that the snapshot has too, with its digest unless it has a stamp.
    Unread(String),
    TooLarge,
}

type Files = BTreeMap<String, Arc<StoredFile>>;
type Earlier<'a> = &'a dyn Fn(&str) -> Option<Arc<StoredFile>>;

impl Source {
    pub(super) fn place(&self) -> &str {
        let (Self::Folder { place, .. } | Self::Archive { place, .. }) = self;
        place
    }

    /// A file that is still as `earlier` has it is not taken in again, nor is code that `original` has.
    pub(super) fn read(self, earlier: Earlier, original: Option<&Snapshot>) -> io::Result<Files> {
        let mut files = Files::new();
        let is_original = |path: &str, length: u64| {
            let entry = original.and_then(|snapshot| snapshot.manifest().0.get(path));
            matches!(entry, Some(Entry::File { size, .. }) if *size == length) && is_code(path)
        };
        match self {
            Self::Folder { copy, place } => {
                let mut waiting = vec![place];
                while let Some(path) = waiting.pop() {
                    // The site is running, so a file may go at any moment.
                    let Ok(metadata) = fs::symlink_metadata(copy.join(&path)) else { continue };
                    if metadata.is_dir() {
                        let names = fs::read_dir(copy.join(&path)).into_iter().flatten().flatten();
                        let names = names.filter_map(|entry| entry.file_name().into_string().ok());
                        waiting.extend(names.filter(|name| may_hold_data(name)).map(|name| joined(&path, &name)));
                    } else if metadata.is_file() {
                        let read = || fs::read(copy.join(&path)).ok();
                        let file = local_file(&metadata, earlier(&path), is_original(&path, metadata.len()), read);
                        files.extend(file.map(|file| (path, file)));
                    }
                }
            }
            Self::Archive { archive: None, .. } => {}
            Self::Archive { archive: Some(archive), place } => {
                for entry in tar::Archive::new(BufReader::new(archive)).entries()? {
                    let mut entry = entry?;
                    let path = inside_archive(&entry.path()?).map_or(place.clone(), |path| joined(&place, &path));
                    if entry.header().entry_type().is_file() && path.split('/').all(may_hold_data) {
                        let mut bytes = Vec::new();
                        let is_read = entry.size() <= LARGEST_FILE_BYTES && entry.read_to_end(&mut bytes).is_ok();
                        let unread = || Content::Unread(digest(&bytes));
                        let is_as_before = |file: &Arc<StoredFile>| is_code(&path) && file.content == unread();
                        let file = match earlier(&path).filter(is_as_before) {
                            Some(file) => file,
                            None if !is_read => StoredFile::new(Content::TooLarge, None),
                            None if is_original(&path, entry.size()) => StoredFile::new(unread(), None),
                            None => StoredFile::new(Content::Held(bytes), None),
                        };
                        files.insert(path, file);
                    }
                }
            }
        }
        Ok(files)
    }
}

fn local_file(
    metadata: &fs::Metadata,
    earlier: Option<Arc<StoredFile>>,
    is_skipped: bool,
    read: impl Fn() -> Option<Vec<u8>>,
) -> Option<Arc<StoredFile>> {
    let stamp = Some((metadata.ino(), metadata.len(), metadata.ctime(), metadata.ctime_nsec()));
    let is_settled = metadata.modified().is_ok_and(|time| time.elapsed().is_ok_and(|age| age > CLOCK_TICK));
    Some(match earlier.filter(|file| file.stamp == stamp) {
        Some(file) => file,
        None if is_skipped => StoredFile::new(Content::Unread(String::new()), stamp),
        None if metadata.len() > LARGEST_FILE_BYTES => StoredFile::new(Content::TooLarge, stamp),
        None => StoredFile::new(Content::Held(read()?), stamp.filter(|_| is_settled)),
    })
}

impl StoredFile {
    fn new(content: Content, stamp: Option<(u64, u64, i64, i64)>) -> Arc<Self> {
        Arc::new(Self { content, stamp, recovered: OnceLock::new(), tables: OnceLock::new() })
    }

    pub fn bytes(&self) -> Option<&[u8]> {
        if let Content::Held(bytes) = &self.content { Some(bytes) } else { self.recovered.get().map(Vec::as_slice) }
    }

    pub fn recover(&self, read: impl FnOnce() -> Option<Vec<u8>>) {
        if matches!(self.content, Content::Unread(_))
            && self.recovered.get().is_none()
            && let Some(bytes) = read()
        {
            self.recovered.get_or_init(|| bytes);
        }
    }

    pub fn is_too_large(&self) -> bool {
        self.content == Content::TooLarge
    }

    /// One that is too large to read may have changed, unless its stamp says otherwise.
    pub fn is(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
            || match self.bytes().zip(other.bytes()) {
                Some((own, others)) => own == others,
                None => self.content == other.content && !self.is_too_large(),
            }
    }
}

fn joined(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { format!("{folder}/{name}") }
}

/// Logs, locks and caches change with every request, whatever it does.
fn may_hold_data(name: &str) -> bool {
    let is_cache = is_dependency_folder(name) || name.to_lowercase().contains("cache");
    !is_cache && ![".log", ".lock", ".pid", "-shm", "-journal"].iter().any(|end| name.ends_with(end))
}

/// Most of a large site, and seldom written to.
fn is_code(path: &str) -> bool {
    pattern!(r"(?i-u)\.(py|php|rb|[cm]?[jt]sx?|map|html?|s?css|md|[pm]o|svg|png|jpe?g|gif|webp|ico|woff2?|[ot]tf|mp[34]|pdf)$")
        .is_match(path)
}
