//! What every request and every queued run shares.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use sitemend_core::input::InputError;
use sitemend_core::record::Run;
use sitemend_engine::{Home, Options, RunIndex};
use sitemend_report::html;
use sitemend_sandbox::{RegistryLogins, SandboxKind};
use tokio::runtime::Handle;
use tokio_util::task::TaskTracker;

use crate::previews::Previews;
use crate::problem::{Code, Problem};
use crate::queue::Queue;
use crate::token::Token;
use crate::{ProposerSource, alerts};

/// What the user chose when starting the server. No request can change it.
pub struct Setup {
    pub address: SocketAddr,
    /// Names in `Host`, beside `localhost` and addresses.
    pub allowed_hosts: Vec<String>,
    pub token: Token,
    /// Runs at once.
    pub workers: usize,
    /// The folders that the cockpit offers first.
    pub sites: Vec<PathBuf>,
    /// Its `interrupt` stops the server.
    pub options: Options,
    /// The name of the model among the proposers.
    pub model: Option<String>,
    /// All that are set up, afresh for each run.
    pub proposers: ProposerSource,
    pub alerts: alerts::Setup,
    /// Writes settings for an upload that has none, and returns notes on them.
    pub init: fn(&Path) -> Result<Vec<String>, InputError>,
    pub warn: fn(&str),
}

pub struct App {
    pub setup: Setup,
    pub queue: Queue,
    pub chains: alerts::Chains,
    pub index: RunIndex,
    pub previews: Previews,
    /// Whatever must clean up before the process ends.
    pub tasks: TaskTracker,
}

impl App {
    pub fn open(setup: Setup) -> Result<Arc<Self>, InputError> {
        let home = &setup.options.home;
        let (queue, index) = (Queue::open(home, setup.warn)?, RunIndex::new(home.clone()));
        let chains = alerts::Chains::open(home, setup.warn);
        Ok(Arc::new(Self { queue, chains, index, previews: Previews::new(home), tasks: TaskTracker::new(), setup }))
    }

    pub fn home(&self) -> &Home {
        &self.setup.options.home
    }

    /// `folder` is canonical.
    pub fn is_upload(&self, folder: &Path) -> bool {
        folder.starts_with(self.home().uploads_folder())
    }

    pub fn options_for(&self, folder: &Path) -> Options {
        if self.is_upload(folder) { self.options_for_a_stranger() } else { self.setup.options.clone() }
    }

    /// For whatever starts a stored run's site again.
    pub fn options_after(&self, run: &Run) -> Options {
        if self.home().is_foreign(&run.heading.run) {
            return self.options_for_a_stranger();
        }
        let mut options = self.options_for(Path::new(&run.heading.folder));
        options.allowed_origins.extend(run.heading.allowed_origins.iter().cloned());
        options
    }

    /// Its settings and journeys could hand the user's secrets to its own code, so it gets none.
    fn options_for_a_stranger(&self) -> Options {
        let mut options = Options {
            sandbox: SandboxKind::Docker,
            registry_logins: RegistryLogins::Never,
            ..self.setup.options.clone()
        };
        let withheld = std::mem::take(&mut options.secrets).into_values();
        options.credentials.extend(withheld.chain(std::mem::take(&mut options.site_variables).into_values()));
        options.allowed_origins.clear();
        options
    }

    pub fn report(&self, run: &Run) -> String {
        html::render(run, &|name| self.home().evidence(&run.heading.run, name).ok())
    }

    pub fn write_report(&self, run: &Run) {
        let path = self.home().run_folder(&run.heading.run).join(html::REPORT_FILE);
        if let Err(cause) = std::fs::write(&path, self.report(run)) {
            (self.setup.warn)(&format!("cannot write {}: {cause}", path.display()));
        }
    }

    /// Does `work` on a thread of its own, to its end, even if the client that asked for it goes away.
    pub async fn detach<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl AsyncFnOnce(&Arc<App>) -> Result<T, Problem> + Send + 'static,
    ) -> Result<T, Problem> {
        let app = self.clone();
        let done = self.tasks.spawn_blocking(move || Handle::current().block_on(Box::pin(work(&app)))).await;
        done.map_err(|cause| Problem::new(Code::Internal, format!("this is a bug in sitemend: {cause}")))?
    }
}
