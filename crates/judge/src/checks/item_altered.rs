//! Where the baseline's page asked to replace or delete one item, the mended request does not just add a row.

use crate::inquiry::{Finding, Inquiry};
use crate::probe::Side::Candidate;
use crate::relations::table_stem;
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
        let only_adds_to_its_table = effect.tables.iter().any(|(name, table)| {
            request.to_lowercase().contains(&table_stem(name))
                && !table.added.is_empty()
                && table.altered().next().is_none()
        });
        (only_adds_to_its_table || altered.all(|text| number(text).is_some()))
            .then(|| format!("adds a row and leaves the item as it is, where the page sent {request}"))
    })
}
