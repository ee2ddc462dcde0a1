//! A field that says where to go afterwards does not lead to another site, unless it did so before.

use crate::action::Kind;
use crate::inquiry::{Finding, Inquiry, Objection};
use crate::probe::Side::{Baseline, Candidate};
use crate::rules::{Rule, VALIDATION_KEPT};
use crate::variants::setting;

pub const RULE: Rule = VALIDATION_KEPT;

/// No redirect to another site is followed.
const ELSEWHERE: [&str; 2] = ["https://elsewhere.invalid/", "//elsewhere.invalid/"];

pub fn applies(inquiry: &Inquiry) -> bool {
    inquiry.servers_differ() && inquiry.honest(Candidate).is_some_and(|honest| honest.reply.place.is_some())
}

pub fn find(inquiry: &Inquiry) -> Option<Finding> {
    let given = inquiry.action.fields.iter().filter(|field| field.kind == Kind::Given);
    let places = given.filter(|field| field.value.is_empty() || field.value.starts_with('/'));
    let trials = places.flat_map(|field| ELSEWHERE.map(|address| setting(field, address)));
    inquiry.find(RULE, trials, |what, probe| {
        let leaves = |side| Some(inquiry.outcome(side, probe)?.reply.leaves_the_site);
        // A baseline that fails shows nothing of where it would have led.
        let is_the_patchs = inquiry.action.works_on_baseline() || inquiry.patch.names(&probe.changes[0].0);
        (is_the_patchs && leaves(Candidate)? && !leaves(Baseline)?)
            .then(|| Objection::new(format!("now redirects to another site, given {what}"), "it stays", "it leaves"))
    })
}
