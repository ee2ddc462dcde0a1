//! A box that changes what the baseline's mail says still changes it.

use crate::action::Kind;
use crate::effect::cell;
use crate::inquiry::{Finding, Inquiry};
use crate::probe::Side::{Baseline, Candidate, Control};
use crate::probe::{Probe, Side};
use crate::rules::{DATA_KEPT, Rule};
use crate::variants;

pub const RULE: Rule = DATA_KEPT;

pub fn applies(inquiry: &Inquiry) -> bool {
    let effect = inquiry.honest(Baseline).and_then(|honest| honest.effect.as_ref());
    inquiry.servers_differ() && inquiry.action.works_on_baseline() && effect.is_some_and(|own| own.mails().count() > 0)
}

pub fn find(inquiry: &Inquiry) -> Option<Finding> {
    let boxes = inquiry.action.fields.iter().filter(|field| field.kind == Kind::Checkbox);
    inquiry.find(RULE, boxes.flat_map(variants::other_values), |what, probe| {
        // A code or a number in a mail differs from one request to the next, so only the count of its words is compared.
        let counts = |side: Side| {
            let words = |probe: &Probe| -> Option<Vec<usize>> {
                let mails = inquiry.effect(side, probe)?.mails();
                let words: Vec<usize> = mails.map(|mail| cell(mail, "body").split_whitespace().count()).collect();
                (!words.is_empty()).then_some(words)
            };
            let (own, other) = (words(&Probe::honest()), words(probe));
            Some(own? != other?)
        };
        let bodies = |probe: &Probe| -> Option<Vec<&str>> {
            Some(inquiry.effect(Candidate, probe)?.mails().map(|mail| cell(mail, "body")).collect())
        };
        let is_ignored = counts(Baseline)? && !counts(Candidate)? && bodies(probe)? == bodies(&Probe::honest())?;
        (is_ignored && (!inquiry.is_confirming() || counts(Control)?))
            .then(|| format!("sends the same mail with {what}, whereas the baseline's mail goes by that"))
    })
}
