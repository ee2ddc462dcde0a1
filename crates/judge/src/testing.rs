//! Short notation for tests: a row is a line `table: column=value …`, and `_` in a value is a space.

use sitemend_core::state::{Row, Stored, Tables};

use crate::{Effect, Typed};

fn pairs(text: &str) -> impl Iterator<Item = (String, String)> {
    let pairs = text.split_whitespace().map(|pair| pair.split_once('=').unwrap());
    pairs.map(|(name, value)| (name.to_owned(), value.replace('_', " ")))
}

pub fn stored(before: &str, after: &str) -> Stored {
    let tables = |text: &str| {
        let mut tables = Tables::new();
        for (name, cells) in text.lines().map(|line| line.split_once(':').unwrap()) {
            let row: Row = pairs(cells).collect();
            tables.entry(name.trim().to_owned()).or_default().push((row["id"].clone(), row));
        }
        tables
    };
    Stored { before: tables(before), after: tables(after), unread: Vec::new() }
}

pub fn effect(before: &str, after: &str) -> Effect {
    Effect::of(&stored(before, after), &[])
}

pub fn typed(text: &str) -> Vec<Typed> {
    pairs(text).map(|(field, value)| Typed { field, value }).collect()
}
