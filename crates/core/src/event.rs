//! What happens during a run. The journal stores these, and every output is folded from them.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::bisection::Bisection;
use crate::comparison::{Comparison, EarlierVersion};
use crate::evidence::JourneyResult;
use crate::grade::{Grade, Guard};
use crate::hypothesis::Hypothesis;
use crate::memory::{Advice, Skipped};
use crate::mission::Reproduction;
use crate::outcome::{Outcome, Reason};
use crate::scan::Scan;

/// The version of the journal and of every JSON document.
pub const FORMAT: u32 = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    RunStarted(Heading),
    /// What the run is busy with.
    Progress {
        message: String,
    },
    Warning {
        message: String,
    },
    /// `generated` joins the suite, and `targets` are the run's.
    Scanned {
        scan: Scan,
        generated: Vec<Generated>,
        targets: Vec<String>,
    },
    /// The baseline's results that follow were recorded by this earlier run.
    BaselineReused {
        run: String,
    },
    TrialStarted {
        side: Side,
        journeys: usize,
    },
    JourneyFinished {
        side: Side,
        journey: StoredJourney,
    },
    SiteDidNotStart {
        side: Side,
        log: String,
    },
    Recalled {
        runs: Vec<String>,
        /// Of the same attempts, in the same order.
        #[serde(default)]
        advice: Vec<Advice>,
    },
    Skipped(Skipped),
    /// Best first. They are listed after any earlier ones.
    Located {
        hypotheses: Vec<Hypothesis>,
    },
    /// `generated` joins the suite, and its journeys any named targets.
    GoalTried {
        reproduction: Reproduction,
        generated: Option<Generated>,
    },
    ModelAnswered {
        model: String,
        input_tokens: u64,
        output_tokens: u64,
    },
    Bisected(Box<Bisection>),
    AttemptStarted(Proposed),
    /// Of the latest attempt.
    Compared(Comparison),
    AttemptJudged {
        verdict: Outcome,
        reasons: Vec<Reason>,
        challenges: Vec<String>,
        /// What the mended actions now do to the data.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        effects: Vec<String>,
        /// The files beside the journal that hold what the probes observed.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        recordings: Vec<String>,
    },
    Graded(Grade),
    Guarded {
        guards: Vec<Guard>,
    },
    RunFinished(Ending),
    Interrupted,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Heading {
    pub run: String,
    /// RFC 3339.
    pub at: String,
    pub command: String,
    pub site: String,
    /// The site's folder, absolute.
    pub folder: String,
    /// `docker`, `local`, or `none` for a site that was already up.
    pub sandbox: String,
    pub goal: Option<String>,
    pub targets: Vec<String>,
    pub trusted: bool,
    /// The ids of the differences that the caller accepts.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub accept: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub git: Option<GitState>,
    /// The baseline came from git or from an earlier run, and not from the folder as it stood.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_from_elsewhere: bool,
    /// The user's own files inside the site, which its snapshot leaves out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub private_files: Vec<String>,
    pub allowed_origins: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub generated: Vec<Generated>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    /// Only some of the journeys and tests were asked for.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_selection: bool,
}

/// Where in its repository a run's files came from.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct GitState {
    /// `null` if no branch was at the commit.
    pub branch: Option<String>,
    /// The commit that was judged, or on which the working tree stood.
    pub commit: String,
    /// With `--rev`: the baseline's commit.
    pub base: Option<String>,
}

impl std::fmt::Display for GitState {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.branch.iter().try_for_each(|branch| write!(f, "{branch} at "))?;
        write!(f, "{:.8}", self.commit)?;
        self.base.iter().filter(|base| **base != self.commit).try_for_each(|base| write!(f, ", against {base:.8}"))
    }
}

/// One of the slices that a suite was cut into.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    /// From 1.
    pub slice: usize,
    pub slices: usize,
    /// A hash of the names in all the slices.
    pub suite: String,
}

/// A file of journeys that sitemend or a model wrote. It is not in the site's folder.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Generated {
    pub file: String,
    /// The names of its journeys.
    pub journeys: Vec<String>,
    pub yaml: String,
}

/// A candidate's events belong to the latest attempt.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    Baseline,
    Candidate,
}

/// A result whose screenshots and page sources were moved into files beside the journal.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StoredJourney {
    /// Its place in the suite; journeys finish in any order.
    pub position: usize,
    pub result: JourneyResult,
    /// File names by step index.
    pub screenshots: Vec<(usize, String)>,
    pub page_source: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Proposed {
    pub proposer: String,
    pub root_cause: String,
    pub explanation: String,
    pub confidence: Option<f64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub plan: Vec<String>,
    /// What a model looked at first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tool_calls: Vec<String>,
    pub diff: String,
    /// Empty unless the gate let the patch through.
    pub changes: Vec<StoredChange>,
}

/// One file's change, by the hashes of its stored contents. `None` is a file that does not exist.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct StoredChange {
    pub file: String,
    pub before: Option<String>,
    pub after: Option<String>,
    pub mode: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Ending {
    pub outcome: Outcome,
    /// Why, where no attempt says so.
    pub reasons: Vec<Reason>,
    /// The index of the attempt that gave the outcome.
    pub best_attempt: Option<usize>,
    pub duration_ms: u64,
    pub proof: Option<Proof>,
}

/// What a verdict is bound to. Hashes are SHA-256.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Proof {
    /// The baseline's snapshot.
    pub source: String,
    /// The best attempt's changes.
    pub patch: Option<String>,
    /// `sitemend.toml`, which holds the gate's policy.
    pub policy: String,
    /// Every journey, included file and upload, by its path from the site.
    pub journeys: BTreeMap<String, String>,
    pub image: Option<String>,
    pub browser: Option<String>,
    pub sandbox: String,
    /// The ids of the differences that the caller accepted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub accepted: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub earlier_version: Option<EarlierVersion>,
    /// sitemend's version.
    pub version: String,
}
