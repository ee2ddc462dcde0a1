//! On the part of a patch that its journeys need, the mended actions and pages work. So that part is the reference which
//! the baseline cannot be, and the whole patch is probed against it.

use std::collections::BTreeSet;

use futures_util::future::try_join_all;
use sitemend_core::gate::Strictness;
use sitemend_core::journey::Journey;
use sitemend_core::patch::Proposal;
use sitemend_core::verdict::Targets;
use sitemend_judge::code::is_script;
use sitemend_judge::corrections::{corrected, corrections};
use sitemend_judge::hunks::Hunk;
use sitemend_judge::journey_pair::{JourneyPair, exchanges};
use sitemend_judge::restorations::restorations;
use sitemend_judge::rules::ALL_NEEDED;

use super::observe::reference::last_error;
use super::parts::{MOST_PARTS, Parts, passes};
use super::{Case, last_working, probe};
use crate::attempt::{Baseline, Candidate};
use crate::runner::TrialError;
use crate::suites::replays::{Replay, Replays};
use crate::version::{Version, candidate, gate};

const MOST_RESTORATIONS: usize = 3;

/// `unneeded` holds those of the `suspects` that the journeys pass without.
pub(super) async fn compare(
    case: &Case<'_>,
    journeys: &[Journey],
    patch: &Parts<'_>,
    mut unneeded: BTreeSet<usize>,
    suspects: &[(usize, &Hunk<'_>)],
    mended: &[&JourneyPair<'_>],
) -> Result<(), TrialError> {
    if !case.edit.changes_a_page_script() && !mended.iter().any(|pair| lacks_a_reference(pair)) {
        return Ok(());
    }
    let changes = case.tried.patch.changes();
    if let Some((lines, version)) = last_working::find(case, journeys, patch).await? {
        let context =
            format!("That is against the faulty lines as they were in {version}, which pass the journeys too.");
        return Box::pin(probe_the_rest(case, &lines, &patch.proposal(case, |_| true), &context)).await;
    }
    if let Some((least, (old, new))) = least_fix(case, journeys, patch).await? {
        let context =
            format!("That is against the baseline with `{old}` corrected to `{new}`, which passes the journeys too.");
        return Box::pin(probe_the_rest(case, &least, &patch.proposal(case, |_| true), &context)).await;
    }
    let is_code = |hunk: &Hunk| {
        let path = &changes[hunk.file].path;
        case.edit.server_files.contains(path) || is_script(path)
    };
    let is_on_server = |group: usize| {
        patch.chosen(|own| own == group).all(|hunk| case.edit.server_files.contains(&changes[hunk.file].path))
    };
    unneeded.retain(|group| is_on_server(*group));
    // Each was left out alone, and the journeys may need one of them.
    if unneeded.len() > 1 && !passes(case, journeys, &patch.proposal(case, |own| !unneeded.contains(&own))).await? {
        unneeded = unneeded.pop_first().into_iter().collect();
    }
    let others = patch.groups.iter().copied().collect::<BTreeSet<_>>().into_iter().filter(|group| {
        let matters = |hunk: &Hunk| {
            if is_code(hunk) {
                hunk.changes_meaning() && !hunk.only_imports(&changes[hunk.file].path, &patch.texts[hunk.file].1)
            } else {
                hunk.changes_what_a_page_does()
            }
        };
        patch.chosen(|own| own == *group).any(matters) && suspects.iter().all(|(own, _)| own != group)
    });
    for group in case.at_most(MOST_PARTS, "parts of the patch", others) {
        let keeps = |own| own != group && !unneeded.contains(&own);
        if patch.chosen(keeps).next().is_some() && passes(case, journeys, &patch.proposal(case, keeps)).await? {
            unneeded.insert(group);
        }
    }
    let keeps = |own| !unneeded.contains(&own);
    let restored = restore(case, journeys, patch, keeps).await?;
    let first = restored.iter().map(|(_, at)| &patch.hunks[*at]).chain(patch.chosen(|own| !keeps(own))).next();
    let Some(Hunk { file, line, .. }) = first else { return Ok(()) };
    let path = &changes[*file].path;
    let context =
        format!("That is against the patch without the parts that no journey needs, such as `{path}` line {line}.");
    let needed = restored.map_or_else(|| patch.proposal(case, keeps), |(proposal, _)| proposal);
    Box::pin(probe_the_rest(case, &needed, &patch.proposal(case, |_| true), &context)).await
}

/// The baseline with one name corrected, if the journeys pass with that and the patch does more.
async fn least_fix<'a>(
    case: &'a Case<'_>,
    journeys: &[Journey],
    patch: &Parts<'_>,
) -> Result<Option<(Proposal, (&'a str, &'a str))>, TrialError> {
    let logs = case.baseline.results.iter().filter_map(|result| last_error(&result.failure.as_ref()?.server_log));
    let error = logs.collect::<Vec<_>>().join("\n");
    let is_on_server = |hunk: &Hunk| case.edit.server_files.contains(&case.tried.patch.changes()[hunk.file].path);
    for pair in corrections(&case.edit, case.sources, &error) {
        let mut hunks = patch.hunks.to_vec();
        hunks.iter_mut().filter(|hunk| is_on_server(hunk)).for_each(|hunk| hunk.added = corrected(hunk.removed, pair));
        if patch.hunks.iter().zip(&hunks).all(|(own, least)| !own.means_other_than(&least.added)) {
            break;
        }
        let proposal = Parts { hunks: &hunks, ..*patch }.proposal(case, |_| true);
        if passes(case, journeys, &proposal).await? {
            return Ok(Some((proposal, pair)));
        }
    }
    Ok(None)
}

/// The kept hunks with one edit taken back that the journeys pass without, and the position of its hunk.
async fn restore(
    case: &Case<'_>,
    journeys: &[Journey],
    patch: &Parts<'_>,
    keeps: impl Fn(usize) -> bool + Copy,
) -> Result<Option<(Proposal, usize)>, TrialError> {
    let changes = case.tried.patch.changes();
    let is_needed_on_server = |(at, hunk): &(usize, &Hunk)| {
        keeps(patch.groups[*at]) && case.edit.server_files.contains(&changes[hunk.file].path)
    };
    // What a function of the site's does is not lost by calling that.
    let in_use = String::from_iter([case.edit.added.as_str()].into_iter().chain(case.newly_called()));
    let mut proposals = Vec::new();
    for (at, hunk) in patch.hunks.iter().enumerate().filter(is_needed_on_server) {
        let texts = restorations(hunk.removed, &hunk.added, &in_use).into_iter();
        for added in texts.filter(|text| hunk.means_other_than(text)) {
            let (mut hunks, dropped) = (patch.hunks.to_vec(), hunk.dropped_from_conditions(&added, &case.edit));
            hunks[at].added = added;
            proposals.push((Parts { hunks: &hunks, ..*patch }.proposal(case, keeps), at, dropped));
        }
    }
    proposals.retain(|(proposal, ..)| gate(case.runner, proposal, &case.baseline.version, Strictness::Repair).is_ok());
    proposals.truncate(MOST_RESTORATIONS);
    for batch in proposals.chunks(case.runner.options.jobs) {
        let passed = try_join_all(batch.iter().map(|(proposal, ..)| passes(case, journeys, proposal))).await?;
        if let Some(nth) = passed.iter().position(|passed| *passed) {
            let (proposal, at, dropped) = batch[nth].clone();
            // No stored row may be in the state that it tested for.
            if !dropped.is_empty() {
                let names =
                    Vec::from_iter(dropped.into_iter().filter(|word| !matches!(&**word, "and" | "or" | "where")));
                let loss = if names.is_empty() {
                    "has lost a test".to_owned()
                } else {
                    format!("no longer tests `{}`", names.join("`, `"))
                };
                let Hunk { file, line, .. } = &patch.hunks[at];
                let message = format!(
                    "The condition at `{}` line {line} {loss}, and the journeys pass with that test put back.",
                    changes[*file].path
                );
                case.findings.doubt(ALL_NEEDED, message);
            }
            return Ok(Some((proposal, at)));
        }
    }
    Ok(None)
}

async fn probe_the_rest(case: &Case<'_>, needed: &Proposal, whole: &Proposal, context: &str) -> Result<(), TrialError> {
    let (runner, tried) = (case.runner, case.tried);
    let Ok(needed) = gate(runner, needed, &case.baseline.version, Strictness::Repair) else { return Ok(()) };
    let version = Version::new(candidate(runner, &case.baseline.version.snapshot, &needed)?);
    // The whole has passed the gate already.
    let Ok(rest) = gate(runner, whole, &version, Strictness::Trusted) else { return Ok(()) };
    let mended: Vec<String> = case.mended().map(|pair| pair.journey.name.clone()).collect();
    // The journeys pass on both, so what they send to one is sent to the other too.
    let (results, origins) = (tried.results.clone(), case.baseline.origins.clone());
    let baseline = Baseline { version, results, targets: Targets(&mended), origins, reused: None };
    let alike = |pair: &Replay| Replay { before: Some(pair.after.clone()), ..pair.clone() };
    let replays = Replays { pairs: tried.replays.pairs.iter().map(alike).collect(), unreplayed: Vec::new() };
    let tried = Candidate { replays, ..Candidate::new(rest, tried.snapshot.clone(), tried.results.clone()) };
    let mut rest = Case::new(runner, &baseline, &tried);
    (rest.is_rest_of_patch, rest.trials.mends_nothing) = (true, false);
    probe::challenge(&rest).await?;
    case.findings.adopt(rest.trials.findings, context);
    Ok(())
}

/// It sends a form, or opens a page, that did not work on the baseline.
fn lacks_a_reference(pair: &JourneyPair) -> bool {
    let mended = &pair.after[pair.mended_from.unwrap_or(0)..];
    let mut pages = exchanges(mended).filter(|sent| !sent.is_asset());
    pair.owed_submissions().next().is_some()
        || pages.any(|sent| exchanges(pair.failed_part()).any(|old| old.path == sent.path))
}
