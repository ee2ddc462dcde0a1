use crate::attempt::{Baseline, Tried};
use crate::rig::Rig;
use sitemend_core::verdict::{Finding, Weight};
pub(crate) struct Case<'a> {
    tried: &'a Tried,
}
pub(crate) struct Challenged {
    pub findings: Vec<Finding>,
    pub applied: Vec<String>,
}
impl<'a> Case<'a> {
    pub fn new(_: &Rig, _: &Baseline, tried: &'a Tried) -> Self {
        Self { tried }
    }
    pub async fn challenge(self) -> Challenged {
        let findings = self
            .tried
            .patch
            .doubts()
            .iter()
            .map(|reason| Finding { weight: Weight::Doubt, reason: reason.clone() })
            .collect();
        Challenged { findings, applied: Vec::new() }
    }
}
