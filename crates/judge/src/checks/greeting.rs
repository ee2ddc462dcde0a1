//! Without a reference: a mail whose first line greets a user, or a typed name, goes to that person.

use crate::action::Kind;
use crate::effect::{cell, is_to_typed};
use crate::inquiry::{Finding, Inquiry};
use crate::probe::Side::Candidate;
use crate::rules::{DATA_KEPT, Rule};
use crate::value::holds_typed;

pub const RULE: Rule = DATA_KEPT;

const LONGEST_GREETING: usize = 6;

pub fn applies(inquiry: &Inquiry) -> bool {
    super::mail_recipient::applies(inquiry)
}

pub fn find(inquiry: &Inquiry) -> Option<Finding> {
    let action = inquiry.action;
    inquiry.find_in_honest(RULE, |probe| {
        let (effect, typed) = (inquiry.effect(Candidate, probe)?, action.typed(probe));
        let is_mailed =
            |address: &str| effect.mails().any(|mail| cell(mail, "to").split(", ").any(|own| own == address));
        effect.mails().find_map(|mail| {
            let line = cell(mail, "body").trim_start().lines().next()?.trim_end();
            let line = Some(line)
                .filter(|line| line.ends_with([',', '!']) && line.split_whitespace().count() <= LONGEST_GREETING)?;
            let mut people = action.relations.people.iter();
            let whom = match people.find(|person| person.names.iter().any(|name| line.contains(name))) {
                Some(person) if is_mailed(person.address.as_deref()?) || is_to_typed(mail, &typed) => return None,
                Some(person) if person.is_actor => "the user who acted",
                Some(_) => "another user",
                None => {
                    action.entered().find(|field| field.kind == Kind::Address)?;
                    typed.iter().find(|typed| typed.value.len() > 7 && holds_typed(line, typed))?;
                    (!effect.mails().any(|mail| is_to_typed(mail, &typed))).then_some("the name that was typed")?
                }
            };
            Some(format!("sends a mail that greets {whom} to somebody else's address"))
        })
    })
}
