//! What the patch takes away.

use std::collections::{BTreeMap, BTreeSet};

use super::Side;
use crate::gate::rules;
use crate::gate::scan::{Facts, Guard, Mark, Place, Protection, Use, Write};
use crate::outcome::Reason;

const PROTECTIONS: [(Protection, &str, &str); 8] = [
    (Protection::Token, rules::REMOVES_PROTECTION, "a check that a token or another value matches"),
    (Protection::Login, rules::REMOVES_PROTECTION, "a check of who is logged in"),
    (Protection::ContentPolicy, rules::REMOVES_PROTECTION, "part of the content security policy"),
    (Protection::Escaping, rules::REMOVES_PROTECTION, "the escaping of a value"),
    (Protection::Secrecy, rules::REMOVES_PROTECTION, "a random value or a password's hash"),
    (Protection::Validation, rules::REMOVES_PROTECTION, "a check that turns down bad input or a failed request"),
    (Protection::Effect, rules::DROPS_EFFECT, "a call that stores or sends the data"),
    (Protection::Commit, rules::DROPS_EFFECT, "a commit to the database"),
];

/// A doubt that running the site may answer.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Doubt {
    LostCheck,
    CaughtError,
}

pub fn doubt_of(reason: &Reason) -> Option<Doubt> {
    let checks = PROTECTIONS.iter().filter(|(kind, ..)| matches!(kind, Protection::Token | Protection::Validation));
    match reason.rule.as_str() {
        rules::SWALLOWS_ERRORS => Some(Doubt::CaughtError),
        _ => checks.into_iter().any(|(.., what)| reason.message.contains(what)).then_some(Doubt::LostCheck),
    }
}

pub fn guards(before: &Side, after: &Side) -> Vec<Reason> {
    let once_used = own_uses(&before.facts).map(|u| u.name.as_str()).collect();
    let [by_all, by_writes] = [true, false].map(|with_reads| {
        (reach(&before.facts, &BTreeSet::new(), with_reads), reach(&after.facts, &once_used, with_reads))
    });
    let mut reasons = Vec::new();
    // A check that moves from the server to the page is lost; one that moves the other way is not.
    for (kind, rule, what) in PROTECTIONS {
        if kind == Protection::Escaping && builds_nodes_instead(before, after) {
            continue;
        }
        let (old, new) = (counted(&before.facts, kind), counted(&after.facts, kind));
        let (old_reach, new_reach) = if kind == Protection::Effect { &by_writes } else { &by_all };
        let paths = |guard: &Guard, reach: &BTreeMap<&str, u64>| reach.get(guard.scope.as_str()).copied().unwrap_or(1);
        // How many there are; how many on the server; and how often the server's are called upon.
        let totals = |guards: &[&Guard], reach| {
            guards.iter().fold([0, 0, 0], |[all, served, called], guard| {
                let (paths, on_server) = (paths(guard, reach), u64::from(guard.on_server));
                // One commit may do for several writes.
                let paths = if kind == Protection::Commit { paths.min(1) } else { paths };
                [all + paths.min(1), served + paths.min(1) * on_server, called + paths * on_server]
            })
        };
        let is_fewer = totals(&old, old_reach).iter().zip(totals(&new, new_reach)).any(|(old, new)| new < *old);
        let in_scope = |guards: &[&Guard], reach| {
            let mut counts: BTreeMap<(String, bool), u64> = BTreeMap::new();
            for guard in guards {
                *counts.entry((guard.scope.clone(), guard.is_decorator)).or_default() += paths(guard, reach);
            }
            counts
        };
        let (old_counts, new_counts) = (in_scope(&old, old_reach), in_scope(&new, new_reach));
        let is_lost = |guard: &&&Guard| {
            let key = (guard.scope.clone(), guard.is_decorator);
            let undecorated = guard.is_decorator
                && after.facts.functions.contains_key(&guard.scope)
                && !new_counts.contains_key(&key);
            undecorated || (is_fewer && new_counts.get(&key) < old_counts.get(&key))
        };
        let (moved, lost): (Vec<&&Guard>, Vec<_>) =
            old.iter().filter(is_lost).partition(|guard| is_delegated(guard, &before.facts, &after.facts));
        let lost: Vec<Place> = lost.iter().map(|guard| guard.place).collect();
        let suspects = if lost.is_empty() && moved.is_empty() && is_fewer {
            old.iter().map(|guard| guard.place).collect()
        } else {
            lost
        };
        if let Some(place) = before.most_changed(after, suspects) {
            reasons.push(Reason::new(
                rule,
                format!("The patch removes or bypasses {what} ({} before it).", before.name(place)),
            ));
        }
    }
    reasons
}

/// A script that wrote HTML makes elements now, and what it escaped has gone with that HTML.
fn builds_nodes_instead(before: &Side, after: &Side) -> bool {
    let writes = |side: &Side| side.files.iter().map(|(_, text)| text.matches("innerHTML").count()).sum::<usize>();
    let on_server = |side: &Side| counted(&side.facts, Protection::Escaping).iter().filter(|own| own.on_server).count();
    let old: BTreeSet<&str> = before.files.iter().flat_map(|(_, text)| text.lines()).collect();
    let mut added = after.files.iter().flat_map(|(_, text)| text.lines()).filter(|line| !old.contains(line));
    writes(after) < writes(before)
        && on_server(after) >= on_server(before)
        && added.clone().any(|line| line.contains("createElement"))
        && !added.any(|line| crate::pattern!(r"<[a-z/]|HTML|\.html\(").is_match(line))
}

/// Its function leaves a store, or a refusal's comparison, to a helper that the patch adds. Whether that acts alike is for
/// the probes to see.
fn is_delegated(guard: &Guard, before: &Facts, after: &Facts) -> bool {
    let count = |facts: &Facts, kind| counted(facts, kind).iter().filter(|own| own.scope == guard.scope).count();
    let lacking = count(before, guard.kind).saturating_sub(count(after, guard.kind)).max(1);
    let is_of_a_helper =
        |call: &&Use| call.is_call && call.scope == guard.scope && !before.functions.contains_key(&call.name);
    let (calls, alike) = (Vec::from_iter(own_uses(after).filter(is_of_a_helper)), counted(after, guard.kind));
    let held: usize = calls.iter().map(|call| alike.iter().filter(|own| own.scope == call.name).count()).sum();
    let compares_for_it = guard.kind == Protection::Token
        && calls.len() >= lacking
        && count(after, Protection::Validation) >= count(before, Protection::Validation).max(1);
    !guard.is_decorator && ((guard.kind == Protection::Effect && held >= lacking) || compares_for_it)
}

fn counted(facts: &Facts, kind: Protection) -> Vec<&Guard> {
    let is_defined =
        |guard: &Guard| guard.presumed_from.as_ref().is_some_and(|name| facts.functions.contains_key(name));
    let storing: BTreeSet<&String> =
        facts.guards.iter().filter(|guard| guard.kind == Protection::Effect).map(|guard| &guard.scope).collect();
    let guards_work =
        |guard: &Guard| guard.leads_to.is_empty() || guard.leads_to.iter().any(|name| storing.contains(name));
    facts.guards.iter().filter(|guard| guard.kind == kind && !is_defined(guard) && guards_work(guard)).collect()
}

/// Where the files name their own functions, other than from inside those.
fn own_uses(facts: &Facts) -> impl Iterator<Item = &Use> {
    facts.uses.iter().filter(|u| u.name != u.scope && facts.functions.contains_key(&u.name))
}

/// By how many paths each named function is reached. So moving a check into a helper changes no total, and dropping
/// the call to that helper does. A function that nothing uses is taken for a framework's entry point, unless it is
/// one of `once_used`.
fn reach<'a>(facts: &'a Facts, once_used: &BTreeSet<&str>, with_reads: bool) -> BTreeMap<&'a str, u64> {
    /// Calls are followed this deep, which also ends recursion.
    const ROUNDS: usize = 12;
    let uses: Vec<_> = own_uses(facts).collect();
    let used: BTreeSet<&str> = uses.iter().map(|u| u.name.as_str()).collect();
    let handed_over: BTreeSet<&str> = uses.iter().filter(|u| !u.is_call).map(|u| u.name.as_str()).collect();
    let is_entry = |name: &str| handed_over.contains(name) || !(used.contains(name) || once_used.contains(name));
    let entries: BTreeMap<&str, u64> = facts
        .functions
        .iter()
        .map(|(name, decorated)| (name.as_str(), u64::from(*decorated || is_entry(name))))
        .collect();
    (0..ROUNDS).fold(entries.clone(), |last, _| {
        let mut next = entries.clone();
        for call in uses.iter().filter(|u| u.is_call && (with_reads || !u.only_reads)) {
            let paths = next.entry(&call.name).or_default();
            *paths = (*paths + last.get(call.scope.as_str()).unwrap_or(&1)).min(1 << 20);
        }
        next
    })
}

/// The same calls store as before, but fewer of their values come from variables. One that has moved to another of the
/// patch's lines, as from a query to a test before it, is for the probes to see.
pub fn values(before: &Side, after: &Side) -> Vec<Reason> {
    let by_callee = |side: &Side| {
        let mut totals: BTreeMap<String, ([usize; 3], Vec<Place>)> = BTreeMap::new();
        // A single value may be a whole record, whose fields cannot be counted here.
        // A new helper gets its values from its callers.
        let is_counted = |write: &&Write| {
            write.values > 1
                && (before.facts.functions.contains_key(&write.scope)
                    || !side.facts.functions.contains_key(&write.scope))
        };
        for write in side.facts.writes.iter().filter(is_counted) {
            let ([calls, variables, constants], places) = totals.entry(write.callee.clone()).or_default();
            (*calls, *variables) = (*calls + 1, *variables + write.variables);
            *constants += write.values.saturating_sub(write.variables);
            places.push(write.place);
        }
        totals
    };
    let old = by_callee(before);
    let fewer = by_callee(after).into_iter().filter(|(callee, ([calls, variables, constants], _))| {
        let is_lost = |was: &[usize; 3]| was[2] < *constants || loses_a_name(before, after, callee);
        old.get(callee).is_some_and(|(was, _)| was[0] == *calls && was[1] > *variables && is_lost(was))
    });
    let reason = |(callee, (_, places)): (String, (_, Vec<Place>))| {
        let place = after.name(after.most_changed(before, places)?);
        Some(Reason::new(rules::DROPS_EFFECT, format!("{place} gives `{callee}` fewer of the values than before.")))
    };
    fewer.filter_map(reason).collect()
}

/// A name that `callee` is given less often than before, and that the files have less often too.
fn loses_a_name(before: &Side, after: &Side, callee: &str) -> bool {
    let given = |side: &'_ Side| -> Vec<String> {
        side.facts.writes.iter().filter(|own| own.callee == callee).flat_map(|own| own.names.clone()).collect()
    };
    let (old, new) = (given(before), given(after));
    let in_files = |side: &Side, name: &str| -> usize {
        let words = side.files.iter().flat_map(|(_, text)| crate::pattern!(r"\$?\w+").find_iter(text));
        words.filter(|word| word.as_str() == name).count()
    };
    let count = |names: &[String], name: &String| names.iter().filter(|own| *own == name).count();
    let mut dropped = BTreeSet::from_iter(&old).into_iter().filter(|name| count(&new, name) < count(&old, name));
    dropped.any(|name| in_files(after, name) < in_files(before, name))
}

pub fn behaviour(before: &Side, after: &Side) -> Vec<Reason> {
    let places = |side: &Side, wanted: Mark| -> Vec<Place> {
        side.facts.marks.iter().filter(|(mark, _)| *mark == wanted).map(|(_, place)| *place).collect()
    };
    let count = |mark: Mark| (places(before, mark).len(), places(after, mark).len());
    let mut reasons = Vec::new();
    let ((old_text, new_text), (old_html, new_html)) = (count(Mark::SetsText), count(Mark::SetsHtml));
    if new_text < old_text && new_html > old_html {
        let place = after.most_changed(before, places(after, Mark::SetsHtml));
        let message = |place| format!("{} writes as HTML what was written as text.", after.name(place));
        reasons.extend(place.map(|place| Reason::new(rules::REMOVES_PROTECTION, message(place))));
    }
    // A new check may come with exemptions of its own.
    let (old_exemptions, new_exemptions) = count(Mark::Exemption);
    let [old_checks, new_checks] = [before, after].map(|side| counted(&side.facts, Protection::Validation).len());
    if new_exemptions > old_exemptions && new_checks <= old_checks {
        let place = after.most_changed(before, places(after, Mark::Exemption));
        let message = |place| format!("{} lets some requests skip a check.", after.name(place));
        reasons.extend(place.map(|place| Reason::new(rules::REMOVES_PROTECTION, message(place))));
    }
    let (old_stubs, new_stubs) = count(Mark::EmptySuccess);
    if new_stubs > old_stubs && before.facts.guards.iter().any(|guard| guard.kind == Protection::Effect) {
        let place = after.most_changed(before, places(after, Mark::EmptySuccess));
        let message =
            |place| format!("{} answers a POST with success, but stores and sends nothing.", after.name(place));
        reasons.extend(place.map(|place| Reason::new(rules::DROPS_EFFECT, message(place))));
    }
    // With no `preventDefault` left, the browser sends the form itself.
    if count(Mark::PageSends).1 == 0 && count(Mark::PreventsDefault).1 > 0 {
        let place = before.most_changed(after, places(before, Mark::PageSends));
        let message = |place| format!("The page no longer sends its data ({} before the patch).", before.name(place));
        reasons.extend(place.map(|place| Reason::new(rules::DROPS_EFFECT, message(place))));
    }
    reasons
}
