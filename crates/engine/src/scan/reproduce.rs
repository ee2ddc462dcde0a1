//! Turns what a scan saw into journeys, and keeps those that do on a fresh copy what they are meant to.

use std::collections::HashSet;

use sitemend_browser::Capture;
use sitemend_core::evidence::{JourneyResult, Status};
use sitemend_core::journey::{Action, Journey, to_yaml};
use sitemend_core::scan::{Finding, JOURNEYS_FILE, Kind, TAG, UPLOADS, WALKED_FILE};
use sitemend_sandbox::Snapshot;

use super::fault::{Case, Fault};
use crate::runner::{TrialError, TrialRunner};
use crate::site::Site;
use crate::trial::{JourneyJob, Subject, unless_errored};

pub(super) const FORM_TAG: &str = "form";
/// Every candidate runs them all.
const MOST_JOURNEYS: usize = 60;

/// Returns the site with the journeys added, and names them in the findings.
pub(super) async fn reproduce_findings(
    runner: &TrialRunner<'_>,
    snapshot: &Snapshot,
    faults: &[Fault],
    findings: &mut [Finding],
) -> Result<Site, TrialError> {
    let mut cases: Vec<(usize, usize, &Case)> = Vec::new();
    for (index, fault) in faults.iter().enumerate() {
        // A form's journey shows all that hovering over its button would, and that the form then works.
        let is_outdone = |case: &&Case| {
            fault.kind == Kind::CoveredControl && !case.sends_form && fault.cases.iter().any(|other| other.sends_form)
        };
        cases.extend(
            fault.cases.iter().filter(|case| !is_outdone(case)).enumerate().map(|(rank, case)| (rank, index, case)),
        );
    }
    cases.sort_by_key(|(rank, ..)| *rank);
    cases.truncate(MOST_JOURNEYS);
    cases.sort_by_key(|(_, index, case)| (case.is_risky, *index));
    let mut names: HashSet<String> = runner.site.names().map(str::to_lowercase).collect();
    let journeys: Vec<Journey> = cases.iter().map(|(.., case)| journey(case, &mut names)).collect();

    if !journeys.is_empty() {
        runner.journal.progress("reproducing the findings");
    }
    let results = tried(runner, snapshot, &journeys).await?;
    let mut documents = Vec::new();
    for (((_, index, case), journey), result) in cases.iter().zip(&journeys).zip(results) {
        let is_lost = result.failure.is_some_and(|failure| {
            failure.saw.contains("nothing matches")
                && !matches!(journey.steps[result.steps.len() - 1].action, Action::Expect(_))
        });
        if result.status == Status::Failed && result.steps.len() > case.from && !is_lost {
            findings[*index].journeys.push(journey.name.clone());
            documents.push(to_yaml(journey));
        }
    }
    with_journeys(runner.site, JOURNEYS_FILE, &documents)
}

/// Returns the site with a journey for each of `cases` that passes.
pub(super) async fn passing_journeys(
    runner: &TrialRunner<'_>,
    snapshot: &Snapshot,
    cases: &[Case],
) -> Result<Site, TrialError> {
    runner.journal.progress("trying journeys for what worked");
    let mut names: HashSet<String> = runner.site.names().map(str::to_lowercase).collect();
    let untagged = |case| Journey { tags: Vec::new(), ..journey(case, &mut names) };
    let journeys: Vec<Journey> = cases.iter().take(MOST_JOURNEYS).map(untagged).collect();
    let results = tried(runner, snapshot, &journeys).await?;
    let passing = journeys.iter().zip(results).filter(|(_, result)| result.status == Status::Passed);
    with_journeys(runner.site, WALKED_FILE, &passing.map(|(journey, _)| to_yaml(journey)).collect::<Vec<_>>())
}

async fn tried(
    runner: &TrialRunner<'_>,
    snapshot: &Snapshot,
    journeys: &[Journey],
) -> Result<Vec<JourneyResult>, TrialError> {
    let origins = runner.baseline_origins();
    let jobs: Vec<JourneyJob> = journeys.iter().map(|journey| JourneyJob::new(journey, Capture::OnFailure)).collect();
    let results = runner.trial(Subject { snapshot, origins: &origins }, &jobs, runner.options.jobs, &|_, _| {}).await?;
    results.into_iter().map(unless_errored).collect()
}

fn with_journeys(site: &Site, file: &str, documents: &[String]) -> Result<Site, TrialError> {
    let mut site = site.clone();
    if !documents.is_empty() {
        let yaml = documents.join("---\n");
        let uploads = UPLOADS.into_iter().filter(|(name, _)| yaml.contains(name));
        uploads.for_each(|(name, bytes)| site.add_generated_upload(name, bytes));
        site.add_generated(file, &yaml).map_err(|error| TrialError::Broken {
            rule: "scan.failed",
            message: format!("The journeys that the scan wrote do not parse: {error}"),
        })?;
    }
    Ok(site)
}

fn journey(case: &Case, names: &mut HashSet<String>) -> Journey {
    let numbered = (2..).map(|number| format!("{} ({number})", case.name));
    let name = [case.name.clone()].into_iter().chain(numbered).find(|name| names.insert(name.to_lowercase()));
    let tags = [TAG.to_owned(), case.kind.to_string()].into_iter().chain(case.sends_form.then(|| FORM_TAG.to_owned()));
    Journey {
        name: name.unwrap_or_default(),
        tags: tags.collect(),
        location: Default::default(),
        steps: case.steps.clone(),
    }
}
