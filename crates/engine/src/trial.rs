//! The one trial that serves baseline, candidate and challenges: a fresh copy and a new port for every journey, so
//! that no result depends on which journeys run, or in what order.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use futures_util::future::join_all;
use sitemend_browser::{Capture, JourneyRun, Origins, Part, Session};
use sitemend_core::evidence::{JourneyResult, Status};
use sitemend_core::journey::Journey;
use sitemend_core::traffic::Exchange;
use sitemend_sandbox::{Gateway, Health, Instance, Snapshot, Tampering};
use tokio::sync::{Mutex, mpsc};
use url::Url;

use crate::runner::{TrialError, TrialRunner};

/// Longer than any journey. The gateway closes with its journey in any case.
const ADMISSION_LIFE: Duration = Duration::from_secs(3600);

pub(crate) type TamperingRule = Arc<dyn Fn(&Exchange) -> Option<Tampering> + Send + Sync>;

/// One journey of a trial, and how to run it.
#[derive(Clone)]
pub(crate) struct JourneyJob<'a> {
    pub journey: &'a Journey,
    pub capture: Capture,
    pub mask_automation: bool,
    pub tampering: Option<TamperingRule>,
    pub part: Option<Part>,
}

impl<'a> JourneyJob<'a> {
    pub fn new(journey: &'a Journey, capture: Capture) -> Self {
        Self { journey, capture, mask_automation: false, tampering: None, part: None }
    }
}

/// A version of the site, and where its pages may reach.
#[derive(Clone, Copy)]
pub(crate) struct Subject<'a> {
    pub snapshot: &'a Snapshot,
    pub origins: &'a Origins,
}

/// How a browser reaches a copy.
pub(crate) struct Entrance {
    pub gateway: Gateway,
    /// The signed URL that a remote browser must open first.
    pub admission: Option<Url>,
    /// The browser's last journey came through it too, and this one goes on from there.
    pub resumes: bool,
}

/// Sees each result as it arrives, with its job's index, and may strip what need not be kept.
pub(crate) type Watcher<'a> = &'a (dyn Fn(usize, &mut JourneyResult) + Sync);

impl TrialRunner<'_> {
    /// Results come back in the jobs' order.
    pub async fn trial(
        &self,
        subject: Subject<'_>,
        journey_jobs: &[JourneyJob<'_>],
        jobs: usize,
        watcher: Watcher<'_>,
    ) -> Result<Vec<JourneyResult>, TrialError> {
        let mut results = Vec::new();
        if !self.shares_data() && journey_jobs.len() > 1 {
            results = self.side_by_side(subject, journey_jobs, jobs, watcher).await?;
        }
        // A site that holds something of which there is only one, such as a second port, starts only alone.
        for (index, job) in journey_jobs.iter().enumerate().skip(results.len()) {
            let (instance, session) = tokio::join!(self.start(subject.snapshot), self.session());
            if index + 1 == journey_jobs.len() {
                self.spares.trial_supplied.notify_waiters();
            }
            let mut session = session?;
            let ran = async { self.run_once(&mut session, instance?, subject, job).await }.await;
            self.give_back(session).await;
            let mut result = ran.map_err(|error| if index > 0 { error.after_a_start() } else { error })?;
            watcher(index, &mut result);
            results.push(result);
        }
        Ok(results)
    }

    /// Copies are started while earlier journeys run. The results end early if one did not start.
    async fn side_by_side(
        &self,
        subject: Subject<'_>,
        journey_jobs: &[JourneyJob<'_>],
        jobs: usize,
        watcher: Watcher<'_>,
    ) -> Result<Vec<JourneyResult>, TrialError> {
        let jobs = jobs.min(journey_jobs.len());
        let (supply, copies) = mpsc::channel(jobs);
        let (ordered, next, copies) = (AtomicUsize::new(0), AtomicUsize::new(0), Mutex::new(copies));
        let starters = join_all(std::iter::repeat_n(supply, jobs).map(|supply| async {
            let supply = supply;
            while let Some(place) = supply.reserve().await.ok().filter(|_| claim(journey_jobs, &ordered).is_some()) {
                let started = self.start(subject.snapshot).await;
                place.send(started.inspect_err(|_| ordered.store(journey_jobs.len(), Ordering::Relaxed))?);
            }
            Ok::<(), TrialError>(())
        }));
        let starters = async {
            let started = starters.await;
            self.spares.trial_supplied.notify_waiters();
            started
        };
        let workers = join_all((0..jobs).map(|_| async {
            let mut session = self.session().await?;
            let mut results = Vec::new();
            let worked = async {
                // The lock goes before the journey runs.
                while let Some(instance) = async { copies.lock().await.recv().await }.await {
                    let (index, job) =
                        claim(journey_jobs, &next).expect("no more copies are started than there are jobs");
                    let mut result = self.run_once(&mut session, instance, subject, job).await?;
                    watcher(index, &mut result);
                    results.push((index, result));
                }
                Ok::<(), TrialError>(())
            }
            .await;
            self.give_back(session).await;
            worked.map(|()| results)
        }));
        let workers = async {
            let worked = workers.await;
            // Or the starters would wait for workers that have given up.
            copies.lock().await.close();
            worked
        };
        let (started, worked) = tokio::join!(starters, workers);
        let mut results: Vec<_> = worked.into_iter().collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect();
        match started.into_iter().find_map(Result::err) {
            Some(TrialError::DidNotStart { .. }) if !results.is_empty() => {}
            Some(error) => return Err(error),
            None => {}
        }
        results.sort_by_key(|(index, _)| *index);
        Ok(results.into_iter().map(|(_, result)| result).collect())
    }

    /// No other journey ever sees this copy.
    async fn run_once(
        &self,
        session: &mut Session,
        instance: Instance,
        subject: Subject<'_>,
        job: &JourneyJob<'_>,
    ) -> Result<JourneyResult, TrialError> {
        let result = self.run_job(session, &instance, subject, job).await;
        instance.stop_and_wait().await;
        result
    }

    /// One journey on a copy of its own. A journey that errors is an error.
    pub async fn run_alone(&self, subject: Subject<'_>, job: JourneyJob<'_>) -> Result<JourneyResult, TrialError> {
        unless_errored(self.trial(subject, &[job], 1, &|_, _| {}).await?.pop().expect("a job has a result"))
    }

    pub async fn entrance(&self, instance: &Instance) -> Result<Entrance, TrialError> {
        let (gateway, admission) = match self.options.gateway_host {
            Some(_) => instance.remote_gateway(ADMISSION_LIFE).await.map(|(gateway, url)| (gateway, Some(url)))?,
            None => (instance.gateway().await?, None),
        };
        Ok(Entrance { gateway, admission, resumes: false })
    }

    pub async fn run_job(
        &self,
        session: &mut Session,
        instance: &Instance,
        subject: Subject<'_>,
        job: &JourneyJob<'_>,
    ) -> Result<JourneyResult, TrialError> {
        // A gateway of its own tells this journey's requests from those of the others that run beside it.
        Ok(self.run_through(&self.entrance(instance).await?, session, instance, subject, job).await)
    }

    pub async fn run_through(
        &self,
        Entrance { gateway, admission, resumes }: &Entrance,
        session: &mut Session,
        instance: &Instance,
        subject: Subject<'_>,
        job: &JourneyJob<'_>,
    ) -> JourneyResult {
        if let Some(rule) = job.tampering.clone() {
            gateway.tamper(Box::new(move |exchange| rule(exchange)));
        }
        let has_secrets = !(self.options.secrets.is_empty() && self.options.site_variables.is_empty());
        let secrets = has_secrets.then(|| self.redactor.for_evidence());
        let run = JourneyRun {
            journey: job.journey,
            base_url: gateway.url(),
            admission: admission.as_ref(),
            traffic: gateway.traffic(),
            values: &self.options.fresh_values(),
            secrets: secrets.as_ref(),
            timeout: self.site.settings.acceptance.timeout,
            capture: job.capture,
            origins: &Origins { further_ports: gateway.further_ports().clone(), ..subject.origins.clone() },
            mask_automation: job.mask_automation,
            resumes: *resumes,
            part: job.part,
        };
        let mut result = session.run(run).await;
        if result.status == Status::Failed {
            blame(&mut result, instance).await;
        }
        result
    }
}

pub(crate) fn unless_errored(result: JourneyResult) -> Result<JourneyResult, TrialError> {
    match result.status {
        Status::Errored => {
            Err(TrialError::Broken { rule: "browser.failed", message: result.message.unwrap_or_default() })
        }
        _ => Ok(result),
    }
}

fn claim<'a, 'b>(journey_jobs: &'a [JourneyJob<'b>], next: &AtomicUsize) -> Option<(usize, &'a JourneyJob<'b>)> {
    let index = next.fetch_add(1, Ordering::Relaxed);
    Some((index, journey_jobs.get(index)?))
}

/// A journey also fails when the engine goes away under it, and that must never read as the site's fault.
async fn blame(result: &mut JourneyResult, instance: &Instance) {
    let (health, log) = tokio::join!(instance.health(), instance.log());
    result.failure.get_or_insert_default().server_log = log;
    match health {
        Ok(Health::Running) => {}
        Ok(Health::Exited { reason }) => {
            result.message.get_or_insert_default().push_str(&format!(" (the site has stopped: {reason})"));
        }
        Err(error) => {
            (result.status, result.message, result.failure) = (Status::Errored, Some(error.to_string()), None);
        }
    }
}
