//! What a run amounts to in memory. The home's own records say all of it, so a memory can be made anew from them.

use std::fs;
use std::io::Write;

use serde::{Deserialize, Serialize};
use sitemend_core::event::{FORMAT, Proof, StoredJourney};
use sitemend_core::evidence::Status;
use sitemend_core::memory::{Circumstances, Memory, MemoryError, PastAttempt, Symptom, fix_key, patch_key};
use sitemend_core::outcome::Outcome;
use sitemend_core::record::{Attempt, Run};
use sitemend_core::settings::{self, SETTINGS_FILE, Settings};
use sitemend_core::verdict::Targets;

use crate::apply::{is_applied, is_undone};
use crate::error::{Error, storage};
use crate::home::Home;
use crate::journal;
use crate::remember::is_plain_name;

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
        let (mut found, mut applied) = (Journalled::default(), Vec::new());
        for id in self.runs_in("runs")?.iter().filter(|id| !self.is_imported(id)) {
            let mut attempts = match self.attempts_of(id) {
                Ok(attempts) => attempts,
                Err(error) => {
                    found.unreadable.push(error);
                    continue;
                }
            };
            let fixes = attempts.iter().filter(|past| past.is_fix() && is_applied(self, id));
            applied.extend(fixes.map(|past| fix_key(&past.site, &past.diff)));
            let marks = fs::read_to_string(self.run_folder(id).join(FORGOTTEN_FILE)).unwrap_or_default();
            for Forgotten { attempt, .. } in marks.lines().filter_map(|line| serde_json::from_str(line).ok()) {
                found.forgotten += attempts.extract_if(.., |past| past.attempt == attempt).count();
            }
            found.attempts.extend(attempts);
        }
        for past in found.attempts.iter_mut().filter(|past| past.withdrawn) {
            past.withdrawn = !applied.contains(&fix_key(&past.site, &past.diff));
        }
        Ok(found)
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

    fn attempts_of(&self, id: &str) -> Result<Vec<PastAttempt>, Error> {
        let run = journal::replay(&self.run_folder(id))?;
        let ending = run.ending.as_ref().filter(|_| !run.attempts.is_empty());
        let Some((proof, best)) = ending.and_then(|ending| Some((ending.proof.as_ref()?, ending.best_attempt))) else {
            return Ok(Vec::new());
        };
        let settings = settings::parse(SETTINGS_FILE, &String::from_utf8_lossy(&self.get(&proof.policy)?), "")?;
        let mut attempts = past_attempts(&run, proof, &settings);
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

pub(crate) fn past_attempts(run: &Run, proof: &Proof, settings: &Settings) -> Vec<PastAttempt> {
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
        PastAttempt {
            attempt: index + 1,
            proposer: proposed.proposer.clone(),
            verdict: attempt.verdict,
            journeys,
            root_cause: proposed.root_cause.clone(),
            files: proposed.changes.iter().map(|change| change.file.clone()).collect(),
            diff: proposed.diff.clone(),
            reasons: attempt.reasons.clone(),
            patch: patch_key(proposed.changes.iter().map(|change| (&*change.file, change.after.clone()))),
            stepping_stone: run.attempts[index + 1..].iter().any(builds_on_it),
            ..shared.clone()
        }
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
