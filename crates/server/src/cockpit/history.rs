//! The list of runs, with its filters.

use maud::{Markup, html};
use serde::Serialize;
use serde_json::json;
use sitemend_core::input::shorten;
use sitemend_core::outcome::Outcome;
use sitemend_report::wording::{outcome_words, seconds};

use super::parts::{empty, icon, link, problem, run_link, standing, state_words, time};
use crate::app::App;
use crate::listing::RunFilter;
use crate::problem::Problem;
use crate::status::{RunStatus, State};

const COMMANDS: [&str; 4] = ["repair", "verify", "test", "scan"];
const STATES: [State; 7] =
    [State::Queued, State::Running, State::Held, State::Finished, State::Cancelled, State::Interrupted, State::Error];
const OUTCOMES: [Outcome; 11] = [
    Outcome::Verified,
    Outcome::NeedsReview,
    Outcome::Partial,
    Outcome::NotFixed,
    Outcome::Regressed,
    Outcome::Rejected,
    Outcome::NoRegression,
    Outcome::NothingToRepair,
    Outcome::Passed,
    Outcome::Failed,
    Outcome::Inconclusive,
];

pub fn render(app: &App, filter: &RunFilter) -> Result<Markup, Problem> {
    let page = app.list(filter)?;
    let (q, site, command) = (word(&filter.q), word(&filter.site), word(&filter.command));
    let (state, outcome) = (word(&filter.state), word(&filter.outcome));
    let chosen = [("q", &*q), ("site", &site), ("command", &command), ("state", &state), ("outcome", &outcome)];
    let is_filtered = chosen.iter().any(|(_, value)| !value.is_empty());
    let is_first_visit = page.runs.is_empty() && !is_filtered && filter.before.is_none();
    let mut sites: Vec<String> =
        app.recent_runs()?.into_iter().map(|run| run.site).chain(filter.site.clone()).collect();
    sites.sort();
    sites.dedup();
    let held = app.queue.tickets().into_iter().filter(|ticket| ticket.state == State::Held);
    Ok(html! {
        .page data-title="Runs" data-poll="2" {
            .title {
                div { h1 { "Runs" } p.quiet { "From the cockpit, the API and the command line, newest first." } }
                a.button.primary href="/new" { (icon("plus")) "New run" }
            }
            #held {
                @for ticket in held {
                    p.notice.unsure { "A patch for " b { (ticket.site) } " waits for approval. " a href=(run_link(&ticket.run)) { "Review it" } }
                }
            }
            @if is_first_visit { (welcome()) } @else {
                form.filters #filters role="search" data-search {
                    label.search { span.unseen { "Search runs" } (icon("search")) input type="search" name="q" value=(q) placeholder="Search by site, goal or id"; }
                    (choice("site", "Site", &site, sites.iter().map(|site| (site.clone(), site.clone()))))
                    (choice("command", "Command", &command, COMMANDS.map(|name| (name.to_owned(), name.to_owned()))))
                    (choice("outcome", "Outcome", &outcome, OUTCOMES.map(|each| (word(&each), outcome_words(each)))))
                    (choice("state", "State", &state, STATES.map(|each| (word(&each), state_words(each).to_owned()))))
                }
                #results data-announce=[is_filtered.then(|| format!("{} shown", page.runs.len()))] {
                    @if page.runs.is_empty() {
                        (empty("search", "No run fits these filters", html! { .buttons { a.button href="/" { "Clear the filters" } } }))
                    } @else { (table(&page.runs)) }
                    nav.buttons.pages aria-label="Pages" {
                        @if filter.before.is_some() { a.button href=(link("/", &chosen)) { "Newest" } }
                        @if let Some(next) = &page.next { a.button href=(link("/", &[&chosen[..], &[("before", next)]].concat())) { "Older" } }
                    }
                }
            }
        }
    })
}

/// A filter's value as the query spells it.
fn word(value: &impl Serialize) -> String {
    json!(value).as_str().unwrap_or_default().to_owned()
}

fn choice(name: &str, label: &str, chosen: &str, options: impl IntoIterator<Item = (String, String)>) -> Markup {
    html! {
        select name=(name) aria-label=(label) {
            option value="" { "Any " (label.to_lowercase()) }
            @for (value, text) in options { option value=(value) selected[value == chosen] { (text) } }
        }
    }
}

fn table(runs: &[RunStatus]) -> Markup {
    html! {
        table.card.list.runs {
            thead { tr { th { "Site" } th { "Result" } th { "Command" } th { "Started" } th.number { "Took" } } }
            tbody {
                @for run in runs {
                    tr id={ "run-" (run.run) } {
                        th scope="row" {
                            a.whole href=(run_link(&run.run)) { (run.site) }
                            .quiet.detail {
                                @match &run.goal { Some(goal) => (shorten(goal, 110)), None => code { (run.run) } }
                            }
                        }
                        td { (standing(run)) }
                        td.quiet { (run.command) }
                        td.quiet { (time(&run.at)) }
                        td.quiet.number { (run.duration_ms.map(seconds).unwrap_or_default()) }
                    }
                }
            }
        }
    }
}

fn welcome() -> Markup {
    let demo = json!({ "sample": "contact", "faults": ["dead-button"] });
    empty(
        "wrench",
        "No runs yet",
        html! {
            p.quiet {
                "sitemend reproduces a broken form or link in a real browser, finds a patch and proves it on a fresh copy. "
                "Runs that you start in a terminal appear here too."
            }
            .buttons {
                button.primary data-request="POST /api/runs" data-body=(demo) data-then="open" { "Repair a broken sample" }
                a.button href="/new" { "Use my own site" }
            }
            (problem())
        },
    )
}
