//! What the run has come to, and what a person can do about it now.

use maud::{Markup, html};
use serde_json::json;
use sitemend_core::outcome::{Outcome, Reason};
use sitemend_report::html::reasons;
use sitemend_report::wording::{Tone, caveats, meaning, plural};

use super::story::Story;
use crate::app::App;
use crate::cockpit::parts::{icon, link, problem, run_link, sentence, time};
use crate::status::State;

pub fn render(app: &App, story: &Story) -> Markup {
    let (status, run) = (&story.status, &story.run);
    let held = app.queue.held_attempt(&status.run).filter(|number| story.shown.map(|index| index + 1) == Some(*number));
    let (tone, words) = match (status.state, status.outcome) {
        (_, Some(_)) => (Tone::of_run(run).class(), meaning(run)),
        (State::Queued, _) => match app.queue.ahead_of(&status.run).unwrap_or_default() {
            0 => ("", "This run is next in the queue.".to_owned()),
            ahead => ("", format!("This run waits in the queue, behind {}.", plural(ahead, "other"))),
        },
        (State::Held, _) => {
            ("unsure", "This patch has passed the gate and has not been run. Read it, and decide.".to_owned())
        }
        (State::Cancelled, _) => ("", "This run was cancelled, so it proves nothing.".to_owned()),
        (State::Interrupted, _) => {
            ("unsure", "This run's process was stopped before the end, so it proves nothing.".to_owned())
        }
        (State::Error, _) => {
            ("bad", sentence(status.error.as_ref().map_or("it could not run", |error| &error.message)))
        }
        _ => ("live", sentence(story.log.last().map_or("starting", String::as_str))),
    };
    html! {
        section.card.inside.decision #decision data-tone=(tone) data-announce=(words) aria-label="Standing" {
            .between {
                p.lead { (words) }
                .buttons {
                    @if let Some(attempt) = held { (hold(story, attempt)) }
                    @if status.state.is_live() && app.queue.ticket(&status.run).is_some() {
                        button #cancel data-request=(story.request("POST", "cancel")) { "Cancel the run" }
                    }
                    @if !status.state.is_live() { (choices(story)) }
                    @if differences(story).next().is_some() { button #accept data-opens="acceptance" { "Accept differences" } }
                }
            }
            @if let Some(ending) = &run.ending { (reasons(&ending.reasons)) }
            @if status.applied { p { "The patch is in " code { (status.folder) } "." } }
            @if let Some(rejected) = &status.rejected {
                p { "Turned down " (time(&rejected.at)) @if rejected.reason.is_empty() { "." } @else { ": " (rejected.reason) } }
            }
            @for caveat in caveats(run).iter().chain(&run.warnings) { p.caveat { (icon("alert")) (sentence(caveat)) } }
            (problem())
            @if story.best().is_some() { (rejection(story)) (acceptance(story)) }
        }
    }
}

fn hold(story: &Story, attempt: usize) -> Markup {
    let answer = |approved| json!({ "attempt": attempt, "approved": approved });
    let request = story.request("POST", "approval");
    html! {
        button.primary id={ "run-" (attempt) } data-request=(request) data-body=(answer(true)) { (icon("play")) "Run this patch" }
        button id={ "skip-" (attempt) } data-request=(request) data-body=(answer(false)) { "Skip it" }
    }
}

fn choices(story: &Story) -> Markup {
    let (status, run) = (&story.status, &story.run);
    let is_doubted = run.outcome() == Outcome::NeedsReview && run.best_attempt().is_some();
    let can_apply = status.state == State::Finished && (run.proven_attempt().is_some() || is_doubted);
    html! {
        @if status.applied {
            button #undo data-request=(story.request("POST", "undo")) { (icon("undo")) "Undo" }
        } @else if status.rejected.is_some() {
            button #reconsider data-request=(story.request("DELETE", "reject")) { "Reconsider" }
        } @else if can_apply && story.shown != story.best() {
            // The buttons would act on another patch than the one below.
            a.button href=(run_link(&status.run)) data-in-place { "Show the best patch" }
        } @else if can_apply {
            button.primary[!is_doubted] #apply data-request=(story.request("POST", "apply")) data-body=(json!({ "reviewed": is_doubted })) {
                (icon("check")) @if is_doubted { "Apply despite the doubts" } @else { "Approve and apply" }
            }
            button #reject data-opens="rejection" { "Reject" }
        } @else {
            a.button href=(link("/new", &[("site", &status.folder)])) { "Start another run" }
        }
    }
}

fn differences(story: &Story) -> impl Iterator<Item = &Reason> {
    let reasons = story
        .run
        .best_attempt()
        .filter(|_| story.shown == story.best())
        .into_iter()
        .flat_map(|attempt| &attempt.reasons);
    reasons.filter(|reason| reason.is_a_difference() && story.status.rejected.is_none() && !story.status.applied)
}

fn acceptance(story: &Story) -> Markup {
    html! {
        @if differences(story).next().is_some() {
            dialog #acceptance aria-labelledby="acceptance-title" {
                form.stack data-request=(story.request("POST", "accept")) data-then="open" {
                    h2 #acceptance-title { "Which of these are intended?" }
                    @for reason in differences(story) {
                        label.tick { input type="checkbox" name="ids" value=(reason.id) data-as="item"; span { (reason.message) } }
                    }
                    p.quiet { "The patch is judged again, as a new run whose proof names what you accept." }
                    (problem())
                    .buttons { button.primary { "Accept and judge again" } button formmethod="dialog" { "Close" } }
                }
            }
        }
    }
}

fn rejection(story: &Story) -> Markup {
    html! {
        dialog #rejection aria-labelledby="rejection-title" {
            form.stack data-request=(story.request("POST", "reject")) {
                h2 #rejection-title { "Reject this patch?" }
                label.field { span { "Reason " span.quiet { "(optional)" } } textarea name="reason" rows="3" {} }
                p.quiet { "The verdict stays as it is. The patch is not applied, published or proposed again until you reconsider." }
                (problem())
                .buttons { button.primary { "Reject the patch" } button formmethod="dialog" { "Keep it" } }
            }
        }
    }
}
