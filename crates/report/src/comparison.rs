//! What a patch changes, in the sentences that every kind of report shares.

use sitemend_core::comparison::{Change, Comparison, Difference, JourneyChange, Part, places};
use sitemend_core::outcome::Reason;
use sitemend_core::record::Run;

use crate::wording::all_reasons;

pub const BEHAVIOUR: &str = "What the patch changes";
pub const JOURNEYS: &str = "What it does to the journeys";
pub const ACCEPTED: &str = "Accepted as intended";

pub fn of(run: &Run) -> Option<&Comparison> {
    run.best_attempt().map(|attempt| &attempt.comparison)
}

pub fn headline(Difference { kind, change, subject, pages, .. }: &Difference) -> String {
    let place = if pages.is_empty() { String::new() } else { format!(" on {}", places(pages)) };
    let change = if *change == Change::Altered { "changed".to_owned() } else { change.to_string() };
    match kind {
        Part::Page => format!("Page {change}: {subject}"),
        Part::Form => format!("Form {change}: {subject}{place}"),
        Part::Link => format!("Link {change}: \"{subject}\"{place}"),
        Part::Effect => format!("Effect {change}: {subject}"),
        Part::Text => format!("Text {change}{place}"),
    }
}

/// A headline and its details.
pub fn journey_lines(own: &JourneyChange) -> (String, Vec<String>) {
    let lost =
        own.no_longer_checks.iter().map(|check| format!("no longer checks {}", check.trim_start_matches("expect ")));
    (format!("Journey {}: \"{}\"", own.change, own.name), lost.collect())
}

pub fn tests_not_run(comparison: &Comparison) -> Option<String> {
    let files = places(&comparison.tests_not_run);
    (!files.is_empty()).then(|| {
        format!("The patch's changes to tests, in {files}, are no evidence for it: only the baseline's tests ran.")
    })
}

/// The reasons of a `verify`, if accepting them all would leave none.
pub fn acceptable(run: &Run) -> Vec<&Reason> {
    let reasons: Vec<&Reason> = all_reasons(run).collect();
    let is_all = run.heading.command == "verify" && reasons.iter().all(|reason| reason.is_a_difference());
    if is_all { reasons } else { Vec::new() }
}
