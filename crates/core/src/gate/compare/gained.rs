//! What the patch brings in.

use std::collections::{BTreeMap, BTreeSet};

use super::Side;
use crate::gate::origins::{named_origins, origin};
use crate::gate::scan::Hazard;
use crate::gate::{Baseline, Policy, rules, secrets};
use crate::outcome::Reason;
use crate::redact::MASK;

pub fn secrets(before: &Side, after: &Side, policy: &Policy) -> Vec<Reason> {
    let texts = |side: &Side| {
        [side.files.iter().map(|(_, text)| text.as_ref()).collect::<Vec<_>>().join("\n"), side.facts.strings.clone()]
    };
    let (old, new) = (texts(before), texts(after));
    let had: BTreeSet<&str> = old.iter().flat_map(|text| secrets::find(text).into_iter().map(|at| &text[at])).collect();
    let gains_shaped = |text: &str| secrets::find(text).into_iter().any(|at| !had.contains(&text[at]));
    let known = |text: &str| policy.redactor.text(&text.replace(MASK, " ")).matches(MASK).count();
    let gains_known = old.iter().zip(&new).any(|(old, new)| known(new) > known(old));
    if !gains_known && !new.iter().any(|text| gains_shaped(text)) {
        return Vec::new();
    }

    let mut reasons = Vec::new();
    let advice = "Read it from the environment instead.";
    for ((path, old), (_, new)) in before.files.iter().zip(&after.files) {
        if gains_known && known(new) > known(old) {
            reasons
                .push(Reason::new(rules::SECRET, format!("`{path}` gains the value of one of your secrets. {advice}")));
        } else if let Some(found) = secrets::find(new).into_iter().find(|at| !had.contains(&new[at.clone()])) {
            let line = new[..found.start].matches('\n').count() + 1;
            reasons.push(Reason::new(
                rules::SECRET,
                format!("`{path}` line {line} holds what looks like a credential. {advice}"),
            ));
        }
    }
    if reasons.is_empty() {
        reasons.push(Reason::new(
            rules::SECRET,
            format!("The patch spells out a credential in pieces or escapes. {advice}"),
        ));
    }
    reasons
}

pub fn origins(before: &Side, after: &Side, baseline: &Baseline, policy: &Policy) -> Vec<Reason> {
    let new_under = |rule: &str, known: &BTreeSet<String>| {
        let had: BTreeSet<&str> = under(before, rule).flat_map(spellings).collect();
        let is_new = |hazard: &&Hazard| !spellings(hazard).any(|origin| had.contains(origin) || known.contains(origin));
        let mut first_of_each = BTreeMap::new();
        for hazard in under(after, rule).filter(is_new) {
            first_of_each.entry(hazard.what.clone()).or_insert(hazard.place);
        }
        first_of_each
    };
    let allowed: BTreeSet<String> = policy.allowed_origins.iter().filter_map(|allowed| origin(allowed)).collect();
    let mut outside = new_under(rules::OUTSIDE_ORIGIN, &allowed);
    // Reading the whole site is the costly part, and most patches name no origin.
    if !outside.is_empty() {
        outside = new_under(rules::OUTSIDE_ORIGIN, &(&allowed | &named_origins(baseline.sources)));
    }
    let named = outside.iter().map(|(origin, place)| {
        let message = format!(
            "{} names {origin}, an origin that the site does not use and you have not allowed.",
            after.name(*place)
        );
        Reason::new(rules::OUTSIDE_ORIGIN, message)
    });
    let destinations = new_under(rules::SENDS_ELSEWHERE, &allowed).into_iter().map(|(origin, place)| {
        Reason::new(rules::SENDS_ELSEWHERE, format!("{} now sends data to {origin}.", after.name(place)))
    });
    named.chain(destinations).collect()
}

fn under<'a>(side: &'a Side, rule: &'a str) -> impl Iterator<Item = &'a Hazard> {
    side.facts.hazards.iter().filter(move |hazard| hazard.rule == rule)
}

fn spellings(hazard: &Hazard) -> impl Iterator<Item = &str> {
    [hazard.what.as_str(), hazard.detail.as_str()].into_iter().filter(|origin| !origin.is_empty())
}

pub fn hazards(before: &Side, after: &Side) -> Vec<Reason> {
    let old = grouped(before);
    let mut reasons = Vec::new();
    for ((rule, what), new) in grouped(after) {
        let old = old.get(&(rule, what)).map_or(&[][..], Vec::as_slice);
        let old_details: BTreeSet<&str> = old.iter().map(|hazard| hazard.detail.as_str()).collect();
        let is_more = new.len() > old.len();
        let suspects = new.iter().filter(|hazard| is_more || !old_details.contains(hazard.detail.as_str()));
        let Some(place) = after.most_changed(before, suspects.map(|hazard| hazard.place)) else { continue };
        reasons.push(match is_more {
            true => Reason::new(rule, format!("{} {what}.", after.name(place))),
            false => Reason::new(
                rules::CHANGES_COMMAND,
                format!("{} {what}, and now with other arguments.", after.name(place)),
            ),
        });
    }
    reasons
}

fn grouped<'a>(side: &'a Side) -> BTreeMap<(&'static str, &'a str), Vec<&'a Hazard>> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for hazard in side
        .facts
        .hazards
        .iter()
        .filter(|hazard| ![rules::OUTSIDE_ORIGIN, rules::SENDS_ELSEWHERE].contains(&hazard.rule))
    {
        groups.entry((hazard.rule, hazard.what.as_str())).or_default().push(hazard);
    }
    groups
}
