//! A run as far as its events have told it.

use crate::bisection::Bisection;
use crate::comparison::Comparison;
use crate::event::{Ending, Event, GitState, Heading, Proof, Proposed, Side, StoredJourney};
use crate::evidence::JourneyResult;
use crate::grade::{Grade, Guard};
use crate::hypothesis::Hypothesis;
use crate::memory::{Advice, Skipped};
use crate::mission::Reproduction;
use crate::outcome::{Outcome, Reason};
use crate::scan::Scan;

#[derive(Debug, Clone, Default)]
pub struct Run {
    pub heading: Heading,
    pub scan: Option<Scan>,
    pub baseline: Trial,
    /// The earlier run that recorded the baseline's results.
    pub baseline_from: Option<String>,
    pub attempts: Vec<Attempt>,
    pub warnings: Vec<String>,
    /// The earlier runs whose attempts were recalled as advice.
    pub recalled: Vec<String>,
    pub advice: Vec<Advice>,
    pub skipped: Vec<Skipped>,
    pub hypotheses: Vec<Hypothesis>,
    pub reproductions: Vec<Reproduction>,
    pub grades: Vec<Grade>,
    pub guards: Vec<Guard>,
    pub model: Option<ModelUse>,
    pub bisection: Option<Bisection>,
    /// `None` while it is under way, or if it was interrupted.
    pub ending: Option<Ending>,
}

#[derive(Debug, Clone, Default)]
pub struct Trial {
    /// In the suite's order.
    pub journeys: Vec<StoredJourney>,
    /// The site's output, if it did not start.
    pub start_log: Option<String>,
}

#[derive(Debug, Clone)]
pub struct Attempt {
    pub proposed: Proposed,
    /// `None` if the patch never ran.
    pub candidate: Option<Trial>,
    pub verdict: Outcome,
    pub reasons: Vec<Reason>,
    /// The ids of the challenges that applied to it.
    pub challenges: Vec<String>,
    /// What the mended actions now do to the data.
    pub effects: Vec<String>,
    pub recordings: Vec<String>,
    pub comparison: Comparison,
}

#[derive(Debug, Clone, Default, serde::Serialize, schemars::JsonSchema)]
pub struct ModelUse {
    pub name: String,
    pub rounds: usize,
    pub input_tokens: u64,
    pub output_tokens: u64,
}

impl Trial {
    pub fn results(&self) -> impl Iterator<Item = &JourneyResult> {
        self.journeys.iter().map(|journey| &journey.result)
    }
}

impl Run {
    pub fn fold(&mut self, event: Event) {
        match event {
            Event::RunStarted(heading) => self.heading = heading,
            Event::Progress { .. } | Event::Interrupted => {}
            Event::Warning { message } if self.warnings.contains(&message) => {}
            Event::Warning { message } => self.warnings.push(message),
            Event::Scanned { scan, generated, targets } => {
                (self.scan, self.heading.generated, self.heading.targets) = (Some(scan), generated, targets);
            }
            Event::BaselineReused { run } => self.baseline_from = Some(run),
            Event::TrialStarted { side, .. } => *self.trial(side) = Trial::default(),
            Event::JourneyFinished { side, journey } => {
                let journeys = &mut self.trial(side).journeys;
                journeys.insert(journeys.partition_point(|other| other.position <= journey.position), journey);
            }
            Event::SiteDidNotStart { side, log } => self.trial(side).start_log = Some(log),
            Event::Recalled { runs, advice } => (self.recalled, self.advice) = (runs, advice),
            Event::Skipped(skipped) => self.skipped.push(skipped),
            Event::Located { hypotheses } => self.hypotheses.extend(hypotheses),
            Event::GoalTried { reproduction, generated } => {
                if !self.heading.targets.is_empty() {
                    self.heading.targets.extend(generated.iter().flat_map(|file| file.journeys.clone()));
                }
                self.heading.generated.extend(generated);
                self.reproductions.push(reproduction);
            }
            Event::ModelAnswered { model, input_tokens, output_tokens } => {
                let used = self.model.get_or_insert_with(|| ModelUse { name: model, ..ModelUse::default() });
                used.rounds += 1;
                used.input_tokens += input_tokens;
                used.output_tokens += output_tokens;
            }
            Event::Bisected(bisection) => self.bisection = Some(*bisection),
            Event::AttemptStarted(proposed) => self.attempts.push(Attempt {
                proposed,
                candidate: None,
                verdict: Outcome::Inconclusive,
                reasons: Vec::new(),
                challenges: Vec::new(),
                effects: Vec::new(),
                recordings: Vec::new(),
                comparison: Comparison::default(),
            }),
            Event::Compared(comparison) => {
                if let Some(attempt) = self.attempts.last_mut() {
                    attempt.comparison = comparison;
                }
            }
            Event::AttemptJudged { verdict, reasons, challenges, effects, recordings } => {
                if let Some(attempt) = self.attempts.last_mut() {
                    (attempt.verdict, attempt.reasons, attempt.challenges) = (verdict, identified(reasons), challenges);
                    (attempt.effects, attempt.recordings) = (effects, recordings);
                }
            }
            Event::Graded(grade) => self.grades.push(grade),
            Event::Guarded { guards } => self.guards = guards,
            Event::RunFinished(ending) => self.ending = Some(Ending { reasons: identified(ending.reasons), ..ending }),
        }
    }

    /// A run that never finished proves nothing.
    pub fn outcome(&self) -> Outcome {
        self.ending.as_ref().map_or(Outcome::Inconclusive, |ending| ending.outcome)
    }

    pub fn proof(&self) -> Option<&Proof> {
        self.ending.as_ref()?.proof.as_ref()
    }

    pub fn best_attempt(&self) -> Option<&Attempt> {
        self.attempts.get(self.ending.as_ref()?.best_attempt?)
    }

    /// The attempt that `apply` writes with no further flag.
    pub fn proven_attempt(&self) -> Option<&Attempt> {
        self.best_attempt().filter(|_| self.outcome().is_success())
    }

    pub fn offered_guards(&self) -> impl Iterator<Item = &Guard> {
        self.guards.iter().filter(|guard| guard.failure.is_none())
    }

    fn trial(&mut self, side: Side) -> &mut Trial {
        match (side, self.attempts.last_mut()) {
            (Side::Candidate, Some(attempt)) => attempt.candidate.get_or_insert_default(),
            _ => &mut self.baseline,
        }
    }
}

fn identified(reasons: Vec<Reason>) -> Vec<Reason> {
    reasons.into_iter().map(Reason::identified).collect()
}

/// One line of `sitemend runs`.
#[derive(Debug, Clone, serde::Serialize, schemars::JsonSchema)]
pub struct RunSummary {
    pub run: String,
    pub at: String,
    pub command: String,
    pub site: String,
    pub folder: String,
    pub goal: Option<String>,
    /// `null` outside a repository.
    pub git: Option<GitState>,
    pub state: RunState,
    /// `null` unless it finished.
    pub outcome: Option<Outcome>,
    pub duration_ms: Option<u64>,
    /// Its patch is in the site now.
    pub applied: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RunState {
    Running,
    Finished,
    Interrupted,
}
