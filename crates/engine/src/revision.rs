//! `verify --rev`: a baseline and a patch from git. Only plumbing is used, so no hook or filter of the repository runs.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use sitemend_core::event::GitState;
use sitemend_core::input::InputError;
use sitemend_core::manifest::{SYMLINK_MODE, inside_path, is_secret_file};
use sitemend_core::patch::{NewFile, Proposal};
use sitemend_core::record::Run;

use crate::error::{Error, storage};
use crate::options::Options;
use crate::run::{Origin, Task, run_from};
use crate::site::{Site, real_folder};

const CHANGES_NOTHING: &str = "changes nothing in";

/// Object id and mode by path.
pub(crate) type Tree = BTreeMap<String, (String, u32)>;

/// `range` is `A..B`, `A...B`, or `A` for the working tree. The baseline's journeys and settings are A's.
pub async fn run_revision(
    folder: &Path,
    range: &str,
    task: impl FnOnce(Proposal) -> Task,
    options: &Options,
) -> Result<Run, Error> {
    let folder = real_folder(folder)?;
    let git = Git(&folder);
    let prefix = git.line(&["rev-parse", "--show-prefix"])?;
    let (base, head) = git.ends(range)?;
    let export = options.home.temporary_folder()?;
    // Named like the repository, because a site's name defaults to its folder's.
    let root = export
        .path()
        .join(Path::new(&git.line(&["rev-parse", "--show-toplevel"])?).file_name().unwrap_or("site".as_ref()));
    let (before, absent) = git.tree_with_submodules(&base)?;
    git.export(&before, &root).map_err(storage("export the revision into", &root))?;
    let mut site = Site::load(&root.join(&prefix))
        .map_err(|error| InputError { message: format!("at {base:.12}: {}", error.message), ..error })?;
    site.is_exported = true;

    let tip = range.rsplit_once("..").map_or("", |(_, tip)| tip);
    let state = git
        .state(if tip.is_empty() { "HEAD" } else { tip })
        .map(|state| GitState { base: Some(base.clone()), ..state });
    let before = within(before, &prefix);
    let files = match head {
        Some(head) => {
            let (after, absent_now) = git.tree_with_submodules(&head)?;
            let (absent, absent_now) = (within(absent, &prefix), within(absent_now, &prefix));
            if let Some(path) =
                absent.keys().chain(absent_now.keys()).find(|path| absent.get(*path) != absent_now.get(*path))
            {
                let message =
                    format!("--rev {range} moves the submodule {path} between commits that are not both here");
                return Err(InputError::new(message)
                    .help("fetch them: git submodule update --init --recursive")
                    .into());
            }
            git.committed_changes(&before, &within(after, &prefix)).map_err(storage("read the history of", &folder))?
        }
        None => git.working_changes(&before, &site.folder, options)?,
    };
    if files.is_empty() {
        return Err(InputError::new(format!("--rev {range} {CHANGES_NOTHING} {}", folder.display())).into());
    }
    run_from(Origin { snapshot: None, folder: folder.clone(), git: state }, site, task(Proposal::Files(files)), options)
        .await
}

/// Whether [`run_revision`] found nothing to judge.
pub fn is_unchanged(error: &Error) -> bool {
    matches!(error, Error::Input(error) if error.message.contains(CHANGES_NOTHING))
}

/// `None` outside a repository, and before its first commit.
pub(crate) fn git_state(folder: &Path) -> Option<GitState> {
    folder.ancestors().any(|above| above.join(".git").exists()).then(|| Git(folder).state("HEAD"))?
}

pub(crate) fn within(tree: Tree, prefix: &str) -> Tree {
    tree.into_iter().filter_map(|(path, blob)| Some((path.strip_prefix(prefix)?.to_owned(), blob))).collect()
}

pub struct Git<'a>(pub &'a Path);

impl Git<'_> {
    fn state(&self, name: &str) -> Option<GitState> {
        let resolve =
            |flag, name: &str| self.line(&["rev-parse", "--verify", "--quiet", flag, "--end-of-options", name]).ok();
        let branch = resolve("--abbrev-ref", name).filter(|branch| !matches!(branch.as_str(), "" | "HEAD"));
        Some(GitState { branch, commit: resolve("--verify", &format!("{name}^{{commit}}"))?, base: None })
    }

    fn ends(&self, range: &str) -> Result<(String, Option<String>), InputError> {
        let commit = |name: &str| {
            let name = if name.is_empty() { "HEAD" } else { name };
            let found =
                self.line(&["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{name}^{{commit}}")]);
            found.map_err(|_| InputError::new(format!("--rev: git knows no commit `{name}`")))
        };
        match (range.split_once("..."), range.split_once("..")) {
            (Some((a, b)), _) => Ok((self.line(&["merge-base", &commit(a)?, &commit(b)?])?, Some(commit(b)?))),
            (None, Some((a, b))) => Ok((commit(a)?, Some(commit(b)?))),
            (None, None) => Ok((commit(range)?, None)),
        }
    }

    /// The files under `folder`, which like their paths starts at the repository's top.
    pub(crate) fn tree(&self, commit: &str, folder: &str) -> Result<Tree, InputError> {
        let listing = self.output(&["ls-tree", "-r", "-z", "--full-tree", commit, "--", folder])?;
        let blobs = listing.split('\0').filter_map(|line| {
            let (details, path) = line.split_once('\t')?;
            let [mode, "blob", id] = details.split(' ').collect::<Vec<_>>()[..] else { return None };
            let mode = u32::from_str_radix(mode, 8).ok()?;
            Some((inside_path(path)?, (id.to_owned(), if mode == SYMLINK_MODE { mode } else { mode & 0o777 })))
        });
        Ok(blobs.collect())
    }

    /// The files of a commit and of its submodules, and the submodules whose commits this repository lacks.
    fn tree_with_submodules(&self, commit: &str) -> Result<(Tree, Tree), InputError> {
        let (mut files, mut absent) = (self.tree(commit, ".")?, Tree::new());
        for line in self.output(&["ls-tree", "-r", "-z", "--full-tree", commit])?.split('\0') {
            let Some((id, folder)) = line.strip_prefix("160000 commit ").and_then(|rest| rest.split_once('\t')) else {
                continue;
            };
            let Some(folder) = inside_path(folder) else { continue };
            let below = |tree: Tree| tree.into_iter().map(|(path, blob)| (format!("{folder}/{path}"), blob));
            match self.tree_with_submodules(id) {
                Ok((inner, inner_absent)) => {
                    files.extend(below(inner));
                    absent.extend(below(inner_absent));
                }
                Err(_) => drop(absent.insert(folder.clone(), (id.to_owned(), 0))),
            }
        }
        Ok((files, absent))
    }

    /// The object stores of the submodules that have been cloned.
    fn submodule_objects(&self) -> Vec<PathBuf> {
        let own = self.0.ancestors().map(|folder| folder.join(".git/modules")).find(|modules| modules.is_dir());
        let (mut waiting, mut found) = (Vec::from_iter(own), Vec::new());
        while let Some(folder) = waiting.pop() {
            if folder.join("HEAD").is_file() {
                found.push(folder.join("objects"));
                waiting.push(folder.join("modules"));
            } else {
                let entries = fs::read_dir(folder).into_iter().flatten().flatten();
                waiting.extend(
                    entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir())).map(|entry| entry.path()),
                );
            }
        }
        found
    }

    fn export(&self, tree: &Tree, root: &Path) -> io::Result<()> {
        self.each_blob(tree, |path, file| {
            let path = root.join(path);
            if path.ancestors().any(Path::is_symlink) {
                return Err(io::Error::other(format!("{} lies behind a symbolic link", path.display())));
            }
            fs::create_dir_all(path.parent().unwrap_or(root))?;
            if file.mode == SYMLINK_MODE {
                return symlink(std::ffi::OsStr::from_bytes(&file.bytes), path);
            }
            fs::write(&path, file.bytes)?;
            fs::set_permissions(path, fs::Permissions::from_mode(file.mode))
        })
    }

    fn committed_changes(&self, before: &Tree, after: &Tree) -> io::Result<Vec<(String, Option<NewFile>)>> {
        let mut files: Vec<_> =
            before.keys().filter(|path| !after.contains_key(*path)).map(|path| (path.clone(), None)).collect();
        let changed: Tree = after.clone().into_iter().filter(|(path, blob)| before.get(path) != Some(blob)).collect();
        self.each_blob(&changed, |path, file| {
            files.push((path.to_owned(), Some(file)));
            Ok(())
        })?;
        Ok(files)
    }

    /// Untracked files count, unless they are ignored or private.
    fn working_changes(
        &self,
        before: &Tree,
        exported: &Path,
        options: &Options,
    ) -> Result<Vec<(String, Option<NewFile>)>, Error> {
        let listing = self.output(&["ls-files", "-z", "--cached", "--others", "--exclude-standard"])?
            + &self.output(&["ls-files", "-z", "--cached", "--recurse-submodules"])?;
        let is_private = |path: &str| {
            let whole: PathBuf = self.0.join(path);
            is_secret_file(path) || whole.starts_with(options.home.folder()) || options.private_files.contains(&whole)
        };
        let listed = listing.split('\0').filter(|path| !path.is_empty() && !is_private(path));
        let mut files = Vec::new();
        for path in listed.chain(before.keys().map(String::as_str)).collect::<BTreeSet<_>>() {
            let (old, new) = (read_file(&exported.join(path))?, read_file(&self.0.join(path))?);
            if old.as_ref().map(|file| (&file.bytes, file.mode)) != new.as_ref().map(|file| (&file.bytes, file.mode)) {
                files.push((path.to_owned(), new));
            }
        }
        Ok(files)
    }

    pub(crate) fn each_blob(
        &self,
        tree: &Tree,
        mut take: impl FnMut(&str, NewFile) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut git = self.command(&["cat-file", "--batch"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (Some(mut asks), Some(answers)) = (git.stdin.take(), git.stdout.take()) else {
            unreachable!("both are piped")
        };
        let mut answers = BufReader::new(answers);
        let taken = tree.iter().try_for_each(|(path, (id, mode))| {
            writeln!(asks, "{id}")?;
            let mut header = String::new();
            answers.read_line(&mut header)?;
            let size = header.split_whitespace().nth(2).and_then(|size| size.parse::<usize>().ok());
            let mut bytes =
                vec![0; size.ok_or_else(|| io::Error::other(format!("git lacks the content of {path}")))? + 1];
            answers.read_exact(&mut bytes)?;
            bytes.pop();
            take(path, NewFile { bytes, mode: *mode })
        });
        drop((asks, answers));
        git.wait().and(taken)
    }

    pub fn line(&self, arguments: &[&str]) -> Result<String, InputError> {
        Ok(self.output(arguments)?.trim_end_matches('\n').to_owned())
    }

    pub fn output(&self, arguments: &[&str]) -> Result<String, InputError> {
        let output =
            self.command(arguments).output().map_err(|cause| InputError::new(format!("cannot run git: {cause}")))?;
        if !output.status.success() {
            return Err(InputError::new(format!("git: {}", String::from_utf8_lossy(&output.stderr).trim())));
        }
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut git = Command::new("git");
        // A repository's own configuration can name a monitor to run, or a remote to fetch missing objects from.
        git.current_dir(self.0).args(["-c", "core.fsmonitor=false"]).env("GIT_ALLOW_PROTOCOL", "").args(arguments);
        // In a hook, these would make our folder the top of the work tree.
        git.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
        git.envs([("GIT_NO_LAZY_FETCH", "1"), ("GIT_OPTIONAL_LOCKS", "0"), ("GIT_LITERAL_PATHSPECS", "1")]);
        git.env("GIT_ALTERNATE_OBJECT_DIRECTORIES", std::env::join_paths(self.submodule_objects()).unwrap_or_default());
        git
    }
}

/// As git would record it; `None` for anything but a file or a link.
fn read_file(path: &Path) -> Result<Option<NewFile>, Error> {
    let file = match path.symlink_metadata() {
        Ok(found) if found.is_symlink() => {
            fs::read_link(path).map(|to| NewFile { bytes: to.into_os_string().into_vec(), mode: SYMLINK_MODE })
        }
        Ok(found) if found.is_file() => {
            fs::read(path).map(|bytes| NewFile { bytes, mode: if found.mode() & 0o100 == 0 { 0o644 } else { 0o755 } })
        }
        _ => return Ok(None),
    };
    file.map(Some).map_err(storage("read", path))
}
