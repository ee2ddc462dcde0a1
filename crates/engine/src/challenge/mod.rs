//! Challenges: what a candidate that passes its journeys must also survive.
//!
//! Journeys are usually weak, so these are derived from the journeys, from both trials' traffic and from a crawl of
//! both sides. `recorded` only reads the two trials, `rerun` runs journeys again under other conditions, and `probe`
//! sends its own requests to a fresh copy of each side.

mod edit;
pub(crate) mod probe;
mod recorded;
mod rerun;
mod rules;
pub(crate) mod story;
pub(crate) mod vary;
pub(crate) mod words;

use sitemend_core::verdict::{Finding, Weight};

use self::edit::Edit;
use self::rules::Findings;
use self::story::Story;
use crate::attempt::{Baseline, Tried};
use crate::rig::Rig;
use crate::trial::Subject;

pub(crate) struct Case<'a> {
    rig: &'a Rig<'a>,
    baseline: &'a Baseline<'a>,
    tried: &'a Tried,
    edit: Edit,
    /// The journeys that pass on the candidate.
    stories: Vec<Story<'a>>,
    findings: Findings,
}

pub(crate) struct Challenged {
    pub findings: Vec<Finding>,
    /// The ids of the challenges that applied.
    pub applied: Vec<String>,
}

impl<'a> Case<'a> {
    pub fn new(rig: &'a Rig<'a>, baseline: &'a Baseline<'a>, tried: &'a Tried) -> Self {
        let sides = rig.site.journeys.iter().zip(&baseline.results).zip(&tried.results);
        let stories = sides.filter_map(|((journey, before), after)| Story::new(journey, before, after)).collect();
        Self { rig, baseline, tried, edit: Edit::of(&tried.patch), stories, findings: Findings::default() }
    }

    pub async fn challenge(self) -> Challenged {
        self.stories.iter().for_each(|story| recorded::examine(&self, story));
        for caption in self.edit.deleted_controls() {
            self.findings.doubt(rules::CONTROLS_KEPT, format!("The patch deletes the link or button \"{caption}\"."));
        }
        if self.rig.site.has_server() {
            let (reran, probed) = tokio::join!(Box::pin(rerun::challenge(&self)), Box::pin(probe::challenge(&self)));
            reran.and(probed).unwrap_or_else(|mishap| self.findings.could_not_run(mishap));
        }
        let mut challenged = self.findings.into_challenged();
        let reviewed = crate::scan::review(self.rig, self.baseline, self.tried).await;
        challenged.findings.extend(reviewed.findings);
        challenged.applied.extend(reviewed.applied);
        let doubts = self.tried.patch.doubts().iter().cloned();
        challenged.findings.extend(doubts.map(|reason| Finding { weight: Weight::Doubt, reason }));
        challenged
    }

    fn mended(&self) -> impl Iterator<Item = &Story<'a>> {
        self.stories.iter().filter(|story| story.is_mended())
    }

    fn baseline_subject(&self) -> Subject<'a> {
        Subject { snapshot: &self.baseline.version.snapshot, origins: &self.baseline.origins }
    }

    fn candidate_subject(&self) -> Subject<'a> {
        Subject { snapshot: &self.tried.snapshot, origins: &self.baseline.origins }
    }
}
