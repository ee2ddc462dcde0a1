//! Every proposer's patches meet the same checks, cheap ones first: the gate, the failing journeys, a whole attempt.
//! The smallest go first, so the first to be verified wins.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::ops::ControlFlow::{self, Break, Continue};
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use sitemend_core::event::Proposed;
use sitemend_core::evidence::{JourneyResult, Status};
use sitemend_core::gate::{GatedPatch, Strictness};
use sitemend_core::outcome::Outcome;
use sitemend_core::patch::{NewFile, Proposal};
use sitemend_core::verdict::Judgement;
use sitemend_web::request::changes_state;

use crate::attempt::{Baseline, Candidate, attempt, dismiss, reject};
use crate::history::rejection::objection;
use crate::offer::Offer;
use crate::precedents::{Precedents, note_skipped};
use crate::runner::TrialRunner;
use crate::screening::{Screened, screen, turn_away};
use crate::version::{Version, candidate, gate};

/// A wrong candidate mostly waits for a step's timeout, so more can be screened at once than journeys are run.
const MOST_SCREENED_AT_ONCE: usize = 4;

/// Checked before each candidate; one that has started is judged to the end.
#[derive(Debug, Clone, Copy)]
pub struct Budget {
    pub candidates: usize,
    pub time: Duration,
    /// Patches that memory knows to have failed here are run again.
    pub retries: bool,
}

impl Default for Budget {
    fn default() -> Self {
        Self { candidates: 40, time: Duration::from_secs(30 * 60), retries: false }
    }
}

/// `Break` ends the repair, with a reason where no attempt gives one.
pub(crate) type Flow<T = ()> = ControlFlow<Option<Judgement>, T>;

/// The candidate that has got furthest without mending everything. The next fault is looked for on it.
pub(crate) struct Foothold {
    pub version: Version,
    pub results: Vec<JourneyResult>,
    pub patch: GatedPatch,
    /// False if memory spared it its trial; `results` are then the baseline's.
    pub was_tried: bool,
    root_cause: String,
}

/// A patch against the baseline that has passed the gate.
struct Entrant {
    claim: Proposed,
    patch: GatedPatch,
    /// Without the foothold that `patch` may stand on.
    offer: Offer,
}

pub(crate) struct Tournament<'a> {
    runner: &'a TrialRunner<'a>,
    baseline: &'a Baseline<'a>,
    budget: Budget,
    started: Instant,
    candidates_tried: usize,
    pub foothold: Option<Foothold>,
    pub precedents: Precedents,
    waiting: VecDeque<Entrant>,
    admitted_diffs: HashSet<String>,
    /// The favourite is usually right, and screening it would only add a trial.
    has_fresh_favourite: bool,
}

impl<'a> Tournament<'a> {
    pub fn new(
        runner: &'a TrialRunner<'a>,
        baseline: &'a Baseline<'a>,
        budget: Budget,
        precedents: Precedents,
    ) -> Self {
        Self {
            runner,
            baseline,
            budget,
            started: Instant::now(),
            candidates_tried: 0,
            foothold: None,
            precedents,
            waiting: VecDeque::new(),
            admitted_diffs: HashSet::new(),
            has_fresh_favourite: false,
        }
    }

    pub fn has_admitted(&self, proposal: &Proposal) -> bool {
        let gated = gate(self.runner, proposal, &self.baseline.version, Strictness::Repair).ok();
        gated.or_else(|| self.stacked(proposal)).is_some_and(|patch| self.admitted_diffs.contains(patch.diff()))
    }

    /// Each is tried on the baseline and on top of the foothold, where it fits.
    pub fn admit(&mut self, offers: Vec<Offer>) {
        let mut entrants = Vec::new();
        for offer in offers {
            match (
                gate(self.runner, &offer.proposal, &self.baseline.version, Strictness::Repair),
                self.on_foothold(&offer),
            ) {
                (Ok(patch), stacked) => {
                    entrants.extend([Entrant { claim: offer.claim.clone(), patch, offer }].into_iter().chain(stacked))
                }
                (Err(_), Some(stacked)) => entrants.push(stacked),
                (Err(rejection), None) => drop(reject(self.runner.journal, offer.claim, rejection)),
            }
        }
        self.line_up(entrants);
    }

    /// Offers that were made for the foothold.
    pub fn admit_next_steps(&mut self, offers: &[Offer]) {
        self.line_up(offers.iter().filter_map(|offer| self.on_foothold(offer)).collect());
    }

    fn on_foothold(&self, offer: &Offer) -> Option<Entrant> {
        let patch = self.stacked(&offer.proposal)?;
        let root_cause = format!("{} {}", self.foothold.as_ref()?.root_cause, offer.claim.root_cause);
        Some(Entrant { claim: Proposed { root_cause, ..offer.claim.clone() }, patch, offer: offer.clone() })
    }

    fn stacked(&self, proposal: &Proposal) -> Option<GatedPatch> {
        let foothold = self.foothold.as_ref()?;
        let next = gate(self.runner, proposal, &foothold.version, Strictness::Repair).ok()?;
        gate(self.runner, &combine(&foothold.patch, &next), &self.baseline.version, Strictness::Repair).ok()
    }

    /// Ahead of those that already wait. Of equal size, the proposers' own order holds.
    fn line_up(&mut self, mut entrants: Vec<Entrant>) {
        entrants.retain(|entrant| self.admitted_diffs.insert(entrant.patch.diff().to_owned()));
        entrants.retain(|entrant| !self.was_rejected(entrant) && !self.skips(entrant));
        entrants.sort_by_key(|entrant| {
            (
                !self.precedents.was_verified(&entrant.patch),
                !entrant.offer.is_bundle,
                entrant.offer.is_a_guess(),
                size(&entrant.patch),
            )
        });
        self.has_fresh_favourite |= !entrants.is_empty();
        entrants.into_iter().rev().for_each(|entrant| self.waiting.push_front(entrant));
    }

    /// It is recorded as an attempt, so that a model is told the reviewer's reason.
    fn was_rejected(&self, Entrant { claim, patch, .. }: &Entrant) -> bool {
        let Some(told) = objection(self.runner, patch) else { return false };
        let claim = Proposed { diff: patch.diff().to_owned(), ..claim.clone() };
        dismiss(
            self.runner.journal,
            claim,
            Judgement::new(Outcome::Rejected, "review.rejected", format!("It was not tried, because {told}")),
        );
        true
    }

    /// A skipped patch that mended a part can still carry others, with no trial of its own.
    fn skips(&mut self, Entrant { claim, patch, .. }: &Entrant) -> bool {
        let Some(past) = self.precedents.dead_end(patch).filter(|_| !self.budget.retries) else { return false };
        note_skipped(self.runner, claim, patch, past);
        if past.verdict == Outcome::Partial
            && self.foothold.is_none()
            && let Ok(snapshot) = candidate(self.runner, &self.baseline.version.snapshot, patch)
        {
            let (results, root_cause) = (self.baseline.results.clone(), claim.root_cause.clone());
            let (version, patch) = (Version::apart_from_suites(self.runner.site, snapshot), patch.clone());
            self.foothold = Some(Foothold { version, results, patch, was_tried: false, root_cause });
        }
        true
    }

    /// Plays until there is a new foothold (`true`) or nobody waits (`false`).
    pub async fn play(&mut self) -> Flow<bool> {
        while !self.waiting.is_empty() {
            self.check_budget()?;
            let mut has_gained = false;
            for (entrant, screened) in self.next_heat().await {
                match screened {
                    Some(screened) if !self.helps(&screened) => {
                        self.join_foothold(
                            &entrant.offer,
                            screened.iter().map(|(position, result)| (*position, result)),
                        );
                        turn_away(self.runner, self.baseline, entrant.claim, &entrant.patch, &screened)
                    }
                    _ => has_gained |= self.attempt(entrant).await?,
                }
            }
            if has_gained {
                return Continue(true);
            }
        }
        Continue(false)
    }

    pub fn check_budget(&self) -> Flow {
        let spent = match self.budget {
            Budget { candidates, .. } if self.candidates_tried >= candidates => {
                format!("The repair stopped at its limit of {candidates} candidates; --max-candidates raises it.")
            }
            Budget { time, .. } if self.started.elapsed() >= time => {
                format!("The repair stopped at its limit of {} s; --max-time raises it.", time.as_secs())
            }
            _ => return Continue(()),
        };
        Break(Some(Judgement::new(Outcome::NotFixed, "repair.budget_spent", spent)))
    }

    async fn next_heat(&mut self) -> Vec<(Entrant, Option<Screened>)> {
        let options = self.runner.options;
        let is_one_by_one = options.approver.is_some() || options.webdriver.is_some() || options.headed;
        let room = self.waiting.len().min(self.budget.candidates - self.candidates_tried);
        let size = match std::mem::take(&mut self.has_fresh_favourite) || is_one_by_one {
            true => 1,
            false => room.min(MOST_SCREENED_AT_ONCE).min(options.jobs * 2),
        };
        self.candidates_tried += size;
        let heat: Vec<Entrant> = self.waiting.drain(..size).collect();
        if size == 1 {
            return heat.into_iter().map(|entrant| (entrant, None)).collect();
        }
        self.runner.journal.progress(format!("screening {size} candidates on what failed"));
        let screened = join_all(heat.iter().map(|entrant| screen(self.runner, self.baseline, &entrant.patch))).await;
        heat.into_iter().zip(screened).collect()
    }

    /// Whether it became the foothold.
    async fn attempt(&mut self, Entrant { claim, patch, offer }: Entrant) -> Flow<bool> {
        let root_cause = claim.root_cause.clone();
        match attempt(self.runner, self.baseline, claim, Ok(patch)).await {
            (Outcome::Verified | Outcome::Inconclusive, _) => Break(None),
            (Outcome::Partial | Outcome::NotFixed, Some(Candidate { patch, snapshot, results, .. }))
                if self.gets_further(results.iter().enumerate()) =>
            {
                let version = Version::new(snapshot);
                self.foothold = Some(Foothold { version, results, patch, was_tried: true, root_cause });
                Continue(true)
            }
            (Outcome::Partial | Outcome::NotFixed, Some(tried)) => {
                self.join_foothold(&offer, tried.results.iter().enumerate());
                Continue(false)
            }
            _ => Continue(false),
        }
    }

    /// A patch that gets further than the foothold in some journey mends another fault, so the two are tried as one.
    fn join_foothold<'r>(&mut self, offer: &Offer, mut results: impl Iterator<Item = (usize, &'r JourneyResult)>) {
        let Some(foothold) = &self.foothold else { return };
        if results.any(|(at, result)| foothold.results.get(at).is_some_and(|best| reach(result) > reach(best))) {
            self.admit_next_steps(std::slice::from_ref(offer));
        }
    }

    fn helps(&self, screened: &Screened) -> bool {
        screened.iter().all(|(_, result)| result.status == Status::Passed)
            || self.gets_further(screened.iter().map(|(position, result)| (*position, result)))
    }

    /// Some journey gets further than on the best version so far, and none gets less far.
    fn gets_further<'r>(&self, results: impl Iterator<Item = (usize, &'r JourneyResult)>) -> bool {
        let best = self.foothold.as_ref().map_or(&self.baseline.results, |foothold| &foothold.results);
        let moves: Vec<_> = results.filter_map(|(at, after)| Some(reach(after).cmp(&reach(best.get(at)?)))).collect();
        moves.iter().all(|moved| moved.is_ge()) && moves.iter().any(|moved| moved.is_gt())
    }
}

/// How many steps it passed, and then how far its last submission got: not sent, misdirected, turned away, crashed, taken.
fn reach(result: &JourneyResult) -> (usize, u8) {
    let mut last_requests = result.steps.iter().rev().take(2).flat_map(|step| &step.exchanges);
    let stage = match last_requests.find(|sent| changes_state(sent)).map(|sent| sent.status) {
        _ if result.status == Status::Passed => return (result.steps.len() + 1, 0),
        None | Some(None) => 0,
        Some(Some(404 | 405)) => 1,
        Some(Some(400..500)) => 2,
        Some(Some(500..)) => 3,
        Some(Some(_)) => 4,
    };
    (result.steps.len(), stage)
}

/// In lines: changing one counts the same as adding one.
fn size(patch: &GatedPatch) -> usize {
    patch.changed_lines().div_ceil(2)
}

/// One proposal against the baseline that does what `first` and then `next` do.
fn combine(first: &GatedPatch, next: &GatedPatch) -> Proposal {
    let changes = first.changes().iter().chain(next.changes());
    let files: BTreeMap<String, Option<NewFile>> = changes
        .map(|change| (change.path.clone(), change.after.clone().map(|bytes| NewFile { bytes, mode: change.mode })))
        .collect();
    Proposal::Files(files.into_iter().collect())
}
