//! Past attempts, kept in SurrealDB: an embedded store by default, or a team's server.

mod embedded;
mod ranking;
mod server;
mod store;
mod words;

use std::path::PathBuf;

use sitemend_core::memory::{Memory, MemoryError, PastAttempt, Pending, Recalled};

use crate::server::Server;
use crate::store::Store;

/// Connects for each operation and lets go after it, so keeping one of these blocks no other process.
pub struct SurrealMemory(Place);

enum Place {
    Embedded(PathBuf),
    Server(Server),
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
        if self.is_unwritten() {
            return Ok(0);
        }
        self.with_store(|store| async move { store.count().await }).await
    }

    fn is_unwritten(&self) -> bool {
        matches!(&self.0, Place::Embedded(folder) if embedded::is_unwritten(folder))
    }

    async fn with_store<T, Work>(&self, work: impl FnOnce(Store) -> Work + Send + 'static) -> Result<T, MemoryError>
    where
        T: Send + 'static,
        Work: Future<Output = Result<T, MemoryError>> + Send + 'static,
    {
        match &self.0 {
            Place::Embedded(folder) => embedded::with_store(folder, work).await,
            Place::Server(server) => server.with_store(work).await,
        }
    }
}

impl Memory for SurrealMemory {
    fn remember<'a>(&'a self, attempts: &'a [PastAttempt]) -> Pending<'a, ()> {
        Box::pin(async move {
            if attempts.is_empty() {
                return Ok(());
            }
            let rows = store::rows(attempts);
            self.with_store(|store| async move { store.replace(rows).await }).await
        })
    }

    fn search<'a>(&'a self, text: &'a str, limit: usize) -> Pending<'a, Vec<Recalled>> {
        Box::pin(async move {
            let terms = words::of_query(text);
            if terms.is_empty() || limit == 0 || self.is_unwritten() {
                return Ok(Vec::new());
            }
            self.with_store(move |store| async move { ranking::search(&store, &terms, limit).await }).await
        })
    }
}
