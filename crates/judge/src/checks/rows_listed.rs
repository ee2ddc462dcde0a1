//! A page lists the same stored rows to the same visitor and, after a fix, in the same order. Exempt is a row that is known only by a column
//! which the patch brings into the page or takes out of it, and a difference of the kind that the fix makes to the
//! journey's own page. A change that mends nothing may add a new list of rows that this visitor could see already.

use std::collections::BTreeSet;

use crate::effect::counted;
use crate::inquiry::Objection;
use crate::page::{Content, Page, ShownRow};
use crate::recording::Patch;
use crate::rules::{PAGES_KEPT, Rule};

pub const RULE: Rule = PAGES_KEPT;

pub fn find(patch: &Patch, pages: &[Page], page: &Page) -> Option<Objection> {
    let (before, after) = (&page.before, &page.after);
    let only_in = |own: &Content, other: &Content, is_meant: &dyn Fn(&str) -> bool, table: &str| {
        let is_unexplained = |row: &&ShownRow| {
            let shows_others_so =
                |column| other.rows.iter().any(|own| own.table == table && own.columns.contains(column));
            row.columns.iter().any(|column| !is_meant(column) || shows_others_so(column))
        };
        let rows = own.rows.iter().filter(|row| row.table == table && !other.listed(table).contains(&row.position));
        rows.filter(is_unexplained).count()
    };
    let mut seen = BTreeSet::new();
    let tables = before.rows.iter().chain(&after.rows).map(|row| &row.table);
    tables.filter(|table| seen.insert(*table)).find_map(|table| {
        let (was, is) = (before.listed(table), after.listed(table));
        let gained = only_in(after, before, &|column| patch.mentions_more(column).is_gt(), table);
        let lost = only_in(before, after, &|column| patch.mentions_more(column).is_lt(), table);
        let mut mended = pages.iter().filter(|page| page.is_mended);
        let is_the_fix =
            mended.clone().any(|page| page.before.rows.len() != page.after.rows.len() || has_other_rows(page, table));
        // A filter that now narrows a list brings in no row that the visitor could not see.
        let only_narrows = mended.clone().all(|page| page.before.covers(&page.after)) && !page.has_known_rows;
        let (gained, lost) =
            if is_the_fix { (if only_narrows { newly_listed(page, table) } else { 0 }, 0) } else { (gained, lost) };
        let gained = if patch.mends_nothing && was.is_empty() && page.has_known_rows { 0 } else { gained };
        let is_reordered =
            is_reordered(page, table) && !patch.mends_nothing && !mended.any(|page| is_reordered(page, table));
        let words = match (gained, lost) {
            (0, 0) => is_reordered.then(|| format!("now lists the rows of {table} in another order"))?,
            (0, _) => format!("no longer shows {} {} of {table}", page.visitor, counted(lost, "row")),
            _ => format!("now shows {} {} of {table} that it did not", page.visitor, counted(gained, "row")),
        };
        Some(Objection::new(words, described(&was, table), described(&is, table)))
    })
}

/// The rows that now show a column by which the page listed others. A filter's own options may name any row.
fn newly_listed(page: &Page, table: &str) -> usize {
    let before = || page.before.rows.iter().filter(|row| row.table == table);
    let is_new = |row: &&ShownRow| {
        row.columns.iter().any(|column| {
            let mut alike = before().filter(|own| own.columns.contains(column)).peekable();
            alike.peek().is_some() && alike.all(|own| own.position != row.position)
        })
    };
    page.after.rows.iter().filter(|row| row.table == table).filter(is_new).count()
}

fn has_other_rows(page: &Page, table: &str) -> bool {
    page.before.listed(table).iter().any(|row| !page.after.listed(table).contains(row))
}

fn is_reordered(page: &Page, table: &str) -> bool {
    let (was, is) = (page.before.listed(table), page.after.listed(table));
    was.iter().filter(|row| is.contains(row)).ne(is.iter().filter(|row| was.contains(row)))
}

fn described(positions: &[usize], table: &str) -> String {
    let numbers: Vec<String> = positions.iter().take(12).map(|position| (position + 1).to_string()).collect();
    match numbers.len() {
        0 => format!("no row of {table}"),
        _ => format!("{} of {table}, by position: {}", counted(positions.len(), "row"), numbers.join(", ")),
    }
}
