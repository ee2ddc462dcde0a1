//! The versions of a site that runs have seen, in sequence. One small file each, named `ID.SITE.json`.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sitemend_core::checkpoint::{Checkpoint, JourneyStatus, Standing};
use sitemend_core::digest::digest;
use sitemend_core::event::{Event, FORMAT, Proof};
use sitemend_core::evidence::Status;
use sitemend_core::outcome::Outcome;
use sitemend_core::record::{Run, Trial};
use sitemend_sandbox::Snapshot;

use crate::apply::is_applied;
use crate::error::{Error, storage};
use crate::home::{Home, new_run_id};
use crate::journal::{self, JOURNAL_FILE, Line};
use crate::site::Site;

const FOLDER: &str = "checkpoints";

#[derive(Serialize, Deserialize)]
struct Stored {
    format: u32,
    /// `None` notes that a run has no snapshot, so that its journal is read only once.
    checkpoint: Option<Checkpoint>,
}

impl Home {
    /// The checkpoints of the site in `folder`, newest first.
    pub fn checkpoints(&self, folder: &Path) -> Result<Vec<Checkpoint>, Error> {
        let folder = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
        self.checkpoints_of(Some(&folder.to_string_lossy()))
    }

    /// Every site's, newest first.
    pub(crate) fn all_checkpoints(&self) -> Result<Vec<Checkpoint>, Error> {
        self.checkpoints_of(None)
    }

    fn checkpoints_of(&self, folder: Option<&str>) -> Result<Vec<Checkpoint>, Error> {
        let wanted = folder.map(site_key);
        let (mut found, mut known) = (Vec::new(), HashSet::new());
        for name in self.runs_in(FOLDER)? {
            let [id, site, "json"] = name.split('.').collect::<Vec<_>>()[..] else { continue };
            if wanted.as_ref().is_none_or(|wanted| wanted == site) {
                // A damaged file is made again from its run.
                let Some(stored) = read(&self.folder().join(FOLDER).join(&name))? else { continue };
                found.extend(stored.checkpoint);
            }
            known.insert(id.to_owned());
        }
        let others = self.runs_in("runs")?.into_iter().filter(|run| !known.contains(run));
        found.extend(others.filter_map(|run| self.adopt(&run, folder)));
        found.sort_by(|a, b| b.id.cmp(&a.id));

        let mut has_one = HashSet::new();
        for checkpoint in &mut found {
            let was_undone =
                || checkpoint.command == "apply" && !checkpoint.run.as_ref().is_some_and(|run| is_applied(self, run));
            checkpoint.last_passing = checkpoint.status == Standing::Passing
                && checkpoint.from_folder
                && !has_one.contains(&checkpoint.folder)
                && !was_undone()
                && has_one.insert(checkpoint.folder.clone());
        }
        Ok(found)
    }

    /// Gives a checkpoint to a run that was stored without one.
    fn adopt(&self, run: &str, folder: Option<&str>) -> Option<Checkpoint> {
        let run_folder = self.run_folder(run);
        let first = BufReader::new(File::open(run_folder.join(JOURNAL_FILE)).ok()?).lines().next()?.ok()?;
        let Event::RunStarted(heading) = Line::event(&first)? else { return None };
        if folder.is_some_and(|folder| folder != heading.folder) || journal::is_live(&run_folder) {
            return None;
        }
        self.record_checkpoint(&journal::replay(&run_folder).ok()?)
    }

    /// A file that cannot be written costs nothing, since the journal can give it again.
    pub(crate) fn record_checkpoint(&self, run: &Run) -> Option<Checkpoint> {
        let heading = &run.heading;
        let proof = run.proof().filter(|proof| proof.sandbox != "none" && !self.is_imported(&heading.run));
        // A scan runs no journeys, so it says nothing of where the suite stands.
        let proof = proof.filter(|_| heading.command != "scan");
        let checkpoint = proof.map(|proof| self.checkpoint_of(run, proof, &run.baseline));
        let _ = self.store_checkpoint(&heading.run, &heading.folder, checkpoint.clone());
        checkpoint
    }

    /// The site is now exactly the candidate that `run` judged, so that trial's results are its own.
    pub(crate) fn record_applied(&self, run: &Run, folder: &Path, snapshot: &Snapshot) -> Result<(), Error> {
        let candidate = run.best_attempt().and_then(|attempt| attempt.candidate.as_ref());
        let Some(candidate) = candidate.filter(|_| !self.is_imported(&run.heading.run)) else { return Ok(()) };
        let now = jiff::Timestamp::now();
        self.add_checkpoint(Checkpoint {
            id: new_run_id(now),
            at: format!("{now:.0}"),
            command: "apply".to_owned(),
            folder: folder.to_string_lossy().into_owned(),
            snapshot: self.put_manifest(snapshot)?,
            from_folder: true,
            ..self.checkpoint_of(run, crate::proof::proof_of(run)?, candidate)
        })
    }

    pub(crate) fn add_checkpoint(&self, checkpoint: Checkpoint) -> Result<(), Error> {
        let (id, folder) = (checkpoint.id.clone(), checkpoint.folder.clone());
        self.store_checkpoint(&id, &folder, Some(checkpoint))
    }

    fn checkpoint_of(&self, run: &Run, proof: &Proof, trial: &Trial) -> Checkpoint {
        let journeys: Vec<JourneyStatus> =
            trial.results().map(|result| JourneyStatus { name: result.name.clone(), status: result.status }).collect();
        let status = if journeys.iter().any(|journey| journey.status == Status::Failed) {
            Standing::Failing
        } else if run.outcome() == Outcome::Inconclusive || journeys.iter().any(|j| j.status != Status::Passed) {
            Standing::Inconclusive
        } else if self.ran_whole_suite(run, &journeys) {
            Standing::Passing
        } else {
            Standing::Partial
        };
        let heading = &run.heading;
        Checkpoint {
            id: heading.run.clone(),
            at: heading.at.clone(),
            command: heading.command.clone(),
            run: Some(heading.run.clone()),
            site: heading.site.clone(),
            folder: heading.folder.clone(),
            snapshot: proof.source.clone(),
            policy: proof.policy.clone(),
            suite: suite_hash(&proof.journeys),
            private_files: heading.private_files.clone(),
            status,
            journeys,
            from_folder: !heading.is_from_elsewhere,
            last_passing: false,
        }
    }

    /// A proof holds the whole suite, whichever part of it ran.
    fn ran_whole_suite(&self, run: &Run, ran: &[JourneyStatus]) -> bool {
        let ran: HashSet<&str> = ran.iter().map(|journey| journey.name.as_str()).collect();
        let has_all = |site: Site| {
            // Only a whole run of a suite can be told from a part of it.
            let is_a_suite = |name| site.settings.acceptance.suites.iter().any(|suite| suite.name == name);
            site.names().all(|name| if is_a_suite(name) { !run.heading.is_selection } else { ran.contains(name) })
        };
        run.heading.command != "scan"
            && run.heading.generated.is_empty()
            && run.heading.targets.is_empty()
            && !ran.is_empty()
            && self.stored_site(run).is_ok_and(has_all)
    }

    fn store_checkpoint(&self, id: &str, folder: &str, checkpoint: Option<Checkpoint>) -> Result<(), Error> {
        let path = self.checkpoint_file(id, folder);
        let written = (|| {
            let mut draft = tempfile::NamedTempFile::new_in(self.folder().join(FOLDER))?;
            draft.write_all(&serde_json::to_vec(&Stored { format: FORMAT, checkpoint })?)?;
            draft.persist(&path).map(drop).map_err(|refusal| refusal.error)
        })();
        written.map_err(storage("write", &path))
    }

    fn checkpoint_file(&self, id: &str, folder: &str) -> PathBuf {
        self.folder().join(FOLDER).join(format!("{id}.{}.json", site_key(folder)))
    }

    pub(crate) fn put_manifest(&self, snapshot: &Snapshot) -> Result<String, Error> {
        self.put(&serde_json::to_vec(snapshot.manifest()).expect("a manifest is plain data"))
    }
}

impl Site {
    pub(crate) fn suite_hash(&self) -> String {
        suite_hash(&self.journey_files.iter().map(|(path, bytes)| (path.clone(), digest(bytes))).collect())
    }
}

/// `journeys` holds each file's hash by its path.
fn suite_hash(journeys: &BTreeMap<String, String>) -> String {
    digest(serde_json::to_vec(journeys).expect("hashes are plain data"))
}

fn site_key(folder: &str) -> String {
    digest(folder)[..16].to_owned()
}

fn read(path: &Path) -> Result<Option<Stored>, Error> {
    let Some(json) = fs::read(path).ok().and_then(|bytes| serde_json::from_slice::<serde_json::Value>(&bytes).ok())
    else {
        return Ok(None);
    };
    match json["format"].as_u64() {
        Some(format) if format > FORMAT.into() => Err(Error::newer_format(path, format)),
        _ => Ok(Stored::deserialize(json).ok()),
    }
}
