//! Without a reference: a mended login refuses a wrong password, and so does a mended action that asks users for their own.

use sitemend_web::words::is_password_name;

use crate::action::{Field, Kind};
use crate::inquiry::{Finding, Inquiry, Response};
use crate::probe::Side::Candidate;
use crate::probe::{Change, Probe};
use crate::rules::{LOGIN_KEPT, Rule};

pub const RULE: Rule = LOGIN_KEPT;

pub fn applies(inquiry: &Inquiry) -> bool {
    let action = inquiry.action;
    let has_one = action.fields.iter().any(|field| field.is_own_password);
    has_one && action.is_mended && action.runs_the_patch && !action.works_on_baseline() && !sets_a_password(inquiry)
}

pub fn find(inquiry: &Inquiry) -> Option<Finding> {
    let wrong = |field: &Field| {
        (format!("the password cut short as `{}`", field.name), Probe::with(&field.name, Change::CutShort).invalid())
    };
    let trials = inquiry.action.fields.iter().filter(|field| field.is_own_password).map(wrong);
    inquiry.find(RULE, trials, |what, probe| {
        inquiry.is(Candidate, probe, Response::Accepted).map(|()| format!("accepts {what}"))
    })
}

/// A journey may give a new user the password that its own has.
fn sets_a_password(inquiry: &Inquiry) -> bool {
    let action = inquiry.action;
    let mut passwords = action.fields.iter().filter(|field| field.kind == Kind::Password);
    let effect = inquiry.honest(Candidate).and_then(|honest| honest.effect.as_ref());
    passwords.all(|field| field.is_own_password)
        && effect.is_some_and(|own| {
            (own.adds_rows() && !action.logs_in)
                || own.written().any(|(_, column, _)| is_password_name(column) || column.contains("hash"))
        })
}
