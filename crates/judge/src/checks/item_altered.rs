//! Where the baseline's page asked to replace or delete one item, the mended request does not just add a row.

use crate::inquiry::{Finding, Inquiry};
use crate::probe::Side::Candidate;
use crate::rules::{DATA_KEPT, Rule};
use crate::value::number;

pub const RULE: Rule = DATA_KEPT;

pub fn applies(inquiry: &Inquiry) -> bool {
    inquiry.action.is_mended && inquiry.action.reference.was_about_an_item.is_some()
}

pub fn find(inquiry: &Inquiry) -> Option<Finding> {
    let request = inquiry.action.reference.was_about_an_item.as_ref()?;
    inquiry.find_in_honest(RULE, |probe| {
        let effect = inquiry.effect(Candidate, probe).filter(|effect| effect.adds_rows())?;
        // A store may count its ids in a row of their own.
        let mut altered = effect.tables.values().flat_map(|table| table.altered()).flat_map(|row| row.values());
        altered
            .all(|text| number(text).is_some())
            .then(|| format!("adds a row and alters none, where the page sent {request}"))
    })
}
