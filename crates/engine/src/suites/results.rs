//! What one run of a suite's command left behind, as a result for each test.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use sitemend_core::evidence::{Failure, JourneyResult, Status, StepRecord};
use sitemend_core::input::{InputError, Location, shorten};
use sitemend_core::journey::{Action, Journey, Step, Text};
use sitemend_core::log::{last_lines, without_colours};
use sitemend_core::pattern;
use sitemend_core::settings::Suite;
use sitemend_core::suite::{Log, SuiteTest, Test};
use sitemend_core::traffic::Exchange;
use sitemend_core::verdict::CASE_SEPARATOR;
use sitemend_sandbox::{CheckOutput, Snapshot};

use crate::checks::{junit_tests, with_unique_names};
use crate::runner::{TrialError, TrialRunner};

/// Stands for the step at which a test failed, where that was no call to Playwright that a journey can make.
pub(super) const OWN_CHECK: &str = "expect what the test's own code checks";
const SHOWN_LINES: usize = 8;

pub(super) struct Ran<'a> {
    pub suite: &'a Suite,
    pub files: &'a Snapshot,
    pub output: CheckOutput,
    pub log: Log,
    pub traffic: Arc<[Exchange]>,
    pub refused_hosts: BTreeSet<String>,
    /// Why the site no longer runs.
    pub stopped: Option<String>,
}

pub(super) fn results(runner: &TrialRunner, mut ran: Ran) -> Result<Vec<JourneyResult>, TrialError> {
    let name = &ran.suite.name;
    let refused = Vec::from_iter(ran.refused_hosts.iter().map(String::as_str)).join(", ");
    let refused = (!refused.is_empty()).then(|| format!("it was kept from {refused}; --allow-origin lets it go there"));
    for warning in ran.log.warnings.iter().chain(&refused).map(|warning| format!("`{name}`: {warning}")) {
        if !runner.journal.read(|run| run.warnings.contains(&warning)) {
            runner.journal.warn(warning);
        }
    }
    let tests = ran.tests().map_err(|(what, detail)| {
        let detail = runner.redactor.text(&without_colours(&detail));
        let detail = if detail.trim().is_empty() { String::new() } else { format!(": {}", in_one_line(&detail)) };
        let help =
            "`command` under [[acceptance.suites]] runs in a copy of the site, where `install` must provide the runner";
        TrialError::Input(InputError::new(format!("the suite `{}` {what}{detail}", ran.suite.name)).help(help))
    })?;
    let mut texts = HashMap::new();
    Ok(with_unique_names(tests).map(|test| ran.result(runner, test, &mut texts)).collect())
}

impl Ran<'_> {
    /// The error says what went wrong, with the runner's words for it.
    fn tests(&mut self) -> Result<Vec<Test>, (String, String)> {
        let CheckOutput { exit_code, output, junit } = &self.output;
        // A stack's frames would push the cause out.
        let ending = || last_lines(&pattern!(r"(?m)^ +at .*\n?").replace_all(output, ""), SHOWN_LINES).join("\n");
        let Some(code) = exit_code else {
            return Err((format!("did not finish in {} s", self.suite.timeout.as_secs()), ending()));
        };
        let has_own_log = !self.log.tests.is_empty();
        let tests = match (
            self.log.errors.iter().find(|error| self.suite.only.is_empty() || !error.contains("No tests found")),
            &self.suite.junit,
            junit,
        ) {
            (Some(error), ..) => return Err(("could not be run".to_owned(), error.clone())),
            _ if has_own_log => std::mem::take(&mut self.log.tests),
            (_, _, Some(xml)) => junit_tests(xml).map_err(|cause| ("could not be read".to_owned(), cause))?,
            (_, Some(file), None) => return Err((format!("exited with {code} and did not write {file}"), ending())),
            // Its exit code is all that it says.
            _ if self.traffic.is_empty() => Vec::new(),
            _ => vec![Test { failure: (*code != 0).then(ending), ..Test::default() }],
        };
        let failure = tests.iter().find_map(|test| test.failure.clone());
        match failure {
            // The names may be meant for another suite.
            _ if tests.is_empty() && !self.suite.only.is_empty() => Ok(tests),
            _ if tests.is_empty() => Err((format!("ran no test, and exited with {code}"), ending())),
            None if *code != 0 => Err((format!("exited with {code}, though no test failed"), ending())),
            _ if self.traffic.is_empty() && self.stopped.is_none() && self.suite.only.is_empty() => {
                Err(("sent no request to the site's copy at $BASE_URL".to_owned(), failure.unwrap_or_default()))
            }
            _ => Ok(tests),
        }
    }

    fn result(&self, runner: &TrialRunner, test: Test, texts: &mut HashMap<String, String>) -> JourneyResult {
        let Suite { name: suite, is_prefix, .. } = self.suite;
        let name = match test.name.as_str() {
            "" => suite.clone(),
            own if *is_prefix => format!("{suite}{CASE_SEPARATOR}{own}"),
            own => own.to_owned(),
        };
        let typed = |value: &str| {
            let secret = runner.options.secrets.iter().find(|(_, secret)| *secret == value && !value.is_empty());
            secret
                .and_then(|(name, _)| Text::parse(&format!("${{secret.{name}}}")).ok())
                .unwrap_or_else(|| Text::literal(value))
        };
        let mut locate = |file: &str, line: usize| {
            let text = texts
                .entry(file.to_owned())
                .or_insert_with(|| String::from_utf8_lossy(&self.files.read(file).unwrap_or_default()).into_owned());
            let line_text = text.lines().nth(line.saturating_sub(1)).unwrap_or_default().to_owned();
            let column = line_text.chars().take_while(|c| c.is_whitespace()).count() + 1;
            Location { file: file.to_owned(), line, column, length: line_text.trim().chars().count(), line_text }
        };
        let transcript = self.log.calls.transcript(&test.id, test.failure.is_some(), &typed);
        let located = |step: Step| Step { location: locate(&step.location.file, step.location.line), ..step };
        let steps: Vec<Step> = transcript.steps.into_iter().map(located).collect();
        let record = |summary, location| StepRecord { summary, location, ..StepRecord::default() };
        let mut records: Vec<StepRecord> =
            steps.iter().map(|step| record(step.action.to_string(), step.location.clone())).collect();
        if test.failure.is_some() && !transcript.ends_at_failure && !steps.is_empty() {
            let (file, line) = test.failed_at.clone().unwrap_or_default();
            records.push(record(OWN_CHECK.to_owned(), locate(&file, line)));
        }
        let output = test.failure.as_deref().map(without_colours);
        let stopped =
            self.stopped.as_ref().map(|reason| format!(" (the site has stopped: {reason})")).unwrap_or_default();
        let message = output.as_deref().map(|output| in_one_line(&runner.redactor.text(output)) + &stopped);
        let checks = steps
            .iter()
            .filter(|step| matches!(step.action, Action::Expect(_)))
            .map(|step| step.action.to_string())
            .collect();
        let location = steps.first().map(|step| step.location.clone()).unwrap_or_default();
        let journey = Journey { name: name.clone(), tags: Vec::new(), location, steps };
        let own = SuiteTest {
            suite: suite.clone(),
            file: test.file,
            journey,
            checks,
            is_replayed: false,
            traffic: self.traffic.clone(),
        };
        // Beside steps, a log is the site's own.
        let server_log = output.filter(|_| records.is_empty()).unwrap_or_default();
        JourneyResult {
            duration_ms: test.duration_ms as u64,
            steps: records,
            failure: message.clone().map(|saw| Failure { saw, server_log, ..Failure::default() }),
            test: Some(Arc::new(own)),
            ..JourneyResult::new(name, if message.is_some() { Status::Failed } else { Status::Passed }, message)
        }
    }
}

fn in_one_line(text: &str) -> String {
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty()).take_while(|line| *line != "Call log:");
    shorten(&lines.take(SHOWN_LINES).collect::<Vec<_>>().join(" "), 400)
}
