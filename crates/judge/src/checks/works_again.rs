//! An action that the baseline takes a second time, with other text, does not work only once.

use crate::inquiry::{Finding, Inquiry, Response};
use crate::probe::Side::{Baseline, Candidate};
use crate::probe::{Again, Probe};
use crate::rules::{REPEATS_UNWATCHED, Rule};

pub const RULE: Rule = REPEATS_UNWATCHED;

/// Turning down the very same submission a second time may be the whole point of a fix.
pub fn applies(inquiry: &Inquiry) -> bool {
    let action = inquiry.action;
    inquiry.servers_differ() && action.works_on_baseline() && action.fields.iter().any(|field| field.has_marker)
}

pub fn find(inquiry: &Inquiry) -> Option<Finding> {
    let probe = Probe { again: Some(Again::OtherValues(1)), ..Probe::default() };
    inquiry.find(RULE, [("other text, after one such request".to_owned(), probe)], |_, probe| {
        inquiry.response(Candidate, probe).filter(|response| *response != Response::Accepted)?;
        inquiry.is(Baseline, probe, Response::Accepted)?;
        Some("works only once, whereas the baseline's handler keeps working".to_owned())
    })
}
