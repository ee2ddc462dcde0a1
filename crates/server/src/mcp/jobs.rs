//! Runs that outlast their call. Clients give up on a call after a minute, whatever progress it reports.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rmcp::RoleServer;
use rmcp::service::RequestContext;
use serde_json::{Value, json};
use sitemend_engine::{Error, new_run_id};
use tokio::runtime::Handle;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::answers::Answer;
use super::bench::Bench;
use super::progress::Progress;
use super::tools::Work;

/// The error is for the agent to read.
pub type Done = Result<Value, String>;

pub struct Jobs {
    bench: Arc<Bench>,
    /// How long a call waits for its run.
    wait: Duration,
    stop: CancellationToken,
    /// Runs, which must clean up before the process ends.
    runs: TaskTracker,
    by_run: Mutex<HashMap<String, Job>>,
}

#[derive(Clone)]
struct Job {
    run: String,
    interrupt: CancellationToken,
    progress: Progress,
    done: watch::Receiver<Option<Done>>,
}

impl Jobs {
    pub fn new(bench: Arc<Bench>, wait: Duration, stop: CancellationToken, runs: TaskTracker) -> Self {
        Self { bench, wait, stop, runs, by_run: Mutex::default() }
    }

    pub async fn start(&self, work: Work, call: &RequestContext<RoleServer>) -> Done {
        let (finish, done) = watch::channel(None);
        let (run, interrupt) = (new_run_id(jiff::Timestamp::now()), self.stop.child_token());
        let job = Job { run, interrupt, progress: Progress::default(), done };
        self.by_run.lock().insert(job.run.clone(), job.clone());
        let relay = job.progress.relay(call);
        let (bench, Job { run, interrupt, progress, .. }) = (self.bench.clone(), job.clone());
        // On a thread of its own and to its end, so that a cancelled run still removes its containers.
        self.runs.spawn_blocking(move || {
            let verdict =
                Handle::current().block_on(Box::pin(bench.perform(work, run, progress.listener(), interrupt)));
            finish
                .send_replace(Some(verdict.map(|verdict| json!(Answer::Finished(Box::new(verdict)))).map_err(explain)));
        });
        self.follow(job, relay, call).await
    }

    pub async fn resume(&self, run: &str, call: &RequestContext<RoleServer>) -> Done {
        let job = self.by_run.lock().get(run.trim()).cloned();
        let job = job.ok_or_else(|| format!("this server has started no run `{run}`"))?;
        let relay = job.progress.relay(call);
        self.follow(job, relay, call).await
    }

    async fn follow(&self, mut job: Job, relay: impl Future<Output = ()>, call: &RequestContext<RoleServer>) -> Done {
        tokio::select! {
            biased;
            () = call.ct.cancelled() => {
                job.interrupt.cancel();
                Err(explain(Error::Interrupted))
            }
            () = relay => unreachable!("it goes on until it is dropped"),
            done = job.done.wait_for(Option::is_some) => {
                done.ok().and_then(|done| done.clone()).unwrap_or_else(|| Err("the run has crashed".to_owned()))
            }
            () = tokio::time::sleep(self.wait) => Ok(json!(Answer::running(job.run, job.progress.latest()))),
        }
    }
}

pub fn explain(error: Error) -> String {
    match error {
        Error::Refused { message, help: Some(help) } => format!("{message} ({help})"),
        error => error.to_string(),
    }
}
