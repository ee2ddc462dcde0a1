//! A scan's findings.

use sitemend_core::record::Run;

use super::escape::{code, prose};
use crate::scan::{gaps, places, reach};

const LISTED_FINDINGS: usize = 40;
const LISTED_NOTES: usize = 15;
const LISTED_PAGES: usize = 2;

pub fn findings(run: &Run) -> String {
    let Some(scan) = &run.scan else { return String::new() };
    let listed = scan.findings.iter().take(LISTED_FINDINGS).map(|finding| {
        let kind = code(&finding.kind.to_string());
        format!("- {kind} {}: {}\n", prose(&places(finding, LISTED_PAGES)), prose(&finding.message))
    });
    let rest = scan.findings.len().saturating_sub(LISTED_FINDINGS);
    let rest = (rest > 0).then(|| format!("- And {rest} more.\n"));
    let limits = gaps(&scan.coverage).into_iter().flat_map(|(label, mut notes)| {
        let rest = notes.split_off(notes.len().min(LISTED_NOTES)).len();
        notes.extend((rest > 0).then(|| format!("And {rest} more.")));
        notes.into_iter().map(move |note| format!("- {label}: {}\n", prose(&note)))
    });
    format!("### Scan\n\n{}\n\n{}", prose(&reach(&scan.coverage)), listed.chain(rest).chain(limits).collect::<String>())
}
