//! A SurrealDB server, over WebSocket.

use std::time::Duration;

use sitemend_core::memory::MemoryError;
use surrealdb::opt::auth::{Database, Root};
use url::Url;

use crate::store::{self, Outcome, Store, Trouble};

/// For connecting and for each query, so that a server that hangs cannot hold up a repair for good.
const PATIENCE: Duration = Duration::from_secs(20);

pub struct Server {
    url: Option<Url>,
    credentials: Option<(String, String)>,
}

impl Server {
    pub fn new(url: &str, credentials: Option<(String, String)>) -> Self {
        Self { url: Url::parse(url.trim()).ok(), credentials }
    }

    pub async fn with_store<T, Work>(&self, work: impl FnOnce(Store) -> Work) -> Result<T, MemoryError>
    where
        Work: Future<Output = Outcome<T>>,
    {
        let endpoint = self.endpoint()?;
        let operation = async {
            let silence = |_| Trouble::Unavailable(format!("no answer within {} s", PATIENCE.as_secs()));
            let store = tokio::time::timeout(PATIENCE, self.connect(&endpoint)).await.map_err(silence)??;
            store.migrate().await?;
            work(store).await
        };
        let result = operation.await;
        result.map_err(|cause| MemoryError(format!("cannot use the memory at {endpoint}: {cause}")))
    }

    /// Its errors never repeat the URL, which may hold a password.
    fn endpoint(&self) -> Result<String, MemoryError> {
        let unusable = || MemoryError("the memory's URL must look like ws://HOST:PORT or wss://HOST".to_owned());
        let url = self.url.as_ref().ok_or_else(unusable)?;
        if !url.username().is_empty() || url.password().is_some() {
            return Err(MemoryError("give the memory's user and password apart from its URL".to_owned()));
        }
        // A server speaks both protocols on one port, and the client adds `/rpc` itself.
        let scheme = match url.scheme() {
            "ws" | "http" => "ws",
            "wss" | "https" => "wss",
            _ => return Err(unusable()),
        };
        let path = url.path().trim_end_matches('/').trim_end_matches("/rpc");
        Ok(format!("{scheme}://{}{path}/", url.authority()))
    }

    async fn connect(&self, endpoint: &str) -> Outcome<Store> {
        let database = surrealdb::engine::any::connect(endpoint).await.map_err(Trouble::unavailable)?;
        if let Some((username, password)) = self.credentials.clone() {
            let root = Root { username: username.clone(), password: password.clone() };
            if database.signin(root).await.is_err() {
                let (namespace, name) = (store::NAMESPACE.to_owned(), store::DATABASE.to_owned());
                let user = Database { namespace, database: name, username, password };
                database.signin(user).await.map_err(Trouble::unavailable)?;
            }
        }
        Store::new(database, PATIENCE).await
    }
}
