//! How much a journey notices, and journeys that would notice more.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Grade {
    pub journey: String,
    /// In the order of the journey's steps.
    pub breakages: Vec<Breakage>,
    /// Those past the limit for one journey, or that did not take effect.
    pub left_out: usize,
}

/// One way in which the site was broken on purpose.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Breakage {
    pub kind: BreakageKind,
    /// The step that meets it, from 1.
    pub step: usize,
    pub description: String,
    /// The step that failed, in words; `null` if the journey missed it.
    pub caught_by: Option<String>,
    /// For a miss.
    pub advice: Option<String>,
    /// For a miss: a step, as YAML, that would catch it.
    pub suggested_step: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum BreakageKind {
    DeadControl,
    ServerError,
    WrongPage,
    LostSubmission,
    SentTwice,
    DroppedField,
    MissingScript,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Score {
    pub caught: usize,
    pub breakages: usize,
    /// Rounded down; 0 where nothing could be broken.
    pub percent: usize,
}

impl Score {
    pub fn of(grades: &[Grade]) -> Self {
        let all = || grades.iter().flat_map(|grade| &grade.breakages);
        let (caught, breakages) = (all().filter(|breakage| breakage.caught_by.is_some()).count(), all().count());
        Self { caught, breakages, percent: (100 * caught).checked_div(breakages).unwrap_or(0) }
    }
}

/// An edge case of a mended journey.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Guard {
    pub name: String,
    pub yaml: String,
    /// Why it fails with the patch. Only those with `null` here are offered.
    pub failure: Option<String>,
    /// It fails without the patch, so it would notice this very fault coming back.
    pub catches_fault: bool,
}

/// In a run's folder: the guards that are offered, as one file of journeys.
pub const GUARDS_FILE: &str = "guards.yaml";
