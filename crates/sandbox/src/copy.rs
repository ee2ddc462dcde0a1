//! Writes a fresh copy as a tar archive: a snapshot, and beside it what the image or `install` left there.

use std::collections::{BTreeSet, HashMap};
use std::io::{self, BufWriter, Read, Seek};
use std::path::Path;
use std::time::SystemTime;

use sitemend_core::digest::digest;
use sitemend_core::input::InputError;
use sitemend_core::manifest::{Entry, Manifest, file_name};
use tar::{Builder, EntryType, Header};
use tempfile::NamedTempFile;

use crate::built::Built;
use crate::error::{OrEngine, Result, blocking};
use crate::fetched::inside_archive;
use crate::snapshot::{Snapshot, parents};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Owner {
    pub user: u64,
    pub group: u64,
}

impl Owner {
    pub const ROOT: Self = Self { user: 0, group: 0 };
}

/// As Docker's `User` takes it.
impl std::fmt::Display for Owner {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}", self.user, self.group)
    }
}

pub(crate) fn is_dependency_folder(name: &str) -> bool {
    DEPENDENCY_FOLDERS.contains(&name)
}

pub(crate) const DEPENDENCY_FOLDERS: [&str; 5] =
    ["node_modules", "bower_components", "vendor", "site-packages", "dist-packages"];

/// The archive, rewound.
pub(crate) async fn archive(
    snapshot: &Snapshot,
    built: Option<&Built>,
    owner: Owner,
    scratch: &Path,
) -> Result<NamedTempFile> {
    let (snapshot, built, scratch) = (snapshot.clone(), built.cloned(), scratch.to_owned());
    blocking(move || {
        check_paths(snapshot.manifest())?;
        write(&snapshot, built.as_ref(), owner, &scratch).or_engine("copy the site")
    })
    .await
}

/// A manifest may come from a patch or from another machine.
fn check_paths(manifest: &Manifest) -> Result<(), InputError> {
    let is_sound = |path: &&String| {
        path.split('/').all(|part| !matches!(part, "" | "." | "..") && !part.contains('\0'))
            && !is_under_file(manifest, path)
    };
    match manifest.0.keys().find(|path| !is_sound(path)) {
        Some(path) => Err(InputError::new(format!("the snapshot's path {path:?} does not stay inside the site"))),
        None => Ok(()),
    }
}

fn is_under_file(manifest: &Manifest, path: &str) -> bool {
    parents(path).any(|parent| manifest.0.get(parent).is_some_and(|entry| *entry != Entry::Folder))
}

fn write(snapshot: &Snapshot, built: Option<&Built>, owner: Owner, scratch: &Path) -> io::Result<NamedTempFile> {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    let tar = Builder::new(BufWriter::with_capacity(1 << 16, NamedTempFile::new_in(scratch)?));
    let mut writer = Writer { tar, owner, now, snapshot };
    let entries = &snapshot.manifest().0;
    for folder in entries.keys().flat_map(|path| parents(path)).collect::<BTreeSet<_>>() {
        writer.add(folder, &Entry::Folder)?;
    }
    entries.iter().try_for_each(|(path, entry)| writer.add(path, entry))?;
    built.map_or(Ok(()), |built| writer.add_built(built))?;
    let mut file = writer.tar.into_inner()?.into_inner()?;
    file.rewind()?;
    Ok(file)
}

struct Writer<'a> {
    tar: Builder<BufWriter<NamedTempFile>>,
    owner: Owner,
    now: u64,
    snapshot: &'a Snapshot,
}

impl Writer<'_> {
    fn header(&self, kind: EntryType, mode: u32, size: u64) -> Header {
        let mut header = Header::new_gnu();
        header.set_entry_type(kind);
        header.set_mode(mode & 0o777 | if kind.is_dir() { 0o700 } else { 0o600 });
        header.set_size(size);
        header.set_uid(self.owner.user);
        header.set_gid(self.owner.group);
        header.set_mtime(self.now);
        header
    }

    fn add(&mut self, path: &str, entry: &Entry) -> io::Result<()> {
        match entry {
            Entry::Folder => self.tar.append_data(&mut self.header(EntryType::Directory, 0o755, 0), path, io::empty()),
            Entry::Symlink { target } => {
                self.tar.append_link(&mut self.header(EntryType::Symlink, 0o777, 0), path, target)
            }
            Entry::File { hash, mode, .. } => {
                // Not the manifest's size: a wrong one would let the content pose as further entries.
                let size = self.snapshot.store().file(hash)?.metadata()?.len();
                let content = self.snapshot.store().reader(hash)?;
                self.tar.append_data(&mut self.header(EntryType::Regular, *mode, size), path, content)
            }
        }
    }

    fn add_built(&mut self, built: &Built) -> io::Result<()> {
        let sources = Sources::of(built.baseline.manifest());
        let manifest = self.snapshot.manifest();
        let mut written = BTreeSet::new();
        for entry in built.open()?.entries_with_seek()? {
            let mut entry = entry?;
            let Some(path) = inside_archive(&entry.path()?).filter(|path| !built.is_shared(path)) else { continue };
            let is_installed = path.split('/').any(is_dependency_folder);
            let is_replaced = manifest.0.contains_key(&path)
                || built.baseline.manifest().0.contains_key(&path)
                || self.snapshot.has_folder(&path)
                || is_under_file(manifest, &path);
            // Python may trust bytecode without looking at its source.
            if is_replaced || (!is_installed && path.split('/').any(|part| part == "__pycache__")) {
                continue;
            }
            let (kind, size) = (entry.header().entry_type(), entry.size());
            let mut header = self.header(kind, entry.header().mode()?, if kind.is_file() { size } else { 0 });
            header.set_mtime(entry.header().mtime()?);
            let target = entry.link_name()?.unwrap_or_default().into_owned();
            match kind {
                EntryType::Regular if !is_installed && sources.may_hold(&path, size) => {
                    let mut content = Vec::new();
                    entry.read_to_end(&mut content)?;
                    match sources.original(&path, &content).map(|original| manifest.0.get(original)) {
                        Some(Some(current)) => self.add(&path, current)?,
                        Some(None) => continue,
                        None => self.tar.append_data(&mut header, &path, content.as_slice())?,
                    }
                }
                EntryType::Regular | EntryType::Directory => self.tar.append_data(&mut header, &path, entry)?,
                EntryType::Symlink => self.tar.append_link(&mut header, &path, target)?,
                EntryType::Link => {
                    let exists = |target: &String| written.contains(target) || self.snapshot.has_file(target);
                    let Some(target) = inside_archive(&target).filter(exists) else { continue };
                    self.tar.append_link(&mut header, &path, target)?;
                }
                _ => continue,
            }
            written.insert(path);
        }
        Ok(())
    }
}

/// Recognises source files that a build put elsewhere unchanged, as `COPY src/ .` or `collectstatic` does.
struct Sources<'a>(HashMap<(String, u64), Vec<(&'a str, &'a str)>>);

impl<'a> Sources<'a> {
    fn of(manifest: &'a Manifest) -> Self {
        let mut sources = HashMap::<_, Vec<_>>::new();
        for (path, entry) in &manifest.0 {
            if let Entry::File { hash, size: size @ 1.., .. } = entry {
                sources.entry((file_name(path).to_owned(), *size)).or_default().push((path.as_str(), hash.as_str()));
            }
        }
        Self(sources)
    }

    fn may_hold(&self, path: &str, size: u64) -> bool {
        self.0.contains_key(&(file_name(path).to_owned(), size))
    }

    fn original(&self, path: &str, content: &[u8]) -> Option<&'a str> {
        let hash = digest(content);
        let namesakes = self.0.get(&(file_name(path).to_owned(), content.len() as u64))?;
        let shared_ending =
            |source: &&str| source.rsplit('/').zip(path.rsplit('/')).take_while(|(a, b)| a == b).count();
        namesakes.iter().filter(|(_, other)| *other == hash).map(|(source, _)| *source).max_by_key(shared_ending)
    }
}
