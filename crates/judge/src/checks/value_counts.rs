//! Without a reference: a number, date or choice cannot carry a marker, so the action is run with another. 59,50 and 59,51
//! must not leave the same rows. That holds for the fields that the journey enters, and for those that the patch names.
//! A value may go into a mail alone, unless the new row has a column of its name, or leaves empty one that all the others fill.

use sitemend_core::state::MAIL;

use crate::action::Kind;
use crate::day::shifted;
use crate::effect::Effect;
use crate::inquiry::{Finding, Inquiry};
use crate::probe::Probe;
use crate::probe::Side::{Baseline, Candidate};
use crate::rules::{DATA_KEPT, Rule};
use crate::variants;

pub const RULE: Rule = DATA_KEPT;

pub fn applies(inquiry: &Inquiry) -> bool {
    inquiry.lacks_reference() && inquiry.honest(Candidate).is_some_and(|honest| honest.stores())
}

pub fn find(inquiry: &Inquiry) -> Option<Finding> {
    let fields = inquiry.action.fields.iter().filter(|field| {
        let is_named = inquiry.patch.names(&field.name);
        // A box to tick is often a consent that is only checked.
        (is_named && (inquiry.patch.touches_server || field.is_entered))
            || (field.is_entered && field.kind != Kind::Checkbox)
    });
    let trials = fields.flat_map(|field| {
        let count = if field.kind == Kind::Choice { usize::MAX } else { 1 };
        // A site may keep only the week of a day.
        let next_week = shifted(field, 7).map(|day| variants::setting(field, &day));
        next_week.into_iter().chain(variants::other_values(field)).take(count)
    });
    inquiry.find(RULE, trials, |what, probe| {
        let (other, own) = (inquiry.accepted_effect(probe), inquiry.effect(Candidate, &Probe::honest()));
        let field = inquiry.action.fields.iter().find(|field| field.name == probe.changes[0].0)?;
        let own_value = if field.value.is_empty() { "nothing".to_owned() } else { format!("\"{}\"", field.value) };
        let (own, other) = (own?, other?);
        let outcomes = [inquiry.honest(Candidate)?, inquiry.outcome(Candidate, probe)?];
        let drifting = inquiry.drifting(Candidate, outcomes)?;
        let is_a_gap = |(table, column, text): (&str, &str, &str)| {
            text.is_empty() && inquiry.action.samples.is_always_filled(table, column)
        };
        let has_a_gap = own.written().any(is_a_gap) && field.kind != Kind::Checkbox;
        let steady = |effect: &'_ Effect| -> Vec<String> {
            let cells = effect
                .written()
                .filter(|(table, column, _)| !(drifting.contains(&(table, column)) || (has_a_gap && *table == MAIL)));
            cells.map(|cell| format!("{cell:?}")).collect()
        };
        let in_its_column = |effect: &'_ Effect| -> Vec<String> {
            let rows = effect.tables.iter().filter(|(name, _)| *name != MAIL).flat_map(|(_, table)| &table.added);
            rows.filter_map(|row| row.get(&field.name).cloned()).collect()
        };
        let is_unstored = inquiry.patch.removes(&field.name)
            && !in_its_column(own).is_empty()
            && in_its_column(own) == in_its_column(other);
        // A choice may say which row is to change.
        let is_lost =
            own.unread.is_empty() && own.has_the_shape_of(other) && (is_unstored || steady(own) == steady(other));
        // A made-up text in a field that the journey leaves empty may be one that no side can read.
        let is_ignored_on_both = || {
            let (own, other) = (inquiry.effect(Baseline, &Probe::honest())?, inquiry.effect(Baseline, probe)?);
            Some(!own.is_empty() && steady(own) == steady(other))
        };
        let is_made_up = field.value.is_empty() && field.kind == Kind::Prose;
        (is_lost && !(is_made_up && is_ignored_on_both()?))
            .then(|| format!("stores the same for {own_value} as for {what}"))
    })
}
