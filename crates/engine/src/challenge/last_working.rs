//! Looks in the site's history for the patched lines as they were when the journeys last passed.

use std::collections::BTreeSet;

use sitemend_core::comparison::EarlierVersion;
use sitemend_core::journey::Journey;
use sitemend_core::patch::Proposal;
use sitemend_judge::earlier_lines::suspects;
use sitemend_judge::hunks::{Hunk, applied, hunks};

use super::Case;
use super::parts::{Parts, passes};
use crate::earlier_versions::{Texts, earlier_versions};
use crate::runner::TrialError;

const MOST_TRIALS: usize = 4;

/// The baseline with those lines, and the name of their version. `None` also if the patch only puts them back.
pub(super) async fn find(
    case: &Case<'_>,
    journeys: &[Journey],
    patch: &Parts<'_>,
) -> Result<Option<(Proposal, String)>, TrialError> {
    let changes = case.tried.patch.changes();
    let edited = changes.iter().filter(|change| change.before.is_some() && !change.path.contains('\n'));
    let paths: Vec<&str> = edited.map(|change| change.path.as_str()).collect();
    let mut tried = BTreeSet::new();
    for version in earlier_versions(case.runner, &case.baseline.version.snapshot, &paths) {
        let history = changes_back_to(case, patch, &version);
        for set in suspects(&history, patch.hunks) {
            let text = |file: usize| applied(&patch.texts[file].0, set.iter().copied().filter(|own| own.file == file));
            let texts: Vec<String> = (0..changes.len()).map(text).collect();
            let is_as_patched = |(text, (_, after)): (&String, &(String, String))| {
                !hunks(0, text, after).iter().any(Hunk::changes_meaning)
            };
            if texts.iter().zip(patch.texts).all(is_as_patched) || tried.len() == MOST_TRIALS {
                return Ok(None);
            }
            let (hunks, groups) = (Vec::from_iter(set.into_iter().cloned()), vec![0; history.len()]);
            let proposal = Parts { hunks: &hunks, groups: &groups, ..*patch }.proposal(case, |_| true);
            if tried.insert(texts.clone()) && passes(case, journeys, &proposal).await? {
                let home = &case.runner.options.home;
                let stored = |own: &Hunk| Ok((changes[own.file].path.clone(), home.put(texts[own.file].as_bytes())?));
                let files = hunks.iter().map(stored).collect::<Result<_, crate::error::Error>>()?;
                case.findings.rests_on(EarlierVersion { name: version.name.clone(), files });
                return Ok(Some((proposal, version.name)));
            }
        }
    }
    Ok(None)
}

/// The hunks that lead from the baseline's patched files back to `version`.
fn changes_back_to<'a>(case: &Case, patch: &Parts<'a>, version: &Texts) -> Vec<Hunk<'a>> {
    let of_file = |(file, (before, _)): (usize, &'a (String, String))| {
        let earlier = version.files.get(&case.tried.patch.changes()[file].path)?;
        // Git stores LF where it checks out CRLF.
        let line_end = if before.contains("\r\n") && !earlier.contains('\r') { "\r\n" } else { "\n" };
        Some(hunks(file, before, &earlier.replace('\n', line_end)))
    };
    patch.texts.iter().enumerate().filter_map(of_file).flatten().collect()
}
