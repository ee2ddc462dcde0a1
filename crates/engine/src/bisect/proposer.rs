//! The `history` proposer: finds what broke each failing journey, and offers to take back the least of it.

use std::collections::BTreeSet;

use sitemend_core::bisection::{Boundary, Revision, Sight};
use sitemend_core::evidence::{JourneyResult, Status};
use sitemend_core::gate::Strictness;
use sitemend_core::input::shorten;
use sitemend_core::manifest::{Entry, SYMLINK_MODE};
use sitemend_core::patch::{NewFile, Proposal};
use sitemend_propose::history::{Part, Regression};
use sitemend_sandbox::Snapshot;
use sitemend_source::compare::differences;

use super::hunt::{Fix, Found, Hunt, Quest};
use super::narrow::Narrowing;
use super::past::{Past, Point};
use super::probe::{Prober, clues, failures};
use crate::attempt::Baseline;
use crate::offer::Offer;
use crate::options::Options;
use crate::runner::{TrialError, TrialRunner};
use crate::trial::Subject;
use crate::version::gate;

/// This runs in every repair that quicker proposers could not finish, so it looks less far than `bisect`.
const MOST_REVISIONS: usize = 1024;
const MOST_FAULTS: usize = 4;
const MOST_FRUITLESS_JOURNEYS: usize = 2;

struct Fault {
    regression: Regression,
    least: Part,
    /// Which line, and how far back on it.
    line: usize,
    age: usize,
    cause: String,
}

/// Smallest first. The larger ones are for a judge who finds the smallest wanting.
pub(crate) async fn reverts(runner: &TrialRunner<'_>, baseline: &Baseline<'_>) -> Vec<Offer> {
    let today = Subject { snapshot: &baseline.version.snapshot, origins: &baseline.origins };
    let past = Past::open(runner, today.snapshot, true, MOST_REVISIONS);
    let prober = Prober::new(runner, today, &baseline.results);
    let mut hunt = Hunt { runner, past, prober, tried: Vec::new() };
    let mut faults = Vec::new();
    if let Err(error) = hunt.find_faults(baseline, &mut faults).await {
        let why: String = error.inconclusive().reasons.into_iter().map(|reason| reason.message).collect();
        runner.journal.warn(format!("the search of the history was cut short: {why}"));
    }
    let extents: [fn(&Fault) -> Part; 4] = [
        |fault| fault.least.clone(),
        |fault| fault.regression.with_likes(&fault.least),
        |fault| fault.regression.with_counterparts(&fault.regression.with_likes(&fault.least)),
        |fault| fault.regression.with_hunks(&fault.regression.with_likes(&fault.least)),
    ];
    let mut offers: Vec<Offer> = Vec::new();
    for offer in extents.into_iter().filter_map(|extent| offer(runner.options, today.snapshot, &faults, extent)) {
        if offers.iter().all(|earlier| earlier.proposal != offer.proposal) {
            offers.push(offer);
        }
    }
    // One refusal tells the user enough.
    let is_refused = |offer: &Offer| gate(runner, &offer.proposal, &baseline.version, Strictness::Repair).is_err();
    offers
        .into_iter()
        .enumerate()
        .filter(|(rank, offer)| *rank == 0 || !is_refused(offer))
        .map(|(_, offer)| offer)
        .collect()
}

fn offer(options: &Options, today: &Snapshot, faults: &[Fault], extent: fn(&Fault) -> Part) -> Option<Offer> {
    let home = &options.home;
    let revert = |snapshot, fault: &Fault| home.reverted(&snapshot, &fault.regression, &extent(fault)).ok()?;
    let mended = faults.iter().try_fold(today.clone(), revert)?;
    let files = differences(today.manifest(), mended.manifest()).into_iter().map(|difference| {
        let file = match difference.new {
            Some(Entry::File { hash, mode, .. }) => Some(NewFile { bytes: home.get(hash).ok()?, mode: *mode }),
            Some(Entry::Symlink { target }) => Some(NewFile { bytes: target.clone().into(), mode: SYMLINK_MODE }),
            _ => None,
        };
        Some((difference.path.to_owned(), file))
    });
    let files: Vec<_> = files.collect::<Option<_>>()?;
    let mut offer = Offer::new("history", Proposal::Files(Some(files).filter(|files| !files.is_empty())?));
    offer.claim.root_cause = faults.iter().map(|fault| fault.cause.as_str()).collect::<Vec<_>>().join(" ");
    offer.claim.explanation = "Take back the part of that change which broke it, and keep the rest.".to_owned();
    Some(offer)
}

impl Hunt<'_> {
    /// Each fault is looked for with the earlier ones taken back, so that one cannot hide another.
    async fn find_faults(&mut self, baseline: &Baseline<'_>, faults: &mut Vec<Fault>) -> Result<(), TrialError> {
        let mut fruitless = 0;
        for failure in failures(&baseline.results, baseline.targets) {
            while faults.len() < MOST_FAULTS && fruitless < MOST_FRUITLESS_JOURNEYS {
                let Some(fault) = self.next_fault(failure, baseline, faults, &mut fruitless).await? else { break };
                faults.push(fault);
            }
        }
        Ok(())
    }

    async fn next_fault(
        &mut self,
        failure: &JourneyResult,
        baseline: &Baseline<'_>,
        faults: &[Fault],
        fruitless: &mut usize,
    ) -> Result<Option<Fault>, TrialError> {
        let journey = failure.name.as_str();
        for (index, line) in self.past.lines.clone().iter().enumerate() {
            if line[1..].iter().all(|point| point.recorded(journey) == Some(Status::Failed)) {
                continue;
            }
            let fixes = faults.iter().map(|fault| Fix {
                regression: &fault.regression,
                part: &fault.least,
                age: if fault.line == index { fault.age } else { 0 },
            });
            let fixes: Vec<Fix> = fixes.collect();
            let spare = line.len().ilog2() as usize + 2;
            let quest = Quest { journey, line, fixes: &fixes, spare, confirms: false };
            let today = self.version(&quest, 0)?;
            if self.prober.probe(journey, &today).await?.sight == Sight::Good {
                return Ok(None);
            }
            let Found::Boundary(Boundary { bad: age, good }) = self.follow(&quest).await? else { continue };
            let (good, bad) = (self.version(&quest, good)?, self.version(&quest, age)?);
            let regression = self.runner.options.home.regression(&good, &bad)?;
            let Some(least) = self.least_allowed(failure, &regression, [&good, &bad, &today], baseline).await? else {
                break;
            };
            return Ok(Some(Fault { regression, least, line: index, age, cause: self.cause(&line[age], journey) }));
        }
        *fruitless += 1;
        Ok(None)
    }

    /// The least that mends the journey and has a place in today's files, without files that the gate refuses if it can be.
    async fn least_allowed(
        &mut self,
        failure: &JourneyResult,
        regression: &Regression,
        [good, bad, today]: [&Snapshot; 3],
        baseline: &Baseline<'_>,
    ) -> Result<Option<Part>, TrialError> {
        let (runner, journey, clues) = (self.runner, failure.name.as_str(), &clues(failure));
        let (mut refused, mut first) = (BTreeSet::new(), None);
        loop {
            let within = regression.in_files(&regression.whole(), |path| !refused.contains(path));
            let narrowing = Narrowing { runner, prober: &mut self.prober, journey, clues, regression, good, bad };
            let Some(least) = narrowing.least(within).await? else { return Ok(first) };
            let Some(files) = runner.options.home.revert(today, regression, &least).filter(|files| !files.is_empty())
            else {
                runner.journal.progress("the lines that broke it have been rewritten since");
                return Ok(first);
            };
            let is_refused = |file: &(String, Option<NewFile>)| {
                gate(runner, &Proposal::Files(vec![file.clone()]), &baseline.version, Strictness::Repair).is_err()
            };
            let known = refused.len();
            refused.extend(files.into_iter().filter(is_refused).map(|(path, _)| path));
            if refused.len() == known {
                return Ok(Some(least));
            }
            first.get_or_insert(least);
        }
    }

    fn cause(&self, point: &Point, journey: &str) -> String {
        let Revision { id, subject, .. } = self.past.describe(point);
        let change = match point {
            Point::Today => "A change since the newest commit or checkpoint".to_owned(),
            Point::Checkpoint(_) => format!("The change that led to checkpoint {id}"),
            _ => format!("Commit {} ({})", Revision::short(&id), shorten(&self.runner.redactor.text(&subject), 80)),
        };
        format!("{change} broke \"{journey}\".")
    }
}
