//! Journeys prove only the parts of a patch that they need. An alteration of the server's logic that rides along beside the
//! fix has been shown nothing about, so it is found by leaving it out.
//!
//! What is left then is a version on which the mended actions work, and so the reference for probing the rest.

use std::collections::BTreeSet;

use futures_util::future::try_join_all;
use sitemend_browser::Capture;
use sitemend_core::evidence::{JourneyResult, Status};
use sitemend_core::input::shorten;
use sitemend_core::journey::Journey;
use sitemend_core::patch::{Change, NewFile, Proposal};
use sitemend_core::verdict::Targets;

use super::Case;
use super::hunks::{Hunk, applied, groups, hunks};
use super::journey_pair::{JourneyPair, exchanges};
use super::{probe, rerun};
use crate::attempt::{Baseline, Candidate};
use crate::runner::TrialError;
use crate::trial::{JourneyJob, Subject};
use crate::version::Version;
use sitemend_judge::rules::ALL_NEEDED;

const MOST_PARTS: usize = 6;

pub(super) async fn challenge(case: &Case<'_>) -> Result<(), TrialError> {
    let mended: Vec<&JourneyPair> = case.mended().collect();
    let mut to_mend = case.baseline.results.iter().filter(|result| case.baseline.targets.include_failed(result));
    let is_unmended = |result: &JourneyResult| mended.iter().all(|pair| pair.journey.name != result.name);
    let has_others = to_mend.any(is_unmended);
    // What a check or an unmended journey needs cannot be told this way, and a person answers for their own patch.
    if mended.is_empty() || has_others || case.runner.journal.read(|run| run.heading.trusted) {
        return Ok(());
    }
    let changes = case.tried.patch.changes();
    let texts: Vec<_> = changes.iter().map(Change::texts).collect();
    let hunks: Vec<Hunk> =
        texts.iter().enumerate().flat_map(|(file, (before, after))| hunks(file, before, after)).collect();
    let patch = Parts { groups: groups(&hunks), hunks: &hunks, texts: &texts };
    // An alias for the dead address is the same mend in a second place.
    let failed = || mended.iter().flat_map(|pair| exchanges(pair.before)).filter(|sent| sent.has_failed());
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
    let journeys: Vec<Journey> = mended.iter().map(|pair| pair.impatient()).collect();
    let suspects = case.at_most(MOST_PARTS, "parts of the patch", suspects);
    let mut unneeded = BTreeSet::new();
    for batch in suspects.chunks(case.runner.options.jobs.max(2)) {
        let left_out =
            try_join_all(batch.iter().map(|(group, _)| rides_along(case, &journeys, &patch, *group))).await?;
        unneeded
            .extend(batch.iter().zip(left_out).filter(|(_, is_unneeded)| *is_unneeded).map(|((group, _), _)| *group));
    }
    let riders: Vec<&Hunk> =
        suspects.iter().filter(|(group, _)| unneeded.contains(group)).map(|(_, hunk)| *hunk).collect();
    let result = Box::pin(compare_without(case, &journeys, &patch, unneeded, &suspects, &mended)).await;
    // One that has been run, and has made no difference to what was observed, is tidying. A changed condition may
    // differ for a request that nobody sent.
    let is_tidying =
        |hunk: &&Hunk| !hunk.is_a_condition() && case.findings.has_exercised(&changes[hunk.file].path, hunk.line);
    riders.iter().filter(|hunk| !is_tidying(hunk) && !hunk.sets_the_policy()).for_each(|hunk| doubt(case, hunk));
    result
}

/// Probes the whole patch against the parts of it that the journeys need.
async fn compare_without(
    case: &Case<'_>,
    journeys: &[Journey],
    patch: &Parts<'_>,
    mut unneeded: BTreeSet<usize>,
    suspects: &[(usize, &Hunk<'_>)],
    mended: &[&JourneyPair<'_>],
) -> Result<(), TrialError> {
    let changes = case.tried.patch.changes();
    let is_on_server = |group: usize| {
        patch.chosen(|own| own == group).all(|hunk| case.edit.server_files.contains(&changes[hunk.file].path))
    };
    unneeded.retain(|group| is_on_server(*group));
    // Each was left out alone, and the journeys may need one of them.
    if unneeded.len() > 1 && !passes(case, journeys, &patch.proposal(case, |own| !unneeded.contains(&own))).await? {
        unneeded = unneeded.pop_first().into_iter().collect();
    }
    let others = patch.groups.iter().copied().collect::<BTreeSet<_>>().into_iter().filter(|group| {
        let changes_meaning = patch.chosen(|own| own == *group).any(Hunk::changes_meaning);
        is_on_server(*group) && changes_meaning && suspects.iter().all(|(own, _)| own != group)
    });
    for group in case.at_most(MOST_PARTS, "parts of the patch", others.filter(|_| submits(mended))) {
        let keeps = |own| own != group && !unneeded.contains(&own);
        if patch.chosen(keeps).next().is_some() && passes(case, journeys, &patch.proposal(case, keeps)).await? {
            unneeded.insert(group);
        }
    }
    if unneeded.is_empty() || !submits(mended) {
        return Ok(());
    }
    let first = patch.chosen(|own| unneeded.contains(&own)).next().map(|hunk| (&changes[hunk.file].path, hunk.line));
    let (path, line) = first.expect("every group has a hunk");
    let context =
        format!("That is against the patch without the parts that no journey needs, such as `{path}` line {line}.");
    let needed = patch.proposal(case, |own| !unneeded.contains(&own));
    Box::pin(probe_the_rest(case, &needed, &patch.proposal(case, |_| true), &context)).await
}

async fn probe_the_rest(case: &Case<'_>, needed: &Proposal, whole: &Proposal, context: &str) -> Result<(), TrialError> {
    let (runner, tried) = (case.runner, case.tried);
    let Ok(needed) = runner.gate(needed, &case.baseline.version, false) else { return Ok(()) };
    let version = Version::new(runner.candidate(&case.baseline.version.snapshot, &needed)?);
    // The whole has passed the gate already.
    let Ok(rest) = runner.gate(whole, &version, true) else { return Ok(()) };
    let mended: Vec<String> = case.mended().map(|pair| pair.journey.name.clone()).collect();
    // The two differ only on the server, so their pages send the same.
    let (results, origins) = (tried.results.clone(), case.baseline.origins.clone());
    let baseline = Baseline { version, results, targets: Targets(&mended), origins };
    let tried = Candidate { patch: rest, snapshot: tried.snapshot.clone(), results: tried.results.clone() };
    let rest = Case { is_rest_of_patch: true, ..Case::new(runner, &baseline, &tried) };
    probe::challenge(&rest).await?;
    case.findings.adopt(rest.findings, context);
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

fn submits(pairs: &[&JourneyPair]) -> bool {
    pairs.iter().any(|pair| pair.owed_submissions().next().is_some())
}

async fn rides_along(
    case: &Case<'_>,
    journeys: &[Journey],
    patch: &Parts<'_>,
    group: usize,
) -> Result<bool, TrialError> {
    case.findings.applies(&[ALL_NEEDED]);
    let (rest, alone) = (patch.proposal(case, |own| own != group), patch.proposal(case, |own| own == group));
    // A part that is enough by itself is a second fix, and no passenger.
    Ok(passes(case, journeys, &rest).await? && !passes(case, journeys, &alone).await?)
}

fn doubt(case: &Case, hunk: &Hunk) {
    let shown = hunk.added.lines().chain(hunk.removed.lines()).map(str::trim).find(|line| !line.is_empty());
    let message = format!(
        "The journeys pass without the change at `{}` line {} (`{}`), so they prove nothing about it.",
        case.tried.patch.changes()[hunk.file].path,
        hunk.line,
        shorten(shown.unwrap_or_default(), 80)
    );
    case.findings.doubt(ALL_NEEDED, message);
}

async fn passes(case: &Case<'_>, journeys: &[Journey], proposal: &Proposal) -> Result<bool, TrialError> {
    let version = &case.baseline.version;
    let Ok(patch) = case.runner.gate(proposal, version, false) else { return Ok(false) };
    let snapshot = case.runner.candidate(&version.snapshot, &patch)?;
    let journey_jobs: Vec<JourneyJob> =
        journeys.iter().map(|journey| JourneyJob::new(journey, Capture::OnFailure)).collect();
    match rerun::run(case, Subject { snapshot: &snapshot, ..case.candidate_subject() }, &journey_jobs).await {
        Err(TrialError::DidNotStart { .. }) => Ok(false),
        ran => Ok(ran?.iter().all(|result| result.status == Status::Passed)),
    }
}
