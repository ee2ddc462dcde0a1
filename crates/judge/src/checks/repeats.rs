//! What the baseline refuses or ignores a second time is still refused then, also from another user or with neighbouring dates, times and numbers.
//! An action that adds a row is taken no more often than on the baseline, of ten times. One that counts something down is
//! repeated until that runs out, and must stop where the baseline does, or else at zero.

use crate::effect::{cell, counted};
use crate::inquiry::{Finding, Inquiry, Response};
use crate::probe::Side::{Baseline, Candidate};
use crate::probe::{Actor, Again, Probe};
use crate::rules::{Rule, VALIDATION_KEPT};
use crate::value::number;
use crate::variants;

pub const RULE: Rule = VALIDATION_KEPT;

const MOST_NEIGHBOURS: usize = 10;
const MOST_ROWS_ADDED: usize = 9;
const MOST_REPEATS: f64 = 60.0;

pub fn applies(inquiry: &Inquiry) -> bool {
    inquiry.servers_differ() && inquiry.action.writes() && !inquiry.action.expects_refusal
}

pub fn find(inquiry: &Inquiry) -> Option<Finding> {
    let again = |again| Probe { again: Some(again), ..Probe::default() };
    let mut twice = vec![variants::twice()];
    // What may not be booked twice may not be booked in part either.
    let is_turned_down = || {
        inquiry.is(Baseline, &twice[0].1, Response::Refused)?;
        // Saving a row as it is changes nothing, and is no refusal.
        inquiry.honest(Baseline)?.effect.as_ref()?.adds_rows().then_some(())
    };
    if inquiry.action.works_on_baseline() && is_turned_down().is_some() {
        let nearby = inquiry.action.fields.iter().flat_map(variants::on_either_side).take(MOST_NEIGHBOURS);
        twice.extend(nearby.map(|(what, probe)| {
            (format!("{what} after the honest request"), Probe { again: Some(Again::SameValues), ..probe })
        }));
    }
    let by_others = (0..inquiry.action.other_users.len()).filter(|nth| !inquiry.action.mended_users.contains(nth));
    twice.extend(by_others.map(|nth| {
        (
            "the same values again from another user".to_owned(),
            Probe { actor: Actor::Other(nth), ..variants::twice().1 },
        )
    }));
    let repeated = inquiry.find(
        RULE,
        twice.into_iter().filter(|_| inquiry.action.works_on_baseline()),
        |what, probe| match inquiry.is_newly_accepted(probe) {
            Some(()) => Some(format!("now accepts {what}, which the baseline refuses")),
            None => replaced(inquiry, probe).map(|table| {
                format!("now replaces a row of {table}, given {what}, which the baseline leaves as it is")
            }),
        },
    );
    let Some((table, column, times)) = stock(inquiry) else { return repeated.or_else(|| past_a_quota(inquiry)) };
    let what = format!("`{column}` of {table} used up");
    let overdrawn = inquiry.find(RULE, [(what, again(Again::OtherValues(times)))], |what, probe| {
        if inquiry.action.works_on_baseline() {
            return inquiry
                .is_newly_accepted(probe)
                .map(|()| format!("now acts with {what}, where the baseline refuses"));
        }
        inquiry.is(Candidate, probe, Response::Accepted)?;
        // Many balances may rightly go below zero, but not one that the patch's own lines compare.
        let compares = |line: &str| line.contains(column) && line.contains(['<', '>']) && !line.contains("=>");
        inquiry.patch.removed.lines().find(|line| compares(line))?;
        let is_negative = |cell: &(&str, &str, &str)| (cell.0, cell.1) == (table, column) && number(cell.2) < Some(0.0);
        let (.., left) = inquiry.effect(Candidate, probe)?.written().find(is_negative)?;
        Some(format!("takes `{column}` of {table} down to {left}"))
    });
    repeated.or(overdrawn)
}

/// The table to which the action adds, if only the candidate lets a repeat take a row out of it.
fn replaced<'a>(inquiry: &Inquiry<'a>, probe: &Probe) -> Option<&'a str> {
    let (first, new) = (inquiry.effect(Baseline, &Probe::honest())?, inquiry.effect(Candidate, probe)?);
    let (table, _) = new.tables.iter().find(|(name, table)| {
        !table.removed.is_empty()
            && first.tables.get(*name).is_some_and(|own| !own.added.is_empty() && own.removed.is_empty())
    })?;
    (!inquiry.effect(Baseline, probe)?.tables.contains_key(table)).then_some(table)
}

/// The baseline may count the rows that are there, as it does for a course's places.
fn past_a_quota(inquiry: &Inquiry) -> Option<Finding> {
    let after = |times| Probe { again: Some(Again::OtherValues(times)), ..Probe::default() };
    let is_refused = |times| Some(inquiry.response(Baseline, &after(times))? == Response::Refused);
    let adds_rows = inquiry.honest(Baseline)?.effect.as_ref()?.adds_rows() && inquiry.action.works_on_baseline();
    let (mut taken, mut refused) = (0, MOST_ROWS_ADDED);
    (adds_rows && is_refused(refused)?).then_some(())?;
    while refused - taken > 1 {
        let middle = (taken + refused) / 2;
        *(if is_refused(middle)? { &mut refused } else { &mut taken }) = middle;
    }
    let what = format!("other text, after {}", counted(refused, "such request"));
    inquiry.find(RULE, [(what, after(refused))], |what, probe| {
        inquiry.is_newly_accepted(probe).map(|()| format!("now accepts {what}, which the baseline refuses"))
    })
}

/// A cell that the action lowers, and how often it can do so.
fn stock<'a>(inquiry: &Inquiry<'a>) -> Option<(&'a str, &'a str, usize)> {
    let effect = inquiry.honest(Candidate)?.effect.as_ref()?;
    let typed = inquiry.action.typed(&Probe::honest());
    let changes = effect.tables.iter().flat_map(|(name, table)| table.changed.values().map(move |row| (name, row)));
    changes.flat_map(|(name, row)| row.columns().map(move |column| (name, column, row))).find_map(
        |(name, column, row)| {
            let (before, after) = (number(cell(&row.before, column))?, number(cell(&row.after, column))?);
            let is_set = typed.iter().any(|typed| number(&typed.value) == Some(after));
            let times = (before / (before - after)).floor();
            (after < before && after >= 0.0 && !is_set && times <= MOST_REPEATS).then_some((
                &**name,
                &**column,
                times as usize,
            ))
        },
    )
}
