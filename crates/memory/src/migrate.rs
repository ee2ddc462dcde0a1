//! Brings a store up to the current schema. A migration that is cut short goes on at the next opening.

use surrealdb::types::object;

use crate::change::ATTEMPTS_PER_TRANSACTION;
use crate::entry::Entry;
use crate::store::{Outcome, Store, Trouble, decode};

const SCHEMA_VERSION: u64 = 3;
const SCHEMA: &str = include_str!("schema.surql");

pub enum Age {
    Empty,
    Version2,
    HalfReduced,
    Current,
}

impl Store {
    pub async fn age(&self) -> Outcome<Age> {
        match decode(self.ask("RETURN [$schema_version, $has_whole_diffs ?? false]", object! {}).await?)? {
            (None, _) => Ok(Age::Empty),
            (Some(2), _) => Ok(Age::Version2),
            (Some(SCHEMA_VERSION), true) => Ok(Age::HalfReduced),
            (Some(SCHEMA_VERSION), false) => Ok(Age::Current),
            (Some(version @ ..SCHEMA_VERSION), _) => Err(Trouble::Damage(format!("no release wrote schema {version}"))),
            (Some(version), _) => Err(Trouble::Unavailable(format!(
                "its schema is version {version}, and this sitemend knows up to {SCHEMA_VERSION}; upgrade sitemend"
            ))),
        }
    }

    pub async fn migrate(&self) -> Outcome<()> {
        let mark = "DEFINE PARAM OVERWRITE $has_whole_diffs VALUE true;";
        match self.age().await? {
            Age::Current => return Ok(()),
            Age::Empty => return self.write(SCHEMA, object! {}).await,
            Age::Version2 => self.write(&[SCHEMA, mark].concat(), object! {}).await?,
            Age::HalfReduced => {}
        }
        self.reduce_diffs().await?;
        self.write("REMOVE PARAM IF EXISTS $has_whole_diffs;", object! {}).await
    }

    /// Version 2 kept whole diffs, and no backup.
    async fn reduce_diffs(&self) -> Outcome<()> {
        let unlogged = Self { backup: None, ..self.clone() };
        for serials in Vec::from_iter(0..self.ledger().await?.next).chunks(ATTEMPTS_PER_TRANSACTION) {
            // Whole runs, since storing one attempt anew gives the others new serial numbers too.
            let met = self.entries(serials).await?;
            let stored = self.entries_of_runs(&met.iter().map(|(_, entry)| &*entry.past.run).collect()).await?;
            let reduced = Entry::all(stored.into_iter().map(|(_, entry)| entry.past).collect())?;
            self.back_up(reduced.iter().map(|entry| &entry.past))?;
            unlogged.keep(reduced).await?;
        }
        Ok(())
    }
}
