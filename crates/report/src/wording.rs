//! Sentences and selections that every kind of report shares.

use sitemend_core::event::StoredJourney;
use sitemend_core::evidence::{ConsoleEntry, JourneyResult, Level, Status, StepRecord};
use sitemend_core::grade::{Grade, Guard, Score};
use sitemend_core::log::excerpt;
use sitemend_core::memory::Skipped;
use sitemend_core::outcome::{Outcome, Reason};
use sitemend_core::record::{Run, Trial};
use sitemend_core::traffic::Exchange;

/// How a result is coloured, in every kind of report.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    Good,
    Unsure,
    Bad,
}

impl Tone {
    pub fn of(outcome: Outcome) -> Self {
        match outcome {
            _ if outcome.is_success() => Self::Good,
            Outcome::NeedsReview | Outcome::Partial | Outcome::Inconclusive => Self::Unsure,
            _ => Self::Bad,
        }
    }

    /// A pass is not green where a scan saw only part of the site.
    pub fn of_run(run: &Run) -> Self {
        if standing(run) == outcome_words(run.outcome()) { Self::of(run.outcome()) } else { Self::Unsure }
    }

    /// Its name in the style sheets.
    pub fn class(self) -> &'static str {
        match self {
            Self::Good => "good",
            Self::Unsure => "unsure",
            Self::Bad => "bad",
        }
    }
}

pub fn outcome_words(outcome: Outcome) -> String {
    outcome.as_str().replace('_', " ")
}

/// The best patch's trial, if it ran.
pub fn best_candidate(run: &Run) -> Option<&Trial> {
    run.best_attempt()?.candidate.as_ref()
}

/// The best attempt's reasons, and then the run's own.
pub fn all_reasons(run: &Run) -> impl Iterator<Item = &Reason> {
    let own = run.ending.iter().flat_map(|ending| &ending.reasons);
    run.best_attempt().into_iter().flat_map(|attempt| &attempt.reasons).chain(own)
}

/// The headline: what the outcome means, and what a scan could not see. It holds no text from the site.
pub fn meaning(run: &Run) -> String {
    let meaning = meaning_of_outcome(run);
    crate::scan::unseen(run).map_or(meaning.to_owned(), |unseen| format!("{meaning} {unseen}"))
}

/// The outcome in words, which for a scan that saw only part of a site say so.
pub fn standing(run: &Run) -> String {
    let is_partly =
        matches!(run.outcome(), Outcome::Passed | Outcome::NothingToRepair) && crate::scan::unseen(run).is_some();
    format!("{}{}", outcome_words(run.outcome()), if is_partly { " in the part seen" } else { "" })
}

fn meaning_of_outcome(run: &Run) -> &'static str {
    if let Some(meaning) = crate::scan::meaning(run) {
        return meaning;
    }
    let (accepts, rewrites) = crate::comparison::of(run)
        .map_or((false, false), |own| (!own.accepted.is_empty(), !own.journey_changes.is_empty()));
    match run.outcome() {
        Outcome::Verified if accepts => {
            "The failure reproduced; the patch mends it, and breaks nothing but what was accepted."
        }
        Outcome::NoRegression if accepts => "The patch breaks nothing but what was accepted.",
        Outcome::NoRegression if rewrites => "The journeys pass as the patch leaves them.",
        _ if run.ending.is_none() => "The run did not finish.",
        Outcome::Failed if is_below_minimum(run) => "The journeys pass, but miss too much.",
        Outcome::Passed => "Every journey passes.",
        Outcome::Failed => "Not every journey passes.",
        Outcome::Verified => "The failure reproduced; the patch mends it, breaks nothing and survived the challenges.",
        Outcome::NothingToRepair => "The journeys pass as the site is.",
        Outcome::NoRegression => "The journeys pass before and after the patch.",
        Outcome::NeedsReview => "The journeys pass, but something casts doubt on the patch.",
        Outcome::Partial => "Some failures are mended and nothing is broken.",
        Outcome::NotFixed => "The site is not mended.",
        Outcome::Regressed => "Something that worked no longer does.",
        Outcome::Rejected if all_reasons(run).any(|reason| reason.rule.starts_with("review.")) => {
            "A person turned the patch down, so it did not run."
        }
        Outcome::Rejected => "The gate refused the patch, so it never ran.",
        Outcome::Inconclusive => "No verdict could be reached.",
    }
}

/// What weakens a result, beside its outcome.
pub fn caveats(run: &Run) -> Vec<String> {
    let local =
        (run.heading.sandbox == "local").then_some("The local sandbox did not isolate the site from this machine.");
    let trusted = run.heading.trusted.then_some("The patch was trusted, so the gate's limits did not apply to it.");
    let generated = (!run.heading.generated.is_empty())
        .then_some("Some journeys were generated, so check that they ask for what you want.");
    let tests = crate::comparison::of(run).and_then(crate::comparison::tests_not_run);
    local.into_iter().chain(trusted).chain(generated).map(str::to_owned).chain(tests).collect()
}

pub fn skipped(Skipped { proposer, run, verdict, .. }: &Skipped) -> String {
    format!("skipped a patch from {proposer}, which run {run} judged {verdict}")
}

pub(crate) fn is_below_minimum(run: &Run) -> bool {
    run.ending.iter().flat_map(|ending| &ending.reasons).any(|reason| reason.rule == "grade.below_minimum")
}

pub(crate) fn catches(grades: &[Grade]) -> String {
    let Score { caught, breakages, percent } = Score::of(grades);
    let left_out: usize = grades.iter().map(|grade| grade.left_out).sum();
    let untried = if left_out == 0 { String::new() } else { format!(", {left_out} more not tried") };
    format!("caught {caught} of {} ({percent}%){untried}", plural(breakages, "breakage"))
}

pub(crate) fn guard_note(guard: &Guard) -> String {
    match &guard.failure {
        Some(failure) => format!("not offered: {failure}"),
        None if guard.catches_fault => "fails without the patch".to_owned(),
        None => "passes without the patch too".to_owned(),
    }
}

pub fn status_word(status: Status) -> &'static str {
    match status {
        Status::Passed => "passed",
        Status::Failed => "failed",
        Status::Flaky => "flaky",
        Status::Errored => "errored",
    }
}

pub fn score(trial: &Trial) -> String {
    let passed = trial.journeys.iter().filter(|journey| journey.result.status == Status::Passed).count();
    format!("{passed}/{}", trial.journeys.len())
}

pub fn seconds(milliseconds: u64) -> String {
    format!("{:.1} s", milliseconds as f64 / 1000.0)
}

pub fn plural(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// How many tests the user's own suite has is known only once it has run.
pub fn journeys_to_run(count: usize) -> String {
    if count == 0 { "the suite".to_owned() } else { plural(count, "journey") }
}

/// A journey's name with its result on each side.
pub type Row<'a> = (&'a str, Option<&'a StoredJourney>, Option<&'a StoredJourney>);

pub fn rows<'a>(baseline: &'a Trial, candidate: Option<&'a Trial>) -> Vec<Row<'a>> {
    let candidates = || candidate.into_iter().flat_map(|trial| &trial.journeys);
    let mut after: std::collections::HashMap<&str, &StoredJourney> =
        candidates().map(|j| (j.result.name.as_str(), j)).collect();
    let mut rows: Vec<Row> = Vec::new();
    for before in &baseline.journeys {
        rows.push((&before.result.name, Some(before), after.remove(before.result.name.as_str())));
    }
    let appeared = candidates().filter(|journey| after.contains_key(journey.result.name.as_str()));
    rows.extend(appeared.map(|journey| (journey.result.name.as_str(), None, Some(journey))));
    rows
}

/// The step that failed and those since the last that acted: the cause is rarely in the expectation itself.
pub fn recent_steps(result: &JourneyResult) -> &[StepRecord] {
    let earlier = &result.steps[..result.steps.len().saturating_sub(1)];
    &result.steps[earlier.iter().rposition(|step| !step.summary.starts_with("expect")).unwrap_or(0)..]
}

/// Pages, fetches and whatever failed; an asset that loaded tells nothing.
pub fn notable_exchanges(steps: &[StepRecord]) -> impl Iterator<Item = &Exchange> {
    let exchanges = steps.iter().flat_map(|step| &step.exchanges);
    exchanges.filter(|exchange| exchange.path != "/favicon.ico" && (exchange.has_failed() || !exchange.is_asset()))
}

fn console_errors(steps: &[StepRecord]) -> impl Iterator<Item = &ConsoleEntry> {
    steps.iter().flat_map(|step| &step.console).filter(|entry| entry.level == Level::Error)
}

pub(crate) fn console_line(entry: &ConsoleEntry) -> String {
    entry.source.as_ref().map_or(entry.message.clone(), |source| format!("{} ({source})", entry.message))
}

/// What a failure's report lists under the step, by label.
pub(crate) fn failure_facts(result: &JourneyResult) -> Vec<(&'static str, Vec<String>)> {
    let Some(failure) = &result.failure else { return Vec::new() };
    let steps = recent_steps(result);
    let text = |text: &str| if text.is_empty() { Vec::new() } else { vec![text.to_owned()] };
    let page = result.steps.last().and_then(|step| step.page.as_ref());
    let page = page.map(|page| page.status.map_or(page.url.clone(), |status| format!("{} ({status})", page.url)));
    let blocked = steps.iter().flat_map(|step| &step.outside).filter(|request| request.blocked);
    let blocked = blocked.map(|request| format!("{} {} → blocked; see --allow-origin", request.method, request.url));
    let facts = [
        ("waited for", text(&failure.waited_for)),
        ("saw", text(&failure.saw)),
        ("in the way", failure.obstacle.iter().cloned().collect()),
        ("nearest", failure.nearest.clone()),
        ("page", page.into_iter().collect()),
        ("requests", notable_exchanges(steps).map(ToString::to_string).chain(blocked).take(12).collect()),
        ("console", console_errors(steps).map(console_line).take(8).collect()),
    ];
    facts.into_iter().filter(|(_, lines)| !lines.is_empty()).collect()
}

pub(crate) fn failed(trial: &Trial) -> impl Iterator<Item = &JourneyResult> {
    trial.results().filter(|result| result.status != Status::Passed)
}

/// A failure in a few short lines, for where there is little room.
pub fn failure_lines(result: &JourneyResult) -> Vec<String> {
    let step = result.steps.last().filter(|_| result.status != Status::Errored);
    let mut lines: Vec<String> = step.map(|step| step.summary.clone()).or(result.message.clone()).into_iter().collect();
    for (label, facts) in failure_facts(result) {
        lines.extend(facts.iter().rev().take(4).rev().map(|fact| format!("{label}: {fact}")));
    }
    let log = result.failure.as_ref().map_or("", |failure| &failure.server_log);
    lines.extend(excerpt(log, if step.is_some() { 3 } else { 12 }).iter().map(|line| format!("log: {line}")));
    lines.iter().map(|line| sitemend_core::input::shorten(line, 200)).collect()
}
