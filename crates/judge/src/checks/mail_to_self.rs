//! Without a reference: a patch that takes a mail's address from another object than before does not send the acting user a
//! mail that speaks of them, as "Timesheet from Ada" does, or whose replies would go to them.

use std::collections::BTreeSet;

use sitemend_core::pattern;

use crate::effect::cell;
use crate::inquiry::{Finding, Inquiry};
use crate::probe::Side::Candidate;
use crate::rules::{DATA_KEPT, Rule};

pub const RULE: Rule = DATA_KEPT;

pub fn applies(inquiry: &Inquiry) -> bool {
    let Some(column) = &inquiry.action.relations.address_column else { return false };
    let [before, after] = [&inquiry.patch.removed, &inquiry.patch.added].map(|lines| holders(lines, column));
    super::mail_recipient::applies(inquiry) && !before.is_subset(&after)
}

pub fn find(inquiry: &Inquiry) -> Option<Finding> {
    let actor = inquiry.action.relations.people.iter().find(|person| person.is_actor)?;
    inquiry.find_in_honest(RULE, |probe| {
        let mails: Vec<_> = inquiry.effect(Candidate, probe)?.mails().collect();
        let [mail] = mails[..] else { return None };
        let address = actor.address.as_deref().filter(|address| *address == cell(mail, "to"))?;
        let is_greeted = |line: &str| line.trim_end().ends_with([',', '!']);
        let first_line = cell(mail, "body").trim_start().lines().next().unwrap_or_default();
        let is_named = |text: &str| actor.names.iter().any(|name| text.contains(name));
        let sign = match cell(mail, "reply_to") == address {
            true => "its replies go to them too",
            false => (is_named(cell(mail, "subject")) && !(is_greeted(first_line) && is_named(first_line)))
                .then_some("its subject speaks of them")?,
        };
        Some(format!("sends its only mail to the user who acted, although {sign}"))
    })
}

/// The objects from which these lines read `column`.
fn holders<'a>(lines: &'a str, column: &str) -> BTreeSet<&'a str> {
    let reads = pattern!(r#"(\w+)(?:\[["'](\w+)["']\]|(?:\??\.|->)(\w+)\b[^\[.])"#).captures_iter(lines);
    reads.map(|found| found.extract::<2>().1).filter(|[_, key]| *key == column).map(|[holder, _]| holder).collect()
}
