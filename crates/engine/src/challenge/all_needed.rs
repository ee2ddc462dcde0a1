//! Journeys prove only the parts of a patch that they need. An alteration of the server's or a template's logic that rides
//! along beside the fix has been shown nothing about, so it is found by leaving it out.

use std::collections::BTreeSet;

use futures_util::future::try_join_all;
use sitemend_core::evidence::JourneyResult;
use sitemend_core::input::shorten;
use sitemend_core::journey::Journey;
use sitemend_core::patch::Change;
use sitemend_judge::hunks::{Hunk, groups, hunks};
use sitemend_judge::journey_pair::{JourneyPair, exchanges};
use sitemend_judge::rules::ALL_NEEDED;

use super::parts::{MOST_PARTS, Parts, passes};
use super::{Case, needed_part};
use crate::runner::TrialError;

/// A shorter one may be on a page by chance.
const SHORTEST_TEXT: usize = 8;

/// A part that the journeys pass without.
pub(super) struct Rider {
    path: String,
    line: usize,
    /// What it does to its lines.
    text: String,
    changes_what_is_done: bool,
    is_on_a_page: bool,
}

pub(super) async fn riders(case: &Case<'_>) -> Result<Vec<Rider>, TrialError> {
    let mended: Vec<&JourneyPair> = case.mended().collect();
    let mut to_mend = case.baseline.results.iter().filter(|result| case.baseline.targets.include_failed(result));
    let is_unmended = |result: &JourneyResult| mended.iter().all(|pair| pair.journey.name != result.name);
    let has_others = to_mend.any(is_unmended);
    // What a check or an unmended journey needs cannot be told this way, and a person answers for their own patch.
    if mended.is_empty() || has_others || case.runner.journal.read(|run| run.heading.trusted) {
        return Ok(Vec::new());
    }
    let changes = case.tried.patch.changes();
    let texts: Vec<_> = changes.iter().map(Change::texts).collect();
    let hunks: Vec<Hunk> =
        texts.iter().enumerate().flat_map(|(file, (before, after))| hunks(file, before, after)).collect();
    let groups = groups(&hunks);
    let patch = Parts { groups: &groups, hunks: &hunks, texts: &texts };
    // An alias for the dead address is the same mend in a second place.
    let failed = || mended.iter().flat_map(|pair| exchanges(pair.before)).filter(|sent| sent.has_failed());
    let names_the_failure = |hunk: &Hunk| {
        hunk.subjects()
            .iter()
            .any(|text| failed().any(|sent| sent.path_only().trim_matches('/') == text.trim_matches('/')))
    };
    let is_weighty = |hunk: &&Hunk| {
        let path = &changes[hunk.file].path;
        case.edit.server_files.contains(path) && hunk.is_weighty() && !hunk.only_imports(path, &texts[hunk.file].1)
    };
    let suspects = patch.groups.iter().copied().collect::<BTreeSet<_>>().into_iter().filter_map(|group| {
        let is_a_part = patch.chosen(|own| own != group).next().is_some();
        let members = || patch.chosen(move |own| own == group);
        // New names are how a tidy-up looks, and sound fixes often come with one.
        let only_alters = !members().any(Hunk::brings_a_name);
        let in_a_template = || members().find(|hunk| hunk.drops_a_template_condition(&case.edit));
        members()
            .find(is_weighty)
            .filter(|_| only_alters)
            .or_else(in_a_template)
            .filter(|_| is_a_part && !members().any(names_the_failure))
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
    Box::pin(needed_part::compare(case, &journeys, &patch, unneeded, &suspects, &mended)).await?;
    let rider = |hunk: &Hunk| Rider {
        path: changes[hunk.file].path.clone(),
        line: hunk.line,
        text: match hunk.first_lines().map(|line| shorten(line, 100)) {
            [was, is] if was.is_empty() => format!("adds `{is}`"),
            [was, is] if is.is_empty() => format!("removes `{was}`"),
            [was, is] => format!("turns `{was}` into `{is}`"),
        },
        changes_what_is_done: hunk.changes_what_is_done(&case.edit),
        is_on_a_page: is_on_a_page(case, hunk),
    };
    Ok(riders.into_iter().filter(|hunk| !hunk.sets_the_policy()).map(rider).collect())
}

/// After the probes. One that has been run, and has made no difference to what was observed, may be tidying.
pub(super) fn judge(case: &Case, Rider { path, line, text, changes_what_is_done, is_on_a_page }: Rider) {
    if changes_what_is_done || !(is_on_a_page || case.findings.has_exercised(&path, line)) {
        let message = format!(
            "The journeys pass without the change at `{path}` line {line}, so they prove nothing about it. It {text}."
        );
        case.findings.doubt(ALL_NEEDED, message);
    }
}

/// It is markup or wording, which the crawl has compared.
fn is_on_a_page(case: &Case, hunk: &Hunk) -> bool {
    let (_, text) = hunk.changed_text();
    let served = |records| exchanges(records).map(|sent| String::from_utf8_lossy(&sent.response.body));
    let shows = |records| served(records).any(|page| page.contains(text));
    text.len() >= SHORTEST_TEXT && case.pairs.iter().any(|pair| shows(pair.after))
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
