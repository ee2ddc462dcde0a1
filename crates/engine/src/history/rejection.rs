//! A person's "no" to a run's patch. It lies beside the journal and changes no verdict, and holds for that patch in
//! every run of the site.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use serde::{Deserialize, Serialize};
use similar::{Algorithm, DiffTag};
use sitemend_core::event::{FORMAT, StoredChange};
use sitemend_core::gate::GatedPatch;
use sitemend_core::record::Run;

use crate::error::{Error, storage};
use crate::home::Home;
use crate::runner::TrialRunner;
use crate::version::store_changes;

const REJECTION_FILE: &str = "rejected.json";

/// A file, the lines that it loses in one place, and those that it gains there.
type ChangedLines = (String, Vec<u8>, Vec<u8>);

#[derive(Debug, Clone, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Rejected {
    format: u32,
    /// RFC 3339.
    pub at: String,
    pub reason: String,
}

impl Rejected {
    fn told(&self, run: &str) -> String {
        let reason = if self.reason.is_empty() { String::new() } else { format!(": {}", self.reason) };
        format!("this patch was rejected in the review of run {run}{reason}")
    }
}

impl Home {
    pub fn rejection(&self, run: &str) -> Option<Rejected> {
        let bytes = fs::read(self.run_folder(run).join(REJECTION_FILE)).ok()?;
        // A damaged note is still a "no".
        Some(serde_json::from_slice(&bytes).unwrap_or(Rejected {
            format: FORMAT,
            at: String::new(),
            reason: String::new(),
        }))
    }

    /// If a person has rejected these changes to the site in `folder`, in whichever run: the words that say so.
    pub fn objection(&self, folder: &Path, changes: &[StoredChange]) -> Option<String> {
        self.runs_in("runs").ok()?.iter().find_map(|id| {
            let (rejected, run) = (self.rejection(id)?, self.run(id).ok()?);
            let theirs = &run.best_attempt()?.proposed.changes;
            let is_same = Path::new(&run.heading.folder) == folder
                && self.changed_lines(theirs)? == self.changed_lines(changes)?;
            is_same.then(|| rejected.told(id))
        })
    }

    /// Refuses a run whose patch was rejected. `folder` is the site that it is meant for.
    pub fn refuse_rejected(&self, run: &Run, folder: &Path) -> Result<(), Error> {
        let own = self.rejection(&run.heading.run).map(|rejected| rejected.told(&run.heading.run));
        let elsewhere = |folder: &Path| self.objection(folder, &run.best_attempt()?.proposed.changes);
        match own.or_else(|| elsewhere(folder)).or_else(|| elsewhere(run.heading.folder.as_ref())) {
            Some(told) => {
                Err(Error::refused(told, "to withdraw that, press Reconsider on that run in `sitemend serve`"))
            }
            None => Ok(()),
        }
    }

    /// The lines that each file loses and gains, which stay the same when other lines of the file change.
    fn changed_lines(&self, changes: &[StoredChange]) -> Option<Vec<ChangedLines>> {
        let read = |hash: &Option<String>| hash.as_deref().map_or(Some(Vec::new()), |hash| self.get(hash).ok());
        let mut changed = Vec::new();
        for change in changes {
            let (before, after) = (read(&change.before)?, read(&change.after)?);
            let [old, new] =
                [&before, &after].map(|bytes| bytes.split_inclusive(|byte| *byte == b'\n').collect::<Vec<_>>());
            let operations = similar::capture_diff_slices(Algorithm::Myers, &old, &new);
            changed.extend(operations.iter().filter(|operation| operation.tag() != DiffTag::Equal).map(|operation| {
                let side = |lines: &[&[u8]], range: std::ops::Range<usize>| {
                    lines.get(range).map(<[&[u8]]>::concat).unwrap_or_default()
                };
                (change.file.clone(), side(&old, operation.old_range()), side(&new, operation.new_range()))
            }));
        }
        Some(changed)
    }

    pub fn reject(&self, run: &str, reason: String) -> Result<(), Error> {
        let path = self.run_folder(run).join(REJECTION_FILE);
        let rejected = Rejected { format: FORMAT, at: format!("{:.0}", jiff::Timestamp::now()), reason };
        fs::write(&path, serde_json::to_vec(&rejected).expect("a rejection is plain data"))
            .map_err(storage("write", &path))
    }

    pub fn withdraw_rejection(&self, run: &str) -> Result<(), Error> {
        let path = self.run_folder(run).join(REJECTION_FILE);
        match fs::remove_file(&path) {
            Err(cause) if cause.kind() != ErrorKind::NotFound => Err(storage("remove", &path)(cause)),
            _ => Ok(()),
        }
    }
}

pub(crate) fn objection(runner: &TrialRunner, patch: &GatedPatch) -> Option<String> {
    let (home, folder) = (&runner.options.home, runner.journal.read(|run| run.heading.folder.clone()));
    let has_rejections = home.runs_in("runs").ok()?.iter().any(|id| home.rejection(id).is_some());
    home.objection(folder.as_ref(), &has_rejections.then(|| store_changes(home, patch).ok())??)
}
