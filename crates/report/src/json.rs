//! The documents that `--json` prints.

use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;
use sitemend_core::comparison::{Comparison, Difference};
use sitemend_core::event::{FORMAT, Generated, GitState, Proof, StoredJourney};
use sitemend_core::evidence::{ConsoleEntry, Failure, Status};
use sitemend_core::grade::{Grade, Guard, Score};
use sitemend_core::hypothesis::Hypothesis;
use sitemend_core::input::Location;
use sitemend_core::memory::{Advice, Skipped};
use sitemend_core::mission::Reproduction;
use sitemend_core::outcome::{Outcome, Reason};
use sitemend_core::record::{Attempt, ModelUse, Run, Trial};
use sitemend_core::scan::Scan;
use sitemend_core::traffic::Exchange;

use crate::html::REPORT_FILE;
use crate::wording::recent_steps;

/// Every document starts with its format's version.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "{T}")]
pub struct Document<T> {
    format: u32,
    #[serde(flatten)]
    body: T,
}

pub fn document(body: impl Serialize) -> String {
    serde_json::to_string_pretty(&Document { format: FORMAT, body }).expect("documents are plain data") + "\n"
}

/// For a command that prints one document after another.
pub fn line(body: impl Serialize) -> String {
    serde_json::to_string(&Document { format: FORMAT, body }).expect("documents are plain data") + "\n"
}

pub fn schema<T: JsonSchema>() -> serde_json::Value {
    schemars::generate::SchemaSettings::draft07()
        .for_serialize()
        .into_generator()
        .into_root_schema_for::<Document<T>>()
        .into()
}

/// What `test`, `verify`, `repair`, `recheck` and `show` print.
#[derive(Serialize, JsonSchema)]
pub struct RunResult<'a> {
    run: &'a str,
    command: &'a str,
    site: &'a str,
    /// RFC 3339.
    at: &'a str,
    outcome: Outcome,
    /// What the outcome means, and what a scan could not see.
    headline: String,
    /// Why, where no attempt says so.
    reasons: &'a [Reason],
    /// `docker`, `local`, or `none` for `test --url`.
    sandbox: &'a str,
    /// False if the site ran on this machine with the user's own rights.
    isolated: bool,
    trusted: bool,
    /// `null` outside a repository.
    git: Option<&'a GitState>,
    targets: &'a [String],
    /// Journeys of this run that the site's own suite does not have.
    generated: &'a [Generated],
    goal: Option<&'a str>,
    /// A model's tries at reproducing the goal, where no journey failed.
    reproductions: &'a [Reproduction],
    /// With `repair --scan`: `findings` and `coverage`, as `scan` prints them.
    #[serde(flatten)]
    scan: Option<&'a Scan>,
    baseline: TrialResult<'a>,
    /// The earlier run whose recording of the baseline was used again.
    baseline_from: Option<&'a str>,
    /// Of the best attempt. Its screenshots are given by their paths.
    #[serde(flatten)]
    comparison: Comparison,
    /// Where the fault may be, best first.
    hypotheses: &'a [Hypothesis],
    attempts: Vec<AttemptResult<'a>>,
    /// The unified diff that `apply` would write.
    diff: Option<&'a str>,
    /// With `--guards`: edge cases of the mended journeys.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    guards: &'a [Guard],
    /// From `grade`: one for each journey that passes.
    #[serde(skip_serializing_if = "Option::is_none")]
    grades: Option<&'a [Grade]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    score: Option<Score>,
    model: Option<&'a ModelUse>,
    /// The earlier runs that memory offered as advice, best first.
    recalled: &'a [String],
    /// For each of `recalled`, the attempt and why it matched.
    advice: &'a [Advice],
    /// The patches that were not tried, because they had already failed on this snapshot.
    skipped: &'a [Skipped],
    warnings: &'a [String],
    proof: Option<&'a Proof>,
    duration_ms: Option<u64>,
    /// The HTML report's path.
    report: String,
}

#[derive(Serialize, JsonSchema)]
struct AttemptResult<'a> {
    proposer: &'a str,
    verdict: Outcome,
    root_cause: &'a str,
    explanation: &'a str,
    confidence: Option<f64>,
    /// A model's changes, a line each.
    plan: &'a [String],
    /// What a model looked at first.
    tool_calls: &'a [String],
    diff: &'a str,
    reasons: &'a [Reason],
    /// The ids of the challenges that it was put to.
    challenges: &'a [String],
    /// What the mended actions now do to the site's data, a line each.
    effects: &'a [String],
    /// `null` if the patch never ran.
    candidate: Option<TrialResult<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct TrialResult<'a> {
    /// Checks too.
    journeys: Vec<JourneyResult<'a>>,
    /// The site's output, if it did not start.
    #[serde(skip_serializing_if = "Option::is_none")]
    start_log: Option<&'a str>,
}

#[derive(Serialize, JsonSchema)]
struct JourneyResult<'a> {
    name: &'a str,
    status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<&'a str>,
    duration_ms: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    evidence: Option<Evidence<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct Evidence<'a> {
    /// `null` for a check.
    step: Option<FailedStep<'a>>,
    #[serde(flatten)]
    failure: &'a Failure,
    /// Since the last step that acted.
    exchanges: Vec<&'a Exchange>,
    console: Vec<&'a ConsoleEntry>,
    /// A PNG file's path.
    screenshot: Option<String>,
    /// A text file's path.
    page_source: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct FailedStep<'a> {
    /// From 1.
    number: usize,
    summary: &'a str,
    location: &'a Location,
    /// Where the browser was.
    url: Option<&'a str>,
}

impl<'a> RunResult<'a> {
    /// `folder` is the run's own.
    pub fn new(run: &'a Run, folder: &Path) -> Self {
        let (heading, ending) = (&run.heading, run.ending.as_ref());
        Self {
            run: &heading.run,
            command: &heading.command,
            site: &heading.site,
            at: &heading.at,
            outcome: run.outcome(),
            reasons: ending.map_or(&[], |ending| &ending.reasons),
            sandbox: &heading.sandbox,
            isolated: heading.sandbox == "docker",
            trusted: heading.trusted,
            git: heading.git.as_ref(),
            baseline_from: run.baseline_from.as_deref(),
            comparison: with_paths(crate::comparison::of(run).cloned().unwrap_or_default(), folder),
            targets: &heading.targets,
            generated: &heading.generated,
            goal: heading.goal.as_deref(),
            reproductions: &run.reproductions,
            headline: crate::wording::meaning(run),
            scan: run.scan.as_ref(),
            baseline: trial(&run.baseline, folder),
            hypotheses: &run.hypotheses,
            attempts: run.attempts.iter().map(|each| attempt(each, folder)).collect(),
            diff: run.proven_attempt().map(|attempt| attempt.proposed.diff.as_str()),
            guards: &run.guards,
            grades: (heading.command == "grade").then_some(&run.grades),
            score: (heading.command == "grade").then(|| Score::of(&run.grades)),
            model: run.model.as_ref(),
            recalled: &run.recalled,
            advice: &run.advice,
            skipped: &run.skipped,
            warnings: &run.warnings,
            proof: run.proof(),
            duration_ms: ending.map(|ending| ending.duration_ms),
            report: path(folder, REPORT_FILE),
        }
    }
}

fn with_paths(mut comparison: Comparison, folder: &Path) -> Comparison {
    let names = comparison.differences.iter_mut().flat_map(|Difference { screenshots, .. }| screenshots).flatten();
    names.for_each(|name| *name = path(folder, name));
    comparison
}

fn attempt<'a>(attempt: &'a Attempt, folder: &Path) -> AttemptResult<'a> {
    let proposed = &attempt.proposed;
    AttemptResult {
        proposer: &proposed.proposer,
        verdict: attempt.verdict,
        root_cause: &proposed.root_cause,
        explanation: &proposed.explanation,
        confidence: proposed.confidence,
        plan: &proposed.plan,
        tool_calls: &proposed.tool_calls,
        diff: &proposed.diff,
        reasons: &attempt.reasons,
        challenges: &attempt.challenges,
        effects: &attempt.effects,
        candidate: attempt.candidate.as_ref().map(|candidate| trial(candidate, folder)),
    }
}

fn trial<'a>(trial: &'a Trial, folder: &Path) -> TrialResult<'a> {
    let journeys = trial.journeys.iter().map(|stored| JourneyResult {
        name: &stored.result.name,
        status: stored.result.status,
        message: stored.result.message.as_deref(),
        duration_ms: stored.result.duration_ms,
        evidence: evidence(stored, folder),
    });
    TrialResult { journeys: journeys.collect(), start_log: trial.start_log.as_deref() }
}

fn evidence<'a>(stored: &'a StoredJourney, folder: &Path) -> Option<Evidence<'a>> {
    let result = &stored.result;
    let step = result.steps.last().map(|step| FailedStep {
        number: result.steps.len(),
        summary: &step.summary,
        location: &step.location,
        url: step.page.as_ref().map(|page| page.url.as_str()),
    });
    Some(Evidence {
        step,
        failure: result.failure.as_ref()?,
        exchanges: recent_steps(result).iter().flat_map(|step| &step.exchanges).collect(),
        console: recent_steps(result).iter().flat_map(|step| &step.console).collect(),
        screenshot: stored.screenshots.last().map(|(_, name)| path(folder, name)),
        page_source: stored.page_source.as_ref().map(|name| path(folder, name)),
    })
}

fn path(folder: &Path, name: &str) -> String {
    folder.join(name).to_string_lossy().into_owned()
}
