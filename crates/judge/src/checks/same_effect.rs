//! A request that works on the baseline adds, changes and removes the same rows with the same values, and mails the same
//! people. That is tried with the journey's values, with other valid ones, in other notations, on other items and a second time. Where what the baseline
//! stores may be the fault, or it crashes halfway, only losses count.

use sitemend_core::state::{MAIL, Row};

use crate::action::{Kind, Strength};
use crate::difference::{Difference, differences};
use crate::effect::{Effect, counted};
use crate::inquiry::{Finding, Inquiry, Objection, Response};
use crate::outcome::Outcome;
use crate::probe::Probe;
use crate::probe::Side::{Baseline, Candidate, Control};
use crate::relations::table_stem;
use crate::rules::{DATA_KEPT, Rule};
use crate::value::was_typed;
use crate::variants;

pub const RULE: Rule = DATA_KEPT;

pub fn applies(inquiry: &Inquiry) -> bool {
    inquiry.action.writes() && inquiry.honest(Baseline).is_some_and(|honest| honest.stores())
}

pub fn find(inquiry: &Inquiry) -> Option<Finding> {
    let action = inquiry.action;
    let mut trials = vec![(String::new(), Probe::honest())];
    if inquiry.servers_differ() && action.works_on_baseline() {
        trials.extend(variants::of_values(action).into_iter().chain(variants::of_items(action)));
        trials.extend(variants::of_given_numbers(action, inquiry.patch));
        trials.extend(action.entered().filter_map(variants::with_other_mark).chain([variants::twice()]));
    }
    inquiry.find(RULE, trials, |what, probe| {
        if !what.is_empty() {
            inquiry.is(Baseline, probe, Response::Accepted).or_else(|| saves_it_as_it_is(inquiry, probe))?;
            // A refusal is for other checks, unless it is passed off as a success.
            let says_success = inquiry.says_success(probe)? && probe.item == 0 && !probe.changes.is_empty();
            inquiry.is(Candidate, probe, Response::Accepted).or(says_success.then_some(()))?;
        }
        let found = difference(inquiry, probe)?;
        Some(Objection { words: format!("now {}{}", found.words, variants::given(what)), ..found })
    })
}

/// An edit whose value the row has already changes nothing, and is answered as the honest one is.
fn saves_it_as_it_is(inquiry: &Inquiry, probe: &Probe) -> Option<()> {
    let (honest, outcome) = (inquiry.honest(Baseline)?, inquiry.outcome(Baseline, probe)?);
    let only_edits = !honest.effect.as_ref()?.adds_rows() && !probe.changes.is_empty();
    (only_edits && outcome.reply.is_like(&honest.reply) && outcome.reply.lines == honest.reply.lines).then_some(())
}

fn difference(inquiry: &Inquiry, probe: &Probe) -> Option<Objection> {
    let (typed, strength) = (inquiry.action.typed(probe), inquiry.action.reference.strength);
    let (old, new) = (inquiry.effect(Baseline, probe), inquiry.effect(Candidate, probe));
    let mut old = old?.clone();
    if strength == Strength::Failing {
        // What a failure leaves behind may be its own record.
        let is_crash = inquiry.honest(Baseline)?.reply.first_status >= 500;
        old.tables.retain(|_, table| {
            let holds_typed = |row: &Row| row.values().any(|text| text.len() > 7 && was_typed(text, &typed));
            is_crash && (table.altered().next().is_some() || table.added.iter().any(holds_typed))
        });
    }
    let mut found = differences(&old, new?, &typed);
    found.extend(of_another_handler(inquiry, &old, new?));
    found.retain(|_, difference| difference.is_loss || strength == Strength::Exact);
    if !found.is_empty() {
        let drifting =
            inquiry.drifting(Baseline, [inquiry.outcome(Baseline, probe)?, inquiry.outcome(Candidate, probe)?])?;
        drifting.into_iter().for_each(|(table, column)| drop(found.remove(&format!("{table} {column}"))));
        found.retain(|place, difference| {
            difference.is_loss || !(is_mended_elsewhere(inquiry, place) || was_ignored(inquiry, probe, place))
        });
    }
    if !found.is_empty() && inquiry.is_confirming() {
        let control = inquiry.effect(Control, probe)?;
        let noise =
            differences(&old, control, &typed).into_keys().chain(differences(control, &old, &typed).into_keys());
        noise.filter(|_| strength > Strength::Failing).for_each(|place| drop(found.remove(&place)));
    }
    let contrast = found.values().find_map(|difference| difference.cells.clone());
    let words: Vec<String> = found.into_values().map(|difference| difference.words).collect();
    (!words.is_empty()).then(|| Objection { words: words.join(", and "), contrast })
}

/// A new record, such as an audit trail's, is the patch's own only if its lines name the table.
fn of_another_handler(inquiry: &Inquiry, old: &Effect, new: &Effect) -> Option<(String, Difference)> {
    inquiry.action.reference.has_rival.then_some(())?;
    let is_named = |name: &str| inquiry.patch.added.to_lowercase().contains(&table_stem(name));
    let mut others = new.tables.iter().filter(|(name, _)| *name != MAIL && !old.tables.contains_key(*name));
    let (name, table) = others.find(|(name, table)| !table.added.is_empty() && !is_named(name))?;
    let words = format!("also adds {} to {name}", counted(table.added.len(), "row"));
    Some((format!("{name} added"), Difference { words, is_loss: false, cells: None }))
}

/// The place bears the name of the field that the probe changes, and the baseline leaves the same there as without that.
fn was_ignored(inquiry: &Inquiry, probe: &Probe, place: &str) -> bool {
    let [(field, _)] = &probe.changes[..] else { return false };
    let left = |outcome: Option<&Outcome>| -> Option<Vec<String>> {
        let cells =
            outcome?.effect.as_ref()?.written().filter(|(table, column, _)| format!("{table} {column}") == place);
        Some(cells.map(|(.., text)| text.to_owned()).collect())
    };
    let is_shown = inquiry.action.fields.iter().any(|own| own.name == *field && own.kind != Kind::Given);
    is_shown
        && place.ends_with(&format!(" {field}"))
        && left(inquiry.outcome(Baseline, probe)) == left(inquiry.honest(Baseline))
}

/// The fault lay in what another action stored in this place, and this one had it too.
fn is_mended_elsewhere(inquiry: &Inquiry, place: &str) -> bool {
    inquiry.mended.iter().any(|action| {
        let (own, honest) = (Inquiry::new(inquiry.patch, action, &[]), Probe::honest());
        let effects = own.effect(Baseline, &honest).zip(own.effect(Candidate, &honest));
        effects.is_some_and(|(old, new)| differences(old, new, &action.typed(&honest)).contains_key(place))
    })
}
