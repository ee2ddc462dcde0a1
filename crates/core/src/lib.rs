//! sitemend's vocabulary and every decision that needs no I/O.
//!
//! Nothing here touches files, the network, processes, the clock or randomness, so each rule can be tested as a
//! plain function.

pub mod address;
pub mod bisection;
pub mod checkpoint;
pub mod comparison;
pub mod digest;
pub mod dockerfile;
mod document;
pub mod encoding;
pub mod event;
pub mod evidence;
pub mod gate;
pub mod grade;
pub mod hypothesis;
pub mod import;
pub mod input;
pub mod journey;
pub mod language;
pub mod log;
pub mod manifest;
pub mod memory;
pub mod mission;
pub mod outcome;
pub mod patch;
mod pattern;
pub mod record;
pub mod redact;
pub mod scan;
pub mod settings;
pub mod state;
pub mod suite;
pub mod survey;
pub mod traffic;
pub mod verdict;

pub use document::yaml_value;
