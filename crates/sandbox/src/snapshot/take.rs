//! Chooses the files of a site's folder that a copy holds, and stores them.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fmt::Display;
use std::fs::{self, File, Metadata};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use sitemend_core::input::InputError;
use sitemend_core::manifest::{Entry, Manifest, is_secret_file};
use sitemend_core::settings::{SETTINGS_FILE, SiteSettings};

use super::parents;
use super::tracked::tracked_files;
use crate::error::{OrEngine, Result, SandboxError};
use crate::store::Store;

const MOST_FILES: usize = 200_000;
const MOST_GIB: u64 = 4;
const DEEPEST: usize = 100;
const EXCLUDE_HELP: &str = "leave out what the site does not need with `exclude` under [site]";

type Found = BTreeMap<String, Metadata>;

/// What becomes of the files that `.gitignore` names and git does not track.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ignored {
    LeftOut,
    Kept,
}

pub(super) fn manifest(
    store: &Store,
    site: &Path,
    settings: &SiteSettings,
    leave_out: &[PathBuf],
    ignored: Ignored,
) -> Result<Manifest> {
    let site = site.canonicalize().map_err(|error| unreadable(site, error))?;
    let found = choose(&site, settings, leave_out, ignored)?;
    // Before any byte is stored, so that a refusal is quick.
    if found.values().filter(|metadata| metadata.is_file()).map(Metadata::len).sum::<u64>() > MOST_GIB << 30 {
        return Err(SandboxError::input(format!("the site holds more than {MOST_GIB} GiB"), EXCLUDE_HELP));
    }
    let filled: BTreeSet<&str> = found.keys().flat_map(|path| parents(path)).collect();
    let mut entries = BTreeMap::new();
    for (path, metadata) in &found {
        let entry = if metadata.is_symlink() {
            link(&site, path)?
        } else if metadata.is_file() {
            Some(file(store, &site.join(path), metadata)?)
        } else {
            (metadata.is_dir() && !filled.contains(path.as_str())).then_some(Entry::Folder)
        };
        entries.extend(entry.map(|entry| (path.clone(), entry)));
    }
    Ok(Manifest(entries))
}

/// The files and links that a copy would hold under the default settings.
pub fn find_site_files(site: &Path) -> Result<Vec<String>, SandboxError> {
    let site = site.canonicalize().map_err(|error| unreadable(site, error))?;
    let found = choose(&site, &SiteSettings::default(), &[], Ignored::LeftOut)?;
    Ok(found.into_iter().filter(|(_, metadata)| !metadata.is_dir()).map(|(path, _)| path).collect())
}

/// A hash of the names, sizes and change times of the files that a copy would hold. No content is read.
pub fn stamp_site_files(site: &Path, settings: &SiteSettings, leave_out: &[PathBuf]) -> Result<String, SandboxError> {
    let files =
        choose(site, settings, leave_out, Ignored::LeftOut)?.into_iter().filter(|(_, metadata)| !metadata.is_dir());
    let stamps = files.map(|(path, file)| format!("{path}\0{} {} {}\0", file.len(), file.ctime(), file.ctime_nsec()));
    Ok(sitemend_core::digest::digest(stamps.collect::<String>()))
}

/// The files that stay out of copies because they hold credentials, git-ignored or not.
pub fn find_secret_files(site: &Path) -> Vec<String> {
    // Installed packages ship test keys and CA bundles, which are nobody's secret.
    let is_own = |entry: &ignore::DirEntry| {
        entry.file_name() != ".git" && !crate::copy::is_dependency_folder(&entry.file_name().to_string_lossy())
    };
    let files = WalkBuilder::new(site).standard_filters(false).filter_entry(is_own).sort_by_file_name(Ord::cmp).build();
    let files = files.flatten().take(MOST_FILES).filter(|entry| !entry.path().is_dir());
    let paths = files.filter_map(|entry| Some(entry.path().strip_prefix(site).ok()?.to_str()?.to_owned()));
    paths.filter(|path| is_secret_file(path)).collect()
}

fn choose(site: &Path, settings: &SiteSettings, leave_out: &[PathBuf], ignored: Ignored) -> Result<Found> {
    let include = globs(site, "include", &settings.include)?;
    let exclude = globs(site, "exclude", &settings.exclude)?;
    let mut leave_out: Vec<PathBuf> = leave_out.iter().filter_map(|path| path.canonicalize().ok()).collect();
    leave_out.push(site.join(SETTINGS_FILE));
    let wanted = move |entry: &ignore::DirEntry| {
        let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
        entry.file_name() != ".git"
            && !leave_out.iter().any(|path| path == entry.path())
            && !exclude.matched(entry.path(), is_folder).is_ignore()
    };

    let mut found = Found::new();
    // Outside a repository, a .gitignore above the site has no say in it.
    let in_repository = site.ancestors().any(|folder| folder.join(".git").exists());
    let (mut unignored, obeys_git) = (WalkBuilder::new(site), ignored == Ignored::LeftOut);
    unignored.standard_filters(false).git_ignore(obeys_git).git_exclude(obeys_git);
    unignored.require_git(in_repository).parents(in_repository).filter_entry(wanted.clone());
    let is_no_secret = |path: &str, is_folder| is_folder || !is_secret_file(path);
    collect(site, &unignored, &mut found, is_no_secret)?;
    if in_repository && obeys_git {
        let missed = tracked_files(site).into_iter().filter(|path| !found.contains_key(&*path.to_string_lossy()));
        let on_the_way: HashSet<PathBuf> =
            missed.flat_map(|path| path.ancestors().map(|part| site.join(part)).collect::<Vec<_>>()).collect();
        // A walk, so that no path in git's index can lead through a link or out of the site.
        let (mut tracked, wanted) = (WalkBuilder::new(site), wanted.clone());
        tracked.standard_filters(false).filter_entry(move |entry| on_the_way.contains(entry.path()) && wanted(entry));
        collect(site, &tracked, &mut found, is_no_secret)?;
    }
    if !include.is_empty() {
        let mut everything = WalkBuilder::new(site);
        everything.standard_filters(false).filter_entry(wanted);
        let is_included = |path: &str, is_folder| include.matched_path_or_any_parents(path, is_folder).is_ignore();
        collect(site, &everything, &mut found, is_included)?;
    }
    Ok(found)
}

fn collect(site: &Path, walk: &WalkBuilder, found: &mut Found, keep: impl Fn(&str, bool) -> bool) -> Result<()> {
    for entry in walk.build() {
        let entry = match entry {
            Ok(entry) => entry,
            Err(ignore::Error::WithPath { path, err }) => {
                let relative = path.strip_prefix(site).unwrap_or(Path::new("")).to_string_lossy();
                if err.is_io() && keep(&relative, true) {
                    return Err(unreadable(&path, err));
                }
                continue;
            }
            // Git skips a line of .gitignore that does not parse, too.
            Err(error) if !error.is_io() => continue,
            Err(error) => return Err(unreadable(site, error)),
        };
        let relative = entry.path().strip_prefix(site).unwrap_or(entry.path());
        let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
        if entry.depth() == 0 || !keep(&relative.to_string_lossy(), is_folder) {
            continue;
        }
        let path = relative.to_str().ok_or_else(|| unreadable(entry.path(), "its name is not UTF-8"))?;
        if entry.depth() > DEEPEST {
            return Err(unreadable(entry.path(), format!("it is more than {DEEPEST} folders deep")));
        }
        found.insert(path.to_owned(), entry.metadata().map_err(|error| unreadable(entry.path(), error))?);
        if found.len() > MOST_FILES {
            return Err(SandboxError::input(format!("the site holds more than {MOST_FILES} files"), EXCLUDE_HELP));
        }
    }
    Ok(())
}

fn globs(site: &Path, key: &str, patterns: &[String]) -> Result<Gitignore> {
    let invalid = |error| InputError::new(format!("`{key}` under [site] has a bad glob: {error}"));
    let mut builder = GitignoreBuilder::new(site);
    for pattern in patterns {
        let anchored = pattern.strip_prefix('.').filter(|rest| rest.starts_with('/'));
        builder.add_line(None, anchored.unwrap_or(pattern)).map_err(invalid)?;
    }
    Ok(builder.build().map_err(invalid)?)
}

fn file(store: &Store, path: &Path, metadata: &Metadata) -> Result<Entry> {
    let source = File::options().read(true).custom_flags(nix::libc::O_NOFOLLOW).open(path);
    let source = source.map_err(|error| unreadable(path, error))?;
    let (hash, size) = store.put_stream(source).or_engine(&format!("store {}", path.display()))?;
    Ok(Entry::File { hash, size, mode: metadata.permissions().mode() & 0o777 })
}

/// A link that comes back into the site from outside is made relative, so that it leads into the copy. One that leads
/// to a folder around the site is left out, since a copy could write to the site through it.
fn link(site: &Path, path: &str) -> Result<Option<Entry>> {
    let link = site.join(path);
    let mut target = fs::read_link(&link).map_err(|error| unreadable(&link, error))?;
    let destination = link.canonicalize().unwrap_or_else(|_| target.clone());
    let depth = parents(path).count();
    let goes_outside = target.is_absolute() || target.iter().take_while(|part| *part == "..").count() > depth;
    match destination.strip_prefix(site) {
        Ok(inside) if goes_outside => target = Path::new(&format!("./{}", "../".repeat(depth))).join(inside),
        Err(_) if site.starts_with(&destination) => return Ok(None),
        _ => {}
    }
    let target = target.to_str().ok_or_else(|| unreadable(&link, "its target is not UTF-8"))?;
    Ok(Some(Entry::Symlink { target: target.to_owned() }))
}

fn unreadable(path: &Path, cause: impl Display) -> SandboxError {
    SandboxError::input(format!("cannot copy {}: {cause}", path.display()), EXCLUDE_HELP)
}
