//! Queuing runs. What can be refused at once is refused before it is queued.

use std::path::PathBuf;

use axum::extract::{Path, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use sitemend_core::input::InputError;
use sitemend_core::redact::Redactor;

use super::{Document, Operation, Sent, Shared};
use crate::app::App;
use crate::problem::Problem;
use crate::status::RunStatus;
use crate::work::{Proposer, Work, parse_patch};

const LONGEST_GOAL: usize = 4000;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Order {
    #[serde(default)]
    command: Command,
    /// A folder on the server's machine, or an upload's `site`.
    site: Option<PathBuf>,
    /// In place of `site`: a fresh copy of this sample.
    sample: Option<String>,
    /// To plant in the sample.
    #[serde(default)]
    faults: Vec<String>,
    /// For `repair`: the problem in words.
    goal: Option<String>,
    /// For `repair`: scan first, and repair the findings too.
    #[serde(default)]
    scan: bool,
    /// For `repair`; by default all that are set up.
    #[serde(default)]
    proposers: Vec<Proposer>,
    /// For `verify`: a unified diff, or a JSON patch as text or as an object.
    patch: Option<Value>,
    /// Only these journeys have to be mended.
    #[serde(default)]
    targets: Vec<String>,
    /// Hold each patch for approval before it is run.
    #[serde(default)]
    hold: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Command {
    #[default]
    Repair,
    Test,
    Verify,
    Scan,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct EditedPatch {
    /// A unified diff, or a JSON patch as text or as an object.
    patch: Value,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Intended {
    /// Those of the run's reasons that tell of an intended difference.
    #[serde(default)]
    ids: Vec<String>,
}

pub fn operations() -> Vec<Operation> {
    vec![
        Operation::new("startRun", "POST /api/runs", start)
            .about("Queue a run")
            .takes::<Order>()
            .gives::<RunStatus>(202),
        Operation::new("verifyAgain", "POST /api/runs/{run}/verify", verify_again)
            .about("Queue a run that judges another patch against this run's snapshot and journeys")
            .takes::<EditedPatch>()
            .gives::<RunStatus>(202),
        Operation::new("acceptDifferences", "POST /api/runs/{run}/accept", accept)
            .about("Queue a run that judges this run's patch again, with these differences accepted")
            .takes::<Intended>()
            .gives::<RunStatus>(202),
    ]
}

async fn start(State(app): Shared, Sent(order): Sent<Order>) -> Result<Response, Problem> {
    app.detach(async move |app| {
        let work = order.work(&app.setup.options.redactor())?;
        let folder = match (&order.site, &order.sample) {
            (Some(folder), None) if order.faults.is_empty() => folder.clone(),
            (None, Some(sample)) => app.copy_sample(sample, &order.faults)?,
            _ => return Err(InputError::new("give either `site`, or `sample` with any `faults`").into()),
        };
        let queued = queue(app, &folder, work);
        if queued.is_err() && order.sample.is_some() {
            let _ = std::fs::remove_dir_all(folder);
        }
        queued
    })
    .await
}

fn queue(app: &App, folder: &std::path::Path, work: Work) -> Result<Response, Problem> {
    let site = work.site(app, folder)?;
    if let Work::Repair { proposers, .. } = &work {
        app.proposers(&site, proposers)?;
    }
    accepted(app, &app.queue.add(&site.settings.site.name, &site.folder, work)?)
}

async fn verify_again(
    State(app): Shared,
    Path(run): Path<String>,
    Sent(edited): Sent<EditedPatch>,
) -> Result<Response, Problem> {
    app.detach(async move |app| {
        let heading = app.finished_run(&run)?.heading;
        let work = Work::VerifyAgain { run, patch: patch_text(&edited.patch)? };
        accepted(app, &app.queue.add(&heading.site, heading.folder.as_ref(), work)?)
    })
    .await
}

async fn accept(
    State(app): Shared,
    Path(run): Path<String>,
    Sent(Intended { ids }): Sent<Intended>,
) -> Result<Response, Problem> {
    app.detach(async move |app| {
        let stored = app.finished_run(&run)?;
        let reasons = stored.best_attempt().map_or(&[][..], |attempt| &attempt.reasons);
        if let Some(id) =
            ids.iter().find(|id| !reasons.iter().any(|reason| reason.id == **id && reason.is_a_difference()))
        {
            return Err(InputError::new(format!("run {run} has no difference with the id `{id}`")).into());
        }
        if ids.is_empty() {
            return Err(InputError::new("choose at least one difference").into());
        }
        accepted(app, &app.queue.add(&stored.heading.site, stored.heading.folder.as_ref(), Work::Accept { run, ids })?)
    })
    .await
}

/// The answer to whatever queued `run`.
fn accepted(app: &App, run: &str) -> Result<Response, Problem> {
    Ok((StatusCode::ACCEPTED, [(header::LOCATION, format!("/api/runs/{run}"))], Document(app.status(run)?))
        .into_response())
}

impl Order {
    fn work(&self, redactor: &Redactor) -> Result<Work, InputError> {
        let goal = self.goal.as_deref().map(str::trim).filter(|goal| !goal.is_empty()).map(|goal| redactor.text(goal));
        if goal.as_ref().is_some_and(|goal| goal.chars().count() > LONGEST_GOAL) {
            return Err(InputError::new(format!("`goal` is longer than {LONGEST_GOAL} characters")));
        }
        let (repairs, verifies) = (self.command == Command::Repair, self.command == Command::Verify);
        let fields = [
            ("goal", goal.is_some(), repairs),
            ("scan", self.scan, repairs),
            ("proposers", !self.proposers.is_empty(), repairs),
            ("patch", self.patch.is_some(), verifies),
            ("targets", !self.targets.is_empty(), repairs || verifies),
            ("hold", self.hold, repairs || verifies),
        ];
        if let Some((field, ..)) = fields.iter().find(|(_, is_given, applies)| *is_given && !applies) {
            return Err(InputError::new(format!("`{field}` does not go with this `command`")));
        }
        let (targets, hold) = (self.targets.clone(), self.hold);
        Ok(match self.command {
            Command::Test => Work::Test,
            Command::Scan => Work::Scan,
            Command::Repair => Work::Repair { goal, targets, proposers: self.proposers.clone(), scan: self.scan, hold },
            Command::Verify => {
                let patch = self.patch.as_ref().ok_or_else(|| InputError::new("`verify` needs a `patch`"))?;
                Work::Verify { patch: patch_text(patch)?, targets, hold }
            }
        })
    }
}

fn patch_text(patch: &Value) -> Result<String, InputError> {
    let text = patch.as_str().map_or_else(|| patch.to_string(), str::to_owned);
    parse_patch(&text).map(|_| text)
}
