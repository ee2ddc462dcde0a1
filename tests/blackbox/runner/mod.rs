//! The journey runner, on the pages and journeys of tests/fixtures/runner.

mod cases;
mod language;
mod origins;
mod processes;

pub use cases::firefox;
