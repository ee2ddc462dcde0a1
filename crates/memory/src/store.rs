//! Every query that is sent to SurrealDB. Values are always bound, never written into a query.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use sitemend_core::memory::{MemoryError, PastAttempt};
use surrealdb::Surreal;
use surrealdb::engine::any::Any;

use crate::words;

pub const NAMESPACE: &str = "sitemend";
pub const DATABASE: &str = "memory";
const SCHEMA_VERSION: u64 = 1;
const ROWS_PER_TRANSACTION: usize = 100;

pub struct Store(Surreal<Any>);

/// An attempt as it is stored.
#[derive(Deserialize)]
pub struct Row {
    #[serde(flatten)]
    pub attempt: PastAttempt,
    pub terms: Vec<String>,
    pub weights: String,
}

pub fn error(cause: impl std::fmt::Display) -> MemoryError {
    MemoryError(cause.to_string())
}

/// Worked out before the store is opened, to hold it for less time. Of two with one run and number, the later wins.
pub fn rows(attempts: &[PastAttempt]) -> Vec<Value> {
    let distinct: BTreeMap<_, _> = attempts.iter().map(|past| ((&past.run, past.attempt), past)).collect();
    let row = |past: &PastAttempt| {
        let (terms, weights) = words::of_attempt(past);
        let mut row = json!(past);
        row["id"] = newest_first_id(past).into();
        row["terms"] = terms.into();
        row["weights"] = weights.into();
        row
    };
    distinct.into_values().map(row).collect()
}

/// An index lists a term's attempts by id. With time counted down in the id, a cut list keeps the newest.
fn newest_first_id(past: &PastAttempt) -> String {
    let digits = past.at.bytes().filter(u8::is_ascii_digit).take("YYYYMMDDhhmmss".len());
    let countdown: String = digits.map(|digit| char::from(b'9' - digit + b'0')).collect();
    format!("{countdown}/{}/{}", past.run, past.attempt)
}

impl Store {
    pub async fn prepare(database: Surreal<Any>) -> Result<Self, MemoryError> {
        database.use_ns(NAMESPACE).use_db(DATABASE).await.map_err(error)?;
        let store = Self(database);
        match store.ask::<Option<u64>>("RETURN $schema_version", json!({})).await? {
            Some(SCHEMA_VERSION) => {}
            None => store.write(include_str!("schema.surql"), json!({})).await?,
            Some(version) => {
                return Err(MemoryError(format!(
                    "its schema is version {version}, and this sitemend knows only version {SCHEMA_VERSION}; \
                     upgrade sitemend"
                )));
            }
        }
        Ok(store)
    }

    pub async fn replace(&self, rows: Vec<Value>) -> Result<(), MemoryError> {
        const REPLACE: &str = "
            BEGIN;
            FOR $key IN $keys {
                DELETE (SELECT VALUE id FROM attempt WHERE run = $key.run AND attempt = $key.attempt);
            };
            INSERT INTO attempt $rows RETURN NONE;
            COMMIT;";
        for rows in rows.chunks(ROWS_PER_TRANSACTION) {
            let keys: Value = rows.iter().map(|row| json!({ "run": row["run"], "attempt": row["attempt"] })).collect();
            self.write(REPLACE, json!({ "keys": keys, "rows": rows })).await?;
        }
        Ok(())
    }

    pub async fn count(&self) -> Result<usize, MemoryError> {
        self.ask("RETURN (SELECT count() FROM attempt GROUP ALL)[0].count ?? 0", json!({})).await
    }

    /// For each term, the ids of the newest `limit` attempts that hold it.
    pub async fn ids_by_term(&self, terms: &[String], limit: usize) -> Result<Vec<Vec<String>>, MemoryError> {
        const BY_TERM: &str = "RETURN $wanted.map(|$term|
            (SELECT VALUE record::id(id) FROM attempt WHERE terms CONTAINS $term LIMIT $limit))";
        self.ask(BY_TERM, json!({ "wanted": terms, "limit": limit })).await
    }

    /// The ids of the newest `limit` attempts that hold all of `terms`, which is not empty.
    pub async fn ids_with_all(&self, terms: &[&str], limit: usize) -> Result<Vec<String>, MemoryError> {
        const WITH_ALL: &str = "SELECT VALUE record::id(id) FROM attempt
            WHERE terms CONTAINS $first AND array::is_empty(array::complement($wanted, terms)) LIMIT $limit";
        self.ask(WITH_ALL, json!({ "first": terms.first(), "wanted": terms, "limit": limit })).await
    }

    pub async fn fetch(&self, ids: &[&str]) -> Result<Vec<Row>, MemoryError> {
        self.ask("SELECT * OMIT id FROM $ids.map(|$id| type::record('attempt', $id))", json!({ "ids": ids })).await
    }

    async fn ask<T: DeserializeOwned>(&self, query: &'static str, values: Value) -> Result<T, MemoryError> {
        let mut response = self.0.query(query).bind(values).await.map_err(error)?;
        let answer: surrealdb::types::Value = response.take(0).map_err(error)?;
        serde_json::from_value(answer.into_json_value()).map_err(error)
    }

    /// A transaction that meets another's writes is refused whole, and ours are all safe to repeat.
    async fn write(&self, transaction: &'static str, values: Value) -> Result<(), MemoryError> {
        let mut retries = 0..3;
        loop {
            let mut response = self.0.query(transaction).bind(values.clone()).await.map_err(error)?;
            let causes: BTreeMap<_, _> = response.take_errors().into_iter().collect();
            if causes.is_empty() {
                return Ok(());
            }
            if retries.next().is_none() {
                let mut causes: Vec<String> = causes.values().map(ToString::to_string).collect();
                causes.dedup();
                return Err(MemoryError(causes.join("; ")));
            }
            tokio::time::sleep(std::time::Duration::from_millis(fastrand::u64(10..100))).await;
        }
    }
}
