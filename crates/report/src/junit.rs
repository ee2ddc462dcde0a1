//! JUnit XML, for CI.

use std::time::Duration;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use sitemend_core::evidence::{JourneyResult, Status};
use sitemend_core::outcome::Outcome;
use sitemend_core::record::Run;
use sitemend_core::scan::Finding;

use crate::wording::{best_candidate, failure_facts, meaning, status_word};

/// Lists the journeys as they stand with the best patch. The baseline's failures are what the patch was for, and must
/// not turn a verified run red; a case for the verdict keeps every other run from looking green.
pub fn render(run: &Run) -> String {
    let site = &run.heading.site;
    let trial = best_candidate(run).unwrap_or(&run.baseline);
    let mut suite = TestSuite::new(site);
    let allow_flaky = run.outcome().is_success();
    suite.add_test_cases(trial.journeys.iter().map(|journey| case(site, &journey.result, allow_flaky)));
    let findings = run.scan.iter().filter(|_| run.heading.command == "scan").flat_map(|scan| &scan.findings);
    suite.add_test_cases(findings.map(|finding| finding_case(site, finding)));
    if run.outcome() == Outcome::Passed && run.scan.is_some() {
        suite.add_test_case(TestCase::new("scan", TestCaseStatus::success()));
    }
    suite.add_test_cases(unseen_case(run));
    // A grade below its minimum fails although every journey passes.
    let shows_why = run.outcome() == Outcome::Failed && suite.failures + suite.errors > 0;
    if !run.outcome().is_success() && !shows_why {
        suite.add_test_case(verdict_case(run));
    }
    let time = Duration::from_millis(run.ending.as_ref().map_or(0, |ending| ending.duration_ms));
    suite.set_time(time);
    let mut report = Report::new("sitemend");
    report.set_time(time).add_test_suite(suite);
    let xml = report.to_string().expect("writing to a string cannot fail");
    // Jenkins's schema does not allow this attribute on the root.
    let xml = xml.replacen(" skipped=\"0\"", "", 1);
    // XML forbids these two, and the library removes only control characters.
    xml.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

fn case(site: &str, result: &JourneyResult, allow_flaky: bool) -> TestCase {
    let mut status = match result.status {
        Status::Passed => TestCaseStatus::success(),
        Status::Flaky if allow_flaky => TestCaseStatus::success(),
        Status::Failed | Status::Flaky => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Status::Errored => TestCaseStatus::non_success(NonSuccessKind::Error),
    };
    let place = result.steps.last().map(|step| step.location.to_string());
    let facts = failure_facts(result).into_iter().map(|(label, lines)| format!("{label}: {}", lines.join("\n  ")));
    status
        .set_type(status_word(result.status))
        .set_message(result.message.clone().unwrap_or_default())
        .set_description(place.into_iter().chain(facts).collect::<Vec<_>>().join("\n"));
    let mut case = TestCase::new(&result.name, status);
    case.set_classname(site).set_time(Duration::from_millis(result.duration_ms));
    if let Some(failure) = result.failure.as_ref().filter(|failure| !failure.server_log.is_empty()) {
        case.set_system_out(&failure.server_log);
    }
    case
}

fn finding_case(site: &str, finding: &Finding) -> TestCase {
    let mut status = TestCaseStatus::non_success(NonSuccessKind::Failure);
    status.set_type(finding.kind.to_string()).set_message(&finding.message).set_description(finding.pages.join("\n"));
    let mut case = TestCase::new(format!("{} {} on {}", finding.kind, finding.target, finding.page), status);
    case.set_classname(site).set_time(Duration::ZERO);
    case
}

/// What a scan could not see has neither passed nor failed.
fn unseen_case(run: &Run) -> Option<TestCase> {
    let gaps = crate::scan::gaps(&run.scan.as_ref()?.coverage).into_iter();
    let lines: Vec<String> =
        gaps.flat_map(|(label, notes)| notes.into_iter().map(move |note| format!("{label}: {note}"))).collect();
    let mut status = TestCaseStatus::skipped();
    status.set_message(crate::scan::unseen(run)?).set_description(lines.join("\n"));
    let mut case = TestCase::new("the part that the scan did not see", status);
    case.set_classname(&run.heading.site).set_time(Duration::ZERO);
    Some(case)
}

fn verdict_case(run: &Run) -> TestCase {
    let kind = if run.outcome() == Outcome::Inconclusive { NonSuccessKind::Error } else { NonSuccessKind::Failure };
    let own = run.ending.iter().flat_map(|ending| &ending.reasons);
    let reasons = own.chain(run.best_attempt().into_iter().flat_map(|attempt| &attempt.reasons));
    let reasons: Vec<String> = reasons.map(|reason| format!("{}: {}", reason.rule, reason.message)).collect();
    let mut status = TestCaseStatus::non_success(kind);
    status.set_type(run.outcome().as_str()).set_message(meaning(run)).set_description(reasons.join("\n"));
    let mut case = TestCase::new("verdict", status);
    case.set_classname(&run.heading.site).set_time(Duration::ZERO);
    case
}
