//! A typed value that the baseline keeps in the browser's own storage is still kept there, unless it is now sent.

use sitemend_core::evidence::StepRecord;

use crate::Trials;
use crate::journey_pair::{Entry, JourneyPair, page_before};
use crate::rules::DATA_KEPT;

/// A shorter value may stand in any entry by chance.
const SHORTEST_VALUE: usize = 4;

pub(super) fn examine(trials: &Trials, pair: &JourneyPair) {
    let old_entries = pair.entries(pair.before);
    let is_telling = |entry: &Entry| entry.value.trim().len() >= SHORTEST_VALUE && entry.kind() != "password";
    for entry in pair.entries(pair.after).into_iter().filter(is_telling) {
        let old = old_entries.iter().find(|old| old.step == entry.step);
        let is_sent = pair.submissions(pair.after).iter().any(|sent| entry.is_in(sent.exchange));
        // A script may store only after a pause, by which time a later step has rightly removed the value.
        let shows_it =
            |record: &StepRecord| record.page.as_ref().is_some_and(|page| page.text.contains(entry.value.trim()));
        let is_removed_again = pair.after.iter().rposition(shows_it).is_some_and(|last| {
            let later = &pair.after[last + 1..];
            !later.is_empty() && !later.iter().any(StepRecord::loads_a_page)
        });
        match (old.and_then(|old| key_holding(pair.before, old)), key_holding(pair.after, &entry)) {
            (Some(key), None) if !is_sent && !is_removed_again => {
                let message = format!(
                    "{} enters a value that the browser's storage no longer keeps under \"{key}\".",
                    pair.place(entry.step)
                );
                trials.findings.doubt(DATA_KEPT, message);
            }
            (None, Some(key)) if pair.is_mended() => {
                trials.findings.observed(format!(
                    "\"{}\": what was typed is kept in the browser's storage, under \"{key}\"",
                    pair.journey.name
                ));
            }
            (Some(_), Some(_)) => trials.findings.applies(&[DATA_KEPT]),
            _ => {}
        }
    }
}

/// A choice has no text to be known by, so any change of the storage counts.
pub(super) fn keeps(side: &[StepRecord], entry: &Entry) -> bool {
    let [before, after] = [entry.step, entry.step + 1].map(|step| page_before(side, step).map(|page| &page.storage));
    key_holding(side, entry).is_some() || (entry.is_choice() && before != after)
}

fn key_holding<'a>(side: &'a [StepRecord], entry: &Entry) -> Option<&'a String> {
    let mut stored = side[entry.step..].iter().filter_map(|record| record.page.as_ref()).flat_map(|page| &page.storage);
    stored.find(|(_, value)| value.contains(entry.value.trim())).map(|(key, _)| key)
}
