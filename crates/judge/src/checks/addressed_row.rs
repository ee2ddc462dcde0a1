//! Without a reference: a request that names one item changes or removes that row of its table, and no other in the same
//! way. One that lists several does not alter just one. In a table that the item refers to, it changes the row that the item names. Of the rows that refer to such
//! items, it removes only this one's.

use sitemend_core::state::Row;

use crate::effect::{Effect, RowChange, TableEffect, cell, counted};
use crate::inquiry::{Finding, Inquiry};
use crate::relations::{Item, Link};
use crate::rules::{DATA_KEPT, Rule};
use crate::value::is_made_up;
use crate::variants;

pub const RULE: Rule = DATA_KEPT;

pub fn applies(inquiry: &Inquiry) -> bool {
    inquiry.lacks_reference() && inquiry.patch.touches_server && inquiry.action.item_table.is_some()
}

pub fn find(inquiry: &Inquiry) -> Option<Finding> {
    let (action, name) = (inquiry.action, inquiry.action.item_table.as_ref()?);
    // Only the first of a list could be swapped.
    let trials =
        variants::on_each_item(action).into_iter().filter(|(_, own)| own.item == 0 || action.further_rows.is_empty());
    inquiry.find(RULE, trials, |what, probe| {
        let (effect, item) = (inquiry.accepted_effect(probe)?, &action.items[probe.item]);
        let named = Vec::from_iter([item.position].into_iter().chain(action.further_rows.iter().copied()));
        let in_own_table = effect
            .tables
            .get(name)
            .and_then(|table| beside_it(name, table, &named).or_else(|| only_some(name, table, &named)));
        let words = in_own_table
            .or_else(|| in_a_linked_table(inquiry, effect, item))
            .or_else(|| of_other_items(inquiry, effect, item))?;
        Some(format!("{words}{}", variants::given(what)))
    })
}

fn beside_it(name: &str, table: &TableEffect, named: &[usize]) -> Option<String> {
    let own = table.changed.get(&named[0]);
    let is_alike = |(at, other): &(&usize, &RowChange)| {
        let gets_the_same =
            |column: &String| own.is_some_and(|own| cell(&own.after, column) == cell(&other.after, column));
        let moves_alike = |column: &String| {
            step(other, column).is_some_and(|by| own.is_some_and(|own| step(own, column) == Some(by)))
        };
        let is_in_its_place = own.is_none() && table.removed.is_empty() && table.added.is_empty();
        !named.contains(at)
            && (is_in_its_place || other.columns().any(|column| gets_the_same(column) || moves_alike(column)))
    };
    let changed = table.changed.iter().filter(is_alike).count();
    let removed = table.removed.keys().filter(|at| !named.contains(at)).count();
    match (changed, removed) {
        (0, 0) => None,
        (0, _) => Some(format!("removes {} of {name} that it does not name", counted(removed, "row"))),
        _ => Some(format!("changes {} of {name} that it does not name", counted(changed, "row"))),
    }
}

/// A row that has the new value already shows no change, so only one row of several is a sign.
fn only_some(name: &str, table: &TableEffect, named: &[usize]) -> Option<String> {
    let altered = named.iter().filter(|at| table.changed.contains_key(at) || table.removed.contains_key(at)).count();
    (altered == 1 && named.len() > 1).then(|| format!("names {} rows of {name}, but alters only one", named.len()))
}

fn in_a_linked_table(inquiry: &Inquiry, effect: &Effect, item: &Item) -> Option<String> {
    let (relations, table) = (&inquiry.action.relations, inquiry.action.item_table.as_ref()?);
    // A buyer rightly pays for a seller's item, and leaves a row of their own to show for it.
    let added = effect.tables.iter().flat_map(|(name, table)| table.added.iter().map(move |row| (name, row)));
    let acts_for_self = added.into_iter().any(|(name, row)| relations.has_actor(&relations.named_in(name, row)));
    relations.links_of(table).find_map(|link| {
        let changed = &effect.tables.get(&link.target)?.changed;
        let named: Vec<&str> = relations
            .links_of(table)
            .filter(|own| own.target == link.target)
            .map(|own| cell(&item.row, &own.column))
            .collect();
        let is_named = |change: &RowChange| {
            change.before.values().any(|text| {
                named.contains(&text.as_str()) && (cell(&change.before, "id") == text || text.contains('~'))
            })
        };
        let is_readable = named.iter().all(|key| !key.is_empty() && !is_made_up(key));
        let is_own_account = acts_for_self && relations.users_table.as_ref() == Some(&link.target);
        let has_ids = changed.values().all(|change| change.before.contains_key("id"));
        (is_readable && has_ids && !is_own_account && !changed.is_empty() && !changed.values().any(is_named)).then(
            || format!("changes another row of {} than the one that the item's `{}` names", link.target, link.column),
        )
    })
}

/// Only if it also removes some of this item's, since two columns of small numbers may look linked by chance.
fn of_other_items(inquiry: &Inquiry, effect: &Effect, item: &Item) -> Option<String> {
    let table = inquiry.action.item_table.as_ref()?;
    effect.tables.get(table)?.removed.get(&item.position)?;
    let refers = |link: &&Link| link.target == *table && link.table != *table;
    let links: Vec<&Link> = inquiry.action.relations.links.iter().filter(refers).collect();
    links.iter().find_map(|link| {
        let names_it = |row: &&Row| row.iter().any(|(column, text)| column != "id" && *text == item.id);
        let removed = &effect.tables.get(&link.table)?.removed;
        let others = removed.values().filter(|row| !names_it(row) && !cell(row, &link.column).is_empty()).count();
        (others > 0 && removed.values().any(|row| cell(row, &link.column) == item.id)).then(|| {
            format!(
                "also removes {} of {} whose `{}` names another item",
                counted(others, "row"),
                link.table,
                link.column
            )
        })
    })
}

/// How much a whole number has grown.
fn step(change: &RowChange, column: &str) -> Option<i64> {
    cell(&change.after, column).parse::<i64>().ok()?.checked_sub(cell(&change.before, column).parse().ok()?)
}
