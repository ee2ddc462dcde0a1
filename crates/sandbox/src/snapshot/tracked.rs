//! The files that git tracks. It keeps them whatever `.gitignore` says, so a copy must hold them too.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

/// From `site`. Where git cannot list them, none is known to be tracked.
pub(super) fn tracked_files(site: &Path) -> Vec<PathBuf> {
    let mut git = Command::new("git");
    // A repository's own configuration can name a monitor to run. Without that, listing is safe whoever owns it.
    git.current_dir(site).args(["-c", "core.fsmonitor=false", "-c", "safe.directory=*"]);
    git.args(["ls-files", "-z", "--cached", "--recurse-submodules"]);
    git.envs([("GIT_ALLOW_PROTOCOL", ""), ("GIT_NO_LAZY_FETCH", "1"), ("GIT_OPTIONAL_LOCKS", "0")]);
    let listing = git.output().map(|output| output.stdout).unwrap_or_default();
    listing
        .split(|byte| *byte == 0)
        .filter(|path| !path.is_empty())
        .map(|path| OsStr::from_bytes(path).into())
        .collect()
}
