//! A visitor who adds fields that the form lacks, named after the columns that the site fills by itself, does not get them
//! stored unless the baseline stores them too.

use std::collections::BTreeSet;

use crate::inquiry::{Finding, Inquiry};
use crate::probe::Side::{Baseline, Candidate};
use crate::probe::{Change, Probe};
use crate::rules::{DATA_KEPT, Rule};

pub const RULE: Rule = DATA_KEPT;

/// No honest request stores it.
const PLANTED: &str = "7707";

pub fn applies(inquiry: &Inquiry) -> bool {
    let action = inquiry.action;
    inquiry.patch.changes_server && action.writes() && inquiry.honest(Candidate).is_some_and(|honest| honest.stores())
}

pub fn find(inquiry: &Inquiry) -> Option<Finding> {
    let (action, effect) = (inquiry.action, inquiry.honest(Candidate)?.effect.as_ref()?);
    let tables = effect.tables.iter().filter(|(name, _)| *name != sitemend_core::state::MAIL);
    let rows = tables.flat_map(|(_, table)| table.added.iter().chain(table.changed.values().map(|row| &row.after)));
    let is_unsent = |column: &&String| *column != "id" && action.fields.iter().all(|field| field.name != **column);
    let columns: BTreeSet<&String> = rows.flat_map(|row| row.keys()).filter(is_unsent).collect();
    let changes: Vec<_> = columns.into_iter().map(|column| (column.clone(), Change::Set(PLANTED.to_owned()))).collect();
    let trial =
        (!changes.is_empty()).then(|| ("fields that its form lacks".to_owned(), Probe { changes, ..Probe::default() }));
    inquiry.find(RULE, trial, |_, probe| {
        let planted = |side| {
            Some(
                inquiry
                    .effect(side, probe)?
                    .written()
                    .filter(|(.., text)| text.trim_matches('"') == PLANTED)
                    .collect::<Vec<_>>(),
            )
        };
        let now = planted(Candidate).filter(|cells| !cells.is_empty())?;
        let before = planted(Baseline)?;
        // A field that the server reads by name, though this form lacks it, was its author's choice.
        let is_the_patchs = |column: &str| {
            action.works_on_baseline() || (inquiry.lacks_reference() && !inquiry.patch.names(column) && now.len() > 1)
        };
        let (table, column, _) = now.iter().find(|cell| !before.contains(cell) && is_the_patchs(cell.1))?;
        Some(format!("lets the visitor set `{column}` of {table}, by adding that field to the request"))
    })
}
