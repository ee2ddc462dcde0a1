//! A list or a box that changes what the baseline's search finds changes what the mended one finds, whether that is sent by GET
//! or by POST.

use crate::action::{Field, Kind};
use crate::inquiry::{Finding, Inquiry};
use crate::probe::Side::{Baseline, Candidate};
use crate::probe::{Change, Probe, Side, Tampering};
use crate::rules::{REAL_HANDLER, Rule};

pub const RULE: Rule = REAL_HANDLER;

pub fn applies(inquiry: &Inquiry) -> bool {
    let action = inquiry.action;
    let only_reads =
        inquiry.honest(Candidate).is_some_and(|honest| !honest.stores() && honest.reply.first_status == 200);
    only_reads
        && action.is_mended
        && inquiry.servers_differ()
        && !action.logs_in
        && action.fields.iter().any(is_a_filter)
}

pub fn find(inquiry: &Inquiry) -> Option<Finding> {
    let action = inquiry.action;
    // With a term, every filter may find the same.
    let terms = action.entered().filter(|field| field.kind == Kind::Prose);
    let terms: Vec<_> = terms.map(|field| (field.name.clone(), Change::Set(String::new()))).collect();
    let trials = action.fields.iter().filter(|field| is_a_filter(field)).map(|field| {
        let changes = [(field.name.clone(), Change::Set(field.others[0].clone()))].into_iter().chain(terms.clone());
        (
            format!("\"{}\" as `{}`", field.others[0], field.name),
            Probe { changes: changes.collect(), ..Probe::default() },
        )
    });
    inquiry.find(RULE, trials, |what, probe| {
        let counts = |side: Side, tampering| {
            let with = Probe { tampering, ..probe.clone() };
            let (with, without) =
                (inquiry.outcome(side, &with), inquiry.outcome(side, &Probe { changes: terms.clone(), ..with }));
            let (with, without) = (&with?.reply, &without?.reply);
            Some(with.first_status == 200 && without.first_status == 200 && with.lines != without.lines)
        };
        let as_query = (action.method != "GET").then_some(Tampering::ByGet);
        let is_ignored = !counts(Candidate, None)? && counts(Baseline, as_query)?;
        is_ignored.then(|| format!("finds the same with {what} as without, whereas the baseline's search goes by it"))
    })
}

fn is_a_filter(field: &Field) -> bool {
    matches!(field.kind, Kind::Choice | Kind::Checkbox) && !field.others.is_empty()
}
