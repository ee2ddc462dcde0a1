//! Returns a site's files to a checkpoint: every file or none, with a backup that `undo` puts back.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use sitemend_core::checkpoint::{Checkpoint, Standing};
use sitemend_core::digest::digest;
use sitemend_core::manifest::{Entry, Manifest, SYMLINK_MODE};
use sitemend_sandbox::Snapshot;
use sitemend_source::compare::{Comparison, Difference, differences};

use super::Written;
use super::files::{Content, current};
use super::record::{Record, Swap, mode_after};
use super::transaction::{Fault, Transaction};
use crate::error::{Error, storage};
use crate::home::{Home, new_run_id};
use crate::left_out::Rules;
use crate::options::Options;
use crate::run::take_snapshot;
use crate::site::Site;

pub struct Restore {
    /// A checkpoint, in any way that `history` takes it.
    pub to: String,
    pub is_dry_run: bool,
    pub fault: Option<Fault>,
}

#[derive(Debug, serde::Serialize, schemars::JsonSchema)]
pub struct Restored {
    /// What `undo` takes; `null` if nothing was written.
    pub run: Option<String>,
    /// The site's folder.
    pub folder: String,
    /// The checkpoint that the site returns to.
    pub checkpoint: String,
    /// The checkpoint that holds the site as it was; `null` if nothing was written.
    pub backup: Option<String>,
    pub files: Vec<String>,
    /// Those of them that were added since the checkpoint, and so are removed. The backup holds them.
    pub removed: Vec<String>,
    /// From the site as it was to the checkpoint.
    pub diff: String,
    /// Files that differ but stay, because one of the two snapshots leaves them out.
    pub left_alone: Vec<String>,
    pub warnings: Vec<String>,
}

pub fn restore(site: &Site, request: &Restore, options: &Options) -> Result<Restored, Error> {
    let home = &options.home;
    let id = new_run_id(jiff::Timestamp::now());
    let mut transaction = Transaction::open_restore(home, &id, request.fault)?;
    let checkpoint = home.checkpoint(&site.folder, &request.to)?;
    let options = &options.keeping_private(&site.folder, &checkpoint.private_files);
    let (now, then) = (take_snapshot(site, options)?, home.stored_snapshot(&checkpoint.snapshot)?);
    let (goal, left_alone) = goal(site, &now, &then, &checkpoint, home)?;
    let changes = differences(now.manifest(), goal.manifest());
    let mut restored = Restored {
        run: None,
        folder: site.folder.to_string_lossy().into_owned(),
        checkpoint: checkpoint.id.clone(),
        backup: None,
        files: changes.iter().map(|change| change.path.to_owned()).collect(),
        removed: changes.iter().filter(|change| change.new.is_none()).map(|change| change.path.to_owned()).collect(),
        diff: options.compare(now.manifest(), goal.manifest())?.diff,
        left_alone,
        warnings: warnings(site, &checkpoint),
    };
    if request.is_dry_run || changes.is_empty() {
        return Ok(restored);
    }
    let record = plan(&site.folder, &changes, now.manifest(), goal.manifest(), home)?;
    let backup = untested(site, id.clone(), "backup", &now, options)?;
    home.add_checkpoint(backup)?;
    let written = transaction.perform(record).and_then(|()| match request.fault {
        Some(Fault::Check) => Err(Error::RolledBack("the restore failed, as --inject-failure asked".to_owned())),
        _ => Ok(()),
    });
    if let Err(error) = written {
        transaction.roll_back()?;
        return Err(if matches!(error, Error::RolledBack(_)) { error } else { Error::RolledBack(error.to_string()) });
    }
    transaction.commit()?;
    // So that `bisect` looks for the next fault on this side of the restore.
    let later = new_run_id(jiff::Timestamp::now() + jiff::SignedDuration::from_millis(1));
    if let Err(error) = untested(site, later, "restore", &goal, options).and_then(|after| home.add_checkpoint(after)) {
        restored.warnings.push(format!("The restored site has no checkpoint: {error}"));
    }
    Ok(Restored { run: Some(id.clone()), backup: Some(id), ..restored })
}

/// Takes back the restore that [`Home::find_restore`] found.
pub fn undo_restore(id: &str, fault: Option<Fault>, options: &Options) -> Result<Written, Error> {
    let home = &options.home;
    let record = Transaction::open_restore(home, id, fault)?.undo()?;
    let side = |pick: fn(&Swap) -> &Option<Content>| {
        let files = record.files.iter().filter_map(|swap| {
            let Content { hash, mode } = pick(swap).clone().filter(|content| content.mode != SYMLINK_MODE)?;
            Some((swap.file.clone(), Entry::File { size: home.get(&hash).ok()?.len() as u64, hash, mode }))
        });
        Manifest(files.collect())
    };
    let Comparison { diff, .. } =
        options.compare(&side(|swap| &swap.before), &side(|swap| &swap.after)).unwrap_or_default();
    let (folder, files) =
        (record.folder.to_string_lossy().into_owned(), record.files.into_iter().map(|swap| swap.file));
    Ok(Written { run: id.to_owned(), folder, files: files.collect(), diff, checked_by: None })
}

/// The checkpoint, but for the files that either snapshot could not have seen. They are returned too.
fn goal(
    site: &Site,
    now: &Snapshot,
    then: &Snapshot,
    checkpoint: &Checkpoint,
    home: &Home,
) -> Result<(Snapshot, Vec<String>), Error> {
    let changes = differences(now.manifest(), then.manifest());
    // A file that was ignored or excluded then is missing from the checkpoint, though it may have been there.
    let settings = Site::restore(site.folder.clone(), home.get(&checkpoint.policy)?, &Default::default())?;
    let rules =
        Rules { settings: &settings.settings.site, journey_paths: &settings.journey_paths(), snapshot: Some(then) };
    let additions: Vec<&str> = changes.iter().filter(|change| change.new.is_none()).map(|change| change.path).collect();
    let truly_added = rules.copied(&additions, home)?;

    let journeys = site.journey_paths();
    let is_left_out_now = |path: &str| {
        let is_unseen = |part: &Path| {
            let is_there = site.folder.join(part).symlink_metadata().is_ok_and(|found| !found.is_dir());
            is_there && !now.manifest().0.contains_key(&*part.to_string_lossy())
        };
        Path::new(path).ancestors().any(is_unseen)
            || journeys.iter().any(|own| Path::new(path).starts_with(own.trim_start_matches("./")))
    };
    let (mut goal, mut left_alone) = (then.manifest().clone(), Vec::new());
    for Difference { path, old: today, new } in changes {
        match (today, new) {
            (Some(today), None) if !truly_added.contains(path) => drop(goal.0.insert(path.to_owned(), today.clone())),
            (None, _) if is_left_out_now(path) => drop(goal.0.remove(path)),
            _ => continue,
        }
        left_alone.push(path.to_owned());
    }
    Ok((Snapshot::from_manifest(&home.store, goal), left_alone))
}

/// Refuses, before anything is written, if a file has changed since the snapshot or a stored one is lost.
fn plan(folder: &Path, changes: &[Difference], now: &Manifest, goal: &Manifest, home: &Home) -> Result<Record, Error> {
    let mut record = Record::new(folder);
    for change in changes {
        let (path, before) = (folder.join(change.path), current(folder, change.path)?);
        let is_as_seen = match (change.old, &before) {
            (Some(Entry::File { hash, .. }), Some(before)) => before.hash == *hash,
            (Some(Entry::Symlink { .. }), Some(before)) if before.mode == SYMLINK_MODE => {
                let target = fs::read_link(&path).map_err(storage("read", &path))?;
                home.put(target.as_os_str().as_encoded_bytes())? == before.hash
            }
            (old, before) => old.is_none() && before.is_none(),
        };
        if !is_as_seen {
            return Err(Error::refused(format!("{} changed while it was being read", change.path), "try again"));
        }
        let after = match change.new {
            Some(Entry::File { hash, mode, .. }) => {
                home.get(hash)?;
                Some(Content { hash: hash.clone(), mode: mode_after(before.as_ref(), *mode) })
            }
            Some(Entry::Symlink { target }) => Some(Content { hash: home.put(target.as_bytes())?, mode: SYMLINK_MODE }),
            _ => None,
        };
        record.add(Swap { file: change.path.to_owned(), before, after });
    }
    let folders = |manifest: &Manifest| -> BTreeSet<PathBuf> {
        let all = manifest
            .0
            .iter()
            .flat_map(|(path, entry)| Path::new(path).ancestors().skip(usize::from(*entry != Entry::Folder)));
        all.map(|path| folder.join(path)).collect()
    };
    let (had, needs) = (folders(now), folders(goal));
    record.old_folders = had.difference(&needs).cloned().collect();
    let empty = goal.0.iter().filter(|(_, entry)| **entry == Entry::Folder).map(|(path, _)| folder.join(path));
    empty.for_each(|path| record.add_folder(&path));
    Ok(record)
}

fn untested(
    site: &Site,
    id: String,
    command: &str,
    snapshot: &Snapshot,
    options: &Options,
) -> Result<Checkpoint, Error> {
    let home = &options.home;
    Ok(Checkpoint {
        id,
        at: format!("{:.0}", jiff::Timestamp::now()),
        command: command.to_owned(),
        run: None,
        site: site.settings.site.name.clone(),
        folder: site.folder.to_string_lossy().into_owned(),
        snapshot: home.put_manifest(snapshot)?,
        policy: home.put(&site.settings_bytes)?,
        suite: site.suite_hash(),
        private_files: options.private_files_in(&site.folder),
        status: Standing::Untested,
        journeys: Vec::new(),
        from_folder: true,
        last_passing: false,
    })
}

fn warnings(site: &Site, checkpoint: &Checkpoint) -> Vec<String> {
    let doubts = [
        (checkpoint.status != Standing::Passing, "That checkpoint is not known to pass."),
        (
            site.suite_hash() != checkpoint.suite,
            "The journeys have changed since that checkpoint. They stay as they are.",
        ),
        (
            digest(&site.settings_bytes) != checkpoint.policy,
            "sitemend.toml has changed since that checkpoint. It stays as it is.",
        ),
    ];
    doubts.into_iter().filter(|(holds, _)| *holds).map(|(_, warning)| warning.to_owned()).collect()
}
