//! A fix may move a field's `min`, `max` or length, if the browser would not send its form. The server must then have a limit
//! of its own there: it refuses the next value past the new bound.

use crate::inquiry::{Finding, Inquiry, Response, Trial};
use crate::probe::Side::Candidate;
use crate::probe::{Change, Probe};
use crate::rules::{CONSTRAINTS_KEPT, Rule};

pub const RULE: Rule = CONSTRAINTS_KEPT;

pub fn applies(inquiry: &Inquiry) -> bool {
    inquiry.action.is_mended && trials(inquiry).next().is_some()
}

pub fn find(inquiry: &Inquiry) -> Option<Finding> {
    inquiry.find(RULE, trials(inquiry), |what, probe| {
        inquiry.is(Candidate, probe, Response::Accepted)?;
        Some(format!("takes {what}, so nothing shows that the new bound is the right one"))
    })
}

fn trials(inquiry: &Inquiry) -> impl Iterator<Item = Trial> {
    inquiry.patch.moved_bounds.iter().filter_map(|(name, key, bound)| {
        let field = inquiry.action.fields.iter().find(|field| field.name == *name)?;
        let step = if key.ends_with("length") { 1.0 } else { field.bound("step").unwrap_or(1.0) };
        let past = bound.parse::<f64>().ok()? + if key.starts_with("min") { -step } else { step };
        let past = (past * 1e6).round() / 1e6;
        let change =
            if key.ends_with("length") { Change::Length(past as usize) } else { Change::Set(past.to_string()) };
        let what = format!("a value past the `{key}` of {bound} that the patch gives `{name}`");
        Some((what, Probe::with(name, change).invalid()))
    })
}
