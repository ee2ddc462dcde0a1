//! A site's commits as snapshots, read straight from git's objects. Nothing in the repository is written or run.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use sitemend_core::bisection::Revision;
use sitemend_core::manifest::{Entry, Manifest, SYMLINK_MODE};
use sitemend_core::patch::NewFile;
use sitemend_sandbox::Snapshot;

use crate::error::{Error, storage};
use crate::home::Home;
use crate::left_out::Rules;
use crate::revision::{Git, Tree, within};
use crate::site::Site;

/// How often the site's folder is followed to an earlier name.
const MOST_MOVES: usize = 4;
const LFS_POINTER: &[u8] = b"version https://git-lfs.";

#[derive(Clone)]
pub(super) struct Commit {
    pub revision: Revision,
    /// Where the site lay in it: empty, or ending in `/`.
    pub prefix: String,
}

pub(super) struct Commits<'a> {
    site: &'a Site,
    home: &'a Home,
    today: Snapshot,
    top: PathBuf,
    pub prefix: String,
    /// Today's files that `HEAD` has too; `None` until a revision is needed.
    tracked: Option<BTreeSet<String>>,
    /// Where checking out changes a file, as only the repository's own filters could tell.
    checkouts: HashMap<String, Checkout>,
    /// By path and object id; `None` for what snapshots leave out.
    entries: HashMap<(String, String), Option<Entry>>,
}

#[derive(Clone, Copy)]
enum Checkout {
    CrLf,
    /// Git LFS holds the content, so today's stands in for every revision's.
    Elsewhere,
}

impl<'a> Commits<'a> {
    pub fn open(site: &'a Site, home: &'a Home, today: &Snapshot) -> Result<Self, Error> {
        let git = Git(&site.folder);
        let (top, prefix) = (git.line(&["rev-parse", "--show-toplevel"])?, git.line(&["rev-parse", "--show-prefix"])?);
        let (tracked, checkouts, entries) = Default::default();
        Ok(Self { site, home, today: today.clone(), top: top.into(), prefix, tracked, checkouts, entries })
    }

    pub fn is_shallow(&self) -> bool {
        Git(&self.top).line(&["rev-parse", "--is-shallow-repository"]).is_ok_and(|answer| answer == "true")
    }

    pub fn parents(&self, commit: &str) -> Vec<String> {
        let listed = Git(&self.top).line(&["rev-parse", &format!("{commit}^@")]);
        listed.unwrap_or_default().lines().map(str::to_owned).collect()
    }

    /// Those that changed the site, along first parents, newest first. `tip` is one commit or a range.
    pub fn line(&self, tip: &str, prefix: &str, limit: usize) -> Result<Vec<Commit>, Error> {
        let mut line = self.changing(tip, prefix, limit)?;
        for _ in 0..MOST_MOVES {
            let oldest = line.last().filter(|_| line.len() < limit && !tip.contains(".."));
            let Some((parent, prefix)) = oldest.and_then(|oldest| self.earlier_place(oldest)) else { break };
            line.extend(self.changing(&parent, &prefix, limit - line.len())?);
        }
        Ok(line)
    }

    fn changing(&self, tip: &str, prefix: &str, limit: usize) -> Result<Vec<Commit>, Error> {
        let (limit, format) = (format!("--max-count={limit}"), "--format=%H%x00%aI%x00%an%x00%s");
        let arguments = ["rev-list", "--first-parent", "--encoding=UTF-8", format, &limit, tip, "--", folder(prefix)];
        let listing = Git(&self.top).output(&arguments)?;
        let commits = listing.lines().filter_map(|line| {
            let [id, at, author, subject] = line.split('\0').map(str::to_owned).collect::<Vec<_>>().try_into().ok()?;
            Some(Commit { revision: Revision { id, at, author: Some(author), subject }, prefix: prefix.to_owned() })
        });
        Ok(commits.collect())
    }

    /// If `commit` moved the site: its parent, and the folder that held most of the same files there.
    fn earlier_place(&self, commit: &Commit) -> Option<(String, String)> {
        let parent = self.parents(&commit.revision.id).into_iter().next()?;
        let files = self.tree(&commit.revision.id, &commit.prefix).ok()?;
        let paths: HashMap<&String, &String> = files.iter().map(|(path, (id, _))| (id, path)).collect();
        let mut votes: HashMap<String, usize> = HashMap::new();
        for (old_path, (id, _)) in self.tree(&parent, "").ok()? {
            let prefix = paths.get(&id).and_then(|path| old_path.strip_suffix(*path));
            if let Some(prefix) = prefix.filter(|prefix| prefix.is_empty() || prefix.ends_with('/')) {
                *votes.entry(prefix.to_owned()).or_default() += 1;
            }
        }
        let (prefix, count) = votes.into_iter().max_by_key(|(prefix, count)| (*count, prefix.clone()))?;
        (count * 2 > paths.len()).then_some((parent, prefix))
    }

    fn tree(&self, commit: &str, prefix: &str) -> Result<Tree, Error> {
        Ok(within(Git(&self.top).tree(commit, folder(prefix))?, prefix))
    }

    /// Today's files that git would add, and that no commit has yet.
    pub fn new_files(&mut self) -> Result<BTreeSet<String>, Error> {
        let listing =
            Git(&self.site.folder).output(&["ls-files", "-z", "--cached", "--others", "--exclude-standard"])?;
        let tracked = self.tree("HEAD", &self.prefix)?;
        let is_new = |path: &&str| !tracked.contains_key(*path) && self.today.manifest().0.contains_key(*path);
        Ok(listing.split('\0').filter(is_new).map(str::to_owned).collect())
    }

    /// As a checkout would leave the site: what git does not track stays as it is today.
    pub fn manifest(&mut self, commit: &Commit) -> Result<Manifest, Error> {
        if self.tracked.is_none() {
            let head = self.tree("HEAD", &self.prefix)?;
            self.load(&head, true)?;
            self.tracked = Some(head.into_keys().collect());
        }
        let tree = self.tree(&commit.revision.id, &commit.prefix)?;
        self.load(&tree, false)?;
        let mut manifest = Manifest::default();
        for (path, (id, mode)) in tree {
            let Some(mut entry) = self.entries[&(path.clone(), id)].clone() else { continue };
            if let Entry::File { mode: own, .. } = &mut entry {
                *own = match self.today.manifest().0.get(&path) {
                    Some(Entry::File { mode: today, .. }) if (today ^ mode) & 0o100 == 0 => *today,
                    _ => mode,
                };
            }
            manifest.0.insert(path, entry);
        }
        let is_untracked = |path: &String| self.tracked.as_ref().is_some_and(|tracked| !tracked.contains(path));
        for (path, entry) in self.today.manifest().0.iter().filter(|(path, _)| is_untracked(path)) {
            if has_room(&manifest, path) {
                manifest.0.insert(path.clone(), entry.clone());
            }
        }
        Ok(manifest)
    }

    /// Stores the files that are not yet known.
    fn load(&mut self, tree: &Tree, is_head: bool) -> Result<(), Error> {
        let mut wanted = tree.clone();
        wanted.retain(|path, (id, _)| !self.entries.contains_key(&(path.clone(), id.clone())));
        let is_in_today = |path: &str| self.today.manifest().0.contains_key(path);
        let is_unknown = |path: &&str| !is_in_today(path) && !self.site.folder.join(path).is_file();
        let unknown: Vec<&str> = wanted.keys().map(String::as_str).filter(is_unknown).collect();
        let journey_paths = self.site.journey_paths();
        let rules = Rules { settings: &self.site.settings.site, journey_paths: &journey_paths, snapshot: None };
        let copied = rules.copied(&unknown, self.home)?;
        let (wanted, left_out): (Tree, Tree) =
            wanted.into_iter().partition(|(path, _)| is_in_today(path) || copied.contains(path));
        self.entries.extend(left_out.into_iter().map(|(path, (id, _))| ((path, id), None)));

        let top = self.top.clone();
        let loaded = Git(&top).each_blob(&wanted, |path, file| {
            if is_head {
                self.note_checkout(path, &file.bytes);
            }
            let entry = self.entry(path, file)?;
            self.entries.insert((path.to_owned(), wanted[path].0.clone()), Some(entry));
            Ok(())
        });
        loaded.map_err(storage("read the history of", &top))
    }

    fn note_checkout(&mut self, path: &str, committed: &[u8]) {
        let differs = |size: u64| size != committed.len() as u64;
        if !matches!(self.today.manifest().0.get(path), Some(Entry::File { size, .. }) if differs(*size)) {
            return;
        }
        let has_crlf = || self.today.read(path).is_ok_and(|today| today.windows(2).any(|pair| pair == b"\r\n"));
        if committed.starts_with(LFS_POINTER) {
            self.checkouts.insert(path.to_owned(), Checkout::Elsewhere);
        } else if is_lf_text(committed) && has_crlf() {
            self.checkouts.insert(path.to_owned(), Checkout::CrLf);
        }
    }

    fn entry(&self, path: &str, NewFile { mut bytes, mode }: NewFile) -> std::io::Result<Entry> {
        let today = self.today.manifest().0.get(path);
        if mode == SYMLINK_MODE {
            let target = String::from_utf8_lossy(&bytes).into_owned();
            // Snapshots rewrite some targets.
            let is_as_today = self.site.folder.join(path).read_link().is_ok_and(|now| now == Path::new(&target));
            return Ok(today.filter(|_| is_as_today).cloned().unwrap_or(Entry::Symlink { target }));
        }
        match (self.checkouts.get(path), today) {
            (Some(Checkout::Elsewhere), Some(today)) if bytes.starts_with(LFS_POINTER) => return Ok(today.clone()),
            (Some(Checkout::CrLf), _) if is_lf_text(&bytes) => {
                bytes = bytes.split(|byte| *byte == b'\n').collect::<Vec<_>>().join(&b"\r\n"[..]);
            }
            _ => {}
        }
        Ok(Entry::File { hash: self.home.store.put(&bytes)?, size: bytes.len() as u64, mode })
    }
}

fn folder(prefix: &str) -> &str {
    if prefix.is_empty() { "." } else { prefix }
}

fn is_lf_text(bytes: &[u8]) -> bool {
    !bytes.contains(&b'\r') && !bytes.contains(&0)
}

/// Nothing is at `path` or below it, and no file above it.
fn has_room(manifest: &Manifest, path: &str) -> bool {
    let inside = format!("{path}/");
    let mut above = path.match_indices('/').map(|(slash, _)| &path[..slash]).chain([path]);
    above.all(|folder| !manifest.0.contains_key(folder))
        && manifest.0.range(inside.clone()..).next().is_none_or(|(next, _)| !next.starts_with(&inside))
}
