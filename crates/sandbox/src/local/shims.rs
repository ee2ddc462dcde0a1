//! A shim of pyenv, rbenv or nodenv takes longer to find its program than a small site takes to start, and every journey
//! starts the site. So the manager is asked once.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::process::Command;

use parking_lot::Mutex;

/// A shim, and the version that the copy asks for.
type Question = (PathBuf, Vec<u8>);

#[derive(Default)]
pub(super) struct Shims(Mutex<HashMap<Question, Option<PathBuf>>>);

impl Shims {
    /// `None` unless `program` is such a shim.
    pub fn target(&self, program: &str, copy: &Path, env: &BTreeMap<String, String>) -> Option<PathBuf> {
        let shim = which::which_in(program, env.get("PATH"), copy).ok()?;
        let root = shim.parent().filter(|folder| folder.ends_with("shims"))?.parent()?.to_owned();
        let managers = [("pyenv", ".python-version"), ("rbenv", ".ruby-version"), ("nodenv", ".node-version")];
        let (manager, version_file) = managers.into_iter().find(|(name, _)| root.join("bin").join(name).is_file())?;
        let ask = || {
            let mut which = Command::new(root.join("bin").join(manager));
            which.args(["which", program]).current_dir(copy).env_clear().envs(env);
            let found = which.env(format!("{}_ROOT", manager.to_uppercase()), &root).output().ok()?;
            Some(PathBuf::from(String::from_utf8(found.stdout).ok()?.trim())).filter(|path| path.is_file())
        };
        let version = std::fs::read(copy.join(version_file)).unwrap_or_default();
        self.0.lock().entry((shim, version)).or_insert_with(ask).clone()
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn a_shim_gives_way_to_the_program_that_its_manager_names() {
        let root = tempfile::tempdir().unwrap();
        let script = |path: &str, body: &str| {
            let path = root.path().join(path);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(&path, format!("#!/bin/sh\n{body}")).unwrap();
            std::fs::set_permissions(&path, std::fs::Permissions::from_mode(0o755)).unwrap();
            path
        };
        let (real, _shim) = (script("versions/3/python3", ""), script("shims/python3", ""));
        script("bin/pyenv", "echo \"$PYENV_ROOT/versions/3/$2\"");
        let target = |folder: &str| {
            let env = [("PATH".to_owned(), root.path().join(folder).display().to_string())].into();
            Shims::default().target("python3", root.path(), &env)
        };
        assert_eq!((target("shims"), target("versions/3")), (Some(real), None));
    }
}
