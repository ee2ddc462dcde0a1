//! Patches: the only thing that a proposer ever hands over.

mod json;

pub use json::{Edit, Occurrence, Patch};
