//! Reading and replacing one file of the user's site.

use std::fs::{self, File, Permissions};
use std::io::ErrorKind::{IsADirectory, NotADirectory, NotFound};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown, symlink};
use std::path::{Path, PathBuf};

use sitemend_core::digest::digest;
use sitemend_core::manifest::{SYMLINK_MODE, inside_path};

use crate::error::{Error, storage};

#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(super) struct Content {
    pub hash: String,
    pub mode: u32,
}

/// `file` inside `site`, refused if a link on the way would lead the write elsewhere.
pub(super) fn locate(site: &Path, file: &str) -> Result<PathBuf, Error> {
    let relative = inside_path(file)
        .filter(|path| !path.is_empty() && !path.split('/').any(|part| part.eq_ignore_ascii_case(".git")));
    let path =
        site.join(relative.ok_or_else(|| Error::Altered(format!("the patch names {file}, which is not in the site")))?);
    match path.ancestors().skip(1).take_while(|folder| *folder != site).find(|folder| folder.is_symlink()) {
        Some(link) => Err(Error::refused(format!("{} is now a symbolic link", link.display()), "run `verify` again")),
        None => Ok(path),
    }
}

/// A link's content is its target. A folder has none, and nor has what lies behind a link.
pub(super) fn current(site: &Path, file: &str) -> Result<Option<Content>, Error> {
    let path = match locate(site, file) {
        Err(Error::Refused { .. }) => return Ok(None),
        located => located?,
    };
    let read = fs::symlink_metadata(&path).and_then(|found| match found.is_symlink() {
        true => Ok(Content { hash: digest(fs::read_link(&path)?.as_os_str().as_bytes()), mode: SYMLINK_MODE }),
        false => Ok(Content { hash: digest(fs::read(&path)?), mode: found.mode() & 0o7777 }),
    });
    match read {
        Err(cause) if matches!(cause.kind(), NotFound | NotADirectory | IsADirectory) => Ok(None),
        read => read.map(Some).map_err(storage("read", &path)),
    }
}

/// Where the new content waits, beside its file so that the rename is atomic.
pub(super) fn staging_path(path: &Path) -> PathBuf {
    path.with_file_name(format!(".sitemend-{}", &digest(path.as_os_str().as_bytes())[..16]))
}

pub(super) fn stage(path: &Path, bytes: &[u8], mode: u32) -> io::Result<()> {
    let staged = staging_path(path);
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    let _ = fs::remove_file(&staged);
    if mode == SYMLINK_MODE {
        return symlink(std::ffi::OsStr::from_bytes(bytes), staged);
    }
    let mut file = File::create_new(staged)?;
    if let Ok(old) = fs::symlink_metadata(path) {
        // Only root may give a file away, and only root would otherwise take it from its owner.
        let _ = fchown(&file, Some(old.uid()), Some(old.gid()));
    }
    file.set_permissions(Permissions::from_mode(mode & 0o7777))?;
    file.write_all(bytes)?;
    file.sync_all()
}
