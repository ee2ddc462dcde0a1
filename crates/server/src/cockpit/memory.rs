//! Searching past attempts.

use maud::{Markup, html};
use serde::Deserialize;
use sitemend_core::memory::PastAttempt;
use sitemend_report::html::{badge, reasons};
use sitemend_report::wording::plural;

use super::diff;
use super::parts::{empty, icon, prose, run_link, sentence, time};
use crate::app::App;
use crate::problem::Problem;

const SHOWN: usize = 20;

#[derive(Deserialize)]
pub struct Wish {
    #[serde(default)]
    q: String,
}

pub async fn render(app: &App, wish: &Wish) -> Result<Markup, Problem> {
    let found = if wish.q.is_empty() { Ok(Vec::new()) } else { app.setup.options.memory.search(&wish.q, SHOWN).await };
    let count = found.as_ref().ok().filter(|_| !wish.q.is_empty()).map(|found| plural(found.len(), "attempt"));
    Ok(html! {
        .page data-title="Memory" {
            .title { div { h1 { "Memory" } p.quiet { "Past attempts on all your sites. They advise new repairs, and never decide a verdict." } } }
            form.filters #filters role="search" data-search="on-submit" {
                label.search { span.unseen { "Search memory" } (icon("search")) input type="search" name="q" value=(wish.q) placeholder="A symptom, a file or a cause"; }
                button { "Search" }
            }
            .stack #results data-announce=[count] {
                @match &found {
                    Err(error) => (empty("alert", "Memory cannot be read", html! { p.quiet { (sentence(&error.0)) " Runs go on without it." } })),
                    Ok(found) if found.is_empty() && wish.q.is_empty() => (empty("search", "What went wrong?", html! {
                        p.quiet { "Search for words such as “button never submits” or “404 pricing”." }
                    })),
                    Ok(found) if found.is_empty() => (empty("search", "Nothing like that is remembered", html! {
                        p.quiet { "Try fewer or other words. Every patch that a repair or a verification judges is remembered." }
                    })),
                    Ok(found) => @for recalled in found { (attempt(app, &recalled.attempt)) },
                }
            }
        }
    })
}

fn attempt(app: &App, past: &PastAttempt) -> Markup {
    let id = format!("past-{}-{}", past.run, past.attempt);
    html! {
        article.card id=(id) {
            .inside.stack.tight {
                .between {
                    h2 {
                        @if !past.root_cause.is_empty() { (prose(&past.root_cause)) }
                        @else if past.files.is_empty() { "A patch that never ran" }
                        @else { "A patch to " (past.files.join(", ")) }
                    }
                    (badge(past.verdict))
                }
                p.quiet.meta {
                    span { (past.site) } span { "from " (past.proposer) } span { (time(&past.at)) }
                    @if past.withdrawn { span { "withdrawn" } }
                    @if app.home().has_run(&past.run) {
                        span { a href={ (run_link(&past.run)) "?attempt=" (past.attempt) } { "Open the run" } }
                    }
                }
                (reasons(&past.reasons))
            }
            @if !past.diff.is_empty() {
                details.fold id={ (id) "-diff" } { summary { "Show the patch" } (diff::render(&past.diff)) }
            }
        }
    }
}
