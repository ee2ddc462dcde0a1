//! An attempt with the terms that list it: its words, and the facets that filters and recall ask for.

use std::collections::BTreeSet;

use sitemend_core::digest::digest;
use sitemend_core::memory::{Kind, PastAttempt};
use sitemend_core::outcome::Outcome as Verdict;
use sitemend_core::redact::Redactor;
use surrealdb::types::{Object, SurrealValue, Value};

use crate::set::Serial;
use crate::store::{Outcome, Trouble, decode, id};
use crate::words::Stems;

const MAX_FILE_FACETS: usize = 1000;

#[derive(Clone)]
pub struct Entry {
    pub past: PastAttempt,
    /// Its time, since 1970.
    pub seconds: i64,
    /// A term a line, each after the digit of its weight. A facet's is 0.
    listed_under: String,
}

pub enum Facet<'a> {
    Site(&'a str),
    Verdict(Verdict),
    Kind(Kind),
    File(&'a str),
    Fingerprint(&'a str),
    Situation(&'a str),
    Private,
}

impl Facet<'_> {
    /// No word holds a colon.
    pub fn term(&self) -> String {
        let (name, value) = match self {
            Self::Site(name) => ("site", name.trim().to_lowercase()),
            Self::Verdict(verdict) => ("verdict", verdict.to_string()),
            Self::Kind(kind) => ("kind", kind.to_string()),
            Self::File(path) => ("file", path.trim().trim_start_matches("./").trim_matches('/').to_lowercase()),
            Self::Fingerprint(hash) => ("fingerprint", (*hash).to_owned()),
            Self::Situation(hash) => ("situation", (*hash).to_owned()),
            Self::Private => ("private", String::new()),
        };
        let is_plain = value.len() <= 100 && !value.contains(['\n', '\r']);
        format!("{name}:{}", if is_plain { value } else { digest(value) })
    }
}

impl Entry {
    /// Oldest first. Nothing is stored but through here, so nothing is stored unscrubbed.
    pub fn all(attempts: Vec<PastAttempt>) -> Outcome<Vec<Self>> {
        let (mut stems, redactor) = (Stems::default(), Redactor::by_syntax());
        let entry = |mut past: PastAttempt| {
            past.scrub(&redactor);
            let words = stems.of_attempt(&past).into_iter();
            let terms = words.chain(facets(&past).into_iter().map(|term| (term, '0')));
            let mut listed_under = String::new();
            for (term, weight) in terms {
                listed_under.push(weight);
                listed_under.extend([&term, "\n"]);
            }
            Ok(Self { seconds: seconds(&past.at)?, past, listed_under })
        };
        let mut entries: Vec<Self> = attempts.into_iter().map(entry).collect::<Outcome<_>>()?;
        entries.sort_by_key(|entry| entry.seconds);
        Ok(entries)
    }

    pub fn from_record(mut record: Object) -> Outcome<Self> {
        record.remove("id");
        let listed_under = record.remove("listed_under").unwrap_or_default().into_t().map_err(Trouble::damage)?;
        let past: PastAttempt = decode(Value::Object(record))?;
        Ok(Self { seconds: seconds(&past.at)?, past, listed_under })
    }

    pub fn to_record(&self, serial: Serial) -> Object {
        let value = serde_json::to_value(&self.past).expect("an attempt is plain data").into_value();
        let mut record = value.into_object().expect("an attempt is an object");
        // That is its fix's to say.
        record.remove("withdrawn");
        record.insert("id", attempt_id(serial));
        record.insert("listed_under", self.listed_under.clone());
        record
    }

    /// With their weights.
    pub fn terms(&self) -> impl Iterator<Item = (&str, u32)> {
        let lines = self.listed_under.split('\n').filter_map(|line| line.split_at_checked(1));
        lines.map(|(weight, term)| (term, u32::from(weight.as_bytes()[0] % b'0')))
    }

    /// 0 for a word that it lacks.
    pub fn weight_of(&self, word: &str) -> u32 {
        let mut places = self.listed_under.match_indices(word).map(|(at, _)| at);
        let bytes = self.listed_under.as_bytes();
        let is_whole =
            |at: &usize| (*at == 1 || *at > 1 && bytes[at - 2] == b'\n') && bytes.get(at + word.len()) == Some(&b'\n');
        places.find(is_whole).map_or(0, |at| u32::from(bytes[at - 1] % b'0'))
    }
}

pub fn attempt_id(serial: Serial) -> Value {
    id("attempt", serial as i64)
}

fn seconds(at: &str) -> Outcome<i64> {
    let time = at.parse::<jiff::Timestamp>().map_err(|_| Trouble::Unavailable(format!("`{at}` is not a time")))?;
    Ok(time.as_second())
}

fn facets(past: &PastAttempt) -> BTreeSet<String> {
    let mut facets = vec![Facet::Site(&past.site), Facet::Verdict(past.verdict)];
    for symptom in &past.symptoms {
        facets.extend([Facet::Kind(symptom.kind), Facet::Fingerprint(&symptom.fingerprint)]);
    }
    let situation = &past.circumstances.situation;
    facets.extend((!situation.is_empty()).then_some(Facet::Situation(situation)));
    facets.extend(past.private.then_some(Facet::Private));
    let parts =
        past.files.iter().flat_map(|path| path.match_indices('/').flat_map(|(at, _)| [&path[..at], &path[at..]]));
    facets.extend(past.files.iter().map(String::as_str).chain(parts).take(MAX_FILE_FACETS).map(Facet::File));
    facets.iter().map(Facet::term).collect()
}
