//! What journeys catch and miss, and the guards that a fix earned.

use maud::{Markup, html};
use sitemend_core::grade::{GUARDS_FILE, Grade};
use sitemend_core::record::Run;

use crate::wording::{catches, guard_note};

pub fn grades(run: &Run) -> Markup {
    html! {
        @if !run.grades.is_empty() { section { h2 { "Breakages" } @for each in &run.grades { (grade(each)) } } }
    }
}

fn grade(grade: &Grade) -> Markup {
    let misses = grade.breakages.iter().any(|breakage| breakage.caught_by.is_none());
    html! {
        details.card open[misses] {
            summary {
                span.name { (grade.journey) }
                span class={ "badge " (if misses { "unsure" } else { "good" }) } { (catches(std::slice::from_ref(grade))) }
            }
            table.steps { tbody {
                @for breakage in &grade.breakages {
                    tr {
                        td { span.quiet { "Step " (breakage.step) ": " } (breakage.description) }
                        td {
                            @if let Some(step) = &breakage.caught_by { span.passed { "✓ caught" } " " span.quiet { "at " (step) } }
                            @if let Some(advice) = &breakage.advice { strong.wrong { "✗ missed" } " " (advice) }
                            @if let Some(step) = &breakage.suggested_step { div { code { (step) } } }
                        }
                    }
                }
            } }
        }
    }
}

pub fn guards(run: &Run) -> Markup {
    html! {
        @if !run.guards.is_empty() {
            section {
                h2 { "Edge cases" }
                p.quiet { "Generated from the mended journeys. Those that pass with the patch are in " code { (GUARDS_FILE) } " in the run's folder." }
                @for guard in &run.guards {
                    details.card {
                        summary {
                            span.name { (guard.name) }
                            @if guard.failure.is_none() { span.badge.good { "offered" } } @else { span.badge.unsure { "fails" } }
                        }
                        .inside { p.quiet { (guard_note(guard)) } pre.card { (guard.yaml) } }
                    }
                }
            }
        }
    }
}
