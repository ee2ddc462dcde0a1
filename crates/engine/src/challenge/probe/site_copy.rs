//! A fresh copy of one side.

use sitemend_core::manifest::Entry;
use sitemend_judge::crawl::{Sides, Version};
use sitemend_judge::rules::PAGES_KEPT;
use sitemend_sandbox::{Gateway, Health, Instance, Snapshot};

use crate::challenge::Case;
use crate::runner::TrialError;
use crate::session::{self, HttpSession};

pub(in crate::challenge) struct SiteCopy {
    pub instance: Instance,
    pub stranger: HttpSession,
    _gateway: Gateway,
}

impl SiteCopy {
    pub async fn start(case: &Case<'_>, version: Version) -> Result<Self, TrialError> {
        Self::of(case, case.subject(version).snapshot).await
    }

    pub async fn of(case: &Case<'_>, snapshot: &Snapshot) -> Result<Self, TrialError> {
        let instance = case.runner.start(snapshot).await?;
        let gateway = instance.gateway().await?;
        let stranger = HttpSession::new(&session::client()?, gateway.url()).one_at_a_time();
        Ok(Self { instance, stranger, _gateway: gateway })
    }

    /// The baseline after a `setup` of its own, so that it makes up its own ids and times as the candidate does.
    pub async fn control(case: &Case<'_>) -> Result<Self, TrialError> {
        let mut manifest = case.baseline.version.snapshot.manifest().clone();
        manifest.0.insert(".sitemend-control".to_owned(), Entry::Folder);
        Self::of(case, &Snapshot::from_manifest(&case.runner.options.home.store, manifest)).await
    }

    pub async fn of_both(case: &Case<'_>) -> Result<Sides<Self>, TrialError> {
        let (old, new) = tokio::try_join!(Self::start(case, Version::Old), Self::start(case, Version::New))?;
        Ok(Sides { old, new })
    }

    /// Why it no longer answers, if it does not. An error if the engine has gone: a probe that went unanswered for that
    /// would look like one that found nothing.
    pub async fn ending(&self) -> Result<Option<String>, TrialError> {
        Ok(match self.instance.health().await? {
            Health::Running if self.stranger.has_given_up().await => Some("the site stopped answering".to_owned()),
            Health::Running => None,
            Health::Exited { reason } => Some(reason),
        })
    }
}

/// Once a side has crashed, the probes that follow compare nothing.
pub(super) fn outlived(case: &Case, endings: Sides<Option<String>>) {
    let stopped = |side, reason| format!("While the {side} was probed, {reason}, so later probes show nothing.");
    match (endings.old, endings.new) {
        (None, None) => {}
        (None, Some(reason)) => case.findings.doubt(PAGES_KEPT, stopped("candidate", reason)),
        (Some(reason), _) if case.edit.touches_server() => case.findings.doubt(PAGES_KEPT, stopped("baseline", reason)),
        (Some(reason), _) => case.runner.journal.warn(stopped("baseline", reason)),
    }
}
