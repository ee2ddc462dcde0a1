//! Repair rules: each knows one kind of fault, recognises it in the evidence, and edits the source in its own idiom.

mod calls;
mod case;
mod change;
mod destination;
mod helper;
mod places;
mod retarget;

mod anchor;
mod body_encoding;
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
mod redirect_loop;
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
use crate::Brief;
use crate::source::Site;

const MOST_PATCHES: usize = 8;
/// Journeys that fail together mostly fail for the same few causes.
const MOST_JOURNEYS: usize = 12;
/// A fix must be this likely to be bundled with others, or a wrong one could ride along with a right one.
const LEAST_TO_BUNDLE: f64 = 0.7;

const SURE: f64 = 0.85;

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
];

/// Best first, each once, and at most eight.
pub fn by_rules(brief: &Brief) -> Vec<Patch> {
    let site = Site::new(brief);
    let places = Places::new(&site, brief);
    let by_journey = fixes_by_journey(&site, &places, brief);
    let mut patches: Vec<Patch> = Vec::new();
    for fix in bundle(&by_journey).into_iter().chain(best_first(by_journey.concat())) {
        let patch = fix.into_patch(&site);
        if !patch.edits.is_empty() && patches.iter().all(|other| other.edits != patch.edits) {
            patches.push(patch);
        }
        if patches.len() == MOST_PATCHES {
            break;
        }
    }
    patches
}

/// A place that a rule would change.
pub(crate) struct Suspect {
    pub file: usize,
    pub offset: usize,
    pub likelihood: f64,
    pub cause: String,
}

pub(crate) fn suspects<'a>(site: &'a Site<'a>, places: &'a Places<'a>, brief: &'a Brief<'a>) -> Vec<Suspect> {
    let likeliest =
        fixes_by_journey(site, places, brief).into_iter().flat_map(|fixes| fixes.into_iter().take(MOST_PATCHES));
    let places = likeliest.map(|Fix { likelihood, cause, changes, .. }| Suspect {
        file: changes[0].file,
        offset: changes[0].range.start,
        likelihood,
        cause,
    });
    places.collect()
}

pub(crate) fn fixes_by_journey<'a>(site: &'a Site<'a>, places: &'a Places<'a>, brief: &'a Brief<'a>) -> Vec<Vec<Fix>> {
    let failed = brief.failed().filter(|journey| !journey.steps.is_empty()).take(MOST_JOURNEYS);
    let cases = failed.map(|journey| Case { site, places, brief, journey });
    let fixes = |case: Case| {
        let mut fixes = best_first(RULES.iter().flat_map(|rule| rule(&case)).collect());
        // It reads every word of the source, so it is asked only when no other rule is sure.
        if fixes.first().is_none_or(|best| best.likelihood < SURE) {
            fixes.extend(misspelling::fixes(&case));
        }
        best_first(fixes)
    };
    cases.map(fixes).collect()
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
