//! An attempt as memory keeps it, and the keys by which it is known again.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Symptom, shape};
use crate::digest::digest;
use crate::event::{Heading, Proof};
use crate::outcome::{Outcome, Reason};

/// One attempt, already redacted.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PastAttempt {
    pub run: String,
    /// From 1, within its run.
    pub attempt: usize,
    /// RFC 3339.
    pub at: String,
    pub site: String,
    pub proposer: String,
    pub verdict: Outcome,
    /// The names of the journeys that failed before or after the patch.
    #[serde(default)]
    pub journeys: Vec<String>,
    /// What went wrong on the baseline, in words.
    #[serde(default)]
    pub failure: String,
    #[serde(default)]
    pub root_cause: String,
    #[serde(default)]
    pub files: Vec<String>,
    /// The changed lines, with `…` for the words in them that did not change.
    pub diff: String,
    /// The diff with a blank for each word that did not change. A fix is replayed and carried by it.
    #[serde(default)]
    pub shape: String,
    #[serde(default)]
    pub reasons: Vec<Reason>,
    /// The baseline's, each once.
    #[serde(default)]
    pub symptoms: Vec<Symptom>,
    #[serde(default)]
    pub circumstances: Circumstances,
    /// A hash of the files that the patch leaves. Empty if the gate refused it.
    #[serde(default)]
    pub patch: String,
    /// It got further than the baseline, and its run went on from there to a patch that did not fail.
    #[serde(default)]
    pub stepping_stone: bool,
    /// Its site does not share it with other sites.
    #[serde(default)]
    pub private: bool,
    /// It was verified, and `undo` took it back.
    #[serde(default)]
    pub withdrawn: bool,
}

/// Hashes that tell where an attempt was made. They are empty where that is not known.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Circumstances {
    /// Of the site's folder.
    pub folder: String,
    /// Of its settings and journeys.
    pub suite: String,
    /// Of those, the snapshot, and the choices of the run that can change a verdict.
    pub situation: String,
}

impl Default for PastAttempt {
    fn default() -> Self {
        Self {
            run: String::new(),
            attempt: 1,
            at: String::new(),
            site: String::new(),
            proposer: String::new(),
            verdict: Outcome::Inconclusive,
            journeys: Vec::new(),
            failure: String::new(),
            root_cause: String::new(),
            files: Vec::new(),
            diff: String::new(),
            shape: String::new(),
            reasons: Vec::new(),
            symptoms: Vec::new(),
            circumstances: Circumstances::default(),
            patch: String::new(),
            stepping_stone: false,
            private: false,
            withdrawn: false,
        }
    }
}

impl PastAttempt {
    pub fn is_fix(&self) -> bool {
        self.verdict == Outcome::Verified && !self.withdrawn
    }

    /// It ran, and lost. An inconclusive attempt was never judged, and a doubt is for a person to settle.
    pub fn has_failed(&self) -> bool {
        matches!(self.verdict, Outcome::NotFixed | Outcome::Regressed | Outcome::Partial)
    }

    /// Its root cause, or else its symptom.
    pub fn cause(&self) -> String {
        match self.symptoms.first().filter(|_| self.root_cause.is_empty()) {
            Some(symptom) => format!("An earlier repair mended the same symptom ({symptom})."),
            None => self.root_cause.clone(),
        }
    }

    /// It was made on this very snapshot, with these settings and journeys.
    pub fn is_of_situation(&self, here: &Circumstances) -> bool {
        !here.situation.is_empty() && self.circumstances.situation == here.situation
    }

    /// Whether it may be of this site, moved or edited. Two sites can have all this in common.
    pub fn may_be_of_site(&self, name: &str, here: &Circumstances) -> bool {
        let own = &self.circumstances;
        let agree = |own: &String, other: &String| !own.is_empty() && own == other;
        self.is_of_situation(here)
            || self.site == name && (agree(&own.folder, &here.folder) || agree(&own.suite, &here.suite))
    }

    /// Whether it is surely of this site. Names are often `site` or `app`, `init` writes the same settings for many, and
    /// CI checks each out into one folder, so it takes three signs. `fits` says that its patch has its place in the site.
    pub fn is_of_site(&self, name: &str, here: &Circumstances, fits: bool) -> bool {
        let own = &self.circumstances;
        let is_in_place = self.site == name && !own.folder.is_empty() && own.folder == here.folder;
        self.is_of_situation(here) || is_in_place && (own.suite == here.suite || fits)
    }

    /// Schema 2 kept whole diffs and no shapes.
    pub fn fix_key(&self) -> String {
        fix_key(&self.site, if self.shape.is_empty() { &self.diff } else { &self.shape })
    }
}

impl Circumstances {
    pub fn of(heading: &Heading, proof: &Proof) -> Self {
        let suite = key(&(&proof.policy, &proof.journeys));
        let choices = (&heading.targets, &heading.allowed_origins, &proof.sandbox, &proof.image, &proof.version);
        Self { folder: Self::of_folder(&heading.folder), situation: key(&(&proof.source, &suite, choices)), suite }
    }

    /// `folder` is absolute.
    pub fn of_folder(folder: &str) -> String {
        key(&folder)
    }
}

/// Of each file that a patch changes, with the hash of its new content.
pub fn patch_key<'a>(files: impl Iterator<Item = (&'a str, Option<String>)>) -> String {
    let files: Vec<_> = files.collect();
    if files.is_empty() { String::new() } else { key(&files) }
}

/// The same for the same changed lines in the same files of a site, wherever in those files they lie.
pub fn fix_key(site: &str, shape: &str) -> String {
    key(&(site, shape::changes(shape)))
}

pub(super) fn key(parts: &impl Serialize) -> String {
    digest(serde_json::to_vec(parts).expect("keys are made of plain data"))[..20].to_owned()
}
