//! Journeys prove only the parts of a patch that they need. An alteration of the server's logic that rides along beside the
//! fix has been shown nothing about, so it is found by leaving it out.

use std::collections::BTreeSet;

use futures_util::future::try_join_all;
use sitemend_browser::Capture;
use sitemend_core::evidence::{JourneyResult, Status};
use sitemend_core::input::shorten;
use sitemend_core::journey::Journey;
use sitemend_core::patch::{Change, NewFile, Proposal};

use super::Case;
use super::hunks::{Hunk, applied, groups, hunks};
use super::rerun;
use super::rules::ALL_NEEDED;
use super::story::{Story, exchanges};
use crate::rig::Mishap;
use crate::trial::{Errand, Subject};

const MOST_PARTS: usize = 6;

pub(super) async fn challenge(case: &Case<'_>) -> Result<(), Mishap> {
    let mended: Vec<&Story> = case.mended().collect();
    let mut to_mend = case.baseline.results.iter().filter(|result| case.baseline.targets.include_failed(result));
    let is_unmended = |result: &JourneyResult| mended.iter().all(|story| story.journey.name != result.name);
    let has_others = to_mend.any(is_unmended);
    // What a check or an unmended journey needs cannot be told this way, and a person answers for their own patch.
    if mended.is_empty() || has_others || case.rig.journal.read(|run| run.heading.trusted) {
        return Ok(());
    }
    let changes = case.tried.patch.changes();
    let texts: Vec<_> = changes.iter().map(Change::texts).collect();
    let hunks: Vec<Hunk> =
        texts.iter().enumerate().flat_map(|(file, (before, after))| hunks(file, before, after)).collect();
    let patch = Parts { groups: groups(&hunks), hunks: &hunks, texts: &texts };
    // An alias for the dead address is the same mend in a second place.
    let failed = || mended.iter().flat_map(|story| exchanges(story.before)).filter(|sent| sent.has_failed());
    let names_the_failure = |hunk: &Hunk| {
        hunk.subjects()
            .iter()
            .any(|text| failed().any(|sent| sent.path_only().trim_matches('/') == text.trim_matches('/')))
    };
    let is_weighty = |hunk: &&Hunk| case.edit.server_files.contains(&changes[hunk.file].path) && hunk.is_weighty();
    let suspects = patch.groups.iter().copied().collect::<BTreeSet<_>>().into_iter().filter_map(|group| {
        let is_a_part = patch.chosen(|own| own != group).next().is_some();
        let members = || patch.chosen(move |own| own == group);
        // New names are how a tidy-up looks, and sound fixes often come with one.
        let only_alters = !members().any(Hunk::brings_a_name);
        members()
            .find(is_weighty)
            .filter(|_| is_a_part && only_alters && !members().any(names_the_failure))
            .map(|hunk| (group, hunk))
    });
    let journeys: Vec<Journey> = mended.iter().map(|story| story.impatient()).collect();
    for batch in case.at_most(MOST_PARTS, "parts of the patch", suspects).chunks(case.rig.options.jobs.max(2)) {
        try_join_all(batch.iter().map(|(group, hunk)| leave_out(case, &journeys, &patch, *group, hunk))).await?;
    }
    Ok(())
}

struct Parts<'a> {
    /// Each changed file, before and after.
    texts: &'a [(String, String)],
    hunks: &'a [Hunk<'a>],
    groups: Vec<usize>,
}

impl<'a> Parts<'a> {
    fn chosen(&self, keeps: impl Fn(usize) -> bool) -> impl Iterator<Item = &'a Hunk<'a>> {
        self.hunks.iter().zip(&self.groups).filter(move |(_, group)| keeps(**group)).map(|(hunk, _)| hunk)
    }

    fn proposal(&self, case: &Case, keeps: impl Fn(usize) -> bool) -> Proposal {
        let touched: BTreeSet<usize> = self.chosen(&keeps).map(|hunk| hunk.file).collect();
        let files = touched.into_iter().map(|file| {
            let text = applied(&self.texts[file].0, self.chosen(&keeps).filter(|hunk| hunk.file == file));
            let change = &case.tried.patch.changes()[file];
            (change.path.clone(), Some(NewFile { bytes: text.into_bytes(), mode: change.mode }))
        });
        Proposal::Files(files.collect())
    }
}

async fn leave_out(
    case: &Case<'_>,
    journeys: &[Journey],
    patch: &Parts<'_>,
    group: usize,
    hunk: &Hunk<'_>,
) -> Result<(), Mishap> {
    case.findings.applies(&[ALL_NEEDED]);
    let (rest, alone) = (patch.proposal(case, |own| own != group), patch.proposal(case, |own| own == group));
    // A part that is enough by itself is a second fix, and no passenger.
    if passes(case, journeys, &rest).await? && !passes(case, journeys, &alone).await? {
        let shown = hunk.added.lines().chain(hunk.removed.lines()).map(str::trim).find(|line| !line.is_empty());
        let message = format!(
            "The journeys pass without the change at `{}` line {} (`{}`), so they prove nothing about it.",
            case.tried.patch.changes()[hunk.file].path,
            hunk.line,
            shorten(shown.unwrap_or_default(), 80)
        );
        case.findings.doubt(ALL_NEEDED, message);
    }
    Ok(())
}

async fn passes(case: &Case<'_>, journeys: &[Journey], proposal: &Proposal) -> Result<bool, Mishap> {
    let version = &case.baseline.version;
    let Ok(patch) = case.rig.gate(proposal, version, false) else { return Ok(false) };
    let snapshot = case.rig.candidate(&version.snapshot, &patch)?;
    let errands: Vec<Errand> = journeys.iter().map(|journey| Errand::new(journey, Capture::OnFailure)).collect();
    match rerun::run(case, Subject { snapshot: &snapshot, ..case.candidate_subject() }, &errands).await {
        Err(Mishap::DidNotStart { .. }) => Ok(false),
        ran => Ok(ran?.iter().all(|result| result.status == Status::Passed)),
    }
}
