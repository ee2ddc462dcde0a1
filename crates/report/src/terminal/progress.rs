//! Live progress on stderr: a line for each stage, and a spinner where there is a terminal.

use std::io::Write;
use std::time::Duration;

use console::style;
use indicatif::{ProgressBar, ProgressStyle};
use sitemend_core::event::{Event, Side};
use sitemend_core::input::shorten;
use sitemend_core::record::Run;

use super::{outcome_style, safe, status_mark};
use crate::wording::{catches, journeys_to_run, plural, seconds};

pub struct Progress(ProgressBar);

impl Default for Progress {
    fn default() -> Self {
        let style = ProgressStyle::with_template("{spinner:.cyan} {wide_msg:.dim}").expect("the template is valid");
        Self(ProgressBar::new_spinner().with_style(style))
    }
}

impl Progress {
    pub fn show(&self, event: &Event, run: &Run) {
        match event {
            Event::RunStarted(heading) => {
                self.0.enable_steady_tick(Duration::from_millis(120));
                let place =
                    if heading.sandbox == "none" { String::new() } else { format!(", {} sandbox", heading.sandbox) };
                let commit = heading.git.as_ref().map(|git| format!(", {git}")).unwrap_or_default();
                self.stage(&heading.command, &format!("{}{commit} (run {}{place})", heading.site, heading.run));
                self.0.set_message("getting the sandbox and the browser ready");
            }
            Event::Progress { message } if self.0.is_hidden() => self.line(&format!("{:12}{}", "", safe(message))),
            Event::Progress { message } => self.0.set_message(safe(message)),
            Event::Warning { message } => {
                self.line(&format!("{} {}", style("warning:").yellow().bold().for_stderr(), safe(message)))
            }
            Event::Scanned { scan, .. } => self.stage("found", &plural(scan.findings.len(), "fault")),
            Event::BaselineReused { run } => self.stage("reusing", &format!("the baseline's results from run {run}")),
            Event::TrialStarted { side, journeys } => {
                self.stage(if *side == Side::Baseline { "baseline" } else { "candidate" }, &journeys_to_run(*journeys));
                self.0.set_message("running");
            }
            Event::JourneyFinished { journey, .. } => {
                let result = &journey.result;
                let time = style(seconds(result.duration_ms)).dim().for_stderr();
                self.line(&format!(
                    "{:12}{} {} {time}",
                    "",
                    status_mark(result.status).for_stderr(),
                    safe(&result.name)
                ));
            }
            Event::SiteDidNotStart { .. } | Event::Guarded { .. } | Event::Bisected(_) | Event::Compared(_) => {}
            Event::Graded(grade) => {
                self.stage("graded", &format!("{}: {}", grade.journey, catches(std::slice::from_ref(grade))))
            }
            Event::Recalled { runs, .. } if runs.is_empty() => {}
            Event::Recalled { runs, .. } => {
                self.stage("memory", &format!("recalled {}", plural(runs.len(), "attempt")))
            }
            Event::Skipped(skipped) => self.stage("memory", &crate::wording::skipped(skipped)),
            Event::Located { hypotheses } => {
                for (rank, guess) in hypotheses.iter().take(3).enumerate() {
                    let text = format!("{}:{} {}", guess.file, guess.line, shorten(&guess.why, 100));
                    self.stage(if rank == 0 { "suspects" } else { "" }, &text);
                }
            }
            Event::GoalTried { reproduction, .. } => {
                let verdict = if reproduction.reproduced { "reproduced at" } else { "not reproduced:" };
                self.stage("goal", &format!("{verdict} {}", shorten(&reproduction.message, 300)));
            }
            Event::ModelAnswered { model, input_tokens, output_tokens } => {
                self.stage("model", &format!("{model} read {input_tokens} tokens and wrote {output_tokens}"));
            }
            Event::AttemptStarted(proposed) => {
                let text = format!("from {}. {}", proposed.proposer, shorten(&proposed.root_cause, 200));
                self.stage(&format!("attempt {}", run.attempts.len()), text.trim_end_matches(['.', ' ']));
            }
            Event::AttemptJudged { verdict, .. } => {
                self.line(&format!(
                    "{} {}",
                    label("verdict"),
                    outcome_style(*verdict, verdict.to_string()).for_stderr()
                ));
                self.0.set_message("working");
            }
            Event::RunFinished(_) | Event::Interrupted => self.0.finish_and_clear(),
        }
    }

    fn stage(&self, name: &str, text: &str) {
        self.line(&format!("{} {}", label(name), safe(text)));
    }

    fn line(&self, line: &str) {
        // A closed stderr is no reason to stop a run.
        let _ = self.0.suspend(|| writeln!(std::io::stderr(), "{line}"));
    }
}

fn label(name: &str) -> String {
    style(format!("{name:>11}")).cyan().bold().for_stderr().to_string()
}
