//! Runs one journey: each step is tried until it works or its time is up, and what happened is recorded.

mod act;
mod ask;
mod error_page;
mod expect;
mod explain;
mod fill;
mod locate;
mod record;
mod request;
mod screenshot;
mod survey;
mod wait;

use std::time::Duration;

use sitemend_core::evidence::{Failure, JourneyResult, Status, StepRecord};
use sitemend_core::journey::{Action, Journey, Step, Values};
use sitemend_core::redact::Redactor;
use sitemend_core::traffic::Traffic;
use tempfile::TempDir;
use tokio::time::{Instant, timeout};
use url::Url;

use crate::staging::Staging;
use crate::watch::{TabState, Watch};
use crate::wire::{Navigation, Setup, Wire};
use crate::{BrowserError, Origins};

/// For what the browser does by itself, with no page to hold it up.
const BROWSER_LIMIT: Duration = Duration::from_secs(30);
const ADMISSION_LIMIT: Duration = Duration::from_secs(10);

pub struct JourneyRun<'a> {
    pub journey: &'a Journey,
    /// The gateway of this run alone.
    pub base_url: &'a Url,
    /// The signed URL that a remote browser opens first, to be let through that gateway.
    pub admission: Option<&'a Url>,
    /// What that gateway has seen; empty at first.
    pub traffic: &'a Traffic,
    pub values: &'a Values,
    /// What screenshots must not show. `None` if the site is given no secret.
    pub secrets: Option<&'a Redactor>,
    /// For each step that sets none of its own.
    pub timeout: Duration,
    pub capture: Capture,
    pub origins: &'a Origins,
    /// Hide the signs by which a page can tell that it is under test.
    pub mask_automation: bool,
    /// Keep the last journey's cookies, storage and cache. Never for a journey that a verdict rests on.
    pub resumes: bool,
    pub part: Option<Part>,
}

/// The journey is a part of a longer visit, whose next steps depend on what it finds. Its page stays open until
/// [`Session::leave`](crate::Session::leave).
#[derive(Debug, Clone, Copy)]
pub struct Part {
    pub is_first: bool,
    /// The answer to any question that the page asks.
    pub accepts: bool,
}

/// When a step's record gets the page.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Capture {
    /// Only the result matters.
    Never,
    OnFailure,
    /// After every step too, with no screenshot.
    Pages,
    /// As `Pages`, with a screenshot after each step that changes the page, and after the last.
    Screenshots,
    /// For a scan: the last pages, with a survey of the very last and of each that is opened only to be looked at.
    Survey,
}

/// Why a try at a step did not succeed.
enum Stop {
    /// Nothing was done that cannot be done again.
    NotYet(Box<Failure>),
    /// The document went away, or a dialog opened, in the middle of a command.
    Interrupted,
    Failed(Box<Failure>),
    Errored(BrowserError),
}

const NEXT_STEPS: usize = 4;

type Try<T = ()> = Result<T, Stop>;

fn seeing(saw: impl Into<String>) -> Box<Failure> {
    Box::new(Failure { saw: saw.into(), ..Failure::default() })
}

pub(crate) struct Runner<'a> {
    run: JourneyRun<'a>,
    wire: &'a dyn Wire,
    watch: &'a Watch,
    staging: &'a Staging,
    origin: String,
    tab: String,
    /// The last is the step under way.
    records: Vec<StepRecord>,
    /// How many exchanges the gateway had seen when each step began.
    marks: Vec<usize>,
    /// When the page was last given input or sent somewhere.
    acted: Instant,
    /// The document, by tab and serial, that has had its time to start up.
    started: (String, u64),
    /// The last document that a step really looked at.
    examined: (String, u64),
    /// To the latest `request` step, until another action follows it.
    replies: Vec<request::Answered>,
    /// How often the step under way has given its input.
    inputs: u32,
    /// How many alerts were answered for the journey.
    alerts: usize,
    /// The same for questions, in a part of a visit.
    questions: usize,
    /// The page stopped answering, so there is no evidence to be had from it.
    frozen: bool,
    /// The step failed while the page was still busy.
    timed_out: bool,
    /// What the field held before the `fill` under way began to add to it.
    held_before: Option<String>,
    /// The browser reads a file only when its form is sent.
    uploads: Vec<TempDir>,
}

impl<'a> Runner<'a> {
    pub fn new(run: JourneyRun<'a>, wire: &'a dyn Wire, watch: &'a Watch, staging: &'a Staging) -> Self {
        Self {
            origin: run.base_url.origin().ascii_serialization(),
            run,
            wire,
            watch,
            staging,
            tab: String::new(),
            records: Vec::new(),
            marks: Vec::new(),
            acted: Instant::now(),
            started: Default::default(),
            examined: Default::default(),
            replies: Vec::new(),
            inputs: 0,
            alerts: 0,
            questions: 0,
            frozen: false,
            timed_out: false,
            held_before: None,
            uploads: Vec::new(),
        }
    }

    pub async fn run(mut self) -> JourneyResult {
        let began = Instant::now();
        let outcome = self.run_steps().await;
        if let Err(Stop::Failed(_)) = outcome {
            self.record_failed_page().await;
        }
        self.close_records();
        let (status, message, failure) = match outcome {
            Ok(()) => (Status::Passed, None, None),
            Err(Stop::Failed(failure) | Stop::NotYet(failure)) => {
                let next = self.run.journey.steps.iter().skip(self.records.len()).take(NEXT_STEPS);
                let next_steps = next.map(|step| step.action.to_string()).collect();
                let conclusive = !self.timed_out && !self.frozen;
                let failure = Failure { conclusive, next_steps, ..self.explain(*failure).await };
                let message = format!("step {}, {}: {}", self.records.len(), self.step().action, failure.saw);
                (Status::Failed, Some(message.replace(['\r', '\n'], " ")), Some(failure))
            }
            Err(Stop::Errored(error)) => (Status::Errored, Some(error.message), None),
            Err(Stop::Interrupted) => (Status::Errored, Some("the browser refused a command".to_owned()), None),
        };
        self.watch.send_modify(|state| {
            state.policy = state.policy.take().filter(|_| self.run.part.is_some());
            state.tainted |= self.frozen;
        });
        let duration_ms = began.elapsed().as_millis() as u64;
        JourneyResult {
            name: self.run.journey.name.clone(),
            status,
            message,
            duration_ms,
            steps: self.records,
            failure,
            test: None,
        }
    }

    async fn run_steps(&mut self) -> Try {
        self.tab = self.first_tab().await?;
        self.watch.send_modify(|state| {
            state.policy = Some((self.origin.clone(), self.run.origins.clone()));
            state.form_targets.clear();
        });
        if let Some(admission) = self.run.admission.filter(|_| !self.goes_on()) {
            self.be_admitted(admission).await?;
        }
        for step in &self.run.journey.steps {
            let began = Instant::now();
            self.open_record(step);
            let outcome = self.run_step(step).await;
            self.record().duration_ms = began.elapsed().as_millis() as u64;
            outcome?;
        }
        Ok(())
    }

    async fn first_tab(&self) -> Try<String> {
        if self.goes_on() {
            let open = self.watch.borrow().tabs.iter().find(|tab| !tab.closed).map(|tab| tab.id.clone());
            return open.ok_or_else(|| Stop::Errored(BrowserError::new("the browser has no tab left")));
        }
        let JourneyRun { origins, mask_automation: masked, resumes, .. } = self.run;
        let setup = Setup { origin: &self.origin, origins, masked, resumes };
        match timeout(BROWSER_LIMIT, self.wire.begin(setup)).await {
            Ok(tab) => tab.map_err(|fault| Stop::Errored(fault.into())),
            Err(_) => Err(Stop::Errored(BrowserError::new("the browser did not open a tab"))),
        }
    }

    /// It starts on the page that the last journey left.
    fn goes_on(&self) -> bool {
        self.run.part.is_some_and(|part| !part.is_first)
    }

    /// A browser that cannot reach the gateway would otherwise fail every journey, as if the site were at fault.
    async fn be_admitted(&self, admission: &Url) -> Try {
        let _ = timeout(BROWSER_LIMIT, self.wire.navigate(&self.tab, Navigation::To(admission))).await;
        let deadline = Instant::now() + ADMISSION_LIMIT;
        while Instant::now() < deadline {
            let cookies = timeout(BROWSER_LIMIT, self.wire.cookies(&self.tab, self.run.base_url)).await;
            if cookies.is_ok_and(|cookies| cookies.is_ok_and(|cookies| !cookies.is_empty()))
                && !self.tab_state().is_navigating()
            {
                return Ok(());
            }
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        Err(Stop::Errored(BrowserError::new("the remote browser cannot reach this machine; check --gateway-host")))
    }

    async fn run_step(&mut self, step: &Step) -> Try {
        (self.inputs, self.held_before) = (0, None);
        self.keep_trying(&step.action).await?;
        if !matches!(step.action, Action::Expect(_)) {
            self.acted = Instant::now();
            self.await_document().await?;
        }
        if self.later_steps().is_empty() {
            self.let_finish().await?;
        }
        self.refuse_error_page()?;
        self.record_page().await
    }

    fn step(&self) -> &'a Step {
        &self.run.journey.steps[self.records.len() - 1]
    }

    fn later_steps(&self) -> &'a [Step] {
        &self.run.journey.steps[self.records.len()..]
    }

    fn limit(&self) -> Duration {
        self.step().timeout.unwrap_or(self.run.timeout)
    }

    fn tab_state(&self) -> TabState {
        self.watch.borrow().tab(&self.tab).cloned().unwrap_or_default()
    }

    /// Without the site's own origin, whose port means nothing to the user.
    fn relative(&self, url: &str) -> String {
        url.strip_prefix(&self.origin).filter(|rest| rest.starts_with('/')).unwrap_or(url).to_owned()
    }
}
