//! The attempt that is shown: its claim, what the gate and the challenges found, its diff, and its editor.

use maud::{Markup, html};
use sitemend_core::outcome::Reason;
use sitemend_core::record::Attempt;
use sitemend_report::html::{badge, inquiry, reasons};
use sitemend_report::wording::plural;

use super::story::Story;
use crate::cockpit::diff;
use crate::cockpit::parts::{icon, problem, prose, run_link};
use crate::status::State;

pub fn render(story: &Story) -> Markup {
    let (Some(attempt), Some(index)) = (story.attempt(), story.shown) else { return html! {} };
    let proposed = &attempt.proposed;
    html! {
        section #patch aria-labelledby="patch-title" {
            .between {
                h2 #patch-title { "Patch" }
                @if !proposed.diff.is_empty() {
                    button.small data-download={ (story.api("patch")) "?attempt=" (index + 1) } { (icon("download")) "Download the patch" }
                }
            }
            @if story.run.attempts.len() > 1 && story.status.state != State::Held { (attempts(story)) }
            .card id={ "attempt-" (index + 1) } {
                .inside.stack.tight {
                    @if !proposed.root_cause.is_empty() { p.lead { (prose(&proposed.root_cause)) } }
                    p.quiet { (prose(&proposed.explanation)) " Attempt " (index + 1) ", from " (proposed.proposer) "." }
                    (inquiry::plan(proposed))
                }
                (findings(story, attempt))
                (diff::render(&proposed.diff))
                @if story.status.state == State::Finished && !proposed.diff.is_empty() { (editor(story, attempt)) }
            }
        }
    }
}

pub fn gate_findings(attempt: &Attempt) -> Vec<Reason> {
    attempt.reasons.iter().filter(|reason| reason.rule.starts_with("gate.")).cloned().collect()
}

pub fn challenge_findings(attempt: &Attempt) -> Vec<Reason> {
    attempt.reasons.iter().filter(|reason| reason.rule.starts_with("challenge.")).cloned().collect()
}

fn attempts(story: &Story) -> Markup {
    html! {
        nav.attempts aria-label="Attempts" {
            @for (index, attempt) in story.run.attempts.iter().enumerate() {
                a href={ (run_link(&story.status.run)) "?attempt=" (index + 1) } data-in-place aria-current=[(story.shown == Some(index)).then_some("true")] {
                    span.unseen { "Attempt " } b { (index + 1) } " " (attempt.proposed.proposer) " "
                    @if index < story.judged { (badge(attempt.verdict)) } @else { span.badge { "not judged" } }
                }
            }
        }
    }
}

fn findings(story: &Story, attempt: &Attempt) -> Markup {
    let (gate, challenged) = (gate_findings(attempt), challenge_findings(attempt));
    let others: Vec<Reason> = attempt
        .reasons
        .iter()
        .filter(|reason| !gate.contains(reason) && !challenged.contains(reason))
        .cloned()
        .collect();
    let changes = attempt.proposed.changes.len();
    html! {
        dl.findings {
            @if !challenged.is_empty() { dt { "Findings" } dd { (reasons(&challenged)) } }
            @if changes > 0 || !gate.is_empty() {
                dt { "Gate" }
                dd {
                    @if changes == 0 { "Refused, so it never ran." } @else {
                        "Let a change to " (plural(changes, "file")) " through"
                        @if !gate.is_empty() { ", with doubts." } @else if attempt.challenges.is_empty() { "." } @else { ", with no doubts." }
                    }
                    (reasons(&gate))
                }
            }
            @if !others.is_empty() { dt { "Verdict" } dd { (reasons(&others)) } }
            @if !attempt.effects.is_empty() {
                dt { "Now does" }
                dd { @for effect in &attempt.effects { div { (effect) } } }
            }
            @if story.is_judged() && attempt.candidate.is_some() {
                dt { "Challenges" }
                dd {
                    @if attempt.challenges.is_empty() && challenged.is_empty() { span.quiet { "It was put to none." } }
                    ul.chips {
                        @for rule in &attempt.challenges {
                            @let failed = attempt.reasons.iter().any(|reason| reason.rule == *rule);
                            li.failed[failed] {
                                (icon(if failed { "cross" } else { "check" }))
                                (rule.trim_start_matches("challenge.").replace('_', " "))
                                span.unseen { @if failed { ": found something" } @else { ": passed" } }
                            }
                        }
                    }
                }
            }
        }
    }
}

fn editor(story: &Story, attempt: &Attempt) -> Markup {
    let diff = &attempt.proposed.diff;
    html! {
        details.fold #editor {
            summary { "Edit the patch" }
            form.inside.stack data-request=(story.request("POST", "verify")) data-then="open" {
                label.field {
                    span { "Unified diff" }
                    textarea.code name="patch" rows=((diff.lines().count() + 2).min(28)) required spellcheck="false" wrap="off" { (diff) }
                    small.quiet { "Change, add or remove the lines that start with +. The numbers after @@ need not be right." }
                }
                (problem())
                .buttons {
                    button.primary { "Verify again" }
                    span.quiet { "As a new run, on this run's snapshot and journeys." }
                }
            }
        }
    }
}
