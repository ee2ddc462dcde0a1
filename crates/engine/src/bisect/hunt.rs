//! Follows a failure back along a line of versions, to the one that brought it.

use sitemend_core::bisection::{Boundary, Mark, Revision, Search, Sight, Tried};
use sitemend_core::evidence::Status;
use sitemend_core::manifest::{Entry, SYMLINK_MODE};
use sitemend_core::patch::NewFile;
use sitemend_propose::history::{Files, Part, Regression};
use sitemend_sandbox::Snapshot;

use super::past::{Past, Point, put};
use super::probe::{Prober, Seen};
use crate::error::Error;
use crate::home::Home;
use crate::runner::{TrialError, TrialRunner};

pub(super) struct Hunt<'a> {
    pub runner: &'a TrialRunner<'a>,
    pub past: Past<'a>,
    pub prober: Prober<'a>,
    pub tried: Vec<Tried>,
}

/// What is already known to mend something, and is taken back from each version that has the fault.
pub(super) struct Fix<'f> {
    pub regression: &'f Regression,
    pub part: &'f Part,
    /// How far back on the line the fault goes.
    pub age: usize,
}

pub(super) struct Quest<'q> {
    pub journey: &'q str,
    pub line: &'q [Point],
    pub fixes: &'q [Fix<'q>],
    /// Trials that may go into places that may hold nothing.
    pub spare: usize,
    /// The failure has to repeat on the version that is blamed.
    pub confirms: bool,
}

pub(super) enum Found {
    Boundary(Boundary),
    Nothing { untried: usize },
}

impl Hunt<'_> {
    pub async fn follow(&mut self, quest: &Quest<'_>) -> Result<Found, TrialError> {
        let Sight::Bad(failure) = self.look(quest, 0).await? else { return Ok(Found::Nothing { untried: 0 }) };
        let mut search = Search::new(quest.line.len(), failure, quest.spare);
        let once_passed = quest.line.iter().position(|point| point.recorded(quest.journey) == Some(Status::Passed));
        let last_mended = quest.fixes.last().map(|fix| fix.age);
        if let Some(hint) = last_mended.or(once_passed).filter(|hint| *hint > 0) {
            search.record(hint, self.look(quest, hint).await?);
        }
        loop {
            while let Some(age) = search.choose() {
                search.record(age, self.look(quest, age).await?);
            }
            let Some(boundary) = search.boundary() else { return Ok(Found::Nothing { untried: search.untried() }) };
            let blamed = self.version(quest, boundary.bad)?;
            // Today's failure has been repeated already.
            let is_today = blamed.manifest() == self.past.today.manifest();
            if !quest.confirms || is_today {
                return Ok(Found::Boundary(boundary));
            }
            let repeats = self.prober.fails_again(quest.journey, &blamed).await?;
            let seen = self.prober.probe(quest.journey, &blamed).await?;
            self.note(&quest.line[boundary.bad], &seen);
            if repeats {
                return Ok(Found::Boundary(boundary));
            }
            search.record(boundary.bad, Sight::Skipped);
        }
    }

    pub fn version(&mut self, quest: &Quest, age: usize) -> Result<Snapshot, Error> {
        let mut snapshot = self.past.snapshot(&quest.line[age])?;
        for fix in quest.fixes.iter().filter(|fix| age <= fix.age) {
            snapshot = self.runner.options.home.reverted(&snapshot, fix.regression, fix.part)?.unwrap_or(snapshot);
        }
        Ok(snapshot)
    }

    async fn look(&mut self, quest: &Quest<'_>, age: usize) -> Result<Sight, TrialError> {
        let trials = self.prober.trials;
        let (seen, is_news) = match self.version(quest, age) {
            Ok(snapshot) => (self.prober.probe(quest.journey, &snapshot).await?, self.prober.trials > trials),
            Err(error) => (Seen::skipped(error.to_string()), true),
        };
        if is_news {
            self.note(&quest.line[age], &seen);
        }
        Ok(seen.sight)
    }

    fn note(&mut self, point: &Point, seen: &Seen) {
        let (status, word) = match seen.sight {
            Sight::Good => (Mark::Good, "passes"),
            Sight::Bad(_) => (Mark::Bad, "fails"),
            Sight::Skipped => (Mark::Skipped, "is skipped"),
        };
        let revision = self.past.describe(point).id;
        self.runner.journal.progress(format!("{} {word}", Revision::short(&revision)));
        self.tried.push(Tried { revision, status, message: seen.message.clone() });
    }
}

impl Home {
    pub(super) fn regression(&self, good: &Snapshot, bad: &Snapshot) -> Result<Regression, Error> {
        let regression = Regression::new(good.manifest(), bad.manifest(), &|hash| self.get(hash).ok());
        regression.ok_or_else(|| Error::Altered("a stored file of an earlier version is lost or altered".to_owned()))
    }

    pub(super) fn revert(&self, snapshot: &Snapshot, regression: &Regression, part: &Part) -> Option<Files> {
        regression.revert(part, snapshot.manifest(), &|hash| self.get(hash).ok())
    }

    /// `None` if `part` has no place in `snapshot`.
    pub(super) fn reverted(
        &self,
        snapshot: &Snapshot,
        regression: &Regression,
        part: &Part,
    ) -> Result<Option<Snapshot>, Error> {
        self.revert(snapshot, regression, part).map(|files| self.with_files(snapshot, files)).transpose()
    }

    pub(super) fn with_files(&self, snapshot: &Snapshot, files: Files) -> Result<Snapshot, Error> {
        let mut manifest = snapshot.manifest().clone();
        for (path, file) in files {
            match file {
                None => drop(manifest.0.remove(&path)),
                Some(NewFile { bytes, mode: SYMLINK_MODE }) => {
                    put(&mut manifest, &path, Entry::Symlink { target: String::from_utf8_lossy(&bytes).into_owned() });
                }
                Some(NewFile { bytes, mode }) => {
                    put(&mut manifest, &path, Entry::File { hash: self.put(&bytes)?, size: bytes.len() as u64, mode });
                }
            }
        }
        Ok(Snapshot::from_manifest(&self.store, manifest))
    }
}
