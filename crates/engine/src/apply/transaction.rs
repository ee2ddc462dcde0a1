//! The writes of `apply`, `restore` and `undo`, made so that they survive being killed.
//!
//! A record is stored before the first write to the site. Whatever is cut short, recovery moves the same way: back to
//! the files as they were before. That cancels an `apply` or a `restore`, and completes an `undo`.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use sitemend_core::event::StoredChange;

use super::files::{Content, current, locate, stage, staging_path};
use super::record::{Record, State, Swap, mode_after, record_path, same_bytes};
use crate::error::{Error, storage};
use crate::home::Home;

const SITES_LOCK: &str = ".lock";

/// A failure on request, to show the rollback and the recovery.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    /// The check of the patched site fails.
    Check,
    /// This write, counted from 1, fails as on a full disk.
    Write(usize),
    /// The process is killed just before this write.
    Kill(usize),
}

pub(super) struct Transaction<'a> {
    home: &'a Home,
    /// A run's id, or a restore's.
    run: &'a str,
    is_restore: bool,
    record: Option<Record>,
    fault: Option<Fault>,
    writes: usize,
    _lock: File,
}

impl<'a> Transaction<'a> {
    pub fn open(home: &'a Home, run: &'a str, fault: Option<Fault>) -> Result<Self, Error> {
        Self::read(home, run, false, lock_sites(home)?)?.recovered(fault)
    }

    pub fn open_restore(home: &'a Home, id: &'a str, fault: Option<Fault>) -> Result<Self, Error> {
        Self::read(home, id, true, lock_sites(home)?)?.recovered(fault)
    }

    fn read(home: &'a Home, run: &'a str, is_restore: bool, lock: File) -> Result<Self, Error> {
        let record = Record::read(&record_path(home, run, is_restore))?;
        Ok(Self { home, run, is_restore, record, fault: None, writes: 0, _lock: lock })
    }

    fn recovered(mut self, fault: Option<Fault>) -> Result<Self, Error> {
        self.recover()?;
        Ok(Self { fault, writes: 0, ..self })
    }

    pub fn refuse_if_applied(&self) -> Result<(), Error> {
        let Some(record) = self.record.as_ref().filter(|record| record.state == State::Applied) else { return Ok(()) };
        // The user may have taken the patch back by hand.
        if record.first_unlike(|swap| &swap.before)?.is_none() {
            return Ok(());
        }
        Err(Error::refused(
            format!("run {} is already applied", self.run),
            format!("`sitemend undo {}` takes it back", self.run),
        ))
    }

    pub fn write(&mut self, folder: &Path, changes: &[StoredChange]) -> Result<(), Error> {
        let holds = |change: &StoredChange| {
            current(folder, &change.file)
                .is_ok_and(|now| now.map(|now| now.hash) == change.after && change.after != change.before)
        };
        if !changes.is_empty() && changes.iter().all(holds) {
            return Err(Error::refused("the site already holds this patch", "there is nothing to apply; commit it"));
        }
        let mut record = Record::new(folder);
        for change in changes {
            let is_link = locate(folder, &change.file)?.is_symlink();
            let before = current(folder, &change.file)?;
            if is_link || before.as_ref().map(|now| &now.hash) != change.before.as_ref() {
                let message = format!("{} has changed since the patch was judged", change.file);
                return Err(Error::refused(message, "run `verify` or `repair` again"));
            }
            change.before.iter().chain(&change.after).try_for_each(|hash| self.home.get(hash).map(drop))?;
            let after =
                change.after.clone().map(|hash| Content { hash, mode: mode_after(before.as_ref(), change.mode) });
            record.add(Swap { file: change.file.clone(), before, after });
        }
        self.perform(record)
    }

    /// Removals come first, since a file may take the place of a folder, or a folder that of a file.
    pub fn perform(&mut self, record: Record) -> Result<(), Error> {
        self.record = Some(record.clone());
        self.enter(State::Applying)?;
        let (removals, others): (Vec<&Swap>, Vec<&Swap>) = record.files.iter().partition(|swap| swap.after.is_none());
        removals.iter().try_for_each(|swap| self.replace(&record.folder, &swap.file, None))?;
        record.old_folders.iter().rev().for_each(|folder| drop(fs::remove_dir(folder)));
        others.iter().try_for_each(|swap| self.replace(&record.folder, &swap.file, swap.after.as_ref()))?;
        make_folders(&record.folder, &record.new_folders);
        match record.first_unlike(|swap| &swap.after)? {
            Some(file) => Err(Error::RolledBack(format!("{file} does not hold what was written"))),
            None => Ok(()),
        }
    }

    /// Returns the site's folder.
    pub fn commit(mut self) -> Result<PathBuf, Error> {
        if let Err(error) = self.enter(State::Applied) {
            self.roll_back()?;
            return Err(Error::RolledBack(error.to_string()));
        }
        Ok(self.record.map(|record| record.folder).unwrap_or_default())
    }

    /// Returns what it took back.
    pub fn undo(mut self) -> Result<Record, Error> {
        let (run, is_restore) = (self.run, self.is_restore);
        let Some(record) = self.record.clone().filter(|record| record.state == State::Applied) else {
            return Err(match is_restore {
                true => {
                    Error::refused(format!("restore {run} is already undone"), "`sitemend history` lists the versions")
                }
                false => Error::refused(format!("run {run} is not applied"), "`sitemend runs` marks those that are"),
            });
        };
        for swap in &record.files {
            let now = current(&record.folder, &swap.file)?;
            let path = record.folder.join(&swap.file);
            let is_taken = swap.before.is_some() && is_folder(&path) && !record.new_folders.contains(&path);
            if is_taken || !same_bytes(&now, &swap.after) && !same_bytes(&now, &swap.before) {
                let (after, help) = match is_restore {
                    true => {
                        ("the restore", format!("`sitemend restore --to {run}` returns to the backup all the same"))
                    }
                    false => {
                        ("the patch was applied", format!("`sitemend show {run}` prints the diff to revert by hand"))
                    }
                };
                return Err(Error::refused(
                    format!("{} was edited after {after}, and undo would lose that", swap.file),
                    help,
                ));
            }
            swap.before.iter().try_for_each(|before| self.home.get(&before.hash).map(drop))?;
        }
        self.enter(State::Undoing)?;
        self.roll_back()?;
        Ok(record)
    }

    /// Puts back each file that holds what was written. One that holds anything else is the user's later work, and stays.
    pub fn roll_back(&mut self) -> Result<(), Error> {
        let Some(record) = self.record.clone() else { return Ok(()) };
        let staged = record.files.iter().filter_map(|swap| locate(&record.folder, &swap.file).ok());
        staged.for_each(|path| drop(fs::remove_file(staging_path(&path))));
        let (additions, others): (Vec<&Swap>, Vec<&Swap>) = record.files.iter().partition(|swap| swap.before.is_none());
        additions.into_iter().try_for_each(|swap| self.put_back(&record.folder, swap))?;
        // Fails, rightly, for a folder that has been given other files since.
        record.new_folders.iter().for_each(|folder| drop(fs::remove_dir(folder)));
        others.into_iter().try_for_each(|swap| self.put_back(&record.folder, swap))?;
        make_folders(&record.folder, &record.old_folders);
        self.enter(State::Undone)
    }

    fn put_back(&mut self, folder: &Path, swap: &Swap) -> Result<(), Error> {
        let now = current(folder, &swap.file)?;
        if same_bytes(&now, &swap.after) && now != swap.before && !is_folder(&folder.join(&swap.file)) {
            self.replace(folder, &swap.file, swap.before.as_ref())?;
        }
        Ok(())
    }

    /// Returns what was done, if something had been cut short.
    fn recover(&mut self) -> Result<Option<String>, Error> {
        let done = match self.record.as_ref().map(|record| record.state) {
            Some(State::Applying) if self.is_restore => {
                "`restore` was cut short; its files are back as they were".to_owned()
            }
            Some(State::Applying) => format!("`apply {}` was cut short; its files are back as they were", self.run),
            Some(State::Undoing) => format!("`undo {}` was cut short, and is now complete", self.run),
            _ => {
                let _ = fs::remove_file(self.home.pending_file(self.run));
                return Ok(None);
            }
        };
        self.roll_back()?;
        Ok(Some(done))
    }

    fn replace(&mut self, folder: &Path, file: &str, content: Option<&Content>) -> Result<(), Error> {
        let path = &locate(folder, file)?;
        let Some(content) = content else { return self.step(path, || fs::remove_file(path)) };
        let bytes = self.home.get(&content.hash)?;
        self.step(path, || stage(path, &bytes, content.mode))?;
        self.step(path, || fs::rename(staging_path(path), path))
    }

    fn enter(&mut self, state: State) -> Result<(), Error> {
        let Some(record) = &mut self.record else { return Ok(()) };
        record.cancelled = record.state == State::Applying && state == State::Undone;
        record.state = state;
        let json = serde_json::to_vec_pretty(record).map_err(std::io::Error::other);
        let (path, pending) = (record_path(self.home, self.run, self.is_restore), self.home.pending_file(self.run));
        self.step(&pending, || File::create(&pending)?.sync_all())?;
        self.step(&path, || stage(&path, &json?, 0o600).and_then(|()| fs::rename(staging_path(&path), &path)))?;
        if matches!(state, State::Applied | State::Undone) {
            // A marker that stays behind only costs the next command a look at the record.
            let _ = self.step(&pending, || fs::remove_file(&pending));
        }
        Ok(())
    }

    fn step(&mut self, path: &Path, write: impl FnOnce() -> std::io::Result<()>) -> Result<(), Error> {
        self.writes += 1;
        let written = match self.fault {
            Some(Fault::Write(nth)) if nth == self.writes => {
                Err(std::io::Error::other("--inject-failure asked for this"))
            }
            Some(Fault::Kill(nth)) if nth == self.writes => {
                nix::sys::signal::raise(nix::sys::signal::SIGKILL).map_err(Into::into)
            }
            _ => write(),
        };
        written.map_err(storage("write", path))
    }
}

fn is_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| found.is_dir())
}

/// Those that hold files are there already. An empty one is not worth failing for, or following a link for.
fn make_folders(site: &Path, folders: &[PathBuf]) {
    let is_behind_link = |folder: &Path| folder.ancestors().take_while(|above| *above != site).any(Path::is_symlink);
    folders.iter().filter(|folder| !is_behind_link(folder)).for_each(|folder| drop(fs::create_dir_all(folder)));
}

/// Finishes what a killed `apply`, `restore` or `undo` left half done, and says so.
pub fn recover(home: &Home) -> Result<Vec<String>, Error> {
    let mut done = Vec::new();
    for run in home.runs_in("pending")? {
        let lock = home.lock_file(SITES_LOCK)?;
        if lock.try_lock().is_ok() {
            done.extend(Transaction::read(home, &run, home.restore_folder(&run).exists(), lock)?.recover()?);
        }
    }
    Ok(done)
}

/// One process at a time writes into sites.
pub(crate) fn lock_sites(home: &Home) -> Result<File, Error> {
    let lock = home.lock_file(SITES_LOCK)?;
    lock.lock().map(|()| lock).map_err(storage("lock", home.folder()))
}
