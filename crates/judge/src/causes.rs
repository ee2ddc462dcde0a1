//! One cause shows on many pages and to several checks. This makes one finding of it.

use std::collections::{BTreeMap, BTreeSet};

use sitemend_core::comparison::places;
use sitemend_core::outcome::Reason;
use sitemend_core::verdict::{Finding, Weight};
use sitemend_web::words::{route, steady_path};

use crate::rules::Rule;

/// Stands in a sighting's message for the pages on which it was made.
pub const PAGE: char = '\u{f8ff}';

/// Something that the site no longer has.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Loss {
    Page(String),
    /// By its bare name, as the next two are.
    Link(String),
    Button(String),
    /// A link or a button.
    Control(String),
    Field(String),
}

/// A finding on one page.
pub struct Sighting {
    pub weight: Weight,
    pub rule: Rule,
    pub page: String,
    /// It holds [`PAGE`].
    pub message: String,
    /// Sightings with one message are one finding, unless this differs.
    pub group: String,
    /// It holds wherever it could, so the finding's id need not rest on the pages.
    pub is_everywhere: bool,
    pub explains: Vec<Loss>,
    /// It is left out if another explains any of these.
    pub follows_from: Vec<Loss>,
}

impl Sighting {
    pub fn doubt(rule: Rule, page: &str, message: String) -> Self {
        let (explains, follows_from) = Default::default();
        Self {
            weight: Weight::Doubt,
            rule,
            page: page.to_owned(),
            message,
            group: String::new(),
            is_everywhere: false,
            explains,
            follows_from,
        }
    }
}

pub fn findings(sightings: &[Sighting]) -> Vec<(Rule, Finding)> {
    let explained: BTreeSet<&Loss> = sightings.iter().flat_map(|own| &own.explains).collect();
    let mut groups = BTreeMap::<_, Vec<&Sighting>>::new();
    for own in sightings.iter().filter(|own| own.follows_from.iter().all(|loss| !explained.contains(loss))) {
        groups.entry((own.rule, own.weight, &own.message, &own.group)).or_default().push(own);
    }
    let finding = |((rule, weight, message, group), all): ((Rule, Weight, &String, &String), Vec<&Sighting>)| {
        let pages: BTreeSet<String> = all.iter().map(|own| shown(&own.page)).collect();
        let routes: BTreeSet<String> = all.iter().map(|own| route(&own.page)).collect();
        let extent = if all.iter().all(|own| own.is_everywhere) { String::new() } else { format!("{routes:?}") };
        let reason =
            Reason::new(rule.0, message.replace(PAGE, &places(&pages))).about(&format!("{message} {group} {extent}"));
        (rule, Finding { weight, reason })
    };
    groups.into_iter().map(finding).collect()
}

/// The same in every run.
pub fn shown(path: &str) -> String {
    let query = &path[path.find('?').unwrap_or(path.len())..];
    steady_path(path) + &sitemend_core::outcome::without_made_up_parts(query)
}
