//! What the engine does for a model: it runs the declared checks, and keeps the account of each round.

use sitemend_core::event::Event;
use sitemend_core::outcome::Outcome;
use sitemend_core::verdict::Judgement;
use sitemend_propose::{Answer, Model, Round, Workbench};
use sitemend_sandbox::Snapshot;

use crate::runner::TrialRunner;

pub(crate) struct Bench<'a> {
    pub runner: &'a TrialRunner<'a>,
    pub baseline: &'a Snapshot,
}

impl Workbench for Bench<'_> {
    fn checks(&self) -> Vec<String> {
        self.runner.site.settings.acceptance.checks.iter().map(|check| check.name.clone()).collect()
    }

    async fn run_check(&self, name: &str) -> String {
        let Some(check) = self.runner.site.settings.acceptance.checks.iter().find(|check| check.name == name) else {
            return "There is no such check.".to_owned();
        };
        match self.runner.sandbox.check(self.baseline, check).await {
            Ok(ran) => {
                ran.exit_code.map_or(ran.output.clone(), |code| format!("{}\nIt exited with {code}.", ran.output))
            }
            Err(error) => format!("The check could not be run: {error}"),
        }
    }

    fn announce(&self, call: &str) {
        self.runner.journal.progress(format!("the model calls {call}"));
    }
}

impl Bench<'_> {
    /// Records what a round cost. The inner error is an unusable reply; after the outer, no round can follow.
    pub fn settle<T>(&self, model: &mut Model, round: Round<T>) -> Result<Result<T, String>, Judgement> {
        let Round { input_tokens, output_tokens, answer, .. } = round;
        model.take_warnings().into_iter().for_each(|warning| self.runner.journal.warn(warning));
        if input_tokens > 0 {
            self.runner.journal.emit(Event::ModelAnswered {
                model: model.name().to_owned(),
                input_tokens,
                output_tokens,
            });
        }
        match answer {
            Answer::Given(given) => Ok(Ok(given)),
            Answer::Unusable(why) => Ok(Err(why)),
            Answer::BudgetSpent(why) => Err(Judgement::new(Outcome::NotFixed, "model.budget_spent", why)),
            Answer::Unavailable(why) => Err(Judgement::new(Outcome::Inconclusive, "model.unavailable", why)),
        }
    }
}
