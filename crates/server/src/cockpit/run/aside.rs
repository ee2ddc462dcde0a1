//! The narrow column of a run: hypotheses, live previews and the log.

use maud::{Markup, html};
use serde_json::json;

use super::story::Story;
use crate::cockpit::parts::{icon, problem, prose, time};
use crate::previews::{LONGEST_LIFE, Preview};

const LOG_LINES: usize = 200;

pub fn hypotheses(story: &Story) -> Markup {
    html! {
        @if !story.run.hypotheses.is_empty() {
            section #hypotheses aria-labelledby="hypotheses-title" {
                h2 #hypotheses-title { "Where the fault may be" }
                ol.card.guesses {
                    @for guess in &story.run.hypotheses {
                        li {
                            .between {
                                code { (guess.file) ":" (guess.line) }
                                meter value=(format!("{:.2}", guess.score)) aria-label="Score" title=(format!("Score {:.2}, from the {}", guess.score, guess.by)) {}
                            }
                            p.quiet { (prose(&guess.why)) @if guess.by != "evidence" { " From the " (guess.by) "." } }
                        }
                    }
                }
            }
        }
    }
}

pub fn previews(story: &Story, open: &[Preview]) -> Markup {
    let proof = story.run.proof();
    if proof.is_none_or(|proof| proof.sandbox == "none") {
        return html! {};
    }
    let candidate = story.shown.filter(|_| story.attempt().is_some_and(|attempt| attempt.candidate.is_some()));
    let sides = [("baseline", None)].into_iter().chain(candidate.map(|index| ("candidate", Some(index + 1))));
    html! {
        section #previews aria-labelledby="previews-title" {
            h2 #previews-title { "Live previews" }
            .card.inside.stack.tight {
                @for (side, attempt) in sides {
                    @match open.iter().find(|preview| preview.attempt == attempt) {
                        Some(preview) => .between id={ "open-" (side) } {
                            a.button href=(preview.url) target="_blank" rel="noopener noreferrer" { (icon("external")) "Open the " (side) }
                            small.quiet { "ends " (time(&preview.expires_at)) }
                        },
                        None => button id={ "start-" (side) } data-request=(story.request("POST", "previews")) data-body=(json!({ "attempt": attempt })) {
                            (icon("play")) "Start the " (side)
                        },
                    }
                }
                @if !open.is_empty() { button #stop-previews data-request=(story.request("DELETE", "previews")) { "Stop the previews" } }
                (problem())
                small.quiet { "Fresh copies from this run's snapshot, for " (LONGEST_LIFE.as_secs() / 60) " minutes." }
            }
        }
    }
}

pub fn log(story: &Story) -> Markup {
    let skipped = story.log.len().saturating_sub(LOG_LINES);
    html! {
        @if !story.log.is_empty() {
            section #log aria-labelledby="log-title" {
                h2 #log-title { "Activity" }
                ol.card.inside.log { @for line in &story.log[skipped..] { li { (line) } } }
            }
        }
    }
}
