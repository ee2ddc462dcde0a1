//! A run as its journal has told it so far, with what the folded record leaves out: order, and what is under way.

use serde::Deserialize;
use sitemend_core::event::{Event, Side};
use sitemend_core::evidence::Status;
use sitemend_core::record::{Attempt, Run};
use sitemend_report::wording::{journeys_to_run, outcome_words, plural, skipped, status_word};

use crate::app::App;
use crate::problem::{Code, Problem};
use crate::status::RunStatus;

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    #[default]
    Prepare,
    Baseline,
    Propose,
    Gate,
    Candidate,
    Challenge,
    Verdict,
}

pub struct Story {
    pub status: RunStatus,
    pub run: Run,
    pub stage: Stage,
    /// How many attempts have their verdict. Any later one only has a placeholder.
    pub judged: usize,
    /// The size of the latest trial.
    pub expected: usize,
    pub log: Vec<String>,
    /// The index of the attempt that the page shows.
    pub shown: Option<usize>,
}

impl Story {
    /// `wanted` is an attempt's number. By default the best is shown, or the latest while the run goes on.
    pub fn read(app: &App, id: &str, wanted: Option<usize>) -> Result<Self, Problem> {
        let status = app.status(id)?;
        let mut story = Self {
            status,
            run: Run::default(),
            stage: Stage::Prepare,
            judged: 0,
            expected: 0,
            log: Vec::new(),
            shown: None,
        };
        for (line, entry) in app.home().follow(id).read()? {
            let unknown =
                |cause| Problem::new(Code::Altered, format!("line {line} of the journal cannot be read: {cause}"));
            story.take(Event::deserialize(entry).map_err(unknown)?);
        }
        let count = story.run.attempts.len();
        let wanted = wanted.filter(|number| (1..=count).contains(number)).map(|number| number - 1);
        // A person must see the very patch that they are asked about.
        let held = app.queue.held_attempt(id).and_then(|_| count.checked_sub(1));
        story.shown = held.or(wanted).or(story.best()).or(count.checked_sub(1));
        Ok(story)
    }

    pub fn best(&self) -> Option<usize> {
        self.run.ending.as_ref()?.best_attempt
    }

    pub fn attempt(&self) -> Option<&Attempt> {
        self.run.attempts.get(self.shown?)
    }

    pub fn is_judged(&self) -> bool {
        self.shown.is_some_and(|index| index < self.judged)
    }

    /// The method and path of one of this run's API operations.
    pub fn request(&self, method: &str, operation: &str) -> String {
        format!("{method} {}", self.api(operation))
    }

    pub fn api(&self, operation: &str) -> String {
        format!("/api/runs/{}/{operation}", self.status.run)
    }

    fn take(&mut self, event: Event) {
        self.log.extend(self.narrate(&event));
        match &event {
            Event::TrialStarted { side, journeys } => {
                self.expected = *journeys;
                self.stage = if *side == Side::Baseline { Stage::Baseline } else { Stage::Candidate };
            }
            Event::Recalled { .. } | Event::Located { .. } => self.stage = Stage::Propose,
            Event::AttemptStarted(_) => self.stage = Stage::Gate,
            Event::AttemptJudged { .. } => (self.stage, self.judged) = (Stage::Propose, self.run.attempts.len()),
            Event::RunFinished(_) => self.stage = Stage::Verdict,
            _ => {}
        }
        self.run.fold(event);
        let candidate = self.run.attempts.last().and_then(|attempt| attempt.candidate.as_ref());
        if self.stage == Stage::Candidate && candidate.is_some_and(|trial| trial.journeys.len() >= self.expected.max(1))
        {
            self.stage = Stage::Challenge;
        }
    }

    fn narrate(&self, event: &Event) -> Option<String> {
        let side = |side: &Side| if *side == Side::Baseline { "baseline" } else { "candidate" };
        let attempts = self.run.attempts.len();
        Some(match event {
            Event::RunStarted(_) => "getting the sandbox and the browser ready".to_owned(),
            Event::Progress { message } | Event::Warning { message } => message.clone(),
            Event::TrialStarted { side: which, journeys } => {
                format!("running {} on the {}", journeys_to_run(*journeys), side(which))
            }
            Event::JourneyFinished { journey, .. } if journey.result.status != Status::Passed => {
                format!("“{}” {}", journey.result.name, status_word(journey.result.status))
            }
            Event::SiteDidNotStart { side: which, .. } => format!("the {} did not start", side(which)),
            Event::Recalled { runs, .. } if !runs.is_empty() => {
                format!("recalled {}", plural(runs.len(), "past attempt"))
            }
            Event::Skipped(patch) => skipped(patch),
            Event::Located { hypotheses } => {
                format!("ranked {} where the fault may be", plural(hypotheses.len(), "place"))
            }
            Event::GoalTried { reproduction, .. } if reproduction.reproduced => {
                "the model's journey shows the problem".to_owned()
            }
            Event::GoalTried { .. } => "the model's journey did not show the problem".to_owned(),
            Event::Scanned { scan, .. } => format!("the scan made {}", plural(scan.findings.len(), "finding")),
            Event::ModelAnswered { model, .. } => format!("{model} answered"),
            Event::AttemptStarted(proposed) => format!("attempt {} comes from {}", attempts + 1, proposed.proposer),
            Event::AttemptJudged { verdict, .. } => {
                format!("attempt {attempts}: {}", outcome_words(*verdict))
            }
            _ => return None,
        })
    }
}
