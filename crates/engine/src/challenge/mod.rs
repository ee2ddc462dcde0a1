//! Challenges: what a candidate that passes its journeys must also survive.
//!
//! Journeys are usually weak, so these are derived from the journeys, from both trials' traffic and from a crawl of
//! both sides. `source` and `recorded` only read the patch and the two trials, `rerun`, `awkward` and `forced` run journeys
//! again under other conditions, `all_needed` runs them without parts of the patch, and `probe` sends its own requests to both sides.

mod all_needed;
mod awkward;
mod causes;
pub(crate) mod code;
mod declined;
mod edit;
mod findings;
mod forced;
mod has_run;
mod hunks;
pub(crate) mod journey_pair;
mod left_out;
mod needed_part;
mod observe;
mod parts;
pub(crate) mod probe;
mod recorded;
mod rerun;
mod restorations;
mod source;
mod tokens;
mod unreplayed;
pub(crate) mod vary;

use sitemend_core::comparison::Difference;
use sitemend_core::evidence::{Element, JourneyResult};
use sitemend_core::journey::Journey;
use sitemend_core::outcome::Reason;
use sitemend_core::verdict::{Finding, Weight};
use sitemend_web::request::is_token;

use self::edit::Edit;
use self::findings::Findings;
use self::journey_pair::JourneyPair;
use self::probe::site_copy::Version;
use self::vary::Seed;
use crate::attempt::{Baseline, Candidate};
use crate::runner::TrialRunner;
use crate::trial::Subject;

pub(crate) struct Case<'a> {
    runner: &'a TrialRunner<'a>,
    baseline: &'a Baseline<'a>,
    tried: &'a Candidate,
    edit: Edit,
    seed: Seed,
    /// What the site calls its token, if that is no usual name.
    token_name: Option<String>,
    /// The journeys that pass on the candidate.
    pairs: Vec<JourneyPair<'a>>,
    /// The baseline here is the part of a patch that its journeys need, on which their actions work.
    is_rest_of_patch: bool,
    findings: Findings,
}

#[derive(Default)]
pub(crate) struct Challenged {
    pub findings: Vec<Finding>,
    /// The ids of the challenges that applied.
    pub applied: Vec<String>,
    /// What the mended actions now do to the data.
    pub effects: Vec<String>,
    pub recordings: Vec<sitemend_judge::Recording>,
    pub differences: Vec<Difference>,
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
        Self {
            runner,
            baseline,
            tried,
            edit: Edit::of(&tried.patch, &baseline.version.sources),
            seed: Seed::of(&baseline.version.snapshot, &tried.patch),
            token_name: tokens::own_name(&pairs),
            pairs,
            is_rest_of_patch: false,
            findings: Findings::default(),
        }
    }

    pub async fn challenge(self) -> Challenged {
        self.pairs.iter().for_each(|pair| recorded::examine(&self, pair));
        source::examine(&self);
        left_out::examine(&self);
        unreplayed::examine(&self);
        has_run::challenge(&self).await.unwrap_or_else(|error| self.findings.could_not_run(error));
        // A change to tests or tooling alone leaves the two sides the same site.
        if self.runner.site.has_server() && !(self.edit.files.is_empty() && self.mends_nothing()) {
            let in_the_browser = async {
                Box::pin(rerun::challenge(&self)).await?;
                Box::pin(all_needed::riders(&self)).await
            };
            let (reran, probed) = tokio::join!(in_the_browser, Box::pin(probe::challenge(&self)));
            self.findings.settle();
            let judged = reran.map(|riders| riders.into_iter().for_each(|rider| all_needed::judge(&self, rider)));
            judged.and(probed).unwrap_or_else(|error| self.findings.could_not_run(error));
        }
        let mut challenged = self.findings.into_challenged();
        // It differs from run to run, and the reasons must not.
        for unique in self.pairs.iter().filter_map(JourneyPair::unique) {
            let messages = challenged.findings.iter_mut().map(|finding| &mut finding.reason.message);
            messages.for_each(|message| *message = message.replace(unique, "${unique}"));
        }
        let is_open = |doubt: &&Reason| !challenged.recordings.iter().any(|recording| recording.answers(doubt));
        let doubts: Vec<Reason> = self.tried.patch.doubts().iter().filter(is_open).cloned().collect();
        challenged.findings.extend(doubts.into_iter().map(|reason| Finding { weight: Weight::Doubt, reason }));
        challenged
    }

    /// The rest of a patch is probed only through the journeys that failed without the whole.
    fn is_in_focus(&self, pair: &JourneyPair) -> bool {
        !self.is_rest_of_patch || self.baseline.targets.0.contains(&pair.journey.name)
    }

    fn is_token(&self, name: &str) -> bool {
        is_token(name, self.token_name.as_deref())
    }

    fn mended(&self) -> impl Iterator<Item = &JourneyPair<'a>> {
        self.pairs.iter().filter(|pair| pair.is_mended())
    }

    /// The patch mends no journey, so it is a change that may mean to differ.
    fn mends_nothing(&self) -> bool {
        !self.is_rest_of_patch && self.mended().next().is_none() && self.tried.replays.unreplayed.is_empty()
    }

    /// The elements that the mended journeys act on, or look at, on the candidate.
    fn used_elements(&self) -> impl Iterator<Item = &Element> {
        self.mended().flat_map(|pair| pair.after).filter_map(|record| record.element.as_ref())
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

    /// Lists differ from one copy to the next; what the baseline's source spells out does not.
    fn source_has(&self, text: &str) -> bool {
        self.baseline.version.sources.iter().any(|file| file.text.contains(text))
    }

    fn has_a_field(&self, name: &str) -> bool {
        ['"', '\''].iter().any(|quote| self.source_has(&format!("name={quote}{name}{quote}")))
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
