//! The cockpit. An empty shell is served to anybody; its script fetches each page's HTML with the token.

mod checkpoints;
mod diff;
mod history;
mod memory;
mod new_run;
mod parts;
mod run;
mod shell;

use std::sync::Arc;

use axum::Router;
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::get;
use include_dir::{Dir, include_dir};
use maud::Markup;

use crate::api::{Asked, Shared};
use crate::app::App;
use crate::guard::host_name;
use crate::problem::{Code, Problem};

static ASSETS: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/cockpit/assets");

/// Holds no data.
pub fn shell() -> Router<Arc<App>> {
    let page = async || Html(shell::render().into_string());
    let pages = ["/", "/new", "/runs/{run}", "/checkpoints", "/memory"];
    let router = pages.into_iter().fold(Router::new(), |router, path| router.route(path, get(page)));
    router.route("/assets/{name}", get(asset)).fallback(move || async move { (StatusCode::NOT_FOUND, page().await) })
}

/// The page at PATH is `/view/PATH`.
pub fn views() -> Router<Arc<App>> {
    let history =
        async |State(app): Shared, Asked(filter)| view(&app, async move |app| history::render(app, &filter)).await;
    let new_run =
        async |State(app): Shared, Asked(wish)| view(&app, async move |app| new_run::render(app, &wish)).await;
    let checkpoints =
        async |State(app): Shared, Asked(wish)| view(&app, async move |app| checkpoints::render(app, &wish)).await;
    let memory =
        async |State(app): Shared, Asked(wish)| view(&app, async move |app| memory::render(app, &wish).await).await;
    let run = async |State(app): Shared, Path(run): Path<String>, Asked(wish), headers: HeaderMap| {
        view(&app, async move |app| run::render(app, &run, &wish, &host_name(&headers))).await
    };
    Router::new()
        .route("/view/", get(history))
        .route("/view/new", get(new_run))
        .route("/view/runs/{run}", get(run))
        .route("/view/checkpoints", get(checkpoints))
        .route("/view/memory", get(memory))
        .route("/view/{*rest}", get(async || Problem::new(Code::NotFound, "the cockpit has no page at this address")))
}

async fn view(
    app: &Arc<App>,
    render: impl AsyncFnOnce(&Arc<App>) -> Result<Markup, Problem> + Send + 'static,
) -> Result<Html<String>, Problem> {
    app.detach(render).await.map(|page| Html(page.into_string()))
}

async fn asset(Path(name): Path<String>) -> Response {
    let media = match name.rsplit('.').next() {
        Some("js") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        _ => "image/svg+xml",
    };
    match ASSETS.get_file(&name) {
        Some(file) => ([(header::CONTENT_TYPE, media)], file.contents()).into_response(),
        None => StatusCode::NOT_FOUND.into_response(),
    }
}
