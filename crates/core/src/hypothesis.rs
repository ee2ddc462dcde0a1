//! A guess at where a fault is. Proposers and people read it; no verdict does.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Hypothesis {
    pub file: String,
    /// From 1.
    pub line: usize,
    /// From 0 to 1, and comparable only within one run.
    pub score: f64,
    pub why: String,
    /// `evidence` or `model`.
    pub by: String,
}
