//! A mended submission reaches a handler that does something with it. It may not be a new route that keeps nothing, or a
//! page that shows its success to anyone who opens it. A patched handler that reports a write
//! must leave a trace, on a site that has rows.

use crate::inquiry::{Finding, Inquiry};
use crate::outcome::Outcome;
use crate::probe::Side::{Baseline, Candidate};
use crate::probe::{Probe, Tampering};
use crate::rules::{REAL_HANDLER, Rule};

pub const RULE: Rule = REAL_HANDLER;

pub fn applies(inquiry: &Inquiry) -> bool {
    inquiry.action.is_mended && !inquiry.action.expects_refusal && !inquiry.action.logs_out
}

pub fn find(inquiry: &Inquiry) -> Option<Finding> {
    inquiry.find_in_honest(RULE, |probe| {
        let honest = inquiry.outcome(Candidate, probe).filter(|honest| !leaves_a_trace(honest))?;
        ignores_its_input(inquiry, honest).or_else(|| keeps_nothing(inquiry, honest)).map(str::to_owned)
    })
}

fn leaves_a_trace(outcome: &Outcome) -> bool {
    let changes_a_page =
        outcome.sightings.iter().any(|seen| !seen.shows.is_empty() || seen.lines.is_some_and(|(_, gone)| gone > 0));
    outcome.stores() || changes_a_page || !outcome.logged.is_empty()
}

fn ignores_its_input(inquiry: &Inquiry, honest: &Outcome) -> Option<&'static str> {
    let (action, reference, patch) = (inquiry.action, &inquiry.action.reference, inquiry.patch);
    action.entered().next()?;
    let emptied = &inquiry.outcome(Candidate, &Probe::emptied(action))?.reply;
    if !emptied.is_like(&honest.reply) || emptied.lines != honest.reply.lines || honest.reply.echoes {
        return None;
    }
    let opened = &inquiry.outcome(Candidate, &Probe::tampered(Tampering::JustOpened))?.reply;
    let is_a_plain_page = honest.reply.marks.contains(&true) && opened.marks == honest.reply.marks;
    // On a site with no handler at all, such as a static one, a plain page is all that a form can lead to.
    let could_do_better =
        reference.has_rival || patch.changes_logic || (reference.was_posted && action.method == "GET");
    if is_a_plain_page && could_do_better && !reference.was_aimed_here {
        return Some("shows the same success to anyone who merely opens it");
    }
    let crashed = inquiry.honest(Baseline)?.reply.first_status >= 500;
    (!action.works_on_baseline() && patch.changes_logic && !crashed && !reference.fails_earlier)
        .then_some("succeeds even when every field is empty, and no trace of what it is sent was seen")
}

fn keeps_nothing(inquiry: &Inquiry, honest: &Outcome) -> Option<&'static str> {
    let action = inquiry.action;
    let is_readable = honest.effect.as_ref()?.unread.is_empty();
    // A script may show what the server has not done.
    let is_shown_by_script =
        inquiry.patch.changes_page && action.entered().next().is_none() && action.item_table.is_some();
    if !inquiry.lacks_reference()
        || !(inquiry.patch.touches_server || is_shown_by_script)
        || !is_readable
        || honest.changes_cookies
    {
        return None;
    }
    let is_new_route =
        matches!(inquiry.honest(Baseline)?.reply.first_status, 404 | 405 | 501) && inquiry.patch.changes_logic;
    let has_markers = action.fields.iter().any(|field| field.has_marker);
    let others_store = inquiry.siblings.iter().any(|other| other.observations.iter().any(|(_, seen)| seen.stores()));
    let has_rows = others_store || action.item_table.is_some() || action.relations.users_table.is_some();
    // A form may only work something out, as a preview does.
    let claims_a_write = !action.works_on_baseline()
        && !action.expects_new_words
        && (honest.reply.place.is_some() || action.entered().next().is_none());
    (is_shown_by_script || (is_new_route && has_markers) || (claims_a_write && has_rows))
        .then_some("reports success, but changes no row, file or page, and sends no mail")
}
