//! The two kinds of socat container that carry a connection to a site: the run's door and each cell's pod.

use std::collections::{BTreeSet, HashMap};
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use bollard::models::{ContainerCreateBody, HostConfig, Mount, PortBinding};
use parking_lot::Mutex;
use tokio::io::{AsyncReadExt, AsyncWrite, AsyncWriteExt};

use super::engine::{Engine, OrDocker, random_hex};
use super::process::{Process, attach, hardened, volume};
use super::shell::Shell;
use super::{image, sweep};
use crate::cell::{self, HOST};
use crate::error::{Result, SandboxError};
use crate::gateway::Endpoint;
use crate::install::Progress;
use crate::mail::SINK;
use crate::output::Tail;

pub(super) const DOOR_LABEL: &str = "sitemend.door";
/// A new volume takes the mode of the folder that it first covers. This one is writable by all in any image, which
/// spares us running anything as root to hand the copy to the site's user.
pub(super) const COPY_IN_POD: &str = "/var/tmp";

/// deploy/images.sh provides one of these.
const STOCK_IMAGE: &str = "alpine/socat:1.8.0.3";
const STAND_IN_IMAGE: &str = "sitemend-relay:local";

/// No site runs as this user, so none can signal or inspect its pod.
pub(super) const RELAY_USER: u64 = 65533;
const DOOR_PORT: &str = "8000/tcp";
const OPEN_TIMEOUT: Duration = Duration::from_secs(30);
const SINK_TIMEOUT: Duration = Duration::from_secs(10);
const IMAGE_HELP: &str = "SITEMEND_RELAY_IMAGE must name an image with socat, sh, cat and timeout";

pub(crate) async fn relay_image_name(engine: &Engine, chosen: Option<&str>) -> Result<String> {
    Ok(match chosen {
        Some(name) => name,
        None if engine.image(STOCK_IMAGE).await?.is_none() && engine.image(STAND_IN_IMAGE).await?.is_some() => {
            STAND_IN_IMAGE
        }
        None => STOCK_IMAGE,
    }
    .to_owned())
}

/// Lives as long as its input is held.
struct Relay {
    name: String,
    log: Tail,
    input: tokio::sync::Mutex<Pin<Box<dyn AsyncWrite + Send>>>,
}

impl Relay {
    async fn start(engine: &Engine, name: &str, container: ContainerCreateBody) -> Result<Self> {
        engine.create(name, container).await?;
        let log = Tail::default();
        let (input, _) = attach(engine, name, true, &log).await?;
        engine.patient().start_container(name, None).await.or_docker("start the relay")?;
        Ok(Self { name: name.to_owned(), log, input: input.into() })
    }

    async fn check(&self, engine: &Engine) -> Result<()> {
        match engine.state(&self.name).await? {
            Some(state) if state.running == Some(true) && state.paused != Some(true) => Ok(()),
            Some(state) if matches!(state.exit_code, Some(1..=127)) => {
                let log = self.log.text();
                let last_words = log.lines().last().unwrap_or_default();
                Err(SandboxError::engine_with_help(format!("the relay failed: {last_words}"), IMAGE_HELP))
            }
            _ => Err(SandboxError::engine("the relay to the site was stopped from outside")),
        }
    }
}

pub(super) struct Door {
    pub engine: Engine,
    relay: Relay,
    image: String,
    sockets: Mount,
    host: String,
    port: u16,
}

impl Door {
    pub async fn open(engine: &Engine, chosen_image: Option<&str>, progress: Progress<'_>) -> Result<Arc<Self>> {
        let image = image::pull_if_missing(engine, &relay_image_name(engine, chosen_image).await?, progress).await?;
        let image = image.id.unwrap_or_default();
        let sockets = volume(engine, &engine.new_name("sockets"), "/tmp");
        // A remote engine's loopback is out of reach. Its port is safe to publish, since it opens only to a key.
        let address = if engine.remote_host.is_some() { "0.0.0.0" } else { HOST };
        let binding = PortBinding { host_ip: Some(address.to_owned()), host_port: None };
        let host_config = HostConfig {
            port_bindings: Some(HashMap::from([(DOOR_PORT.to_owned(), Some(vec![binding]))])),
            mounts: Some(vec![sockets.clone()]),
            ..relay_limits()
        };
        let socat = ["TCP4-LISTEN:8000,fork,reuseaddr,nodelay,backlog=512", "EXEC:sh /tmp/route.sh,nofork"];
        let container = ContainerCreateBody {
            env: Some(vec!["DOOR=1".to_owned(), format!("MAIL_SINK={SINK}")]),
            exposed_ports: Some(vec![DOOR_PORT.to_owned()]),
            labels: Some(HashMap::from([(DOOR_LABEL.to_owned(), String::new())])),
            ..relay_container(&image, socat, host_config)
        };
        let relay = Relay::start(engine, &engine.new_name("door"), container).await?;
        let host = engine.remote_host.clone().unwrap_or_else(|| HOST.to_owned());
        let port = published_port(engine, &relay).await?;
        let door = Self { engine: engine.clone(), relay, image, sockets, host, port };
        door.wait_until_open().await?;
        Ok(Arc::new(door))
    }

    /// Or a port that we cannot reach would look like a site that never answers.
    async fn wait_until_open(&self) -> Result<()> {
        let ping = async || {
            let mut answer = [0; 4];
            self.endpoint("ping", 0).connect().await?.read_exact(&mut answer).await?;
            std::io::Result::Ok(&answer == b"pong")
        };
        let knock = async {
            while !ping().await.unwrap_or(false) {
                self.relay.check(&self.engine).await?;
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
            Ok(())
        };
        tokio::time::timeout(OPEN_TIMEOUT, knock).await.unwrap_or_else(|_| {
            let message = format!("the port that Docker published, {}:{}, does not answer", self.host, self.port);
            Err(SandboxError::engine_with_help(
                message,
                "if sitemend itself runs in a container, give that the host's network",
            ))
        })
    }

    fn endpoint(&self, key: &str, site_port: u16) -> Endpoint {
        Endpoint { host: self.host.clone(), port: self.port, key: Some(key.to_owned()), site_port, further: Vec::new() }
    }
}

/// Holds the namespaces and volumes that a cell's containers share. Dropping it removes them all.
pub(super) struct Pod {
    pub door: Arc<Door>,
    pub endpoint: Endpoint,
    relay: Relay,
    shell: Shell,
    belongings: Belongings,
}

struct Belongings {
    engine: Engine,
    pod: String,
    containers: Mutex<Vec<String>>,
    /// The copy, and /tmp.
    volumes: [String; 2],
}

impl Pod {
    /// `neighbours` are further names for its loopback.
    pub async fn open(door: &Arc<Door>, port: u16, neighbours: &[&str]) -> Result<Self> {
        let engine = &door.engine;
        let (name, volumes) = (engine.new_name("pod"), ["copy", "tmp"].map(|role| engine.new_name(role)));
        let belongings =
            Belongings { engine: engine.clone(), pod: name.clone(), containers: Mutex::default(), volumes };
        let key = random_hex();
        let host_config = HostConfig {
            network_mode: Some("none".to_owned()),
            extra_hosts: Some(neighbours.iter().map(|name| format!("{name}:{HOST}")).collect()),
            mounts: Some(vec![door.sockets.clone(), volume(engine, &belongings.volumes[0], COPY_IN_POD)]),
            ..relay_limits()
        };
        let socat =
            [&format!("UNIX-LISTEN:/tmp/{key},fork,backlog=512") as &str, &format!("TCP4:{HOST}:{port},nodelay")];
        // Servers look their own name up, and no other would resolve.
        let container = ContainerCreateBody {
            hostname: Some("localhost".to_owned()),
            ..relay_container(&door.image, socat, host_config)
        };
        let relay = Relay::start(engine, &name, container).await?;
        Ok(Self {
            door: door.clone(),
            endpoint: door.endpoint(&key, port),
            relay,
            shell: Shell::new(engine, &name),
            belongings,
        })
    }

    pub fn name(&self) -> &str {
        &self.relay.name
    }

    /// The network or process mode by which a container joins it.
    pub fn namespace(&self) -> String {
        format!("container:{}", self.name())
    }

    pub fn volumes(&self) -> &[String; 2] {
        &self.belongings.volumes
    }

    /// Returns once it listens on each of these ports that is free.
    pub async fn open_mail_sink(&self, ports: &BTreeSet<u16>) {
        let order = ports.iter().fold(self.mail_file(), |order, port| format!("{order} {port}")) + "\n";
        let open = async {
            let mut input = self.relay.input.lock().await;
            input.write_all(order.as_bytes()).await?;
            input.flush().await?;
            let is_news = |line: &&str| line.contains(" N listening on ") || line.contains(" E bind(");
            while self.relay.log.text().lines().filter(is_news).count() < ports.len() {
                tokio::time::sleep(Duration::from_millis(2)).await;
            }
            std::io::Result::Ok(())
        };
        if !matches!(tokio::time::timeout(SINK_TIMEOUT, open).await, Ok(Ok(()))) {
            tracing::warn!("the mail sink did not open");
        }
    }

    pub async fn sent_mail(&self) -> Result<String> {
        match self.shell.run(&format!("[ ! -f {0} ] || cat {0}", self.mail_file()), "").await {
            Some(mail) => Ok(String::from_utf8_lossy(&mail).into_owned()),
            None => self.check().await.map(|()| String::new()),
        }
    }

    fn mail_file(&self) -> String {
        format!("/tmp/{}.mail", self.name())
    }

    /// A name for a container that goes when the pod does.
    pub fn new_member(&self) -> String {
        let name = self.door.engine.new_name("site");
        self.belongings.containers.lock().push(name.clone());
        name
    }

    /// Leads the door to another port of its loopback, for as long as the result is held.
    pub async fn open_port(self: &Arc<Self>, port: u16) -> Result<cell::Process> {
        let key = self.endpoint.at(port).key.unwrap_or_default();
        let ends = [format!("UNIX-LISTEN:/tmp/{key},fork,backlog=512"), format!("TCP4:{HOST}:{port},nodelay")];
        self.socat_by_the_door(&[&ends[0], &ends[1]], &Tail::default()).await
    }

    /// Runs socat on its loopback, with the folder of the sockets that the door leads to.
    pub async fn socat_by_the_door(self: &Arc<Self>, arguments: &[&str], log: &Tail) -> Result<cell::Process> {
        let mounts = Some(vec![self.door.sockets.clone()]);
        let command: Vec<String> = ["socat"].iter().chain(arguments).map(|word| (*word).to_owned()).collect();
        let host_config = HostConfig { network_mode: Some(self.namespace()), mounts, ..relay_limits() };
        let container = ContainerCreateBody {
            image: Some(self.door.image.clone()),
            user: Some(format!("{RELAY_USER}:{RELAY_USER}")),
            host_config: Some(host_config),
            ..Default::default()
        };
        Process::start(self, &Process::create(self, &command, container).await?, None, log).await
    }

    /// Fails unless the whole way in is up.
    pub async fn check(&self) -> Result<()> {
        tokio::try_join!(self.door.relay.check(&self.door.engine), self.relay.check(&self.door.engine)).map(drop)
    }
}

impl Drop for Belongings {
    fn drop(&mut self) {
        let mut containers = std::mem::take(self.containers.get_mut());
        containers.push(self.pod.clone());
        let (engine, volumes) = (self.engine.clone(), self.volumes.clone());
        self.engine.in_background(async move { sweep::remove(&engine, &containers, &volumes).await });
    }
}

/// Each open connection is one small process.
fn relay_limits() -> HostConfig {
    HostConfig { memory: Some(512 << 20), pids_limit: Some(2048), ..hardened() }
}

fn relay_container(image: &str, socat: [&str; 2], host_config: HostConfig) -> ContainerCreateBody {
    let command = ["sh", "-c", include_str!("relay.sh"), "relay"].into_iter().chain(socat);
    ContainerCreateBody {
        image: Some(image.to_owned()),
        entrypoint: Some(command.map(str::to_owned).collect()),
        user: Some(format!("{RELAY_USER}:{RELAY_USER}")),
        open_stdin: Some(true),
        stdin_once: Some(true),
        host_config: Some(host_config),
        ..Default::default()
    }
}

async fn published_port(engine: &Engine, relay: &Relay) -> Result<u16> {
    // Docker Desktop fills the port in a moment after the start.
    for _ in 0..100 {
        let container = engine.quick().inspect_container(&relay.name, None).await.or_docker("inspect the relay")?;
        let bindings = container.network_settings.and_then(|settings| settings.ports?.remove(DOOR_PORT)?);
        if let Some(port) = bindings.into_iter().flatten().find_map(|binding| binding.host_port?.parse().ok()) {
            return Ok(port);
        }
        relay.check(engine).await?;
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    Err(SandboxError::engine("Docker published no port for the relay"))
}
