//! Without a reference: a number that is a product, a sum or a copy of others in each of a table's rows, as a total is of a
//! quantity and the item's price, is so in the new row too.

use std::collections::{BTreeMap, BTreeSet};

use sitemend_core::state::Row;

use crate::action::{Action, Kind};
use crate::effect::{Effect, cell};
use crate::inquiry::{Finding, Inquiry};
use crate::probe::Probe;
use crate::probe::Side::Candidate;
use crate::rules::{DATA_KEPT, Rule};
use crate::value::{number, was_typed};
use crate::variants;

pub const RULE: Rule = DATA_KEPT;

/// Smaller numbers agree by chance.
const LEAST_TELLING: f64 = 20.0;
const MOST_TERMS: usize = 24;

/// A row's numbers and those of the rows that it refers to, by their names in a reason.
type Terms = BTreeMap<String, f64>;
type Operation = (&'static str, fn(f64, f64) -> f64);

const OPERATIONS: [Operation; 3] = [("times", |a, b| a * b), ("plus", |a, b| a + b), ("minus", |a, b| a - b)];

pub fn applies(inquiry: &Inquiry) -> bool {
    let effect = inquiry.honest(Candidate).and_then(|own| own.effect.as_ref());
    inquiry.lacks_reference() && inquiry.patch.changes_logic && effect.is_some_and(|own| own.adds_rows())
}

pub fn find(inquiry: &Inquiry) -> Option<Finding> {
    let action = inquiry.action;
    // A journey that orders one piece hides a lost quantity.
    let numbers = action.entered().filter(|field| field.kind == Kind::Number);
    let others = numbers.filter_map(|field| variants::other_values(field).into_iter().next());
    inquiry.find(RULE, [(String::new(), Probe::honest())].into_iter().chain(others), |_, probe| {
        let effect = inquiry.accepted_effect(probe)?;
        effect.tables.iter().find_map(|(table, own)| {
            let (row, stored) = (own.added.first()?, action.samples.rows(table));
            let terms = |row| terms(action, table, row);
            let (new, old) = (terms(row), Vec::from_iter(stored.iter().map(terms)));
            let mut derived = row.keys().filter(|column| !was_typed(cell(row, column), &action.typed(probe)));
            derived.find_map(|column| {
                let (formula, wanted) = broken_formula(&format!("`{column}`"), &old, &new, &moved(effect))?;
                Some(format!(
                    "stores {} in `{column}` of {table}. In each of the {} other rows that is {formula}, which here is {wanted}",
                    cell(row, column),
                    old.len()
                ))
            })
        })
    })
}

/// The terms that `effect` changes in rows that were there.
fn moved(effect: &Effect) -> BTreeSet<String> {
    let changes = effect.tables.iter().flat_map(|(name, table)| table.changed.values().map(move |row| (name, row)));
    changes.flat_map(|(table, row)| row.columns().map(move |column| format!("`{column}` of {table}"))).collect()
}

fn terms(action: &Action, table: &str, row: &Row) -> Terms {
    let numbers = |table: &str, row: &Row, owner: &str| -> Terms {
        let is_a_key = |column: &str| column == "id" || action.relations.target(table, column).is_some();
        let cells = row.iter().filter(|(column, _)| !is_a_key(column));
        cells.filter_map(|(column, text)| Some((format!("`{column}`{owner}"), number(text)?))).collect()
    };
    let parents = action.relations.links_of(table).filter_map(|link| {
        let parent = action.samples.by_id(&link.target, cell(row, &link.column))?;
        Some(numbers(&link.target, parent, &format!(" of {}", link.target)))
    });
    numbers(table, row, "").into_iter().chain(parents.flatten()).take(MOST_TERMS).collect()
}

/// With what it gives for `new`. `None` if any formula that fits all of `old` fits `new` too.
fn broken_formula(name: &str, old: &[Terms], new: &Terms, moved: &BTreeSet<String>) -> Option<(String, f64)> {
    let values: Vec<f64> = old.iter().map(|row| row.get(name).copied()).collect::<Option<_>>()?;
    let distinct = BTreeSet::from_iter(values.iter().map(|value| value.to_bits())).len();
    if distinct < 2 || (distinct < 4 && values.iter().all(|value| value.abs() < LEAST_TELLING)) {
        return None;
    }
    let is_near = |one: f64, other: f64| (one - other).abs() < 0.006;
    let mut fitting = Vec::new();
    let mut attempt = |words: String, formula: &dyn Fn(&Terms) -> Option<f64>| {
        if old.iter().zip(&values).all(|(row, value)| formula(row).is_some_and(|own| is_near(own, *value))) {
            fitting.extend(formula(new).map(|wanted| (words, (wanted * 100.0).round() / 100.0)));
        }
    };
    let names = || new.keys().filter(|other| *other != name);
    let is_idle = |term: &str| old.iter().all(|row| row.get(term).is_some_and(|own| *own == 0.0 || *own == 1.0));
    // A balance equals its first entry only until there is a second.
    let copies_a_balance = |one: &str, other: &str| moved.contains(one) && is_idle(other);
    for one in names() {
        // Two of a row's own columns may be alike until something happens to it.
        if !one.ends_with('`') && !moved.contains(one) {
            attempt(one.clone(), &|row| row.get(one).copied());
        }
        for (other, (word, operation)) in names().flat_map(|other| OPERATIONS.map(|own| (other, own))) {
            let is_a_copy = match word {
                "times" => copies_a_balance(one, other) || copies_a_balance(other, one),
                _ => is_idle(one) || is_idle(other),
            };
            if one != other && !is_a_copy {
                attempt(format!("{one} {word} {other}"), &|row| Some(operation(*row.get(one)?, *row.get(other)?)));
            }
        }
    }
    let stored = *new.get(name)?;
    fitting.iter().all(|(_, wanted)| !is_near(*wanted, stored)).then(|| fitting.into_iter().next())?
}

#[cfg(test)]
mod tests {
    use super::{Terms, broken_formula};

    #[test]
    fn an_entry_need_not_copy_a_balance_that_it_moves() {
        const BALANCE: &str = "`balance` of accounts";
        let row = |amount, balance| -> Terms {
            [("`amount`", amount), ("`cleared`", 1.0), (BALANCE, balance)].map(|(name, own)| (name.into(), own)).into()
        };
        let (old, new) = ([row(40.0, 40.0), row(75.0, 75.0)], row(25.0, 40.0));
        assert_eq!(broken_formula("`amount`", &old, &new, &[BALANCE.to_owned()].into()), None);
        assert_eq!(broken_formula("`amount`", &old, &new, &[].into()).unwrap().1, 40.0);
    }
}
