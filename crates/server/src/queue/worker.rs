//! Does the queue's jobs, one after another.

use std::pin::pin;
use std::sync::Arc;

use crate::app::App;
use crate::problem::Code;
use crate::status::State;

/// Returns when the server is interrupted and the job in hand has cleaned up.
pub async fn work_through(app: Arc<App>) {
    let (queue, shutdown) = (&app.queue, &app.setup.options.interrupt);
    while !shutdown.is_cancelled() {
        let Some((ticket, work, cancel)) = queue.take() else {
            shutdown.run_until_cancelled(queue.added.notified()).await;
            continue;
        };
        let (run, interrupt) = (ticket.run.clone(), shutdown.child_token());
        let stop = interrupt.clone();
        let mut working = pin!(app.detach(async move |app| work.perform(app, &ticket, interrupt).await));
        let done = match cancel.run_until_cancelled(&mut working).await {
            Some(done) => done,
            None => {
                stop.cancel();
                working.await
            }
        };
        let (state, error) = match done {
            Ok(()) => (State::Finished, None),
            Err(problem) if problem.code != Code::Interrupted => (State::Error, Some(problem)),
            Err(_) if cancel.is_cancelled() => (State::Cancelled, None),
            Err(_) => (State::Interrupted, None),
        };
        queue.end(&mut queue.entries(), &run, state, error);
    }
}
