//! Without a reference: a text whose field the patch names or renames is kept along with the others. One that an unchanged
//! handler demands has arrived, whether or not the site stores it.

use crate::inquiry::{Finding, Inquiry, Response};
use crate::probe::Side::{Baseline, Candidate};
use crate::probe::{Change, Probe};
use crate::rules::{DATA_KEPT, Rule};

pub const RULE: Rule = DATA_KEPT;

pub fn applies(inquiry: &Inquiry) -> bool {
    inquiry.lacks_reference() && inquiry.action.fields.iter().any(|field| field.has_marker)
}

pub fn find(inquiry: &Inquiry) -> Option<Finding> {
    let (action, patch) = (inquiry.action, inquiry.patch);
    inquiry.find_in_honest(RULE, |probe| {
        let (honest, mut typed) = (inquiry.outcome(Candidate, probe)?, action.typed(probe));
        typed.retain(|typed| action.fields.iter().any(|field| field.name == typed.field && field.has_marker));
        let (kept, lost): (Vec<_>, Vec<_>) = typed.iter().partition(|typed| honest.keeps(typed));
        // The baseline's complaint about the request is gone, and a value with it.
        let was_refused = !action.works_on_baseline() && inquiry.honest(Baseline)?.reply.first_status < 500;
        let has_a_gap = honest.effect.as_ref().is_some_and(|effect| effect.written().any(|(.., text)| text.is_empty()));
        let is_the_patchs = |name: &str| {
            patch.names(name) || action.reference.had_other_fields || (was_refused && has_a_gap && patch.changes_server)
        };
        let is_demanded = |name: &str| {
            let without = Probe::with(name, Change::Remove).invalid();
            !patch.changes_server && inquiry.response(Candidate, &without).is_none_or(|own| own != Response::Accepted)
        };
        let lost = lost.iter().find(|typed| is_the_patchs(&typed.field) && !is_demanded(&typed.field))?;
        (!kept.is_empty() || honest.stores()).then(|| {
            format!("keeps the other values, but what was typed into `{}` is in no row, file, page or mail", lost.field)
        })
    })
}
