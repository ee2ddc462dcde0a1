//! Brings a store up to the current schema. A migration that is cut short goes on at the next opening.

use sitemend_core::memory::PastAttempt;
use surrealdb::types::{Value, object};

use crate::entry::Entry;
use crate::store::{Outcome, Store, Trouble, decode};

const SCHEMA_VERSION: u64 = 2;
const SCHEMA: &str = include_str!("schema.surql");
const FROM_1: &str = include_str!("from-1.surql");

pub enum Age {
    Empty,
    Version1,
    HalfMoved,
    Current,
}

impl Store {
    pub async fn age(&self) -> Outcome<Age> {
        match decode(self.ask("RETURN [$schema_version, $has_unmoved_attempts ?? false]", object! {}).await?)? {
            (None, _) => Ok(Age::Empty),
            (Some(1), _) => Ok(Age::Version1),
            (Some(SCHEMA_VERSION), true) => Ok(Age::HalfMoved),
            (Some(SCHEMA_VERSION), false) => Ok(Age::Current),
            (Some(version), _) => Err(Trouble::Unavailable(format!(
                "its schema is version {version}, and this sitemend knows up to {SCHEMA_VERSION}; upgrade sitemend"
            ))),
        }
    }

    pub async fn migrate(&self) -> Outcome<()> {
        match self.age().await? {
            Age::Current => return Ok(()),
            Age::Empty => return self.write(SCHEMA, object! {}).await,
            Age::Version1 => self.write(&[FROM_1, SCHEMA].concat(), object! {}).await?,
            Age::HalfMoved => {}
        }
        // Those ids count time down, so from the end is oldest first.
        let old = self.ask("SELECT VALUE id FROM attempt WHERE type::is_string(record::id(id))", object! {}).await?;
        let mut old: Vec<Value> = old.into_t().map_err(Trouble::damage)?;
        old.reverse();
        for ids in old.chunks(crate::change::ATTEMPTS_PER_TRANSACTION) {
            let records = self.get(ids.to_vec()).await?.into_iter().flatten();
            let attempts = records.map(|record| decode::<PastAttempt>(Value::Object(record)));
            self.keep(Entry::all(attempts.collect::<Outcome<_>>()?)?).await?;
            self.write("DELETE $ids;", object! { ids: ids.to_vec() }).await?;
        }
        self.write("REMOVE PARAM IF EXISTS $has_unmoved_attempts;", object! {}).await
    }
}
