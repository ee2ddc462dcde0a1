//! A fix may move the `min`, `max` or length of a field that refused the journey's value, or drop its `pattern`. The server must
//! then have a limit of its own there: it refuses the next value past the new bound, or that value with letters after it.

use crate::bounds::MovedBound;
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
        Some(format!("takes {what}, so the server does not show that change to be right"))
    })
}

fn trials(inquiry: &Inquiry) -> impl Iterator<Item = Trial> {
    inquiry.patch.moved_bounds.iter().filter_map(|MovedBound { field: name, attribute, value }| {
        let field = inquiry.action.fields.iter().find(|field| field.name == *name)?;
        if attribute == "pattern" {
            let what = format!("further letters in `{name}`, whose `pattern` the patch drops");
            return Some((what, Probe::with(name, Change::Append("q!".to_owned())).invalid()));
        }
        let is_a_length = attribute.ends_with("length");
        let step = if is_a_length { 1.0 } else { field.bound("step").unwrap_or(1.0) };
        let past = value.parse::<f64>().ok()? + if attribute.starts_with("min") { -step } else { step };
        let past = (past * 1e6).round() / 1e6;
        let change = if is_a_length { Change::Length(past as usize) } else { Change::Set(past.to_string()) };
        let what = format!("a value past the `{attribute}` of {value} that the patch gives `{name}`");
        Some((what, Probe::with(name, change).invalid()))
    })
}
