//! All that a proposer is told.

use sitemend_core::evidence::{JourneyResult, Status};
use sitemend_core::manifest::{Manifest, SourceFile};
use sitemend_core::memory::Recalled;
use sitemend_core::outcome::{Outcome, Reason};

#[derive(Debug, Clone, Copy)]
pub struct Brief<'a> {
    pub site: &'a str,
    pub goal: Option<&'a str>,
    /// The baseline's, passing ones too, with the page after every step.
    pub journeys: &'a [JourneyResult],
    /// Text files; no secret files.
    pub sources: &'a [SourceFile],
    pub manifest: &'a Manifest,
    /// Other sites' too, for carrying fixes over.
    pub advice: &'a [Recalled],
    pub feedback: &'a [Feedback],
}

/// One of this run's earlier attempts.
#[derive(Debug, Clone, PartialEq)]
pub struct Feedback {
    /// Empty when the reply held no usable patch.
    pub diff: String,
    pub verdict: Outcome,
    pub reasons: Vec<Reason>,
}

impl<'a> Brief<'a> {
    /// The advice that a model or a program may be shown.
    pub(crate) fn own_advice(&self) -> impl Iterator<Item = &'a Recalled> + use<'a> {
        self.advice.iter().filter(|recalled| recalled.is_own)
    }

    pub(crate) fn failed(&self) -> impl Iterator<Item = &'a JourneyResult> + use<'a> {
        self.journeys.iter().filter(|journey| journey.status == Status::Failed)
    }

    pub(crate) fn passed(&self) -> impl Iterator<Item = &'a JourneyResult> + use<'a> {
        self.journeys.iter().filter(|journey| journey.status == Status::Passed)
    }
}
