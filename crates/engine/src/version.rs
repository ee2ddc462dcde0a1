//! One version of the site: a snapshot with its text at hand, and the patches that lead from one to the next.

use std::collections::BTreeSet;

use sitemend_core::encoding::text_of_file;
use sitemend_core::event::{Heading, StoredChange};
use sitemend_core::gate::{self, Baseline, GatedPatch, Policy, Rejection, Strictness};
use sitemend_core::manifest::{Entry, Manifest, SourceFile, is_secret_file};
use sitemend_core::patch::Proposal;
use sitemend_core::settings::SETTINGS_FILE;
use sitemend_sandbox::Snapshot;

use crate::error::Error;
use crate::home::Home;
use crate::runner::TrialRunner;
use crate::site::Site;
use crate::suites::suite_files;

const MAX_SOURCE_FILE_BYTES: u64 = 1024 * 1024;
const MAX_SOURCE_BYTES: u64 = 96 * 1024 * 1024;

pub(crate) struct Version {
    pub snapshot: Snapshot,
    /// Its text files, without the secret ones.
    pub sources: Vec<SourceFile>,
    /// The files of the user's own suites, where those have been told from its sources.
    pub suite_files: Vec<String>,
}

impl Version {
    pub fn new(snapshot: Snapshot) -> Self {
        let mut files: Vec<(&String, u64)> = Vec::new();
        for (path, entry) in &snapshot.manifest().0 {
            if let Entry::File { size: size @ ..=MAX_SOURCE_FILE_BYTES, .. } = entry {
                files.extend((!is_secret_file(path)).then_some((path, *size)));
            }
        }
        // If a huge site passes the budget, third-party code and large files are what is left out.
        files.sort_by_key(|(path, size)| (path.contains("node_modules/") || path.contains("vendor/"), *size));
        let mut spent = 0;
        let texts = files.into_iter().filter_map(|(path, size)| {
            let bytes = (spent + size <= MAX_SOURCE_BYTES).then(|| snapshot.read(path).ok())??;
            (!bytes.contains(&0)).then(|| {
                spent += size;
                SourceFile { path: path.clone(), text: text_of_file(path, &bytes).into_owned() }
            })
        });
        let mut sources: Vec<SourceFile> = texts.collect();
        sources.sort_by(|a, b| a.path.cmp(&b.path));
        Self { snapshot, sources, suite_files: Vec::new() }
    }

    /// A test spells out what the site should show, so it would pass for the place of every fault.
    pub fn apart_from_suites(site: &Site, snapshot: Snapshot) -> Self {
        let Self { snapshot, mut sources, .. } = Self::new(snapshot);
        let suite_files = suite_files(&site.settings.acceptance.suites, &sources);
        sources.retain(|file| suite_files.binary_search(&file.path).is_err());
        Self { snapshot, sources, suite_files }
    }
}

pub(crate) fn strictness_of(run: &Heading) -> Strictness {
    match run.command.as_str() {
        _ if run.trusted => Strictness::Trusted,
        "verify" => Strictness::Verify,
        _ => Strictness::Repair,
    }
}

pub(crate) fn gate(
    runner: &TrialRunner,
    proposal: &Proposal,
    version: &Version,
    strictness: Strictness,
) -> Result<GatedPatch, Rejection> {
    // The gate must see the journeys and settings to say that a patch touches them, and to apply a trusted one.
    let mut manifest = version.snapshot.manifest().clone();
    for (path, bytes) in runner.site.acceptance_files() {
        let entry = Entry::File { hash: sitemend_core::digest::digest(bytes), size: bytes.len() as u64, mode: 0o644 };
        manifest.0.entry(path.to_owned()).or_insert(entry);
    }
    let read = |path: &str| {
        let acceptance_file = || runner.site.acceptance_files().find(|(own, _)| *own == path).map(|(_, b)| b.to_vec());
        version.snapshot.read(path).ok().or_else(acceptance_file).or_else(|| runner.site.read_left_out(path))
    };
    let is_left_out = |path: &str| !manifest.0.contains_key(path) && runner.site.holds(path);
    let baseline =
        Baseline { manifest: &manifest, sources: &version.sources, read: &read, exists_outside_copy: &is_left_out };
    let policy = Policy {
        settings: &runner.site.settings.gate,
        journeys: &[runner.site.journey_inputs(), version.suite_files.clone()].concat(),
        protected: &runner.site.protected_paths(),
        allowed_origins: &runner.options.allowed_origins,
        redactor: runner.redactor,
        strictness,
    };
    gate::check(proposal, &baseline, &policy)
}

/// The only way to a candidate: it takes a patch that the gate has passed.
pub(crate) fn candidate(runner: &TrialRunner, baseline: &Snapshot, patch: &GatedPatch) -> Result<Snapshot, Error> {
    let home = &runner.options.home;
    let left_out: BTreeSet<String> =
        runner.site.journey_paths().into_iter().chain([SETTINGS_FILE.to_owned()]).collect();
    let mut manifest: Manifest = baseline.manifest().clone();
    for change in patch.changes() {
        let path = std::path::Path::new(&change.path);
        let is_new_secret = is_secret_file(&change.path) && !manifest.0.contains_key(&change.path);
        let was_left_out = change.before.is_some() && !baseline.manifest().0.contains_key(&change.path);
        if is_new_secret
            || was_left_out
            || left_out.iter().any(|hidden| path.starts_with(hidden.trim_start_matches("./")))
        {
            continue;
        }
        let entry = match &change.after {
            None => {
                manifest.0.remove(&change.path);
                continue;
            }

            Some(bytes) => Entry::File { hash: home.put(bytes)?, size: bytes.len() as u64, mode: change.mode & 0o777 },
        };
        manifest.0.insert(change.path.clone(), entry);
        // A folder is listed only while it is empty.
        path.ancestors().skip(1).for_each(|folder| drop(manifest.0.remove(&*folder.to_string_lossy())));
    }
    Ok(Snapshot::from_manifest(&home.store, manifest))
}

pub(crate) fn store_changes(home: &Home, patch: &GatedPatch) -> Result<Vec<StoredChange>, Error> {
    let put = |bytes: &Option<Vec<u8>>| bytes.as_deref().map(|bytes| home.put(bytes)).transpose();
    let store = |change: &gate::Change| {
        Ok(StoredChange {
            file: change.path.clone(),
            before: put(&change.before)?,
            after: put(&change.after)?,
            mode: change.mode,
        })
    };
    let mut changes: Vec<_> = patch.changes().iter().chain(patch.tests()).collect();
    changes.sort_by_key(|change| &change.path);
    changes.into_iter().map(store).collect()
}
