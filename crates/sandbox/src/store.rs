//! Files kept by their hash. Each appears whole or not at all, so many processes can share one store.

use std::collections::HashMap;
use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use sha2::{Digest, Sha256};
use sitemend_core::digest::digest;
use tempfile::NamedTempFile;

/// A later layout gets a folder of its own.
const LAYOUT: &str = "format-1";

/// Larger files are streamed.
pub(crate) const SMALL_FILE_BYTES: u64 = 4 * 1024 * 1024;

#[derive(Debug, Clone)]
pub struct Store {
    root: Arc<Path>,
}

impl Store {
    pub fn open(folder: &Path) -> io::Result<Store> {
        let root = folder.join(LAYOUT);
        create_private_folder(&root)?;
        Ok(Self { root: root.into() })
    }

    pub fn put(&self, bytes: &[u8]) -> io::Result<String> {
        let hash = digest(bytes);
        // Comparing the bytes mends a file that a crash or a person damaged.
        if !fs::read(self.path(&hash)?).is_ok_and(|stored| stored == bytes) {
            let mut draft = NamedTempFile::new_in(&self.root)?;
            draft.write_all(bytes)?;
            self.keep(draft, &hash)?;
        }
        Ok(hash)
    }

    /// Fails with [`ErrorKind::InvalidData`] if the stored bytes no longer have this hash.
    pub fn get(&self, hash: &str) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.reader(hash)?.read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// Every stored file's size, by its hash.
    pub fn sizes(&self) -> io::Result<HashMap<String, u64>> {
        let mut sizes = HashMap::new();
        for folder in fs::read_dir(&self.root)?.flatten().filter(|entry| entry.path().is_dir()) {
            for file in fs::read_dir(folder.path())?.flatten() {
                let hash = format!("{}{}", folder.file_name().display(), file.file_name().display());
                sizes.extend(self.path(&hash).and_then(|_| file.metadata()).map(|found| (hash, found.len())));
            }
        }
        Ok(sizes)
    }

    pub fn remove(&self, hash: &str) -> io::Result<()> {
        fs::remove_file(self.path(hash)?)
    }

    /// Returns the hash and the size.
    pub(crate) fn put_stream(&self, mut source: impl Read) -> io::Result<(String, u64)> {
        let mut start = Vec::new();
        let size = source.by_ref().take(SMALL_FILE_BYTES).read_to_end(&mut start)? as u64;
        if size < SMALL_FILE_BYTES {
            return Ok((self.put(&start)?, size));
        }
        let mut source = Hashing { source: start.as_slice().chain(source), hasher: Sha256::new() };
        let mut draft = NamedTempFile::new_in(&self.root)?;
        let size = io::copy(&mut source, &mut draft)?;
        let hash = hex::encode(source.hasher.finalize());
        self.keep(draft, &hash)?;
        Ok((hash, size))
    }

    /// Checks the hash on reaching the end.
    pub(crate) fn reader(&self, hash: &str) -> io::Result<impl Read + use<>> {
        Ok(Checked { file: Hashing { source: self.file(hash)?, hasher: Sha256::new() }, hash: hash.to_owned() })
    }

    pub(crate) fn file(&self, hash: &str) -> io::Result<File> {
        File::open(self.path(hash)?)
            .map_err(|error| io::Error::new(error.kind(), format!("stored file {hash}: {error}")))
    }

    fn keep(&self, draft: NamedTempFile, hash: &str) -> io::Result<()> {
        create_private_folder(&self.root.join(&hash[..2]))?;
        draft.persist(self.path(hash)?)?;
        Ok(())
    }

    fn path(&self, hash: &str) -> io::Result<PathBuf> {
        if hash.len() != 64 || !hash.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f')) {
            return Err(io::Error::new(ErrorKind::InvalidInput, format!("{hash:?} is not a SHA-256 hash")));
        }
        Ok(self.root.join(&hash[..2]).join(&hash[2..]))
    }
}

pub(crate) fn create_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

struct Hashing<R> {
    source: R,
    hasher: Sha256,
}

impl<R: Read> Read for Hashing<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(buffer)?;
        self.hasher.update(&buffer[..count]);
        Ok(count)
    }
}

struct Checked {
    file: Hashing<File>,
    hash: String,
}

impl Read for Checked {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read(buffer)?;
        if count == 0 && !buffer.is_empty() && hex::encode(self.file.hasher.clone().finalize()) != self.hash {
            return Err(io::Error::new(ErrorKind::InvalidData, format!("stored file {} has been altered", self.hash)));
        }
        Ok(count)
    }
}
