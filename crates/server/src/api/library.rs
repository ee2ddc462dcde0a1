//! What there is beside runs: the server itself, sites, samples, checkpoints and memory.

use axum::extract::State;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sitemend_core::checkpoint::Checkpoint;
use sitemend_core::input::InputError;
use sitemend_core::memory::Recalled;
use sitemend_sandbox::SandboxKind;

use super::{Asked, Document, Operation, Shared};
use crate::problem::Problem;
use crate::queue::MOST_WAITING;
use crate::samples::{self, SampleList};
use crate::sites::KnownSite;
use crate::status;

const USUAL_RESULTS: usize = 10;
const MOST_RESULTS: usize = 100;

#[derive(Serialize, JsonSchema)]
struct ServerStatus {
    version: &'static str,
    /// `docker` or `local`. Uploads run in Docker either way.
    sandbox: &'static str,
    model: Option<String>,
    workers: usize,
    /// Held runs count as running.
    running: usize,
    queued: usize,
    most_queued: usize,
}

#[derive(Serialize, JsonSchema)]
struct SiteList {
    sites: Vec<KnownSite>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct MemoryQuery {
    q: String,
    /// 10 by default, and 100 at most.
    limit: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
struct MemoryResults {
    /// Best match first.
    results: Vec<Recalled>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct WhichSite {
    /// The site's folder.
    site: std::path::PathBuf,
}

#[derive(Serialize, JsonSchema)]
struct CheckpointList {
    /// Newest first.
    checkpoints: Vec<Checkpoint>,
}

pub fn operations() -> Vec<Operation> {
    vec![
        Operation::new("getStatus", "GET /api/status", server)
            .about("Describe the server and its queue")
            .gives::<ServerStatus>(200),
        Operation::new("listSites", "GET /api/sites", sites)
            .about("List the sites that were named at the start, were run lately or were uploaded")
            .gives::<SiteList>(200),
        Operation::new("listSamples", "GET /api/samples", async || Document(samples::list()))
            .about("List the sample sites and their faults")
            .gives::<SampleList>(200),
        Operation::new("listCheckpoints", "GET /api/checkpoints", checkpoints)
            .about("List the versions of a site that runs have seen")
            .asks::<WhichSite>()
            .gives::<CheckpointList>(200),
        Operation::new("searchMemory", "GET /api/memory", search)
            .about("Search past attempts")
            .asks::<MemoryQuery>()
            .gives::<MemoryResults>(200),
    ]
}

async fn server(State(app): Shared) -> Result<Document<ServerStatus>, Problem> {
    let tickets = app.queue.tickets();
    let queued = tickets.iter().filter(|ticket| ticket.state == status::State::Queued).count();
    Ok(Document(ServerStatus {
        version: env!("CARGO_PKG_VERSION"),
        sandbox: if app.setup.options.sandbox == SandboxKind::Docker { "docker" } else { "local" },
        model: app.setup.model.clone(),
        workers: app.setup.workers,
        running: tickets.iter().filter(|ticket| ticket.state.is_live()).count() - queued,
        queued,
        most_queued: MOST_WAITING,
    }))
}

async fn sites(State(app): Shared) -> Result<Document<SiteList>, Problem> {
    app.detach(async |app| Ok(Document(SiteList { sites: app.known_sites()? }))).await
}

async fn checkpoints(State(app): Shared, Asked(which): Asked<WhichSite>) -> Result<Document<CheckpointList>, Problem> {
    app.detach(async move |app| Ok(Document(CheckpointList { checkpoints: app.home().checkpoints(&which.site)? })))
        .await
}

async fn search(State(app): Shared, Asked(query): Asked<MemoryQuery>) -> Result<Document<MemoryResults>, Problem> {
    let limit = query.limit.unwrap_or(USUAL_RESULTS);
    if !(1..=MOST_RESULTS).contains(&limit) {
        return Err(InputError::new(format!("`limit` must be from 1 to {MOST_RESULTS}")).into());
    }
    app.detach(async move |app| {
        Ok(Document(MemoryResults { results: app.setup.options.memory.search(&query.q, limit).await? }))
    })
    .await
}
