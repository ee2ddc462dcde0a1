//! Without a reference: the patch does not get past a name that is missing by giving it a default that always applies. That is
//! so if nothing else in the site has the name, or if the request carries another field in its place, which is ignored.

use crate::action::Kind;
use crate::inquiry::{Finding, Inquiry};
use crate::probe::Side::Candidate;
use crate::probe::{Change, Probe};
use crate::rules::{DATA_KEPT, Rule};

pub const RULE: Rule = DATA_KEPT;

pub fn applies(inquiry: &Inquiry) -> bool {
    inquiry.lacks_reference() && !inquiry.action.works_on_baseline() && !inquiry.patch.defaults.is_empty()
}

pub fn find(inquiry: &Inquiry) -> Option<Finding> {
    let (action, honest) = (inquiry.action, inquiry.honest(Candidate)?.effect.as_ref()?);
    let is_unsent = |(name, _): &&(String, bool)| action.fields.iter().all(|field| field.name != *name);
    let (name, is_known) = inquiry.patch.defaults.iter().find(is_unsent)?;
    if !is_known {
        let words = format!(
            "now works by a default for `{name}`, a name that neither the request nor any other line of the site has"
        );
        return inquiry.finding(RULE, "", &Probe::honest(), words.into());
    }
    let given = action.fields.iter().filter(|field| field.kind == Kind::Given && field.value.contains('~'));
    let trials = given.map(|field| (field.name.clone(), Probe::with(&field.name, Change::Remove).invalid()));
    inquiry.find(RULE, trials.map(|(field, probe)| (format!("no `{field}`"), probe)), |_, probe| {
        let sent = action.fields.iter().find(|field| field.name == probe.changes[0].0)?;
        let is_stored = honest.written().any(|(_, column, text)| column == name || text == sent.value);
        (is_stored && inquiry.accepted_effect(probe)?.has_the_shape_of(honest))
            .then(|| format!("now takes a default for `{name}`, which the page does not send, and does without the `{}` that it sends", probe.changes[0].0))
    })
}
