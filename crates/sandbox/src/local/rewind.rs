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
        let folder = path.parent().unwrap_or(copy);
        let nearest = folder.ancestors().find(|above| above.symlink_metadata().is_ok()).unwrap_or(copy);
        if !nearest.canonicalize()?.starts_with(copy) {
            return Err(io::Error::other("the folder has become a link"));
        }
        fs::create_dir_all(folder)?;
        let mut options = OpenOptions::new();
        options.write(true).create(true).truncate(true).custom_flags(OFlag::O_NOFOLLOW.bits());
        match content {
            Some(bytes) => options.open(path)?.write_all(bytes)?,
            None => fs::remove_file(path)?,
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_removed_folder_comes_back_but_not_behind_a_link() {
        let (copy, outside) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let copy = copy.path().canonicalize().unwrap();
        std::os::unix::fs::symlink(&outside, copy.join("link")).unwrap();
        super::write(&copy, &[("pages/about/text", Some(b"hello"))]).unwrap();
        assert_eq!(std::fs::read(copy.join("pages/about/text")).unwrap(), b"hello");
        assert!(super::write(&copy, &[("link/new/text", Some(b""))]).is_err() && !outside.path().join("new").exists());
    }
}
