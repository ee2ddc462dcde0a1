//! What a run amounts to in memory. The home's own records say all of it, so a memory can be made anew from them.

use std::collections::HashMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sitemend_core::event::{FORMAT, Proof, StoredJourney};
use sitemend_core::evidence::Status;
use sitemend_core::memory::{Circumstances, Memory, MemoryError, PastAttempt, Symptom, patch_key};
use sitemend_core::outcome::{Outcome, Reason};
use sitemend_core::record::{Attempt, Run};
use sitemend_core::redact::Redactor;
use sitemend_core::settings::{self, SETTINGS_FILE, Settings};
use sitemend_core::verdict::Targets;

use crate::apply::{is_applied, is_undone};
use crate::error::{Error, storage};
use crate::home::Home;
use crate::journal;
use crate::remember::is_plain_name;
use crate::site::Site;
use crate::version::Version;

/// In a run's folder, a line for each attempt, so that forgetting outlasts the store.
const FORGOTTEN_FILE: &str = "forgotten.jsonl";
/// Journeys that fail together mostly fail for the same few causes.
const MAX_SYMPTOMS: usize = 12;

#[derive(Serialize, Deserialize)]
struct Forgotten {
    format: u32,
    attempt: usize,
}

/// The attempts in a home's journals.
#[derive(Default)]
pub struct Journalled {
    pub attempts: Vec<PastAttempt>,
    /// How many were left out because they were forgotten.
    pub forgotten: usize,
    /// Why some runs could not be read.
    pub unreadable: Vec<Error>,
}

impl Home {
    /// Of the finished runs that this home made. What an imported run says of itself is a stranger's word.
    pub fn journalled_attempts(&self) -> Result<Journalled, Error> {
        let (mut found, mut applied, mut redactors) = (Journalled::default(), Vec::new(), HashMap::new());
        for id in self.runs_in("runs")?.iter().filter(|id| !self.is_imported(id)) {
            let mut attempts = match self.attempts_of(id, &mut redactors) {
                Ok(attempts) => attempts,
                Err(error) => {
                    found.unreadable.push(error);
                    continue;
                }
            };
            let fixes = attempts.iter().filter(|past| past.is_fix() && is_applied(self, id));
            applied.extend(fixes.map(PastAttempt::fix_key));
            let marks = fs::read_to_string(self.run_folder(id).join(FORGOTTEN_FILE)).unwrap_or_default();
            for Forgotten { attempt, .. } in marks.lines().filter_map(|line| serde_json::from_str(line).ok()) {
                found.forgotten += attempts.extract_if(.., |past| past.attempt == attempt).count();
            }
            found.attempts.extend(attempts);
        }
        for past in found.attempts.iter_mut().filter(|past| past.withdrawn) {
            past.withdrawn = !applied.contains(&past.fix_key());
        }
        Ok(found)
    }

    /// Tells whether an attempt was made on a site that is in `root`, which is absolute.
    pub fn test_for_sites_in<'a>(&'a self, root: &'a Path) -> impl FnMut(&PastAttempt) -> bool + 'a {
        let mut names: HashMap<String, Option<String>> = HashMap::new();
        move |past| {
            let folder = || {
                let is_ours = is_plain_name(&past.run) && !self.is_foreign(&past.run);
                let run = is_ours.then(|| journal::replay(&self.run_folder(&past.run)).ok()).flatten();
                let known = run.map(|run| PathBuf::from(run.heading.folder)).filter(|folder| folder.starts_with(root));
                let is_its =
                    |folder: &PathBuf| Circumstances::of_folder(&folder.to_string_lossy()) == past.circumstances.folder;
                known.into_iter().chain([root.to_owned()]).find(is_its)
            };
            let hash = past.circumstances.folder.clone();
            let name = names.entry(hash).or_insert_with(|| Some(Site::open(&folder()?).ok()?.settings.site.name));
            name.as_ref() == Some(&past.site)
        }
    }

    /// Nothing is noted of a run that this home does not hold.
    pub fn note_forgotten(&self, run: &str, attempt: usize) -> Result<(), Error> {
        if !is_plain_name(run) || !self.run_folder(run).is_dir() {
            return Ok(());
        }
        let path = self.run_folder(run).join(FORGOTTEN_FILE);
        let line = serde_json::to_string(&Forgotten { format: FORMAT, attempt }).expect("a mark is plain data") + "\n";
        let file = fs::File::options().append(true).create(true).open(&path);
        file.and_then(|mut file| file.write_all(line.as_bytes())).map_err(storage("write", &path))
    }

    /// `redactors` are by snapshot and settings, which many runs share.
    fn attempts_of(&self, id: &str, redactors: &mut HashMap<[String; 2], Redactor>) -> Result<Vec<PastAttempt>, Error> {
        let run = journal::replay(&self.run_folder(id))?;
        let ending = run.ending.as_ref().filter(|_| !run.attempts.is_empty());
        let Some((proof, best)) = ending.and_then(|ending| Some((ending.proof.as_ref()?, ending.best_attempt))) else {
            return Ok(Vec::new());
        };
        let written = self.get(&proof.policy)?;
        let settings = settings::parse(SETTINGS_FILE, &String::from_utf8_lossy(&written), "")?;
        let redactor = redactors.entry([proof.source.clone(), proof.policy.clone()]).or_insert_with(|| {
            let version = self.stored_snapshot(&proof.source).map(Version::new);
            version.map_or(Redactor::by_syntax(), |version| version.redactor(&Redactor::default(), &written, &[]))
        });
        let mut attempts = past_attempts(&run, proof, &settings, redactor);
        if let Some(past) = best.and_then(|index| attempts.get_mut(index)) {
            past.withdrawn = past.is_fix() && is_withdrawn(self, id);
        }
        Ok(attempts)
    }
}

/// Tells memory, after `apply`, `undo` or a review, whether the run's fix stands or is withdrawn.
pub async fn note_standing(memory: &dyn Memory, home: &Home, run: &Run) -> Result<(), MemoryError> {
    let best =
        run.ending.as_ref().and_then(|ending| ending.best_attempt).filter(|_| run.outcome() == Outcome::Verified);
    let Some(index) = best else { return Ok(()) };
    memory.set_withdrawn(&run.heading.run, index + 1, is_withdrawn(home, &run.heading.run)).await
}

fn is_withdrawn(home: &Home, run: &str) -> bool {
    is_undone(home, run) || home.rejection(run).is_some()
}

pub(crate) fn past_attempts(run: &Run, proof: &Proof, settings: &Settings, redactor: &Redactor) -> Vec<PastAttempt> {
    let shared = PastAttempt {
        run: run.heading.run.clone(),
        at: run.heading.at.clone(),
        site: run.heading.site.clone(),
        failure: failure_in_words(run),
        symptoms: symptoms(run),
        circumstances: Circumstances::of(&run.heading, proof),
        private: !settings.memory.share,
        ..PastAttempt::default()
    };
    let past = |(index, attempt): (usize, &Attempt)| {
        let (proposed, candidate) =
            (&attempt.proposed, attempt.candidate.iter().flat_map(|trial| failing(&trial.journeys)));
        let mut journeys: Vec<String> =
            failing(&run.baseline.journeys).chain(candidate).map(|j| j.result.name.clone()).collect();
        journeys.sort();
        journeys.dedup();
        // A patch that is stacked on another begins its cause with that one's.
        let builds_on_it = |later: &Attempt| {
            let has_hope = matches!(later.verdict, Outcome::Verified | Outcome::NeedsReview | Outcome::Inconclusive);
            has_hope && later.proposed.root_cause.starts_with(&format!("{} ", proposed.root_cause))
        };
        let mut past = PastAttempt {
            attempt: index + 1,
            proposer: proposed.proposer.clone(),
            verdict: attempt.verdict,
            journeys,
            root_cause: proposed.root_cause.clone(),
            files: proposed.changes.iter().map(|change| change.file.clone()).collect(),
            diff: proposed.diff.clone(),
            // Other sites may recall it, and need none of its requests.
            reasons: attempt.reasons.iter().map(|reason| Reason::new(&reason.rule, &reason.message)).collect(),
            patch: patch_key(proposed.changes.iter().map(|change| (&*change.file, change.after.clone()))),
            stepping_stone: run.attempts[index + 1..].iter().any(builds_on_it),
            ..shared.clone()
        };
        past.scrub(redactor);
        past
    };
    run.attempts.iter().enumerate().map(past).collect()
}

fn failing(journeys: &[StoredJourney]) -> impl Iterator<Item = &StoredJourney> {
    journeys.iter().filter(|journey| journey.result.status != Status::Passed)
}

/// The baseline's failures that the run set out to mend.
fn targeted(run: &Run) -> impl Iterator<Item = &StoredJourney> {
    failing(&run.baseline.journeys).filter(|journey| Targets(&run.heading.targets).include(&journey.result.name))
}

pub(crate) fn symptoms(run: &Run) -> Vec<Symptom> {
    let mut symptoms: Vec<Symptom> = Vec::new();
    for symptom in targeted(run).map(|journey| Symptom::of(&journey.result)) {
        if symptoms.len() < MAX_SYMPTOMS && symptoms.iter().all(|other| other.fingerprint != symptom.fingerprint) {
            symptoms.push(symptom);
        }
    }
    symptoms
}

pub(crate) fn failure_in_words(run: &Run) -> String {
    let mut lines: Vec<String> = run.heading.goal.iter().cloned().collect();
    for result in targeted(run).map(|journey| &journey.result) {
        lines.push(format!("{}: {}", result.name, result.message.as_deref().unwrap_or_default()));
        let exchanges = result.steps.iter().flat_map(|step| &step.exchanges);
        let failed = exchanges.filter(|exchange| exchange.has_failed() && exchange.path != "/favicon.ico");
        lines.extend(failed.take(5).map(ToString::to_string));
    }
    lines.join("\n")
}
