//! Drives journeys through a real browser.
//!
//! A [`Driver`] starts browsers, and a [`Session`] runs journeys in one of them. `run` holds the steps and the waiting,
//! `page` the scripts that look at documents, and `wire` the two protocols that carry both.

mod capabilities;
mod driver;
mod error;
mod fetch;
mod find;
mod keys;
mod origins;
mod page;
mod process;
mod run;
mod session;
mod staging;
mod watch;
mod wire;

pub use driver::{BrowserOptions, Driver};
pub use error::BrowserError;
pub use fetch::{CHROME_FOR_TESTING, fetch};
pub use find::{Installed, find};
pub use origins::Origins;
pub use run::{Capture, JourneyRun, Part};
pub use session::Session;
