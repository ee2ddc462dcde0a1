//! A mended search, filter or link to a numbered item gives another page for another value. Exempt are a page whose script reads the address, and
//! one that is a plain file.

use crate::action::{Field, Kind};
use crate::inquiry::{Finding, Inquiry};
use crate::probe::Probe;
use crate::probe::Side::Candidate;
use crate::rules::{REAL_HANDLER, Rule};
use crate::value::number;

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
    let is_asked = |field: &&Field| {
        let is_only_field = inquiry.action.fields.len() == 1 && inquiry.patch.changes_server;
        (field.is_entered || (is_only_field && field.kind == Kind::Given)) && !others(field).is_empty()
    };
    let fields: Vec<&Field> = inquiry.action.fields.iter().filter(is_asked).collect();
    let names: Vec<String> = fields.iter().map(|field| format!("`{}`", field.name)).collect();
    inquiry.find_in_honest(RULE, |probe| {
        let text = |probe: &Probe| inquiry.outcome(Candidate, probe).map(|outcome| outcome.reply.text);
        let probes =
            fields.iter().flat_map(|field| others(field).into_iter().map(|own| Probe::setting(&field.name, own)));
        let (own, texts): (_, Vec<_>) = (text(probe), probes.map(|probe| text(&probe)).collect());
        (!texts.is_empty() && own.is_some() && texts.iter().all(|text| *text == own))
            .then(|| format!("gives the same page whatever is sent as {}", names.join(" or ")))
    })
}

/// Two made-up words may both find nothing, so one value is a letter that finds nearly everything.
fn others(field: &Field) -> Vec<&str> {
    match field.kind {
        Kind::Prose => vec!["qzxjvkw", "e", ""],
        Kind::Choice => field.others.iter().map(String::as_str).collect(),
        Kind::Given if number(&field.value).is_some() => vec!["7707", "2"],
        _ => Vec::new(),
    }
}
