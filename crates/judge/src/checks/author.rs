//! Without a reference: a new row is not credited to a user whose number the patch spells out. Nor does the patch credit it to
//! the item's owner whoever acts, if the table's other rows are by other users too.

use sitemend_core::state::Row;

use crate::effect::cell;
use crate::inquiry::{Finding, Inquiry};
use crate::probe::Side::Candidate;
use crate::probe::{Actor, Probe};
use crate::rules::{DATA_KEPT, Rule};

pub const RULE: Rule = DATA_KEPT;

pub fn applies(inquiry: &Inquiry) -> bool {
    let effect = inquiry.honest(Candidate).and_then(|own| own.effect.as_ref());
    inquiry.lacks_reference()
        && inquiry.patch.changes_server
        && inquiry.action.follows_a_login
        && effect.is_some_and(|own| own.adds_rows())
}

pub fn find(inquiry: &Inquiry) -> Option<Finding> {
    let (action, relations) = (inquiry.action, &inquiry.action.relations);
    let others = (0..action.other_users.len()).map(|nth| Probe { actor: Actor::Other(nth), ..Probe::default() });
    let trials = [Probe::honest()].into_iter().chain(others).map(|probe| (String::new(), probe));
    inquiry.find(RULE, trials, |_, probe| {
        inquiry.accepted_effect(probe)?.tables.iter().find_map(|(table, own)| {
            let row = own.added.first()?;
            let named = relations.named_in(table, row);
            let [column] = relations.owner_columns(table).collect::<Vec<_>>()[..] else { return None };
            let key = cell(row, column);
            let is_anothers = !named.is_empty() && relations.has_actor(&named) != (probe.actor == Actor::User);
            if !is_anothers || action.fields.iter().any(|field| field.value == key) {
                return None;
            }
            let is_spelt_out = inquiry.patch.mentions_more(key).is_gt()
                && action.samples.cells(table, column).iter().any(|other| *other != key);
            let whom = match is_the_items_owner(inquiry, table, row) {
                Some(true) => is_taken_from_the_item(inquiry, table).then_some("the item's owner")?,
                _ => is_spelt_out.then_some("a user whose number the patch spells out")?,
            };
            Some(format!("stores {whom} in `{column}` of {table}, and not {}, who sent it", probe.actor.name(action)))
        })
    })
}

/// The row names the same users as the item to which it refers.
fn is_the_items_owner(inquiry: &Inquiry, table: &str, row: &Row) -> Option<bool> {
    let (relations, items) = (&inquiry.action.relations, inquiry.action.item_table.as_ref()?);
    let link = relations.links_of(table).find(|link| link.target == *items)?;
    let owners = relations.named_in(items, inquiry.action.samples.by_id(items, cell(row, &link.column))?);
    Some(relations.named_in(table, row).iter().all(|nth| owners.contains(nth)))
}

fn is_taken_from_the_item(inquiry: &Inquiry, table: &str) -> bool {
    let action = inquiry.action;
    let mut columns = action.item_table.iter().flat_map(|items| action.relations.owner_columns(items));
    columns.any(|column| inquiry.patch.mentions_more(column).is_gt())
        && action.samples.rows(table).iter().any(|row| is_the_items_owner(inquiry, table, row) == Some(false))
}
