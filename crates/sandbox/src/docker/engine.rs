//! The connection to Docker, and the calls that everything else shares.

use std::collections::HashMap;
use std::fs::File;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use bollard::Docker;
use bollard::errors::Error;
use bollard::exec::StartExecResults;
use bollard::models::{ContainerCreateBody, ContainerState, ExecConfig, ImageInspect};
use bollard::query_parameters::{CreateContainerOptions, DownloadFromContainerOptions, UploadToContainerOptions};
use futures_util::StreamExt;
use tokio_util::io::ReaderStream;
use tokio_util::task::TaskTracker;
use url::Url;

use crate::error::{OrEngine, Result, SandboxError};
use crate::install::INSTALL_TIMEOUT;

pub(super) const RUN_LABEL: &str = "sitemend.run";
/// Tells sandboxes apart, even two of one run.
pub(super) const OWNER_LABEL: &str = "sitemend.owner";

const DEFAULT_HOST: &str = "unix:///var/run/docker.sock";
const ANSWER_TIMEOUT: Duration = Duration::from_secs(20);
const START_HELP: &str = "start Docker, or pass --sandbox local to run the site without isolation";

#[derive(Clone)]
pub(crate) struct Engine {
    pub(super) docker: Docker,
    /// The machine on which published ports appear, if it is not this one.
    pub(super) remote_host: Option<String>,
    pub(super) owner: Arc<str>,
    pub(super) has_logins: bool,
    run: Arc<str>,
    tasks: TaskTracker,
}

impl Engine {
    pub async fn connect(run: &str, has_logins: bool) -> Result<Self> {
        let host = engine_address().await;
        let url = Url::parse(&host).ok();
        if host.starts_with("ssh:") || host.starts_with("https:") || variable("DOCKER_TLS_VERIFY").is_some() {
            let help = "run sitemend on the engine's machine, or use a unix:// or plain tcp:// address";
            return Err(SandboxError::engine_with_help(
                format!("Docker at {host} needs SSH or TLS, which sitemend lacks"),
                help,
            ));
        }
        let unreachable = |cause: String| {
            let is_denied = cause.contains("ermission denied");
            let help = if is_denied { "join the docker group, or pass --sandbox local" } else { START_HELP };
            SandboxError::engine_with_help(format!("Docker does not answer at {host}: {cause}"), help)
        };
        let docker = Docker::connect_with_host(&host).map_err(|error| unreachable(cause(&error)))?;
        let docker = docker.with_timeout(ANSWER_TIMEOUT).negotiate_version().await;
        let docker = docker.map_err(|error| unreachable(cause(&error)))?.with_timeout(INSTALL_TIMEOUT);
        let remote_host = url.as_ref().filter(|url| url.scheme() != "unix").and_then(Url::host_str);
        let remote_host = remote_host.filter(|host| !matches!(*host, "localhost" | "127.0.0.1" | "[::1]"));
        Ok(Self {
            docker,
            remote_host: remote_host.map(|host| host.trim_matches(['[', ']']).to_owned()),
            owner: random_hex()[..12].into(),
            has_logins,
            run: run.into(),
            tasks: TaskTracker::new(),
        })
    }

    pub async fn describe(&self) -> Result<String> {
        let version = self.quick().version().await.or_docker("tell its version")?;
        Ok(format!("Docker {} (API {})", version.version.unwrap_or_default(), version.api_version.unwrap_or_default()))
    }

    pub async fn image(&self, name: &str) -> Result<Option<ImageInspect>> {
        match self.quick().inspect_image(name).await {
            Err(error) if status(&error) == Some(400) => {
                Err(SandboxError::input(format!("{name:?} is not an image's name"), "write it like python:3.12-slim"))
            }
            result => unless_missing(result).or_docker(&format!("look for the image {name}")),
        }
    }

    /// For calls that a healthy engine answers at once.
    pub(super) fn quick(&self) -> Docker {
        self.docker.clone().with_timeout(ANSWER_TIMEOUT)
    }

    /// For calls that take a busy engine a while, but do not grow with the site.
    pub(super) fn patient(&self) -> Docker {
        self.docker.clone().with_timeout(ANSWER_TIMEOUT * 6)
    }

    pub(super) fn labels(&self) -> HashMap<String, String> {
        HashMap::from([(RUN_LABEL.into(), self.run.to_string()), (OWNER_LABEL.into(), self.owner.to_string())])
    }

    pub(super) fn new_name(&self, role: &str) -> String {
        format!("sitemend-{}-{role}-{}", self.owner, &random_hex()[..6])
    }

    /// Goes on if the caller is dropped: Docker would finish anyway, and closing must not miss the container.
    pub(super) async fn create(&self, name: &str, container: ContainerCreateBody) -> Result<()> {
        self.create_through(self.patient(), name, container).await
    }

    /// For a container whose new volumes Docker fills from the image, which takes as long as they are large.
    pub(super) async fn create_slowly(&self, name: &str, container: ContainerCreateBody) -> Result<()> {
        self.create_through(self.docker.clone(), name, container).await
    }

    async fn create_through(&self, docker: Docker, name: &str, mut container: ContainerCreateBody) -> Result<()> {
        let _keeps_closing_waiting = self.tasks.token();
        if self.tasks.is_closed() {
            return Err(SandboxError::closed());
        }
        container.labels.get_or_insert_default().extend(self.labels());
        let options = CreateContainerOptions { name: Some(name.to_owned()), ..Default::default() };
        let creation = self.tasks.spawn(async move { docker.create_container(Some(options), container).await });
        creation.await.or_engine("create a container")?.map(drop).or_docker("create a container")
    }

    /// `None` if the container is gone.
    pub(super) async fn state(&self, container: &str) -> Result<Option<ContainerState>> {
        let inspected = unless_missing(self.quick().inspect_container(container, None).await);
        Ok(inspected.or_docker("inspect a container")?.and_then(|container| container.state))
    }

    /// Whether `command` exits with 0 inside a running container.
    pub(super) async fn succeeds(&self, container: &str, command: &[String]) -> bool {
        let run = async {
            let config = ExecConfig { cmd: Some(command.to_vec()), attach_stdout: Some(true), ..Default::default() };
            let id = self.docker.create_exec(container, config).await.ok()?.id;
            if let StartExecResults::Attached { output, .. } = self.docker.start_exec(&id, None).await.ok()? {
                output.count().await;
            }
            self.docker.inspect_exec(&id).await.ok()?.exit_code
        };
        run.await == Some(0)
    }

    pub(super) async fn upload(&self, container: &str, folder: &str, archive: File) -> Result<()> {
        let options = UploadToContainerOptions { path: folder.to_owned(), ..Default::default() };
        let upload =
            self.docker.upload_to_container(container, Some(options), bollard::body_try_stream(stream(archive)));
        upload.await.or_docker("copy the site into a container")
    }

    /// Writes a tar archive of `path` into `file`; `None` if there is no such path.
    pub(super) async fn download(&self, container: &str, path: &str, mut file: File) -> Result<Option<File>> {
        let options = DownloadFromContainerOptions { path: path.to_owned() };
        let mut pieces = self.docker.download_from_container(container, Some(options));
        while let Some(piece) = pieces.next().await {
            let Some(piece) = unless_missing(piece).or_docker(&format!("read {path} from a container"))? else {
                return self.state(container).await?.map(|_| None).ok_or_else(removed_from_outside);
            };
            file.write_all(&piece).or_engine("keep a container's files")?;
        }
        file.rewind().or_engine("keep a container's files")?;
        Ok(Some(file))
    }

    pub(super) fn in_background(&self, task: impl Future<Output: Send> + Send + 'static) {
        // Once closed, the sweep of our own run removes whatever a late teardown would.
        if let Some(runtime) = tokio::runtime::Handle::try_current().ok().filter(|_| !self.tasks.is_closed()) {
            self.tasks.spawn_on(task, &runtime);
        }
    }

    /// Refuses new containers, and waits for the work under way.
    pub(super) async fn settle(&self) {
        self.tasks.close();
        self.tasks.wait().await;
    }
}

pub(super) fn stream(file: File) -> ReaderStream<tokio::fs::File> {
    ReaderStream::with_capacity(tokio::fs::File::from_std(file), 256 * 1024)
}

pub(super) fn scratch_file(scratch: &Path) -> Result<File> {
    tempfile::tempfile_in(scratch).or_engine("make a scratch file")
}

/// Unguessable, since a pod's key is one.
pub(super) fn random_hex() -> String {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).expect("the system has a source of randomness");
    hex::encode(bytes)
}

pub(super) fn removed_from_outside() -> SandboxError {
    SandboxError::engine("the site's container was removed from outside")
}

pub(super) fn status(error: &Error) -> Option<u16> {
    match error {
        Error::DockerResponseServerError { status_code, .. } => Some(*status_code),
        _ => None,
    }
}

fn unless_missing<T>(result: Result<T, Error>) -> Result<Option<T>, Error> {
    result.map(Some).or_else(|error| if status(&error) == Some(404) { Ok(None) } else { Err(error) })
}

/// The innermost cause: the outer ones name only layers of the client.
pub(super) fn cause(error: &Error) -> String {
    match error {
        Error::DockerResponseServerError { message, .. } | Error::DockerStreamError { error: message } => {
            message.clone()
        }
        _ => {
            let causes = std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source());
            causes.last().map(ToString::to_string).unwrap_or_default()
        }
    }
}

pub(super) trait OrDocker<T> {
    fn or_docker(self, action: &str) -> Result<T>;
}

impl<T> OrDocker<T> for Result<T, Error> {
    fn or_docker(self, action: &str) -> Result<T> {
        self.map_err(|error| SandboxError::Engine {
            message: format!("Docker could not {action}: {}", cause(&error)),
            help: status(&error).is_none().then(|| START_HELP.to_owned()),
        })
    }
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// Docker Desktop, Colima and rootless engines announce themselves through a context, which the `docker` command knows
/// how to read. Asking it takes a while, so that happens only if one is selected.
async fn engine_address() -> String {
    if let Some(host) = variable("DOCKER_HOST") {
        return host;
    }
    let config = config_folder().and_then(|folder| std::fs::read_to_string(folder.join("config.json")).ok());
    if variable("DOCKER_CONTEXT").is_some() || config.is_some_and(|config| config.contains("currentContext")) {
        let mut docker = tokio::process::Command::new("docker");
        docker.args(["context", "inspect", "--format", "{{.Endpoints.docker.Host}}"]);
        if let Some(output) = docker.output().await.ok().filter(|output| output.status.success()) {
            return String::from_utf8_lossy(&output.stdout).trim().to_owned();
        }
    }
    DEFAULT_HOST.to_owned()
}

pub(super) fn config_folder() -> Option<PathBuf> {
    variable("DOCKER_CONFIG").map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(".docker")))
}
