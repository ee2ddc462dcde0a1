//! What memory did for a run.

use maud::{Markup, html};
use sitemend_core::record::Run;

use super::badge;
use crate::wording::{plural, skipped};

pub fn render(run: &Run) -> Markup {
    html! {
        @if !run.advice.is_empty() || !run.skipped.is_empty() {
            section {
                h2 { "Memory" }
                @if !run.advice.is_empty() {
                    details.card {
                        summary { span.name { "Recalled " (plural(run.advice.len(), "attempt")) ", best first" } }
                        .inside { ol {
                            @for past in &run.advice {
                                li {
                                    (past.site) ", run " code { (past.run) } ", attempt " (past.attempt) " " (badge(past.verdict))
                                    @if past.withdrawn { " (withdrawn)" }
                                    p.quiet { "Matched by " (past.why.join("; ")) "." }
                                }
                            }
                        } }
                    }
                }
                @for patch in &run.skipped {
                    details.card {
                        summary { span.name { "Memory " (skipped(patch)) } }
                        .inside { pre.card { (patch.diff) } p.quiet { code { "sitemend repair --retry" } " runs it again." } }
                    }
                }
            }
        }
    }
}
