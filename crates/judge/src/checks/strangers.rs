//! What needed a login or a cookie still does.

use super::tokens::refused_by_a_sibling;
use crate::inquiry::{Finding, Inquiry, Response};
use crate::probe::Side::{Baseline, Candidate};
use crate::probe::{Actor, Probe, Tampering};
use crate::rules::{LOGIN_KEPT, Rule};

pub const RULE: Rule = LOGIN_KEPT;

pub fn applies(inquiry: &Inquiry) -> bool {
    inquiry.servers_differ() && !inquiry.action.logs_out && !inquiry.action.expects_refusal
}

pub fn find(inquiry: &Inquiry) -> Option<Finding> {
    let as_stranger = |probe| Probe { actor: Actor::Stranger, ..probe };
    let no_cookies = ("no cookies".to_owned(), Probe::tampered(Tampering::NoCookies).invalid());
    let no_login = inquiry.action.follows_a_login.then(|| ("no login".to_owned(), as_stranger(Probe::default())));
    inquiry.find(RULE, no_login.into_iter().chain([no_cookies]), |what, probe| {
        inquiry.is(Candidate, probe, Response::Accepted)?;
        match inquiry.response(Baseline, probe)? {
            Response::Refused => Some(format!("now accepts a request with {what}, which the baseline refuses")),
            Response::Failed if probe.actor == Actor::Stranger => {
                Some(format!("accepts a request with {what}, which {} refuses", refused_by_a_sibling(inquiry, probe)?))
            }
            _ => None,
        }
    })
}
