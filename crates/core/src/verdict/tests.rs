use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::evidence::Status::{Errored, Failed, Flaky, Passed};

/// Journeys are named by their position.
fn trial(statuses: &[Status]) -> Vec<JourneyResult> {
    let result = |(position, status): (usize, &Status)| JourneyResult {
        test: None,
        name: position.to_string(),
        status: *status,
        message: (*status != Passed).then(|| "the cause".to_owned()),
        duration_ms: 0,
        steps: Vec::new(),
        failure: None,
    };
    statuses.iter().enumerate().map(result).collect()
}

fn outcome(before: &[Status], after: &[Status], targets: &[&str]) -> Outcome {
    let targets: Vec<String> = targets.iter().map(|&name| name.to_owned()).collect();
    judge(&trial(before), &trial(after), Targets(&targets)).outcome
}

fn finding(weight: Weight) -> Finding {
    Finding { weight, reason: Reason::new("challenge.some", "a sentence") }
}

#[test]
fn each_pair_of_trials_gets_its_outcome() {
    let cases: [(&[Status], &[Status], Outcome); 18] = [
        (&[Failed, Passed], &[Passed, Passed], Outcome::Verified),
        (&[Passed], &[Passed], Outcome::NoRegression),
        (&[Failed, Failed], &[Passed, Failed], Outcome::Partial),
        (&[Failed, Passed], &[Failed, Passed], Outcome::NotFixed),
        (&[Failed], &[Flaky], Outcome::NotFixed),
        (&[Failed], &[], Outcome::NotFixed),
        (&[Failed], &[Passed, Failed], Outcome::Partial),
        (&[Passed], &[Passed, Failed], Outcome::NotFixed),
        (&[Failed], &[Passed, Passed], Outcome::Verified),
        (&[Failed], &[Passed, Flaky], Outcome::NeedsReview),
        (&[Failed, Passed], &[Passed, Failed], Outcome::Regressed),
        (&[Failed, Passed], &[Passed], Outcome::Regressed),
        (&[Failed, Passed], &[Errored, Failed], Outcome::Regressed),
        (&[Failed, Passed], &[Passed, Flaky], Outcome::NeedsReview),
        (&[Failed, Passed], &[Passed, Errored], Outcome::Inconclusive),
        (&[Errored], &[Passed], Outcome::Inconclusive),
        (&[Flaky], &[Passed], Outcome::Inconclusive),
        (&[Failed, Flaky], &[Passed, Passed], Outcome::Inconclusive),
    ];
    for (before, after, expected) in cases {
        assert_eq!(outcome(before, after, &[]), expected, "{before:?} then {after:?}");
    }
}

#[test]
fn journeys_outside_the_targets_only_guard() {
    assert_eq!(outcome(&[Failed, Failed], &[Passed, Failed], &["0"]), Outcome::Verified);
    assert_eq!(outcome(&[Failed, Failed], &[Failed, Passed], &["0"]), Outcome::NotFixed);
    assert_eq!(outcome(&[Passed, Failed], &[Passed, Passed], &["0"]), Outcome::NoRegression);
    assert_eq!(outcome(&[Failed, Passed], &[Passed, Failed], &["0"]), Outcome::Regressed);
    assert_eq!(outcome(&[Failed, Flaky], &[Passed, Flaky], &["0"]), Outcome::Verified);
    assert_eq!(outcome(&[Failed, Flaky], &[Passed, Failed], &["0"]), Outcome::Inconclusive);
}

#[test]
fn a_target_names_a_whole_journey_or_a_check_with_its_tests() {
    let targets = ["unit".to_owned()];
    assert!(Targets(&targets).include("unit"));
    assert!(Targets(&targets).include("unit :: test_total"));
    assert!(!Targets(&targets).include("unit price"));
}

#[test]
fn reasons_name_the_journey_and_the_cause() {
    let judgement = judge(&trial(&[Passed, Failed]), &trial(&[Failed, Failed]), Targets::default());
    let expected = [
        Reason::new("journey.regressed", "\"0\" passed before: the cause"),
        Reason::new("journey.still_failing", "\"1\" still fails: the cause"),
    ];
    let without_ids = judgement.reasons.into_iter().map(|reason| Reason { id: String::new(), ..reason });
    assert_eq!(without_ids.collect::<Vec<_>>(), expected);
}

#[test]
fn a_suite_passes_only_when_every_journey_does() {
    let suite = |statuses: &[Status], allow_flaky| judge_suite(&trial(statuses), allow_flaky).outcome;
    assert_eq!(suite(&[Passed], false), Outcome::Passed);
    assert_eq!(suite(&[Passed, Failed], true), Outcome::Failed);
    assert_eq!(suite(&[Flaky], false), Outcome::Failed);
    assert_eq!(suite(&[Flaky], true), Outcome::Passed);
    assert_eq!(suite(&[Failed, Errored], true), Outcome::Inconclusive);
}

#[test]
fn the_heaviest_finding_decides() {
    let challenged = |weights: &[Weight]| {
        let verified = Judgement { outcome: Outcome::Verified, reasons: Vec::new() };
        verified.challenged(weights.iter().copied().map(finding).collect())
    };
    assert_eq!(challenged(&[]).outcome, Outcome::Verified);
    assert_eq!(challenged(&[Weight::Unknown]).outcome, Outcome::Inconclusive);
    assert_eq!(challenged(&[Weight::Unknown, Weight::Doubt]).outcome, Outcome::NeedsReview);
    assert_eq!(challenged(&[Weight::Regression, Weight::Doubt]).outcome, Outcome::Regressed);
    assert_eq!(challenged(&[Weight::Regression, Weight::Doubt]).reasons.len(), 2);
}

fn statuses() -> impl Strategy<Value = Vec<Status>> {
    let status = prop_oneof![6 => Just(Passed), 3 => Just(Failed), 1 => Just(Flaky), 1 => Just(Errored)];
    prop::collection::vec(status, 0..5)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn verified_means_a_steady_failure_and_then_nothing_but_passes(before in statuses(), after in statuses()) {
        let earned = before.contains(&Failed)
            && before.iter().all(|status| matches!(status, Passed | Failed))
            && after.len() >= before.len()
            && after.iter().all(|status| *status == Passed);
        prop_assert_eq!(outcome(&before, &after, &[]) == Outcome::Verified, earned);
    }

    #[test]
    fn the_order_of_results_does_not_matter(before in statuses(), after in statuses()) {
        let reversed: Vec<JourneyResult> = trial(&after).into_iter().rev().collect();
        prop_assert_eq!(judge(&trial(&before), &reversed, Targets::default()).outcome, outcome(&before, &after, &[]));
    }

    #[test]
    fn a_finding_never_improves_a_verdict(before in statuses(), after in statuses()) {
        let judgement = judge(&trial(&before), &trial(&after), Targets::default());
        for weight in [Weight::Unknown, Weight::Doubt, Weight::Regression] {
            let challenged = judgement.clone().challenged(vec![finding(weight)]).outcome;
            prop_assert!(challenged >= judgement.outcome && !challenged.is_success());
        }
    }
}
