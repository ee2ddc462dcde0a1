//! Which failures are news.

use std::collections::BTreeMap;

use sitemend_core::evidence::Status;
use sitemend_core::record::Run;

/// Stands among the journeys' names for a site that does not start.
pub const NO_START: &str = "(the site does not start)";

/// Each failing journey with the step that it fails at. Messages are no use for this: they hold `${unique}` values.
#[derive(Default)]
pub struct Failures(BTreeMap<String, String>);

#[derive(Debug, Default, PartialEq, serde::Serialize, schemars::JsonSchema)]
pub struct News {
    /// Journeys that passed before, or now fail at another step.
    pub new_failures: Vec<String>,
    pub still_failing: Vec<String>,
    pub recovered: Vec<String>,
}

impl Failures {
    /// A flaky or errored journey tells nothing, so it stays as it was known.
    pub fn update(&mut self, run: &Run) -> News {
        let results: BTreeMap<&str, _> =
            run.baseline.journeys.iter().map(|j| (j.result.name.as_str(), &j.result)).collect();
        let mut news = News::default();
        if run.baseline.start_log.is_some() {
            self.fail(NO_START, String::new(), &mut news);
        } else if !results.is_empty() {
            news.recovered.extend(self.0.remove(NO_START).map(|_| NO_START.to_owned()));
            self.0.retain(|name, _| results.contains_key(name.as_str()));
        }
        for (name, result) in results {
            match result.status {
                Status::Passed => news.recovered.extend(self.0.remove(name).map(|_| name.to_owned())),
                Status::Failed => {
                    let step = result.steps.last().map_or("", |step| step.location.line_text.trim());
                    self.fail(name, format!("{} {step}", result.steps.len()), &mut news);
                }
                Status::Flaky | Status::Errored => {}
            }
        }
        news
    }

    fn fail(&mut self, name: &str, step: String, news: &mut News) {
        let is_known = self.0.insert(name.to_owned(), step.clone()) == Some(step);
        if is_known { &mut news.still_failing } else { &mut news.new_failures }.push(name.to_owned());
    }
}

#[cfg(test)]
mod tests {
    use sitemend_core::event::StoredJourney;
    use sitemend_core::evidence::{JourneyResult, StepRecord};

    use super::*;

    fn run(status: Status, steps: usize) -> Run {
        let steps = vec![StepRecord::default(); steps];
        let result = JourneyResult { steps, ..JourneyResult::new("a".into(), status, None) };
        let mut run = Run::default();
        run.baseline.journeys.push(StoredJourney { position: 0, result, screenshots: Vec::new(), page_source: None });
        run
    }

    #[test]
    fn a_failure_is_news_once_until_it_moves_or_returns() {
        use Status::{Errored, Failed, Flaky, Passed};
        let mut failures = Failures::default();
        let rounds =
            [(Failed, 2), (Failed, 2), (Errored, 0), (Flaky, 2), (Failed, 2), (Failed, 3), (Passed, 3), (Failed, 3)];
        let counts = rounds.map(|(status, steps)| {
            let news = failures.update(&run(status, steps));
            (news.new_failures.len(), news.recovered.len())
        });
        assert_eq!(counts, [(1, 0), (0, 0), (0, 0), (0, 0), (0, 0), (1, 0), (0, 1), (1, 0)]);
    }

    #[test]
    fn a_site_that_does_not_start_is_news_and_forgets_nothing() {
        let (mut failures, mut down) = (Failures::default(), Run::default());
        down.baseline.start_log = Some(String::new());
        failures.update(&run(Status::Failed, 1));
        assert_eq!(failures.update(&down).new_failures, [NO_START]);
        let back = failures.update(&run(Status::Failed, 1));
        assert_eq!(
            back,
            News { new_failures: vec![], still_failing: vec!["a".into()], recovered: vec![NO_START.into()] }
        );
    }
}
