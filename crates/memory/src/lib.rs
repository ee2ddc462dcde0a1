//! Past attempts, kept in SurrealDB: an embedded store by default, or a team's server.

mod backup;
mod change;
mod embedded;
mod entry;
mod graph;
mod index;
mod migrate;
mod ranking;
mod read_only;
mod recall;
mod server;
mod set;
mod store;
mod tree;
mod words;

use std::path::PathBuf;

pub use read_only::Answers;
use sitemend_core::memory::{Cue, Filter, Memory, MemoryError, PastAttempt, Pending, Recalled, Recollection};
use surrealdb::types::object;

use crate::backup::Backup;
use crate::embedded::Access;
use crate::entry::Entry;
use crate::server::Server;
use crate::store::{Outcome, Store, Trouble};

/// Long work lets go of the store after this many attempts, so that a repair beside it gets its turn.
const ATTEMPTS_PER_TURN: usize = change::ATTEMPTS_PER_TRANSACTION;

/// Connects for each operation and lets go after it, so keeping one of these blocks no other process.
pub struct SurrealMemory(Place);

enum Place {
    Embedded(PathBuf),
    Server(Server),
}

/// What became of attempts that were handed over.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Kept {
    /// New, or different from what was stored.
    pub stored: usize,
    pub unchanged: usize,
    pub forgotten: usize,
}

impl SurrealMemory {
    /// The folder is created by the first write.
    pub fn embedded(folder: PathBuf) -> Self {
        Self(Place::Embedded(folder))
    }

    /// `credentials` are a user name and its password.
    pub fn server(url: &str, credentials: Option<(String, String)>) -> Self {
        Self(Place::Server(Server::new(url, credentials)))
    }

    /// How many attempts are stored.
    pub async fn count(&self) -> Result<usize, MemoryError> {
        self.unless_unwritten(Access::Read, |store| async move { Ok(store.ledger().await?.count) }).await
    }

    /// In the order that they were made.
    pub async fn attempts_of(&self, run: &str) -> Result<Vec<PastAttempt>, MemoryError> {
        let run = run.to_owned();
        let read = |store: Store| async move { store.entries_of_runs(&[&*run].into()).await };
        let entries = self.unless_unwritten(Access::Read, read).await?;
        let mut attempts: Vec<PastAttempt> = entries.into_iter().map(|(_, entry)| entry.past).collect();
        attempts.sort_by_key(|past| past.attempt);
        Ok(attempts)
    }

    /// Stores them, even if they were once forgotten. `progress` is told how many are done.
    pub async fn import(&self, attempts: Vec<PastAttempt>, progress: &Progress) -> Result<Kept, MemoryError> {
        self.keep(attempts, false, progress).await
    }

    /// Stores those that were never forgotten.
    pub async fn restore(&self, attempts: Vec<PastAttempt>, progress: &Progress) -> Result<Kept, MemoryError> {
        self.keep(attempts, true, progress).await
    }

    /// What the embedded store was given and not told to forget, whatever has become of it since.
    pub fn backed_up(&self) -> Result<Vec<PastAttempt>, MemoryError> {
        let Place::Embedded(folder) = &self.0 else { return Ok(Vec::new()) };
        let attempts =
            Backup::beside(folder).attempts().map_err(|cause| unusable(folder, Trouble::unavailable(cause)))?;
        Ok(attempts.into_values().collect())
    }

    /// Each is a run and an attempt's number.
    pub async fn forget(&self, attempts: &[(String, usize)]) -> Result<(), MemoryError> {
        if let (Place::Embedded(_), [_, ..]) = (&self.0, attempts) {
            let keys = attempts.to_vec();
            self.with_store(Access::Write, |store| async move { store.in_backup(|backup| backup.forget(&keys)) })
                .await?;
        }
        for keys in attempts.chunks(ATTEMPTS_PER_TURN).map(<[_]>::to_vec) {
            self.with_store(Access::Write, |store| async move { store.forget(&keys).await }).await?;
        }
        Ok(())
    }

    /// Runs SurrealQL that may only read.
    pub async fn query(&self, query: &str) -> Result<Answers, MemoryError> {
        if let Some(refusal) = read_only::refusal(query) {
            return Ok(Err(refusal));
        }
        let query = query.to_owned();
        self.with_store(Access::Read, |store| async move { store.read_only(query).await }).await
    }

    /// Moves an embedded store that cannot be read through out of the way, and returns where to.
    pub async fn set_aside_if_damaged(&self) -> Result<Option<PathBuf>, MemoryError> {
        const READ_ALL: &str =
            "SELECT count() FROM site, run, symptom, attempt, fix, term, clock, ledger WHERE id GROUP ALL";
        let Place::Embedded(folder) = &self.0 else { return Ok(None) };
        let read_all = |store: Store| async move { store.ask(READ_ALL, object! {}).await };
        let moved = match embedded::with_store(folder, Access::Write, read_all).await {
            Err(Trouble::Damage(_)) => embedded::set_aside(folder).await.map(Some),
            read => read.map(|_| None),
        };
        moved.map_err(|trouble| unusable(folder, trouble))
    }

    async fn keep(
        &self,
        mut attempts: Vec<PastAttempt>,
        spares_forgotten: bool,
        progress: &Progress,
    ) -> Result<Kept, MemoryError> {
        attempts.sort_by(|a, b| (&a.at, &a.run).cmp(&(&b.at, &b.run)));
        let (mut kept, mut rest) = (Kept::default(), attempts.into_iter());
        while rest.len() > 0 {
            // Worked out before the store is opened, to hold it for less time.
            let entries = Entry::all(rest.by_ref().take(ATTEMPTS_PER_TURN).collect());
            let entries = entries.map_err(|trouble| MemoryError(trouble.to_string()))?;
            let given = entries.len();
            let write = move |store: Store| async move {
                let entries = if spares_forgotten { store.without_forgotten(entries).await? } else { entries };
                Ok((entries.len(), store.keep(entries).await?))
            };
            let (wanted, stored) = self.with_store(Access::Write, write).await?;
            kept.stored += stored;
            kept.unchanged += wanted - stored;
            kept.forgotten += given - wanted;
            progress(kept.stored + kept.unchanged + kept.forgotten);
        }
        Ok(kept)
    }

    /// For work that has nothing to do in an empty memory, and so need not create one.
    async fn unless_unwritten<T, Work>(
        &self,
        access: Access,
        work: impl FnOnce(Store) -> Work + Send + 'static,
    ) -> Result<T, MemoryError>
    where
        T: Default + Send + 'static,
        Work: Future<Output = Outcome<T>> + Send + 'static,
    {
        match &self.0 {
            Place::Embedded(folder) if embedded::is_unwritten(folder) => Ok(T::default()),
            _ => self.with_store(access, work).await,
        }
    }

    async fn with_store<T, Work>(
        &self,
        access: Access,
        work: impl FnOnce(Store) -> Work + Send + 'static,
    ) -> Result<T, MemoryError>
    where
        T: Send + 'static,
        Work: Future<Output = Outcome<T>> + Send + 'static,
    {
        match &self.0 {
            Place::Embedded(folder) => {
                embedded::with_store(folder, access, work).await.map_err(|trouble| unusable(folder, trouble))
            }
            Place::Server(server) => server.with_store(work).await,
        }
    }
}

pub type Progress = dyn Fn(usize) + Send + Sync;

fn unusable(folder: &std::path::Path, trouble: Trouble) -> MemoryError {
    let remedy =
        if matches!(trouble, Trouble::Damage(_)) { "; `sitemend memory rebuild` mends a damaged store" } else { "" };
    MemoryError(format!("cannot use the memory in {}: {trouble}{remedy}", folder.display()))
}

impl Memory for SurrealMemory {
    fn remember<'a>(&'a self, attempts: &'a [PastAttempt]) -> Pending<'a, ()> {
        Box::pin(async move { self.import(attempts.to_vec(), &drop).await.map(drop) })
    }

    fn recall<'a>(&'a self, cue: &'a Cue) -> Pending<'a, Recollection> {
        let cue = cue.clone();
        Box::pin(self.unless_unwritten(Access::Read, |store| async move {
            let started = std::time::Instant::now();
            let recollection = store.recall(&cue).await;
            tracing::debug!("recall took {:.1} ms", started.elapsed().as_secs_f64() * 1000.0);
            recollection
        }))
    }

    fn search_within<'a>(&'a self, text: &'a str, filter: Filter, limit: usize) -> Pending<'a, Vec<Recalled>> {
        let words = words::of_query(text);
        Box::pin(
            self.unless_unwritten(Access::Read, move |store| async move { store.search(&words, &filter, limit).await }),
        )
    }

    fn list(&self, filter: Filter, limit: usize) -> Pending<'_, Vec<PastAttempt>> {
        Box::pin(self.unless_unwritten(Access::Read, move |store| async move { store.list(&filter, limit).await }))
    }

    fn set_withdrawn<'a>(&'a self, run: &'a str, attempt: usize, withdrawn: bool) -> Pending<'a, ()> {
        let run = run.to_owned();
        let mark = move |store: Store| async move { store.set_withdrawn(&run, attempt, withdrawn).await };
        Box::pin(self.unless_unwritten(Access::Write, mark))
    }
}
