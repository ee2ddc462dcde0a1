//! All that a proposer is told.

use sitemend_core::evidence::{JourneyResult, Status};
use sitemend_core::manifest::{Manifest, SourceFile};
use sitemend_core::memory::Recalled;
use sitemend_core::outcome::{Outcome, Reason};
use sitemend_source::Site;

#[derive(Debug, Clone, Copy)]
pub struct Brief<'a> {
    pub site: &'a str,
    pub goal: Option<&'a str>,
    /// The baseline's, passing ones too, with the page after every step.
    pub journeys: &'a [JourneyResult],
    /// Text files; no secret files.
    pub sources: &'a [SourceFile],
    pub manifest: &'a Manifest,
    /// What the app printed when it was asked for its routes.
    pub route_listing: &'a str,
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
    pub(crate) fn source(&self) -> Site<'a> {
        let exchanges = self.journeys.iter().flat_map(|journey| &journey.steps).flat_map(|step| &step.exchanges);
        let missing = exchanges.filter(|sent| sent.method == "GET" && sent.status == Some(404));
        Site::new(self.sources, missing.map(|sent| sent.path_only()).collect(), self.route_listing)
    }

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
