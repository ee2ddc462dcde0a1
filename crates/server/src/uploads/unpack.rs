//! Unpacks a stranger's zip or tar archive: plain files and folders only, inside one folder, within limits.

use std::fs::{self, File};
use std::io::{self, BufReader, Read, Seek};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use flate2::read::MultiGzDecoder;
use sitemend_core::input::shorten;
use sitemend_core::manifest::inside_path;
use tar::EntryType;

use crate::problem::{Code, Problem};

const MB: u64 = 1024 * 1024;
const MOST_UNPACKED_BYTES: u64 = 500 * MB;
/// Source text packs to a fifth or a tenth, a bomb to a thousandth. Below the floor nobody asks.
const MOST_GROWTH: u64 = 100;
const GROWTH_FLOOR_BYTES: u64 = 32 * MB;
const MOST_ENTRIES: usize = 20_000;
const DEEPEST: usize = 32;
/// Room for each tar entry's headers and padding.
const TAR_OVERHEAD_BYTES: u64 = MOST_ENTRIES as u64 * 2048;
/// Git would run what a repository's settings name; the other is the litter of macOS.
const LEFT_OUT: [&str; 2] = [".git", "__MACOSX"];

enum Kind {
    File { size: u64, mode: u32 },
    Folder,
    Link,
}

struct Unpacker<'a> {
    into: &'a Path,
    limit: u64,
    bytes: u64,
    entries: usize,
}

/// `into` is a new, empty folder.
pub fn unpack(mut archive: File, into: &Path) -> Result<(), Problem> {
    let mut start = Vec::new();
    archive.rewind().and_then(|()| (&archive).take(512).read_to_end(&mut start)).map_err(damaged)?;
    let size = archive.rewind().and_then(|()| archive.metadata()).map_err(damaged)?.len();
    let limit = (size * MOST_GROWTH).clamp(GROWTH_FLOOR_BYTES, MOST_UNPACKED_BYTES);
    let mut unpacker = Unpacker { into, limit, bytes: 0, entries: 0 };
    let archive = BufReader::new(archive);
    match &start[..] {
        [b'P', b'K', ..] => unpacker.zip(archive),
        [0x1f, 0x8b, ..] => unpacker.tar(MultiGzDecoder::new(archive)),
        _ if start.get(257..262) == Some(b"ustar") => unpacker.tar(archive),
        _ => Err(Problem::new(Code::BadInput, "the upload is not a .zip, .tar or .tar.gz archive")),
    }
}

impl Unpacker<'_> {
    fn zip(&mut self, archive: impl Read + Seek) -> Result<(), Problem> {
        let mut archive = zip::ZipArchive::new(archive).map_err(damaged)?;
        for index in 0..archive.len() {
            let mut entry = archive.by_index(index).map_err(damaged)?;
            let name = entry.name().map_err(damaged)?.into_owned();
            let kind = match () {
                () if entry.is_symlink() => Kind::Link,
                () if entry.is_dir() => Kind::Folder,
                () => Kind::File { size: entry.size(), mode: entry.unix_mode().unwrap_or_default() },
            };
            self.add(&name, kind, &mut entry)?;
        }
        Ok(())
    }

    fn tar(&mut self, archive: impl Read) -> Result<(), Problem> {
        // Long names are read into memory before an entry shows, so the stream has a limit of its own.
        let mut archive = tar::Archive::new(archive.take(self.limit + TAR_OVERHEAD_BYTES));
        for entry in archive.entries().map_err(damaged)? {
            let mut entry = entry.map_err(damaged)?;
            let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
            let kind = match entry.header().entry_type() {
                EntryType::Regular => {
                    Kind::File { size: entry.size(), mode: entry.header().mode().unwrap_or_default() }
                }
                EntryType::Directory => Kind::Folder,
                // `git archive` notes its commit in one.
                EntryType::XGlobalHeader => continue,
                _ => Kind::Link,
            };
            self.add(&name, kind, &mut entry)?;
        }
        if archive.into_inner().limit() == 0 { Err(self.too_large()) } else { Ok(()) }
    }

    fn add(&mut self, name: &str, kind: Kind, content: &mut dyn Read) -> Result<(), Problem> {
        let refuse =
            |why: &str| Problem::new(Code::BadInput, format!("the archive's entry {:?} {why}", shorten(name, 200)));
        self.entries += 1;
        if self.entries > MOST_ENTRIES {
            return Err(Problem::new(Code::TooLarge, format!("the archive has more than {MOST_ENTRIES} entries")));
        }
        let path = inside_path(name).ok_or_else(|| refuse("leads out of its folder"))?;
        if let Kind::File { size, .. } = kind {
            self.bytes = self.bytes.saturating_add(size);
        }
        if self.bytes > self.limit {
            return Err(self.too_large());
        }
        if path.split('/').any(is_left_out) {
            return Ok(());
        }
        if path.split('/').count() > DEEPEST {
            return Err(refuse(&format!("is more than {DEEPEST} folders deep")));
        }
        let path = self.into.join(path);
        let written = match kind {
            Kind::Link => return Err(refuse("is a link or a special file (pack plain files and folders only)")),
            Kind::Folder => fs::create_dir_all(path),
            Kind::File { size, mode } => write(&path, size, mode, content),
        };
        written.map_err(|cause| refuse(&format!("cannot be unpacked: {cause}")))
    }

    fn too_large(&self) -> Problem {
        let limits = format!("{MOST_GROWTH} times its own size, and {} MB at most", MOST_UNPACKED_BYTES / MB);
        Problem::new(Code::TooLarge, format!("the archive unpacks to more than {} MB ({limits})", self.limit / MB))
    }
}

/// macOS's tar also adds a `._NAME` beside each file, which would pass for a journey.
fn is_left_out(name: &str) -> bool {
    name.starts_with("._") || LEFT_OUT.iter().any(|left_out| name.eq_ignore_ascii_case(left_out))
}

fn write(path: &Path, size: u64, mode: u32, content: &mut dyn Read) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let mode = if mode & 0o100 == 0 { 0o644 } else { 0o755 };
    let mut file = File::options().write(true).create_new(true).mode(mode).open(path)?;
    if io::copy(&mut content.take(size + 1), &mut file)? != size {
        return Err(io::Error::other("it is not of the size that the archive states"));
    }
    Ok(())
}

fn damaged(cause: impl std::fmt::Display) -> Problem {
    Problem::new(Code::BadInput, format!("the archive cannot be read: {}", shorten(&cause.to_string(), 200)))
}
