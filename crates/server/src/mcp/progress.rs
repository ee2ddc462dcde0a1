//! Tells the client how a long call is getting on.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rmcp::RoleServer;
use rmcp::model::ProgressNotificationParam;
use rmcp::service::RequestContext;
use sitemend_core::event::{Event, Side};
use sitemend_core::input::shorten;
use sitemend_core::record::Run;
use sitemend_engine::Listener;
use sitemend_report::wording::{journeys_to_run, status_word};
use tokio::sync::broadcast;

/// Some clients give up on a silent call, and an install can be silent for minutes.
const LONGEST_SILENCE: Duration = Duration::from_secs(10);
const MOST_UNSENT: usize = 64;

#[derive(Clone)]
pub struct Progress {
    news: broadcast::Sender<String>,
    latest: Arc<Mutex<String>>,
}

impl Default for Progress {
    fn default() -> Self {
        let latest = Arc::new(Mutex::new("waiting for its turn".to_owned()));
        Self { news: broadcast::Sender::new(MOST_UNSENT), latest }
    }
}

impl Progress {
    pub fn listener(self) -> Listener {
        Arc::new(move |event: &Event, _: &Run| {
            if let Some(message) = describe(event).map(|message| shorten(&message, 200)) {
                self.latest.lock().clone_from(&message);
                let _ = self.news.send(message);
            }
        })
    }

    pub fn latest(&self) -> String {
        self.latest.lock().clone()
    }

    /// Passes on all that happens from now, if the call has asked for that. It never ends.
    pub fn relay<'a>(&self, call: &'a RequestContext<RoleServer>) -> impl Future<Output = ()> + use<'a> {
        let (progress, mut news) = (self.clone(), self.news.subscribe());
        async move {
            let Some(token) = call.meta.get_progress_token() else { return std::future::pending().await };
            for count in 1u32.. {
                let next = tokio::time::timeout(LONGEST_SILENCE, news.recv()).await.ok().and_then(Result::ok);
                let message = next.unwrap_or_else(|| progress.latest());
                let notification = ProgressNotificationParam::new(token.clone(), count.into()).with_message(message);
                let _ = call.peer.notify_progress(notification).await;
            }
        }
    }
}

fn describe(event: &Event) -> Option<String> {
    Some(match event {
        Event::RunStarted(heading) => format!("run {} has started", heading.run),
        Event::Progress { message } => message.clone(),
        Event::TrialStarted { side, journeys } => {
            let side = if *side == Side::Baseline { "without a patch" } else { "with the patch" };
            format!("running {} {side}", journeys_to_run(*journeys))
        }
        Event::JourneyFinished { journey, .. } => {
            format!("{}: {}", status_word(journey.result.status), journey.result.name)
        }
        Event::AttemptStarted(proposed) => format!("trying a patch from {}", proposed.proposer),
        Event::AttemptJudged { verdict, .. } => format!("the patch is {verdict}"),
        _ => return None,
    })
}
