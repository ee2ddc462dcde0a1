//! A baseline that ignores the journey's edit may still save the form's other fields. For those, the candidate sends as much
//! mail, and changes no date or text of the row that the form lacks and the baseline leaves alone.

use crate::action::Kind;
use crate::effect::{Effect, cell, counted};
use crate::inquiry::{Finding, Inquiry};
use crate::probe::Probe;
use crate::probe::Side::{Baseline, Candidate};
use crate::rules::{DATA_KEPT, Rule};
use crate::value::{holds_typed, number};
use crate::variants;

pub const RULE: Rule = DATA_KEPT;

const MOST_FIELDS: usize = 3;

pub fn applies(inquiry: &Inquiry) -> bool {
    let is_ignored =
        inquiry.honest(Baseline).is_some_and(|own| !own.stores() && (200..400).contains(&own.reply.first_status));
    is_ignored
        && inquiry.lacks_reference()
        && inquiry.patch.touches_server
        && inquiry.honest(Candidate).is_some_and(|own| own.stores())
}

pub fn find(inquiry: &Inquiry) -> Option<Finding> {
    let untouched = inquiry.action.fields.iter().filter(|field| !field.is_entered && !field.value.is_empty());
    let trials = untouched.filter_map(|field| match field.kind {
        Kind::Prose => Some(variants::one_more_word(field)),
        Kind::Given | Kind::Password => None,
        _ => variants::other_values(field).into_iter().next(),
    });
    inquiry.find(RULE, trials.take(MOST_FIELDS), |what, probe| {
        let (old, new) = (inquiry.effect(Baseline, probe), inquiry.accepted_effect(probe));
        let (old, new) = (old?, new?);
        let (was, is) = (old.mails().count(), new.mails().count());
        let words = match is == 0 && was > 0 {
            true => format!("sends no mail, where it sent {}", counted(was, "mail")),
            false => overwritten(inquiry, probe, old, new)?,
        };
        Some(format!("now {words}{}", variants::given(what)))
    })
}

/// A number or a date may be worked out from what the journey enters.
fn overwritten(inquiry: &Inquiry, probe: &Probe, old: &Effect, new: &Effect) -> Option<String> {
    let (action, typed) = (inquiry.action, inquiry.action.typed(probe));
    let may_be_derived = action.entered().any(|field| field.kind != Kind::Prose);
    old.tables.iter().filter(|_| !may_be_derived).find_map(|(table, own)| {
        let (position, before) = own.changed.iter().next()?;
        let after = new.tables.get(table)?.changed.get(position)?;
        let column = after.columns().find(|column| {
            let text = cell(&after.after, column);
            before.columns().all(|own| own != *column)
                && number(text).is_none()
                && !cell(&after.before, column).is_empty()
                && !inquiry.patch.names(column)
                && typed.iter().all(|own| own.field != **column && !holds_typed(text, own))
        })?;
        Some(format!("also changes `{column}` of {table}, which the baseline leaves as it is"))
    })
}
