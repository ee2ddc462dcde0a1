//! The user's own browser suite: what its runner reports, and the journey that each test turned out to take.

mod selector;
#[cfg(test)]
mod tests;
mod transcript;

use std::collections::HashMap;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

pub use self::transcript::{Calls, Transcript};
use crate::journey::Journey;
use crate::traffic::Exchange;

#[derive(Debug, Clone, PartialEq)]
pub struct SuiteTest {
    pub suite: String,
    /// Relative to the site; empty if the runner does not say.
    pub file: String,
    /// What it did, as far as a journey can say that. It has no steps unless Playwright ran it.
    pub journey: Journey,
    /// The expectations among those steps, in words, with any that a replay had to do without.
    pub checks: Vec<String>,
    /// That journey was run, and ended as the test did. The result's steps are then that run's.
    pub is_replayed: bool,
    /// Of its whole suite, without assets.
    pub traffic: Arc<[Exchange]>,
}

/// What the adapters in the runner's processes write, an event a line.
#[derive(Default)]
pub struct Log {
    pub tests: Vec<Test>,
    pub calls: Calls,
    pub warnings: Vec<String>,
    /// Outside any test, such as a file that does not load.
    pub errors: Vec<String>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Test {
    pub id: String,
    pub name: String,
    pub file: String,
    /// `None` for one that passed.
    pub failure: Option<String>,
    /// The file and the line at which it failed.
    pub failed_at: Option<(String, usize)>,
    pub duration_ms: f64,
}

/// One message of Playwright's protocol, with its reply.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
struct Call {
    worker: String,
    /// It rises in the order in which the worker made its calls.
    id: u64,
    #[serde(skip)]
    test: String,
    context: String,
    /// The frame, or the other object, that was called.
    object: String,
    method: String,
    params: Value,
    result: Value,
    failed: bool,
    file: String,
    line: usize,
}

#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
enum Event {
    /// The worker's further calls are this test's.
    Begin {
        worker: String,
        test: String,
    },
    Call(Box<Call>),
    Test(Test),
    Warning {
        message: String,
    },
    Error {
        message: String,
    },
}

impl Log {
    /// A runner that was stopped may leave half a line.
    pub fn parse(text: &str) -> Self {
        let (mut log, mut calls, mut running) = (Self::default(), Vec::new(), HashMap::new());
        for event in text.lines().filter_map(|line| serde_json::from_str(line).ok()) {
            match event {
                Event::Begin { worker, test } => drop(running.insert(worker, test)),
                Event::Call(call) => {
                    calls.push(Call { test: running.get(&call.worker).cloned().unwrap_or_default(), ..*call })
                }
                Event::Test(test) => log.tests.push(test),
                Event::Warning { message } if log.warnings.contains(&message) => {}
                Event::Warning { message } => log.warnings.push(message),
                Event::Error { message } => log.errors.push(message),
            }
        }
        Self { calls: Calls::new(calls), ..log }
    }
}
