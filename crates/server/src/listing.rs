//! The list of runs, a page at a time: those with a journal, and those that only the queue knows.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sitemend_core::input::InputError;
use sitemend_core::outcome::Outcome;
use sitemend_core::record::{RunState, RunSummary};
use sitemend_engine::RunSearch;

use crate::app::App;
use crate::problem::Problem;
use crate::queue::Ticket;
use crate::status::{RunStatus, State};

const USUAL_PAGE: usize = 50;
const LARGEST_PAGE: usize = 500;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RunFilter {
    /// Words in the run's id, site, folder or goal.
    pub q: Option<String>,
    /// A site's name or folder.
    pub site: Option<String>,
    pub command: Option<String>,
    pub state: Option<State>,
    pub outcome: Option<Outcome>,
    /// The previous page's `next`.
    pub before: Option<String>,
    /// 50 by default, and 500 at most.
    pub limit: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
pub struct RunPage {
    /// Newest first.
    pub runs: Vec<RunStatus>,
    /// Pass it as `before` for the older runs; `null` if there are none.
    pub next: Option<String>,
}

impl App {
    pub fn list(&self, filter: &RunFilter) -> Result<RunPage, Problem> {
        let limit = filter.limit.unwrap_or(USUAL_PAGE);
        if !(1..=LARGEST_PAGE).contains(&limit) {
            return Err(InputError::new(format!("`limit` must be from 1 to {LARGEST_PAGE}")).into());
        }
        let mut tickets: BTreeMap<String, Ticket> =
            self.queue.tickets().into_iter().map(|ticket| (ticket.run.clone(), ticket)).collect();
        let fits = |summary: &RunSummary| {
            let ticket = if summary.state == RunState::Finished { None } else { tickets.get(&summary.run) };
            filter.fits(&summary.site, &summary.folder, &summary.command, State::of(summary, ticket), summary.outcome)
        };
        let (before, text) = (filter.before.as_deref(), filter.q.as_deref().unwrap_or_default());
        let stored = self.index.list(&RunSearch { before, text, fits: &fits, limit: limit + 1 })?;
        let mut runs: Vec<RunStatus> = Vec::new();
        for summary in stored {
            let ticket = tickets.remove(&summary.run);
            runs.push(self.status_of(summary, ticket.as_ref()));
        }
        let unstarted = tickets.into_values().map(RunStatus::from).filter(|status| {
            before.is_none_or(|before| status.run.as_str() < before)
                && filter.fits(&status.site, &status.folder, &status.command, status.state, None)
                && status.mentions(text)
                && !self.home().has_run(&status.run)
        });
        runs.extend(unstarted);
        runs.sort_by(|a, b| b.run.cmp(&a.run));
        let next = (runs.len() > limit).then(|| runs[limit - 1].run.clone());
        runs.truncate(limit);
        Ok(RunPage { runs, next })
    }
}

impl RunFilter {
    fn fits(&self, site: &str, folder: &str, command: &str, state: State, outcome: Option<Outcome>) -> bool {
        (self.outcome.is_none() || self.outcome == outcome)
            && self.state.is_none_or(|wanted| wanted == state)
            && self.command.as_ref().is_none_or(|wanted| wanted == command)
            && self.site.as_ref().is_none_or(|wanted| wanted == site || wanted == folder)
    }
}

impl RunStatus {
    fn mentions(&self, words: &str) -> bool {
        let Self { run, site, folder, goal, .. } = self;
        let text = format!("{run} {site} {folder} {}", goal.as_deref().unwrap_or_default()).to_lowercase();
        words.to_lowercase().split_whitespace().all(|word| text.contains(word))
    }
}
