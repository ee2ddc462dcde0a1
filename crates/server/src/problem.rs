//! Why a request or a queued run failed: the command line's error document, with an HTTP status.

use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sitemend_core::input::{InputError, Location};
use sitemend_core::memory::MemoryError;
use sitemend_engine::Error;

use crate::api::Document;

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Problem {
    pub code: Code,
    pub message: String,
    pub location: Option<Box<Location>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    BadInput,
    Unauthorized,
    Forbidden,
    NotFound,
    WrongMethod,
    Refused,
    RolledBack,
    Altered,
    TooLarge,
    Busy,
    Storage,
    Memory,
    Interrupted,
    Internal,
}

#[derive(Serialize, JsonSchema)]
pub struct ErrorResult {
    error: Problem,
}

impl Problem {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), location: None }
    }

    /// For `map_err`; `doing` follows "cannot".
    pub fn storage(doing: &str) -> impl FnOnce(std::io::Error) -> Self {
        move |cause| Self::new(Code::Storage, format!("cannot {doing}: {cause}"))
    }

    fn status(&self) -> StatusCode {
        match self.code {
            Code::BadInput => StatusCode::BAD_REQUEST,
            Code::Unauthorized => StatusCode::UNAUTHORIZED,
            Code::Forbidden => StatusCode::FORBIDDEN,
            Code::NotFound => StatusCode::NOT_FOUND,
            Code::WrongMethod => StatusCode::METHOD_NOT_ALLOWED,
            Code::Refused | Code::RolledBack | Code::Altered => StatusCode::CONFLICT,
            Code::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Code::Busy => StatusCode::TOO_MANY_REQUESTS,
            Code::Storage | Code::Internal => StatusCode::INTERNAL_SERVER_ERROR,
            Code::Memory | Code::Interrupted => StatusCode::SERVICE_UNAVAILABLE,
        }
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let hint = match self.code {
            Code::Unauthorized => Some([(header::WWW_AUTHENTICATE, "Bearer")]),
            Code::Busy => Some([(header::RETRY_AFTER, "30")]),
            _ => None,
        };
        (self.status(), hint, Document(ErrorResult { error: self })).into_response()
    }
}

impl From<InputError> for Problem {
    fn from(error: InputError) -> Self {
        Self { code: Code::BadInput, message: error.to_string(), location: error.location }
    }
}

impl From<MemoryError> for Problem {
    fn from(error: MemoryError) -> Self {
        Self::new(Code::Memory, error.0)
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let code = match error {
            Error::Input(error) => return error.into(),
            Error::Refused { message, help: Some(help) } => {
                return Self::new(Code::Refused, format!("{message} ({help})"));
            }
            Error::Refused { .. } => Code::Refused,
            Error::RolledBack(_) => Code::RolledBack,
            Error::Altered(_) => Code::Altered,
            Error::Storage { .. } => Code::Storage,
            Error::Interrupted => Code::Interrupted,
        };
        Self::new(code, error.to_string())
    }
}
