//! Journeys prove only the parts of a patch that they need. A change to the server's logic that rides along beside the
//! fix has been shown nothing about, so it is found by leaving it out.

use futures_util::future::try_join_all;
use sitemend_browser::Capture;
use sitemend_core::evidence::Status;
use sitemend_core::input::shorten;
use sitemend_core::journey::Journey;
use sitemend_core::patch::{NewFile, Proposal};

use super::Case;
use super::edit::runs_on_server;
use super::hunks::{Hunk, hunks};
use super::rerun;
use super::rules::ALL_NEEDED;
use super::story::{Story, exchanges};
use crate::rig::Mishap;
use crate::trial::{Errand, Subject};

const MOST_PARTS: usize = 6;

pub(super) async fn challenge(case: &Case<'_>) -> Result<(), Mishap> {
    let mended: Vec<&Story> = case.mended().collect();
    let failures = case.baseline.results.iter().filter(|result| result.status == Status::Failed).count();
    // What a check or an unmended journey needs cannot be told this way, and a person answers for their own patch.
    if mended.is_empty() || mended.len() < failures || case.rig.journal.read(|run| run.heading.trusted) {
        return Ok(());
    }
    let changes = case.tried.patch.changes();
    let text = |bytes: &Option<Vec<u8>>| String::from_utf8_lossy(bytes.as_deref().unwrap_or_default()).into_owned();
    let texts: Vec<(String, String)> =
        changes.iter().map(|change| (text(&change.before), text(&change.after))).collect();
    let parts: Vec<(usize, Hunk)> = (texts.iter().enumerate())
        .flat_map(|(file, (before, after))| hunks(before, after).into_iter().map(move |hunk| (file, hunk)))
        .collect();
    let is_suspect = |(file, hunk): &&(usize, Hunk)| {
        let others = parts.iter().map(|(_, other)| other).filter(|other| !std::ptr::eq(*other, hunk));
        runs_on_server(&changes[*file].path, &texts[*file].1) && hunk.is_weighty() && !is_related(hunk, others, &mended)
    };
    let suspects: Vec<_> = parts.iter().filter(is_suspect).take(if parts.len() > 1 { MOST_PARTS } else { 0 }).collect();
    let journeys: Vec<Journey> = mended.iter().map(|story| story.impatient()).collect();
    for batch in suspects.chunks(case.rig.options.jobs.max(2)) {
        try_join_all(batch.iter().map(|(file, hunk)| leave_out(case, &journeys, *file, hunk))).await?;
    }
    Ok(())
}

/// The same mend in a second place, such as an alias for the dead address, names what the fix or the failure names.
/// So does a string that has moved into a constant.
fn is_related<'a>(hunk: &Hunk, others: impl Iterator<Item = &'a Hunk<'a>> + Clone, mended: &[&Story]) -> bool {
    let failed = || mended.iter().flat_map(|story| exchanges(story.before)).filter(|sent| sent.has_failed());
    let is_shared = |text: &&str| {
        others.clone().any(|other| other.new_strings().contains(text))
            || failed().any(|sent| sent.path_only().trim_matches('/') == text.trim_matches('/'))
    };
    let is_same_edit =
        |other: &Hunk| (other.removed.trim(), other.added.trim()) == (hunk.removed.trim(), hunk.added.trim());
    let has_moved = |text: &&str| others.clone().any(|other| other.new_strings().contains(text));
 hunk.new_strings().iter().any(is_shared) || hunk.lost_strings().iter().any(has_moved) || others.clone().any(is_same_edit)
}

async fn leave_out(case: &Case<'_>, journeys: &[Journey], file: usize, hunk: &Hunk<'_>) -> Result<(), Mishap> {
    case.findings.applies(&[ALL_NEEDED]);
    let changes = case.tried.patch.changes();
    let with_text = |index: usize, bytes: Option<Vec<u8>>| {
        (changes[index].path.clone(), bytes.map(|bytes| NewFile { bytes, mode: changes[index].mode }))
    };
    let rest = (0..changes.len()).map(|index| match index == file {
        true => with_text(index, Some(hunk.left_out().into_bytes())),
        false => with_text(index, changes[index].after.clone()),
    });
    // A part that is enough by itself is a second fix, and no passenger.
    let alone = vec![with_text(file, Some(hunk.alone().into_bytes()))];
    if passes(case, journeys, rest.collect()).await? && !passes(case, journeys, alone).await? {
        let shown = hunk.added.lines().chain(hunk.removed.lines()).map(str::trim).find(|line| !line.is_empty());
        let message = format!(
            "The journeys pass without the change at `{}` line {} (`{}`), so they prove nothing about it.",
            changes[file].path,
            hunk.line,
            shorten(shown.unwrap_or_default(), 80)
        );
        case.findings.doubt(ALL_NEEDED, message);
    }
    Ok(())
}

async fn passes(case: &Case<'_>, journeys: &[Journey], files: Vec<(String, Option<NewFile>)>) -> Result<bool, Mishap> {
    let version = &case.baseline.version;
    let Ok(patch) = case.rig.gate(&Proposal::Files(files), version, false) else { return Ok(false) };
    let snapshot = case.rig.candidate(&version.snapshot, &patch)?;
    let errands: Vec<Errand> = journeys.iter().map(|journey| Errand::new(journey, Capture::OnFailure)).collect();
    match rerun::run(case, Subject { snapshot: &snapshot, ..case.candidate_subject() }, &errands).await {
        Err(Mishap::DidNotStart { .. }) => Ok(false),
        ran => Ok(ran?.iter().all(|result| result.status == Status::Passed)),
    }
}
