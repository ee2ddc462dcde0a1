//! A goal in the user's words, made exact enough to be reproduced.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A model wrote all of it. Only a trial says whether it is true.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Mission {
    pub summary: String,
    /// What a healthy site does.
    pub expected: String,
    /// What this one does instead.
    pub observed: String,
    /// The reproduction, as YAML.
    pub journey: String,
    /// The step of the journey that the fault breaks, as YAML. Empty means its last expectation.
    pub failing_step: String,
    /// An expectation that holds just before that step while the fault is there, as YAML. It may be empty.
    pub symptom: String,
}

/// One try at reproducing a goal.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Reproduction {
    /// `null` if the reply held none.
    pub mission: Option<Mission>,
    /// The journey failed on the baseline as the mission says, and joined the suite.
    pub reproduced: bool,
    /// How it failed, or why it does not count.
    pub message: String,
    /// What the model looked at first.
    pub tool_calls: Vec<String>,
}
