//! Repair rules: each knows one kind of fault, recognises it in the evidence, and edits the source in its own idiom.

mod calls;
mod case;
mod change;
mod destination;
mod helper;
mod mention;
mod places;
mod references;
mod retarget;
mod whereabouts;

mod anchor;
mod body_encoding;
mod dangling_reference;
mod dead_link;
mod default_action;
mod double_post;
mod endpoint;
mod enter_key;
mod field_name;
mod form_nesting;
mod hidden_required;
mod inline_handler;
mod library_attribute;
mod link_scheme;
mod method;
mod misdirected_link;
mod misspelling;
mod neighbours;
mod overlay;
mod race;
mod redirect_loop;
mod relative_address;
mod route_name;
mod route_path;
mod script_order;
mod selector;
mod source_link;
mod submit_control;
mod token;
mod undefined_name;

use sitemend_core::patch::Patch;

use self::case::Case;
pub(crate) use self::change::{Change, Fix};
pub(crate) use self::places::Places;
use crate::source::Site;
use crate::{Brief, Study};

pub(crate) const MOST_PATCHES: usize = 8;
/// Journeys that fail together mostly fail for the same few causes.
const MOST_JOURNEYS: usize = 12;
/// A fix must be this likely to be bundled with others, or a wrong one could ride along with a right one.
const LEAST_TO_BUNDLE: f64 = 0.7;

const SURE: f64 = 0.85;
const LEAST_EARLIER: f64 = 0.6;

const RULES: &[fn(&Case) -> Vec<Fix>] = &[
    submit_control::fixes,
    form_nesting::fixes,
    dead_link::fixes,
    endpoint::fixes,
    route_name::fixes,
    route_path::fixes,
    method::fixes,
    token::fixes,
    body_encoding::fixes,
    field_name::fixes,
    link_scheme::fixes,
    anchor::fixes,
    misdirected_link::fixes,
    selector::fixes,
    dangling_reference::fixes,
    undefined_name::fixes,
    script_order::fixes,
    default_action::fixes,
    hidden_required::fixes,
    overlay::fixes,
    redirect_loop::fixes,
    double_post::fixes,
    enter_key::fixes,
    library_attribute::fixes,
    inline_handler::fixes,
    source_link::fixes,
    neighbours::fixes,
    relative_address::fixes,
    race::fixes,
];

/// Best first, each once, and at most eight.
pub fn by_rules<'a>(study: &'a Study<'a>) -> Vec<Patch> {
    let by_journey = study.fixes();
    let mut patches: Vec<Patch> = Vec::new();
    for fix in bundle(by_journey).into_iter().chain(best_first(by_journey.concat())) {
        let patch = fix.into_patch(&study.site);
        if !patch.edits.is_empty() && patches.iter().all(|other| other.edits != patch.edits) {
            patches.push(patch);
        }
        if patches.len() == MOST_PATCHES {
            break;
        }
    }
    patches
}

pub(crate) fn fixes_by_journey<'a>(site: &'a Site<'a>, places: &'a Places<'a>, brief: &'a Brief<'a>) -> Vec<Vec<Fix>> {
    let failed = brief.failed().filter(|journey| !journey.steps.is_empty()).take(MOST_JOURNEYS);
    failed.map(|journey| fixes(&Case { site, places, brief, journey, steps: &journey.steps })).collect()
}

fn fixes(case: &Case) -> Vec<Fix> {
    let by_every_rule = |case: &Case| -> Vec<Fix> { RULES.iter().flat_map(|rule| rule(case)).collect() };
    let mut fixes = best_first(by_every_rule(case));
    let is_unsure = fixes.first().is_none_or(|best| best.likelihood < SURE);
    // It reads every word of the source, so it is not always asked. A dead address may be meant for a computed route.
    if is_unsure || !case.dead_requests().is_empty() {
        fixes.extend(misspelling::fixes(case));
    }
    if is_unsure {
        // Most earlier steps went well, so only a plain fault in one counts.
        let earlier = case.earlier_submissions().flat_map(|earlier| by_every_rule(&earlier));
        let plain = earlier.filter(|fix| fix.likelihood >= LEAST_EARLIER);
        fixes.extend(plain.map(|fix| Fix { likelihood: 0.85 * fix.likelihood, ..fix }));
    }
    best_first(fixes)
}

fn best_first(mut fixes: Vec<Fix>) -> Vec<Fix> {
    fixes.retain(|fix| !fix.changes.is_empty());
    fixes.sort_by(|a, b| b.likelihood.total_cmp(&a.likelihood));
    fixes
}

/// When journeys fail for different causes, no single fix can be verified: the best for each go together.
fn bundle(by_journey: &[Vec<Fix>]) -> Option<Fix> {
    let mut chosen: Vec<&Fix> = Vec::new();
    for fixes in by_journey {
        let is_covered = fixes.iter().any(|fix| chosen.iter().any(|other| other.overlaps(fix)));
        chosen.extend(fixes.first().filter(|best| !is_covered && best.likelihood >= LEAST_TO_BUNDLE));
    }
    (chosen.len() > 1).then(|| chosen.into_iter().cloned().reduce(Fix::and)).flatten()
}
