//! A scan's findings, how far it got, and the journeys that it offers.

use maud::{Markup, html};
use sitemend_core::record::Run;

use crate::scan::{gaps, is_mended, offered, reach};
use crate::wording::plural;

/// Beyond this many, findings start folded.
const MOST_UNFOLDED: usize = 12;

pub(super) fn figures(run: &Run) -> Markup {
    html! {
        @if let Some(scan) = &run.scan {
            div { dt { "Findings" } dd { (scan.findings.len()) } }
            div { dt { "Pages" } dd { (scan.coverage.pages) } }
            div { dt { "Forms sent" } dd { (scan.coverage.forms_submitted) } }
        }
    }
}

pub fn render(run: &Run) -> Markup {
    let Some(scan) = &run.scan else { return html! {} };
    let is_repair = run.heading.command != "scan";
    html! {
        section {
            h2 { "Scan" }
            p.quiet { (reach(&scan.coverage)) }
            @for finding in &scan.findings {
                details.card open[!is_repair && scan.findings.len() <= MOST_UNFOLDED] {
                    summary {
                        span.badge.bad { (finding.kind.to_string().replace('_', " ")) }
                        span.name { (finding.message) }
                        @if is_mended(run, finding) { span.badge.good { "passes with the patch" } }
                        @else if is_repair && finding.journeys.is_empty() { span.badge.unsure { "not reproduced" } }
                        span.badge { (plural(finding.page_count, "page")) }
                    }
                    dl.facts.inside {
                        dt { "Target" } dd { code { (finding.target) } }
                        dt { "Pages" }
                        dd {
                            @for page in &finding.pages { div { code { (page) } } }
                            @if finding.page_count > finding.pages.len() { .quiet { "and " (finding.page_count - finding.pages.len()) " more" } }
                        }
                        @if !finding.journeys.is_empty() { dt { "Journeys" } dd { @for name in &finding.journeys { div { (name) } } } }
                    }
                }
            }
            @for (label, notes) in gaps(&scan.coverage) {
                details.card open[notes.len() <= MOST_UNFOLDED] {
                    summary { span.name { (label) } span.badge.unsure { (notes.len()) } }
                    .inside { ul.reasons { @for note in &notes { li { (note) } } } }
                }
            }
            @if let Some(generated) = offered(run) {
                details.card {
                    summary { span.name { "Regression tests to keep" } span.badge { (plural(generated.journeys.len(), "journey")) } }
                    pre.inside { (generated.yaml) }
                }
            }
        }
    }
}
