//! What a patch changes, and what was accepted.

use console::style;
use sitemend_core::record::Run;

use super::safe;
use super::summary::reasons;
use crate::comparison::{self, ACCEPTED, BEHAVIOUR, JOURNEYS, headline, journey_lines};

const MOST_ENTRIES: usize = 20;

pub(super) fn sections(run: &Run) -> Vec<String> {
    let Some(own) = comparison::of(run) else { return Vec::new() };
    let differences = own.differences.iter().map(|difference| (headline(difference), difference.details.clone()));
    let accepted = if own.accepted.is_empty() {
        String::new()
    } else {
        format!("{}\n{}", title(ACCEPTED), reasons(own.accepted.iter()))
    };
    vec![
        list(BEHAVIOUR, differences.collect()),
        list(JOURNEYS, own.journey_changes.iter().map(journey_lines).collect()),
        accepted,
    ]
}

fn title(words: &str) -> String {
    style(format!("{words}:")).bold().to_string()
}

fn list(heading: &str, entries: Vec<(String, Vec<String>)>) -> String {
    if entries.is_empty() {
        return String::new();
    }
    let entry = |(headline, details): &(String, Vec<String>)| {
        let details: String = details.iter().map(|detail| format!("      {}\n", style(safe(detail)).dim())).collect();
        format!("  {}\n{details}", safe(headline))
    };
    let more = entries
        .len()
        .checked_sub(MOST_ENTRIES)
        .filter(|more| *more > 0)
        .map(|more| format!("  The report has {more} more.\n"));
    format!(
        "{}\n{}{}",
        title(heading),
        entries.iter().take(MOST_ENTRIES).map(entry).collect::<String>(),
        more.unwrap_or_default()
    )
}
