//! `[[acceptance.checks]]`: commands that count like journeys, test by test when they write JUnit.

use std::collections::HashMap;
use std::time::Instant;

use sitemend_core::evidence::{Failure, JourneyResult, Status};
use sitemend_core::input::shorten;
use sitemend_core::settings::Check;
use sitemend_core::suite::Test;
use sitemend_core::verdict::CASE_SEPARATOR;
use sitemend_sandbox::Snapshot;

use crate::runner::{TrialError, TrialRunner};
use crate::suite::settle;

/// One result for the command, then one for each test that it ran.
pub(crate) async fn run_check(
    runner: &TrialRunner<'_>,
    snapshot: &Snapshot,
    check: &Check,
    repeat: bool,
) -> Result<Vec<JourneyResult>, TrialError> {
    let mut results = run_check_once(runner, snapshot, check).await?;
    if repeat && results.iter().any(|result| result.status == Status::Failed) {
        let again = run_check_once(runner, snapshot, check).await?;
        let mut again: HashMap<String, JourneyResult> = again.into_iter().map(|r| (r.name.clone(), r)).collect();
        for failed in results.iter_mut().filter(|result| result.status == Status::Failed) {
            again.remove(&failed.name).into_iter().for_each(|repeat| settle(failed, repeat));
        }
    }
    Ok(results)
}

async fn run_check_once(
    runner: &TrialRunner<'_>,
    snapshot: &Snapshot,
    check: &Check,
) -> Result<Vec<JourneyResult>, TrialError> {
    let started = Instant::now();
    let output = runner.sandbox_for(snapshot).check(snapshot, check).await?;
    let cases = match (&check.junit, &output.junit) {
        (_, Some(xml)) => cases(&check.name, xml),
        (Some(file), None) => Err(format!("it did not write {file}")),
        (None, None) => Ok(Vec::new()),
    };
    let problem = match (output.exit_code, &cases) {
        (None, _) => Some(format!("it did not finish in {} s", check.timeout.as_secs())),
        (Some(0), Ok(_)) => None,
        (Some(0), Err(problem)) => Some(problem.clone()),
        (Some(code), _) => {
            let cause = sitemend_core::log::cause(&output.output).unwrap_or_default();
            Some(format!("it exited with {code}: {}", shorten(&runner.redactor.text(cause), 200)))
        }
    };
    let whole = result(check.name.clone(), problem, output.output, started.elapsed().as_secs_f64());
    let mut results: Vec<_> = std::iter::once(whole).chain(cases.unwrap_or_default()).collect();
    // From 124 up, the codes are those of `timeout`, of the shell and of signals.
    let ran_to_its_end = output.exit_code.is_some_and(|code| (0..124).contains(&code));
    results.iter_mut().flat_map(|result| &mut result.failure).for_each(|how| how.conclusive = ran_to_its_end);
    Ok(results)
}

pub(crate) fn cases(check: &str, xml: &str) -> Result<Vec<JourneyResult>, String> {
    let cases = with_unique_names(junit_tests(xml)?).map(|test| {
        let name = format!("{check}{CASE_SEPARATOR}{}", test.name);
        let (message, output) = test.failure.as_deref().and_then(|text| text.split_once('\n')).unzip();
        result(name, message.map(str::to_owned), output.unwrap_or_default().to_owned(), test.duration_ms / 1000.0)
    });
    Ok(cases.collect())
}

/// A name that comes again gets a number.
pub(crate) fn with_unique_names(tests: Vec<Test>) -> impl Iterator<Item = Test> {
    let mut seen: HashMap<String, usize> = HashMap::new();
    tests.into_iter().map(move |mut test| {
        let count = *seen.entry(test.name.clone()).and_modify(|count| *count += 1).or_insert(1);
        test.name.extend((count > 1).then(|| format!(" ({count})")));
        test
    })
}

/// Skipped tests are left out, so that skipping one reads as its vanishing. A failure's first line is its message.
pub(crate) fn junit_tests(xml: &str) -> Result<Vec<Test>, String> {
    let report = roxmltree::Document::parse(xml).map_err(|cause| format!("its JUnit file does not parse: {cause}"))?;
    let tests = report.descendants().filter(|node| node.has_tag_name("testcase")).filter_map(|case| {
        let parts: Vec<&str> = ["classname", "name"].iter().filter_map(|key| case.attribute(*key)).collect();
        let child = |tags: &[&str]| case.children().find(|child| tags.contains(&child.tag_name().name()));
        let failure = child(&["failure", "error"]).map(|node| {
            let message = node.attribute("message").and_then(|text| text.lines().next()).unwrap_or("failed");
            format!("{message}\n{}", node.text().unwrap_or_default())
        });
        let seconds: f64 = case.attribute("time").and_then(|time| time.parse().ok()).unwrap_or(0.0);
        let name = parts.join(".").trim_start_matches('.').to_owned();
        (failure.is_some() || child(&["skipped"]).is_none()).then(|| Test {
            id: name.clone(),
            name,
            failure,
            duration_ms: seconds * 1000.0,
            ..Test::default()
        })
    });
    Ok(tests.collect())
}

fn result(name: String, problem: Option<String>, output: String, seconds: f64) -> JourneyResult {
    JourneyResult {
        name,
        status: if problem.is_some() { Status::Failed } else { Status::Passed },
        failure: problem.clone().map(|saw| Failure { saw, server_log: output, ..Failure::default() }),
        message: problem,
        duration_ms: (seconds * 1000.0) as u64,
        steps: Vec::new(),
        test: None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_each_test_and_drops_skipped_ones() {
        let xml = r#"<testsuite><testcase classname="t" name="a" time="0.5"/><testcase classname="t" name="a"/>
            <testcase name="b"><failure message="1 != 2&#10;more">trace</failure></testcase>
            <testcase name="c"><skipped/></testcase></testsuite>"#;
        let found = cases("unit", xml).unwrap();
        let found: Vec<_> = found.iter().map(|r| (r.name.as_str(), r.status, r.message.as_deref())).collect();
        let expected = [
            ("unit :: t.a", Status::Passed, None),
            ("unit :: t.a (2)", Status::Passed, None),
            ("unit :: b", Status::Failed, Some("1 != 2")),
        ];
        assert_eq!(found, expected);
    }
}
