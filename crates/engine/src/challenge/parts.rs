//! Runs the mended journeys on some parts of a patch.

use std::collections::BTreeSet;

use sitemend_browser::Capture;
use sitemend_core::evidence::Status;
use sitemend_core::gate::Strictness;
use sitemend_core::journey::Journey;
use sitemend_core::patch::{NewFile, Proposal};
use sitemend_judge::hunks::{Hunk, applied};

use super::{Case, rerun};
use crate::runner::TrialError;
use crate::trial::{JourneyJob, Subject};
use crate::version::{candidate, gate};

pub(super) const MOST_PARTS: usize = 6;

#[derive(Clone, Copy)]
pub(super) struct Parts<'a> {
    /// Each changed file, before and after.
    pub texts: &'a [(String, String)],
    pub hunks: &'a [Hunk<'a>],
    pub groups: &'a [usize],
}

impl<'a> Parts<'a> {
    pub fn chosen(&self, keeps: impl Fn(usize) -> bool) -> impl Iterator<Item = &'a Hunk<'a>> {
        self.hunks.iter().zip(self.groups).filter(move |(_, group)| keeps(**group)).map(|(hunk, _)| hunk)
    }

    pub fn proposal(&self, case: &Case, keeps: impl Fn(usize) -> bool) -> Proposal {
        let touched: BTreeSet<usize> =
            self.chosen(&keeps).filter(|hunk| hunk.added != hunk.removed).map(|hunk| hunk.file).collect();
        let files = touched.into_iter().map(|file| {
            let text = applied(&self.texts[file].0, self.chosen(&keeps).filter(|hunk| hunk.file == file));
            let change = &case.tried.patch.changes()[file];
            (change.path.clone(), Some(NewFile { bytes: text.into_bytes(), mode: change.mode }))
        });
        Proposal::Files(files.collect())
    }
}

pub(super) async fn passes(case: &Case<'_>, journeys: &[Journey], proposal: &Proposal) -> Result<bool, TrialError> {
    let version = &case.baseline.version;
    let Ok(patch) = gate(case.runner, proposal, version, Strictness::Repair) else { return Ok(false) };
    let snapshot = candidate(case.runner, &version.snapshot, &patch)?;
    let journey_jobs: Vec<JourneyJob> =
        journeys.iter().map(|journey| JourneyJob::new(journey, Capture::OnFailure)).collect();
    match rerun::run(case, Subject { snapshot: &snapshot, ..case.candidate_subject() }, &journey_jobs).await {
        Err(TrialError::DidNotStart { .. }) => Ok(false),
        ran => Ok(ran?.iter().all(|result| result.status == Status::Passed)),
    }
}
