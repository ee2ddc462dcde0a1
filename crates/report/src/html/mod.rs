//! One self-contained HTML file for a run. It has no script and loads nothing, so it opens offline.

pub mod comparison;
mod grades;
pub mod inquiry;
pub mod journey;
mod memory;
pub mod scan;

use maud::{DOCTYPE, Markup, PreEscaped, html};
use sitemend_core::grade::Score;
use sitemend_core::outcome::{Outcome, Reason};
use sitemend_core::record::{Attempt, Run, Trial};

use crate::wording::{Tone, best_candidate, caveats, meaning, outcome_words, plural, rows, score, seconds};

pub const REPORT_FILE: &str = "report.html";

/// Reads a screenshot by its file name.
pub type Screenshots<'a> = &'a dyn Fn(&str) -> Option<Vec<u8>>;

pub fn render(run: &Run, screenshots: Screenshots) -> String {
    let (heading, best) = (&run.heading, run.best_attempt());
    let candidate = best_candidate(run);
    let best_index = run.ending.as_ref().and_then(|ending| ending.best_attempt);
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'";
                title { (heading.site) ": " (run.outcome()) " · sitemend" }
                style { (PreEscaped(include_str!("report.css"))) }
            }
            body { main {
                (header(run, candidate))
                (scan::render(run))
                @if let Some(attempt) = best { (comparison::render(&attempt.comparison, &|name, alt| journey::embedded(screenshots, name, alt))) }
                @if let Some(attempt) = best { section { h2 { "Patch" } (patch(attempt)) } }
                (inquiry::mission(run))
                (grades::grades(run))
                @for (side, trial) in [("baseline", Some(&run.baseline)), ("candidate", candidate)] {
                    @if let Some(log) = trial.and_then(|trial| trial.start_log.as_ref()) {
                        section { h2 { "The " (side) " did not start" } pre.card { (log) } }
                    }
                }
                @if !run.baseline.journeys.is_empty() {
                    section {
                        h2 { "Journeys" }
                        @for row in rows(&run.baseline, candidate) { (journey::render(row, candidate.is_some(), screenshots)) }
                    }
                }
                (grades::guards(run))
                (hypotheses(run))
                @if run.attempts.len() > 1 {
                    section {
                        h2 { "Other attempts" }
                        @for (index, attempt) in run.attempts.iter().enumerate().filter(|(index, _)| Some(*index) != best_index) {
                            details.card {
                                summary { span.name { "Attempt " (index + 1) " from " (attempt.proposed.proposer) } (badge(attempt.verdict)) }
                                .inside { (reasons(&attempt.reasons)) (patch(attempt)) }
                            }
                        }
                    }
                }
                (memory::render(run))
                (proof(run))
            } }
        }
    };
    page.into_string()
}

fn header(run: &Run, candidate: Option<&Trial>) -> Markup {
    let heading = &run.heading;
    html! {
        header {
            p.quiet { "sitemend " (heading.command) " · " (heading.at) " · run " (heading.run) @if let Some(git) = &heading.git { " · " (git) } }
            h1 { (heading.site) " " span.badge.(Tone::of_run(run).class()) { (crate::wording::standing(run)) } }
            p.lead { (meaning(run)) }
            @if let Some(goal) = &heading.goal { p { "Goal: " (goal) } }
            @if let Some(attempt) = run.best_attempt() { (reasons(&attempt.reasons)) }
            @if let Some(ending) = &run.ending { (reasons(&ending.reasons)) }
            @for caveat in caveats(run).iter().chain(&run.warnings) { p.caveat { (caveat) } }
            dl.figures {
                (scan::figures(run))
                @if heading.command != "scan" { div { dt { @if candidate.is_some() { "Before" } @else { "Passed" } } dd { (score(&run.baseline)) } } }
                @if let Some(candidate) = candidate { div { dt { "After" } dd { (score(candidate)) } } }
                @if !run.grades.is_empty() { div { dt { "Caught" } dd { (Score::of(&run.grades).percent) "%" } } }
                @if !run.attempts.is_empty() { div { dt { "Attempts" } dd { (run.attempts.len()) } } }
                @if let Some(model) = &run.model { div { dt { "Tokens" } dd { (model.input_tokens + model.output_tokens) } } }
                @if let Some(ending) = &run.ending { div { dt { "Time" } dd { (seconds(ending.duration_ms)) } } }
            }
        }
    }
}

pub fn badge(outcome: Outcome) -> Markup {
    html! { span class={ "badge " (Tone::of(outcome).class()) } { (outcome_words(outcome)) } }
}

pub fn reasons(reasons: &[Reason]) -> Markup {
    html! {
        @if !reasons.is_empty() {
            ul.reasons {
                @for reason in reasons {
                    li {
                        (reason.message) " " code.quiet { (reason.rule) @if reason.is_a_difference() { " · id " (reason.id) } }
                        @if let Some(evidence) = &reason.evidence {
                            dl.observed { @for (label, text) in evidence.lines() { dt { (label) } dd { (text) } } }
                        }
                    }
                }
            }
        }
    }
}

fn patch(attempt: &Attempt) -> Markup {
    let proposed = &attempt.proposed;
    let kind = |line: &str| match line.as_bytes() {
        [b'+', b'+', b'+', b' ', ..] | [b'-', b'-', b'-', b' ', ..] | [b'd' | b'@', ..] => "quiet",
        [b'+', ..] => "added",
        [b'-', ..] => "removed",
        _ => "",
    };
    html! {
        p { span.quiet { "From " (proposed.proposer) ". " } (proposed.root_cause) " " (proposed.explanation) }
        (inquiry::plan(proposed))
        @if !proposed.diff.is_empty() {
            pre.card.diff { @for line in proposed.diff.lines() { span class=(kind(line)) { (line) "\n" } } }
        }
        @if !attempt.effects.is_empty() {
            p.quiet { "What the mended actions now do:" }
            ul { @for effect in &attempt.effects { li { (effect) } } }
        }
        @if !attempt.challenges.is_empty() {
            p.quiet { "Put to " (plural(attempt.challenges.len(), "challenge")) ":" }
            ul.challenges {
                @for rule in &attempt.challenges {
                    @let failed = attempt.reasons.iter().any(|reason| reason.rule == *rule);
                    li class={ "badge " (if failed { "bad" } else { "good" }) } {
                        (if failed { "✗ " } else { "✓ " }) (rule.trim_start_matches("challenge.").replace('_', " "))
                    }
                }
            }
        }
    }
}

fn hypotheses(run: &Run) -> Markup {
    html! {
        @if !run.hypotheses.is_empty() {
            section {
                h2 { "Where the fault may be" }
                ol.reasons {
                    @for guess in &run.hypotheses {
                        li { code { (guess.file) ":" (guess.line) } " " (guess.why) " " span.quiet { "From the " (guess.by) "." } }
                    }
                }
            }
        }
    }
}

pub fn proof(run: &Run) -> Markup {
    let Some(proof) = run.proof() else { return html! {} };
    let facts = [
        ("Source", Some(&proof.source)),
        ("Patch", proof.patch.as_ref()),
        ("Settings", Some(&proof.policy)),
        ("Image", proof.image.as_ref()),
        ("Browser", proof.browser.as_ref()),
        ("Sandbox", Some(&proof.sandbox)),
        ("sitemend", Some(&proof.version)),
    ];
    html! {
        section {
            h2 { "Proof" }
            details.card {
                summary { span.name { "What this result is bound to" } }
                dl.facts.inside {
                    @for (label, value) in facts { @if let Some(value) = value { dt { (label) } dd { code { (value) } } } }
                    @if !proof.accepted.is_empty() { dt { "Accepted" } dd { code { (proof.accepted.join(" ")) } } }
                    dt { "Journeys" }
                    dd { @for (path, hash) in &proof.journeys { div { code { (hash) } " " (path) } } }
                }
            }
        }
    }
}
