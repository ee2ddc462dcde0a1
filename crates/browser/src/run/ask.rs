//! Commands to a page that may freeze, navigate or open a dialog at any moment.

use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Runner, Stop, Try, seeing};
use crate::BrowserError;
use crate::watch::State;
use crate::wire::{Fault, Frame, Reply};

/// However short a step's time-out, a busy machine gets this long to answer.
const LEAST_PATIENCE: Duration = Duration::from_secs(5);

impl Runner<'_> {
    pub(super) fn top(&self) -> Frame {
        Frame { tab: self.tab.clone(), id: self.tab.clone() }
    }

    /// Calls one of the functions of main.js.
    pub(super) async fn ask<T: DeserializeOwned>(&mut self, frame: &Frame, name: &str, arguments: Value) -> Try<T> {
        let wire = self.wire;
        let answer = self.command(wire.evaluate(frame, &format!("sitemend.call('{name}', {arguments})"))).await?;
        serde_json::from_str(&answer).map_err(|_| Stop::Interrupted)
    }

    /// A page answers nothing while a dialog is open or its successor is being fetched, so those end the wait.
    pub(super) async fn command<T>(&mut self, command: impl Future<Output = Reply<T>>) -> Try<T> {
        let patience = (self.limit() * 2).clamp(LEAST_PATIENCE, super::BROWSER_LIMIT);
        let mut changes = self.watch.subscribe();
        let is_held_up = |state: &State| {
            state.crashed
                || state.tab(&self.tab).is_none_or(|tab| tab.closed || tab.dialog.is_some() || tab.next.is_some())
        };
        let held_up = async { changes.wait_for(is_held_up).await.is_ok() };
        let reply = tokio::select! {
            biased;
            reply = tokio::time::timeout(patience, command) => reply,
            _ = held_up => return Err(Stop::Interrupted),
        };
        match reply {
            Ok(Ok(value)) => Ok(value),
            Ok(Err(Fault::Refused(reason))) => {
                tracing::debug!(reason, "the browser refused a command");
                Err(Stop::Interrupted)
            }
            Ok(Err(fault)) => Err(Stop::Errored(fault.into())),
            Err(_) => {
                self.frozen = true;
                let saw = format!("the page did not respond for {patience:?}: a script may be in an endless loop");
                Err(Stop::Failed(seeing(saw)))
            }
        }
    }

    /// For commands that the browser serves whatever state the page is in.
    pub(super) async fn browser_command<T>(&self, command: impl Future<Output = Reply<T>>) -> Try<T> {
        match tokio::time::timeout(super::BROWSER_LIMIT, command).await {
            Ok(Err(Fault::Refused(_))) => Err(Stop::Interrupted),
            Ok(reply) => reply.map_err(|fault| Stop::Errored(fault.into())),
            Err(_) => Err(Stop::Errored(BrowserError::new("the browser has stopped answering"))),
        }
    }
}

/// Once input has been given, a page that moves on is no reason to give it again.
pub(super) fn unless_interrupted<T>(outcome: Try<T>) -> Try<Option<T>> {
    match outcome {
        Ok(value) => Ok(Some(value)),
        Err(Stop::Interrupted) => Ok(None),
        Err(stop) => Err(stop),
    }
}
