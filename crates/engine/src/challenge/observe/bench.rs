//! One side's running copy, and the ways to bring it back to an earlier state.

use std::collections::BTreeSet;

use sitemend_core::state::{Stored, Tables};
use sitemend_sandbox::{Look, Mark, Snapshot};

use super::coverage::Trace;
use crate::challenge::Case;
use crate::challenge::probe::site_copy::{SiteCopy, Version};
use crate::rig::Mishap;

pub(super) struct Bench {
    pub version: Version,
    /// The candidate with its marks, in the place of the candidate.
    marked: Option<Snapshot>,
    running: Option<Running>,
    /// Whether putting its files back puts the site back, once that has been seen.
    pub rewinds: Option<bool>,
    /// It has taken a request that left no trace in its files, so it may keep data in memory.
    pub may_remember: bool,
}

struct Running {
    copy: SiteCopy,
    /// Before any request.
    start: Mark,
    now: Mark,
    trace: Trace,
}

impl Bench {
    pub fn new(version: Version, marked: Option<Snapshot>) -> Self {
        Self { version, marked, running: None, rewinds: None, may_remember: false }
    }

    /// As it was before any request.
    pub async fn renew(&mut self, case: &Case<'_>) -> Result<(), Mishap> {
        if let Some(start) = self.running.as_ref().map(|running| running.start.clone())
            && (self.rewinds != Some(true) || self.may_remember || !self.rewind(&start).await?)
        {
            self.stop().await?;
        }
        self.copy(case).await.map(drop)
    }

    /// The next use starts another.
    pub async fn stop(&mut self) -> Result<(), Mishap> {
        self.may_remember = false;
        match self.running.take() {
            Some(running) => running.copy.ending().await.map(drop),
            None => Ok(()),
        }
    }

    pub async fn copy(&mut self, case: &Case<'_>) -> Result<&SiteCopy, Mishap> {
        let running = match self.running.take() {
            Some(running) => running,
            None => {
                let copy = match &self.marked {
                    Some(marked) => SiteCopy::of(case, marked).await?,
                    None => SiteCopy::start(case, self.version).await?,
                };
                let start = copy.instance.mark().await?;
                Running { copy, now: start.clone(), start, trace: Trace::default() }
            }
        };
        Ok(&self.running.insert(running).copy)
    }

    pub async fn has_ended(&self) -> Result<bool, Mishap> {
        let Some(running) = &self.running else { return Ok(false) };
        Ok(running.copy.ending().await?.is_some())
    }

    /// The marks that have been passed since the last call.
    pub async fn passed(&mut self) -> Result<BTreeSet<usize>, Mishap> {
        match self.running.as_mut().filter(|_| self.marked.is_some()) {
            Some(Running { copy, trace, .. }) => trace.news(&copy.instance).await,
            None => Ok(BTreeSet::new()),
        }
    }

    pub fn mark(&self) -> Mark {
        self.running.as_ref().map(|running| running.now.clone()).unwrap_or_default()
    }

    /// What has been stored since the last call.
    pub async fn changes(&mut self, look: Look) -> Result<Stored, Mishap> {
        let Some(Running { copy, now, .. }) = &mut self.running else { return Ok(Stored::default()) };
        Ok(copy.instance.stored_since(now, look).await?)
    }

    pub async fn tables(&self, mark: &Mark) -> Result<Tables, Mishap> {
        let Some(running) = &self.running else { return Ok(Tables::new()) };
        Ok(running.copy.instance.tables(mark).await?)
    }

    pub async fn rewind(&mut self, earlier: &Mark) -> Result<bool, Mishap> {
        let Some(Running { copy, now, .. }) = &mut self.running else { return Ok(false) };
        Ok(copy.instance.rewind(now, earlier).await?)
    }
}
