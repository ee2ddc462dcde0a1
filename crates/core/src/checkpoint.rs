//! A version of a site that sitemend has seen, with what its suite did there.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::evidence::Status;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Checkpoint {
    /// Ids sort by time. A run's checkpoint has the run's id.
    pub id: String,
    /// RFC 3339.
    pub at: String,
    /// A run's command; `apply` for the site after a patch, and `restore` for the site before a restore.
    pub command: String,
    /// The run that gave its results.
    pub run: Option<String>,
    pub site: String,
    /// The site's folder, absolute.
    pub folder: String,
    /// The SHA-256 of the snapshot's list of files. Equal files give an equal hash.
    pub snapshot: String,
    /// The SHA-256 of `sitemend.toml`, which snapshots leave out.
    pub policy: String,
    /// One SHA-256 over the journeys' files, which snapshots leave out.
    pub suite: String,
    /// The site's files that the snapshot left out because they were given as `--env-file`.
    #[serde(default)]
    pub private_files: Vec<String>,
    pub status: Standing,
    /// Checks too.
    pub journeys: Vec<JourneyStatus>,
    /// False for `verify --rev` and `recheck`, whose files came from git or from an earlier run.
    pub from_folder: bool,
    /// `restore` returns to this one.
    pub last_passing: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    /// The whole suite ran, and all of it passed at the first try.
    Passing,
    Failing,
    /// Nothing failed, but the run did not vouch for the whole suite.
    Partial,
    /// The site did not start, a journey was flaky, or the run could not be judged.
    Inconclusive,
    /// The backup that `restore` made.
    Untested,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct JourneyStatus {
    pub name: String,
    pub status: Status,
}

impl Standing {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Passing => "passing",
            Self::Failing => "failing",
            Self::Partial => "partial",
            Self::Inconclusive => "inconclusive",
            Self::Untested => "untested",
        }
    }
}

impl Checkpoint {
    pub fn status_of(&self, journey: &str) -> Option<Status> {
        self.journeys.iter().find(|result| result.name == journey).map(|result| result.status)
    }
}
