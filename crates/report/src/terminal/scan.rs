//! A scan's findings, and the journeys that it offers.

use std::path::Path;

use console::style;
use sitemend_core::outcome::Outcome;
use sitemend_core::record::Run;
use sitemend_core::scan::Finding;

use super::safe;
use crate::scan::{JOURNEYS_FOLDER, gaps, is_mended, offered, places, reach};
use crate::wording::plural;

const LISTED_FINDINGS: usize = 100;
const LISTED_PAGES: usize = 3;
const LISTED_NOTES: usize = 10;
const PRINTED_LINES: usize = 80;

pub fn findings(run: &Run) -> String {
    let Some(scan) = &run.scan else { return String::new() };
    let describe = |finding: &Finding| {
        let kind = style(finding.kind).red().bold();
        format!("{kind} {}\n  {}\n\n", style(safe(&places(finding, LISTED_PAGES))).dim(), safe(&finding.message))
    };
    let mut text: String = scan.findings.iter().take(LISTED_FINDINGS).map(describe).collect();
    if scan.findings.len() > LISTED_FINDINGS {
        text += &format!("The report has {} more.\n\n", scan.findings.len() - LISTED_FINDINGS);
    }
    let coverage = &scan.coverage;
    if coverage.pages > 0 {
        text += &format!("{}. {}\n", plural(scan.findings.len(), "finding"), safe(&reach(coverage)));
    }
    for (label, notes) in gaps(coverage) {
        let label = style(format!("{label}:")).yellow();
        text.extend(notes.iter().take(LISTED_NOTES).map(|note| format!("{label} {}\n", safe(note))));
        text.extend(
            (notes.len() > LISTED_NOTES).then(|| format!("  and {} more in the report\n", notes.len() - LISTED_NOTES)),
        );
    }
    text
}

pub fn journeys(run: &Run, folder: &Path) -> String {
    let Some(generated) = offered(run) else { return String::new() };
    let lines = generated.yaml.lines().take(PRINTED_LINES).map(|line| format!("  {}\n", style(safe(line)).dim()));
    let cut = if generated.yaml.lines().count() > PRINTED_LINES { "  …\n" } else { "" };
    let place = safe(&folder.join(JOURNEYS_FOLDER).to_string_lossy());
    format!(
        "{}\n{}{cut}To keep them, copy the files in {place} into your suite.\n",
        style("Regression tests:").bold(),
        lines.collect::<String>()
    )
}

/// Only a verified patch can be applied, so a partial one has to be judged again for what it does mend.
pub fn narrower_repair(run: &Run) -> Option<String> {
    let mended = run.scan.as_ref()?.findings.iter().filter(|finding| is_mended(run, finding));
    let quoted = mended.flat_map(|finding| &finding.journeys).filter_map(|name| shlex::try_quote(name).ok());
    let targets: String = quoted.map(|name| format!(" --target {}", safe(&name))).collect();
    (run.outcome() == Outcome::Partial && !targets.is_empty()).then(|| format!(" --scan{targets}"))
}
