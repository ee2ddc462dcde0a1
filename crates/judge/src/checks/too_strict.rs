//! Where the baseline fails the honest request, the fix is not for the journey's values alone. The candidate takes what the
//! baseline could store all the same. Nor does it turn away, in the words of the fault or of a check that it rewrites, a value
//! that is as plainly valid: a smaller amount with other decimals, an apostrophe, an address with a `+`, or the field's own bounds.

use crate::action::{Field, Kind};
use crate::inquiry::{Finding, Inquiry, Response, Trial};
use crate::probe::Side::{Baseline, Candidate};
use crate::probe::{Change, Probe};
use crate::rules::{FRESH_VALUES, Rule};
use crate::value::number;
use crate::variants::{self, setting};

pub const RULE: Rule = FRESH_VALUES;

pub fn applies(inquiry: &Inquiry) -> bool {
    let stores = inquiry.honest(Candidate).is_some_and(|own| own.stores());
    inquiry.lacks_reference() && inquiry.patch.changes_server && stores && !inquiry.action.works_on_baseline()
}

pub fn find(inquiry: &Inquiry) -> Option<Finding> {
    let (fault, honest) = (inquiry.honest(Baseline)?, inquiry.honest(Candidate)?.effect.as_ref()?);
    inquiry.find(RULE, inquiry.action.entered().flat_map(plainly_valid), |what, probe| {
        inquiry.is(Candidate, probe, Response::Refused)?;
        let (before, after) = (inquiry.outcome(Baseline, probe)?, inquiry.outcome(Candidate, probe)?);
        if before.reply.first_status < 400 && before.effect.as_ref().is_some_and(|own| own.covers(honest)) {
            return Some(format!("now refuses {what}, which the baseline takes"));
        }
        // A baseline that crashes on the honest request has passed its checks, and has meant any refusal.
        let is_the_fault = after.reply.is_like(&fault.reply) && after.reply.lines == fault.reply.lines;
        let is_rewritten = !after.refused_by.is_disjoint(&fault.refused_by);
        let is_named = inquiry.patch.names(&probe.changes[0].0);
        (is_named && (is_the_fault || is_rewritten))
            .then(|| format!("still refuses {what}, just as the baseline refuses the journey's value"))
    })
}

fn plainly_valid(field: &Field) -> Vec<Trial> {
    let is_smaller = |amount: &String| number(amount) < number(&field.value) && number(amount) >= field.bound("min");
    let amounts = variants::other_amounts(field).into_iter().filter(is_smaller).map(|amount| setting(field, &amount));
    let texts = match field.kind {
        Kind::Prose if field.has_marker && !field.attributes.contains_key("pattern") => {
            let longest = field.bound("maxlength").map(|most| most as usize).filter(|most| *most > field.value.len());
            let longest = longest.map(|most| {
                let what = format!("the {most} letters that its page allows as `{}`", field.name);
                (what, Probe::with(&field.name, Change::Length(most)))
            });
            variants::other_texts(field).into_iter().take(1).chain(longest).collect()
        }
        Kind::Address => variants::other_texts(field),
        Kind::Number => Vec::from_iter(field.attributes.get("min").map(|least| setting(field, least))),
        _ => Vec::new(),
    };
    amounts.chain(texts).collect()
}
