//! An attempt as memory keeps it, and the keys by which it is known again.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Symptom;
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
    pub diff: String,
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

    /// Names are too often `site` or `app` to tell sites apart, and a checkout moves, so it takes two signs.
    pub fn is_of_site(&self, name: &str, other: &Circumstances) -> bool {
        let own = &self.circumstances;
        self.site == name && (own.folder.is_empty() || own.folder == other.folder || own.suite == other.suite)
    }
}

impl Circumstances {
    pub fn of(heading: &Heading, proof: &Proof) -> Self {
        let suite = key(&(&proof.policy, &proof.journeys));
        let choices = (&heading.targets, &heading.allowed_origins, &proof.sandbox, &proof.image, &proof.version);
        Self { folder: key(&heading.folder), situation: key(&(&proof.source, &suite, choices)), suite }
    }
}

/// Of each file that a patch changes, with the hash of its new content.
pub fn patch_key<'a>(files: impl Iterator<Item = (&'a str, Option<String>)>) -> String {
    let files: Vec<_> = files.collect();
    if files.is_empty() { String::new() } else { key(&files) }
}

/// The same for the same changed lines in the same files of a site, wherever in those files they lie.
pub fn fix_key(site: &str, diff: &str) -> String {
    key(&(site, diff.lines().filter(|line| line.starts_with(['+', '-'])).collect::<Vec<_>>()))
}

pub(super) fn key(parts: &impl Serialize) -> String {
    digest(serde_json::to_vec(parts).expect("keys are made of plain data"))[..20].to_owned()
}
