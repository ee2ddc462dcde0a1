//! Patches and the gate, through their public API.

mod binary;
mod content;
mod diffs;
mod edits;
mod encodings;
mod everyday;
mod paths;
mod properties;
mod support;
