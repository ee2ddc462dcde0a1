//! What every proposer hands over.

use sitemend_core::event::Proposed;
use sitemend_core::patch::{Patch, Proposal};

const LEAST_LIKELY: f64 = 0.6;

#[derive(Clone)]
pub(crate) struct Offer {
    /// What the proposer said about its patch. It is recorded, and never judged.
    pub claim: Proposed,
    pub proposal: Proposal,
    /// It is meant for several failures at once, so the smaller patches for each are no rivals to it.
    pub is_bundle: bool,
}

impl Offer {
    pub fn new(proposer: &str, proposal: Proposal) -> Self {
        let mut claim = Proposed { proposer: proposer.to_owned(), ..Proposed::default() };
        if let Proposal::Edits(Patch { root_cause, explanation, confidence, .. }) = &proposal {
            (claim.root_cause, claim.explanation) = (root_cause.clone(), explanation.clone());
            claim.confidence = *confidence;
        }
        Self { claim, proposal, is_bundle: false }
    }

    /// A rule's patch for which the evidence is weak.
    pub fn is_a_guess(&self) -> bool {
        self.claim.proposer == "rules" && self.claim.confidence.is_some_and(|confidence| confidence < LEAST_LIKELY)
    }
}
