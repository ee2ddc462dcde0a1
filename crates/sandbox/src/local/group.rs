//! A process group that cannot outlive sitemend.

use std::collections::BTreeMap;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use tokio::net::unix::pipe;
use tokio::process::{Child, Command};
use tokio_util::sync::{CancellationToken, DropGuard};
use tokio_util::task::TaskTracker;

use super::confine::Confinement;
use crate::cell;
use crate::error::{OrEngine, Result, SandboxError};
use crate::output::{Ending, Tail};

/// Leads the group. Its input is a pipe from us, which closes however we die.
const WATCHDOG: &str = "trap '' HUP INT TERM; read line; kill -s KILL 0";

/// A child that outlives its command may hold the output open for ever.
const LAST_WORDS: Duration = Duration::from_millis(250);

pub(super) struct Group {
    id: i32,
    ended: CancellationToken,
    members: TaskTracker,
    _end_on_drop: DropGuard,
}

impl Group {
    /// `afterwards` may block.
    pub fn new(
        ended: CancellationToken,
        tasks: &TaskTracker,
        afterwards: impl FnOnce() + Send + 'static,
    ) -> Result<Self> {
        let mut watchdog = Command::new("/bin/sh");
        watchdog.args(["-c", WATCHDOG]).env_clear().process_group(0);
        let watchdog = watchdog.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        let mut watchdog = watchdog.or_engine("start a process group")?;
        let id = watchdog.id().ok_or("it ended at once").or_engine("start a process group")?.cast_signed();
        let members = TaskTracker::new();
        let group =
            Self { id, ended: ended.clone(), members: members.clone(), _end_on_drop: ended.clone().drop_guard() };
        tasks.spawn(async move {
            ended.cancelled().await;
            // The leader has not been reaped, so the id cannot have passed to another group.
            killpg(Pid::from_raw(id), Signal::SIGKILL).ok();
            watchdog.wait().await.ok();
            members.close();
            members.wait().await;
            tokio::task::spawn_blocking(afterwards).await.ok();
        });
        Ok(group)
    }

    pub fn id(&self) -> i32 {
        self.id
    }

    pub fn spawn(
        &self,
        confinement: &Confinement,
        command: &[String],
        folder: &Path,
        env: &BTreeMap<String, String>,
        log: &Tail,
    ) -> Result<cell::Process> {
        if self.ended.is_cancelled() {
            return Err(SandboxError::closed());
        }
        let Some((program, arguments)) = command.split_first() else {
            return Ok(cell::Process::NotRun("it is empty".to_owned()));
        };
        let Ok(path) = which::which_in(program, env.get("PATH"), folder) else {
            return Ok(cell::Process::NotRun(format!("{program} was not found, or is not executable")));
        };
        // One pipe for both streams keeps their order.
        let (reader, writer) = io::pipe().or_engine("make a pipe")?;
        let output = pipe::Receiver::from_owned_fd(reader.into()).or_engine("make a pipe")?;
        let mut child = confinement.command(&path);
        child.args(arguments).current_dir(folder).env_clear().envs(env).process_group(self.id).stdin(Stdio::null());
        child.stderr(writer.try_clone().or_engine("make a pipe")?).stdout(writer);
        let child = match confinement.spawn(child) {
            Ok(child) => child,
            Err(error) if is_fault_of_program(&error) => {
                return Ok(cell::Process::NotRun(format!("{program}: {error}")));
            }
            Err(error) => return Err(error).or_engine(&format!("start {program}")),
        };
        let watch = self.members.spawn(watch(child, output, log.clone(), self.ended.clone()));
        Ok(cell::Process::Local(Process(async { watch.await.or_engine("watch a process")? }.boxed().shared())))
    }
}

pub(crate) struct Process(Shared<BoxFuture<'static, Result<Ending>>>);

impl Process {
    pub async fn wait(&self) -> Result<Ending> {
        self.0.clone().await
    }

    pub async fn ending(&self) -> Result<Option<Ending>> {
        // A site that has just dropped its connections is a moment away from being reaped.
        tokio::time::timeout(Duration::from_millis(5), self.wait()).await.ok().transpose()
    }
}

fn is_fault_of_program(error: &io::Error) -> bool {
    use io::ErrorKind::{InvalidInput, NotFound, PermissionDenied};
    matches!(error.kind(), NotFound | PermissionDenied | InvalidInput)
        || error.raw_os_error() == Some(nix::libc::ENOEXEC)
}

async fn watch(mut child: Child, output: pipe::Receiver, log: Tail, ended: CancellationToken) -> Result<Ending> {
    let reading = tokio::spawn(ended.clone().run_until_cancelled_owned(log.follow(output)));
    let Some(status) = ended.run_until_cancelled(child.wait()).await else {
        // It may have left the group.
        child.kill().await.ok();
        return Err(SandboxError::closed());
    };
    tokio::time::timeout(LAST_WORDS, reading).await.ok();
    ending(status.or_engine("wait for a process")?)
}

fn ending(status: ExitStatus) -> Result<Ending> {
    match status.signal().map(|signal| 128 + i64::from(signal)) {
        Some(Ending::KILLED | Ending::TERMINATED) => {
            Err(SandboxError::engine("the site's process was killed from outside"))
        }
        signal => Ok(Ending::Code(signal.or(status.code().map(i64::from)).unwrap_or(1))),
    }
}
