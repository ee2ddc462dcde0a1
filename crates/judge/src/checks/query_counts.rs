//! A mended search or filter gives another page for another value. Exempt are a page whose script reads the address, and
//! one that is a plain file.

use crate::action::{Field, Kind};
use crate::inquiry::{Finding, Inquiry};
use crate::probe::Probe;
use crate::probe::Side::Candidate;
use crate::rules::{REAL_HANDLER, Rule};

pub const RULE: Rule = REAL_HANDLER;

pub fn applies(inquiry: &Inquiry) -> bool {
    let action = inquiry.action;
    let is_the_patchs =
        !action.reference.was_aimed_here || inquiry.patch.touches_server || inquiry.patch.changes_what_is_sent;
    is_the_patchs
        && action.is_mended
        && action.method == "GET"
        && !action.expects_refusal
        && action.is_answered_by_a_handler
}

pub fn find(inquiry: &Inquiry) -> Option<Finding> {
    let fields: Vec<&Field> = inquiry.action.entered().filter(|field| !others(field).is_empty()).collect();
    let names: Vec<String> = fields.iter().map(|field| format!("`{}`", field.name)).collect();
    inquiry.find_in_honest(RULE, |probe| {
        let text = |probe: &Probe| inquiry.outcome(Candidate, probe).map(|outcome| outcome.reply.text);
        let probes =
            fields.iter().flat_map(|field| others(field).into_iter().map(|own| Probe::setting(&field.name, own)));
        let (own, texts): (_, Vec<_>) = (text(probe), probes.map(|probe| text(&probe)).collect());
        (!texts.is_empty() && own.is_some() && texts.iter().all(|text| *text == own))
            .then(|| format!("gives the same page whatever is entered as {}", names.join(" or ")))
    })
}

/// Two made-up words may both find nothing, so one value is a letter that finds nearly everything.
fn others(field: &Field) -> Vec<&str> {
    match field.kind {
        Kind::Prose => vec!["qzxjvkw", "e", ""],
        Kind::Choice => field.others.iter().map(String::as_str).collect(),
        _ => Vec::new(),
    }
}
