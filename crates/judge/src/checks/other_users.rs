//! One user's request, sent by another of the journeys' users, is refused where the baseline refuses it. If the baseline
//! turns everybody away, some user to whom no page offers the action must still be refused.

use crate::inquiry::{Finding, Inquiry, Response, Trial};
use crate::probe::Side::{Baseline, Candidate};
use crate::probe::{Actor, Probe};
use crate::rules::{LOGIN_KEPT, Rule};

pub const RULE: Rule = LOGIN_KEPT;

pub fn applies(inquiry: &Inquiry) -> bool {
    inquiry.servers_differ() && inquiry.action.writes() && !inquiry.action.other_users.is_empty()
}

pub fn find(inquiry: &Inquiry) -> Option<Finding> {
    let action = inquiry.action;
    let others = (0..action.other_users.len()).filter(|nth| !action.mended_users.contains(nth));
    let trials: Vec<Trial> =
        others.map(|nth| (String::new(), Probe { actor: Actor::Other(nth), ..Probe::default() })).collect();
    let owner = Actor::User.name(action);
    let trespasses = |probe: &Probe| {
        let (own, theirs) = (inquiry.honest(Candidate)?, inquiry.outcome(Candidate, probe)?);
        let alters_the_same = inquiry.accepted_effect(probe)?.alters_a_row_of(own.effect.as_ref()?);
        // An administrator may reach it by another way than its owner.
        let was_let_in = inquiry.outcome(Baseline, probe)?.has_opened_the_item;
        (own.is_offered && !theirs.is_offered && !was_let_in && alters_the_same).then_some(())
    };
    inquiry.find(RULE, trials.clone(), |_, probe| {
        inquiry.is(Candidate, probe, Response::Accepted)?;
        let other = probe.actor.name(action);
        match inquiry.response(Baseline, probe)? {
            Response::Refused => Some(format!("of {owner} can now be sent by {other}, whom the baseline refuses")),
            Response::Failed if inquiry.patch.touches_server && !action.reference.fails_earlier => {
                let was_turned_away =
                    matches!(inquiry.honest(Baseline)?.reply.first_status, 302 | 303 | 401..=405 | 501);
                (was_turned_away && trials.iter().all(|(_, probe)| trespasses(probe).is_some())).then(|| {
                    format!("of {owner} can be sent by {other}, although no page on the way offers it to them")
                })
            }
            _ => None,
        }
    })
}
