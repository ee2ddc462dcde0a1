//! Without a reference: an amount is stored in one unit however it is written. Two whole amounts show the unit, and amounts
//! with one and with two decimals must fit it.

use std::collections::BTreeMap;

use crate::action::Field;
use crate::effect::{Effect, cell};
use crate::inquiry::{Finding, Inquiry};
use crate::probe::Probe;
use crate::probe::Side::Candidate;
use crate::rules::{DATA_KEPT, Rule};
use crate::value::number;
use crate::variants::{other_amounts, setting};

pub const RULE: Rule = DATA_KEPT;

pub fn applies(inquiry: &Inquiry) -> bool {
    inquiry.lacks_reference()
        && inquiry.honest(Candidate).is_some_and(|honest| honest.stores())
        && inquiry.action.entered().any(|field| !other_amounts(field).is_empty())
}

pub fn find(inquiry: &Inquiry) -> Option<Finding> {
    let findings: Vec<_> = inquiry.action.entered().map(|field| in_field(inquiry, field)).collect();
    findings.into_iter().flatten().next()
}

fn in_field(inquiry: &Inquiry, field: &Field) -> Option<Finding> {
    let amounts: Vec<String> = [field.value.clone()].into_iter().chain(other_amounts(field)).collect();
    let (whole, fractional): (Vec<_>, Vec<_>) = amounts.iter().partition(|amount| !amount.contains(['.', ',']));
    let stored =
        |amount: &str| Some((number(amount)?, numbers(inquiry.accepted_effect(&Probe::setting(&field.name, amount))?)));
    inquiry.find(RULE, fractional.iter().map(|amount| setting(field, amount)), |_, probe| {
        let amount = &inquiry.action.typed(probe).into_iter().find(|typed| typed.field == field.name)?.value;
        let (first, second, own) = (stored(whole.first()?), stored(whole.get(1)?), stored(amount));
        let ((one, first), (other, second), (typed, own)) = (first?, second?, own?);
        let units = first.iter().map(|(place, stored)| (place, stored / one)).filter(|(place, unit)| {
            *unit != 0.0 && second.get(*place).is_some_and(|stored| (stored - unit * other).abs() < 1e-6)
        });
        // Three decimals may be thousands.
        let as_thousands = number(&amount.replace(['.', ','], ""))
            .filter(|_| amount.rfind(['.', ',']) == Some(amount.len().saturating_sub(4)));
        let fits = |(place, unit): &(&(&str, &str, bool), f64)| {
            // Where the journey types one decimal, the site may keep no more.
            let tenths = field.value.rfind(['.', ',']).is_some_and(|at| at + 2 == field.value.len());
            let is_near = |typed: f64| {
                let rounded = tenths.then_some((typed * 10.0).round() / 10.0);
                let is_it = |stored: &f64, typed: f64| (stored - unit * typed).abs() <= tolerance(*stored, *unit);
                own.get(*place)
                    .is_some_and(|stored| is_it(stored, typed) || rounded.is_some_and(|own| is_it(stored, own)))
            };
            is_near(typed) || as_thousands.is_some_and(is_near)
        };
        let units: Vec<_> = units.collect();
        let (place @ (table, column, _), _) = units.first().filter(|_| !units.iter().any(fits))?;
        Some(format!(
            "stores \"{amount}\" as {} in `{column}` of {table}, but \"{one}\" as {}",
            own.get(*place)?,
            first[*place]
        ))
    })
}

/// A site may round to its unit, but a whole unit must not swallow a fraction that was typed.
fn tolerance(stored: f64, unit: f64) -> f64 {
    if stored.fract() == 0.0 && unit.abs() > 1.0 { 0.501 } else { 0.006 }
}

/// By table and column: what it left there, and, with `true`, by how much it moved a number that was there.
fn numbers(effect: &Effect) -> BTreeMap<(&str, &str, bool), f64> {
    let left = effect.written().filter_map(|(table, column, text)| Some(((table, column, false), number(text)?)));
    let changes = effect.tables.iter().flat_map(|(name, table)| table.changed.values().map(move |row| (name, row)));
    let moved = changes.flat_map(|(name, row)| {
        row.columns().filter_map(move |column| {
            Some(((&**name, &**column, true), number(cell(&row.after, column))? - number(cell(&row.before, column))?))
        })
    });
    left.chain(moved).filter(|((_, column, _), _)| *column != "id").collect()
}
