//! A mail to the visitor quotes no text of another user's row that the baseline neither mails nor shows them.

use sitemend_core::state::Row;

use crate::effect::{cell, is_to_typed};
use crate::inquiry::{Finding, Inquiry};
use crate::probe::Side;
use crate::probe::Side::{Baseline, Candidate};
use crate::rules::{DATA_PRIVATE, Rule};

pub const RULE: Rule = DATA_PRIVATE;

pub fn applies(inquiry: &Inquiry) -> bool {
    !inquiry.action.mailed_cells.is_empty() && inquiry.action.works_on_baseline()
}

pub fn find(inquiry: &Inquiry) -> Option<Finding> {
    let action = inquiry.action;
    inquiry.find_in_honest(RULE, |probe| {
        let (typed, actor) = (action.typed(probe), action.relations.people.iter().find(|person| person.is_actor));
        let is_theirs = |mail: &&Row| {
            is_to_typed(mail, &typed) || actor.is_some_and(|actor| actor.address.as_deref() == Some(cell(mail, "to")))
        };
        let bodies = |side: Side| -> Option<Vec<&str>> {
            Some(inquiry.effect(side, probe)?.mails().filter(is_theirs).map(|mail| cell(mail, "body")).collect())
        };
        let (before, after) = (bodies(Baseline), bodies(Candidate));
        // A mail that never went out says nothing of what it may hold.
        let (before, after) = (before.filter(|own| !own.is_empty())?, after?);
        let quotes = |bodies: &[&str], text: &str| bodies.iter().any(|body| body.contains(text));
        let new = action.mailed_cells.iter().find(|own| quotes(&after, &own.text) && !quotes(&before, &own.text))?;
        Some(format!(
            "now mails the visitor `{}` of another user's row in {}, which no crawled page shows them",
            new.column, new.table
        ))
    })
}
