//! One side's running copy, and the ways to bring it back to an earlier state.

use std::collections::BTreeSet;

use sitemend_core::state::{ForeignKey, Stored, Tables};
use sitemend_core::traffic::Message;
use sitemend_judge::crawl::Version;
use sitemend_judge::journey_pair::exchanges;
use sitemend_sandbox::{Look, Mark, Snapshot};

use super::coverage::Trace;
use crate::challenge::Case;
use crate::challenge::probe::site_copy::SiteCopy;
use crate::runner::TrialError;

pub(super) struct Bench {
    pub version: Version,
    /// The candidate with its marks, in the place of the candidate.
    marked: Option<Snapshot>,
    is_control: bool,
    running: Option<Running>,
    /// Whether putting its files back puts the site back, once that has been seen.
    pub rewinds: Option<bool>,
    /// PHP starts each request with nothing but its stores. A probe that fares otherwise takes this back.
    pub is_stateless: bool,
    /// It has taken a request that left no trace in its files, so it may keep data in memory.
    pub may_remember: bool,
    /// More has happened to it than logins and refusals.
    pub is_changed: bool,
    pub starts: usize,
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
        Self {
            version,
            marked,
            is_control: false,
            running: None,
            rewinds: None,
            is_stateless: false,
            may_remember: false,
            is_changed: false,
            starts: 0,
        }
    }

    pub fn control() -> Self {
        Self { is_control: true, ..Self::new(Version::Old, None) }
    }

    /// As it was before any request.
    pub async fn renew(&mut self, case: &Case<'_>) -> Result<(), TrialError> {
        if let Some(start) = self.running.as_ref().map(|running| running.start.clone()) {
            let is_back = self.rewinds == Some(true) && !self.may_remember && self.rewind(&start).await?;
            if !is_back && (self.is_changed || self.may_remember) {
                self.stop().await?;
            }
            self.is_changed = false;
        }
        self.copy(case).await.map(drop)
    }

    /// The next use starts another.
    pub async fn stop(&mut self) -> Result<(), TrialError> {
        (self.may_remember, self.is_changed) = (false, false);
        match self.running.take() {
            Some(running) => running.copy.ending().await.map(drop),
            None => Ok(()),
        }
    }

    pub async fn copy(&mut self, case: &Case<'_>) -> Result<&SiteCopy, TrialError> {
        let running = match self.running.take() {
            Some(running) => running,
            None => {
                let copy = match &self.marked {
                    Some(marked) => SiteCopy::of(case, marked).await?,
                    None if self.is_control => SiteCopy::control(case).await?,
                    None => SiteCopy::start(case, self.version).await?,
                };
                if self.starts == 0 && is_served_by_php(case) {
                    (self.is_stateless, self.rewinds) = (true, Some(true));
                }
                self.starts += 1;
                let start = copy.instance.mark().await?;
                Running { copy, now: start.clone(), start, trace: Trace::default() }
            }
        };
        Ok(&self.running.insert(running).copy)
    }

    pub async fn has_ended(&self) -> Result<bool, TrialError> {
        let Some(running) = &self.running else { return Ok(false) };
        Ok(running.copy.ending().await?.is_some())
    }

    /// The marks that have been passed since the last call.
    pub async fn passed(&mut self) -> Result<BTreeSet<usize>, TrialError> {
        match self.running.as_mut().filter(|_| self.marked.is_some()) {
            Some(Running { copy, trace, .. }) => trace.news(&copy.instance).await,
            None => Ok(BTreeSet::new()),
        }
    }

    pub fn mark(&self) -> Mark {
        self.running.as_ref().map(|running| running.now.clone()).unwrap_or_default()
    }

    /// What has been stored since the last call.
    pub async fn changes(&mut self, look: Look) -> Result<Stored, TrialError> {
        let Some(Running { copy, now, .. }) = &mut self.running else { return Ok(Stored::default()) };
        Ok(copy.instance.stored_since(now, look).await?)
    }

    pub async fn changes_since(&mut self, earlier: Mark, look: Look) -> Result<Stored, TrialError> {
        if let Some(running) = &mut self.running {
            running.now = earlier;
        }
        self.changes(look).await
    }

    pub async fn tables(&self, mark: &Mark) -> Result<Tables, TrialError> {
        let Some(running) = &self.running else { return Ok(Tables::new()) };
        Ok(running.copy.instance.tables(mark).await?)
    }

    pub async fn foreign_keys(&self) -> Result<Vec<ForeignKey>, TrialError> {
        let Some(running) = &self.running else { return Ok(Vec::new()) };
        Ok(running.copy.instance.foreign_keys(&running.now).await?)
    }

    pub async fn rewind(&mut self, earlier: &Mark) -> Result<bool, TrialError> {
        let Some(Running { copy, now, .. }) = &mut self.running else { return Ok(false) };
        Ok(copy.instance.rewind(now, earlier).await?)
    }
}

/// PHP's own server is known by the `Host` in its replies.
fn is_served_by_php(case: &Case) -> bool {
    let says_so = |reply: &Message| {
        reply.header("host").is_some() || reply.header("x-powered-by").is_some_and(|name| name.starts_with("PHP"))
    };
    case.pairs.iter().flat_map(|pair| exchanges(pair.after)).any(|sent| says_so(&sent.response))
}
