//! The JSON API. Each file describes its own operations.

mod events;
mod extract;
mod files;
mod library;
mod openapi;
mod review;
mod runs;
mod start;
mod uploads;

use std::sync::Arc;

use axum::extract::DefaultBodyLimit;
use axum::http::{Method, Uri};
use axum::routing::any;
use axum::{Json, Router};

pub use self::extract::{Asked, Document, Sent};
pub use self::openapi::Operation;
use crate::app::App;
use crate::problem::{Code, Problem};

pub type Shared = axum::extract::State<Arc<App>>;

fn operations() -> Vec<Operation> {
    let description = || async { Json(openapi::document(&operations())) };
    let own = Operation::new("describe", "GET /api/openapi.json", description).about("This document");
    let parts = [
        runs::operations(),
        start::operations(),
        events::operations(),
        review::operations(),
        files::operations(),
        uploads::operations(),
        library::operations(),
        crate::alerts::operations(),
        vec![own.gives_media(&["application/json"])],
    ];
    parts.into_iter().flatten().collect()
}

pub fn routes() -> Router<Arc<App>> {
    let known = operations().into_iter().fold(Router::new(), |router, each| router.route(each.path, each.route));
    let unknown = any(async |uri: Uri| {
        Problem::new(Code::NotFound, format!("there is no {} (/api/openapi.json lists what there is)", uri.path()))
    });
    known
        .method_not_allowed_fallback(async |method: Method, uri: Uri| {
            Problem::new(Code::WrongMethod, format!("{} does not take {method}", uri.path()))
        })
        .route("/api", unknown.clone())
        .route("/api/", unknown.clone())
        .route("/api/{*rest}", unknown)
        .layer(DefaultBodyLimit::max(extract::LARGEST_BODY_BYTES))
}
