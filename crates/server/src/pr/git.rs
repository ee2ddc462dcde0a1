//! git, in a bare repository of our own. The user's checkout is only ever asked questions, so its working tree, index and
//! branches stay as they are, and none of its hooks, filters or transport settings can run.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use sitemend_core::input::shorten;
use tempfile::TempDir;
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use super::Setback;
use super::github::GitHub;

const AUTHOR: &str = "sitemend";
const AUTHOR_EMAIL: &str = "sitemend@sitemend.invalid";
const TIMEOUT: Duration = Duration::from_secs(600);

/// Set when sitemend is called from a hook; they would turn our commands on the user's repository.
const REPOSITORY_VARIABLES: [&str; 9] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_QUARANTINE_PATH",
    "GIT_NAMESPACE",
    "GIT_SHALLOW_FILE",
];

/// Mode and object id by path.
pub type Tree = BTreeMap<String, (String, String)>;

/// A file's mode and bytes, or `None` to delete it.
pub type Edit = (String, Option<(&'static str, Vec<u8>)>);

pub async fn ask(checkout: &Path, arguments: &[&str]) -> Result<String, String> {
    let mut git = command(checkout);
    finish(git.env("GIT_ALLOW_PROTOCOL", "").args(arguments), &[]).await
}

/// Reads the output of `ls-tree -z`.
pub fn tree(listing: &str) -> Tree {
    let entries = listing.split('\0').filter_map(|line| {
        let (details, path) = line.split_once('\t')?;
        let [mode, _, id] = details.split(' ').collect::<Vec<_>>()[..] else { return None };
        Some((path.to_owned(), (mode.to_owned(), id.to_owned())))
    });
    entries.collect()
}

pub struct Scratch<'a> {
    folder: TempDir,
    remote: &'a str,
    github: &'a GitHub,
}

impl<'a> Scratch<'a> {
    pub async fn new(parent: &Path, remote: &'a str, github: &'a GitHub) -> Result<Self, Setback> {
        let folder = tempfile::tempdir_in(parent)
            .map_err(|cause| Setback::Failed(format!("cannot write into {}: {cause}", parent.display())))?;
        let scratch = Self { folder, remote, github };
        scratch.run(&["init", "--quiet", "--bare", "--template=", "--object-format=sha1"], &[]).await?;
        Ok(scratch)
    }

    pub async fn default_branch(&self) -> Result<String, Setback> {
        let listing = self.run(&["ls-remote", "--symref", "--", self.remote, "HEAD"], &[]).await?;
        let branch = listing.lines().find_map(|line| line.strip_prefix("ref: refs/heads/")?.strip_suffix("\tHEAD"));
        branch
            .map(str::to_owned)
            .ok_or_else(|| Setback::Refused("the remote has no default branch; name one with --base".into()))
    }

    /// The commit that the remote's branch is at.
    pub async fn tip(&self, branch: &str) -> Result<Option<String>, Setback> {
        let name = format!("refs/heads/{branch}");
        let listing = self.run(&["ls-remote", "--", self.remote, &name], &[]).await?;
        let mut refs = listing.lines().filter_map(|line| line.split_once('\t'));
        Ok(refs.find(|(_, found)| *found == name).map(|(commit, _)| commit.to_owned()))
    }

    /// Fetches one commit with no history, and lists its files.
    pub async fn fetch(&self, commit: &str) -> Result<Tree, Setback> {
        if commit.len() != 40 || !commit.chars().all(|c| c.is_ascii_hexdigit()) {
            return Err(Setback::Failed(format!("`{}` is not a commit's id", shorten(commit, 60))));
        }
        self.run(&["fetch", "--quiet", "--depth=1", "--no-tags", "--no-auto-gc", "--", self.remote, commit], &[])
            .await?;
        Ok(tree(&self.run(&["ls-tree", "-r", "-z", commit], &[]).await?))
    }

    /// The same arguments give the same commit, so a retry pushes nothing new.
    pub async fn commit(&self, parent: &str, edits: &[Edit], message: &str, at: &str) -> Result<String, Setback> {
        let mut entries = String::new();
        for (path, file) in edits {
            entries += &match file {
                Some((mode, bytes)) => {
                    let id = self.run(&["hash-object", "-w", "--no-filters", "--stdin"], bytes).await?;
                    format!("{mode} {id}\t{path}\0")
                }
                None => format!("0 {:040}\t{path}\0", 0),
            };
        }
        self.run(&["read-tree", parent], &[]).await?;
        self.run(&["update-index", "-z", "--index-info"], entries.as_bytes()).await?;
        let tree = self.run(&["write-tree"], &[]).await?;
        let seconds = at.parse::<jiff::Timestamp>().unwrap_or_default().as_second();
        let by = format!("{AUTHOR} <{AUTHOR_EMAIL}> {seconds} +0000");
        let commit = format!("tree {tree}\nparent {parent}\nauthor {by}\ncommitter {by}\n\n{message}");
        self.run(&["hash-object", "-w", "-t", "commit", "--stdin"], commit.as_bytes()).await
    }

    /// Creates the branch, or replaces what an earlier try left there. Anybody else's commit is never overwritten.
    pub async fn push(&self, commit: &str, branch: &str) -> Result<(), Setback> {
        let tip = self.tip(branch).await?;
        if let Some(tip) = &tip {
            if self.holds_the_same(tip, commit).await? {
                return Ok(());
            }
            if self.run(&["log", "-1", "--no-show-signature", "--format=%ce", tip], &[]).await? != AUTHOR_EMAIL {
                return Err(Setback::Refused(format!("the branch {branch} holds somebody else's commit")));
            }
        }
        let lease = format!("--force-with-lease=refs/heads/{branch}:{}", tip.unwrap_or_default());
        let refspec = format!("{commit}:refs/heads/{branch}");
        let Err(setback) = self.run(&["push", "--quiet", &lease, "--", self.remote, &refspec], &[]).await else {
            return Ok(());
        };
        // Another try may have got there first.
        match self.tip(branch).await? {
            Some(tip) if self.holds_the_same(&tip, commit).await? => Ok(()),
            _ => Err(setback),
        }
    }

    async fn holds_the_same(&self, tip: &str, commit: &str) -> Result<bool, Setback> {
        if tip == commit {
            return Ok(true);
        }
        self.fetch(tip).await?;
        Ok(self.run(&["diff-tree", "--name-only", tip, commit], &[]).await?.is_empty())
    }

    async fn run(&self, arguments: &[&str], input: &[u8]) -> Result<String, Setback> {
        // In variables, since a command line is public. git sends the header to this one server only.
        let header = format!("http.{}.extraHeader", self.github.server);
        let authorization = format!("Authorization: Basic {}", self.github.basic_credentials());
        let settings = [
            (header.as_str(), ""),
            (&header, &authorization),
            ("http.followRedirects", "false"),
            ("credential.helper", ""),
            ("core.hooksPath", "/dev/null"),
            ("push.gpgSign", "false"),
        ];
        let mut git = command(self.folder.path());
        git.env("GIT_DIR", self.folder.path()).env("GIT_ALLOW_PROTOCOL", "https:http:ssh:file");
        git.env("GIT_CONFIG_COUNT", settings.len().to_string());
        for (index, (key, value)) in settings.iter().enumerate() {
            git.env(format!("GIT_CONFIG_KEY_{index}"), key).env(format!("GIT_CONFIG_VALUE_{index}"), value);
        }
        let failed = |cause: String| {
            Setback::Failed(format!("git {}: {}", arguments[0], shorten(&self.github.mask(&cause), 600)))
        };
        finish(git.args(arguments), input).await.map_err(failed)
    }
}

fn command(folder: &Path) -> Command {
    let mut git = Command::new("git");
    git.current_dir(folder).args(["-c", "core.fsmonitor=false"]).env("GIT_TERMINAL_PROMPT", "0");
    let traces =
        std::env::vars_os().map(|(name, _)| name).filter(|name| name.to_string_lossy().starts_with("GIT_TRACE"));
    for name in traces.chain(REPOSITORY_VARIABLES.map(Into::into)) {
        git.env_remove(name);
    }
    git.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    git
}

async fn finish(git: &mut Command, input: &[u8]) -> Result<String, String> {
    let mut child = git.spawn().map_err(|cause| format!("cannot run git: {cause}"))?;
    let mut stdin = child.stdin.take().expect("it is piped");
    // If git stops reading, its own message says why.
    let feed = async move { stdin.write_all(input).await.ok() };
    let (_, output) = tokio::time::timeout(TIMEOUT, async { tokio::join!(feed, child.wait_with_output()) })
        .await
        .map_err(|_| format!("no end after {} minutes", TIMEOUT.as_secs() / 60))?;
    let output = output.map_err(|cause| cause.to_string())?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).trim().to_owned());
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim_end_matches('\n').to_owned())
}
