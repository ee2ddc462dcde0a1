//! A few of a site's files as they were before its baseline: in its commits, and in its checkpoints.

use std::collections::BTreeMap;
use std::path::Path;

use sitemend_core::comparison::EarlierVersion;
use sitemend_core::encoding::text_of_file;
use sitemend_core::event::GitState;
use sitemend_sandbox::Snapshot;

use crate::revision::{Git, Tree};
use crate::runner::TrialRunner;

/// Of those that change one of the files.
const MOST_COMMITS: usize = 20;
const MOST_CHECKPOINTS: usize = 5;

pub(crate) struct Texts {
    /// Such as `commit 1a2b3c4d`.
    pub name: String,
    /// By path, without the files that it did not have.
    pub files: BTreeMap<String, String>,
}

/// Newest first, and the commits before the checkpoints. What cannot be read is left out.
pub(crate) fn earlier_versions(runner: &TrialRunner, baseline: &Snapshot, paths: &[&str]) -> Vec<Texts> {
    let home = &runner.options.home;
    let text = |path: &str, bytes: Vec<u8>| (path.to_owned(), text_of_file(path, &bytes).into_owned());
    // A stored run is judged by what it stored, whatever has become of its folder.
    if runner.site.is_stored || paths.is_empty() {
        let stored = |EarlierVersion { name, files }: &EarlierVersion| Texts {
            name: name.clone(),
            files: files.iter().filter_map(|(path, hash)| Some(text(path, home.get(hash).ok()?))).collect(),
        };
        return runner.site.earlier_version.iter().map(stored).collect();
    }
    let (folder, git) = runner.journal.read(|run| (run.heading.folder.clone(), run.heading.git.clone()));
    let mut versions = git.map(|state| in_commits(&Git(Path::new(&folder)), &state, paths)).unwrap_or_default();
    // With `--rev`, the folder's checkpoints do not lead to the baseline.
    if runner.site.folder != Path::new(&folder) {
        return versions;
    }
    let mut checkpoints = home.checkpoints(Path::new(&folder)).unwrap_or_default();
    checkpoints.retain(|checkpoint| checkpoint.from_folder);
    // Those since the fault was first seen hold attempts to mend it.
    let own = baseline.manifest().digest();
    checkpoints.drain(..checkpoints.iter().rposition(|checkpoint| checkpoint.snapshot == own).map_or(0, |at| at + 1));
    checkpoints.dedup_by(|one, other| one.snapshot == other.snapshot);
    for checkpoint in checkpoints.iter().take(MOST_CHECKPOINTS) {
        let Ok(snapshot) = home.stored_snapshot(&checkpoint.snapshot) else { continue };
        let files = paths.iter().filter_map(|path| Some(text(path, snapshot.read(path).ok()?))).collect();
        versions.push(Texts { name: format!("checkpoint {}", checkpoint.id), files });
    }
    versions
}

fn in_commits(git: &Git, state: &GitState, paths: &[&str]) -> Vec<Texts> {
    let (tip, limit) = (state.base.as_ref().unwrap_or(&state.commit), format!("--max-count={MOST_COMMITS}"));
    let commits = git.output(&[&["rev-list", "--first-parent", &limit, tip, "--"], paths].concat()).unwrap_or_default();
    let version = |commit: &str| {
        let blob = |path: &&str| ((*path).to_owned(), (format!("{commit}:./{path}"), 0));
        let mut files = BTreeMap::new();
        let read = git.each_blob(&Tree::from_iter(paths.iter().map(blob)), |path, file| {
            files.insert(path.to_owned(), text_of_file(path, &file.bytes).into_owned());
            Ok(())
        });
        read.ok().map(|()| Texts { name: format!("commit {commit:.8}"), files })
    };
    commits.lines().map_while(version).collect()
}
