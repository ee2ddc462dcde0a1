//! A scan's result as JSON, and the sentences that its reports share.

use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;
use sitemend_core::event::Generated;
use sitemend_core::outcome::{Outcome, Reason};
use sitemend_core::record::Run;
use sitemend_core::scan::{Coverage, Finding, JOURNEYS_FILE, LeftAlone, UPLOADS};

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
    /// What the outcome means, and what the scan could not see.
    headline: String,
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
            headline: crate::wording::meaning(run),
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
    match run.scan.as_ref().map(|_| run.outcome())? {
        Outcome::Passed | Outcome::NothingToRepair if unseen(run).is_some() => {
            Some("Nothing is broken in the part that was scanned.")
        }
        Outcome::Passed | Outcome::NothingToRepair => Some("The scan found nothing broken."),
        Outcome::Failed => Some("The scan found something broken."),
        _ => None,
    }
}

/// The sentence of a headline that says what the scan could not see.
pub fn unseen(run: &Run) -> Option<String> {
    let coverage = &run.scan.as_ref()?.coverage;
    let addresses = |count: usize| format!("{count} address{}", if count == 1 { "" } else { "es" });
    let mut parts = Vec::new();
    parts.extend(coverage.behind_login.as_ref().map(|hidden| match (hidden.count, &coverage.login) {
        (0, _) => "whatever lies behind the login".to_owned(),
        (count, None) => format!("{} behind the login, and whatever lies beyond", addresses(count)),
        (count, Some(_)) => format!("{} closed to this login", addresses(count)),
    }));
    let left_alone = coverage.left_alone_count;
    parts.extend(
        (left_alone > 0).then(|| format!("{} left alone so as not to change a live site", addresses(left_alone))),
    );
    let limits = coverage.limits_reached.len();
    parts.extend((limits > 0).then(|| format!("what lies past {}", plural(limits, "limit"))));
    let unjudged = coverage.unjudged.len();
    parts.extend((unjudged > 0).then(|| format!("{} that could not be judged", plural(unjudged, "thing"))));
    (!parts.is_empty()).then(|| format!("Not seen: {}.", parts.join("; ")))
}

/// What the scan did not see, as lists of sentences under their labels.
pub fn gaps(coverage: &Coverage) -> Vec<(&'static str, Vec<String>)> {
    let hidden = coverage.behind_login.iter().flat_map(|hidden| {
        let rest = hidden.count - hidden.addresses.len();
        let login = hidden.login_page.iter().map(|page| format!("{page} asks for a login, and the scan made none."));
        login.chain(hidden.addresses.iter().cloned()).chain((rest > 0).then(|| format!("And {rest} more.")))
    });
    let left_alone = coverage.left_alone.iter().map(|LeftAlone { address, count, why }| match count {
        1 => format!("{address}: {why}."),
        _ => format!("{address} and {} like it: {why}.", count - 1),
    });
    let gaps = [
        ("Behind the login", hidden.collect()),
        ("Left alone", left_alone.collect()),
        ("Limit reached", coverage.limits_reached.clone()),
        ("Not judged", coverage.unjudged.clone()),
    ];
    gaps.into_iter().filter(|(_, notes)| !notes.is_empty()).collect()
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
