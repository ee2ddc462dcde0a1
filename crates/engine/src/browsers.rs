//! The browsers of one side. Each baseline and each candidate gets new ones, which also serve its repeats and challenges:
//! launching a browser costs more than most journeys, and no journey leaves anything behind in one.

use futures_util::future::join_all;
use sitemend_browser::Session;
use tokio::sync::Mutex;

use crate::runner::{TrialError, TrialRunner};

#[derive(Default)]
pub(crate) struct IdleBrowsers(Mutex<Vec<Session>>);

impl TrialRunner<'_> {
    pub async fn session(&self) -> Result<Session, TrialError> {
        if let Some(idle) = self.idle_browsers.0.lock().await.pop() {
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
        self.idle_browsers.0.lock().await.push(session);
    }

    pub async fn close_browsers(&self) {
        let idle = std::mem::take(&mut *self.idle_browsers.0.lock().await);
        join_all(idle.into_iter().map(Session::close)).await;
    }
}
