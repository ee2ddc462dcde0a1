//! Every kind of waiting: for a document, for a step to work, for a page to settle.

use std::time::Duration;

use serde_json::json;
use sitemend_core::journey::{Action, Expectation};
use tokio::time::{Instant, sleep, timeout};

use super::ask::unless_interrupted;
use super::{Runner, Stop, Try, seeing};
use crate::BrowserError;
use crate::page::Activity;
use crate::watch::{Dialog, InFlight, Phase, Purpose};

const FIRST_PAUSE: Duration = Duration::from_millis(10);
const LONGEST_PAUSE: Duration = Duration::from_millis(100);
/// How long a page with nothing pending must stay unchanged before a step gives up early.
const IDLE_PROOF: Duration = Duration::from_millis(500);
/// Timers due this soon after a page loads may be the ones that make its controls work.
const START_UP: Duration = Duration::from_secs(1);
/// Timers due this soon after an action count as part of it: a handler may submit a second later.
pub(super) const AFTERMATH: Duration = Duration::from_millis(1500);
/// A request still open after this long may be a long poll, which only a step that needs its answer waits for.
const PROMPT_ANSWER: Duration = Duration::from_secs(1);

impl Runner<'_> {
    pub(super) async fn keep_trying(&mut self, action: &Action) -> Try {
        let needs_page = !matches!(action, Action::Tab(_) | Action::Dialog { .. });
        if needs_page {
            self.await_document().await?;
        }
        let deadline = Instant::now() + self.limit();
        let mut pause = FIRST_PAUSE;
        let mut idle = None;
        let mut failure = seeing("the page kept navigating");
        let mut tries_past_deadline = 0;
        loop {
            // The look that condemns a step must begin after its time is up, however slow the machine.
            let is_last = Instant::now() >= deadline
                || idle.is_some_and(|(_, since): (_, Instant)| since.elapsed() >= IDLE_PROOF);
            match self.attempt(action).await {
                Err(Stop::NotYet(latest)) => failure = latest,
                Err(Stop::Interrupted) => idle = None,
                outcome => return outcome,
            }
            let state = self.idle_state().await?;
            idle = state.map(|state| idle.filter(|(before, _)| *before == state).unwrap_or((state, Instant::now())));
            tries_past_deadline += u32::from(Instant::now() >= deadline);
            let proven = idle.is_some_and(|(_, since)| since.elapsed() >= IDLE_PROOF);
            if is_last && (proven || tries_past_deadline > 1) {
                self.timed_out = !proven;
                return Err(Stop::Failed(failure));
            }
            sleep(pause).await;
            pause = (pause * 3 / 2).min(LONGEST_PAUSE);
            if needs_page {
                self.await_document().await?;
            }
        }
    }

    /// A fingerprint of a page that nothing can change any more; `None` if something may.
    async fn idle_state(&mut self) -> Try<Option<(u64, u64, u64)>> {
        let tab = self.tab_state();
        let requests = {
            let state = self.watch.borrow();
            let alone = state.tabs.iter().filter(|tab| !tab.closed).count() == 1;
            alone.then_some(state.requests_begun)
        };
        let answered = !self.is_fetching(|_| true)
            && self.run.traffic.read(|exchanges| exchanges.iter().all(|exchange| exchange.finished));
        let Some(requests) = requests.filter(|_| answered && !tab.is_navigating() && !tab.document.refreshes) else {
            return Ok(None);
        };
        let activity: Option<Activity> = unless_interrupted(self.ask(&self.top(), "activity", json!([])).await)?;
        Ok(activity.filter(|activity| !activity.pending).map(|activity| (tab.serial, requests, activity.changes)))
    }

    /// Waits out a navigation. This has a budget of its own, so that a slow server does not use up the step's.
    pub(super) async fn await_document(&mut self) -> Try {
        let budget = match (&self.step().action, self.step().timeout) {
            (Action::Open(_) | Action::Reload | Action::Back, Some(own)) => own,
            _ => self.limit().max(self.run.timeout) * 2,
        };
        let deadline = Instant::now() + budget;
        let mut changes = self.watch.subscribe();
        loop {
            changes.mark_unchanged();
            if self.watch.borrow().crashed {
                return Err(Stop::Errored(BrowserError::new("the browser's tab crashed")));
            }
            let tab = self.tab_state();
            if tab.closed {
                // As for a person, a pop-up that closes itself gives way to the window below.
                let below = self.watch.borrow().tabs.iter().find(|tab| !tab.closed).map(|tab| tab.id.clone());
                self.tab = below.ok_or_else(|| Stop::Failed(seeing("the page closed its own tab")))?;
                continue;
            }
            let usable = match tab.phase {
                Phase::Parsing => false,
                Phase::Parsed(at) => {
                    at.elapsed() >= PROMPT_ANSWER
                        && !self.is_fetching(|request| {
                            request.purpose == Purpose::Code && request.began.elapsed() < budget / 2
                        })
                }
                Phase::Loaded(_) | Phase::Blank => true,
            };
            match &tab.dialog {
                Some(dialog) if self.is_awaited(dialog) => return Ok(()),
                Some(dialog) => self.clear_dialog(dialog).await?,
                None if usable && !tab.is_navigating() => return Ok(()),
                None => {}
            }
            if Instant::now() >= deadline {
                self.timed_out = true;
                return Err(Stop::Failed(seeing(self.describe_stall(&tab, budget))));
            }
            let _ = timeout(LONGEST_PAUSE, changes.changed()).await;
        }
    }

    /// Whether a `dialog` step is coming for it, or an expectation is about to read it.
    fn is_awaited(&self, dialog: &Dialog) -> bool {
        let is_done = self.inputs > 0 && !matches!(self.step().action, Action::Expect(_));
        let steps = &self.run.journey.steps[self.records.len() - usize::from(!is_done)..];
        let mut coming = steps.iter().map(|step| &step.action);
        let reads_it = matches!(coming.clone().next(), Some(Action::Expect(Expectation::Text(text)))
            if super::expect::holds(&dialog.message, &self.run.values.resolve(text)));
        reads_it || matches!(coming.find(|action| !matches!(action, Action::Expect(_))), Some(Action::Dialog { .. }))
    }

    /// An alert has only one answer, and leaving is what the journey asked for. A question is the journey's to answer.
    async fn clear_dialog(&mut self, dialog: &Dialog) -> Try {
        if matches!(dialog.kind.as_str(), "alert" | "beforeunload") {
            self.alerts += 1;
            return unless_interrupted(self.answer_dialog(true, "").await).map(drop);
        }
        if let Some(part) = self.run.part {
            self.questions += 1;
            unless_interrupted(self.answer_dialog(part.accepts, &dialog.default_text).await)?;
            return self.let_react().await;
        }
        let Dialog { kind, message, .. } = dialog;
        let saw =
            format!("a {kind} dialog is open (\"{message}\"); answer it with `dialog: accept` or `dialog: dismiss`");
        Err(Stop::Failed(seeing(saw)))
    }

    fn is_fetching(&self, counts: impl Fn(&InFlight) -> bool) -> bool {
        // Chromium never reports the end of a reply that the page does not read, but the gateway knows it has passed.
        let all_delivered = self.run.traffic.read(|exchanges| exchanges.iter().all(|exchange| exchange.finished));
        let is_unread = |request: &InFlight| {
            all_delivered
                && request.purpose == Purpose::Data
                && request.words.contains(&self.origin)
                && request.answered.is_some_and(|at| at.elapsed() > LONGEST_PAUSE)
        };
        let state = self.watch.borrow();
        state.requests.values().any(|request| request.tab == self.tab && counts(request) && !is_unread(request))
    }

    /// Holds input back from a page that is still fetching its code or data, or is about to start up: it could be lost.
    pub(super) async fn await_start_up(&mut self) -> Try {
        let limit = self.limit();
        let began = Instant::now();
        let tab = self.tab_state();
        let document = (tab.id, tab.serial);
        let (Phase::Parsed(loaded) | Phase::Loaded(loaded)) = tab.phase else { return Ok(()) };
        if self.started == document && self.record().element.is_some() {
            return Ok(());
        }
        while began.elapsed() < limit / 2 {
            let timer = if self.started == document { None } else { self.ask(&self.top(), "timer", json!([])).await? };
            let fetching = self.is_fetching(|request| match request.purpose {
                Purpose::Code => request.began.elapsed() < limit / 2,
                Purpose::Data => request.began.elapsed().max(began.elapsed()) < PROMPT_ANSWER,
                Purpose::Decoration | Purpose::Stream => false,
            });
            if !fetching && !is_due_by(timer, loaded + START_UP) {
                break;
            }
            sleep(FIRST_PAUSE).await;
        }
        self.started = document;
        if self.tab_state().is_navigating() { Err(Stop::Interrupted) } else { Ok(()) }
    }

    /// Waits, for at most the step's time-out, until no request is open and no timer or animation ends within `horizon`
    /// of the last action. Requests that change nothing are given up on after `reads`.
    pub(super) async fn settle(&mut self, horizon: Duration, reads: Duration) -> Try {
        let (began, limit) = (Instant::now(), self.limit());
        loop {
            self.await_document().await?;
            if self.tab_state().dialog.is_some() {
                return Ok(());
            }
            let is_open = |request: &InFlight| {
                let patience = if request.words.starts_with("GET ") { reads } else { limit };
                request.purpose != Purpose::Stream && request.began.elapsed().max(began.elapsed()) < patience
            };
            // Requests are looked at on both sides of the timers, since each can start the other.
            let before = self.watch.borrow().requests_begun;
            if !self.is_fetching(is_open) && !self.has_work_due(horizon).await? {
                let unanswered =
                    self.run.traffic.read(|all| all.iter().any(|one| one.method != "GET" && !one.finished));
                // The browser does not report a worker's requests, but the gateway does.
                let unanswered = unanswered && began.elapsed() < PROMPT_ANSWER;
                if !unanswered && self.watch.borrow().requests_begun == before && !self.tab_state().is_navigating() {
                    return Ok(());
                }
            }
            if began.elapsed() >= limit {
                return Ok(());
            }
            sleep(FIRST_PAUSE).await;
        }
    }

    async fn has_work_due(&mut self, horizon: Duration) -> Try<bool> {
        if horizon.is_zero() {
            return Ok(false);
        }
        let activity: Option<Activity> = unless_interrupted(self.ask(&self.top(), "activity", json!([])).await)?;
        let by = self.acted + horizon;
        Ok(activity.is_none_or(|activity| is_due_by(activity.timer_ms, by) || is_due_by(activity.animation_ms, by)))
    }

    /// Lets the last step's requests finish, so that its record is complete.
    pub(super) async fn let_finish(&mut self) -> Try {
        let plain = matches!(self.step().action, Action::Expect(_))
            && matches!(self.run.capture, super::Capture::Never | super::Capture::OnFailure);
        self.settle(if plain { Duration::ZERO } else { AFTERMATH }, PROMPT_ANSWER).await
    }

    /// Brief, because a message that the next step expects may not stay long.
    pub(super) async fn settle_for_evidence(&mut self) -> Try {
        self.settle(Duration::from_millis(250), PROMPT_ANSWER).await
    }
}

fn is_due_by(in_ms: Option<f64>, by: Instant) -> bool {
    let now = Instant::now();
    let left = by.saturating_duration_since(now).as_secs_f64() - now.saturating_duration_since(by).as_secs_f64();
    in_ms.is_some_and(|in_ms| in_ms / 1000.0 <= left)
}
