//! What one side did with one probe.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::effect::{Effect, Typed};
use crate::probe::Place;
use crate::relations::Relations;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub reply: Reply,
    /// `None` if the data was not read.
    pub effect: Option<Effect>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sightings: Vec<Sighting>,
    /// The fields whose markers the site has printed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub logged: Vec<String>,
    /// The status of the page that its mail links to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mailed_link: Option<u16>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub logs_a_password: bool,
    /// The reply holds the token of that link, or its page does when it is asked for without that.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub shows_mailed_token: bool,
    /// Opening that link without its token changes the data.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub link_acts_without_token: bool,
    /// It has printed the error with which the baseline crashed.
    pub logs_the_crash: bool,
    /// The positions among the patch's marks of those that it passed.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub passed: BTreeSet<usize>,
    /// The positions among the patch's refusals of those whose message the reply holds.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub refused_by: BTreeSet<usize>,
    /// Earlier probes had changed the copy.
    pub follows_others: bool,
    pub changes_cookies: bool,
    /// A page on the way offers this actor the item that the probe names.
    pub is_offered: bool,
    /// The form stands on an item's own page, which this actor was shown.
    #[serde(default)]
    pub has_opened_the_item: bool,
}

/// A reply without its tokens, ids and words.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    /// Of the request itself; 0 if there was no answer.
    pub first_status: u16,
    /// Where the redirects, if any, ended.
    pub status: u16,
    pub place: Option<String>,
    /// Its last redirect leads to another site.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub leaves_the_site: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_download: bool,
    /// Which of the texts that the journey expects are there.
    pub marks: Vec<bool>,
    /// A hash of a JSON reply's keys and booleans.
    pub structure: Option<u32>,
    /// Hashes of its lines of text, but for those with a digit or a value that was sent.
    pub lines: BTreeSet<u32>,
    /// A hash of all its text.
    pub text: u32,
    /// It holds a text that was typed.
    pub echoes: bool,
    pub markup: Markup,
}

/// How a page shows the markup that a probe typed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Markup {
    #[default]
    Absent,
    Escaped,
    Raw,
}

/// One page, as one visitor saw it after the probe.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Sighting {
    pub place: Place,
    pub status: u16,
    /// The fields whose values it shows, and did not before.
    pub shows: Vec<String>,
    pub markup: Markup,
    /// How many lines it had before, and how many of those are gone. Counted only where no store shows the effect.
    pub lines: Option<(usize, usize)>,
}

impl Reply {
    /// Apart from their words.
    pub fn is_like(&self, other: &Self) -> bool {
        (self.first_status, self.status, &self.place, &self.marks, self.structure, self.is_download)
            == (other.first_status, other.status, &other.place, &other.marks, other.structure, other.is_download)
    }

    /// Whether another handler's reply is a success too, given this one that is. A handler that works but then
    /// redirects to a dead page has still accepted the request.
    pub fn is_matched_by(&self, other: &Self) -> bool {
        let has_same_sign = self.marks.contains(&true) || (self.place == other.place && self.echoes == other.echoes);
        let is_as_good = other.marks == self.marks
            && has_same_sign
            && other.is_download == self.is_download
            && self.structure.zip(other.structure).is_none_or(|(own, others)| own == others);
        (200..400).contains(&other.first_status)
            && (is_as_good || (other.first_status / 100 == 3 && other.status >= 400))
    }
}

impl Outcome {
    /// It was seen to change the data.
    pub fn stores(&self) -> bool {
        self.effect.as_ref().is_some_and(|effect| !effect.is_empty())
    }

    pub(crate) fn at(&self, place: &Place) -> Option<&Sighting> {
        self.sightings.iter().find(|sighting| sighting.place == *place)
    }

    /// The value is in the data, on a page or in the log.
    pub(crate) fn keeps(&self, typed: &Typed) -> bool {
        self.effect.as_ref().is_some_and(|effect| effect.holds(typed))
            || self.logged.contains(&typed.field)
            || self.sightings.iter().any(|sighting| sighting.shows.contains(&typed.field))
    }

    /// Such as "303 to /bookings; 1 row added to bookings".
    pub(crate) fn describe(&self, typed: &[Typed], relations: &Relations) -> String {
        let reply = match (self.reply.first_status, &self.reply.place) {
            (0, _) => "no answer".to_owned(),
            (status, Some(place)) => format!("{status} to {place}"),
            (status, None) => status.to_string(),
        };
        match &self.effect {
            Some(effect) if effect.is_empty() => format!("{reply}; no change to the data was seen"),
            Some(effect) => format!("{reply}; {}", effect.summary(typed, relations)),
            None => reply,
        }
    }
}
