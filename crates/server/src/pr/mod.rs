//! A run's patch as a pull request: its files always, and GitHub only when asked.

mod change;
mod files;
mod git;
mod github;
mod publish;
mod submodules;
mod target;

use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sitemend_core::outcome::Outcome;
use sitemend_core::record::Run;
use sitemend_engine::{Error, Home};

pub use self::github::GitHub;
pub use self::target::Target;
use crate::slack::{self, Slack};

/// What to do on GitHub. Only a flag that the user typed makes one.
#[derive(Clone)]
pub struct Publisher {
    pub github: GitHub,
    pub target: Target,
    /// Post the diff on this pull request, in place of opening one.
    pub comment: Option<u64>,
    pub draft: bool,
    /// The user has read a `needs_review` patch and wants it published as such.
    pub reviewed: bool,
}

/// What `pr` prints.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Prepared {
    pub run: String,
    pub outcome: Outcome,
    /// The paths that were written: the patch, then the Markdown body.
    pub files: Vec<String>,
    pub title: String,
    /// `null` unless it was asked for and GitHub has it.
    pub pull_request: Option<PullRequest>,
    pub warnings: Vec<String>,
    #[serde(skip)]
    pub setback: Option<Setback>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct PullRequest {
    pub number: u64,
    /// The pull request's page, or the comment's.
    pub url: String,
    pub state: State,
    /// The branch that holds the patch; `null` for a comment.
    pub branch: Option<String>,
    /// Files of the site that the base branch has otherwise than the snapshot that was judged.
    pub differs: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Opened,
    AlreadyOpen,
    /// Somebody closed it, so it is not opened again.
    Closed,
    Merged,
    Commented,
    AlreadyCommented,
}

/// Why nothing was published.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Setback {
    /// It would not be right to.
    #[error("{0}")]
    Refused(String),
    /// git or GitHub gave way; trying again may help.
    #[error("{0}")]
    Failed(String),
}

pub(crate) async fn checked_out_commit(site: &Path) -> Option<String> {
    git::ask(site, &["rev-parse", "--verify", "HEAD"]).await.ok()
}

impl Prepared {
    /// Writes the patch and the body into `out`, or beside the run's journal.
    pub fn write(run: &Run, home: &Home, out: Option<&Path>) -> Result<Self, Error> {
        let files = files::write(run, home, out)?;
        Ok(Self {
            run: run.heading.run.clone(),
            outcome: run.outcome(),
            files: files.iter().map(|path| path.to_string_lossy().into_owned()).collect(),
            title: sitemend_report::markdown::title(run),
            pull_request: None,
            warnings: files::warnings(run),
            setback: None,
        })
    }

    /// Whatever goes wrong is a warning: the files and the verdict stand.
    pub async fn publish(&mut self, run: &Run, home: &Home, publisher: &Publisher) {
        match publisher.publish(run, home, &mut self.warnings).await {
            Ok(pull_request) => self.pull_request = Some(pull_request),
            Err(setback) => self.give_up(publisher.github.masked(setback)),
        }
    }

    pub fn give_up(&mut self, setback: Setback) {
        self.warnings.push(format!("nothing was posted to GitHub: {setback}"));
        self.setback = Some(setback);
    }

    /// Tells of a new pull request or comment only, so that a retry is silent.
    pub async fn announce(&mut self, run: &Run, slack: &Slack) {
        let Some(pull) =
            self.pull_request.as_ref().filter(|pull| matches!(pull.state, State::Opened | State::Commented))
        else {
            return;
        };
        let heading =
            format!("sitemend has a patch for {}: {}", slack::quote(&run.heading.site), slack::quote(&self.title));
        self.warnings.extend(slack.post(&[vec![heading], slack::verdict(run, Some(pull))].concat()).await.err());
    }
}
