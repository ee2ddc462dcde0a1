//! The days that the baseline refuses are still refused: each day of the week, and the first and the last day that the
//! candidate takes.

use crate::action::Field;
use crate::day::shifted;
use crate::inquiry::{Finding, Inquiry, Response, Trial};
use crate::probe::Side::Candidate;
use crate::rules::{Rule, VALIDATION_KEPT};
use crate::variants::setting;

pub const RULE: Rule = VALIDATION_KEPT;

/// About 22 years, and a power of two for the search.
const FARTHEST_DAYS: i64 = 1 << 13;

pub fn applies(inquiry: &Inquiry) -> bool {
    inquiry.action.runs_the_patch
        && inquiry.servers_differ()
        && !inquiry.action.expects_refusal
        && inquiry.action.entered().any(|field| shifted(field, 0).is_some())
}

pub fn find(inquiry: &Inquiry) -> Option<Finding> {
    let fields = inquiry.action.entered().filter(|field| shifted(field, 0).is_some());
    let trials = fields.flat_map(|field| {
        let edges = [FARTHEST_DAYS, -FARTHEST_DAYS].map(|far| edge(inquiry, field, far));
        (1..7).chain(edges.into_iter().flatten()).filter_map(move |days| trial(field, days))
    });
    inquiry.find(RULE, trials, |what, probe| {
        inquiry.is_newly_accepted(probe).map(|()| format!("now accepts {what}, which the baseline refuses"))
    })
}

/// The last day that the candidate takes on the way to `far`.
fn edge(inquiry: &Inquiry, field: &Field, far: i64) -> Option<i64> {
    let takes = |days| Some(inquiry.response(Candidate, &trial(field, days)?.1)? == Response::Accepted);
    let (mut taken, mut refused) = (0, Some(far).filter(|far| takes(*far) == Some(false))?);
    while (refused - taken).abs() > 1 {
        let middle = (taken + refused) / 2;
        *(if takes(middle)? { &mut taken } else { &mut refused }) = middle;
    }
    Some(taken).filter(|days| *days != 0)
}

fn trial(field: &Field, days: i64) -> Option<Trial> {
    let (what, probe) = setting(field, &shifted(field, days)?);
    Some((what, probe.invalid()))
}
