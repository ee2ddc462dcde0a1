//! Reads the pages that may show what a probe sent.

use std::collections::{BTreeMap, BTreeSet};

use sitemend_judge::journey_pair::{JourneyPair, exchanges};
use sitemend_judge::{Actor, LANDING, Place, Sighting};
use sitemend_web::reply::Reply;
use sitemend_web::request::changes_state;
use sitemend_web::words::{is_destructive, whole_matches};

use super::reply::{lines, markup};

const MOST_OWN_PAGES: usize = 12;
const MOST_OTHERS_PAGES: usize = 16;

/// The paths that the crawls found to be pages.
#[derive(Default)]
pub(in crate::challenge) struct KnownPages {
    pub public: Vec<String>,
    pub members: Vec<String>,
    /// All that the baseline's pages show each visitor, by the name with which they log in.
    pub texts: BTreeMap<Option<String>, String>,
}

/// The pages that these journeys open.
pub(super) fn opened<'a>(pairs: impl Iterator<Item = &'a JourneyPair<'a>>) -> impl Iterator<Item = &'a String> {
    let requests = pairs.flat_map(|pair| exchanges(pair.after));
    requests.filter(|sent| !changes_state(sent) && !sent.is_asset() && sent.status == Some(200)).map(|sent| &sent.path)
}

/// The first few of `paths`, each once.
pub(super) fn places<'a>(viewer: Actor, paths: impl Iterator<Item = &'a String>) -> Vec<Place> {
    let (mut seen, most) = (BTreeSet::new(), if viewer == Actor::User { MOST_OWN_PAGES } else { MOST_OTHERS_PAGES });
    let paths = paths.filter(|path| !is_destructive(path) && seen.insert(*path)).take(most);
    paths.cloned().chain([LANDING.to_owned()]).map(|path| Place { viewer, path }).collect()
}

/// A field, and what of its value to look for.
pub(super) struct Sought {
    pub field: String,
    pub text: String,
    /// It stood nowhere before.
    pub is_marker: bool,
}

/// `before` is the same page before the probe, where no store shows what that did.
pub(super) fn sighting(place: &Place, page: &Reply, before: Option<&Reply>, sought: &[Sought]) -> Sighting {
    let body = page.body.to_lowercase();
    let texts = before.map(|before| (lines(before), lines(page)));
    let is_shown = |sought: &&Sought| {
        let count =
            |lines: &[String]| lines.iter().map(|line| whole_matches(line, &sought.text).count()).sum::<usize>();
        // A login page repeats the address that was asked for, which tells a visitor nothing new.
        let is_echo = place.viewer != Actor::User
            && (place.path == LANDING || place.path.to_lowercase().contains(&sought.text.to_lowercase()))
            && page.first_status / 100 == 3
            && page
                .path
                .split_once('?')
                .is_some_and(|(_, query)| query.to_lowercase().contains(&sought.text.to_lowercase()));
        match &texts {
            _ if is_echo => false,
            _ if sought.is_marker => body.contains(&sought.text.to_lowercase()),
            Some((before, after)) => count(after) > count(before),
            None => false,
        }
    };
    let shows = sought.iter().filter(is_shown).map(|sought| sought.field.clone()).collect();
    let lines = texts.map(|(before, after)| {
        let (before, after) = (tally(&before), tally(&after));
        let gone = before.iter().map(|(line, count)| count.saturating_sub(*after.get(line).unwrap_or(&0)));
        (before.values().sum(), gone.sum())
    });
    Sighting { place: place.clone(), status: page.status, shows, markup: markup(page), lines }
}

/// Lines with digits are left out: counts and times change by themselves.
fn tally(lines: &[String]) -> BTreeMap<&str, usize> {
    let mut counts = BTreeMap::new();
    for line in lines.iter().filter(|line| !line.contains(|c: char| c.is_ascii_digit())) {
        *counts.entry(line.as_str()).or_default() += 1;
    }
    counts
}
