//! Which pages and journeys an alert concerns, going by what the journeys really requested.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sitemend_core::address::path_of;
use sitemend_core::evidence::{JourneyResult, Status};
use sitemend_core::record::Run;
use sitemend_report::wording::{notable_exchanges, recent_steps};

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Impact {
    /// The alert's own pages, and those on which `failing` went wrong.
    pub pages: Vec<String>,
    /// Every journey that visits one of `pages`, and those in `failing`.
    pub journeys: Vec<String>,
    /// The failing journeys that visit the alert's pages. For an alert that names none, all that fail.
    pub failing: Vec<String>,
    /// The alert's pages that no failing journey visits. A repair may leave them as they are.
    pub unreproduced_pages: Vec<String>,
}

impl Impact {
    pub fn assess(alerted: &[String], run: &Run) -> Self {
        let results = || run.baseline.results();
        let visits_any = |result: &JourneyResult, pages: &[String]| pages.iter().any(|page| visits(result, page));
        let mut failing: Vec<&JourneyResult> = results().filter(|result| result.status == Status::Failed).collect();
        // A model's journey was written from the alert itself.
        let is_models = |result: &JourneyResult| {
            let is_generated = |file: &String| run.heading.generated.iter().any(|generated| generated.file == *file);
            !run.reproductions.is_empty() && result.steps.iter().any(|step| is_generated(&step.location.file))
        };
        failing.retain(|result| alerted.is_empty() || visits_any(result, alerted) || is_models(result));
        let pages: BTreeSet<String> =
            failing.iter().flat_map(|result| scene(result)).chain(alerted.iter().cloned()).collect();
        let pages: Vec<String> = pages.into_iter().collect();
        let names: BTreeSet<&String> = failing.iter().map(|result| &result.name).collect();
        let affected = results().filter(|result| names.contains(&result.name) || visits_any(result, &pages));
        Self {
            journeys: affected.map(|result| result.name.clone()).collect(),
            failing: failing.iter().map(|result| result.name.clone()).collect(),
            unreproduced_pages: alerted
                .iter()
                .filter(|page| !failing.iter().any(|result| visits(result, page)))
                .cloned()
                .collect(),
            pages,
        }
    }
}

/// Where a journey ended, and the requests that failed just before.
fn scene(result: &JourneyResult) -> impl Iterator<Item = String> {
    let ended = result.steps.last().and_then(|step| step.page.as_ref()).map(|page| page.url.as_str());
    let failed = notable_exchanges(recent_steps(result)).filter(|exchange| exchange.has_failed());
    ended
        .into_iter()
        .chain(failed.map(|exchange| exchange.path.as_str()))
        .filter(|url| url.starts_with('/'))
        .map(|url| path_of(url).to_owned())
}

fn visits(result: &JourneyResult, page: &str) -> bool {
    result.steps.iter().any(|step| {
        // A single-page app changes pages with no request.
        let shown = step.element.iter().map(|element| &element.page).chain(step.page.iter().map(|page| &page.url));
        step.exchanges.iter().map(|exchange| &exchange.path).chain(shown).any(|url| is_same_page(page, path_of(url)))
    })
}

/// Production's ids are not the copy's, and Sentry may name a route: `/notes/81` and `/notes/:id` are `/notes/1`.
fn is_same_page(alerted: &str, visited: &str) -> bool {
    let is_id = |part: &str| {
        part.contains(|c: char| c.is_ascii_digit()) && part.chars().all(|c| c.is_ascii_hexdigit() || c == '-')
    };
    let is_placeholder = |part: &str| [":", "[", "%7B", "%3C"].iter().any(|start| part.starts_with(start));
    let [alerted, visited] =
        [alerted, visited].map(|path| path.split('/').filter(|part| !part.is_empty()).collect::<Vec<_>>());
    alerted.len() == visited.len()
        && alerted.iter().zip(&visited).all(|(a, b)| a == b || is_placeholder(a) || (is_id(a) && is_id(b)))
}

#[cfg(test)]
mod tests {
    use super::is_same_page;

    #[test]
    fn ids_and_placeholders_stand_for_one_another() {
        assert!(
            ["/notes/81/", "/notes/:id", "/notes/%7Bid%7D"].iter().all(|alerted| is_same_page(alerted, "/notes/1"))
        );
        assert!(!["/notes", "/notes/new", "/users/1", "/"].iter().any(|alerted| is_same_page(alerted, "/notes/1")));
    }
}
