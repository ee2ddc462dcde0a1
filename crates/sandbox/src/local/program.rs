//! A program that the user names, run on this machine with a disposable copy of a snapshot as its working folder.

use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use futures_util::FutureExt;
use sitemend_core::input::InputError;
use sitemend_core::manifest::{file_name, is_secret_file};
use tokio::io::AsyncReadExt;
use tokio::process::Command;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::group::Group;
use super::{archive, unpack};
use crate::error::{OrEngine, Result};
use crate::output::Tail;
use crate::snapshot::Snapshot;

/// Variables that hold what sitemend keeps from proposers. With the server's token, one could apply its own patch.
const PRIVATE_VARIABLES: [&str; 7] = [
    "SITEMEND_SECRET_",
    "SITEMEND_MEMORY",
    "SITEMEND_MODEL_KEY",
    "SITEMEND_TOKEN",
    "SITEMEND_WEBHOOK_",
    "SITEMEND_SENTRY_",
    "SITEMEND_SLACK_",
];
/// A child that has left the group may hold the output open for ever.
const LAST_WORDS: Duration = Duration::from_secs(2);

#[derive(Debug, Clone)]
pub struct Program {
    /// Absolute, so that nothing in the copy can take its place.
    path: PathBuf,
    arguments: Vec<String>,
    timeout: Duration,
}

pub struct Ran {
    /// What it printed, or how it failed: words that follow its name.
    pub output: std::result::Result<Vec<u8>, String>,
    /// The end of its standard error.
    pub log: String,
}

impl Program {
    /// The program, and an interpreter's script, are looked for from the current folder.
    pub fn find(words: &[String], timeout: Duration) -> std::result::Result<Self, InputError> {
        let (program, arguments) = words.split_first().ok_or_else(|| InputError::new("the command is empty"))?;
        let missing = |name: &str| InputError::new(format!("{name} was not found, or is not executable"));
        let path = which::which(program).ok().and_then(|path| std::path::absolute(path).ok());
        let mut found = Self { path: path.ok_or_else(|| missing(program))?, arguments: arguments.to_vec(), timeout };
        let name = file_name(program);
        let is_interpreter =
            name.starts_with("python") || ["node", "php", "sh", "bash", "ruby", "perl"].contains(&name);
        let is_inline = |word: &String| ["-c", "-e", "-m", "-r"].contains(&word.as_str());
        let mut options = found.arguments.iter_mut().take_while(|word| is_interpreter && !is_inline(word));
        if let Some(script) =
            options.find(|word| Path::new(word).is_file() || word.contains(['.', '/']) && !word.starts_with('-'))
        {
            let path = std::fs::canonicalize(&script)
                .map_err(|cause| InputError::new(format!("cannot open the script {script}: {cause}")))?;
            *script = path.to_string_lossy().into_owned();
        }
        Ok(found)
    }

    pub fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// When this returns or is dropped, the program and all that it started are killed, and the copy is removed.
    pub async fn run(&self, snapshot: &Snapshot, scratch: &Path, input: &[u8], most_bytes: usize) -> Result<Ran> {
        let folder =
            tempfile::Builder::new().prefix("proposer-").tempdir_in(scratch).or_engine("make a folder for the copy")?;
        let (ended, tasks, log) = (CancellationToken::new(), TaskTracker::new(), Tail::default());
        let copy = folder.path().join("site");
        let group = Group::new(ended.clone(), &tasks, || drop(folder))?;
        let files = archive(&snapshot.filtered(|path| !is_secret_file(path)), None, scratch, &log).await?;
        unpack(&files, &copy, &tasks).await?;
        let output = self.watch(&group, &ended, &copy, input, most_bytes, &log).await;
        ended.cancel();
        tasks.close();
        tasks.wait().await;
        Ok(Ran { output: output.unwrap_or_else(|cause| Err(format!("could not be run: {cause}"))), log: log.text() })
    }

    async fn watch(
        &self,
        group: &Group,
        ended: &CancellationToken,
        copy: &Path,
        input: &[u8],
        most_bytes: usize,
        log: &Tail,
    ) -> io::Result<std::result::Result<Vec<u8>, String>> {
        // A file, so that a program which never reads it blocks nothing.
        let mut stdin = tempfile::tempfile_in(copy.parent().unwrap_or(copy))?;
        stdin.write_all(input).and_then(|()| stdin.rewind())?;
        let variables = std::env::vars_os().filter(|(name, _)| {
            // Git's own variables would point the program at the user's repository.
            let name = name.to_string_lossy();
            !PRIVATE_VARIABLES
                .iter()
                .chain(&["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"])
                .any(|start| name.starts_with(start))
        });
        let mut command = Command::new(&self.path);
        command.args(&self.arguments).current_dir(copy).env_clear().envs(variables).env("PWD", copy);
        command.env("GIT_CEILING_DIRECTORIES", copy.parent().unwrap_or(copy));
        command.process_group(group.id()).kill_on_drop(true);
        let mut child = command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let (stdout, stderr) = child.stdout.take().zip(child.stderr.take()).expect("both are piped");
        let mut output = Vec::new();
        let reading = async {
            let printed = async {
                let count = stdout.take(most_bytes as u64 + 1).read_to_end(&mut output).await.unwrap_or_default();
                if count > most_bytes { Err(format!("printed more than {} MB", most_bytes >> 20)) } else { Ok(()) }
            };
            tokio::try_join!(printed, log.clone().follow(stderr).map(Ok)).map(drop)
        };
        let abandoned = async {
            ended.cancelled().await;
            tokio::time::sleep(LAST_WORDS).await;
        };
        let waiting = async {
            let status = tokio::time::timeout(self.timeout, child.wait()).await;
            // Killing what it left behind closes the pipes.
            ended.cancel();
            Ok(status)
        };
        let reading = async {
            tokio::select! { read = reading => read, () = abandoned => Ok(()) }
        };
        Ok(match tokio::try_join!(waiting, reading) {
            Err(flood) => Err(flood),
            Ok((Err(_), ())) => Err(format!("did not finish within {} s", self.timeout.as_secs())),
            Ok((Ok(status), ())) => match status? {
                status if status.success() => Ok(output),
                status => Err(format!("failed ({status})")),
            },
        })
    }
}
