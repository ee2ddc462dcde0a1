//! A fresh copy of one side, for probes that no earlier one may have spoilt.

use sitemend_sandbox::{Gateway, Instance};

use super::Sides;
use super::visitor::{self, Visitor};
use crate::challenge::Case;
use crate::rig::Mishap;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    Old,
    New,
}

pub(super) struct SiteCopy {
    pub instance: Instance,
    pub stranger: Visitor,
    _gateway: Gateway,
}

impl SiteCopy {
    pub async fn start(case: &Case<'_>, side: Side) -> Result<Self, Mishap> {
        let subject = if side == Side::Old { case.baseline_subject() } else { case.candidate_subject() };
        let instance = case.rig.start(subject.snapshot).await?;
        let gateway = instance.gateway().await?;
        let stranger = Visitor::new(&visitor::client()?, gateway.url()).one_at_a_time();
        Ok(Self { instance, stranger, _gateway: gateway })
    }

    pub async fn of_both(case: &Case<'_>) -> Result<Sides<Self>, Mishap> {
        let (old, new) = tokio::try_join!(Self::start(case, Side::Old), Self::start(case, Side::New))?;
        Ok(Sides { old, new })
    }
}

impl<T> Sides<T> {
    pub fn of(&self, side: Side) -> &T {
        if side == Side::Old { &self.old } else { &self.new }
    }
}
