//! Which of a run's attempts failed beyond doubt. Only a note that this home made lets a later repair skip a patch:
//! memory may hold anyone's word, and does not say why a journey failed.

use std::collections::BTreeMap;
use std::fs;

use serde::{Deserialize, Serialize};
use sitemend_core::digest::digest;
use sitemend_core::event::FORMAT;
use sitemend_core::evidence::{JourneyResult, Status};
use sitemend_core::memory::{PastAttempt, Symptom};
use sitemend_core::outcome::Outcome;
use sitemend_core::pattern;
use sitemend_core::record::{Attempt, Run};
use sitemend_core::verdict::Targets;

use crate::remember::is_plain_name;
use crate::runner::TrialRunner;

/// In a run's folder. It is not exported.
const FAILURES_FILE: &str = "failures.json";

#[derive(Serialize, Deserialize)]
struct Failures {
    format: u32,
    /// A hash of what can change a verdict and is not in the journal.
    conditions: String,
    /// A hash of the snapshot, the journeys and the run's choices.
    situation: String,
    /// By the hash of the patch.
    patches: BTreeMap<String, Certainty>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Certainty {
    /// It did not fail, or the machine may be to blame.
    None,
    /// It failed, but in a new way that was seen only once, or under other conditions.
    Failed,
    DeadEnd,
}

/// `remembered` are this run's attempts.
pub(crate) fn note_failures(runner: &TrialRunner, remembered: &[PastAttempt]) -> std::io::Result<()> {
    let mut patches: BTreeMap<String, Certainty> = runner.journal.read(|run| {
        let attempts = remembered.iter().zip(&run.attempts);
        attempts.map(|(past, attempt)| (past.patch.clone(), certainty(run, attempt))).collect()
    });
    patches.retain(|_, certainty| *certainty != Certainty::None);
    let Some(PastAttempt { run, circumstances, .. }) = remembered.first().filter(|_| !patches.is_empty()) else {
        return Ok(());
    };
    let situation = circumstances.situation.clone();
    let failures = Failures { format: FORMAT, conditions: conditions(runner, run), situation, patches };
    fs::write(runner.options.home.run_folder(run).join(FAILURES_FILE), serde_json::to_vec(&failures)?)
}

pub(crate) fn certainty_of(runner: &TrialRunner, past: &PastAttempt) -> Certainty {
    let file = runner.options.home.run_folder(&past.run).join(FAILURES_FILE);
    let noted = (past.has_failed() && is_plain_name(&past.run)).then(|| fs::read(file).ok()).flatten();
    let noted = noted.and_then(|bytes| serde_json::from_slice::<Failures>(&bytes).ok());
    let Some(noted) = noted.filter(|noted| noted.format == FORMAT) else { return Certainty::None };
    let then = noted.patches.get(&past.patch).copied().unwrap_or(Certainty::None);
    let is_alike = noted.situation == past.circumstances.situation && noted.conditions == conditions(runner, &past.run);
    if is_alike { then } else { then.min(Certainty::Failed) }
}

fn conditions(runner: &TrialRunner, run: &str) -> String {
    let options = runner.options;
    let browser = (&options.browser, options.webdriver.as_ref().map(url::Url::as_str), runner.browser_version.get());
    digest(format!("{:?}", (run, &options.secrets, &options.site_variables, browser)))
}

fn certainty(run: &Run, attempt: &Attempt) -> Certainty {
    let Some(trial) = attempt.candidate.as_ref().filter(|trial| !trial.journeys.is_empty()) else {
        return Certainty::None;
    };
    let before = |after: &JourneyResult| {
        run.baseline.journeys.iter().map(|journey| &journey.result).find(|before| before.name == after.name)
    };
    let failing =
        || trial.journeys.iter().map(|journey| &journey.result).filter(|after| after.status != Status::Passed);
    let broken = || failing().filter(|after| before(after).is_some_and(|before| before.status == Status::Passed));
    let remaining = || failing().filter(|after| Targets(&run.heading.targets).include(&after.name));
    let was_unanswered =
        || attempt.reasons.iter().any(|reason| pattern!("no answer|50[234]").is_match(&reason.message));
    match attempt.verdict {
        // A journey that passed before was run twice.
        Outcome::Regressed if broken().any(is_conclusive) => Certainty::DeadEnd,
        // A challenge found it.
        Outcome::Regressed if broken().next().is_none() && !was_unanswered() => Certainty::DeadEnd,
        Outcome::NotFixed | Outcome::Partial if remaining().next().is_some() && remaining().all(is_conclusive) => {
            let is_unmoved = remaining().all(|after| before(after).is_some_and(|before| fails_alike(before, after)));
            if is_unmoved { Certainty::DeadEnd } else { Certainty::Failed }
        }
        _ => Certainty::None,
    }
}

/// It failed, and neither more time nor a quieter machine would have helped.
pub(crate) fn is_conclusive(result: &JourneyResult) -> bool {
    result.status == Status::Failed && result.failure.as_ref().is_some_and(|how| how.conclusive) && was_answered(result)
}

/// Every request got an answer, and not one that an overloaded server gives.
pub(crate) fn was_answered(result: &JourneyResult) -> bool {
    let mut exchanges = result.steps.iter().flat_map(|step| &step.exchanges).filter(|sent| sent.path != "/favicon.ico");
    exchanges.all(|exchange| !matches!(exchange.status, None | Some(408 | 429 | 502..=504)))
}

/// At the same step, with the same symptom.
pub(crate) fn fails_alike(before: &JourneyResult, after: &JourneyResult) -> bool {
    before.steps.len() == after.steps.len() && Symptom::of(before).fingerprint == Symptom::of(after).fingerprint
}
