//! What a patch changes, with pictures of before and after.

use maud::{Markup, html};
use sitemend_core::comparison::Comparison;

use super::reasons;
use crate::comparison::{ACCEPTED, BEHAVIOUR, JOURNEYS, headline, journey_lines};

/// `picture` takes a screenshot's file name and its description.
pub fn render(own: &Comparison, picture: &dyn Fn(&str, &str) -> Markup) -> Markup {
    let mut shown = Vec::new();
    html! {
        @if !own.accepted.is_empty() { section { h2 { (ACCEPTED) } (reasons(&own.accepted)) } }
        @if !own.differences.is_empty() {
            section {
                h2 { (BEHAVIOUR) }
                @for difference in &own.differences {
                    .card.difference {
                        (entry(&headline(difference), &difference.details))
                        @if difference.screenshots.iter().any(Option::is_some) && !shown.contains(&&difference.screenshots) {
                            @let () = shown.push(&difference.screenshots);
                            .pictures {
                                @for (side, name) in ["Before", "After"].into_iter().zip(&difference.screenshots) {
                                    @if let Some(name) = name {
                                        figure { figcaption.quiet { (side) } (picture(name, &format!("{side}: {}", headline(difference)))) }
                                    }
                                }
                            }
                        }
                    }
                }
            }
        }
        @if !own.journey_changes.is_empty() {
            section {
                h2 { (JOURNEYS) }
                @for (headline, details) in own.journey_changes.iter().map(journey_lines) { .card.difference { (entry(&headline, &details)) } }
            }
        }
    }
}

fn entry(headline: &str, details: &[String]) -> Markup {
    html! { b { (headline) } @for detail in details { div.quiet { (detail) } } }
}
