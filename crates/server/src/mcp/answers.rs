//! What the tools return: enough to act on, and small enough for an agent's context.

use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;
use sitemend_core::event::StoredJourney;
use sitemend_core::evidence::Status;
use sitemend_core::input::shorten;
use sitemend_core::log::last_lines;
use sitemend_core::memory::Recalled;
use sitemend_core::outcome::{Outcome, Reason};
use sitemend_core::record::Run;
use sitemend_report::comparison::headline;
use sitemend_report::html::REPORT_FILE;
use sitemend_report::scan::gaps;
use sitemend_report::wording::{all_reasons, best_candidate, caveats, failure_lines, meaning, score};

const MOST_FAILURES: usize = 8;
const MOST_FINDINGS: usize = 30;
const MOST_REASONS: usize = 10;
const MOST_HYPOTHESES: usize = 5;
const START_LOG_LINES: usize = 20;
const LONGEST_TEXT: usize = 500;
const LONGEST_PAST_DIFF: usize = 2000;

#[derive(Serialize, JsonSchema)]
#[serde(tag = "state", rename_all = "snake_case")]
#[schemars(extend("type" = "object"))]
pub enum Answer {
    Finished(Box<Verdict>),
    Running { run: String, progress: String, next: &'static str },
}

impl Answer {
    pub fn running(run: String, progress: String) -> Self {
        Self::Running { run, progress, next: "There is no outcome yet. Call `result` with this `run` to wait for it." }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Verdict {
    run: String,
    outcome: Outcome,
    meaning: String,
    reasons: Vec<Reason>,
    /// What the patch changes about the site, a line each.
    changes: Vec<String>,
    /// Journeys that pass without a patch, as `2/3`.
    passed_before: String,
    /// The same with the patch; `null` if none ran.
    passed_after: Option<String>,
    /// With the patch if one ran, and otherwise without.
    failures: Vec<Failure>,
    /// What a scan found, before any patch.
    findings: Vec<Finding>,
    /// How many more failures and findings the report has.
    omitted: usize,
    /// The end of the site's output, if it did not start.
    start_log: Vec<String>,
    /// Where the fault may be, best first.
    suspects: Vec<String>,
    /// The proposer's own words, which nothing has judged.
    root_cause: Option<String>,
    /// The verified patch that `repair` found, as a unified diff from the site's folder.
    diff: Option<String>,
    /// `repair`'s best patch if it is NOT verified; `reasons` says why.
    unproven_diff: Option<String>,
    pub(super) warnings: Vec<String>,
    /// The HTML report's path.
    pub(super) report: String,
}

#[derive(Serialize, JsonSchema)]
struct Failure {
    journey: String,
    status: Status,
    /// The failed step's `file:line:column`.
    at: Option<String>,
    evidence: Vec<String>,
    /// A PNG file's path.
    screenshot: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Finding {
    kind: String,
    page: String,
    target: String,
    message: String,
}

impl Verdict {
    /// `folder` is the run's own.
    pub fn new(run: &Run, folder: &Path) -> Self {
        let (best, outcome) = (run.best_attempt(), run.outcome());
        let candidate = best_candidate(run);
        let trial = candidate.unwrap_or(&run.baseline);
        let failed = || trial.journeys.iter().filter(|journey| journey.result.status != Status::Passed);
        let findings = || run.scan.iter().flat_map(|scan| &scan.findings);
        let gaps = run.scan.iter().flat_map(|scan| gaps(&scan.coverage)).flat_map(|(label, notes)| {
            notes.into_iter().take(MOST_REASONS).map(move |note| format!("{label}: {}", shorten(&note, LONGEST_TEXT)))
        });
        // An agent has no use for its own patch back.
        let found = best.map(|attempt| &attempt.proposed).filter(|_| run.heading.command == "repair");
        let diff = found.map(|proposed| proposed.diff.clone());
        let suspects = run.hypotheses.iter().filter(|_| !outcome.is_success()).take(MOST_HYPOTHESES);
        let log = last_lines(trial.start_log.as_deref().unwrap_or_default(), START_LOG_LINES);
        Self {
            run: run.heading.run.clone(),
            outcome,
            meaning: meaning(run),
            reasons: all_reasons(run)
                .take(MOST_REASONS)
                .map(|why| Reason { message: shorten(&why.message, LONGEST_TEXT), ..why.clone() })
                .collect(),
            changes: best
                .iter()
                .flat_map(|attempt| &attempt.comparison.differences)
                .take(MOST_REASONS)
                .map(|own| shorten(&headline(own), LONGEST_TEXT))
                .collect(),
            passed_before: score(&run.baseline),
            passed_after: candidate.map(score),
            failures: failed().take(MOST_FAILURES).map(|journey| Failure::new(journey, folder)).collect(),
            findings: findings().take(MOST_FINDINGS).map(Finding::new).collect(),
            omitted: failed().skip(MOST_FAILURES).count() + findings().skip(MOST_FINDINGS).count(),
            start_log: log.iter().map(|line| shorten(line, LONGEST_TEXT)).collect(),
            suspects: suspects
                .map(|at| format!("{}:{}: {}", at.file, at.line, shorten(&at.why, LONGEST_TEXT)))
                .collect(),
            root_cause: found.map(|proposed| shorten(&proposed.root_cause, LONGEST_TEXT)),
            unproven_diff: diff.clone().filter(|_| matches!(outcome, Outcome::NeedsReview | Outcome::Partial)),
            diff: diff.filter(|_| outcome == Outcome::Verified),
            warnings: run.warnings.iter().cloned().chain(gaps).chain(caveats(run)).collect(),
            report: folder.join(REPORT_FILE).to_string_lossy().into_owned(),
        }
    }
}

impl Finding {
    fn new(found: &sitemend_core::scan::Finding) -> Self {
        let [page, target, message] =
            [&found.page, &found.target, &found.message].map(|text| shorten(text, LONGEST_TEXT));
        Self { kind: found.kind.to_string(), page, target, message }
    }
}

impl Failure {
    fn new(journey: &StoredJourney, folder: &Path) -> Self {
        let result = &journey.result;
        Self {
            journey: shorten(&result.name, LONGEST_TEXT),
            status: result.status,
            at: result.steps.last().map(|step| step.location.to_string()),
            evidence: failure_lines(result),
            screenshot: journey.screenshots.last().map(|(_, name)| folder.join(name).to_string_lossy().into_owned()),
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Memories {
    /// Best match first. They are advice: only `verify` tells whether a patch mends the site as it is now.
    results: Vec<Memory>,
}

#[derive(Serialize, JsonSchema)]
struct Memory {
    run: String,
    site: String,
    verdict: Outcome,
    root_cause: String,
    /// Cut short, with `…`, if it is long.
    diff: String,
    score: f64,
}

impl Memories {
    pub fn new(found: Vec<Recalled>) -> Self {
        let results = found.into_iter().map(|Recalled { attempt, score, .. }| Memory {
            root_cause: shorten(&attempt.root_cause, LONGEST_TEXT),
            diff: shorten(&attempt.diff, LONGEST_PAST_DIFF),
            run: attempt.run,
            site: attempt.site,
            verdict: attempt.verdict,
            score,
        });
        Self { results: results.collect() }
    }
}
