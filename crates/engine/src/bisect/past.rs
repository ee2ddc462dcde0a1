//! The lines of versions that lead up to a site as it is today: its commits, and its checkpoints.

use std::collections::BTreeSet;
use std::path::Path;

use sitemend_core::bisection::Revision;
use sitemend_core::checkpoint::Checkpoint;
use sitemend_core::evidence::Status;
use sitemend_core::manifest::{Entry, Manifest};
use sitemend_sandbox::Snapshot;

use super::commits::{Commit, Commits};
use crate::error::Error;
use crate::runner::TrialRunner;

#[derive(Clone)]
pub(super) enum Point {
    Today,
    Commit(Commit),
    /// `HEAD` without these files, which other revisions keep since they may be needed to start the site.
    Without(Commit, BTreeSet<String>),
    Checkpoint(Box<Checkpoint>),
}

/// Newest first.
pub(super) type Line = Vec<Point>;

pub(super) struct Past<'a> {
    runner: &'a TrialRunner<'a>,
    pub today: Snapshot,
    commits: Option<Commits<'a>>,
    /// In the order in which they are searched. Each starts with today.
    pub lines: Vec<Line>,
    /// What limits the search.
    pub notes: Vec<String>,
}

impl<'a> Past<'a> {
    /// Runs no trial, and reads no old file yet.
    pub fn open(runner: &'a TrialRunner<'a>, today: &Snapshot, uses_git: bool, limit: usize) -> Self {
        let mut past = Self { runner, today: today.clone(), commits: None, lines: Vec::new(), notes: Vec::new() };
        // For `verify --rev` and `recheck`, the folder's history does not lead to the baseline.
        if runner.journal.read(|run| run.heading.is_from_elsewhere) {
            return past;
        }
        if uses_git
            && runner.site.folder.ancestors().any(|folder| folder.join(".git").exists())
            && let Err(error) = past.add_commits(limit)
        {
            past.notes.push(format!("The commits could not be read: {error}"));
        }
        if let Err(error) = past.add_checkpoints(limit) {
            past.notes.push(format!("The checkpoints could not be read: {error}"));
        }
        past
    }

    fn add_commits(&mut self, limit: usize) -> Result<(), Error> {
        let mut commits = Commits::open(self.runner.site, &self.runner.options.home, &self.today)?;
        let line = commits.line("HEAD", &commits.prefix, limit)?;
        let Some(head) = line.first() else { return Ok(()) };
        let new_files = commits.new_files()?;
        if !new_files.is_empty() {
            self.lines.push(vec![Point::Today, Point::Without(head.clone(), new_files)]);
        }
        if commits.is_shallow() {
            self.notes.push("This is a shallow clone; `git fetch --unshallow` gets the older commits.".to_owned());
        } else if line.len() == limit {
            self.notes.push(format!("Only the newest {limit} commits were searched."));
        }
        self.lines.push([Point::Today].into_iter().chain(line.into_iter().map(Point::Commit)).collect());
        self.commits = Some(commits);
        Ok(())
    }

    fn add_checkpoints(&mut self, limit: usize) -> Result<(), Error> {
        let mut checkpoints = self.runner.options.home.checkpoints(&self.runner.site.folder)?;
        checkpoints.retain(|checkpoint| checkpoint.from_folder);
        let suite = self.runner.site.suite_hash();
        let points = checkpoints.chunk_by(|a, b| a.snapshot == b.snapshot).take(limit).map(|equal| {
            // Any pass is worth a look. A failure says nothing if the journeys have changed since.
            let results = || equal.iter().flat_map(|own| own.journeys.iter().map(move |result| (own, result)));
            let passes = results().filter(|(_, result)| result.status == Status::Passed);
            let telling = passes.chain(results().filter(|(own, _)| own.suite == suite));
            let journeys = telling.map(|(_, result)| result.clone()).collect();
            // The oldest of them brought the change.
            Point::Checkpoint(Box::new(Checkpoint { journeys, ..equal[equal.len() - 1].clone() }))
        });
        self.lines
            .extend(Some([Point::Today].into_iter().chain(points).collect()).filter(|line: &Line| line.len() > 1));
        Ok(())
    }

    /// If `point` is a merge: each branch that it brought in, back to where it forked.
    pub fn branches(&self, point: &Point, limit: usize) -> Vec<Line> {
        let (Point::Commit(merge), Some(commits)) = (point, &self.commits) else { return Vec::new() };
        let parents = commits.parents(&merge.revision.id);
        let branches = parents.iter().skip(1).filter_map(|tip| {
            let mut line = commits.line(&format!("{}..{tip}", parents[0]), &merge.prefix, limit).ok()?;
            if let Some(fork) = commits.parents(&line.last()?.revision.id).first() {
                line.extend(commits.line(fork, &merge.prefix, 1).ok()?);
            }
            Some(line.into_iter().map(Point::Commit).collect())
        });
        branches.collect()
    }

    pub fn snapshot(&mut self, point: &Point) -> Result<Snapshot, Error> {
        let home = &self.runner.options.home;
        let mut manifest = match (point, &mut self.commits) {
            (Point::Checkpoint(checkpoint), _) => home.stored_snapshot(&checkpoint.snapshot)?.manifest().clone(),
            (Point::Commit(commit) | Point::Without(commit, _), Some(commits)) => commits.manifest(commit)?,
            _ => return Ok(self.today.clone()),
        };
        if let Point::Without(_, new_files) = point {
            manifest.0.retain(|path, _| !new_files.contains(path));
        }
        // A check's script is part of the suite, and the suite is always today's.
        for path in self.runner.site.protected_paths() {
            if let Some(entry @ Entry::File { .. }) = self.today.manifest().0.get(&path) {
                put(&mut manifest, &path, entry.clone());
            }
        }
        Ok(Snapshot::from_manifest(&home.store, manifest))
    }

    pub fn describe(&self, point: &Point) -> Revision {
        match point {
            Point::Today => self.runner.journal.read(|run| Revision {
                id: run.heading.run.clone(),
                at: run.heading.at.clone(),
                author: None,
                subject: "the site as it is now".to_owned(),
            }),
            Point::Commit(commit) | Point::Without(commit, _) => commit.revision.clone(),
            Point::Checkpoint(checkpoint) => Revision {
                id: checkpoint.id.clone(),
                at: checkpoint.at.clone(),
                author: None,
                subject: format!("checkpoint from `{}`", checkpoint.command),
            },
        }
    }
}

impl Point {
    /// What `journey` did there when the checkpoint was made. It only steers the search.
    pub fn recorded(&self, journey: &str) -> Option<Status> {
        if let Self::Checkpoint(checkpoint) = self { checkpoint.status_of(journey) } else { None }
    }
}

pub(super) fn put(manifest: &mut Manifest, path: &str, entry: Entry) {
    // A folder is listed only while it is empty.
    Path::new(path).ancestors().skip(1).for_each(|folder| drop(manifest.0.remove(&*folder.to_string_lossy())));
    manifest.0.insert(path.to_owned(), entry);
}
