//! Holds each patch of a run until a person says whether it may be run.

use std::sync::Arc;
use std::time::Duration;

use sitemend_engine::Approver;
use tokio::sync::oneshot;

use super::Queue;
use crate::app::App;
use crate::problem::{Code, Problem};

/// A held run keeps its worker and its sandbox.
const LONGEST_HOLD: Duration = Duration::from_secs(60 * 60);

pub(super) struct Hold {
    /// From 1.
    attempt: usize,
    answer: oneshot::Sender<bool>,
}

pub fn approver(app: &Arc<App>, run: &str) -> Approver {
    let (app, run) = (app.clone(), run.to_owned());
    Arc::new(move |_| {
        let (app, run) = (app.clone(), run.clone());
        Box::pin(async move {
            let attempt = app.home().run(&run).map_or(0, |run| run.attempts.len());
            let (answer, answered) = oneshot::channel();
            if let Some(entry) = app.queue.entries().get_mut(&run) {
                entry.hold = Some(Hold { attempt, answer });
            }
            if let Ok(Ok(approved)) = tokio::time::timeout(LONGEST_HOLD, answered).await {
                return approved;
            }
            // Nobody declined it, so the journal must not say so. Cancelling drops this future.
            app.queue.cancel(&run);
            std::future::pending().await
        })
    })
}

impl Queue {
    pub fn held_attempt(&self, run: &str) -> Option<usize> {
        Some(self.entries().get(run)?.hold.as_ref()?.attempt)
    }

    /// The answer names its attempt, so that a late or doubled one cannot let the next patch through unseen.
    pub fn answer(&self, run: &str, attempt: usize, approved: bool) -> Result<(), Problem> {
        let hold = self.entries().get_mut(run).and_then(|entry| entry.hold.take_if(|hold| hold.attempt == attempt));
        let answered = hold.and_then(|hold| hold.answer.send(approved).ok());
        answered.ok_or_else(|| Problem::new(Code::Refused, format!("attempt {attempt} of run {run} is not being held")))
    }
}
