//! A model's part in a run: its mission, what it looked at, and its plan.

use maud::{Markup, html};
use sitemend_core::event::Proposed;
use sitemend_core::mission::Reproduction;
use sitemend_core::record::Run;

use crate::wording::plural;

pub fn mission(run: &Run) -> Markup {
    html! {
        @if !run.reproductions.is_empty() {
            section {
                h2 { "Reproducing the goal" }
                @for (index, tried) in run.reproductions.iter().enumerate() { (reproduction(index + 1, tried)) }
            }
        }
    }
}

fn reproduction(number: usize, tried: &Reproduction) -> Markup {
    let mission = tried.mission.clone().unwrap_or_default();
    let facts = [
        ("Expected", &mission.expected),
        ("Observed", &mission.observed),
        ("Failing step", &mission.failing_step),
        ("Symptom", &mission.symptom),
        (if tried.reproduced { "It fails at" } else { "Turned down" }, &tried.message),
    ];
    html! {
        details.card open[tried.reproduced] {
            summary {
                span.name { "Try " (number) @if !mission.summary.is_empty() { ": " (mission.summary) } }
                @if tried.reproduced { span.badge.good { "reproduced" } } @else { span.badge.bad { "not reproduced" } }
            }
            .inside {
                dl.facts { @for (label, text) in facts { @if !text.is_empty() { dt { (label) } dd { (text) } } } }
                @if !mission.journey.is_empty() { p.quiet { "The model wrote this journey:" } pre.card { (mission.journey) } }
                (tool_calls(&tried.tool_calls))
            }
        }
    }
}

pub fn plan(proposed: &Proposed) -> Markup {
    html! {
        @if !proposed.plan.is_empty() { ol.reasons { @for step in &proposed.plan { li { (step) } } } }
        (tool_calls(&proposed.tool_calls))
    }
}

fn tool_calls(calls: &[String]) -> Markup {
    html! {
        @if !calls.is_empty() {
            details {
                summary.quiet { (plural(calls.len(), "tool call")) }
                ol.reasons { @for call in calls { li { code { (call) } } } }
            }
        }
    }
}
