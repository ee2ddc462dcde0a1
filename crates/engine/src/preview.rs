//! A live copy of a stored run's baseline or candidate, for a person to try.

use std::net::IpAddr;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use sitemend_core::event::Event;
use sitemend_core::gate::GatedPatch;
use sitemend_core::input::InputError;
use sitemend_core::record::Run;
use sitemend_sandbox::Snapshot;
use url::Url;

use crate::error::{Error, storage};
use crate::journal::Journal;
use crate::options::Options;
use crate::proof::proof_of;
use crate::runner::{TrialError, TrialRunner};
use crate::version::{Version, candidate, gate, strictness_of};

pub struct PreviewOrder<'a> {
    /// The attempt, from 1, whose candidate is wanted; `None` is the baseline.
    pub attempt: Option<usize>,
    pub address: IpAddr,
    pub life: Duration,
    /// The copy's files go into a new folder in here.
    pub scratch: &'a Path,
}

/// Tells `ready` the copy's signed URL, and returns once its life is over or it is interrupted, and it is removed.
pub async fn preview(
    run: &Run,
    order: PreviewOrder<'_>,
    options: &Options,
    ready: impl FnOnce(Url),
) -> Result<(), Error> {
    let home = &options.home;
    let _objects = home.hold_objects()?;
    let (site, baseline) = (home.stored_site(run)?, home.snapshot(proof_of(run)?)?);
    let env = options.site_environment(&site)?;
    let scratch = std::fs::create_dir_all(order.scratch).and_then(|()| tempfile::tempdir_in(order.scratch));
    let scratch = scratch.map_err(storage("write into", order.scratch))?;
    // A preview proves nothing, so the rig's journal goes with the scratch folder.
    let redactor = options.redactor();
    let journal = Journal::create(scratch.path().join("journal"), redactor.clone(), Arc::new(|_, _| ()))?;
    journal.emit(Event::RunStarted(run.heading.clone()));
    let runner = TrialRunner::new(&site, options, &journal, &redactor, env, scratch.path());
    let candidate = order.attempt.map(|number| stored_candidate(&runner, run, number, &baseline)).transpose()?;
    let show = async {
        runner.sandbox.prepare(&baseline, &|_| ()).await?;
        if let Some((snapshot, patch)) = &candidate {
            runner.build_candidate(&baseline, snapshot, patch).await?;
        }
        let instance = runner.start(candidate.as_ref().map_or(&baseline, |(snapshot, _)| snapshot)).await?;
        let (_gateway, url) = instance.preview(order.address, order.life).await?;
        ready(url);
        tokio::time::sleep(order.life).await;
        Ok::<_, TrialError>(())
    };
    let shown = options.interrupt.run_until_cancelled(show).await;
    runner.close().await;
    shown.ok_or(Error::Interrupted)?.map_err(|error| {
        let why = match error {
            TrialError::Input(error) => error.to_string(),
            TrialError::DidNotStart { reason: why, .. } | TrialError::Broken { message: why, .. } => why,
        };
        Error::Refused { message: format!("the preview did not start: {}", redactor.text(&why)), help: None }
    })
}

/// A journal may be a stranger's, so its patch passes the gate again.
fn stored_candidate(
    runner: &TrialRunner,
    run: &Run,
    number: usize,
    baseline: &Snapshot,
) -> Result<(Snapshot, GatedPatch), Error> {
    let attempt = number.checked_sub(1).and_then(|index| run.attempts.get(index));
    let attempt = attempt.ok_or_else(|| InputError::new(format!("run {} has no attempt {number}", run.heading.run)))?;
    let not_allowed = || Error::refused(format!("attempt {number} was never allowed to run"), "its reasons tell why");
    if attempt.candidate.is_none() {
        return Err(not_allowed());
    }
    let proposal = runner.options.home.stored_patch(&attempt.proposed.changes)?;
    let gated = gate(runner, &proposal, &Version::new(baseline.clone()), strictness_of(&run.heading));
    let patch = gated.map_err(|_| not_allowed())?;
    Ok((candidate(runner, baseline, &patch)?, patch))
}
