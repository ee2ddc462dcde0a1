//! Without a reference: a column that bears a field's name is not given what was typed into another field.

use crate::action::Kind;
use crate::effect::{Effect, Typed};
use crate::inquiry::{Finding, Inquiry};
use crate::probe::Side::Candidate;
use crate::rules::{DATA_KEPT, Rule};
use crate::value::{is_same, number};

pub const RULE: Rule = DATA_KEPT;

pub fn applies(inquiry: &Inquiry) -> bool {
    inquiry.lacks_reference() && inquiry.honest(Candidate).is_some_and(|honest| honest.stores())
}

pub fn find(inquiry: &Inquiry) -> Option<Finding> {
    // What the page had filled in counts too.
    let shown = inquiry.action.fields.iter().filter(|field| field.kind != Kind::Given && !field.value.is_empty());
    let sent: Vec<Typed> = shown.map(|field| Typed { field: field.name.clone(), value: field.value.clone() }).collect();
    inquiry.find_in_honest(RULE, |probe| misplaced(inquiry.effect(Candidate, probe)?, &sent))
}

fn misplaced(effect: &Effect, typed: &[Typed]) -> Option<String> {
    let holds = |table: &str, typed: &Typed, value: &str| {
        effect
            .written()
            .any(|cell| cell.0 == table && typed.field.eq_ignore_ascii_case(cell.1) && is_same(value, cell.2))
    };
    effect.written().find_map(|(table, column, text)| {
        let own = typed.iter().rfind(|typed| typed.field.eq_ignore_ascii_case(column))?;
        // A small number may be anything's, unless the two have changed places.
        let is_telling =
            |other: &&Typed| number(&other.value).is_none() || other.value.len() > 2 || holds(table, other, &own.value);
        let other =
            typed.iter().filter(is_telling).find(|other| other.field != own.field && is_same(&other.value, text))?;
        // The first write may bring other rows along, such as a store's seed.
        (!holds(table, own, &own.value))
            .then(|| format!("stores what was typed into `{}` in `{column}` of {table}", other.field))
    })
}
