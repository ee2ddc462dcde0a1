//! One journey in the HTML report: baseline and candidate side by side, step by step.

use base64::Engine;
use maud::{Markup, html};
use sitemend_core::event::StoredJourney;
use sitemend_core::evidence::Status;
use sitemend_core::log::excerpt;

use super::Screenshots;
use crate::wording::{Row, console_line, failure_facts, notable_exchanges, status_word};

const LOG_LINES: usize = 60;

/// Shows a screenshot, given its file name and a text in its place.
pub type Picture<'a> = &'a dyn Fn(&str, &str) -> Markup;

pub(super) fn render((name, before, after): Row, has_candidate: bool, screenshots: Screenshots) -> Markup {
    let sides = if has_candidate { vec![before, after] } else { vec![before] };
    html! {
        details.card open[sides.iter().flatten().any(|side| side.result.status != Status::Passed)] {
            summary {
                span.name { (name) }
                @for (index, side) in sides.iter().enumerate() { @if index > 0 { span.quiet { "→" } } (badge(*side)) }
            }
            (steps(&sides, &|name, alt| embedded(screenshots, name, alt)))
        }
    }
}

pub(super) fn embedded(screenshots: Screenshots, name: &str, alt: &str) -> Markup {
    let png = screenshots(name).map(|png| base64::engine::general_purpose::STANDARD.encode(png));
    html! { @if let Some(png) = png { img tabindex="0" alt=(alt) src={ "data:image/png;base64," (png) }; } }
}

/// `sides` is the baseline, and then the candidate if there is one.
pub fn steps(sides: &[Option<&StoredJourney>], picture: Picture) -> Markup {
    let present = || sides.iter().flatten();
    let longest = present().map(|side| &side.result.steps).max_by_key(|steps| steps.len());
    html! {
        table.steps {
            @if sides.len() > 1 { thead { tr { th.step { "Step" } th { "Baseline" } th { "Candidate" } } } }
            tbody {
                @for (index, step) in longest.into_iter().flatten().enumerate() {
                    tr {
                        th.step scope="row" { span.quiet { (index + 1) ". " } (step.summary) }
                        @for side in sides { td { (step_cell(*side, index, picture)) } }
                    }
                }
                @if present().any(|side| side.result.status != Status::Passed) {
                    tr { th.step scope="row" { "Result" } @for side in sides { td { @if let Some(side) = side { (ending(side)) } } } }
                }
            }
        }
    }
}

pub fn badge(side: Option<&StoredJourney>) -> Markup {
    let Some(side) = side else { return html! { span.badge { "not run" } } };
    let tone = match side.result.status {
        Status::Passed => "good",
        Status::Failed => "bad",
        Status::Flaky | Status::Errored => "unsure",
    };
    html! { span class={ "badge " (tone) } { (status_word(side.result.status)) } }
}

fn step_cell(side: Option<&StoredJourney>, index: usize, picture: Picture) -> Markup {
    let Some((side, step)) = side.and_then(|side| Some((side, side.result.steps.get(index)?))) else {
        return html! { span.quiet { "not reached" } };
    };
    let failed = side.result.status != Status::Passed && index + 1 == side.result.steps.len();
    let screenshot = side.screenshots.iter().find(|(step, _)| *step == index);
    html! {
        @if failed { strong.removed { "✗ failed" } } @else { span.passed { "✓" } }
        span.quiet { " " (step.duration_ms) " ms" }
        @for exchange in notable_exchanges(std::slice::from_ref(step)).take(20) {
            div { code.wrong[exchange.has_failed()] { (exchange) } }
        }
        @for request in step.outside.iter().filter(|request| request.blocked) {
            div { code.wrong { (request.method) " " (request.url) " → blocked" } }
        }
        @for entry in step.console.iter().take(20) { div { code.wrong { "console: " (console_line(entry)) } } }
        @if let Some((_, name)) = screenshot { (picture(name, &format!("The page after step {}", index + 1))) }
    }
}

pub fn ending(side: &StoredJourney) -> Markup {
    let result = &side.result;
    let log = result.failure.as_ref().map_or(Vec::new(), |failure| excerpt(&failure.server_log, LOG_LINES));
    let facts = failure_facts(result);
    html! {
        @if result.status == Status::Passed { (badge(Some(side))) } @else {
            @if facts.is_empty() { p { (result.message.as_deref().unwrap_or_default()) } }
            dl.facts {
                @if let Some(step) = result.steps.last() { dt { "at" } dd { code { (step.location) } } }
                @for (label, lines) in facts { dt { (label) } dd { @for line in lines { div { (line) } } } }
            }
            @if !log.is_empty() { details { summary.quiet { "The site's own output" } pre { (log.join("\n")) } } }
        }
    }
}
