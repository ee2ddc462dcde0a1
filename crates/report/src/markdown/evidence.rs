//! The sections that show what was seen: journeys before and after, the patch, failures and challenges.

use sitemend_core::event::StoredJourney;
use sitemend_core::evidence::{JourneyResult, Status};
use sitemend_core::input::shorten;
use sitemend_core::log::last_lines;
use sitemend_core::record::{Run, Trial};

use super::escape::{block, code, prose};
use crate::wording::{best_candidate, failed, failure_lines, plural, rows, score, status_word};

const MOST_ROWS: usize = 50;
const MOST_FAILURES: usize = 5;
const LONGEST_GENERATED: usize = 8000;
const MOST_DIFF_BYTES: usize = 30_000;
const LONGEST_LINE: usize = 200;
const START_LOG_LINES: usize = 20;

/// They are in no file that a reviewer could open, and the verdict rests on them.
pub fn generated(run: &Run) -> String {
    let yaml: Vec<&str> = run.heading.generated.iter().map(|file| file.yaml.trim_end()).collect();
    if yaml.is_empty() {
        return String::new();
    }
    let yaml = shorten(&yaml.join("\n---\n"), LONGEST_GENERATED);
    let lines: Vec<&str> = yaml.lines().collect();
    format!("<details><summary>Generated journeys</summary>\n\n{}\n</details>\n", block("yaml", &lines))
}

pub fn table(run: &Run) -> String {
    let candidate = best_candidate(run).filter(|trial| !trial.journeys.is_empty());
    let mut rows = rows(&run.baseline, candidate);
    if rows.is_empty() {
        return String::new();
    }
    let is_quiet = |journey: &Option<&StoredJourney>| journey.is_none_or(|j| j.result.status == Status::Passed);
    rows.sort_by_key(|(_, before, after)| (is_quiet(after), is_quiet(before)));
    let line = |name: &str, before: &str, after: &str| match candidate {
        Some(_) => format!("| {name} | {before} | {after} |\n"),
        None => format!("| {name} | {before} |\n"),
    };
    let mut text =
        line("Journey", if candidate.is_some() { "Before" } else { "Result" }, "After") + &line("---", "---", "---");
    for (name, before, after) in rows.iter().take(MOST_ROWS) {
        text += &line(&prose(&shorten(name, LONGEST_LINE)), &cell(*before), &cell(*after));
    }
    if rows.len() > MOST_ROWS {
        text += &line(&format!("and {} more", rows.len() - MOST_ROWS), "", "");
    }
    text + &line("**Passed**", &score(&run.baseline), &candidate.map(score).unwrap_or_default())
}

fn cell(journey: Option<&StoredJourney>) -> String {
    let Some(status) = journey.map(|journey| journey.result.status) else { return "not run".to_owned() };
    let mark = match status {
        Status::Passed => "✅",
        Status::Failed => "❌",
        Status::Flaky | Status::Errored => "⚠️",
    };
    format!("{mark} {}", status_word(status))
}

pub fn patch(run: &Run) -> String {
    let Some(diff) = run.best_attempt().map(|attempt| &attempt.proposed.diff).filter(|diff| !diff.is_empty()) else {
        return String::new();
    };
    let lines: Vec<&str> = diff[..diff.floor_char_boundary(MOST_DIFF_BYTES)].lines().collect();
    let cut = if diff.len() > MOST_DIFF_BYTES {
        "\n**The patch is cut short here.** The HTML report has all of it.\n"
    } else {
        ""
    };
    format!("### Patch\n\n{}{cut}", block("diff", &lines))
}

pub fn failures(run: &Run) -> String {
    let (before, after) = match best_candidate(run) {
        Some(candidate) => {
            (trial("Failing without the patch", &run.baseline), trial("Failing with the patch", candidate))
        }
        None => (trial("Failures", &run.baseline), String::new()),
    };
    [after, before].into_iter().filter(|section| !section.is_empty()).collect::<Vec<_>>().join("\n")
}

fn trial(heading: &str, trial: &Trial) -> String {
    let failed: Vec<&JourneyResult> = failed(trial).collect();
    let mut text: String = failed.iter().take(MOST_FAILURES).map(|result| failure(result)).collect();
    text += &more("\n", failed.len(), MOST_FAILURES);
    if let Some(log) = &trial.start_log {
        let lines: Vec<String> =
            last_lines(log, START_LOG_LINES).iter().map(|line| shorten(line, LONGEST_LINE)).collect();
        text += &format!("\nThe site did not start:\n\n{}", block("text", &lines));
    }
    if text.is_empty() { text } else { format!("### {heading}\n{text}") }
}

fn failure(result: &JourneyResult) -> String {
    let place = result
        .steps
        .last()
        .map(|step| format!(" at step {} ({})", result.steps.len(), code(&step.location.to_string())));
    let (name, status) = (prose(&shorten(&result.name, LONGEST_LINE)), status_word(result.status));
    format!("\n“{name}” {status}{}:\n\n{}", place.unwrap_or_default(), block("text", &failure_lines(result)))
}

pub fn challenges(run: &Run) -> String {
    let effects = run.best_attempt().into_iter().flat_map(|attempt| &attempt.effects);
    let effects: String = effects.map(|effect| format!("- {}\n", prose(effect))).collect();
    let effects = if effects.is_empty() { effects } else { format!("What the mended actions now do:\n\n{effects}\n") };
    match run.best_attempt().map(|attempt| &attempt.challenges[..]) {
        None | Some([]) => String::new(),
        Some(ids) => {
            let listed: Vec<String> = ids.iter().map(|id| code(id)).collect();
            format!("{effects}The patch was put to {}: {}.\n", plural(ids.len(), "challenge"), listed.join(", "))
        }
    }
}

pub fn more(lead: &str, count: usize, shown: usize) -> String {
    if count > shown { format!("{lead}The HTML report has {} more.\n", count - shown) } else { String::new() }
}
