//! Finds the evidence's own strings in the source: in templates, string literals and data files alike.

use std::collections::BTreeMap;

use sitemend_core::evidence::JourneyResult;
use sitemend_core::manifest::file_name;

use super::{Hit, MOST_JOURNEYS};
use crate::Brief;
use crate::prompt::is_telling;
use sitemend_source::{Site, pattern};

const LAST_STEPS: usize = 12;
const MOST_CLUES: usize = 300;

/// Looks for every string of the evidence in one pass. A string counts for less the more files hold it.
pub(super) fn find(site: &Site, brief: &Brief, hits: &mut [Vec<Hit>]) {
    let mut clues = BTreeMap::new();
    let mut add = |clue: &str, weight: f64| {
        if (3..120).contains(&clue.len()) && clues.len() < MOST_CLUES {
            let known: &mut f64 = clues.entry(clue.to_owned()).or_default();
            *known = known.max(weight);
        }
    };
    brief.failed().take(MOST_JOURNEYS).for_each(|journey| clues_of(journey, &mut add));
    pattern!(r"[\w/.-]{5,}").find_iter(brief.goal.unwrap_or_default()).for_each(|word| add(word.as_str(), 1.0));
    let mut longest_first: Vec<String> = clues.keys().map(|clue| regex::escape(clue)).collect();
    longest_first.sort_by_key(|clue| std::cmp::Reverse(clue.len()));
    let Some(any) = regex::Regex::new(&longest_first.join("|")).ok().filter(|_| !clues.is_empty()) else { return };
    let mut places: BTreeMap<&str, BTreeMap<usize, Vec<usize>>> = BTreeMap::new();
    for file in &site.files {
        for found in any.find_iter(file.text) {
            places.entry(found.as_str()).or_default().entry(file.index).or_default().push(found.start());
        }
    }
    for (clue, files) in &places {
        for (file, offsets) in files {
            let weight = clues[*clue] / files.len() as f64 / offsets.len() as f64;
            hits[*file].extend(offsets.iter().take(20).map(|&offset| Hit {
                offset,
                weight,
                why: format!("Holds `{clue}`, which the failure shows."),
            }));
        }
    }
}

fn clues_of(journey: &JourneyResult, add: &mut impl FnMut(&str, f64)) {
    let mut quoted = |text: &str, weight: f64| {
        let names = pattern!(r#"'([^'\n]+)'|"([^"\n]+)"|(\w+) is not |[#.]([A-Za-z][\w-]{3,})"#);
        names.captures_iter(text).take(12).for_each(|found| add(found.extract::<1>().1[0], weight));
    };
    if let Some(failure) = &journey.failure {
        quoted(&failure.waited_for, 3.0);
        quoted(failure.obstacle.as_deref().unwrap_or_default(), 6.0);
        failure.server_log.lines().filter(|line| line.contains("Error")).for_each(|line| quoted(line, 5.0));
    }
    quoted(journey.message.as_deref().unwrap_or_default(), 1.0);
    journey.steps.iter().flat_map(|step| &step.console).for_each(|entry| quoted(&entry.message, 3.0));
    for (age, step) in journey.steps.iter().rev().take(LAST_STEPS).enumerate() {
        let recency = 1.0 / (1.0 + age as f64 / 2.0);
        for exchange in step.exchanges.iter().filter(|exchange| is_telling(exchange)) {
            let weight = recency * if exchange.has_failed() { 6.0 } else { 1.0 };
            add(exchange.path_only(), weight);
            add(file_name(exchange.path_only().trim_end_matches('/')), weight / 2.0);
            exchange.fields.iter().for_each(|(name, _)| add(name, recency));
        }
        if let Some(element) = &step.element {
            add(&element.name, 2.0 * recency);
            let attributes = element.attributes.iter().chain(element.form.iter().flatten());
            let identifying = attributes.filter(|(name, _)| matches!(name.as_str(), "id" | "name" | "href" | "action"));
            identifying.for_each(|(_, value)| add(value, 3.0 * recency));
        }
    }
}
