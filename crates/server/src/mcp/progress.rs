//! Tells the client how a long call is getting on.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use rmcp::RoleServer;
use rmcp::model::ProgressNotificationParam;
use rmcp::service::RequestContext;
use sitemend_core::event::{Event, Side};
use sitemend_core::input::shorten;
use sitemend_core::record::Run;
use sitemend_engine::Listener;
use sitemend_report::wording::{plural, status_word};
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

/// Clients give up on a silent call, and an install can be silent for minutes.
const LONGEST_SILENCE: Duration = Duration::from_secs(10);

pub fn channel() -> (Listener, UnboundedReceiver<String>) {
    let (sender, receiver) = unbounded_channel();
    let listener = move |event: &Event, _: &Run| {
        if let Some(message) = describe(event) {
            let _ = sender.send(shorten(&message, 200));
        }
    };
    (Arc::new(listener), receiver)
}

pub async fn relay<T>(
    work: impl Future<Output = T>,
    mut news: UnboundedReceiver<String>,
    context: &RequestContext<RoleServer>,
) -> T {
    let Some(token) = context.meta.get_progress_token() else { return work.await };
    let (mut work, mut message, mut count) = (pin!(work), "waiting for an earlier call".to_owned(), 0.0);
    loop {
        tokio::select! {
            biased;
            () = context.ct.cancelled() => return work.await,
            Some(latest) = news.recv() => message = latest,
            done = &mut work => return done,
            () = tokio::time::sleep(LONGEST_SILENCE) => {}
        }
        count += 1.0;
        let _ = context
            .peer
            .notify_progress(ProgressNotificationParam::new(token.clone(), count).with_message(&message))
            .await;
    }
}

fn describe(event: &Event) -> Option<String> {
    Some(match event {
        Event::RunStarted(heading) => format!("run {} has started", heading.run),
        Event::Progress { message } => message.clone(),
        Event::TrialStarted { side, journeys } => {
            let side = if *side == Side::Baseline { "without a patch" } else { "with the patch" };
            format!("running {} {side}", plural(*journeys, "journey"))
        }
        Event::JourneyFinished { journey, .. } => {
            format!("{}: {}", status_word(journey.result.status), journey.result.name)
        }
        Event::AttemptStarted(proposed) => format!("trying a patch from {}", proposed.proposer),
        Event::AttemptJudged { verdict, .. } => format!("the patch is {verdict}"),
        _ => return None,
    })
}
