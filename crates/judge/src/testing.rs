//! Short notation for tests: a row is a line `table: column=value …`, and `_` in a value is a space.

use sitemend_core::state::{Row, Stored, Tables};

use crate::{Effect, Mask, Typed};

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
    Effect::of(&stored(before, after), &[], &mask())
}

pub fn typed(text: &str) -> Vec<Typed> {
    pairs(text).map(|(field, value)| Typed { field, value }).collect()
}

/// It keeps the words that the tests type.
pub fn mask() -> Mask {
    let mut mask = Mask::new("key");
    let typed = "By the window ada@example.com other O'Néill and on lastword hall loft";
    mask.keep(typed, typed);
    mask.hide_password("hunter2");
    mask
}
