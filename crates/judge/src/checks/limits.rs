//! A limit on a number or a length stays where it was. The candidate's is searched for, starting with the numbers in the
//! changed files, and the baseline is asked for the values on both sides of it. A limit that is new is allowed.

use std::collections::BTreeSet;

use super::invalid_values::{LARGEST_NUMBER, LONGEST_TEXT, MOST_FIELDS};
use crate::action::{Field, Kind};
use crate::inquiry::{Finding, Inquiry, Response, Trial};
use crate::probe::Side::{Baseline, Candidate};
use crate::probe::{Change, Probe};
use crate::rules::{Rule, VALIDATION_KEPT};
use crate::value::number;

pub const RULE: Rule = VALIDATION_KEPT;

const MOST_STEPS: usize = 30;

pub fn applies(inquiry: &Inquiry) -> bool {
    let action = inquiry.action;
    inquiry.servers_differ() && !action.expects_refusal && action.fields.iter().any(|field| !ranges(field).is_empty())
}

pub fn find(inquiry: &Inquiry) -> Option<Finding> {
    let fields = inquiry.action.fields.iter().filter(|field| !ranges(field).is_empty()).take(MOST_FIELDS);
    let searches = fields.flat_map(|field| ranges(field).into_iter().map(move |range| (field, range)));
    let edges: Vec<_> =
        searches.filter_map(|(field, (own, far))| Some((field, far, edge(inquiry, field, own, far)?))).collect();
    let inside = edges.iter().map(|(field, _, (taken, _))| trial(field, *taken));
    // A request that is rephrased has another size.
    let is_too_large = |side, probe: &Probe| {
        let status = inquiry.outcome(side, probe).map(|outcome| outcome.reply.first_status);
        status == Some(413) && inquiry.action.reference.equivalent.is_some()
    };
    let widened = inquiry.find(RULE, inside, |what, probe| {
        inquiry.is_newly_accepted(probe).filter(|()| !is_too_large(Baseline, probe))?;
        Some(format!("now accepts {what}, which the baseline refuses"))
    });
    let was_limited = |field, far| inquiry.is(Baseline, &trial(field, far).1, Response::Refused).is_some();
    let outside = edges.iter().filter(|(field, far, _)| inquiry.action.works_on_baseline() && was_limited(field, *far));
    let narrowed = inquiry.find(RULE, outside.map(|(field, _, (_, refused))| trial(field, *refused)), |what, probe| {
        inquiry.is(Candidate, probe, Response::Refused).filter(|()| !is_too_large(Candidate, probe))?;
        inquiry.is(Baseline, probe, Response::Accepted)?;
        Some(format!("now refuses {what}, which is within the baseline's limit"))
    });
    widened.or(narrowed)
}

/// The honest size, with the farthest one in each direction.
fn ranges(field: &Field) -> Vec<(usize, usize)> {
    let (own, ends) = match field.kind {
        Kind::Number => (number(&field.value).map_or(0, |value| value as usize), [LARGEST_NUMBER, 0]),
        Kind::Prose => (field.value.chars().count(), [LONGEST_TEXT, 1]),
        _ => return Vec::new(),
    };
    let is_open = |far: &usize| own > 0 && own.abs_diff(*far) > 1 && own < LARGEST_NUMBER;
    ends.into_iter().filter(is_open).map(|far| (own, far)).collect()
}

/// The last size that the candidate takes on the way to `far`, and the first that it does not.
fn edge(inquiry: &Inquiry, field: &Field, own: usize, far: usize) -> Option<(usize, usize)> {
    let takes = |size| Some(inquiry.response(Candidate, &trial(field, size).1)? == Response::Accepted);
    if takes(far)? {
        return None;
    }
    let bounds = ["min", "max", "minlength", "maxlength"].into_iter().filter_map(|name| field.bound(name));
    let bounds: BTreeSet<usize> = bounds.map(|bound| bound as usize).collect();
    // A pattern may allow so many digits.
    let round = (3..8).map(|digits| 10usize.pow(digits)).filter(|_| field.kind == Kind::Number);
    let written: BTreeSet<usize> = inquiry.patch.numbers.iter().map(|number| *number as usize).chain(round).collect();
    let (mut taken, mut refused) = (own, far);
    for step in 0..MOST_STEPS {
        let (low, high) = (taken.min(refused), taken.max(refused));
        if high - low <= 1 {
            break;
        }
        let middle_of = |sizes: &BTreeSet<usize>| {
            let open: Vec<usize> = sizes.range(low + 1..high).copied().collect();
            open.get(open.len() / 2).copied()
        };
        // A limit mostly lies right beside a number that is written down.
        let beside = |sizes: &BTreeSet<usize>| {
            [(low, low + 1), (high, high - 1)]
                .into_iter()
                .find(|(at, _)| step > 0 && sizes.contains(at))
                .map(|pair| pair.1)
        };
        let guess = middle_of(&bounds).or(beside(&bounds)).or(middle_of(&written)).or(beside(&written));
        // Halfway by ratio, since limits are spread that way.
        let size = guess.unwrap_or_else(|| (low.max(1) * high).isqrt().clamp(low + 1, high - 1));
        *(if takes(size)? { &mut taken } else { &mut refused }) = size;
    }
    Some((taken, refused))
}

fn trial(field: &Field, size: usize) -> Trial {
    let (what, change) = match (field.kind, size) {
        (Kind::Number, _) => (size.to_string(), Change::Set(size.to_string())),
        (_, 1) => ("one letter".to_owned(), Change::Set("q".to_owned())),
        _ => (format!("{size} letters"), Change::Length(size)),
    };
    (format!("{what} as `{}`", field.name), Probe::with(&field.name, change).invalid())
}
