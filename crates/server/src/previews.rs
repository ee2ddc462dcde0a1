//! The live copies that people have opened. Each has a port of its own, so none is on the cockpit's origin.

use std::collections::HashMap;
use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Serialize;
use sitemend_engine::{Error, Home, PreviewOrder};
use sitemend_sandbox::SandboxKind;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use url::Url;

use crate::app::App;
use crate::problem::{Code, Problem};

pub const LONGEST_LIFE: Duration = Duration::from_secs(15 * 60);
const MOST_PREVIEWS: usize = 4;

/// A run, and its attempt from 1; `None` is the baseline.
type Key = (String, Option<usize>);

pub struct Previews {
    folder: PathBuf,
    open: Mutex<HashMap<Key, Open>>,
}

#[derive(Clone)]
struct Open {
    started: watch::Receiver<Option<Result<Preview, Problem>>>,
    stop: CancellationToken,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Preview {
    /// `null` for the baseline.
    pub attempt: Option<usize>,
    /// Signed; whoever has it can use the copy until it expires.
    pub url: String,
    /// RFC 3339.
    pub expires_at: String,
}

impl Previews {
    /// Clears what a killed server left.
    pub fn new(home: &Home) -> Self {
        let folder = home.folder().join("previews");
        let _ = std::fs::remove_dir_all(&folder);
        Self { folder, open: Mutex::default() }
    }

    /// `host` is the name by which the client knows this machine.
    pub fn of(&self, run: &str, host: &str) -> Vec<Preview> {
        let open = self.open.lock();
        let own = open.iter().filter(|((own, _), open)| own == run && !open.stop.is_cancelled());
        let mut previews: Vec<Preview> =
            own.filter_map(|(_, open)| Some(open.started.borrow().clone()?.ok()?.seen_from(host))).collect();
        previews.sort_by_key(|preview| preview.attempt);
        previews
    }

    pub fn stop(&self, run: &str) {
        self.open.lock().iter().filter(|((own, _), _)| own == run).for_each(|(_, open)| open.stop.cancel());
    }
}

impl App {
    /// Starts the copy unless it is up already, and waits until it answers.
    pub async fn preview(self: &Arc<Self>, key: Key, life: Duration, host: &str) -> Result<Preview, Problem> {
        let mut started = {
            let mut open = self.previews.open.lock();
            open.retain(|_, open| !open.stop.is_cancelled());
            if !open.contains_key(&key) && open.len() >= MOST_PREVIEWS {
                let message = format!("{MOST_PREVIEWS} previews are open already (stop some, or let them expire)");
                return Err(Problem::new(Code::Busy, message));
            }
            open.entry(key.clone()).or_insert_with(|| self.start_preview(key, life)).started.clone()
        };
        let preview = started.wait_for(Option::is_some).await.ok().and_then(|preview| preview.clone());
        Ok(preview.ok_or(Error::Interrupted)??.seen_from(host))
    }

    fn start_preview(self: &Arc<Self>, (run, attempt): Key, life: Duration) -> Open {
        let (tell, started) = watch::channel(None);
        let open = Open { started, stop: self.setup.options.interrupt.child_token() };
        let (app, stop, ready) = (self.clone(), open.stop.clone(), tell.clone());
        self.tasks.spawn(async move {
            let interrupt = stop.clone();
            let shown = app.detach(async move |app| {
                let run = app.finished_run(&run)?;
                let mut options = sitemend_engine::Options { interrupt, ..app.options_after(&run) };
                // What was judged in a container is not let loose on the host for a look.
                if run.heading.sandbox == "docker" {
                    options.sandbox = SandboxKind::Docker;
                }
                let order =
                    PreviewOrder { attempt, address: app.setup.address.ip(), life, scratch: &app.previews.folder };
                let announce = |url: Url| {
                    let expires_at = format!("{:.0}", jiff::Timestamp::now() + life);
                    ready.send_replace(Some(Ok(Preview { attempt, url: url.into(), expires_at })));
                };
                Ok(sitemend_engine::preview(&run, order, &options, announce).await?)
            });
            let shown = shown.await;
            stop.cancel();
            if let Err(problem) = shown {
                tell.send_replace(Some(Err(problem)));
            }
        });
        open
    }
}

impl Preview {
    fn seen_from(mut self, host: &str) -> Self {
        let Ok(mut url) = Url::parse(&self.url) else { return self };
        let loopback = Ipv4Addr::LOCALHOST.to_string();
        // Cookies ignore ports. Under two names, signing in to the baseline does not sign one out of the candidate.
        let host = match (host == "localhost" || host == loopback, self.attempt) {
            (true, None) => "localhost",
            (true, Some(_)) => &loopback,
            (false, _) => host,
        };
        if url.set_host(Some(host)).is_ok() {
            self.url = url.into();
        }
        self
    }
}
