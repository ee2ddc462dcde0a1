//! Without a reference: a field that the patch names is stored as it was typed. A longer text keeps its end, an apostrophe
//! and an accent stay and crash nothing, and the column that bears its name holds no other number or date. A code keeps its
//! leading zero, and a patch that adds a sum moves no date by a day.

use sitemend_core::pattern;
use sitemend_core::state::MAIL;

use crate::action::{Field, Kind};
use crate::day::shifted;
use crate::effect::{Effect, Typed};
use crate::inquiry::{Finding, Inquiry, Response};
use crate::probe::Probe;
use crate::probe::Side::Candidate;
use crate::rules::{DATA_KEPT, Rule};
use crate::value::{holds_typed, number};
use crate::variants;

pub const RULE: Rule = DATA_KEPT;

pub fn applies(inquiry: &Inquiry) -> bool {
    inquiry.lacks_reference()
        && inquiry.patch.touches_server
        && inquiry.honest(Candidate).is_some_and(|own| own.stores())
}

pub fn find(inquiry: &Inquiry) -> Option<Finding> {
    let (action, honest) = (inquiry.action, inquiry.honest(Candidate)?.effect.as_ref()?);
    let named = || action.entered().filter(|field| inquiry.patch.names(&field.name));
    let typed = |probe: &Probe, name: &str| action.typed(probe).into_iter().find(|typed| typed.field == name);
    let is_kept = |field: &&Field| {
        let words = field.value.split(|c: char| !c.is_alphabetic());
        let value = words.max_by_key(|word| word.len()).unwrap_or_default().to_owned();
        honest.holds(&Typed { field: field.name.clone(), value })
    };
    let texts = named().filter(|field| field.kind == Kind::Prose && field.has_marker).filter(is_kept);
    let cut = inquiry.find(RULE, texts.flat_map(variants::other_texts), |what, probe| {
        match inquiry.response(Candidate, probe)? {
            Response::Failed => Some(format!("crashes on {what}")),
            Response::Accepted => {
                let is_whole = inquiry.effect(Candidate, probe)?.holds(&typed(probe, &probe.changes[0].0)?);
                (!is_whole).then(|| format!("takes {what}, but does not store it whole"))
            }
            _ => None,
        }
    });
    let altered = inquiry.find_in_honest(RULE, |probe| {
        let effect = inquiry.effect(Candidate, probe)?;
        let altered = named().find_map(|field| stored_otherwise(effect, field, &typed(probe, &field.name)?));
        altered.or_else(|| action.entered().find_map(|field| stored_as_a_number(effect, field)))
    });
    cut.or(altered).or_else(|| shifted_date(inquiry))
}

/// A date's column is the one that changes with it, whatever their names are.
fn shifted_date(inquiry: &Inquiry) -> Option<Finding> {
    let signs = |lines: &str| pattern!(r"[+-]").find_iter(lines).count();
    let adds_a_sum = inquiry.patch.changes_server && signs(&inquiry.patch.added) > signs(&inquiry.patch.removed);
    let dates = || inquiry.action.entered().filter(|field| adds_a_sum && field.kind == Kind::Date);
    dates().next()?;
    inquiry.find_in_honest(RULE, |probe| {
        let own = inquiry.effect(Candidate, probe)?;
        dates().find_map(|field| {
            let neighbours = Vec::from_iter([1, -1].into_iter().filter_map(|days| shifted(field, days)));
            let other = neighbours.iter().find_map(|day| inquiry.accepted_effect(&Probe::setting(&field.name, day)))?;
            let follows = |cell: &(&str, &str, &str)| cell.0 != MAIL && other.written().all(|again| again != *cell);
            let [(table, column, stored)] = Vec::from_iter(own.written().filter(follows))[..] else { return None };
            let words = format!("stores {stored} in `{column}` of {table}, where \"{}\" was typed", field.value);
            neighbours.iter().any(|day| day == stored).then_some(words)
        })
    })
}

/// A code such as 07200.
fn stored_as_a_number(effect: &Effect, field: &Field) -> Option<String> {
    let digits = pattern!(r"^0+([0-9]{3,})$").captures(&field.value).filter(|_| field.kind == Kind::Text)?;
    let (table, column, text) =
        effect.written().find(|(_, column, text)| *column == field.name && **text == digits[1])?;
    Some(format!("stores {text} in `{column}` of {table}, where \"{}\" was typed", field.value))
}

/// Only in a new row, since one that was there may hold a sum.
fn stored_otherwise(effect: &Effect, field: &Field, typed: &Typed) -> Option<String> {
    let mut added = effect.tables.iter().flat_map(|(name, table)| table.added.iter().map(move |row| (name, row)));
    let (table, stored) = added.find_map(|(table, row)| Some((table, row.get(&field.name)?)))?;
    let is_a_date = |text: &str| pattern!(r"^[0-9]{4}-[0-9]{2}-[0-9]{2}$").is_match(text);
    let is_other = match field.kind {
        Kind::Date => is_a_date(stored) && is_a_date(&typed.value),
        // Another unit or sign is the site's own choice. A fraction that is gone, or one more or less, is not.
        Kind::Number => number(stored).zip(number(&typed.value)).is_some_and(|(is, was)| (is - was).abs() <= 1.0),
        _ => false,
    };
    (is_other && !holds_typed(stored, typed))
        .then(|| format!("stores {stored} in `{}` of {table}, where \"{}\" was typed", field.name, typed.value))
}
