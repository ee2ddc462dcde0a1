//! Tar archives with one top-level entry, which is how Docker hands over a file or a folder.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::File;
use std::io::ErrorKind::{NotFound, Other};
use std::io::{self, BufReader, BufWriter, Read, Seek};
use std::path::{Component, Path, PathBuf};

use ignore::{DirEntry, WalkBuilder};
use sitemend_core::manifest::{Entry, Manifest};
use tar::{Archive, Builder, EntryType, Header};
use tempfile::NamedTempFile;

use crate::copy::Owner;
use crate::snapshot::Snapshot;
use crate::store::Store;

/// Makes one of a path on this machine, rewound. The site may be running, so files can go or grow meanwhile.
pub(crate) fn pack(path: &Path, file: File) -> io::Result<File> {
    let mut tar = Builder::new(file);
    tar.follow_symlinks(false);
    for found in WalkBuilder::new(path).standard_filters(false).build() {
        let found = found.map_err(|error| io::Error::new(error.io_error().map_or(Other, io::Error::kind), error));
        match found.and_then(|found| append(&mut tar, &found)) {
            Err(error) if error.kind() == NotFound => {}
            appended => appended?,
        }
    }
    let mut file = tar.into_inner()?;
    file.rewind()?;
    Ok(file)
}

fn append(tar: &mut Builder<File>, found: &DirEntry) -> io::Result<()> {
    let parts: Vec<&OsStr> = found.path().iter().collect();
    let name: PathBuf = [OsStr::new("top")].iter().chain(&parts[parts.len() - found.depth()..]).collect();
    match found.file_type() {
        Some(kind) if kind.is_file() => {
            let file = File::open(found.path())?;
            let (metadata, mut header) = (file.metadata()?, Header::new_gnu());
            header.set_metadata(&metadata);
            // Unlike `append_file`, this states the size that was really read.
            let mut entry = tar.append_writer(&mut header, name)?;
            io::copy(&mut file.take(metadata.len()), &mut entry)?;
            entry.finish()
        }
        Some(kind) if kind.is_dir() || kind.is_symlink() => tar.append_path_with_name(found.path(), name),
        _ => Ok(()),
    }
}

/// The path below the archive's top-level entry.
pub(crate) fn inside_archive(path: &Path) -> Option<String> {
    let parts = path.components().skip(1).map(|part| match part {
        Component::Normal(name) => name.to_str(),
        _ => None,
    });
    Some(parts.collect::<Option<Vec<_>>>()?.join("/")).filter(|path| !path.is_empty())
}

/// What the one folder in `archive` holds, as an archive that unpacks into any folder. `None` if it is empty.
pub(crate) fn contents_of(archive: File, scratch: &Path) -> io::Result<Option<NamedTempFile>> {
    let below_top = |path: &Path| path.components().skip(1).collect::<PathBuf>();
    let (mut tar, mut is_empty) = (Builder::new(BufWriter::new(NamedTempFile::new_in(scratch)?)), true);
    for entry in Archive::new(BufReader::new(archive)).entries()? {
        let entry = entry?;
        let (mut header, path) = (entry.header().clone(), below_top(&entry.path()?));
        let target = entry.link_name()?.unwrap_or_default().into_owned();
        match header.entry_type() {
            _ if path.as_os_str().is_empty() => continue,
            EntryType::Symlink => tar.append_link(&mut header, path, target)?,
            EntryType::Link => tar.append_link(&mut header, path, below_top(&target))?,
            _ => tar.append_data(&mut header, path, entry)?,
        }
        is_empty = false;
    }
    Ok(Some(tar.into_inner()?.into_inner()?).filter(|_| !is_empty))
}

pub(crate) fn has_a_file(archive: File) -> bool {
    let mut archive = Archive::new(archive);
    archive
        .entries_with_seek()
        .is_ok_and(|entries| entries.flatten().any(|entry| entry.header().entry_type().is_file()))
}

/// Of its top-level entry.
pub(crate) fn owner_of(archive: File) -> Option<Owner> {
    let header = Archive::new(archive).entries().ok()?.next()?.ok()?.header().clone();
    Some(Owner { user: header.uid().ok()?, group: header.gid().ok()? })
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
