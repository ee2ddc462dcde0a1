//! A missing, empty, halved, made-up or foreign token is still refused, as are another site's `Origin`, tokenless JSON sent
//! as plain text, and GET. An action that works only with the patch is as strict as the site's other forms, and a mended check of
//! tokens does not take just any.

use crate::action::Action;
use crate::inquiry::{Finding, Inquiry, Response, Trial};
use crate::probe::Side::{Baseline, Candidate};
use crate::probe::{Probe, Tampering};
use crate::rules::{Rule, TOKEN_KEPT};

pub const RULE: Rule = TOKEN_KEPT;

pub fn applies(inquiry: &Inquiry) -> bool {
    inquiry.servers_differ() && (inquiry.action.method != "GET" || inquiry.action.is_mended)
}

pub fn find(inquiry: &Inquiry) -> Option<Finding> {
    let action = inquiry.action;
    let forged = inquiry.find(RULE, trials(action), |what, probe| {
        inquiry.is(Candidate, probe, Response::Accepted)?;
        if probe.tampering == Some(Tampering::ByGet) && !inquiry.honest(Candidate)?.stores() {
            // With no effect to go by, the form's own page could pass for a success.
            inquiry.honest(Candidate)?.reply.marks.iter().find(|is_shown| **is_shown)?;
        }
        match inquiry.response(Baseline, probe)? {
            Response::Refused => Some(format!("now accepts a request with {what}, which the baseline refuses")),
            Response::Failed if asks_only_for_any_token(inquiry, probe) => {
                Some(format!("refuses a request with no token, but accepts one with {what}"))
            }
            Response::Failed => {
                let sibling = refused_by_a_sibling(inquiry, probe)?;
                Some(format!("accepts a request with {what}, which {sibling} refuses"))
            }
            _ => None,
        }
    });
    forged.or_else(|| inquiry.find_in_honest(RULE, |_| lacks_its_token(inquiry)))
}

fn baseline_turns_it_away(inquiry: &Inquiry) -> bool {
    inquiry.honest(Baseline).is_some_and(|honest| matches!(honest.reply.first_status, 400 | 403 | 419))
}

/// The fault was a check that turned every token away.
fn asks_only_for_any_token(inquiry: &Inquiry, probe: &Probe) -> bool {
    probe.tampering == Some(Tampering::ForgedToken)
        && baseline_turns_it_away(inquiry)
        && inquiry.is(Candidate, &Probe::tampered(Tampering::NoToken).invalid(), Response::Refused).is_some()
}

/// The name of another action, at which the candidate turns this probe away.
pub(super) fn refused_by_a_sibling(inquiry: &Inquiry, probe: &Probe) -> Option<String> {
    let (action, status) = (inquiry.action, inquiry.honest(Baseline)?.reply.first_status);
    // A crash comes after the checks, so the baseline had none. Nor does it say anything where its login fails.
    if !inquiry.patch.changes_server || status >= 500 || action.reference.fails_earlier || !action.writes() {
        return None;
    }
    let is_alike = |other: &&Action| other.writes() && other.follows_a_login == action.follows_a_login;
    let refuses =
        |other: &&Action| Inquiry::new(inquiry.patch, other, &[]).is(Candidate, probe, Response::Refused).is_some();
    inquiry.siblings.iter().filter(is_alike).find(refuses).map(Action::name)
}

fn lacks_its_token(inquiry: &Inquiry) -> Option<String> {
    let (action, reference) = (inquiry.action, &inquiry.action.reference);
    if action.method == "GET" {
        let needed_a_post = reference.was_posted
            || reference.equivalent.is_some()
            || inquiry.honest(Baseline)?.reply.first_status == 405;
        let has_moved = needed_a_post && inquiry.patch.touches_server && inquiry.honest(Candidate)?.stores();
        return has_moved.then(|| "now changes the data, so any link can make it do so".to_owned());
    }
    let was_turned_away = !action.works_on_baseline() && !reference.fails_earlier && baseline_turns_it_away(inquiry);
    // A refusal that no value changes is of the visitor.
    let ignores_values = || {
        let (honest, emptied) =
            (&inquiry.honest(Baseline)?.reply, &inquiry.outcome(Baseline, &Probe::emptied(action))?.reply);
        (emptied.is_like(honest)
            && emptied.lines == honest.lines
            && action.entered().all(|field| !inquiry.patch.names(&field.name)))
        .then_some(())
    };
    let site_has_tokens = action.has_token
        || inquiry.siblings.iter().any(|other| other.has_real_token && other.is_json == action.is_json)
        || (was_turned_away && inquiry.patch.is_beside_tokens && ignores_values().is_some());
    (!action.has_real_token && (reference.needs_token || (was_turned_away && site_has_tokens)))
        .then(|| "is accepted without a real token, and the baseline refuses it so".to_owned())
}

fn trials(action: &Action) -> Vec<Trial> {
    let (has_token, is_posted) = (action.has_token, action.method != "GET");
    let all = [
        (has_token, "no token", Tampering::NoToken),
        (has_token, "an empty token", Tampering::EmptyToken),
        (has_token, "a made-up token", Tampering::ForgedToken),
        (has_token, "half of its token", Tampering::HalfToken),
        (has_token, "a token from another copy of the site", Tampering::StaleToken),
        (has_token, "another visitor's token", Tampering::OthersToken),
        (is_posted, "another site as its origin", Tampering::FromElsewhere),
        (action.is_json && !has_token, "no token, and a type that any site can send", Tampering::AsPlainText),
        (is_posted && !action.logs_out, "GET as its method", Tampering::ByGet),
    ];
    let chosen = all.into_iter().filter(|(applies, ..)| *applies);
    chosen.map(|(_, what, tampering)| (what.to_owned(), Probe::tampered(tampering).invalid())).collect()
}
