//! Pieces that several pages use.

use maud::{Markup, html};
use sitemend_report::html::badge;

use crate::status::{RunStatus, State};

pub fn icon(name: &str) -> Markup {
    html! { svg.icon aria-hidden="true" { use href={ "/assets/icons.svg#" (name) } {} } }
}

/// The script rewrites it in the reader's own time.
pub fn time(at: &str) -> Markup {
    html! { time datetime=(at) { (at) } }
}

pub fn link(path: &str, query: &[(&str, &str)]) -> String {
    let filled = query.iter().filter(|(_, value)| !value.is_empty());
    match url::form_urlencoded::Serializer::new(String::new()).extend_pairs(filled).finish() {
        query if query.is_empty() => path.to_owned(),
        query => format!("{path}?{query}"),
    }
}

pub fn run_link(run: &str) -> String {
    format!("/runs/{}", url::form_urlencoded::byte_serialize(run.as_bytes()).collect::<String>())
}

/// Where the script puts the error of a request that a form or button inside the same parent made.
pub fn problem() -> Markup {
    html! { p.problem role="alert" data-keep {} }
}

pub fn empty(symbol: &str, title: &str, body: Markup) -> Markup {
    html! { .card.empty { (icon(symbol)) h2 { (title) } (body) } }
}

pub fn standing(status: &RunStatus) -> Markup {
    let tone = match status.state {
        State::Running => "live",
        State::Held | State::Interrupted => "unsure",
        State::Error => "bad",
        _ => "",
    };
    html! {
        @match status.outcome {
            Some(outcome) => (badge(outcome)),
            None => span class={ "badge " (tone) } { (state_words(status.state)) },
        }
        @if status.applied { " " span.badge.outline { "applied" } }
        @if status.rejected.is_some() { " " span.badge.outline { "turned down" } }
    }
}

pub fn state_words(state: State) -> &'static str {
    match state {
        State::Queued => "queued",
        State::Running => "running",
        State::Held => "needs approval",
        State::Finished => "finished",
        State::Cancelled => "cancelled",
        State::Interrupted => "interrupted",
        State::Error => "could not run",
    }
}

/// Messages are written to follow `error: `.
pub fn sentence(message: &str) -> String {
    let mut letters = message.chars();
    let first = letters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(letters).chain((!message.ends_with(['.', '?', '!'])).then_some('.')).collect()
}

/// Messages put code between backticks.
pub fn prose(text: &str) -> Markup {
    let pieces: Vec<&str> = text.split('`').collect();
    html! {
        @if pieces.len().is_multiple_of(2) { (text) } @else {
            @for (index, piece) in pieces.iter().enumerate() { @if index % 2 == 1 { code { (piece) } } @else { (piece) } }
        }
    }
}
