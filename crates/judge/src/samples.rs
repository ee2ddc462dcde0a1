//! Some of the rows that a site had before an action, masked. Where the action never worked, they show what it should write.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use sitemend_core::state::{MAIL, Row, Tables};

use crate::effect::{Effect, cell};
use crate::mask::Mask;
use crate::relations::Relations;

const MOST_ROWS: usize = 60;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Samples(BTreeMap<String, Vec<Row>>);

impl Samples {
    /// Of the tables that `effect` writes, and those that they refer to.
    pub fn of(tables: &Tables, effect: &Effect, relations: &Relations, mask: &Mask) -> Self {
        let written = || effect.tables.keys().filter(|name| *name != MAIL);
        let targets = written().flat_map(|name| relations.links_of(name)).map(|link| &link.target);
        let sample = |name: &String| {
            let rows = tables.get(name)?.iter().take(MOST_ROWS).map(|(_, row)| mask.row(row));
            Some((name.clone(), rows.collect()))
        };
        Self(written().chain(targets).filter_map(sample).collect())
    }

    pub(crate) fn rows(&self, table: &str) -> &[Row] {
        self.0.get(table).map_or(&[], Vec::as_slice)
    }

    /// The table has no other rows.
    pub(crate) fn is_whole(&self, table: &str) -> bool {
        self.0.get(table).is_some_and(|rows| rows.len() < MOST_ROWS)
    }

    /// Those that are not empty.
    pub(crate) fn cells<'a>(&'a self, table: &str, column: &'a str) -> Vec<&'a str> {
        self.rows(table).iter().map(|row| cell(row, column)).filter(|text| !text.is_empty()).collect()
    }

    pub(crate) fn is_always_filled(&self, table: &str, column: &str) -> bool {
        self.rows(table).len() > 1 && self.cells(table, column).len() == self.rows(table).len()
    }

    pub(crate) fn by_id(&self, table: &str, id: &str) -> Option<&Row> {
        self.rows(table).iter().find(|row| !id.is_empty() && cell(row, "id") == id)
    }
}
