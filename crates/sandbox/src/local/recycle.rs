//! Makes a large copy out of one that has ended, by writing only what differs.

use std::collections::HashMap;
use std::fs::{self, File, Metadata};
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use sitemend_core::digest::digest;

/// A smaller copy is written afresh in about the time that it takes to check one.
const FEW_ENTRIES: usize = 1000;
const BLOCK_BYTES: u64 = 512;

/// An archive's entries in its own order, and their places by path.
pub(crate) struct Index {
    entries: Vec<Entry>,
    by_path: HashMap<PathBuf, usize>,
}

struct Entry {
    path: PathBuf,
    /// Of its first header.
    start: u64,
    mode: u32,
    /// A digest, or a link's target. A folder has none.
    content: Option<String>,
}

/// An inode, a size and a time of change. No process can set that time back.
type Stamp = (u64, u64, i64, i64);

/// A copy as it was when it had just been written.
pub(super) struct Written {
    index: Arc<Index>,
    stamps: Vec<Option<Stamp>>,
}

/// The copies that have ended.
#[derive(Default)]
pub(super) struct Used(Mutex<Vec<(PathBuf, Written)>>);

impl Index {
    /// `None` for an archive that is small, or has hard links, whose stamps change together.
    pub fn of(archive: File) -> io::Result<Option<Arc<Self>>> {
        if archive.metadata()?.len() < FEW_ENTRIES as u64 * BLOCK_BYTES {
            return Ok(None);
        }
        let (mut entries, mut start, mut bytes) = (Vec::new(), 0, Vec::new());
        for entry in tar::Archive::new(BufReader::new(archive)).entries()? {
            let mut entry = entry?;
            let kind = entry.header().entry_type();
            let content = match entry.link_name()?.map(|target| target.to_string_lossy().into_owned()) {
                _ if kind.is_dir() => None,
                Some(target) if kind.is_symlink() => Some(format!("-> {target}")),
                _ if kind.is_file() => {
                    bytes.clear();
                    entry.read_to_end(&mut bytes)?;
                    Some(digest(&bytes))
                }
                _ => return Ok(None),
            };
            entries.push(Entry {
                path: entry.path()?.components().collect(),
                start,
                mode: entry.header().mode()?,
                content,
            });
            start = (entry.raw_file_position() + entry.size()).next_multiple_of(BLOCK_BYTES);
        }
        let by_path = entries.iter().enumerate().map(|(at, entry)| (entry.path.clone(), at)).collect();
        Ok((entries.len() >= FEW_ENTRIES).then(|| Arc::new(Self { entries, by_path })))
    }
}

impl Used {
    /// Makes `copy` hold just what the archive does.
    pub fn write(&self, archive: &File, index: Arc<Index>, copy: &Path) -> io::Result<Written> {
        let used = self.0.lock().pop();
        let mut stamps = vec![None; index.entries.len()];
        let is_reused = used.is_some_and(|(folder, written)| {
            let reused = fs::rename(folder, copy).and_then(|()| reuse(archive, &index, &written, copy, &mut stamps));
            reused.is_ok()
        });
        if !is_reused {
            // The site may have left a folder that cannot be emptied, so it is only moved away.
            fs::rename(copy, copy.with_extension("old")).ok();
            stamps.fill(None);
            entries_from(archive, 0)?.unpack(copy)?;
        }
        for (entry, own) in index.entries.iter().zip(&mut stamps).filter(|(_, own)| own.is_none()) {
            *own = Some(stamp(&copy.join(&entry.path).symlink_metadata()?));
        }
        Ok(Written { index, stamps })
    }

    /// Moves `copy` to `place`. No process may be left in it.
    pub fn keep(&self, copy: &Path, place: PathBuf, written: Written) {
        // The site may have put a link in its folder's place.
        if copy.symlink_metadata().is_ok_and(|folder| folder.is_dir()) && fs::rename(copy, &place).is_ok() {
            self.0.lock().push((place, written));
        }
    }
}

/// Fills in the stamps of what stays.
fn reuse(archive: &File, index: &Index, was: &Written, copy: &Path, stamps: &mut [Option<Stamp>]) -> io::Result<()> {
    let mut folders = vec![PathBuf::new()];
    while let Some(folder) = folders.pop() {
        for found in fs::read_dir(copy.join(&folder))? {
            let found = found?;
            let (path, metadata) = (folder.join(found.file_name()), found.metadata()?);
            let is_as_wanted = |at: &usize| match (&index.entries[*at], was.index.by_path.get(&path)) {
                (Entry { content: None, mode, .. }, _) => metadata.is_dir() && metadata.mode() & 0o777 == mode & 0o777,
                (wanted, Some(&old)) => {
                    let written = &was.index.entries[old];
                    (&written.content, written.mode) == (&wanted.content, wanted.mode)
                        && was.stamps[old] == Some(stamp(&metadata))
                }
                (_, None) => false,
            };
            match index.by_path.get(&path).copied().filter(is_as_wanted) {
                Some(at) => {
                    stamps[at] = Some(stamp(&metadata));
                    folders.extend(metadata.is_dir().then_some(path));
                }
                None if metadata.is_dir() => fs::remove_dir_all(found.path())?,
                None => fs::remove_file(found.path())?,
            }
        }
    }
    for (entry, _) in index.entries.iter().zip(stamps).filter(|(_, stamp)| stamp.is_none()) {
        entries_from(archive, entry.start)?.entries()?.next().ok_or(io::ErrorKind::UnexpectedEof)??.unpack_in(copy)?;
    }
    Ok(())
}

fn entries_from(mut archive: &File, start: u64) -> io::Result<tar::Archive<BufReader<&File>>> {
    archive.seek(SeekFrom::Start(start))?;
    Ok(tar::Archive::new(BufReader::new(archive)))
}

fn stamp(metadata: &Metadata) -> Stamp {
    (metadata.ino(), metadata.len(), metadata.ctime(), metadata.ctime_nsec())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn archive(changed: &str) -> (File, Arc<Index>) {
        let mut tar = tar::Builder::new(tempfile::tempfile().unwrap());
        let mut add = |path: &str, text: Option<&str>| {
            let mut header = tar::Header::new_gnu();
            header.set_entry_type(if text.is_some() { tar::EntryType::Regular } else { tar::EntryType::Directory });
            header.set_mode(0o755);
            header.set_size(text.map_or(0, str::len) as u64);
            tar.append_data(&mut header, path, text.unwrap_or_default().as_bytes()).unwrap();
        };
        add("pages", None);
        (0..FEW_ENTRIES).for_each(|nth| add(&format!("pages/{nth}"), Some("old")));
        add(&"long".repeat(40), Some(changed));
        let mut file = tar.into_inner().unwrap();
        file.rewind().unwrap();
        let index = Index::of(file.try_clone().unwrap()).unwrap().unwrap();
        (file, index)
    }

    #[test]
    fn a_reused_copy_holds_nothing_of_its_last_use() {
        let (folder, used) = (tempfile::tempdir().unwrap(), Used::default());
        let [first, second] = ["first", "second"].map(|name| folder.path().join(name));
        let (file, index) = archive("baseline");
        let written = used.write(&file, index, &first).unwrap();
        let untouched = stamp(&first.join("pages/0").metadata().unwrap());
        std::thread::sleep(std::time::Duration::from_millis(30));
        fs::write(first.join("pages/1"), "new").unwrap();
        fs::remove_file(first.join("pages/2")).unwrap();
        fs::remove_file(first.join("pages/3")).unwrap();
        std::os::unix::fs::symlink(folder.path(), first.join("pages/3")).unwrap();
        fs::create_dir_all(first.join("uploads/deep")).unwrap();
        used.keep(&first, folder.path().join("used"), written);

        let (file, index) = archive("candidate");
        used.write(&file, index, &second).unwrap();
        let read = |path: &str| fs::read_to_string(second.join(path)).unwrap();
        assert_eq!(["pages/1", "pages/2", "pages/3", &"long".repeat(40)].map(read), ["old", "old", "old", "candidate"]);
        assert!(!second.join("uploads").exists());
        assert_eq!(stamp(&second.join("pages/0").metadata().unwrap()), untouched);
    }
}
