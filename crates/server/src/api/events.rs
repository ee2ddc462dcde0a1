//! A run's journal as server-sent events. Each viewer reads the file for itself, so a slow one loses nothing.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::{Path, State};
use axum::http::HeaderMap;
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use sitemend_core::input::InputError;
use tokio::sync::mpsc::{self, Sender};
use tokio_stream::wrappers::ReceiverStream;

use super::{Asked, Operation, Shared};
use crate::app::App;
use crate::problem::Problem;
use crate::status::{self, RunStatus};

const POLL: Duration = Duration::from_millis(200);
const BUFFERED_EVENTS: usize = 16;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Resume {
    /// The id of the last event seen. The header `Last-Event-ID` does the same, and wins.
    after: Option<usize>,
}

pub fn operations() -> Vec<Operation> {
    vec![
        Operation::new("followRun", "GET /api/runs/{run}/events", follow)
            .about("Follow a run: its journal's events with ids from 1, and `status` events with none, until it ends")
            .asks::<Resume>()
            .gives_media(&["text/event-stream"]),
    ]
}

async fn follow(
    State(app): Shared,
    Path(run): Path<String>,
    Asked(resume): Asked<Resume>,
    headers: HeaderMap,
) -> Result<impl IntoResponse, Problem> {
    let after = match headers.get("last-event-id").filter(|id| !id.is_empty()) {
        None => resume.after.unwrap_or_default(),
        Some(id) => (id.to_str().ok().and_then(|id| id.parse().ok()))
            .ok_or_else(|| InputError::new("Last-Event-ID must be the number of an event"))?,
    };
    app.status(&run)?;
    let (viewer, events) = mpsc::channel(BUFFERED_EVENTS);
    tokio::spawn(async move {
        if let Err(problem) = relay(&app, &run, after, &viewer).await {
            let _ =
                viewer.send(Ok(Event::default().event("error").data(json!({ "error": problem }).to_string()))).await;
        }
    });
    Ok(Sse::new(ReceiverStream::new(events)).keep_alive(KeepAlive::default()))
}

async fn relay(
    app: &Arc<App>,
    run: &str,
    after: usize,
    viewer: &Sender<Result<Event, Infallible>>,
) -> Result<(), Problem> {
    let mut journal = app.home().follow(run);
    let mut told: Option<(status::State, Option<usize>)> = None;
    while !viewer.is_closed() {
        // Asked before the journal is read: once the run has ended, that reading is sure to be the last.
        let (status, entries): (RunStatus, _) =
            tokio::task::block_in_place(|| Ok::<_, Problem>((app.status(run)?, journal.read()?)))?;
        let standing = Some((status.state, app.queue.held_attempt(run)));
        let fresh = entries.into_iter().filter(|(id, _)| *id > after);
        let fresh = fresh.map(|(id, entry)| Event::default().id(id.to_string()).data(entry.to_string()));
        let news = (standing != told).then(|| Event::default().event("status").data(json!(status).to_string()));
        for event in fresh.chain(news) {
            let _ = viewer.send(Ok(event)).await;
        }
        if !status.state.is_live() {
            break;
        }
        told = standing;
        tokio::time::sleep(POLL).await;
    }
    Ok(())
}
