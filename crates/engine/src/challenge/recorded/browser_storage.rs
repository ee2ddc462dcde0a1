//! What a page keeps in the browser's own storage.

use sitemend_core::evidence::StepRecord;
use sitemend_judge::rules::DATA_KEPT;

use crate::challenge::Case;
use crate::challenge::story::{Entry, Story};

/// A shorter value may stand in any entry by chance.
const SHORTEST_VALUE: usize = 4;

pub(super) fn examine(case: &Case, story: &Story) {
    let old_entries = story.entries(story.before);
    let is_telling = |entry: &Entry| entry.value.trim().len() >= SHORTEST_VALUE && entry.kind() != "password";
    for entry in story.entries(story.after).into_iter().filter(is_telling) {
        let old = old_entries.iter().find(|old| old.step == entry.step);
        let is_sent = story.submissions(story.after).iter().any(|sent| entry.is_in(sent.exchange));
        match (old.and_then(|old| key_holding(story.before, old)), key_holding(story.after, &entry)) {
            (Some(key), None) if !is_sent => {
                let message = format!(
                    "{} enters a value that the browser's storage no longer keeps under \"{key}\".",
                    story.place(entry.step)
                );
                case.findings.doubt(DATA_KEPT, message);
            }
            (None, Some(key)) if story.is_mended() => {
                case.findings.observed(format!(
                    "\"{}\": what was typed is kept in the browser's storage, under \"{key}\"",
                    story.journey.name
                ));
            }
            (Some(_), Some(_)) => case.findings.applies(&[DATA_KEPT]),
            _ => {}
        }
    }
}

fn key_holding<'a>(side: &'a [StepRecord], entry: &Entry) -> Option<&'a String> {
    let mut stored = side[entry.step..].iter().filter_map(|record| record.page.as_ref()).flat_map(|page| &page.storage);
    stored.find(|(_, value)| value.contains(entry.value.trim())).map(|(key, _)| key)
}
