//! Reads queries and JSON bodies, and writes documents, so that every failure is the usual error document.

use axum::body::Bytes;
use axum::extract::{FromRequest, FromRequestParts, Query, Request};
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sitemend_core::patch::MAX_PATCH_BYTES;

use crate::problem::{Code, Problem};

pub const LARGEST_BODY_BYTES: usize = MAX_PATCH_BYTES;

/// A reply in the form that `--json` prints.
pub struct Document<T>(pub T);

/// A JSON body, whatever its `Content-Type` says. No body is `{}`.
pub struct Sent<T>(pub T);

/// A query. A parameter with no value, as a form sends for an empty field, is left out.
pub struct Asked<T>(pub T);

impl<T: Serialize> IntoResponse for Document<T> {
    fn into_response(self) -> Response {
        ([(header::CONTENT_TYPE, "application/json")], sitemend_report::json::document(self.0)).into_response()
    }
}

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for Sent<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, state: &S) -> Result<Self, Problem> {
        let bytes = Bytes::from_request(request, state).await.map_err(|rejection| match rejection.status() {
            StatusCode::PAYLOAD_TOO_LARGE => {
                Problem::new(Code::TooLarge, format!("the body is larger than {} MB", LARGEST_BODY_BYTES >> 20))
            }
            _ => Problem::new(Code::BadInput, rejection.body_text()),
        })?;
        let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        let parsed = axum::Json::from_bytes(if json.trim_ascii().is_empty() { b"{}" } else { json });
        parsed.map(|json| Self(json.0)).map_err(|rejection| unfit("body", &rejection.body_text()))
    }
}

impl<T: DeserializeOwned, S: Send + Sync> FromRequestParts<S> for Asked<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        let pairs = url::form_urlencoded::parse(parts.uri.query().unwrap_or_default().as_bytes());
        let filled = pairs.filter(|(_, value)| !value.trim().is_empty());
        let query = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(filled).finish();
        let uri = format!("/?{query}").parse().map_err(|_| Problem::new(Code::BadInput, "the query is too long"))?;
        Query::try_from_uri(&uri).map(|query| Self(query.0)).map_err(|rejection| unfit("query", &rejection.body_text()))
    }
}

/// axum's own opening speaks of types, which a client cannot see.
fn unfit(part: &str, rejection: &str) -> Problem {
    let cause = rejection.split_once(": ").map_or(rejection, |(_, cause)| cause);
    Problem::new(Code::BadInput, format!("the {part} cannot be used: {cause}"))
}
