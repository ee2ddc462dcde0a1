//! What a trusted patch does to the journeys and tests that it is judged by.

use std::collections::HashMap;

use sitemend_core::comparison::{Change, JourneyChange};
use sitemend_core::evidence::{JourneyResult, Status};
use sitemend_core::gate::is_test;
use sitemend_core::journey::{Action, Journey};
use sitemend_core::outcome::without_made_up_parts;

use crate::attempt::{Baseline, Candidate};
use crate::site::Site;

pub(crate) fn journey_changes(site: &Site, baseline: &Baseline, tried: &Candidate) -> Vec<JourneyChange> {
    let Some(own) = &tried.own_site else { return Vec::new() };
    let edited: Vec<&str> = tried
        .patch
        .changes()
        .iter()
        .filter(|change| change.before.is_some())
        .map(|change| change.path.as_str())
        .collect();
    let (was, is) = (&site.settings.acceptance, &own.settings.acceptance);
    let edits_tests = (&was.checks, &was.suites) != (&is.checks, &is.suites)
        || edited.iter().any(|path| is_test(path) || baseline.version.suite_files.iter().any(|own| own == path));
    let mut after: HashMap<&str, &JourneyResult> =
        tried.results.iter().map(|result| (result.name.as_str(), result)).collect();
    let mut changes = Vec::new();
    for before in &baseline.results {
        let [old, new] = [site, own].map(|site| site.journeys.iter().find(|journey| journey.name == before.name));
        let now = after.remove(before.name.as_str());
        let test = now.and_then(|result| result.test.as_deref());
        let checked = old.map_or_else(|| expectations(before), expectations_of);
        let checks = new.map(expectations_of).or(test.map(|test| test.checks.clone())).unwrap_or_default();
        let checks: Vec<String> = checks.iter().map(|check| without_made_up_parts(check)).collect();
        let lost: Vec<String> =
            checked.into_iter().filter(|check| !checks.contains(&without_made_up_parts(check))).collect();
        let change = match (old, new) {
            (Some(old), Some(new)) if is_same(old, new) => continue,
            (Some(_), Some(_)) => Change::Altered,
            (Some(_), None) => Change::Removed,
            // A test that goes with no edit to any test has been skipped by the site's own doing.
            (None, _) if !edits_tests => continue,
            (None, _) if now.is_none() => Change::Removed,
            (None, _) if before.status == Status::Failed && now.is_some_and(|now| now.status == Status::Passed) => {
                Change::Altered
            }
            (None, _) if !lost.is_empty() && test.is_some_and(|test| edited.contains(&test.file.as_str())) => {
                Change::Altered
            }
            (None, _) => continue,
        };
        changes.push(JourneyChange { name: before.name.clone(), change, no_longer_checks: lost });
    }
    let added = tried.results.iter().filter(|result| after.contains_key(result.name.as_str()));
    changes.extend(added.map(|result| JourneyChange {
        name: result.name.clone(),
        change: Change::Added,
        no_longer_checks: Vec::new(),
    }));
    changes
}

/// The baseline's results that the candidate's are held to. A failure whose journey was rewritten has not been shown to be mended.
pub(crate) fn comparable(baseline: &[JourneyResult], changes: &[JourneyChange]) -> Vec<JourneyResult> {
    let is_void = |result: &&JourneyResult| {
        changes
            .iter()
            .any(|own| own.name == result.name && (own.change == Change::Removed || result.status == Status::Failed))
    };
    baseline.iter().filter(|result| !is_void(result)).cloned().collect()
}

fn is_same(old: &Journey, new: &Journey) -> bool {
    old.steps.iter().map(|step| &step.action).eq(new.steps.iter().map(|step| &step.action))
}

fn expectations_of(journey: &Journey) -> Vec<String> {
    journey
        .steps
        .iter()
        .filter(|step| matches!(step.action, Action::Expect(_)))
        .map(|step| step.action.to_string())
        .collect()
}

fn expectations(result: &JourneyResult) -> Vec<String> {
    result.steps.iter().map(|step| step.summary.clone()).filter(|summary| summary.starts_with("expect")).collect()
}
