//! The verdict: a pure function of trial results. It never sees who proposed a patch, or how sure they were.

#[cfg(test)]
mod tests;

use std::collections::HashMap;

use crate::evidence::{JourneyResult, Status};
use crate::outcome::{Outcome, Reason};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Judgement {
    pub outcome: Outcome,
    pub reasons: Vec<Reason>,
}

/// What a challenge held against a candidate that passed its journeys.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finding {
    pub weight: Weight,
    pub reason: Reason,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weight {
    /// The challenge could not be run.
    Unknown,
    /// The patch may be honest, but a person has to look.
    Doubt,
    /// Something that worked no longer does.
    Regression,
}

/// The journeys that a patch is meant to mend; empty means all. The others only guard against regressions.
#[derive(Debug, Clone, Copy, Default)]
pub struct Targets<'a>(pub &'a [String]);

/// Joins a check's name to the name of one of its tests.
pub const CASE_SEPARATOR: &str = " :: ";
/// Joins the file, the groups and the title of a suite's test.
pub const TITLE_SEPARATOR: &str = " › ";

impl Targets<'_> {
    /// Naming a check or a suite names all its tests, and a suite's test may go by its own title.
    pub fn include(self, name: &str) -> bool {
        let is_within = |target: &String| {
            name.strip_prefix(target.as_str()).is_some_and(|rest| rest.is_empty() || rest.starts_with(CASE_SEPARATOR))
                || name.strip_suffix(target.as_str()).is_some_and(|start| start.ends_with(TITLE_SEPARATOR))
        };
        self.0.is_empty() || self.0.iter().any(is_within)
    }

    /// It is among the targets, and it failed.
    pub fn include_failed(self, result: &JourneyResult) -> bool {
        result.status == Status::Failed && self.include(&result.name)
    }
}

impl Judgement {
    pub fn new(outcome: Outcome, rule: &str, message: impl Into<String>) -> Self {
        Self { outcome, reasons: vec![Reason::new(rule, message)] }
    }

    /// Findings can only make a verdict worse.
    pub fn challenged(mut self, findings: Vec<Finding>) -> Self {
        let found = findings.iter().map(|finding| finding.weight).max().map(|weight| match weight {
            Weight::Unknown => Outcome::Inconclusive,
            Weight::Doubt => Outcome::NeedsReview,
            Weight::Regression => Outcome::Regressed,
        });
        self.outcome = found.map_or(self.outcome, |found| found.max(self.outcome));
        self.reasons.extend(findings.into_iter().map(|finding| finding.reason));
        self
    }
}

/// The outcome of `test`.
pub fn judge_suite(results: &[JourneyResult], allow_flaky: bool) -> Judgement {
    let errors = reasons(results, Status::Errored, errored);
    let fails =
        |result: &JourneyResult| result.status == Status::Failed || (result.status == Status::Flaky && !allow_flaky);
    let outcome = match (errors.is_empty(), results.iter().any(fails)) {
        (false, _) => Outcome::Inconclusive,
        (true, true) => Outcome::Failed,
        (true, false) => Outcome::Passed,
    };
    Judgement { outcome, reasons: errors }
}

/// Why no patch can be judged against this baseline, if none can.
pub fn unsound_baseline(baseline: &[JourneyResult], targets: Targets) -> Option<Judgement> {
    let mut found = reasons(baseline, Status::Errored, errored);
    let flaky = baseline.iter().filter(|result| result.status == Status::Flaky && targets.include(&result.name));
    found.extend(flaky.map(|result| {
        let message = format!(
            "\"{}\" failed, then passed on a fresh copy with no patch, so no patch can be credited with mending it. \
             Make it steady, or name the other journeys with --target.",
            result.name
        );
        Reason::new("baseline.flaky", message)
    }));
    (!found.is_empty()).then_some(Judgement { outcome: Outcome::Inconclusive, reasons: found })
}

/// Compares two trials journey by journey. `Verified` and `NoRegression` still have the challenges ahead of them.
pub fn judge(baseline: &[JourneyResult], candidate: &[JourneyResult], targets: Targets) -> Judgement {
    judge_accepting(baseline, candidate, targets, &[]).0
}

/// As [`judge`], where the regressions with these ids are meant. They are returned too.
pub fn judge_accepting(
    baseline: &[JourneyResult],
    candidate: &[JourneyResult],
    targets: Targets,
    accept: &[String],
) -> (Judgement, Vec<Reason>) {
    if let Some(judgement) = unsound_baseline(baseline, targets) {
        return (judgement, Vec::new());
    }
    let before: HashMap<&str, Status> = baseline.iter().map(|result| (result.name.as_str(), result.status)).collect();
    let after: HashMap<&str, &JourneyResult> = candidate.iter().map(|result| (result.name.as_str(), result)).collect();
    let appeared = candidate.iter().filter(|result| !before.contains_key(result.name.as_str()));
    let mut tally = Tally::default();
    for name in baseline.iter().chain(appeared).map(|result| result.name.as_str()) {
        tally.count(name, before.get(name).copied(), after.get(name).copied(), targets.include(name));
    }
    let had_failure = baseline.iter().any(|result| targets.include_failed(result));
    let accepted = tally.broken.extract_if(.., |reason| accept.contains(&reason.id)).collect();
    (tally.into_judgement(had_failure), accepted)
}

/// Its name and where it fails, without what the page or the command said there, which may differ from run to run.
fn failure_in_brief(name: &str, result: Option<&JourneyResult>) -> String {
    let step = result.and_then(|result| result.steps.last()).map(|step| step.summary.clone());
    let message = || result?.message.as_ref().map(|message| message.replace(|c: char| c.is_ascii_digit(), ""));
    format!("{name} {}", step.or_else(message).unwrap_or_default())
}

#[derive(Default)]
struct Tally {
    mended: usize,
    broken: Vec<Reason>,
    unknown: Vec<Reason>,
    remaining: Vec<Reason>,
    /// Failing tests that the baseline did not list.
    new_failures: Vec<Reason>,
    unsteady: Vec<Reason>,
}

impl Tally {
    fn count(&mut self, name: &str, before: Option<Status>, after: Option<&JourneyResult>, is_target: bool) {
        use Status::{Errored, Failed, Flaky, Passed};
        let why = after.and_then(|result| result.message.as_deref()).unwrap_or("it no longer runs");
        let reason = |rule, what| Reason::new(rule, format!("\"{name}\" {what}: {why}"));
        match (before, after.map(|result| result.status)) {
            (_, Some(Errored)) => self.unknown.extend(after.map(errored)),
            (Some(Failed), Some(Passed)) => self.mended += usize::from(is_target),
            (_, Some(Passed)) => {}
            (Some(Passed), Some(Failed) | None) => {
                self.broken.push(reason("journey.regressed", "passed before").about(&failure_in_brief(name, after)));
            }
            (Some(Passed) | None, Some(Flaky)) => self.unsteady.push(reason("journey.flaky", "is now flaky")),
            (Some(Flaky), Some(Failed) | None) => self.unknown.push(reason("journey.flaky", "was flaky and now fails")),
            (None, _) => self.new_failures.push(reason("journey.still_failing", "fails")),
            (Some(Failed), _) if is_target => self.remaining.push(reason("journey.still_failing", "still fails")),
            (Some(Failed | Flaky | Errored), _) => {}
        }
    }

    fn into_judgement(self, had_failure: bool) -> Judgement {
        let outcome = if !self.broken.is_empty() {
            Outcome::Regressed
        } else if !self.unknown.is_empty() {
            Outcome::Inconclusive
        } else if !(self.remaining.is_empty() && self.new_failures.is_empty()) {
            if self.mended > 0 { Outcome::Partial } else { Outcome::NotFixed }
        } else if !self.unsteady.is_empty() {
            Outcome::NeedsReview
        } else if had_failure {
            Outcome::Verified
        } else {
            Outcome::NoRegression
        };
        Judgement {
            outcome,
            reasons: [self.broken, self.unknown, self.remaining, self.new_failures, self.unsteady].concat(),
        }
    }
}

fn reasons(results: &[JourneyResult], status: Status, reason: fn(&JourneyResult) -> Reason) -> Vec<Reason> {
    results.iter().filter(|result| result.status == status).map(reason).collect()
}

fn errored(result: &JourneyResult) -> Reason {
    let why = result.message.as_deref().unwrap_or_default();
    Reason::new("journey.errored", format!("\"{}\" could not be run: {why}", result.name))
}
