//! Sends one action's probes to one side, each from the state that the action began in.
//!
//! A copy goes back to that state by its files and rows, or else is replaced. Where its stores are slow to read, it is used on
//! for as long as the action still works there.

use std::time::Duration;

use sitemend_judge::crawl::Version;
use sitemend_judge::{Again, Outcome, Probe};
use sitemend_sandbox::{Look, Mark};

use super::Observer;
use super::bench::Bench;
use super::plan::Plan;
use super::visit::{Visit, Who};
use crate::runner::TrialError;

const MOST_RESTARTS: usize = 150;
/// Of those, for a site that has locked the visitor out.
const MOST_LOCKOUTS: usize = 20;
/// So few probes seldom lock a visitor out.
const FEW_PROBES: usize = 3;
/// For what a site does after it has replied, such as sending its mail.
pub(in crate::challenge) const SETTLING: Duration = Duration::from_millis(40);
const SETTLING_IN_ISOLATION: Duration = Duration::from_millis(300);

/// How the honest request fares after other probes.
#[derive(PartialEq)]
enum Repetition {
    Alike,
    /// As when an edit finds its values there already.
    OtherEffect,
    AnsweredOtherwise,
}

pub(super) struct Sender<'a, 'b> {
    pub(super) observer: &'a Observer<'a>,
    pub(super) bench: &'b mut Bench,
    /// The visitor and the stores right before the action, once somebody has been led there.
    start: Option<(Visit, Mark)>,
    /// The visitor as the probes so far have left them.
    pub(super) visit: Option<Visit>,
    /// This copy's id for each of the action's items.
    pub(super) ids: Option<Vec<Option<String>>>,
    /// The outcome of the honest request.
    pub honest: Option<Outcome>,
    /// A second honest request fares otherwise. `None` until that has been tried.
    works_once: Option<bool>,
    pub(super) is_changed: bool,
    /// Some servers end the session after a bad request, and would then refuse all the rest.
    pub(super) may_be_logged_out: bool,
    /// Requests have been sent since the stores were last read.
    pub(super) is_unread: bool,
    restarts: usize,
    lockouts: usize,
    /// The action did the same again after its files were put back. A server that holds them in memory may do so too, and
    /// is found out only when it writes what an earlier probe changed.
    seems_to_rewind: bool,
    is_isolated: bool,
}

impl<'a, 'b> Sender<'a, 'b> {
    pub fn new(observer: &'a Observer<'a>, bench: &'b mut Bench) -> Self {
        Self {
            observer,
            bench,
            start: None,
            visit: None,
            ids: None,
            honest: None,
            works_once: None,
            is_changed: false,
            may_be_logged_out: false,
            is_unread: false,
            restarts: 0,
            lockouts: 0,
            seems_to_rewind: false,
            is_isolated: false,
        }
    }

    pub fn isolated(self) -> Self {
        Self { is_isolated: true, ..self }
    }

    pub fn version(&self) -> Version {
        self.bench.version
    }

    /// Fewer outcomes than probes if the site cannot be kept working.
    pub async fn send_all(&mut self, plan: &Plan<'a>, probes: &[&Probe]) -> Result<Vec<Outcome>, TrialError> {
        let (mut outcomes, mut size) = (Vec::new(), probes.len());
        while outcomes.len() < probes.len() && self.restarts <= MOST_RESTARTS && self.lockouts <= MOST_LOCKOUTS {
            let batch = &probes[outcomes.len()..(outcomes.len() + size).min(probes.len())];
            let (mut sent, was_new) = (Vec::new(), self.start.is_none());
            for probe in batch {
                self.reset(plan).await?;
                sent.push(self.send(plan, probe).await?);
                // It may have brought the server down.
                if sent.last().is_some_and(|outcome: &Outcome| matches!(outcome.reply.first_status, 0 | 502))
                    && self.bench.has_ended().await?
                {
                    self.restart().await?;
                }
            }
            let is_throttled = sent.iter().any(|outcome| outcome.reply.first_status == 429);
            let repetition = match (is_throttled, probes.len() <= FEW_PROBES) {
                (true, _) => Repetition::AnsweredOtherwise,
                (false, true) => Repetition::Alike,
                (false, false) => self.repetition_after_reset(plan).await?,
            };
            let is_sound = repetition == Repetition::Alike;
            if !is_sound {
                let is_presumed = self.bench.is_stateless && !is_throttled && !self.bench.mark().has_a_database();
                self.restart().await?;
                if std::mem::take(&mut self.seems_to_rewind) || is_presumed {
                    self.bench.is_stateless = false;
                    (self.bench.rewinds, self.works_once) = (Some(false), None);
                } else if !is_throttled && self.works_once == Some(false) && sent.iter().any(Outcome::stores) {
                    // It worked twice, and the probes have used up a quota.
                    self.works_once = Some(true);
                } else {
                    self.lockouts += usize::from(repetition == Repetition::AnsweredOtherwise);
                    size = size.div_ceil(2);
                }
            }
            // Nothing came before a probe that was sent alone to a new copy.
            outcomes.extend(sent.into_iter().filter(|_| is_sound || (was_new && batch.len() == 1)));
        }
        Ok(outcomes)
    }

    /// From the state before the action, and with a look at the pages. Later probes are compared with this one.
    pub async fn send_honest(&mut self, plan: &Plan<'a>) -> Result<Outcome, TrialError> {
        self.start_over().await?;
        self.honest = None;
        let outcome = self.send(plan, &Probe::honest()).await?;
        // A server reads its database anew for each request, so there is nothing to learn by trying.
        if self.bench.rewinds.is_none()
            && outcome.stores()
            && self.bench.mark().differs_only_in_databases(&self.start_mark())
        {
            self.bench.rewinds = Some(true);
        }
        Ok(self.honest.insert(outcome).clone())
    }

    /// Leaves the copy as it was before the action.
    pub async fn start_over(&mut self) -> Result<(), TrialError> {
        if self.is_changed && !(self.bench.rewinds == Some(true) && !self.bench.may_remember && self.rewind().await?) {
            self.restart().await?;
        }
        Ok(())
    }

    /// The stores right before the action.
    pub fn start_mark(&self) -> Mark {
        self.start.as_ref().map(|(_, mark)| mark.clone()).unwrap_or_default()
    }

    pub async fn send(&mut self, plan: &Plan<'a>, probe: &Probe) -> Result<Outcome, TrialError> {
        if self.start.is_none() {
            let stranger = self.bench.copy(self.observer.case).await?.stranger.clone();
            let Some(visit) = plan.way(self.version()).open(&stranger, Who::Own).await else {
                return Ok(Outcome::default());
            };
            self.bench.changes(Look::Whole).await?;
            (self.start, self.visit) = (Some((visit.clone(), self.bench.mark())), Some(visit));
            (self.is_changed, self.is_unread) = (false, false);
        }
        // On a copy that is used on, text that was stored before may be refused as a duplicate.
        let nonce = if self.is_changed { plan.nonce(probe) } else { 0 };
        let first = Probe { item: probe.item, is_invalid: true, ..Probe::default() };
        let earlier = match probe.again {
            Some(Again::SameValues) => vec![nonce],
            Some(Again::OtherValues(times)) => (1..=times as u64).map(|nth| nonce.wrapping_add(nth)).collect(),
            None => Vec::new(),
        };
        for nonce in earlier {
            self.exchange(plan, &first, nonce, None).await?;
        }
        let is_honest = *probe == Probe::honest();
        let settling = if self.is_isolated {
            SETTLING_IN_ISOLATION
        } else if is_honest {
            SETTLING
        } else {
            Duration::ZERO
        };
        let is_too_slow = probe.is_invalid && !self.reads_quickly();
        let look = if is_honest || self.is_isolated { Look::Whole } else { Look::Quick };
        Box::pin(self.exchange(plan, probe, nonce, (!is_too_slow).then_some((look, settling)))).await
    }

    pub(super) fn reads_quickly(&self) -> bool {
        self.is_isolated || !self.bench.mark().is_slow_to_read()
    }

    async fn reset(&mut self, plan: &Plan<'a>) -> Result<(), TrialError> {
        if self.is_changed && self.works_once.is_none() {
            Box::pin(self.learn_how_to_reset(plan)).await?;
        }
        let is_spent = self.is_changed && self.works_once == Some(true);
        let can_rewind = self.trusts_rewinding() && self.start.is_some();
        let is_rewound = can_rewind && (is_spent || self.reads_quickly()) && self.rewind().await?;
        if is_spent && !is_rewound {
            self.restart().await?;
        }
        Ok(())
    }

    /// The honest request is sent a second time, after its files have been put back if they can be.
    async fn learn_how_to_reset(&mut self, plan: &Plan<'a>) -> Result<(), TrialError> {
        let effect = self.honest.as_ref().and_then(|honest| honest.effect.clone()).unwrap_or_default();
        // A server that holds its data in memory would add a second row beside the first.
        if self.bench.rewinds.is_none() && !effect.is_empty() && !plan.logs_in {
            let is_back = self.rewind().await?;
            let works = is_back && self.repeats(plan, true).await?;
            self.seems_to_rewind = works && !effect.adds_rows();
            self.bench.rewinds = (!self.seems_to_rewind).then_some(works);
            if is_back && !works {
                self.restart().await?;
                self.send(plan, &Probe::default()).await?;
            }
        }
        let is_quick = self.trusts_rewinding() && self.reads_quickly();
        let is_rewound = is_quick && !effect.is_empty() && self.rewind().await?;
        self.works_once = Some(is_rewound || !self.repeats(plan, false).await?);
        Ok(())
    }

    fn trusts_rewinding(&self) -> bool {
        self.bench.rewinds == Some(true) || self.seems_to_rewind
    }

    async fn repetition_after_reset(&mut self, plan: &Plan<'a>) -> Result<Repetition, TrialError> {
        self.reset(plan).await?;
        if self.start.is_none() { Ok(Repetition::Alike) } else { self.repetition(plan, self.seems_to_rewind).await }
    }

    /// The honest request fares as it first did. `exactly` asks for the very same rows to change.
    async fn repeats(&mut self, plan: &Plan<'a>, exactly: bool) -> Result<bool, TrialError> {
        Ok(self.repetition(plan, exactly).await? == Repetition::Alike)
    }

    async fn repetition(&mut self, plan: &Plan<'a>, exactly: bool) -> Result<Repetition, TrialError> {
        // No other probe has this nonce.
        let probe = Probe { again: Some(Again::OtherValues(0)), ..Probe::default() };
        let again = self.send(plan, &probe).await?;
        let Some(first) = &self.honest else { return Ok(Repetition::Alike) };
        let has_its_effect = match first.effect.as_ref().zip(again.effect.as_ref()) {
            Some((first, again)) if exactly => first.has_the_shape_of(again),
            Some((first, again)) => plan.logs_in || again.covers(first),
            None => !exactly,
        };
        // What the journey expects next may count the times.
        let (own, first) = (&again.reply, &first.reply);
        let is_answered_alike =
            own.is_like(first) || (again.stores() && !plan.logs_in && own.first_status == first.first_status);
        Ok(match (is_answered_alike, has_its_effect) {
            (true, true) => Repetition::Alike,
            (true, false) => Repetition::OtherEffect,
            (false, _) => Repetition::AnsweredOtherwise,
        })
    }

    async fn rewind(&mut self) -> Result<bool, TrialError> {
        let Some((visit, mark)) = self.start.clone() else { return Ok(false) };
        let is_done = self.bench.rewind(&mark).await?;
        if is_done {
            (self.visit, self.is_unread) = (Some(visit), false);
            self.is_changed &= self.bench.may_remember;
        }
        Ok(is_done && !self.is_changed)
    }

    async fn restart(&mut self) -> Result<(), TrialError> {
        self.restarts += 1;
        (self.is_changed, self.may_be_logged_out) = (false, false);
        (self.start, self.visit, self.ids) = (None, None, None);
        self.bench.stop().await
    }
}
