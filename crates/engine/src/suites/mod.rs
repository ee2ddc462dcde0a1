//! `[[acceptance.suites]]`: the user's own browser tests.
//!
//! A test passes or fails by its own runner. What it did is also written down as a journey, and run by ours on fresh copies.
//! Where that ends as the test did, the journey gives the evidence and takes the challenges, as one in YAML would.

mod files;
mod launch;
mod replay;
pub(crate) mod replays;
mod results;
mod traffic;

use std::collections::HashMap;

use sitemend_core::evidence::{JourneyResult, Status};
use sitemend_core::settings::Suite;
use sitemend_sandbox::Snapshot;

pub(crate) use self::files::suite_files;
pub(crate) use self::launch::{SuiteSandboxes, run_once};
use crate::runner::{TrialError, TrialRunner};
use crate::suite::{Purpose, settle};
use crate::trial::Subject;

/// One cause often breaks a whole suite.
const MOST_REPLAYED: usize = 12;
/// Of the tests that pass on both sides.
const MOST_UNMENDED: usize = 8;

/// One result for each test. `files` holds the tests.
pub(crate) async fn run_tests(
    runner: &TrialRunner<'_>,
    suite: &Suite,
    files: &Snapshot,
    subject: Subject<'_>,
    purpose: Purpose<'_>,
) -> Result<Vec<JourneyResult>, TrialError> {
    runner.journal.progress(format!("running {}", suite.name));
    let mut results = run_once(runner, suite, files, subject).await?;
    let failed = results.iter_mut().filter(|result| result.status == Status::Failed);
    replay::explain(runner, subject, failed.take(MOST_REPLAYED).collect()).await?;
    // A replay that fails alike has been the repeat.
    let needs_repeat =
        |result: &JourneyResult| result.status == Status::Failed && !purpose.failed_on_baseline(&result.name);
    if results.iter().any(|result| needs_repeat(result) && result.replayed_as().is_none()) {
        runner.journal.progress("repeating the suite on a fresh copy");
        let again = run_once(runner, suite, files, subject).await.map_err(TrialError::after_a_start)?;
        let mut again: HashMap<String, JourneyResult> = again.into_iter().map(|own| (own.name.clone(), own)).collect();
        for failed in results.iter_mut().filter(|result| needs_repeat(result)) {
            again
                .remove(&failed.name)
                .filter(|own| own.status == Status::Passed)
                .into_iter()
                .for_each(|own| settle(failed, own));
        }
    }
    if matches!(purpose, Purpose::Candidate { .. }) {
        let passed = results.iter_mut().filter(|result| result.status == Status::Passed);
        let (mended, mut others): (Vec<_>, Vec<_>) =
            passed.partition(|result| purpose.failed_on_baseline(&result.name));
        replay::observe(runner, subject, mended.into_iter().take(MOST_REPLAYED).collect(), true).await?;
        replay::keep_the_most_varied(&mut others, MOST_UNMENDED);
        replay::observe(runner, subject, others, false).await?;
    }
    Ok(results)
}
