//! What a command hands back, and how that becomes output and an exit code.

use std::io::Write;
use std::process::ExitCode;

use schemars::JsonSchema;
use serde::Serialize;
use sitemend_core::input::{InputError, Location};
use sitemend_core::memory::MemoryError;
use sitemend_core::outcome::Outcome;
use sitemend_engine::Error;
use sitemend_report::{json, terminal};

#[derive(Clone, Copy)]
pub enum Exit {
    Success = 0,
    Negative = 1,
    BadInput = 2,
    Inconclusive = 3,
    Interrupted = 130,
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}

impl From<Outcome> for Exit {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            _ if outcome.is_success() => Self::Success,
            Outcome::Inconclusive => Self::Inconclusive,
            _ => Self::Negative,
        }
    }
}

/// A command's result in both forms; `--json` picks one.
pub struct Reply {
    pub json: String,
    pub text: String,
    pub exit: Exit,
}

impl Reply {
    pub fn new(document: impl Serialize, text: String) -> Self {
        Self { json: json::document(document), text, exit: Exit::Success }
    }

    /// For a command that has printed as it went.
    pub fn silent(exit: Exit) -> Self {
        Self { json: String::new(), text: String::new(), exit }
    }

    pub fn print(self, json: bool) -> Exit {
        to_stdout(if json { &self.json } else { &self.text });
        self.exit
    }
}

pub struct Failure {
    code: &'static str,
    exit: Exit,
    error: InputError,
}

/// What a command prints when it cannot do its work.
#[derive(Serialize, JsonSchema)]
pub struct ErrorResult<'a> {
    error: ErrorDetails<'a>,
}

#[derive(Serialize, JsonSchema)]
struct ErrorDetails<'a> {
    /// `bad_input`, `refused`, `rolled_back`, `altered`, `storage`, `memory` or `interrupted`.
    code: &'a str,
    message: String,
    location: Option<&'a Location>,
}

impl Failure {
    pub fn print(self, json: bool) -> Exit {
        to_stderr(&terminal::input_error(&self.error));
        if json {
            self.print_json();
        }
        self.exit
    }

    fn print_json(&self) {
        let error =
            ErrorDetails { code: self.code, message: self.error.to_string(), location: self.error.location.as_deref() };
        to_stdout(&json::document(ErrorResult { error }));
    }
}

impl From<InputError> for Failure {
    fn from(error: InputError) -> Self {
        Self { code: "bad_input", exit: Exit::BadInput, error }
    }
}

impl From<MemoryError> for Failure {
    fn from(error: MemoryError) -> Self {
        Self { code: "memory", exit: Exit::Inconclusive, error: InputError::new(error.0) }
    }
}

impl From<Error> for Failure {
    fn from(cause: Error) -> Self {
        let mut error = InputError::new(cause.to_string());
        let (code, exit) = match cause {
            Error::Input(error) => return error.into(),
            Error::Refused { help, .. } => {
                error.help = help;
                ("refused", Exit::Negative)
            }
            Error::RolledBack(_) => ("rolled_back", Exit::Negative),
            Error::Altered(_) => ("altered", Exit::Negative),
            Error::Storage { .. } => ("storage", Exit::Inconclusive),
            Error::Interrupted => ("interrupted", Exit::Interrupted),
        };
        Self { code, exit, error }
    }
}

/// clap's errors, which include `--help` and `--version`.
pub fn usage(error: &clap::Error, json: bool) -> Exit {
    let _ = error.print();
    if !error.use_stderr() {
        return Exit::Success;
    }
    if json {
        let text = error.render().to_string();
        let cause = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
        Failure::from(InputError::new(cause.split_whitespace().collect::<Vec<_>>().join(" "))).print_json();
    }
    Exit::BadInput
}

pub fn warn(message: &str) {
    to_stderr(&format!("{} {}\n", console::style("warning:").yellow().bold().for_stderr(), terminal::safe(message)));
}

// Unlike `print!`, these do not panic when the reader has gone, as `head` does.
pub fn to_stdout(text: &str) {
    let _ = std::io::stdout().write_all(text.as_bytes());
}

pub fn to_stderr(text: &str) {
    let _ = std::io::stderr().write_all(text.as_bytes());
}
