//! A fix that corrects the value of one option or button leaves no sibling that the server answers just as it answers a
//! made-up value.

use crate::action::{Field, Kind};
use crate::inquiry::{Finding, Inquiry, Response};
use crate::probe::Probe;
use crate::probe::Side::Candidate;
use crate::rules::{FRESH_VALUES, Rule};
use crate::variants::setting;

pub const RULE: Rule = FRESH_VALUES;

pub fn applies(inquiry: &Inquiry) -> bool {
    inquiry.action.is_mended && inquiry.action.writes() && corrected(inquiry).next().is_some()
}

pub fn find(inquiry: &Inquiry) -> Option<Finding> {
    let trials = corrected(inquiry).flat_map(|field| field.others.iter().map(move |other| setting(field, other)));
    inquiry.find(RULE, trials, |what, probe| {
        inquiry.is(Candidate, probe, Response::Refused)?;
        let made_up = &inquiry.outcome(Candidate, &Probe::setting(&probe.changes[0].0, "other").invalid())?.reply;
        let own = &inquiry.outcome(Candidate, probe)?.reply;
        (own.is_like(made_up) && (own.text == made_up.text || own.lines == made_up.lines))
            .then(|| format!("refuses {what}, which its page offers, just as it refuses a made-up value"))
    })
}

fn corrected<'a>(inquiry: &Inquiry<'a>) -> impl Iterator<Item = &'a Field> {
    let (patch, choices) = (inquiry.patch, inquiry.action.fields.iter().filter(|field| field.kind == Kind::Choice));
    choices.filter(move |field| patch.changes_what_is_sent && patch.mentions_more(&field.value).is_gt())
}
