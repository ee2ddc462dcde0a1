//! What a patch changes, and what was accepted.

use sitemend_core::input::shorten;
use sitemend_core::record::Run;

use super::escape::{code, prose};
use super::evidence::more;
use crate::comparison::{self, ACCEPTED, BEHAVIOUR, JOURNEYS, headline, journey_lines};

const MOST_ENTRIES: usize = 30;
const LONGEST_LINE: usize = 300;

pub fn render(run: &Run) -> String {
    let Some(own) = comparison::of(run) else { return String::new() };
    let accepted = own.accepted.iter().map(|reason| (format!("{} (id {})", reason.message, reason.id), Vec::new()));
    let differences = own.differences.iter().map(|difference| (headline(difference), difference.details.clone()));
    let lists = [
        list(ACCEPTED, accepted.collect()),
        list(BEHAVIOUR, differences.collect()),
        list(JOURNEYS, own.journey_changes.iter().map(journey_lines).collect()),
    ];
    lists.into_iter().flatten().collect::<Vec<_>>().join("\n")
}

pub fn how_to_accept(run: &Run) -> String {
    let ids: Vec<&str> = comparison::acceptable(run).iter().map(|reason| reason.id.as_str()).collect();
    if ids.is_empty() {
        return String::new();
    }
    let (comment, flag) = (code(&format!("/sitemend accept {}", ids.join(" "))), code("--accept"));
    format!(
        "If all this is intended, somebody with write access can comment {comment} and run the check again. Elsewhere, give each id to {flag}.\n"
    )
}

fn list(heading: &str, entries: Vec<(String, Vec<String>)>) -> Option<String> {
    let line = |text: &str| prose(&shorten(text, LONGEST_LINE));
    let entry = |(headline, details): &(String, Vec<String>)| {
        format!(
            "- {}\n{}",
            line(headline),
            details.iter().map(|detail| format!("  - {}\n", line(detail))).collect::<String>()
        )
    };
    let listed: String = entries.iter().take(MOST_ENTRIES).map(entry).collect();
    (!entries.is_empty()).then(|| format!("### {heading}\n\n{listed}{}", more("- ", entries.len(), MOST_ENTRIES)))
}
