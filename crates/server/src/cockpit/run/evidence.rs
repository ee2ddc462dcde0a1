//! The journeys before and after: screenshots side by side, what went wrong, and every step.

use maud::{Markup, html};
use sitemend_core::event::StoredJourney;
use sitemend_core::evidence::Status;
use sitemend_report::html::journey::{badge, ending, steps};
use sitemend_report::wording::{Row, rows};

use super::story::Story;

pub fn render(story: &Story) -> Markup {
    let baseline = &story.run.baseline;
    let candidate = story.attempt().and_then(|attempt| attempt.candidate.as_ref());
    let mut journeys = rows(baseline, candidate);
    journeys.sort_by_key(|(_, before, after)| !is_notable(&[*before, *after]));
    html! {
        @for (side, trial) in [("baseline", Some(baseline)), ("candidate", candidate)] {
            @if let Some(log) = trial.and_then(|trial| trial.start_log.as_ref()) {
                section id={ (side) "-log" } {
                    h2 { "The " (side) " did not start" }
                    pre.card.inside tabindex="0" { @if log.is_empty() { "It printed nothing." } @else { (log) } }
                }
            }
        }
        @if !journeys.is_empty() {
            section #journeys aria-labelledby="journeys-title" {
                h2 #journeys-title { @if candidate.is_some() { "Before and after" } @else { "Journeys" } }
                .card { @for row in journeys { (journey(story, row, candidate.is_some())) } }
            }
        }
        @if !story.run.heading.generated.is_empty() && story.run.reproductions.is_empty() {
            section #generated {
                h2 { "Generated journeys" }
                .card {
                    @for generated in &story.run.heading.generated {
                        details.fold { summary { (generated.journeys.join(", ")) } pre.inside { (generated.yaml) } }
                    }
                }
            }
        }
    }
}

fn is_notable(sides: &[Option<&StoredJourney>]) -> bool {
    sides.iter().flatten().any(|side| side.result.status != Status::Passed)
}

fn journey(story: &Story, (name, before, after): Row, has_candidate: bool) -> Markup {
    let sides = if has_candidate { vec![before, after] } else { vec![before] };
    let picture = |name: &str, alt: &str| picture(story, name, alt);
    let is_notable = is_notable(&sides);
    let id = format!("journey-{}-{is_notable}", &sitemend_core::digest::digest(name)[..12]);
    html! {
        details.fold.journey id=(id) open[is_notable] {
            summary {
                span.name { (name) }
                @for (index, side) in sides.iter().enumerate() { @if index > 0 { span.quiet aria-label="then" { "→" } } (badge(*side)) }
            }
            @if is_notable {
                @let present = || sides.iter().zip(["Before", "After"]).filter_map(|(side, title)| Some(((*side)?, has_candidate.then_some(title))));
                @let failed = || present().filter(|(side, _)| side.result.status != Status::Passed);
                .inside.sides {
                    @for (side, title) in present() { (last_seen(story, side, title)) }
                    @for (side, title) in failed() { (failure(story, side, title.filter(|title| *title == "After" || failed().count() > 1))) }
                }
                details.fold.nested id={ (id) "-steps" } { summary { "Step by step" } .scrolls tabindex="0" { (steps(&sides, &picture)) } }
            } @else { .scrolls tabindex="0" { (steps(&sides, &picture)) } }
        }
    }
}

fn last_seen(story: &Story, side: &StoredJourney, title: Option<&str>) -> Markup {
    let result = &side.result;
    let verb = if result.status == Status::Passed { "ends at" } else { "stops at" };
    let (Some(step), Some((_, name))) = (result.steps.last(), side.screenshots.last()) else { return html! {} };
    html! {
        figure {
            figcaption { b { (title.unwrap_or("It")) } " " span.quiet { (verb) " step " (result.steps.len()) ", " (step.summary) } }
            (picture(story, name, &format!("{}: where “{}” ended", title.unwrap_or("The page"), result.name)))
        }
    }
}

fn failure(story: &Story, side: &StoredJourney, title: Option<&str>) -> Markup {
    html! {
        .stack.tight.failure {
            @if let Some(title) = title { b { (title) } }
            (ending(side))
            @if let Some(name) = &side.page_source {
                div { button.small data-download=(story.api(&format!("evidence/{name}"))) { "Download the page's source" } }
            }
        }
    }
}

/// An `img` cannot send the token, so the script fetches it.
pub fn picture(story: &Story, name: &str, alt: &str) -> Markup {
    html! { button.shot type="button" data-zoom { img data-src=(story.api(&format!("evidence/{name}"))) alt=(alt); } }
}
