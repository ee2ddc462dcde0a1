//! Which files `install` sees. It is cached by exactly those, so a cached result is never stale.

use std::time::Duration;

use sitemend_core::digest::digest;
use sitemend_core::manifest::{file_name, inside_path, is_dependency_manifest};
use sitemend_core::settings::Command;

use crate::error::{Result, SandboxError};
use crate::snapshot::Snapshot;

/// For one install command, or one build of a Dockerfile.
pub(crate) const INSTALL_TIMEOUT: Duration = Duration::from_secs(30 * 60);

pub(crate) type Progress<'a> = &'a (dyn Fn(&str) + Send + Sync);

pub(crate) struct Inputs {
    pub files: Snapshot,
    pub key: String,
}

/// The sets of files to try, in order. The dependency manifests alone come first, since they seldom change; the whole
/// site follows, for installs that turn out to need sources. `base` identifies what is installed into.
pub(crate) fn inputs_to_try(baseline: &Snapshot, commands: &[Command], base: &str) -> Vec<Inputs> {
    let words = commands.iter().flatten().flat_map(|argument| argument.split([' ', '=']));
    let named: Vec<String> = words.filter_map(local_path).collect();
    let few = baseline.filtered(|path| {
        is_dependency_manifest(path) || is_installer_setting(path) || named.iter().any(|name| name == path)
    });
    // These can succeed without the sources and quietly do less.
    let needs_sources = named.iter().any(|name| baseline.has_folder(name))
        || named.iter().any(|name| baseline.has_file(name) && !is_dependency_manifest(name))
        || few.manifest().0.keys().any(|path| installs_from_site(baseline, path))
        || commands.iter().flatten().any(|argument| matches!(argument.as_str(), "build" | "run" | "make"));
    let sets = if needs_sources || few.manifest() == baseline.manifest() {
        vec![baseline.clone()]
    } else if commands.iter().all(|command| reads_only_lists(command, &few)) {
        vec![few]
    } else {
        vec![few, baseline.clone()]
    };
    let key = |files: &Snapshot| cache_key(&serde_json::json!(["install", base, commands, files.manifest().digest()]));
    sets.into_iter().map(|files| Inputs { key: key(&files), files }).collect()
}

/// A `pip install` whose files name no further ones fails alike with the whole site, and may compile for minutes first.
fn reads_only_lists(command: &Command, files: &Snapshot) -> bool {
    let has_an_option = |path: &String| {
        let bytes = files.read(path).unwrap_or_default();
        bytes.split(|byte| *byte == b'\n').any(|line| line.starts_with(b"-") || line.contains(&b'/'))
    };
    let is_plain = |word: &String| !word.starts_with('-') || matches!(word.as_str(), "-r" | "--uploaded-prior-to");
    command.first().is_some_and(|program| program == "pip")
        && command.iter().all(|word| is_plain(word) && !has_an_option(word))
}

/// Whether the next set of files is worth a try.
pub(crate) fn may_need_more_files<T>(result: &Result<T>) -> bool {
    matches!(result, Err(SandboxError::DidNotStart { .. }))
}

pub(crate) fn cache_key(parts: &serde_json::Value) -> String {
    digest(format!("format 1 {parts}"))[..32].to_owned()
}

/// `.[dev]` names the site's own folder.
fn local_path(word: &str) -> Option<String> {
    word.split('[').next().filter(|path| !path.is_empty()).and_then(inside_path)
}

fn is_installer_setting(path: &str) -> bool {
    matches!(file_name(path), ".npmrc" | ".yarnrc" | ".yarnrc.yml" | "uv.toml" | ".python-version" | ".ruby-version")
}

fn installs_from_site(baseline: &Snapshot, path: &str) -> bool {
    let text = || String::from_utf8_lossy(&baseline.read(path).unwrap_or_default()).into_owned();
    match file_name(path) {
        "package.json" => ["\"file:", "install\"", "\"prepare\""].iter().any(|sign| text().contains(sign)),
        "composer.json" => text().contains("\"classmap\""),
        name if name.ends_with(".txt") => {
            text().lines().any(|line| ["-e", "--editable", ".", "file:"].iter().any(|start| line.starts_with(start)))
        }
        _ => false,
    }
}
