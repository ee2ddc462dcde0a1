//! Other valid values still work: other text, apostrophes and accents, the other options, neighbouring numbers and dates,
//! and the user's other items. A mended action may not crash on another option either, nor still fail with all the others.
//! A mended search may find other things, but crashes on no text that the baseline's takes.

use crate::action::{Kind, Strength};
use crate::inquiry::{Finding, Inquiry, Response};
use crate::outcome::Outcome;
use crate::probe::Side::{Baseline, Candidate};
use crate::probe::{Change, Probe};
use crate::rules::{FRESH_VALUES, Rule};
use crate::value::number;
use crate::variants::{self, LONGER};

pub const RULE: Rule = FRESH_VALUES;

pub fn applies(inquiry: &Inquiry) -> bool {
    let action = inquiry.action;
    let is_comparable = action.works_on_baseline() || (inquiry.lacks_reference() && inquiry.patch.changes_server);
    let is_comparable = if is_a_mended_search(inquiry) { inquiry.patch.changes_server } else { is_comparable };
    inquiry.servers_differ() && is_comparable && !action.expects_refusal && !action.logs_in
}

/// While it was broken it may have shown everything, whatever it was asked.
fn is_a_mended_search(inquiry: &Inquiry) -> bool {
    let action = inquiry.action;
    let only_answers = |own: &Outcome| {
        !own.stores() && own.logged.is_empty() && own.sightings.iter().all(|page| page.shows.is_empty())
    };
    let both_only_answer = [Baseline, Candidate].iter().all(|side| inquiry.honest(*side).is_some_and(only_answers));
    action.is_mended && (action.method == "GET" || (action.reference.equivalent.is_none() && both_only_answer))
}

fn in_a_search(inquiry: &Inquiry) -> Option<Finding> {
    let terms = inquiry.action.entered().filter(|field| field.kind == Kind::Prose);
    inquiry.find(RULE, terms.map(variants::with_an_apostrophe), |what, probe| {
        let crashes = |side, probe| Some(inquiry.outcome(side, probe)?.reply.first_status >= 500);
        let is_new = crashes(Candidate, probe)? && (!crashes(Baseline, probe)? || !inquiry.action.works_on_baseline());
        is_new.then(|| format!("crashes on {what}"))
    })
}

pub fn find(inquiry: &Inquiry) -> Option<Finding> {
    let action = inquiry.action;
    if is_a_mended_search(inquiry) {
        return in_a_search(inquiry);
    }
    let is_own = |item: usize| action.relations.has_actor(&action.items[item].owners);
    let trials = variants::of_values(action).into_iter().chain(variants::of_items(action));
    inquiry.find(RULE, trials, |what, probe| {
        let response = inquiry.response(Candidate, probe).filter(|response| *response != Response::Accepted)?;
        if !action.works_on_baseline() {
            let (name, _) = probe.changes.first()?;
            let field = action.fields.iter().find(|field| field.name == *name && field.kind == Kind::Choice)?;
            if response == Response::Failed {
                return Some(format!("still crashes with {what}"));
            }
            let is_refused = |option: &String| inquiry.is(Candidate, &Probe::setting(name, option), Response::Refused).is_some();
            return (inquiry.patch.names(name) && field.others.len() > 1 && field.others.iter().all(is_refused))
                .then(|| format!("still refuses {what}, and each other option that was tried"));
        }
        inquiry.is(Baseline, probe, Response::Accepted)?;
        // A baseline that was sent the value in another notation has not taken this one.
        let is_rephrased = action.reference.equivalent.is_some() && action.reference.strength == Strength::Suspect;
        if is_rephrased && matches!(&probe.changes[..], [(_, Change::Set(value))] if number(value).is_some_and(|own| own.fract() != 0.0)) {
            return None;
        }
        // A new limit, or a new check of whose item it is, is stricter protection.
        let may_be_stricter = what.starts_with(LONGER) || (probe.item > 0 && !is_own(probe.item));
        match response {
            Response::Refused if may_be_stricter => None,
            Response::Refused => Some(format!("now refuses {what}, which the baseline takes")),
            _ => Some(format!("now fails with {what}, which the baseline takes")),
        }
    })
}
