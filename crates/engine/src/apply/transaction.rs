//! The record that makes `apply` and `undo` survive being killed.
//!
//! It is stored before the first write to the site. Whatever is cut short, recovery moves the same way: back to the
//! files as they were before the patch. That cancels an `apply` and completes an `undo`.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sitemend_core::event::{FORMAT, StoredChange};

use super::files::{Content, content, locate, stage, staging_path};
use crate::error::{Error, storage};
use crate::home::Home;

const RECORD_FILE: &str = "applied.json";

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

#[derive(Serialize, Deserialize)]
struct Record {
    format: u32,
    state: State,
    folder: PathBuf,
    files: Vec<Swap>,
    /// Made for new files; deepest first.
    new_folders: Vec<PathBuf>,
    /// It was `apply` itself that took the patch back, not `undo`.
    #[serde(default)]
    cancelled: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum State {
    Applying,
    Applied,
    Undoing,
    Undone,
}

/// Both contents are in the home's store, which is the backup.
#[derive(Clone, Serialize, Deserialize)]
struct Swap {
    file: String,
    before: Option<Content>,
    after: Option<Content>,
}

pub(super) struct Transaction<'a> {
    home: &'a Home,
    run: &'a str,
    record: Option<Record>,
    fault: Option<Fault>,
    writes: usize,
    /// One process at a time writes into sites.
    _lock: File,
}

impl<'a> Transaction<'a> {
    pub fn open(home: &'a Home, run: &'a str, fault: Option<Fault>) -> Result<Self, Error> {
        let lock = lock_file(home)?;
        lock.lock().map_err(storage("lock", home.folder()))?;
        let mut transaction = Self { home, run, record: read_record(home, run)?, fault: None, writes: 0, _lock: lock };
        transaction.recover()?;
        Ok(Self { fault, writes: 0, ..transaction })
    }

    pub fn refuse_if_applied(&self) -> Result<(), Error> {
        let Some(record) = self.record.as_ref().filter(|record| record.state == State::Applied) else { return Ok(()) };
        // The user may have taken the patch back by hand.
        if first_unlike(record, |swap| &swap.before)?.is_none() {
            return Ok(());
        }
        Err(Error::refused(
            format!("run {} is already applied", self.run),
            format!("`sitemend undo {}` takes it back", self.run),
        ))
    }

    pub fn write(&mut self, folder: &Path, changes: &[StoredChange]) -> Result<(), Error> {
        let mut record = Record {
            format: FORMAT,
            state: State::Applying,
            cancelled: false,
            folder: folder.to_owned(),
            files: vec![],
            new_folders: vec![],
        };
        for change in changes {
            let path = locate(folder, &change.file)?;
            let before = content(&path)?;
            if before.as_ref().map(|now| &now.hash) != change.before.as_ref() {
                let message = format!("{} has changed since the patch was judged", change.file);
                return Err(Error::refused(message, "run `verify` or `repair` again"));
            }
            change.before.iter().chain(&change.after).try_for_each(|hash| self.home.get(hash).map(drop))?;
            let after = change.after.clone().map(|hash| Content { hash, mode: mode_after(before.as_ref(), change) });
            record.new_folders.extend(path.ancestors().skip(1).filter(|folder| !folder.exists()).map(Path::to_owned));
            record.files.push(Swap { file: change.file.clone(), before, after });
        }
        record.new_folders.sort_by(|a, b| b.cmp(a));
        let swaps = record.files.clone();
        self.record = Some(record);
        self.enter(State::Applying)?;
        swaps.iter().try_for_each(|swap| self.replace(&locate(folder, &swap.file)?, swap.after.as_ref()))?;
        match self.record.as_ref().map(|record| first_unlike(record, |swap| &swap.after)).transpose()?.flatten() {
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

    /// Returns the site's folder.
    pub fn undo(mut self) -> Result<PathBuf, Error> {
        let Some(record) = self.record.as_ref().filter(|record| record.state == State::Applied) else {
            return Err(Error::refused(
                format!("run {} is not applied", self.run),
                "`sitemend runs` marks those that are",
            ));
        };
        for swap in &record.files {
            let now = content(&locate(&record.folder, &swap.file)?)?;
            if !same_bytes(&now, &swap.after) && !same_bytes(&now, &swap.before) {
                let message = format!("{} was edited after the patch was applied, and undo would lose that", swap.file);
                return Err(Error::refused(
                    message,
                    format!("`sitemend show {}` prints the diff to revert by hand", self.run),
                ));
            }
            swap.before.iter().try_for_each(|before| self.home.get(&before.hash).map(drop))?;
        }
        let folder = record.folder.clone();
        self.enter(State::Undoing)?;
        self.roll_back()?;
        Ok(folder)
    }

    /// Puts back each file that holds the patch. One that holds anything else is the user's later work, and stays.
    pub fn roll_back(&mut self) -> Result<(), Error> {
        let Some(record) = &self.record else { return Ok(()) };
        let (folder, swaps, new_folders) = (record.folder.clone(), record.files.clone(), record.new_folders.clone());
        for swap in swaps {
            let path = locate(&folder, &swap.file)?;
            let _ = fs::remove_file(staging_path(&path));
            let now = content(&path)?;
            if same_bytes(&now, &swap.after) && now != swap.before {
                self.replace(&path, swap.before.as_ref())?;
            }
        }
        // Fails, rightly, for a folder that has been given other files since.
        new_folders.iter().for_each(|folder| drop(fs::remove_dir(folder)));
        self.enter(State::Undone)
    }

    /// Returns what was done, if something had been cut short.
    fn recover(&mut self) -> Result<Option<String>, Error> {
        let done = match self.record.as_ref().map(|record| record.state) {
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

    fn replace(&mut self, path: &Path, content: Option<&Content>) -> Result<(), Error> {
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
        let (path, pending) = (self.home.run_folder(self.run).join(RECORD_FILE), self.home.pending_file(self.run));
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

/// Finishes what a killed `apply` or `undo` left half done, and says so.
pub fn recover(home: &Home) -> Result<Vec<String>, Error> {
    let mut done = Vec::new();
    for run in home.runs_in("pending")? {
        let lock = lock_file(home)?;
        if lock.try_lock().is_ok() {
            let record = read_record(home, &run)?;
            done.extend(Transaction { home, run: &run, record, fault: None, writes: 0, _lock: lock }.recover()?);
        }
    }
    Ok(done)
}

pub(crate) fn is_applied(home: &Home, run: &str) -> bool {
    matches!(read_record(home, run), Ok(Some(Record { state: State::Applied, .. })))
}

pub(crate) fn is_undone(home: &Home, run: &str) -> bool {
    matches!(read_record(home, run), Ok(Some(Record { state: State::Undone, cancelled: false, .. })))
}

fn lock_file(home: &Home) -> Result<File, Error> {
    let path = home.pending_file(".lock");
    File::create(&path).map_err(storage("create", &path))
}

fn read_record(home: &Home, run: &str) -> Result<Option<Record>, Error> {
    let path = home.run_folder(run).join(RECORD_FILE);
    let Ok(bytes) = fs::read(&path) else { return Ok(None) };
    let record = serde_json::from_slice::<Record>(&bytes).ok().filter(|record| record.format <= FORMAT);
    record.map(Some).ok_or_else(|| Error::Altered(format!("{} is damaged, or from a newer sitemend", path.display())))
}

fn first_unlike(record: &Record, side: fn(&Swap) -> &Option<Content>) -> Result<Option<String>, Error> {
    for swap in &record.files {
        if !same_bytes(&content(&locate(&record.folder, &swap.file)?)?, side(swap)) {
            return Ok(Some(swap.file.clone()));
        }
    }
    Ok(None)
}

fn same_bytes(a: &Option<Content>, b: &Option<Content>) -> bool {
    a.as_ref().map(|content| &content.hash) == b.as_ref().map(|content| &content.hash)
}

/// A file keeps its permissions, unless the patch changes whether it is executable.
fn mode_after(before: Option<&Content>, change: &StoredChange) -> u32 {
    let kind = |mode: u32| mode & 0o100;
    before.map(|before| before.mode).filter(|mode| kind(*mode) == kind(change.mode)).unwrap_or(change.mode)
}
