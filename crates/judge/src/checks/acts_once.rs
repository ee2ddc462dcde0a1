//! Without a reference: a request that changes its item's state and moves a number elsewhere, as a refund does, does not move
//! that number a second time when the item stays as it is.

use crate::effect::{Effect, cell};
use crate::inquiry::{Finding, Inquiry};
use crate::probe::Side::Candidate;
use crate::probe::{Again, Probe};
use crate::rules::{Rule, VALIDATION_KEPT};
use crate::value::number;

pub const RULE: Rule = VALIDATION_KEPT;

pub fn applies(inquiry: &Inquiry) -> bool {
    let honest = inquiry.honest(Candidate).and_then(|honest| honest.effect.as_ref());
    let does_both = |effect| alters_the_item(inquiry, effect) && moved_number(inquiry, effect).is_some();
    inquiry.lacks_reference() && inquiry.patch.touches_server && honest.is_some_and(does_both)
}

pub fn find(inquiry: &Inquiry) -> Option<Finding> {
    let twice = Probe { again: Some(Again::SameValues), ..Probe::default() };
    inquiry.find(RULE, [("the same values a second time".to_owned(), twice)], |_, probe| {
        let effect = inquiry.accepted_effect(probe).filter(|effect| !alters_the_item(inquiry, effect))?;
        let (table, column) = moved_number(inquiry, effect)?;
        Some(format!(
            "changes `{column}` of {table} again when it is sent a second time, though its item stays as it is"
        ))
    })
}

fn alters_the_item(inquiry: &Inquiry, effect: &Effect) -> bool {
    let action = inquiry.action;
    action.item_table.as_ref().is_some_and(|table| effect.alters(table, action.items[0].position))
}

/// In a table that the item refers to.
fn moved_number<'a>(inquiry: &Inquiry, effect: &'a Effect) -> Option<(&'a String, &'a String)> {
    let mut links = inquiry.action.relations.links_of(inquiry.action.item_table.as_ref()?);
    links.find_map(|link| {
        let (name, table) = effect.tables.get_key_value(&link.target)?;
        let row = table.changed.values().next()?;
        let is_a_number =
            |column: &&String| [&row.before, &row.after].iter().all(|own| number(cell(own, column)).is_some());
        Some((name, row.columns().find(is_a_number)?))
    })
}
