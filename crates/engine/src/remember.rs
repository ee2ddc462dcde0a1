//! A run's use of memory. A store that is locked or lost costs a warning, never a verdict.

use sitemend_core::event::{Event, StoredJourney};
use sitemend_core::evidence::Status;
use sitemend_core::memory::{PastAttempt, Recalled};
use sitemend_core::record::{Attempt, Run};

use crate::rig::Rig;

const RECALLED_ATTEMPTS: usize = 5;

impl Rig<'_> {
    pub async fn recall(&self) -> Vec<Recalled> {
        let query = self.journal.read(|run| format!("{} {}", run.heading.site, failure_in_words(run)));
        let recalled = self.options.memory.search(&query, RECALLED_ATTEMPTS).await.unwrap_or_else(|error| {
            self.journal.warn(format!("going on without memory: {error}"));
            Vec::new()
        });
        if !recalled.is_empty() {
            self.journal.emit(Event::Recalled { runs: recalled.iter().map(|past| past.attempt.run.clone()).collect() });
        }
        recalled
    }

    /// Built from the journal, so nothing reaches memory unredacted.
    pub async fn remember(&self) {
        let attempts: Vec<PastAttempt> = self.journal.read(|run| {
            run.attempts.iter().enumerate().map(|(index, attempt)| past_attempt(run, index + 1, attempt)).collect()
        });
        if !attempts.is_empty()
            && let Err(error) = self.options.memory.remember(&attempts).await
        {
            self.journal.warn(format!("this run's attempts were not remembered: {error}"));
        }
    }
}

fn past_attempt(run: &Run, number: usize, attempt: &Attempt) -> PastAttempt {
    let candidate = attempt.candidate.iter().flat_map(|trial| failing(&trial.journeys));
    let mut journeys: Vec<String> =
        failing(&run.baseline.journeys).chain(candidate).map(|j| j.result.name.clone()).collect();
    journeys.sort();
    journeys.dedup();
    PastAttempt {
        run: run.heading.run.clone(),
        attempt: number,
        at: run.heading.at.clone(),
        site: run.heading.site.clone(),
        proposer: attempt.proposed.proposer.clone(),
        verdict: attempt.verdict,
        journeys,
        failure: failure_in_words(run),
        root_cause: attempt.proposed.root_cause.clone(),
        files: attempt.proposed.changes.iter().map(|change| change.file.clone()).collect(),
        diff: attempt.proposed.diff.clone(),
        reasons: attempt.reasons.clone(),
    }
}

fn failing(journeys: &[StoredJourney]) -> impl Iterator<Item = &StoredJourney> {
    journeys.iter().filter(|journey| journey.result.status != Status::Passed)
}

fn failure_in_words(run: &Run) -> String {
    let mut lines: Vec<String> = run.heading.goal.iter().cloned().collect();
    for result in failing(&run.baseline.journeys).map(|journey| &journey.result) {
        lines.push(format!("{}: {}", result.name, result.message.as_deref().unwrap_or_default()));
        let exchanges = result.steps.iter().flat_map(|step| &step.exchanges);
        let failed = exchanges.filter(|exchange| exchange.has_failed() && exchange.path != "/favicon.ico");
        lines.extend(failed.take(5).map(ToString::to_string));
    }
    lines.join("\n")
}
