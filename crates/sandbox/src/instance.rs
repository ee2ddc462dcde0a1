//! A running site.

use std::net::{IpAddr, Ipv4Addr};
use std::time::{Duration, Instant};

use sitemend_core::state::{ForeignKey, Stored, Tables};
use url::Url;

use crate::cell::{Cell, Process};
use crate::error::{OrEngine, Result, SandboxError, blocking};
use crate::gateway::{Gateway, Holder, StaticHost, Upstream};
use crate::output::Tail;
use crate::search;
use crate::snapshot::Snapshot;
use crate::state::{Look, Mark};

/// A proxy inside the site answers 502 or 503 while its back end starts. After this long, that is the site's answer.
const WARM_UP: Duration = Duration::from_secs(10);

pub struct Instance {
    upstream: Upstream,
    server: Option<Server>,
    log: Tail,
}

struct Server {
    process: Process,
    cell: Cell,
    original: Snapshot,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Health {
    Running,
    /// By itself, or out of memory.
    Exited {
        reason: String,
    },
}

/// A site that is already up, to be reached through a gateway like any other.
pub fn external(url: &Url) -> Result<Instance, SandboxError> {
    Ok(Instance::without_process(Upstream::external(url)?, Tail::default()))
}

impl Instance {
    pub(crate) fn without_process(upstream: Upstream, log: Tail) -> Self {
        Self { upstream, server: None, log }
    }

    /// Waits until `ready` answers. Any status will do: a broken page is what we are here for.
    pub(crate) async fn when_ready(
        cell: Cell,
        original: Snapshot,
        process: Process,
        log: Tail,
        ready: &str,
        limit: Duration,
    ) -> Result<Self> {
        let upstream = Upstream::Sandboxed(cell.endpoint());
        let ending = tokio::select! {
            answered = tokio::time::timeout(limit, poll(&upstream, ready, WARM_UP.min(limit / 2))) => match answered {
                Ok(result) => {
                    result?;
                    cell.open_mail_sink().await;
                    return Ok(Self { upstream, server: Some(Server { process, cell, original }), log });
                }
                Err(_) => process.ending().await?,
            },
            ending = process.wait() => Some(ending?),
        };
        let silent = tokio::time::timeout(Duration::from_secs(2), upstream.silent_port()).await;
        let reason = match (ending, silent) {
            (Some(ending), _) => format!("the site's command {ending}"),
            (None, Ok(Ok(Some(port)))) => format!("port {port} of `ports` did not answer within {limit:?}"),
            (None, _) => {
                format!("the site did not answer at {ready} within {limit:?}; it must listen on $HOST and $PORT")
            }
        };
        Err(SandboxError::DidNotStart { reason, log: log.text() })
    }

    /// A new listener on its own loopback port.
    pub async fn gateway(&self) -> Result<Gateway, SandboxError> {
        let gateway = Gateway::open(self.upstream.clone()).await?;
        self.server.iter().for_each(|server| gateway.read_mail_from(server.cell.mailbox()));
        Ok(gateway)
    }

    /// A gateway for a person, with the signed URL that opens it.
    pub async fn preview(&self, address: IpAddr, life: Duration) -> Result<(Gateway, Url), SandboxError> {
        Gateway::open_signed(self.upstream.clone(), address, Holder::Person, life).await
    }

    /// A gateway that a browser on another machine can reach, with the signed URL that it must open first.
    pub async fn remote_gateway(&self, life: Duration) -> Result<(Gateway, Url), SandboxError> {
        let address = Ipv4Addr::UNSPECIFIED.into();
        let (gateway, url) = Gateway::open_signed(self.upstream.clone(), address, Holder::RemoteBrowser, life).await?;
        self.server.iter().for_each(|server| gateway.read_mail_from(server.cell.mailbox()));
        Ok((gateway, url))
    }

    /// For a `static` site.
    pub fn static_host(&self) -> Option<&StaticHost> {
        if let Upstream::Static(host) = &self.upstream { Some(host) } else { None }
    }

    /// The end of what the site and its setup commands printed.
    pub async fn log(&self) -> String {
        self.log.text()
    }

    /// How often each word stands in the copy's files now. A site with no process of its own has written none.
    pub async fn search_files(&self, words: Vec<String>) -> Result<Vec<bool>, SandboxError> {
        let archive = match &self.server {
            Some(server) => server.cell.fetch("").await?,
            None => None,
        };
        let Some(archive) = archive else { return Ok(vec![false; words.len()]) };
        blocking(move || search::find(archive, &words).or_engine("search the copy")).await
    }

    /// One file of the copy. Empty if there is none.
    pub async fn read_text(&self, path: &str) -> Result<String, SandboxError> {
        let Some(Server { cell, .. }) = &self.server else { return Ok(String::new()) };
        Ok(cell.read_text(path).await?.unwrap_or_default())
    }

    /// What it has stored so far. A site with no process of its own stores nothing.
    pub async fn mark(&self) -> Result<Mark, SandboxError> {
        let Some(Server { cell, original, .. }) = &self.server else { return Ok(Mark::default()) };
        let (reading, original) = (cell.read_state([String::new()].into()).await?, original.clone());
        blocking(move || Mark::first(reading, original).or_engine("read the copy")).await
    }

    /// The stores that have changed since `mark`, which moves on to now.
    pub async fn stored_since(&self, mark: &mut Mark, look: Look) -> Result<Stored, SandboxError> {
        let Some(Server { cell, .. }) = &self.server else { return Ok(Stored::default()) };
        let reading = cell.read_state(mark.places(look)).await?;
        let (earlier, scratch) = (mark.clone(), cell.scratch().to_owned());
        let compare = move || {
            let now = earlier.next(reading).or_engine("read the copy")?;
            Ok((earlier.until(&now, &scratch), now))
        };
        let stored;
        (stored, *mark) = blocking(compare).await?;
        Ok(stored)
    }

    /// All the rows of its databases, as they were at `mark`.
    pub async fn tables(&self, mark: &Mark) -> Result<Tables, SandboxError> {
        let Some(Server { cell, .. }) = &self.server else { return Ok(Tables::new()) };
        let (mark, scratch) = (mark.clone(), cell.scratch().to_owned());
        blocking(move || Ok(mark.tables(&scratch))).await
    }

    pub async fn foreign_keys(&self, mark: &Mark) -> Result<Vec<ForeignKey>, SandboxError> {
        let Some(Server { cell, .. }) = &self.server else { return Ok(Vec::new()) };
        let (mark, scratch) = (mark.clone(), cell.scratch().to_owned());
        blocking(move || Ok(mark.foreign_keys(&scratch))).await
    }

    /// Gives its files and rows the content that they had at `earlier`, if that can be done while it runs. What the server holds in
    /// memory stays, so the caller has to see whether it now behaves as it did.
    pub async fn rewind(&self, now: &mut Mark, earlier: &Mark) -> Result<bool, SandboxError> {
        let Some(Server { cell, .. }) = &self.server else { return Ok(false) };
        let (reading, last) = (cell.read_state(now.places(Look::Quick)).await?, now.clone());
        let latest = blocking(move || last.next(reading).or_engine("read the copy")).await?;
        let is_done = match (cell, latest.way_back(earlier)) {
            (Cell::Local(cell), Some(way)) => cell.rewind(&way.files),
            (Cell::Docker(cell), Some(way)) => cell.rewind(&way).await,
            (_, None) => false,
        };
        if is_done {
            *now = latest.with_stores_of(earlier);
        }
        Ok(is_done)
    }

    /// We started its server. A static site has none, and a site that was already up is somebody else's.
    pub fn has_own_server(&self) -> bool {
        self.server.is_some()
    }

    /// An error if the engine or the relay is gone, or the site was removed or killed from outside.
    pub async fn health(&self) -> Result<Health, SandboxError> {
        let Some(server) = &self.server else { return self.upstream.check_reachable().await.map(|()| Health::Running) };
        let ending = server.process.ending().await?;
        Ok(ending.map_or(Health::Running, |ending| Health::Exited { reason: format!("the site {ending}") }))
    }

    /// Teardown goes on in the background; [`crate::Sandbox::close`] awaits it.
    pub fn stop(self) {}

    /// Returns once a local site has let go of its ports and locks. A container's are its own.
    pub async fn stop_and_wait(self) {
        if let Some(Server { process, cell: cell @ Cell::Local(_), .. }) = self.server {
            drop(cell);
            process.wait().await.ok();
        }
    }
}

async fn poll(upstream: &Upstream, path: &str, warm_up: Duration) -> Result<()> {
    let started = Instant::now();
    loop {
        match upstream.probe(path).await? {
            Some(502 | 503) if started.elapsed() < warm_up => {}
            Some(_) if upstream.silent_port().await?.is_none() => return Ok(()),
            _ => {}
        }
        // Polling takes processor time from the site, so a slow starter is asked less often.
        let pause = (started.elapsed() / 12).clamp(Duration::from_millis(8), Duration::from_millis(250));
        tokio::time::sleep(pause).await;
    }
}
