//! One run's page, live or finished.

mod aside;
mod decision;
mod evidence;
mod patch;
mod stages;
mod story;

use maud::{Markup, html};
use serde::Deserialize;
use sitemend_report::html::{comparison, inquiry, proof, scan};
use sitemend_report::wording::{self, outcome_words, seconds};

use self::story::Story;
use super::parts::{icon, link, standing, state_words, time};
use crate::app::App;
use crate::problem::Problem;
use crate::status::State;

#[derive(Deserialize)]
pub struct Wish {
    /// From 1.
    attempt: Option<usize>,
}

pub fn render(app: &App, id: &str, wish: &Wish, host: &str) -> Result<Markup, Problem> {
    let story = Story::read(app, id, wish.attempt)?;
    let status = &story.status;
    let standing_words =
        status.outcome.map_or_else(|| state_words(status.state).to_owned(), |_| wording::standing(&story.run));
    let is_qualified = status.outcome.is_some_and(|outcome| outcome_words(outcome) != standing_words);
    Ok(html! {
        .page data-title={ (status.site) ": " (standing_words) } data-poll="5" data-follow=[status.state.is_live().then(|| story.api("events"))] {
            .title {
                div {
                    h1 { (status.site) " " @if is_qualified { span.badge.unsure { (standing_words) } } @else { (standing(status)) } }
                    p.quiet.meta {
                        span { (status.command) }
                        span { (time(&status.at)) }
                        @if let Some(duration) = status.duration_ms { span { "took " (seconds(duration)) } }
                        @if let Some(git) = &story.run.heading.git { span { (git) } }
                        span { code { (status.run) } }
                        span { code { (status.folder) } }
                    }
                }
                @if status.state == State::Finished {
                    .buttons {
                        a.button.small href=(link("/checkpoints", &[("site", &status.folder)])) { (icon("flag")) "Site history" }
                        button.small data-download=(story.api("report")) { (icon("download")) "Report" }
                    }
                }
            }
            @if let Some(goal) = &status.goal { blockquote.goal #goal { (goal) } }
            (stages::render(&story))
            (decision::render(app, &story))
            .columns #columns {
                .stack.loose {
                    (patch::render(&story))
                    @if let Some(attempt) = story.attempt() {
                        .borrowed #comparison { (comparison::render(&attempt.comparison, &|name, alt| evidence::picture(&story, name, alt))) }
                    }
                    (evidence::render(&story))
                    .borrowed #scan { (scan::render(&story.run)) }
                    .borrowed #mission { (inquiry::mission(&story.run)) }
                    .borrowed #proof { (proof(&story.run)) }
                }
                aside.stack.loose {
                    (aside::previews(&story, &app.previews.of(id, host)))
                    (aside::hypotheses(&story))
                    (aside::log(&story))
                }
            }
        }
    })
}
