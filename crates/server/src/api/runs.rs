//! Listing, reading and cancelling runs.

use axum::extract::{Path, State};
use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;
use serde::Serialize;
use sitemend_report::json::RunResult;

use super::{Asked, Document, Operation, Shared};
use crate::listing::{RunFilter, RunPage};
use crate::problem::{Code, Problem};
use crate::status::RunStatus;

#[derive(Serialize, JsonSchema)]
struct RunDetails<'a> {
    #[serde(flatten)]
    status: RunStatus,
    /// The attempt, from 1, whose patch waits for approval.
    held: Option<usize>,
    /// For a queued run, how many wait before it.
    ahead: Option<usize>,
    /// What `sitemend show --json` prints, as far as the run has got. Its `outcome` is `inconclusive` until the end.
    result: Option<RunResult<'a>>,
}

pub fn operations() -> Vec<Operation> {
    vec![
        Operation::new("listRuns", "GET /api/runs", list)
            .about("List runs, queued ones and the command line's included")
            .asks::<RunFilter>()
            .gives::<RunPage>(200),
        Operation::new("getRun", "GET /api/runs/{run}", show).about("Read a run").gives::<RunDetails>(200),
        Operation::new("cancelRun", "POST /api/runs/{run}/cancel", cancel)
            .about("Cancel a run; one that has started cleans up first")
            .gives::<RunStatus>(200),
    ]
}

async fn list(State(app): Shared, Asked(filter): Asked<RunFilter>) -> Result<Document<RunPage>, Problem> {
    app.detach(async move |app| app.list(&filter)).await.map(Document)
}

async fn show(State(app): Shared, Path(id): Path<String>) -> Result<Response, Problem> {
    app.detach(async move |app| {
        let (status, run) = (app.status(&id)?, app.run_so_far(&id)?);
        let result = run.as_ref().map(|run| RunResult::new(run, &app.home().run_folder(&id)));
        Ok(Document(RunDetails { status, held: app.queue.held_attempt(&id), ahead: app.queue.ahead_of(&id), result })
            .into_response())
    })
    .await
}

async fn cancel(State(app): Shared, Path(run): Path<String>) -> Result<Document<RunStatus>, Problem> {
    let was_live = app.status(&run)?.state.is_live();
    if !was_live || !app.queue.cancel(&run) {
        let why = if was_live { "was started outside this server (stop it where it runs)" } else { "has ended" };
        return Err(Problem::new(Code::Refused, format!("run {run} {why}")));
    }
    app.status(&run).map(Document)
}
