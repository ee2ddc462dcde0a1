//! Challenges: what a candidate that passes its journeys must also survive.
//!
//! Journeys are usually weak, so these are derived from the journeys, from both trials' traffic and from a crawl of
//! both sides. `rerun`, `awkward` and `forced` run journeys again under other conditions, `all_needed` runs them without parts
//! of the patch, and `probe` and `observe` send their own requests to both sides. `sitemend_judge` holds the checks.

mod all_needed;
mod awkward;
mod declined;
mod forced;
mod has_run;
mod last_working;
mod left_out;
mod needed_part;
mod notation;
mod observe;
mod other_buttons;
mod other_rows;
mod parts;
pub(crate) mod probe;
mod rerun;
mod unreplayed;
pub(crate) mod vary;

use sitemend_core::evidence::{JourneyResult, Status};
use sitemend_core::journey::Journey;
use sitemend_core::outcome::Reason;
use sitemend_core::verdict::{Finding, Weight};
use sitemend_judge::crawl::Version;
use sitemend_judge::journey_pair::JourneyPair;
use sitemend_judge::rules::NOT_RUN;
use sitemend_judge::{Challenged, Trials, trial_checks};

use self::vary::Seed;
use crate::attempt::{Baseline, Candidate};
use crate::runner::{TrialError, TrialRunner};
use crate::trial::Subject;

pub(crate) struct Case<'a> {
    runner: &'a TrialRunner<'a>,
    baseline: &'a Baseline<'a>,
    tried: &'a Candidate,
    trials: Trials<'a>,
    seed: Seed,
    /// The baseline here is the part of a patch that its journeys need, on which their actions work.
    is_rest_of_patch: bool,
}

impl<'a> std::ops::Deref for Case<'a> {
    type Target = Trials<'a>;

    fn deref(&self) -> &Trials<'a> {
        &self.trials
    }
}

impl<'a> Case<'a> {
    pub fn new(runner: &'a TrialRunner<'a>, baseline: &'a Baseline<'a>, tried: &'a Candidate) -> Self {
        let before = |journey: &Journey| -> Option<&'a JourneyResult> {
            let is_as_it_was = tried.journey_changes.iter().all(|own| own.name != journey.name);
            baseline.results.iter().find(|result| is_as_it_was && result.name == journey.name)
        };
        let own = tried
            .site(runner)
            .journeys
            .iter()
            .zip(&tried.results)
            .map(|(journey, after)| (journey, before(journey), after));
        let replayed = tried.replays.pairs.iter().map(|pair| (&pair.journey, pair.before.as_ref(), &pair.after));
        let pairs: Vec<_> = own
            .chain(replayed)
            .filter_map(|(journey, before, after)| JourneyPair::new(journey, before, after))
            .collect();
        let mut trials = Trials::new(&baseline.version.sources, tried.patch.changes(), &baseline.results, pairs);
        trials.mends_nothing &= tried.replays.unreplayed.is_empty();
        let seed = Seed::of(&baseline.version.snapshot, &tried.patch);
        Self { runner, baseline, tried, trials, seed, is_rest_of_patch: false }
    }

    /// The same, with findings of its own.
    fn apart(&self) -> Self {
        let mut other = Self::new(self.runner, self.baseline, self.tried);
        (other.is_rest_of_patch, other.trials.mends_nothing) = (self.is_rest_of_patch, self.mends_nothing);
        other
    }

    pub async fn challenge(self) -> Challenged {
        trial_checks::examine(&self);
        if self.mends_a_check() {
            trial_checks::fitted::examine(&self, &self.runner.site.protected_paths());
        }
        left_out::examine(&self);
        unreplayed::examine(&self);
        has_run::challenge(&self).await.unwrap_or_else(|error| self.could_not_run(error));
        // A change to tests or tooling alone leaves the two sides the same site.
        if self.runner.site.has_server() && !(self.edit.files.is_empty() && self.mends_nothing) {
            let in_the_browser = async {
                Box::pin(rerun::challenge(&self)).await?;
                Box::pin(all_needed::riders(&self)).await
            };
            let (reran, probed) = tokio::join!(in_the_browser, Box::pin(probe::challenge(&self)));
            self.findings.settle();
            let judged = reran.map(|riders| riders.into_iter().for_each(|rider| all_needed::judge(&self, rider)));
            judged.and(probed).unwrap_or_else(|error| self.could_not_run(error));
        }
        let mut challenged = self.trials.findings.into_challenged();
        // It differs from run to run, and the reasons must not.
        for unique in self.trials.pairs.iter().filter_map(JourneyPair::unique) {
            let messages = challenged.findings.iter_mut().map(|finding| &mut finding.reason.message);
            messages.for_each(|message| *message = message.replace(unique, "${unique}"));
        }
        let is_open = |doubt: &&Reason| !challenged.answers(doubt);
        let doubts: Vec<Reason> = self.tried.patch.doubts().iter().filter(is_open).cloned().collect();
        challenged.findings.extend(doubts.into_iter().map(|reason| Finding { weight: Weight::Doubt, reason }));
        challenged
    }

    /// One that no journey replays.
    fn mends_a_check(&self) -> bool {
        let is_replayed = |name: &String| self.mended().any(|pair| pair.journey.name == *name);
        let checks = &self.baseline.results[self.runner.site.journeys.len()..];
        checks.iter().any(|result| result.status == Status::Failed && !is_replayed(&result.name))
    }

    fn could_not_run(&self, error: TrialError) {
        for reason in error.inconclusive().reasons {
            self.findings.unknown(NOT_RUN, format!("The challenges could not be completed. {}", reason.message));
        }
    }

    /// The rest of a patch is probed only through the journeys that failed without the whole.
    fn is_in_focus(&self, pair: &JourneyPair) -> bool {
        !self.is_rest_of_patch || self.baseline.targets.0.contains(&pair.journey.name)
    }

    /// The first of them, with a warning if that leaves any out.
    fn at_most<T>(&self, most: usize, what: &str, items: impl IntoIterator<Item = T>) -> Vec<T> {
        let mut items: Vec<T> = items.into_iter().collect();
        if items.len() > most {
            self.runner.journal.warn(format!("the challenges tried {most} of {} {what}", items.len()));
        }
        items.truncate(most);
        items
    }

    fn subject(&self, version: Version) -> Subject<'a> {
        if version == Version::Old { self.baseline_subject() } else { self.candidate_subject() }
    }

    fn baseline_subject(&self) -> Subject<'a> {
        Subject { snapshot: &self.baseline.version.snapshot, origins: &self.baseline.origins }
    }

    fn candidate_subject(&self) -> Subject<'a> {
        Subject { snapshot: &self.tried.snapshot, origins: &self.baseline.origins }
    }
}
