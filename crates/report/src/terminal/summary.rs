//! A finished run: what failed, before and after, the diff, the outcome and the command to type next.

use std::path::Path;

use console::style;
use sitemend_core::event::StoredJourney;
use sitemend_core::evidence::Status;
use sitemend_core::log::last_lines;
use sitemend_core::outcome::{Outcome, Reason};
use sitemend_core::record::{Attempt, Run, Trial};

use super::failure::failed_journey;
use super::{diff, grades, outcome_style, safe, status_mark, table, title_row};
use crate::comparison::acceptable;
use crate::html::REPORT_FILE;
use crate::wording::{
    Tone, all_reasons, best_candidate, catches, caveats, is_below_minimum, meaning, plural, rows, score, seconds,
    standing,
};

const DETAILED_FAILURES: usize = 20;
const START_LOG_LINES: usize = 40;

/// `folder` is the run's own. `flags` are those that a following command needs in order to find the run.
pub fn summary(run: &Run, folder: &Path, flags: &str) -> String {
    let best = run.best_attempt();
    let candidate = best_candidate(run);
    let mut sections = failures(candidate.unwrap_or(&run.baseline), folder);
    sections.push(mission(run));
    sections.insert(0, super::scan::findings(run));
    sections.push(other_attempts(run));
    if !matches!(run.heading.command.as_str(), "test" | "grade") && !run.baseline.journeys.is_empty() {
        sections.push(before_and_after(&run.baseline, candidate.filter(|trial| !trial.journeys.is_empty())));
    }
    // Whoever gave a commit has its diff already.
    let is_from_git = run.heading.command == "verify" && run.heading.git.as_ref().is_some_and(|git| git.base.is_some());
    sections.extend(best.filter(|_| !is_from_git).map(patch));
    sections.extend(super::comparison::sections(run));
    sections.push(super::scan::journeys(run, folder));
    sections.extend(run.grades.iter().map(grades::grade));
    sections.push(grades::guards(run, folder));
    sections.extend(run.bisection.as_ref().map(super::bisection));
    sections.push(outcome(run));
    sections.push(next_steps(run, folder, flags));
    sections.iter().filter(|section| !section.is_empty()).map(|section| format!("\n{section}")).collect()
}

pub(super) fn failures(trial: &Trial, folder: &Path) -> Vec<String> {
    let failed: Vec<&StoredJourney> = trial.journeys.iter().filter(|j| j.result.status != Status::Passed).collect();
    let mut sections: Vec<String> = failed.iter().take(DETAILED_FAILURES).map(|j| failed_journey(j, folder)).collect();
    if failed.len() > DETAILED_FAILURES {
        sections.push(format!("The report has {} more.\n", failed.len() - DETAILED_FAILURES));
    }
    if let Some(log) = trial.start_log.as_ref().filter(|log| !log.trim().is_empty()) {
        let lines: String =
            last_lines(log, START_LOG_LINES).iter().map(|line| format!("  | {}\n", safe(line))).collect();
        sections.push(format!("{}\n{lines}", style("The site's own output:").bold()));
    }
    sections
}

fn mission(run: &Run) -> String {
    let reproduced = run.reproductions.iter().filter(|tried| tried.reproduced);
    let described = reproduced.filter_map(|tried| tried.mission.as_ref()).map(|mission| {
        let journey: String = mission.journey.lines().map(|line| format!("  {}\n", safe(line))).collect();
        let told = labelled(&[
            ("Mission", &mission.summary),
            ("Expected", &mission.expected),
            ("Observed", &mission.observed),
        ]);
        format!("{told}{}\n{journey}", style("The model wrote this journey, which fails without a patch:").bold())
    });
    described.collect()
}

fn labelled(told: &[(&str, &String)]) -> String {
    let told = told.iter().filter(|(_, text)| !text.is_empty());
    told.map(|(label, text)| format!("{} {}\n", style(format!("{label}:")).bold(), safe(text))).collect()
}

fn other_attempts(run: &Run) -> String {
    let best = run.ending.as_ref().and_then(|ending| ending.best_attempt);
    let others = run.attempts.iter().enumerate().filter(|(index, _)| Some(*index) != best);
    let described = others.map(|(index, attempt)| {
        let verdict = outcome_style(attempt.verdict, attempt.verdict.to_string());
        format!(
            "Attempt {} from {}: {verdict}\n{}",
            index + 1,
            safe(&attempt.proposed.proposer),
            reasons(attempt.reasons.iter().take(2))
        )
    });
    described.collect()
}

fn before_and_after(baseline: &Trial, candidate: Option<&Trial>) -> String {
    let cell =
        |journey: Option<&StoredJourney>| journey.map_or("-".to_owned(), |j| status_mark(j.result.status).to_string());
    let mut lines = vec![title_row(&["journey", "before", "after"])];
    lines.extend(
        rows(baseline, candidate).into_iter().map(|(name, before, after)| vec![safe(name), cell(before), cell(after)]),
    );
    lines.push(vec![String::new(), score(baseline), candidate.map(score).unwrap_or_default()]);
    if candidate.is_none() {
        lines.iter_mut().for_each(|line| line.truncate(2));
    }
    table(&lines)
}

fn patch(attempt: &Attempt) -> String {
    let proposed = &attempt.proposed;
    let plan = proposed.plan.iter().zip(1..).map(|(step, number)| format!("  {number}. {}\n", safe(step)));
    let told =
        labelled(&[("Cause", &proposed.root_cause), ("Patch", &proposed.explanation)]) + &plan.collect::<String>();
    let gap = if told.is_empty() || proposed.diff.is_empty() { "" } else { "\n" };
    format!("{told}{gap}{}", diff(&proposed.diff))
}

fn outcome(run: &Run) -> String {
    let outcome = run.outcome();
    let word = outcome_style(outcome, standing(run).to_uppercase()).bold();
    let word = if Tone::of_run(run) == Tone::Unsure { word.yellow() } else { word };
    let mut facts = Vec::new();
    if run.heading.command == "test" && !run.baseline.journeys.is_empty() {
        facts.push(format!("{} passed", score(&run.baseline)));
    }
    facts.extend((!run.grades.is_empty()).then(|| catches(&run.grades)));
    let challenges = run.best_attempt().map_or(0, |attempt| attempt.challenges.len());
    facts.extend((challenges > 0).then(|| plural(challenges, "challenge")));
    facts.extend(run.model.iter().map(|model| format!("{} tokens", model.input_tokens + model.output_tokens)));
    facts.extend(run.ending.iter().map(|ending| seconds(ending.duration_ms)));
    let facts =
        if facts.is_empty() { String::new() } else { style(format!(" ({})", facts.join(", "))).dim().to_string() };
    let why = reasons(all_reasons(run));
    let caveats: String = caveats(run).iter().map(|caveat| format!("{}\n", style(safe(caveat)).yellow())).collect();
    let effects = run.best_attempt().into_iter().flat_map(|attempt| &attempt.effects);
    let effects: String = effects.map(|effect| format!("  Now {}\n", safe(effect))).collect();
    format!("{word} {}{facts}\n{why}{effects}{caveats}", meaning(run))
}

pub(super) fn reasons<'a>(reasons: impl Iterator<Item = &'a Reason>) -> String {
    let lines = |reason: &Reason| {
        let observed = reason.evidence.iter().flat_map(|evidence| evidence.lines());
        let observed: String = observed
            .map(|(label, text)| format!("      {} {}\n", style(format!("{label:7}")).dim(), safe(&text)))
            .collect();
        let id = if reason.is_a_difference() { format!(" [id {}]", safe(&reason.id)) } else { String::new() };
        format!("  - {} {}\n{observed}", safe(&reason.message), style(format!("[{}]{id}", safe(&reason.rule))).dim())
    };
    reasons.map(lines).collect()
}

fn next_steps(run: &Run, folder: &Path, flags: &str) -> String {
    let id = safe(&run.heading.run);
    let rule = run.ending.iter().flat_map(|ending| &ending.reasons).next().map_or("", |reason| reason.rule.as_str());
    let site = site_argument(&run.heading.folder);
    let checks_alone_fail = || {
        let mut failed =
            run.baseline.journeys.iter().filter(|journey| journey.result.status == Status::Failed).peekable();
        failed.peek().is_some() && failed.all(|journey| journey.result.steps.is_empty())
    };
    let next = match run.outcome() {
        // The change came from git, so it is for git to merge.
        Outcome::Verified | Outcome::NoRegression | Outcome::NeedsReview
            if run.heading.is_from_elsewhere && run.heading.command == "verify" =>
        {
            None
        }
        // The rules know only pages.
        Outcome::Failed if run.scan.is_none() && checks_alone_fail() => None,
        Outcome::Verified | Outcome::NoRegression => Some(format!("apply {id}")),
        Outcome::NeedsReview => Some(format!("apply {id} --reviewed")),
        Outcome::Partial => super::scan::narrower_repair(run).map(|flags| format!("repair{site}{flags}")),
        Outcome::Failed if run.scan.is_some() && run.heading.sandbox != "none" => Some(format!("repair{site} --scan")),
        Outcome::Inconclusive if rule.starts_with("scan.") => None,
        Outcome::Failed if run.heading.sandbox != "none" && !is_below_minimum(run) => Some(format!("repair{site}")),
        Outcome::Inconclusive
            if !["baseline.", "goal.", "command."].iter().any(|family| rule.starts_with(family))
                && run.ending.is_some() =>
        {
            Some(format!("doctor{site}"))
        }
        _ => None,
    };
    let lead = if run.outcome() == Outcome::NeedsReview { "If it is right:" } else { "Next:  " };
    let next = next.map(|command| format!("{lead} {}\n", style(format!("sitemend {command}{}", safe(flags))).bold()));
    let has_steps = run.baseline.journeys.iter().any(|journey| {
        journey.result.status == Status::Failed
            && journey.result.steps.last().is_some_and(|step| step.location.file.ends_with("ml"))
    });
    let guards = (run.outcome() == Outcome::Verified && run.guards.is_empty() && has_steps)
        .then(|| format!("Guards: sitemend recheck {id} --guards{}\n", safe(flags)));
    let report = safe(&folder.join(REPORT_FILE).to_string_lossy());
    let accept: String = acceptable(run).iter().map(|reason| format!(" --accept {}", safe(&reason.id))).collect();
    let accept =
        if accept.is_empty() { accept } else { format!("If it is all intended, add:{}\n", style(accept).bold()) };
    let mend = (run.outcome() == Outcome::NeedsReview && run.heading.command == "verify")
        .then_some("If a doubt is right, change the patch and verify it again.\n");
    let [guards, mend, next] = [guards.as_deref(), mend, next.as_deref()].map(Option::unwrap_or_default);
    format!("Report: {report}\n{guards}{mend}{accept}{next}")
}

/// With a space before it, or empty for the current folder.
pub fn site_argument(folder: &str) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    match Path::new(folder).strip_prefix(here).map_or(folder.into(), Path::to_string_lossy).as_ref() {
        "" => String::new(),
        path => format!(" {}", safe(&shlex::try_quote(path).unwrap_or_default())),
    }
}
