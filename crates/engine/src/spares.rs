//! Copies that are started ahead of need. A start mostly waits, so it overlaps well with a trial.

use parking_lot::Mutex;
use sitemend_sandbox::{Health, Instance, SandboxKind, Snapshot};
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use crate::runner::{TrialError, TrialRunner};

/// Nothing has been asked of a spare but whether it is ready, so it is as fresh as any other copy.
#[derive(Default)]
pub(crate) struct Spares {
    ready: Mutex<Vec<(Snapshot, Instance)>>,
    /// A trial has started the last of its copies.
    pub trial_supplied: Notify,
}

impl Spares {
    fn take(&self, snapshot: &Snapshot) -> Option<Instance> {
        let mut ready = self.ready.lock();
        let position = ready.iter().position(|(own, _)| own.is(snapshot))?;
        Some(ready.remove(position).1)
    }
}

impl TrialRunner<'_> {
    /// A fresh copy, running.
    pub async fn start(&self, snapshot: &Snapshot) -> Result<Instance, TrialError> {
        let instance = match (&self.external, self.spares.take(snapshot)) {
            (Some(url), _) => sitemend_sandbox::external(url)?,
            (_, Some(spare)) if matches!(spare.health().await, Ok(Health::Running)) => spare,
            _ => self.sandbox_for(snapshot).start(snapshot).await?,
        };
        Ok(instance)
    }

    /// Starts up to `count` copies while `work` runs, once its first trial has all its own. A start that fails is
    /// passed over: whoever needs it will meet the same trouble, and report it.
    pub async fn with_spares<T>(&self, snapshot: &Snapshot, count: usize, work: impl Future<Output = T>) -> T {
        let (has_its_own, is_done) = (self.spares.trial_supplied.notified(), CancellationToken::new());
        let starting = async {
            is_done.run_until_cancelled(has_its_own).await;
            for _ in (0..count).take_while(|_| !is_done.is_cancelled() && !self.shares_data()) {
                let started = self.sandbox_for(snapshot).start(snapshot).await;
                self.spares.ready.lock().extend(started.ok().map(|instance| (snapshot.clone(), instance)));
            }
        };
        let working = async {
            let _when_done = is_done.drop_guard_ref();
            work.await
        };
        tokio::join!(Box::pin(working), Box::pin(starting)).0
    }

    pub fn drop_spares(&self, snapshot: &Snapshot) {
        self.spares.ready.lock().retain(|(own, _)| !own.is(snapshot));
    }

    /// The user has pointed the run at data that is not the copies' own.
    pub fn shares_data(&self) -> bool {
        self.external.is_some() || (self.options.sandbox == SandboxKind::Local && !self.options.writable.is_empty())
    }
}
