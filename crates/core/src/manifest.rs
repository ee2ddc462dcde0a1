//! The list of a snapshot's files, and what kind of file a path is.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::digest::digest;

/// The mode that marks a symbolic link, as in git.
pub const SYMLINK_MODE: u32 = 0o120_000;

/// Paths are relative to the site, with `/` between their parts.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Manifest(pub BTreeMap<String, Entry>);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Entry {
    File {
        hash: String,
        size: u64,
        mode: u32,
    },
    Symlink {
        target: String,
    },
    /// Listed only when empty: apps expect their `uploads/` to exist.
    Folder,
}

impl Manifest {
    pub fn digest(&self) -> String {
        digest(serde_json::to_vec(self).expect("a manifest is plain data"))
    }

    pub fn file_hashes(&self) -> impl Iterator<Item = &String> {
        self.0.values().filter_map(|entry| if let Entry::File { hash, .. } = entry { Some(hash) } else { None })
    }
}

/// A text file of the site, as proposers see it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SourceFile {
    pub path: String,
    pub text: String,
}

/// `path` without `.` parts or doubled slashes; `None` if it is absolute or has a `..` part.
pub fn inside_path(path: &str) -> Option<String> {
    let path = path.replace('\\', "/");
    let has_drive = path.as_bytes().get(1) == Some(&b':');
    let parts: Vec<&str> = path.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
    let leaves = path.starts_with('/') || has_drive || parts.contains(&"..") || path.contains(char::is_control);
    (!leaves).then(|| parts.join("/"))
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Files that hold credentials. They stay out of copies unless included, and always out of prompts.
pub fn is_secret_file(path: &str) -> bool {
    const NAMES: [&str; 11] = [
        ".env",
        ".envrc",
        ".npmrc",
        ".netrc",
        ".pypirc",
        ".git-credentials",
        ".htpasswd",
        "id_rsa",
        "id_dsa",
        "id_ecdsa",
        "id_ed25519",
    ];
    const ENDINGS: [&str; 7] = [".pem", ".key", ".p12", ".pfx", ".jks", ".ppk", ".env"];
    let path = path.to_lowercase();
    let name = file_name(&path);
    NAMES.contains(&name)
        || name.starts_with(".env.")
        || ENDINGS.iter().any(|ending| name.ends_with(ending))
        || path.split('/').any(|part| matches!(part, ".ssh" | ".aws"))
}

/// Files that say what gets installed.
pub fn is_dependency_manifest(path: &str) -> bool {
    const NAMES: [&str; 30] = [
        "pyproject.toml",
        "setup.py",
        "setup.cfg",
        "pipfile",
        "pipfile.lock",
        "poetry.lock",
        "uv.lock",
        "pdm.lock",
        "environment.yml",
        "environment.yaml",
        "package.json",
        "package-lock.json",
        "npm-shrinkwrap.json",
        "yarn.lock",
        "pnpm-lock.yaml",
        "pnpm-workspace.yaml",
        "bun.lock",
        "bun.lockb",
        "composer.json",
        "composer.lock",
        "gemfile",
        "gemfile.lock",
        "go.mod",
        "go.sum",
        "cargo.toml",
        "cargo.lock",
        "pom.xml",
        "build.gradle",
        "build.gradle.kts",
        "mix.exs",
    ];
    let path = path.to_lowercase();
    let name = file_name(&path);
    let is_list = name.ends_with(".txt") || name.ends_with(".in");
    let names_requirements = name.contains("requirements")
        || name.starts_with("constraints")
        || path.split('/').any(|p| p == "requirements");
    NAMES.contains(&name) || (is_list && names_requirements)
}
