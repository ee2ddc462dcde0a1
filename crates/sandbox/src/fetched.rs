//! Tar archives with one top-level entry, which is how Docker hands over a file or a folder.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek};
use std::path::{Component, Path};

use sitemend_core::manifest::{Entry, Manifest};
use tar::{Archive, EntryType};

use crate::snapshot::Snapshot;
use crate::store::Store;

/// Makes one of a path on this machine, rewound.
pub(crate) fn pack(path: &Path, file: File) -> io::Result<File> {
    let mut tar = tar::Builder::new(file);
    tar.follow_symlinks(false);
    tar.sparse(false);
    if path.is_dir() { tar.append_dir_all("top", path) } else { tar.append_path_with_name(path, "top") }?;
    let mut file = tar.into_inner()?;
    file.rewind()?;
    Ok(file)
}

/// The path below the archive's top-level entry.
pub(crate) fn inside_archive(path: &Path) -> Option<String> {
    let parts = path.components().skip(1).map(|part| match part {
        Component::Normal(name) => name.to_str(),
        _ => None,
    });
    Some(parts.collect::<Option<Vec<_>>>()?.join("/")).filter(|path| !path.is_empty())
}

/// A snapshot of the one folder in `archive`.
pub(crate) fn snapshot_of(archive: File, store: &Store) -> io::Result<Snapshot> {
    let mut entries = BTreeMap::new();
    for entry in Archive::new(BufReader::new(archive)).entries()? {
        let entry = entry?;
        let Some(path) = inside_archive(&entry.path()?) else { continue };
        let target = entry.link_name()?.unwrap_or_default().into_owned();
        let entry = match entry.header().entry_type() {
            EntryType::Regular => {
                let (hash, size) = store.put_stream(entry)?;
                Some(Entry::File { hash, size, mode: 0o644 })
            }
            EntryType::Symlink => Some(Entry::Symlink { target: target.to_string_lossy().into_owned() }),
            EntryType::Link => inside_archive(&target).and_then(|target| entries.get(&target).cloned()),
            _ => None,
        };
        entries.extend(entry.map(|entry| (path, entry)));
    }
    Ok(Snapshot::from_manifest(store, Manifest(entries)))
}

/// The text of the one regular file in `archive`, if it has no more than `limit` bytes.
pub(crate) fn text_of(archive: File, limit: u64) -> Option<String> {
    let mut archive = Archive::new(archive);
    let mut entry = archive.entries().ok()?.next()?.ok()?;
    if !entry.header().entry_type().is_file() || entry.size() > limit {
        return None;
    }
    let mut bytes = Vec::new();
    entry.read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
