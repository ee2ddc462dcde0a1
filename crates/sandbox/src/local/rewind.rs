//! Gives a running copy's files their earlier content.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use nix::fcntl::OFlag;

use crate::state::Rewrite;

/// `None` removes a file. The others are written in place, since the site may hold them open.
pub(super) fn write(copy: &Path, files: &[Rewrite]) -> io::Result<()> {
    for (path, content) in files {
        let path = copy.join(path);
        // We are not confined as the site is, so a link of its making must not lead us out.
        if !path.parent().unwrap_or(copy).canonicalize()?.starts_with(copy) {
            return Err(io::Error::other("the folder has become a link"));
        }
        let mut options = OpenOptions::new();
        options.write(true).create(true).truncate(true).custom_flags(OFlag::O_NOFOLLOW.bits());
        match content {
            Some(bytes) => options.open(path)?.write_all(bytes)?,
            None => fs::remove_file(path)?,
        }
    }
    Ok(())
}
