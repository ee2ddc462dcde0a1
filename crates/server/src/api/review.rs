//! What a person does with a patch: let it run, try it, apply it, undo it or turn it down.

use std::time::Duration;

use axum::extract::{Path, State};
use axum::http::HeaderMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sitemend_core::input::InputError;
use sitemend_engine::{Approval, Written};

use super::{Document, Operation, Sent, Shared};
use crate::guard::host_name;
use crate::previews::{LONGEST_LIFE, Preview};
use crate::problem::{Code, Problem};
use crate::status::RunStatus;

const LONGEST_REASON: usize = 2000;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Answer {
    /// The run's `held`.
    attempt: usize,
    approved: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Consent {
    /// Admits a `needs_review` patch that you have read.
    #[serde(default)]
    reviewed: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Objection {
    #[serde(default)]
    reason: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct PreviewWish {
    /// The attempt, from 1, whose candidate to start. Without it, the baseline.
    attempt: Option<usize>,
    /// How long it lives: 900 by default, and at most.
    seconds: Option<u64>,
}

#[derive(Serialize, JsonSchema)]
struct PreviewList {
    previews: Vec<Preview>,
}

pub fn operations() -> Vec<Operation> {
    vec![
        Operation::new("answerHold", "POST /api/runs/{run}/approval", answer)
            .about("Let a held patch run, or skip it")
            .takes::<Answer>()
            .gives::<RunStatus>(200),
        Operation::new("applyRun", "POST /api/runs/{run}/apply", apply)
            .about("Write the run's verified patch into its site")
            .takes::<Consent>()
            .gives::<Written>(200),
        Operation::new("undoRun", "POST /api/runs/{run}/undo", undo)
            .about("Take an applied patch back")
            .gives::<Written>(200),
        Operation::new("rejectRun", "POST /api/runs/{run}/reject", reject)
            .about("Turn the run's patch down; it is then not applied, published or proposed again")
            .takes::<Objection>()
            .gives::<RunStatus>(200),
        Operation::new("reconsiderRun", "DELETE /api/runs/{run}/reject", reconsider)
            .about("Withdraw a rejection")
            .gives::<RunStatus>(200),
        Operation::new("startPreview", "POST /api/runs/{run}/previews", start_preview)
            .about("Start a live copy of the baseline or of a candidate, on another origin")
            .takes::<PreviewWish>()
            .gives::<Preview>(200),
        Operation::new("listPreviews", "GET /api/runs/{run}/previews", previews)
            .about("List the run's live copies")
            .gives::<PreviewList>(200),
        Operation::new("stopPreviews", "DELETE /api/runs/{run}/previews", stop_previews)
            .about("Stop the run's live copies")
            .gives::<PreviewList>(200),
    ]
}

async fn answer(
    State(app): Shared,
    Path(run): Path<String>,
    Sent(answer): Sent<Answer>,
) -> Result<Document<RunStatus>, Problem> {
    app.status(&run)?;
    app.queue.answer(&run, answer.attempt, answer.approved)?;
    app.status(&run).map(Document)
}

async fn apply(
    State(app): Shared,
    Path(id): Path<String>,
    Sent(consent): Sent<Consent>,
) -> Result<Document<Written>, Problem> {
    app.detach(async move |app| {
        let run = app.finished_run(&id)?;
        if app.home().is_foreign(&id) {
            let message = format!(
                "run {id} comes from an import, so its folder is a stranger's word (use `sitemend apply --site`)"
            );
            return Err(Problem::new(Code::Refused, message));
        }
        app.open_site(run.heading.folder.as_ref())?;
        let approval = Approval { reviewed: consent.reviewed, folder: None, fault: None };
        let written = sitemend_engine::apply(&run, &approval, &app.options_after(&run)).await?;
        tell_memory(app, &run).await;
        Ok(Document(written))
    })
    .await
}

async fn undo(State(app): Shared, Path(run): Path<String>) -> Result<Document<Written>, Problem> {
    app.detach(async move |app| {
        let run = app.finished_run(&run)?;
        let written = sitemend_engine::undo(app.home(), &run, None)?;
        tell_memory(app, &run).await;
        Ok(Document(written))
    })
    .await
}

/// The site is already written, and this home's own record keeps an undone fix from being replayed.
async fn tell_memory(app: &crate::app::App, run: &sitemend_core::record::Run) {
    let _ = sitemend_engine::note_standing(&*app.setup.options.memory, app.home(), run).await;
}

async fn reject(
    State(app): Shared,
    Path(run): Path<String>,
    Sent(objection): Sent<Objection>,
) -> Result<Document<RunStatus>, Problem> {
    if objection.reason.chars().count() > LONGEST_REASON {
        return Err(InputError::new(format!("`reason` is longer than {LONGEST_REASON} characters")).into());
    }
    app.detach(async move |app| {
        if app.finished_run(&run)?.best_attempt().is_none() {
            return Err(Problem::new(Code::Refused, format!("run {run} has no patch")));
        }
        if app.status(&run)?.applied {
            return Err(Problem::new(Code::Refused, format!("run {run} is applied (undo it first)")));
        }
        app.home().reject(&run, app.setup.options.redactor().text(objection.reason.trim()))?;
        tell_memory(app, &app.finished_run(&run)?).await;
        app.status(&run).map(Document)
    })
    .await
}

async fn reconsider(State(app): Shared, Path(run): Path<String>) -> Result<Document<RunStatus>, Problem> {
    app.status(&run)?;
    app.home().withdraw_rejection(&run)?;
    if let Ok(run) = app.finished_run(&run) {
        tell_memory(&app, &run).await;
    }
    app.status(&run).map(Document)
}

async fn start_preview(
    State(app): Shared,
    Path(run): Path<String>,
    headers: HeaderMap,
    Sent(wish): Sent<PreviewWish>,
) -> Result<Document<Preview>, Problem> {
    let life = wish.seconds.map_or(LONGEST_LIFE, Duration::from_secs);
    if life.is_zero() || life > LONGEST_LIFE {
        return Err(InputError::new(format!("`seconds` must be from 1 to {}", LONGEST_LIFE.as_secs())).into());
    }
    app.preview((run, wish.attempt), life, &host_name(&headers)).await.map(Document)
}

async fn previews(
    State(app): Shared,
    Path(run): Path<String>,
    headers: HeaderMap,
) -> Result<Document<PreviewList>, Problem> {
    app.status(&run)?;
    Ok(Document(PreviewList { previews: app.previews.of(&run, &host_name(&headers)) }))
}

async fn stop_previews(app: Shared, run: Path<String>, headers: HeaderMap) -> Result<Document<PreviewList>, Problem> {
    app.previews.stop(&run);
    previews(app, run, headers).await
}
