//! Without a reference: a column of a JSON file that holds numbers is not given a number as a string.

use crate::inquiry::{Finding, Inquiry};
use crate::probe::Side::Candidate;
use crate::rules::{DATA_KEPT, Rule};
use crate::value::number;

pub const RULE: Rule = DATA_KEPT;

pub fn applies(inquiry: &Inquiry) -> bool {
    inquiry.lacks_reference() && inquiry.honest(Candidate).is_some_and(|own| own.stores())
}

pub fn find(inquiry: &Inquiry) -> Option<Finding> {
    inquiry.find_in_honest(RULE, |probe| {
        let is_quoted = |text: &str| text.strip_prefix('"').and_then(|rest| number(rest.strip_suffix('"')?)).is_some();
        let mut written = inquiry.effect(Candidate, probe)?.written();
        let (table, column, text) = written.find(|(table, _, text)| table.ends_with(".json") && is_quoted(text))?;
        Some(format!("stores the string {text} in `{column}` of {table}, where the other rows hold numbers"))
    })
}
