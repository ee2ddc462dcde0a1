//! Repair rules: each knows one kind of broken reference, recognises it in the evidence, and edits the source in its own idiom.

mod calls;
mod case;
mod change;
mod declaration;
mod destination;
mod mention;
mod missing_file;
mod places;
mod references;
mod retarget;
mod whereabouts;

mod address_value;
mod anchor;
mod attribute_name;
mod body_encoding;
mod constraint;
mod dangling_reference;
mod dead_link;
mod default_action;
mod double_post;
mod endpoint;
mod enter_key;
mod field_name;
mod form_nesting;
mod inline_handler;
mod library_attribute;
mod link_scheme;
mod method;
mod misdirected_link;
mod misspelling;
mod neighbours;
mod overlay;
mod own_origin;
mod race;
mod redirect_loop;
mod relative_address;
mod route_name;
mod route_path;
mod script_order;
mod selector;
mod shadowed_property;
mod silent_name;
mod small_edit;
mod source_link;
mod stray_member;
mod submit_control;
mod syntax;
mod token;
mod unresolved;
mod unsent_value;
mod url_encoding;

use sitemend_core::evidence::Failure;
use sitemend_core::patch::Patch;

use self::case::Case;
pub(crate) use self::change::{Change, Fix};
pub(crate) use self::places::Places;
use crate::{Brief, Study};
use sitemend_source::Site;

pub(crate) const MOST_PATCHES: usize = 8;
/// Journeys that fail together mostly fail for the same few causes.
const MOST_JOURNEYS: usize = 12;
/// A fix must be this likely to be bundled with others, or a wrong one could ride along with a right one.
const LEAST_TO_BUNDLE: f64 = 0.7;

const SURE: f64 = 0.85;
const LEAST_EARLIER: f64 = 0.6;

type Rule = for<'s> fn(&Case<'s>) -> Vec<Fix>;

/// For faults in what is asked of the server, and in the server.
const OF_REQUESTS: &[Rule] = &[
    form_nesting::fixes,
    dead_link::fixes,
    endpoint::fixes,
    route_name::fixes,
    route_name::in_another_group,
    route_path::fixes,
    method::fixes,
    token::fixes,
    body_encoding::fixes,
    field_name::fixes,
    link_scheme::fixes,
    anchor::fixes,
    misdirected_link::fixes,
    unresolved::on_the_server,
    address_value::fixes,
    unsent_value::fixes,
    url_encoding::fixes,
    own_origin::fixes,
    attribute_name::fixes,
    redirect_loop::fixes,
    double_post::fixes,
    enter_key::fixes,
    source_link::fixes,
    neighbours::fixes,
    relative_address::fixes,
    race::fixes,
    syntax::fixes,
];

/// For faults in what a page does by itself.
const OF_PAGES: &[Rule] = &[
    submit_control::fixes,
    selector::fixes,
    dangling_reference::fixes,
    unresolved::in_the_page,
    shadowed_property::fixes,
    script_order::fixes,
    default_action::fixes,
    constraint::fixes,
    overlay::fixes,
    library_attribute::fixes,
    inline_handler::fixes,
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

fn by_every_rule(case: &Case) -> Vec<Fix> {
    let weight = if case.is_explained_by_the_server() { 0.5 } else { 1.0 };
    let in_page =
        OF_PAGES.iter().flat_map(|rule| rule(case)).map(|fix| Fix { likelihood: weight * fix.likelihood, ..fix });
    in_page.chain(OF_REQUESTS.iter().flat_map(|rule| rule(case))).collect()
}

fn fixes(case: &Case) -> Vec<Fix> {
    let mut fixes = best_first(by_every_rule(case));
    let is_unsure = fixes.first().is_none_or(|best| best.likelihood < SURE);
    // It reads every word of the source, so it is not always asked. A dead address may be meant for a computed route.
    if is_unsure || !case.dead_requests().is_empty() {
        fixes.extend(misspelling::fixes(case));
    }
    if is_unsure {
        fixes.extend([small_edit::fixes(case), stray_member::fixes(case), silent_name::fixes(case)].concat());
        // Most earlier steps went well, so only a plain fault in one counts.
        let earlier = case.earlier_submissions().flat_map(|earlier| by_every_rule(&earlier));
        let plain = earlier.filter(|fix| fix.likelihood >= LEAST_EARLIER);
        fixes.extend(plain.map(|fix| Fix { likelihood: 0.85 * fix.likelihood, ..fix }));
    }
    for fix in &mut fixes {
        let is_borrowed = fix.changes.iter().any(|change| case.site.files[change.file].is_borrowed);
        fix.likelihood *= if is_borrowed { 0.3 } else { 1.0 };
    }
    // Such a step mostly needs a better locator, and the site no guess.
    let is_ambiguous = case.journey.failure.as_ref().is_some_and(Failure::is_ambiguous);
    fixes.retain(|fix| !is_ambiguous || fix.likelihood >= SURE);
    let fixes = best_first(fixes);
    let in_a_form = case.trigger().is_some_and(|act| act.element.form.is_some());
    best_first([Vec::from_iter(pair(&fixes).filter(|_| in_a_form)), fixes].concat())
}

/// Two independent faults in one form fail one step, and neither fix gets any further alone.
fn pair(fixes: &[Fix]) -> Option<Fix> {
    let mut likely = fixes.iter().take_while(|fix| fix.likelihood >= LEAST_TO_BUNDLE);
    let first = likely.next()?;
    let second = likely.find(|other| other.cause != first.cause && !other.overlaps(first))?;
    let both = first.clone().and(second.clone());
    Some(Fix { likelihood: 0.99 * both.likelihood, ..both })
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
