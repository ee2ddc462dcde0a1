//! The journey language, from YAML.

mod action;
mod advice;
mod expect;
mod keyboard;
mod locator;
mod outline;
mod request;
mod step;
mod suite;
mod values;

pub use suite::parse_suite;
