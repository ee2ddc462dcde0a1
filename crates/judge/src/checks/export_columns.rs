//! A CSV, XML or calendar file still gives each column of a row that it gave. Other programs read it, and no journey does.

use crate::inquiry::Objection;
use crate::page::Page;
use crate::recording::Patch;
use crate::rules::{PAGES_KEPT, Rule};

pub const RULE: Rule = PAGES_KEPT;

pub fn find(_: &Patch, _: &[Page], page: &Page) -> Option<Objection> {
    page.before.rows.iter().filter(|_| page.is_export).find_map(|was| {
        let is = page.after.rows.iter().find(|own| (&own.table, own.position) == (&was.table, was.position))?;
        let column = was.columns.iter().find(|column| !is.columns.contains(column))?;
        let [before, after] =
            [was, is].map(|row| format!("row {} with `{}`", row.position + 1, row.columns.join("`, `")));
        Some(Objection::new(format!("no longer gives the `{column}` of {}", was.table), before, after))
    })
}
