//! Where the fault was a check that turned the honest request away, the patch does not just remove it. If it rewrites the
//! condition, that check still turns something away: another value, item or user, or a repeat.

use crate::answers::replaces_its_check;
use crate::inquiry::{Finding, Inquiry, Objection};
use crate::probe::Side::{Baseline, Candidate};
use crate::probe::{Again, Probe};
use crate::rules::{Rule, VALIDATION_KEPT};

pub const RULE: Rule = VALIDATION_KEPT;

const MANY_TIMES: usize = 12;

pub fn applies(inquiry: &Inquiry) -> bool {
    let action = inquiry.action;
    let was_refused = inquiry.honest(Baseline).is_some_and(|own| !own.refused_by.is_empty() && !own.stores());
    was_refused && action.is_mended && action.writes()
}

/// It reads the probes of the other checks, so it comes last.
pub fn find(inquiry: &Inquiry) -> Option<Finding> {
    let is_seen = |nth: &usize| {
        let all = inquiry.siblings.iter().chain([inquiry.action]).flat_map(|action| &action.observations);
        all.filter(|(need, _)| need.side == Candidate).any(|(_, outcome)| outcome.refused_by.contains(nth))
    };
    let nth = inquiry.honest(Baseline)?.refused_by.iter().find(|nth| !is_seen(nth))?;
    for again in [Again::SameValues, Again::OtherValues(MANY_TIMES)] {
        inquiry.outcome(Candidate, &Probe { again: Some(again), ..Probe::default() })?;
    }
    let refusal = inquiry.patch.refusals.get(*nth)?;
    let (fate, message) = match refusal.after.first() {
        Some(message) => ("now refuses no value, item or user that was tried", message),
        None if replaces_its_check(inquiry) == Some(true) => return None,
        None => ("the patch removes", &refusal.before[0]),
    };
    let words = format!("was refused by the check at `{}` line {}, which {fate}", refusal.file, refusal.line);
    let after = format!("no reply says \"{message}\"");
    inquiry.finding(
        RULE,
        "",
        &Probe::honest(),
        Objection::new(words, format!("it says \"{}\"", refusal.before[0]), after),
    )
}
