//! The connection to SurrealDB. Values are always bound, never written into a query.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::de::DeserializeOwned;
use surrealdb::Surreal;
use surrealdb::engine::any::Any;
use surrealdb::types::{Array, Object, RecordId, RecordIdKey, SurrealValue, Value, object};

use crate::backup::Backup;

pub const NAMESPACE: &str = "sitemend";
pub const DATABASE: &str = "memory";
/// Enough for a writer to get its turn among dozens on one server.
const MAX_TRIES: u32 = 12;

#[derive(Clone)]
pub struct Store {
    pub database: Surreal<Any>,
    /// For one query.
    pub patience: Duration,
    /// A server's owner sees to its backups.
    pub backup: Option<Backup>,
}

pub enum Trouble {
    /// Nothing says that the store itself is at fault.
    Unavailable(String),
    Damage(String),
    /// Another writer came first; the work is safe to repeat.
    Conflict(String),
}

pub type Outcome<T> = Result<T, Trouble>;

impl Trouble {
    pub fn unavailable(cause: impl std::fmt::Display) -> Self {
        Self::Unavailable(cause.to_string())
    }

    pub fn damage(cause: impl std::fmt::Display) -> Self {
        Self::Damage(cause.to_string())
    }
}

impl std::fmt::Display for Trouble {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (Self::Unavailable(cause) | Self::Damage(cause) | Self::Conflict(cause)) = self;
        f.write_str(cause)
    }
}

pub fn id(table: &'static str, key: impl Into<RecordIdKey>) -> Value {
    Value::RecordId(RecordId::new(table, key))
}

pub fn pair(first: &str, second: impl SurrealValue) -> Array {
    vec![Value::String(first.to_owned()), second.into_value()].into()
}

pub fn decode<T: DeserializeOwned>(value: Value) -> Outcome<T> {
    serde_json::from_value(value.into_json_value()).map_err(Trouble::damage)
}

impl Store {
    pub async fn new(database: Surreal<Any>, patience: Duration) -> Outcome<Self> {
        let store = Self { database, patience, backup: None };
        store.within_patience(store.database.use_ns(NAMESPACE).use_db(DATABASE)).await?;
        Ok(store)
    }

    pub async fn ask(&self, query: &'static str, values: Object) -> Outcome<Value> {
        self.within_patience(self.database.query(query).bind(values)).await?.take(0).map_err(Trouble::damage)
    }

    /// The records with these ids, in their order.
    pub async fn get(&self, ids: Vec<Value>) -> Outcome<Vec<Option<Object>>> {
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let found = self.ask("RETURN $ids.*", object! { ids: ids }).await?;
        let records = found.into_array().map_err(Trouble::damage)?.into_iter();
        Ok(records.map(|record| record.into_object().ok()).collect())
    }

    /// For statements that do not rest on an earlier read.
    pub async fn write(&self, statements: &str, values: Object) -> Outcome<()> {
        let mut tries = Tries::default();
        loop {
            if let Some(done) = tries.settle(self.commit(statements, values.clone()).await).await {
                return done;
            }
        }
    }

    /// All of the statements or none.
    pub async fn commit(&self, statements: &str, values: Object) -> Outcome<()> {
        let query = self.database.query(format!("BEGIN;\n{statements}\nCOMMIT;")).bind(values);
        let errors: BTreeMap<_, _> = self.within_patience(query).await?.take_errors().into_iter().collect();
        let mut causes: Vec<String> = errors.values().map(ToString::to_string).collect();
        causes.dedup();
        // Stores word a lost race in many ways, and a write that cannot succeed only fails a few more times.
        if causes.is_empty() { Ok(()) } else { Err(Trouble::Conflict(causes.join("; "))) }
    }

    pub async fn within_patience<T>(&self, request: impl IntoFuture<Output = surrealdb::Result<T>>) -> Outcome<T> {
        let silence = |_| Trouble::Unavailable(format!("no answer within {} s", self.patience.as_secs()));
        tokio::time::timeout(self.patience, request).await.map_err(silence)?.map_err(Trouble::damage)
    }
}

#[derive(Default)]
pub struct Tries(u32);

impl Tries {
    /// `None`, after a pause, if the work is to be done again.
    pub async fn settle<T>(&mut self, result: Outcome<T>) -> Option<Outcome<T>> {
        self.0 += 1;
        if !matches!(result, Err(Trouble::Conflict(_))) || self.0 == MAX_TRIES {
            return Some(result);
        }
        tokio::time::sleep(Duration::from_millis(fastrand::u64(..u64::from(40 * self.0)))).await;
        None
    }
}
