//! The run's browsers. Launching one costs more than most journeys, and no journey leaves anything behind in one, so they are
//! replaced only when a further candidate comes: no patch is judged in a browser in which another has run.

use std::sync::atomic::{AtomicBool, Ordering};

use futures_util::future::join_all;
use sitemend_browser::Session;
use tokio::sync::Mutex;

use crate::runner::{TrialError, TrialRunner};

#[derive(Default)]
pub(crate) struct IdleBrowsers {
    sessions: Mutex<Vec<Session>>,
    /// Another version than the baseline may have run in them.
    pub are_used: AtomicBool,
}

impl TrialRunner<'_> {
    pub async fn session(&self) -> Result<Session, TrialError> {
        if let Some(idle) = self.idle_browsers.sessions.lock().await.pop() {
            return Ok(idle);
        }
        let session = self.driver().await?.session().await?;
        self.browser_version.get_or_init(|| session.browser_version().to_owned());
        Ok(session)
    }

    pub async fn give_back(&self, session: Session) {
        // A remote driver may have only one browser, for which another trial is already waiting.
        if self.options.webdriver.is_some() {
            return session.close().await;
        }
        self.idle_browsers.sessions.lock().await.push(session);
    }

    /// Before a candidate's trial.
    pub async fn renew_browsers(&self) {
        if self.idle_browsers.are_used.swap(true, Ordering::Relaxed) {
            self.close_browsers().await;
        }
    }

    pub async fn close_browsers(&self) {
        let idle = std::mem::take(&mut *self.idle_browsers.sessions.lock().await);
        join_all(idle.into_iter().map(Session::close)).await;
    }
}
