//! Every locator, action and expectation, passing and failing, and the traps that make runners flaky.

use super::cases::{Case, cases, check, firefox};

const TOPICS: [&str; 5] = ["traps", "actions", "expectations", "locators", "origins"];

fn passing() -> impl Iterator<Item = Case> {
    cases(&TOPICS).into_iter().filter(Case::passes)
}

fn failing(topics: &[&str]) -> impl Iterator<Item = Case> + use<> {
    cases(topics).into_iter().filter(|case| !case.passes())
}

#[test]
fn healthy_pages_pass() {
    check(passing(), &["--jobs", "4"]);
}

#[test]
fn failed_actions_say_why() {
    check(failing(&["actions", "locators", "origins"]), &["--jobs", "4"]);
}

#[test]
fn failed_expectations_say_why() {
    check(failing(&["expectations"]), &["--jobs", "4"]);
}

#[test]
fn traps_do_not_hide_faults() {
    check(failing(&["traps"]), &["--jobs", "4"]);
}

#[test]
fn journeys_share_nothing() {
    check(cases(&["isolation"]), &["--jobs", "1"]);
}

#[test]
fn firefox_passes_healthy_pages_and_shares_nothing() {
    let telling = |case: &Case| ["404", "redirect loop", "by GET"].iter().any(|words| case.name.contains(words));
    // One worker keeps the order that the isolation cases need, and Firefox is slow to start.
    let chosen = cases(&["isolation"]).into_iter().chain(passing()).chain(failing(&TOPICS).filter(telling));
    check(chosen, &["--jobs", "1", "--browser", &firefox()]);
}

#[test]
fn two_firefoxes_run_side_by_side() {
    check(passing().take(2), &["--jobs", "2", "--browser", &firefox()]);
}

#[test]
#[ignore = "takes two minutes; run it with --ignored"]
fn firefox_fails_what_chromium_fails() {
    check(failing(&TOPICS), &["--jobs", "2", "--browser", &firefox()]);
}
