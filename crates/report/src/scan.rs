//! A scan's result as JSON, and the sentences that its reports share.

use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;
use sitemend_core::event::Generated;
use sitemend_core::outcome::{Outcome, Reason};
use sitemend_core::record::Run;
use sitemend_core::scan::{Coverage, Finding, JOURNEYS_FILE, UPLOADS};

use crate::html::REPORT_FILE;
use crate::wording::{best_candidate, plural};

/// In a run's folder.
pub const JOURNEYS_FOLDER: &str = "journeys";

/// What `scan` prints.
#[derive(Serialize, JsonSchema)]
pub struct ScanResult<'a> {
    /// One for each cause. If the outcome is `inconclusive`, those that were found before the scan gave way.
    findings: &'a [Finding],
    /// `passed`, `failed` or `inconclusive`.
    outcome: Outcome,
    /// Why it is inconclusive.
    reasons: &'a [Reason],
    /// `null` if it never began.
    coverage: Option<&'a Coverage>,
    run: &'a str,
    site: &'a str,
    /// RFC 3339.
    at: &'a str,
    /// `docker`, `local`, or `none` for `--url`.
    sandbox: &'a str,
    /// The site's output, if it did not start.
    #[serde(skip_serializing_if = "Option::is_none")]
    start_log: Option<&'a str>,
    warnings: &'a [String],
    duration_ms: Option<u64>,
    /// The HTML report's path.
    report: String,
}

impl<'a> ScanResult<'a> {
    /// `folder` is the run's own.
    pub fn new(run: &'a Run, folder: &Path) -> Self {
        let (heading, ending) = (&run.heading, run.ending.as_ref());
        Self {
            findings: run.scan.as_ref().map_or(&[], |scan| &scan.findings),
            outcome: run.outcome(),
            reasons: ending.map_or(&[], |ending| &ending.reasons),
            coverage: run.scan.as_ref().map(|scan| &scan.coverage),
            run: &heading.run,
            site: &heading.site,
            at: &heading.at,
            sandbox: &heading.sandbox,
            start_log: run.baseline.start_log.as_deref(),
            warnings: &run.warnings,
            duration_ms: ending.map(|ending| ending.duration_ms),
            report: folder.join(REPORT_FILE).to_string_lossy().into_owned(),
        }
    }
}

/// The journeys that a scan wrote.
pub(crate) fn offered(run: &Run) -> Option<&Generated> {
    run.heading.generated.iter().find(|generated| run.scan.is_some() && generated.file.ends_with(JOURNEYS_FILE))
}

/// Those journeys and their uploads by file name, ready to be copied into a suite.
pub fn offered_files(run: &Run) -> Vec<(&str, &[u8])> {
    let Some(Generated { yaml, .. }) = offered(run) else { return Vec::new() };
    let uploads = UPLOADS.into_iter().filter(|(name, _)| yaml.contains(name));
    [(JOURNEYS_FILE, yaml.as_bytes())].into_iter().chain(uploads).collect()
}

/// `None` where the words for journeys will do.
pub(crate) fn meaning(run: &Run) -> Option<&'static str> {
    let is_cut_short = !run.scan.as_ref()?.coverage.limits_reached.is_empty();
    match run.outcome() {
        Outcome::Passed | Outcome::NothingToRepair if is_cut_short => {
            Some("Nothing is broken in the part that was scanned.")
        }
        Outcome::Passed | Outcome::NothingToRepair => Some("The scan found nothing broken."),
        Outcome::Failed => Some("The scan found something broken."),
        _ => None,
    }
}

pub(crate) fn reach(coverage: &Coverage) -> String {
    let login = coverage.login.as_ref().map(|login| format!(", also behind the login \"{login}\"")).unwrap_or_default();
    let (pages, forms) = (plural(coverage.pages, "page"), plural(coverage.forms_submitted, "form"));
    format!("Read {pages}{login}, opened {} in the browser and submitted {forms}.", coverage.pages_in_browser)
}

pub(crate) fn places(finding: &Finding, most: usize) -> String {
    let listed: Vec<&str> = finding.pages.iter().take(most).map(String::as_str).collect();
    match finding.page_count {
        1 => format!("on {}", finding.page),
        count if count > listed.len() => format!("on {count} pages: {}, …", listed.join(", ")),
        count => format!("on {count} pages: {}", listed.join(", ")),
    }
}

/// Whether the best patch makes all of a finding's journeys pass.
pub(crate) fn is_mended(run: &Run, finding: &Finding) -> bool {
    let candidate = best_candidate(run);
    let passes = |name: &String| {
        let mut results = candidate.into_iter().flat_map(|trial| &trial.journeys).map(|journey| &journey.result);
        results.any(|result| result.name == *name && result.status == sitemend_core::evidence::Status::Passed)
    };
    !finding.journeys.is_empty() && finding.journeys.iter().all(passes)
}
