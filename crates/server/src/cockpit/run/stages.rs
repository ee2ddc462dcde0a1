//! The row of stages at the top of a run. The later ones tell of the attempt that is shown.

use maud::{Markup, html};
use sitemend_core::evidence::Status;
use sitemend_core::outcome::Outcome;
use sitemend_core::record::Trial;
use sitemend_report::wording::{Tone, outcome_words, plural, score};

use super::patch::{challenge_findings, gate_findings};
use super::story::{Stage, Story};
use crate::cockpit::parts::icon;
use crate::status::State;

pub fn render(story: &Story) -> Markup {
    let stages: &[(Stage, &str)] = match story.status.command.as_str() {
        "repair" => &[
            (Stage::Prepare, "Prepare"),
            (Stage::Baseline, "Reproduce"),
            (Stage::Propose, "Propose"),
            (Stage::Gate, "Gate"),
            (Stage::Candidate, "Try"),
            (Stage::Challenge, "Challenge"),
            (Stage::Verdict, "Verdict"),
        ],
        "verify" => &[
            (Stage::Prepare, "Prepare"),
            (Stage::Baseline, "Baseline"),
            (Stage::Gate, "Gate"),
            (Stage::Candidate, "Try"),
            (Stage::Challenge, "Challenge"),
            (Stage::Verdict, "Verdict"),
        ],
        "scan" => &[(Stage::Prepare, "Crawl"), (Stage::Verdict, "Result")],
        _ => &[(Stage::Prepare, "Prepare"), (Stage::Baseline, "Journeys"), (Stage::Verdict, "Result")],
    };
    let is_going = matches!(story.status.state, State::Running | State::Held);
    let current = stages.iter().map(|(stage, _)| *stage).rfind(|stage| *stage <= story.stage).filter(|_| is_going);
    html! {
        ol.card.stages #stages aria-label="Stages" {
            @for (stage, name) in stages {
                @let is_current = current == Some(*stage);
                @let (class, symbol, note) = match told(story, *stage) {
                    _ if is_current && story.status.state == State::Held => ("unsure", "pause", "waits for you".to_owned()),
                    _ if is_current => ("current", "spinner", under_way(story)),
                    Some((Tone::Good, note)) => ("good", "check", note),
                    Some((Tone::Unsure, note)) => ("unsure", "doubt", note),
                    Some((Tone::Bad, note)) => ("bad", "cross", note),
                    None if story.status.state.is_live() => ("ahead", "dot", String::new()),
                    None => ("ahead", "dot", "not reached".to_owned()),
                };
                li data-mark=(class) aria-current=[is_current.then_some("step")] { span.mark { (icon(symbol)) } b { (name) } small.quiet { (note) } }
            }
        }
    }
}

fn under_way(story: &Story) -> String {
    let trial = match story.stage {
        Stage::Baseline => Some(&story.run.baseline),
        Stage::Candidate => story.run.attempts.last().and_then(|attempt| attempt.candidate.as_ref()),
        _ => None,
    };
    trial.map_or("under way".to_owned(), |trial| match story.expected {
        0 => "under way".to_owned(),
        expected => format!("{} of {expected}", trial.journeys.len()),
    })
}

/// `None` if the stage has nothing to tell.
fn told(story: &Story, stage: Stage) -> Option<(Tone, String)> {
    let (run, attempt) = (&story.run, story.attempt());
    let is_past = story.stage > stage;
    match stage {
        Stage::Prepare if let Some(scan) = &run.scan => {
            Some((Tone::Good, format!("scanned {}", plural(scan.coverage.pages, "page"))))
        }
        Stage::Prepare if run.baseline.start_log.is_some() => Some((Tone::Bad, "did not start".to_owned())),
        Stage::Prepare
            if is_past
                && run.baseline.journeys.is_empty()
                && run.outcome() == Outcome::Inconclusive
                && run.ending.is_some() =>
        {
            Some((Tone::Unsure, "gave way".to_owned()))
        }
        Stage::Prepare => {
            is_past.then(|| (Tone::Good, format!("{} sandbox", run.heading.sandbox.replace("none", "no"))))
        }
        Stage::Baseline if !is_past || run.baseline.journeys.is_empty() => None,
        // Where a patch is to be judged, a failure that shows is what this stage is for.
        Stage::Baseline if story.status.command != "test" && !run.attempts.is_empty() => {
            Some((Tone::Good, trial(&run.baseline).1))
        }
        Stage::Baseline => Some(trial(&run.baseline)),
        Stage::Propose => attempt.map(|attempt| (Tone::Good, format!("from {}", attempt.proposed.proposer))),
        Stage::Gate => attempt
            .filter(|attempt| !attempt.proposed.diff.is_empty() || attempt.verdict == Outcome::Rejected)
            .map(|attempt| match (attempt.proposed.changes.is_empty(), gate_findings(attempt).len()) {
                (true, _) => (Tone::Bad, "refused".to_owned()),
                (false, 0) => (Tone::Good, "passed".to_owned()),
                (false, doubts) => (Tone::Unsure, plural(doubts, "doubt")),
            }),
        Stage::Candidate => attempt?.candidate.as_ref().filter(|_| is_past || story.is_judged()).map(trial),
        Stage::Challenge => attempt.filter(|attempt| !attempt.challenges.is_empty()).map(|attempt| {
            match challenge_findings(attempt).len() {
                0 => (Tone::Good, format!("survived {}", attempt.challenges.len())),
                findings => (Tone::of(attempt.verdict), plural(findings, "finding")),
            }
        }),
        Stage::Verdict => {
            let outcome =
                attempt.filter(|_| story.shown != story.best()).map_or(run.outcome(), |attempt| attempt.verdict);
            run.ending.as_ref().map(|_| (Tone::of(outcome), outcome_words(outcome)))
        }
    }
}

fn trial(trial: &Trial) -> (Tone, String) {
    if trial.start_log.is_some() {
        return (Tone::Bad, "did not start".to_owned());
    }
    let is_whole =
        !trial.journeys.is_empty() && trial.journeys.iter().all(|journey| journey.result.status == Status::Passed);
    (if is_whole { Tone::Good } else { Tone::Bad }, format!("{} pass", score(trial)))
}
