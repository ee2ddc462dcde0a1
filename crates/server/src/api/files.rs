//! A run's files. All are downloads that a browser will not render, since captured pages hold the site's scripts.

use axum::extract::{Path, State};
use axum::http::header;
use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Asked, Operation, Shared};
use crate::problem::{Code, Problem};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct WhichPatch {
    /// From 1. By default the best one, whatever its verdict.
    attempt: Option<usize>,
}

pub fn operations() -> Vec<Operation> {
    vec![
        Operation::new("getPatch", "GET /api/runs/{run}/patch", patch)
            .about("Download a patch as a unified diff")
            .asks::<WhichPatch>()
            .gives_media(&["text/x-diff"]),
        Operation::new("getReport", "GET /api/runs/{run}/report", report)
            .about("Download the HTML report")
            .gives_media(&["text/html"]),
        Operation::new("getEvidence", "GET /api/runs/{run}/evidence/{name}", evidence)
            .about("Download a screenshot or a page's source, by its file name in the result")
            .gives_media(&["image/png", "text/plain"]),
    ]
}

async fn patch(
    State(app): Shared,
    Path(id): Path<String>,
    Asked(which): Asked<WhichPatch>,
) -> Result<Response, Problem> {
    app.detach(async move |app| {
        let run = app.run_so_far(&id)?.unwrap_or_default();
        let attempt = match which.attempt {
            Some(number) => number.checked_sub(1).and_then(|index| run.attempts.get(index)),
            None => run.best_attempt(),
        };
        let diff = attempt.map(|attempt| attempt.proposed.diff.clone()).filter(|diff| !diff.is_empty());
        let diff = diff.ok_or_else(|| Problem::new(Code::NotFound, format!("run {id} has no such patch")))?;
        Ok(download(&format!("{id}.diff"), "text/x-diff; charset=utf-8", diff.into()))
    })
    .await
}

async fn report(State(app): Shared, Path(id): Path<String>) -> Result<Response, Problem> {
    app.detach(async move |app| {
        let report = app.report(&app.finished_run(&id)?);
        Ok(download(&format!("{id}.html"), "text/html; charset=utf-8", report.into()))
    })
    .await
}

async fn evidence(State(app): Shared, Path((run, name)): Path<(String, String)>) -> Result<Response, Problem> {
    let media = match name.split_once('.').filter(|(hash, _)| hash.bytes().all(|byte| byte.is_ascii_hexdigit())) {
        Some((_, "png")) => Some("image/png"),
        Some((_, "html.txt")) => Some("text/plain; charset=utf-8"),
        _ => None,
    };
    let media = media.filter(|_| app.home().has_run(&run) && app.home().run_folder(&run).join(&name).exists());
    let media = media.ok_or_else(|| Problem::new(Code::NotFound, format!("run {run} has no evidence `{name}`")))?;
    Ok(download(&name, media, app.home().evidence(&run, &name)?))
}

/// `name` is made of ids and hashes only.
fn download(name: &str, media: &str, bytes: Vec<u8>) -> Response {
    let disposition = format!("attachment; filename=\"{name}\"");
    let headers = [
        (header::CONTENT_TYPE, media),
        (header::CONTENT_DISPOSITION, &disposition),
        (header::CONTENT_SECURITY_POLICY, "sandbox; default-src 'none'"),
    ];
    (headers, bytes).into_response()
}
