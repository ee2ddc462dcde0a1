//! Binds a verdict to what it was reached on, and reaches it again from the run's own stored files.

use std::collections::BTreeMap;

use sitemend_core::digest::digest;
use sitemend_core::event::{Proof, StoredChange};
use sitemend_core::patch::{NewFile, Proposal};
use sitemend_core::record::Run;
use sitemend_sandbox::Snapshot;

use crate::error::Error;
use crate::home::Home;
use crate::options::{Options, Selection};
use crate::run::{Origin, Task, run_from};
use crate::runner::TrialRunner;
use crate::site::Site;
use crate::verify::Verify;

/// Stores everything that the hashes name.
pub(crate) fn proof(runner: &TrialRunner, baseline: &Snapshot, best_attempt: Option<usize>) -> Result<Proof, Error> {
    let home = &runner.options.home;
    let journeys = runner.site.journey_files.iter().map(|(path, bytes)| Ok((path.clone(), home.put(bytes)?)));
    let accepted = runner.journal.read(|run| {
        let accepted = best_attempt.into_iter().flat_map(|index| &run.attempts[index].comparison.accepted);
        accepted.map(|reason| reason.id.clone()).collect()
    });
    let earlier_version = runner.journal.read(|run| run.attempts[best_attempt?].comparison.earlier_version.clone());
    let (patch, sandbox) = runner.journal.read(|run| {
        let changes = best_attempt.map(|index| &run.attempts[index].proposed.changes);
        (changes.filter(|changes| !changes.is_empty()).map(|changes| patch_hash(changes)), run.heading.sandbox.clone())
    });
    Ok(Proof {
        source: home.put_manifest(baseline)?,
        patch,
        policy: home.put(&runner.site.settings_bytes)?,
        journeys: journeys.collect::<Result<_, Error>>()?,
        image: runner.sandbox.image_id(),
        browser: runner.browser_version.get().cloned(),
        sandbox,
        accepted,
        earlier_version,
        version: env!("CARGO_PKG_VERSION").to_owned(),
    })
}

fn patch_hash(changes: &[StoredChange]) -> String {
    digest(serde_json::to_vec(changes).expect("changes are plain data"))
}

pub(crate) fn proof_of(run: &Run) -> Result<&Proof, Error> {
    run.proof().ok_or_else(|| {
        Error::refused(format!("run {} did not get far enough to prove anything", run.heading.run), "run it again")
    })
}

impl Home {
    pub fn snapshot(&self, proof: &Proof) -> Result<Snapshot, Error> {
        self.stored_snapshot(&proof.source)
    }

    pub(crate) fn stored_snapshot(&self, hash: &str) -> Result<Snapshot, Error> {
        let manifest = serde_json::from_slice(&self.get(hash)?);
        let manifest =
            manifest.map_err(|cause| Error::Altered(format!("the run's snapshot does not parse: {cause}")))?;
        Ok(Snapshot::from_manifest(&self.store, manifest))
    }

    /// The settings and journeys that a run was judged by.
    pub(crate) fn stored_site(&self, run: &Run) -> Result<Site, Error> {
        let proof = proof_of(run)?;
        if proof.sandbox == "none" {
            return Err(Error::refused(
                "that run tested a site that was already up, so it has no snapshot",
                "use `test --url`",
            ));
        }
        let files = proof.journeys.iter().map(|(path, hash)| Ok((path.clone(), self.get(hash)?)));
        let files: BTreeMap<String, Vec<u8>> = files.collect::<Result<_, Error>>()?;
        let site = Site::restore(run.heading.folder.clone().into(), self.get(&proof.policy)?, &files)?;
        Ok(Site {
            is_foreign: self.is_foreign(&run.heading.run),
            earlier_version: proof.earlier_version.clone(),
            ..site
        })
    }

    pub(crate) fn stored_patch(&self, changes: &[StoredChange]) -> Result<Proposal, Error> {
        let file = |change: &StoredChange| {
            let bytes = change.after.as_deref().map(|hash| self.get(hash)).transpose()?;
            Ok((change.file.clone(), bytes.map(|bytes| NewFile { bytes, mode: change.mode })))
        };
        Ok(Proposal::Files(changes.iter().map(file).collect::<Result<_, Error>>()?))
    }

    /// The names of a run's screenshots, page sources and recordings.
    pub(crate) fn evidence_names(run: &Run) -> impl Iterator<Item = &String> {
        let candidates = run.attempts.iter().filter_map(|attempt| attempt.candidate.as_ref());
        let journeys = candidates.chain([&run.baseline]).flat_map(|trial| &trial.journeys);
        let pages =
            journeys.flat_map(|journey| journey.screenshots.iter().map(|(_, name)| name).chain(&journey.page_source));
        let differences = run.attempts.iter().flat_map(|attempt| &attempt.comparison.differences);
        let pages = pages.chain(differences.flat_map(|difference| difference.screenshots.iter().flatten()));
        pages.chain(run.attempts.iter().flat_map(|attempt| &attempt.recordings))
    }

    /// The hashes of every stored file that a run rests on.
    pub(crate) fn objects_of(&self, run: &Run) -> Result<Vec<String>, Error> {
        let proof = proof_of(run)?;
        let snapshot = self.snapshot(proof)?;
        let files = snapshot.manifest().file_hashes();
        let changes = run.attempts.iter().flat_map(|attempt| &attempt.proposed.changes);
        let changed = changes.flat_map(|change| change.before.iter().chain(&change.after));
        let changed = changed.chain(proof.earlier_version.iter().flat_map(|version| version.files.values()));
        Ok(files.chain(changed).chain(proof.journeys.values()).chain([&proof.source, &proof.policy]).cloned().collect())
    }
}

/// Judges a stored run's best patch afresh, as a new run. The site's folder is not read. What was accepted stays so, beside
/// `accept`, unless the run is a stranger's.
pub async fn recheck(run: &Run, accept: &[String], options: &Options) -> Result<Run, Error> {
    if run.heading.command == "scan" {
        return Err(Error::refused("that run is a scan, so it has no journeys to run again", "use `scan`"));
    }
    let home = &options.home;
    let proof = proof_of(run)?;
    let site = home.stored_site(run)?;
    Home::evidence_names(run).try_for_each(|name| home.evidence(&run.heading.run, name).map(drop))?;
    home.objects_of(run)?.iter().try_for_each(|hash| home.get(hash).map(drop))?;

    let task = match run.best_attempt().map(|attempt| &attempt.proposed.changes) {
        Some(changes) if changes.is_empty() => {
            return Err(Error::refused("that run has no patch that passed the gate", "`sitemend show` tells why"));
        }
        Some(changes) => {
            let proposal = home.stored_patch(changes)?;
            let accept = proof.accepted.iter().filter(|_| !site.is_foreign).chain(accept).cloned().collect();
            Task::Verify(Verify {
                proposal,
                trusted: run.heading.trusted,
                targets: run.heading.targets.clone(),
                accept,
            })
        }
        None if !accept.is_empty() => return Err(Error::refused("that run has no patch", "leave --accept out")),
        None => {
            let suites =
                site.settings.acceptance.suites.iter().filter(|_| !run.heading.is_selection).map(|suite| &suite.name);
            let names = run.baseline.results().map(|result| &result.name).chain(suites).cloned().collect();
            Task::Test { selection: Selection { names, ..Selection::default() }, allow_flaky: false, url: None }
        }
    };
    run_from(Origin::of(run, home.snapshot(proof)?), site, task, options).await
}

/// Judges another patch against a stored run's snapshot and journeys, as a new run. It is never trusted.
pub async fn verify_again(run: &Run, proposal: Proposal, options: &Options) -> Result<Run, Error> {
    let site = options.home.stored_site(run)?;
    let origin = Origin::of(run, options.home.snapshot(proof_of(run)?)?);
    run_from(origin, site, Task::Verify(Verify::untrusted(proposal, run.heading.targets.clone())), options).await
}
