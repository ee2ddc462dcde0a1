//! Writes a verified patch into the user's site, or takes it back: every file or none.

mod files;
mod record;
mod restore;
mod transaction;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use sitemend_core::digest::digest;
use sitemend_core::event::{Proof, StoredChange};
use sitemend_core::evidence::Status;
use sitemend_core::manifest::{Entry, Manifest};
use sitemend_core::outcome::Outcome;
use sitemend_core::record::{Attempt, Run, Trial};

pub(crate) use self::record::{is_applied, is_undone, may_be_undone};
pub use self::restore::{Restore, Restored, restore, undo_restore};
use self::transaction::Transaction;
pub(crate) use self::transaction::lock_sites;
pub use self::transaction::{Fault, recover};
use crate::error::Error;
use crate::home::Home;
use crate::options::{Options, Selection};
use crate::proof::proof_of;
use crate::run::{Origin, Task, run_from, take_snapshot};
use crate::site::{Site, is_made_for_a_run};

pub struct Approval {
    /// The user has read a `needs_review` patch and wants it all the same.
    pub reviewed: bool,
    /// In place of the folder that the run was made from.
    pub folder: Option<PathBuf>,
    pub fault: Option<Fault>,
}

#[derive(Debug, serde::Serialize, schemars::JsonSchema)]
pub struct Written {
    pub run: String,
    /// The site's folder.
    pub folder: String,
    pub files: Vec<String>,
    /// The patch, as `apply` writes it.
    pub diff: String,
    /// The `test` run that checked the result, if the site had changed since the patch was judged, or the run was imported.
    pub checked_by: Option<String>,
}

pub async fn apply(run: &Run, approval: &Approval, options: &Options) -> Result<Written, Error> {
    let attempt = approved_attempt(run, approval)?;
    let proof = proof_of(run)?;
    let folder = approval.folder.clone().unwrap_or_else(|| run.heading.folder.clone().into());
    let mut site = Site::open(&folder)?;
    let mut transaction = Transaction::open(&options.home, &run.heading.run, approval.fault)?;
    transaction.refuse_if_applied()?;
    options.home.refuse_rejected(run, &site.folder)?;
    refuse_other_acceptance(&site, proof)?;
    // If the result has to be checked again, the journeys that showed the fault must be there.
    let generated = proof.journeys.iter().filter(|(path, _)| is_made_for_a_run(path));
    let generated = generated.map(|(path, hash)| Ok((path.clone(), options.home.get(hash)?)));
    site.restore_generated(generated.collect::<Result<_, Error>>()?)?;
    let changes = &attempt.proposed.changes;
    let written = match transaction.write(&site.folder, changes) {
        Ok(()) => check_result(run, attempt, site, approval, options).await,
        Err(refusal @ (Error::Refused { .. } | Error::Altered(_))) => return Err(refusal),
        Err(error) => Err(error),
    };
    match written {
        Ok(checked_by) => {
            let folder = transaction.commit()?;
            Ok(Written { checked_by, ..Written::of(run, &folder) })
        }
        Err(error) => {
            transaction.roll_back()?;
            Err(if matches!(error, Error::Interrupted | Error::RolledBack(_)) {
                error
            } else {
                Error::RolledBack(error.to_string())
            })
        }
    }
}

pub fn undo(home: &Home, run: &Run, fault: Option<Fault>) -> Result<Written, Error> {
    let folder = Transaction::open(home, &run.heading.run, fault)?.undo()?.folder;
    Ok(Written::of(run, &folder))
}

impl Written {
    fn of(run: &Run, folder: &Path) -> Self {
        let proposed = run.best_attempt().map(|attempt| attempt.proposed.clone()).unwrap_or_default();
        Self {
            run: run.heading.run.clone(),
            folder: folder.to_string_lossy().into_owned(),
            files: proposed.changes.into_iter().map(|change| change.file).collect(),
            diff: proposed.diff,
            checked_by: None,
        }
    }
}

fn approved_attempt<'a>(run: &'a Run, approval: &Approval) -> Result<&'a Attempt, Error> {
    let id = &run.heading.run;
    match (run.proven_attempt(), run.best_attempt(), run.outcome()) {
        (Some(attempt), ..) => Ok(attempt),
        (_, Some(attempt), Outcome::NeedsReview) if approval.reviewed => Ok(attempt),
        (_, Some(_), Outcome::NeedsReview) => Err(Error::refused(
            format!("the patch of run {id} needs review"),
            format!("read `sitemend show {id}`, and add --reviewed if you still want it"),
        )),
        (.., outcome) => Err(Error::refused(
            format!("run {id} has no verified patch: its outcome is {outcome}"),
            format!("`sitemend show {id}` tells why"),
        )),
    }
}

fn refuse_other_acceptance(site: &Site, proof: &Proof) -> Result<(), Error> {
    let journeys = site.journey_files.iter().map(|(path, bytes)| (path.clone(), digest(bytes)));
    let changed = if digest(&site.settings_bytes) != proof.policy {
        "sitemend.toml has"
    } else if journeys.ne(proof.journeys.clone().into_iter().filter(|(path, _)| !is_made_for_a_run(path))) {
        "the journeys have"
    } else {
        return Ok(());
    };
    Err(Error::refused(format!("{changed} changed since the patch was judged"), "run `verify` or `repair` again"))
}

/// This home's own proof carries over if the site is now exactly the candidate. Otherwise the suite runs again.
async fn check_result(
    run: &Run,
    attempt: &Attempt,
    site: Site,
    approval: &Approval,
    options: &Options,
) -> Result<Option<String>, Error> {
    if approval.fault == Some(Fault::Check) {
        return Err(Error::RolledBack("the check of the patched site failed, as --inject-failure asked".to_owned()));
    }
    let snapshot = take_snapshot(&site, options).map_err(|error| {
        Error::RolledBack(error.inconclusive().reasons.into_iter().map(|reason| reason.message).collect())
    })?;
    let baseline = options.home.snapshot(proof_of(run)?)?;
    let changes = &attempt.proposed.changes;
    let cause = if options.home.is_imported(&run.heading.run) {
        "the patch was judged elsewhere"
    } else if untouched(snapshot.manifest(), changes).ne(untouched(baseline.manifest(), changes)) {
        "other files have changed since the patch was judged"
    } else {
        return options.home.record_applied(run, &site.folder, &snapshot).map(|()| None);
    };
    // A trusted patch was judged by the journeys that it brings.
    let site = if run.heading.trusted { Site::load(&site.folder)? } else { site };
    let origin = Origin { snapshot: Some(snapshot), folder: site.folder.clone(), git: None };
    let task = Task::Test { selection: Selection::default(), allow_flaky: false, url: None };
    let test = run_from(origin, site, task, options).await?;
    let passed = |trial: &Trial| -> BTreeSet<String> {
        trial.results().filter(|result| result.status == Status::Passed).map(|result| result.name.clone()).collect()
    };
    match attempt.candidate.iter().flat_map(passed).find(|name| !passed(&test.baseline).contains(name)) {
        None => Ok(Some(test.heading.run)),
        Some(name) => {
            Err(Error::RolledBack(format!("{cause}, and \"{name}\" did not pass with it (run {})", test.heading.run)))
        }
    }
}

/// The files that the patch leaves alone. Those that it changes were compared as they were written.
fn untouched<'a>(manifest: &'a Manifest, changes: &'a [StoredChange]) -> impl Iterator<Item = (&'a String, &'a Entry)> {
    manifest
        .0
        .iter()
        .filter(|(path, entry)| **entry != Entry::Folder && changes.iter().all(|change| change.file != **path))
}
