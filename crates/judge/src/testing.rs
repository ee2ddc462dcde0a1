//! Short notation for tests: a row is a line `table: column=value …`, and `_` in a value is a space.

use std::path::Path;

use sitemend_core::state::{Row, Stored, Tables};

use crate::{Challenged, Effect, Finding, Mask, Typed};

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

/// `UPDATE_SNAPSHOTS=1` rewrites the file.
#[track_caller]
pub fn matches_file(path: &str, text: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(path);
    if std::env::var_os("UPDATE_SNAPSHOTS").is_some() {
        std::fs::write(&path, text).unwrap();
    }
    assert_eq!(
        std::fs::read_to_string(&path).unwrap(),
        text,
        "run again with UPDATE_SNAPSHOTS=1, and read the difference"
    );
}

pub fn listed(challenged: Challenged) -> String {
    challenged.findings.iter().map(|own| format!("{}: {}\n", own.reason.rule, own.reason.message)).collect()
}

pub fn listed_with_evidence(findings: Vec<Finding>) -> String {
    let lines = findings.into_iter().map(|Finding { reason, .. }| {
        let evidence = reason.evidence.unwrap();
        format!("{}\n  Before: {}\n  After: {}\n", reason.message, evidence.before, evidence.after)
    });
    lines.collect()
}
