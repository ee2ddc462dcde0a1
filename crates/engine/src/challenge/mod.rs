//! Challenges: what a candidate that passes its journeys must also survive.
//!
//! Journeys are usually weak, so these are derived from the journeys, from both trials' traffic and from a crawl of
//! both sides. `source` and `recorded` only read the patch and the two trials, `rerun`, `awkward` and `forced` run journeys
//! again under other conditions, `surplus` runs them without parts of the patch, and `probe` sends its own requests to both sides.

mod awkward;
pub(crate) mod code;
mod edit;
mod findings;
mod forced;
mod has_run;
mod hunks;
mod left_out;
mod observe;
pub(crate) mod probe;
mod recorded;
mod rerun;
mod source;
pub(crate) mod story;
mod surplus;
pub(crate) mod vary;
pub(crate) mod words;

use sitemend_core::evidence::Element;
use sitemend_core::verdict::{Finding, Weight};

use self::edit::Edit;
use self::findings::Findings;
use self::story::Story;
use self::vary::Seed;
use crate::attempt::{Baseline, Tried};
use crate::rig::Rig;
use crate::trial::Subject;

pub(crate) struct Case<'a> {
    rig: &'a Rig<'a>,
    baseline: &'a Baseline<'a>,
    tried: &'a Tried,
    edit: Edit,
    seed: Seed,
    /// The journeys that pass on the candidate.
    stories: Vec<Story<'a>>,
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
}

impl<'a> Case<'a> {
    pub fn new(rig: &'a Rig<'a>, baseline: &'a Baseline<'a>, tried: &'a Tried) -> Self {
        let sides = rig.site.journeys.iter().zip(&baseline.results).zip(&tried.results);
        let stories = sides.filter_map(|((journey, before), after)| Story::new(journey, before, after)).collect();
        Self {
            rig,
            baseline,
            tried,
            edit: Edit::of(&tried.patch, &baseline.version.sources),
            seed: Seed::of(&baseline.version.snapshot, &tried.patch),
            stories,
            is_rest_of_patch: false,
            findings: Findings::default(),
        }
    }

    pub async fn challenge(self) -> Challenged {
        self.stories.iter().for_each(|story| recorded::examine(&self, story));
        source::examine(&self);
        left_out::examine(&self);
        has_run::challenge(&self).await.unwrap_or_else(|mishap| self.findings.could_not_run(mishap));
        if self.rig.site.has_server() {
            let in_the_browser = async {
                Box::pin(rerun::challenge(&self)).await?;
                Box::pin(surplus::challenge(&self)).await
            };
            let (reran, probed) = tokio::join!(in_the_browser, Box::pin(probe::challenge(&self)));
            reran.and(probed).unwrap_or_else(|mishap| self.findings.could_not_run(mishap));
        }
        let mut challenged = self.findings.into_challenged();
        // It differs from run to run, and the reasons must not.
        for unique in self.stories.iter().filter_map(Story::unique) {
            let messages = challenged.findings.iter_mut().map(|finding| &mut finding.reason.message);
            messages.for_each(|message| *message = message.replace(unique, "${unique}"));
        }
        let doubts = self.tried.patch.doubts().iter().cloned();
        challenged.findings.extend(doubts.map(|reason| Finding { weight: Weight::Doubt, reason }));
        challenged
    }

    /// The rest of a patch is probed only through the journeys that failed without the whole.
    fn is_in_focus(&self, story: &Story) -> bool {
        !self.is_rest_of_patch || self.baseline.targets.0.contains(&story.journey.name)
    }

    fn mended(&self) -> impl Iterator<Item = &Story<'a>> {
        self.stories.iter().filter(|story| story.is_mended())
    }

    /// The elements that the mended journeys act on, or look at, on the candidate.
    fn used_elements(&self) -> impl Iterator<Item = &Element> {
        self.mended().flat_map(|story| story.after).filter_map(|record| record.element.as_ref())
    }

    /// The first of them, with a warning if that leaves any out.
    fn at_most<T>(&self, most: usize, what: &str, items: impl IntoIterator<Item = T>) -> Vec<T> {
        let mut items: Vec<T> = items.into_iter().collect();
        if items.len() > most {
            self.rig.journal.warn(format!("the challenges tried {most} of {} {what}", items.len()));
        }
        items.truncate(most);
        items
    }

    /// Lists differ from one copy to the next; what the baseline's source spells out does not.
    fn source_has(&self, text: &str) -> bool {
        self.baseline.version.sources.iter().any(|file| file.text.contains(text))
    }

    fn baseline_subject(&self) -> Subject<'a> {
        Subject { snapshot: &self.baseline.version.snapshot, origins: &self.baseline.origins }
    }

    fn candidate_subject(&self) -> Subject<'a> {
        Subject { snapshot: &self.tried.snapshot, origins: &self.baseline.origins }
    }
}
