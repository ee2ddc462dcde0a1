//! The closer look that a scan takes at a page.

use std::time::Duration;

use serde_json::json;
use sitemend_core::journey::Action;
use sitemend_core::survey::Survey;

use super::ask::unless_interrupted;
use super::wait::AFTERMATH;
use super::{Capture, Runner, Try};

/// A scan compares the page before its last action with the page after it, and a dialog may come between.
const PAGES_KEPT: usize = 3;
/// For the data that a page draws itself from.
const SLOW_ANSWER: Duration = Duration::from_secs(2);

impl Runner<'_> {
    fn wants_survey(&self) -> bool {
        let opens = |action: &Action| matches!(action, Action::Open(_));
        let is_left_at_once = |next: &Action| opens(next) && opens(&self.step().action);
        self.run.capture == Capture::Survey
            && self.later_steps().first().is_none_or(|next| is_left_at_once(&next.action))
    }

    /// Nobody will read this step's page.
    pub(super) fn is_only_on_the_way(&self) -> bool {
        let kept = if self.run.part.is_some() { 1 } else { PAGES_KEPT };
        self.run.capture == Capture::Survey && self.later_steps().len() >= kept && !self.wants_survey()
    }

    pub(super) async fn await_survey(&mut self) -> Try {
        if self.wants_survey() {
            unless_interrupted(self.settle(AFTERMATH / 3, SLOW_ANSWER).await)?;
        }
        Ok(())
    }

    pub(super) async fn survey(&mut self) -> Try<Option<Box<Survey>>> {
        if !self.wants_survey() {
            return Ok(None);
        }
        let survey: Survey = self.ask(&self.top(), "survey", json!([])).await?;
        let pop_ups = self.alerts + self.watch.borrow().tabs.len().saturating_sub(1);
        Ok(Some(Box::new(Survey { pop_ups, questions: self.questions, ..survey })))
    }
}
