//! A bounded queue of runs, one file each in the home. What waits survives a restart; what ran is marked interrupted.

mod hold;
mod job;
mod worker;

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use parking_lot::{Mutex, MutexGuard};
use sitemend_core::input::InputError;
use sitemend_engine::Home;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use self::hold::Hold;
pub use self::hold::approver;
use self::job::Job;
pub use self::job::Ticket;
pub use self::worker::work_through;
use crate::problem::{Code, Problem};
use crate::status::State;
use crate::stored;
use crate::work::Work;

pub const MOST_WAITING: usize = 100;
/// Of the jobs that were cancelled, were interrupted or could not start, the latest are kept to be shown.
const MOST_ENDED: usize = 200;

pub struct Queue {
    folder: PathBuf,
    /// By id, which is by age.
    entries: Mutex<BTreeMap<String, Entry>>,
    added: Notify,
    warn: fn(&str),
    /// Two servers would both do each job.
    _lock: File,
}

struct Entry {
    job: Job,
    cancel: CancellationToken,
    hold: Option<Hold>,
}

impl Queue {
    pub fn open(home: &Home, warn: fn(&str)) -> Result<Self, InputError> {
        let folder = home.folder().join("queue");
        let unusable = |cause| InputError::new(format!("cannot use {} for the queue: {cause}", folder.display()));
        let lock = fs::create_dir_all(&folder).and_then(|()| File::create(folder.join("lock"))).map_err(unusable)?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::Error(cause) => unusable(cause),
            TryLockError::WouldBlock => InputError::new(format!("another server uses {}", home.folder().display()))
                .help("stop it, or give this one another --home"),
        })?;
        let mut entries = BTreeMap::new();
        for (path, job) in stored::read_all::<Job>(&folder).map_err(unusable)? {
            match job {
                Ok(mut job) => {
                    if job.ticket.state == State::Running {
                        job.ticket.state = State::Interrupted;
                    }
                    entries.insert(job.ticket.run.clone(), Entry::new(job));
                }
                Err(cause) => warn(&format!("the queued run {} is left alone: {cause}", path.display())),
            }
        }
        Ok(Self { folder, entries: Mutex::new(entries), added: Notify::new(), warn, _lock: lock })
    }

    /// Returns the id of the run to be, once the job is on the disk. `folder` is the site's, canonical.
    pub fn add(&self, site: &str, folder: &Path, work: Work) -> Result<String, Problem> {
        let mut entries = self.entries();
        if entries.values().filter(|entry| entry.state() == State::Queued).count() >= MOST_WAITING {
            let message = format!("the queue is full: {MOST_WAITING} runs are waiting (try later, or cancel some)");
            return Err(Problem::new(Code::Busy, message));
        }
        let job = Job::new(site.to_owned(), folder.to_owned(), work);
        job.write(&self.folder).map_err(Problem::storage("queue the run"))?;
        let run = job.ticket.run.clone();
        entries.insert(run.clone(), Entry::new(job));
        self.added.notify_one();
        Ok(run)
    }

    pub fn ticket(&self, run: &str) -> Option<Ticket> {
        self.entries().get(run).map(Entry::ticket)
    }

    /// Oldest first.
    pub fn tickets(&self) -> Vec<Ticket> {
        self.entries().values().map(Entry::ticket).collect()
    }

    /// How many wait before a queued run.
    pub fn ahead_of(&self, run: &str) -> Option<usize> {
        let entries = self.entries();
        entries.values().filter(|entry| entry.state() == State::Queued).position(|entry| entry.job.ticket.run == run)
    }

    /// A run that has started cleans up first, and is `cancelled` after that. False if there is no such live job.
    pub fn cancel(&self, run: &str) -> bool {
        let mut entries = self.entries();
        match entries.get(run) {
            Some(entry) if entry.state() == State::Queued => self.end(&mut entries, run, State::Cancelled, None),
            Some(entry) if entry.state().is_live() => entry.cancel.cancel(),
            _ => return false,
        }
        true
    }

    /// Starts the oldest waiting job. The token tells of its being cancelled.
    fn take(&self) -> Option<(Ticket, Work, CancellationToken)> {
        let mut entries = self.entries();
        let entry = entries.values_mut().find(|entry| entry.state() == State::Queued && entry.job.work.is_some())?;
        let work = entry.job.work.take()?;
        entry.job.ticket.state = State::Running;
        self.save(&entry.job);
        // One wake-up may stand for several jobs.
        self.added.notify_one();
        Some((entry.ticket(), work, entry.cancel.clone()))
    }

    fn end(&self, entries: &mut BTreeMap<String, Entry>, run: &str, state: State, error: Option<Problem>) {
        if state == State::Finished {
            return self.forget(entries, run);
        }
        if let Some(Entry { job, hold, .. }) = entries.get_mut(run) {
            (job.ticket.state, job.ticket.error, job.work, *hold) = (state, error, None, None);
            self.save(job);
        }
        let ended = entries.iter().rev().filter(|(_, entry)| !entry.state().is_live());
        let surplus: Vec<String> = ended.skip(MOST_ENDED).map(|(run, _)| run.clone()).collect();
        surplus.iter().for_each(|run| self.forget(entries, run));
    }

    fn forget(&self, entries: &mut BTreeMap<String, Entry>, run: &str) {
        if let Some(Err(cause)) = entries.remove(run).map(|entry| fs::remove_file(entry.job.path(&self.folder))) {
            (self.warn)(&format!("cannot take run {run} off the stored queue: {cause}"));
        }
    }

    fn save(&self, job: &Job) {
        if let Err(cause) = job.write(&self.folder) {
            (self.warn)(&format!("cannot store the state of run {}: {cause}", job.ticket.run));
        }
    }

    fn entries(&self) -> MutexGuard<'_, BTreeMap<String, Entry>> {
        self.entries.lock()
    }
}

impl Entry {
    fn new(job: Job) -> Self {
        Self { job, cancel: CancellationToken::new(), hold: None }
    }

    fn state(&self) -> State {
        if self.hold.is_some() { State::Held } else { self.job.ticket.state }
    }

    fn ticket(&self) -> Ticket {
        Ticket { state: self.state(), ..self.job.ticket.clone() }
    }
}
