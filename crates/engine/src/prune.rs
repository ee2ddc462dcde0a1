//! Removes old runs and checkpoints, and then the stored files that nothing names any more.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::apply::{lock_sites, may_be_undone};
use crate::error::{Error, storage};
use crate::home::{Home, new_run_id};
use crate::journal::is_live;

const OBJECTS_LOCK: &str = ".objects";

/// Whatever looks like a hash is taken for one, so that no format has to be understood for its files to be kept.
static HASH: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"("(?:source|snapshot)": ?)?"([0-9a-f]{64})""#).expect("a valid pattern"));

#[derive(Debug, Default)]
pub struct Prune {
    /// Remove what began before this.
    pub before: Option<jiff::Timestamp>,
    /// Remove the oldest until runs, checkpoints and their files take no more than this.
    pub max_bytes: Option<u64>,
    pub is_dry_run: bool,
}

#[derive(Debug, Default, serde::Serialize, schemars::JsonSchema)]
pub struct Pruned {
    pub dry_run: bool,
    /// The ids of the runs and checkpoints, oldest first.
    pub removed: Vec<String>,
    /// Those that a limit would have removed.
    pub kept: Vec<Kept>,
    pub freed_bytes: u64,
    /// Of runs, checkpoints and their files. Memory and the cache of installs do not count.
    pub remaining_bytes: u64,
    /// Stored files that nothing names, but that a run under way may be using. The next `prune` removes them.
    pub deferred_bytes: u64,
}

#[derive(Debug, serde::Serialize, schemars::JsonSchema)]
pub struct Kept {
    pub id: String,
    pub reason: Need,
}

#[derive(Debug, Clone, Copy, serde::Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Need {
    Running,
    Undo,
    LastPassing,
    /// Without the run, its patch could be proposed and applied again.
    Rejection,
}

/// All that is stored under one id.
#[derive(Default)]
struct Item {
    paths: Vec<PathBuf>,
    bytes: u64,
    objects: HashSet<String>,
}

impl Home {
    /// A run names its stored files only when it ends. While it holds this, none is removed.
    pub(crate) fn hold_objects(&self) -> Result<File, Error> {
        let lock = self.lock_file(OBJECTS_LOCK)?;
        lock.lock_shared().map(|()| lock).map_err(storage("lock", self.folder()))
    }

    pub fn prune(&self, limits: &Prune) -> Result<Pruned, Error> {
        let (_sites, objects) = (lock_sites(self)?, self.lock_file(OBJECTS_LOCK)?);
        let is_alone = objects.try_lock().is_ok();
        // This gives every finished run its checkpoint, so one that has none below is only now beginning or ending.
        self.all_checkpoints()?;
        let sizes = self.store.sizes().map_err(storage("list the stored files of", self.folder()))?;
        let items = self.items(&sizes)?;
        let last_passing: HashSet<String> =
            self.all_checkpoints()?.into_iter().filter(|each| each.last_passing).map(|each| each.id).collect();
        let mut users: HashMap<&String, usize> = HashMap::new();
        items.values().flat_map(|item| &item.objects).for_each(|hash| *users.entry(hash).or_default() += 1);
        let mut remaining_bytes: u64 =
            items.values().map(|item| item.bytes).chain(users.keys().map(|hash| sizes[*hash])).sum();

        let mut pruned = Pruned { dry_run: limits.is_dry_run, ..Pruned::default() };
        let cutoff = limits.before.map(new_run_id);
        for (id, item) in &items {
            let is_old = cutoff.as_ref().is_some_and(|cutoff| id < cutoff);
            if !is_old && limits.max_bytes.is_none_or(|max| remaining_bytes <= max) {
                continue;
            }
            let needs = [
                (is_live(&self.run_folder(id)) || !is_alone && item.paths == [self.run_folder(id)], Need::Running),
                (may_be_undone(self, id), Need::Undo),
                (last_passing.contains(id), Need::LastPassing),
                (self.rejection(id).is_some(), Need::Rejection),
            ];
            if let Some((_, reason)) = needs.into_iter().find(|(holds, _)| *holds) {
                pruned.kept.push(Kept { id: id.clone(), reason });
                continue;
            }
            if !limits.is_dry_run {
                item.paths.iter().try_for_each(|path| self.discard(id, path))?;
            }
            for hash in &item.objects {
                users.entry(hash).and_modify(|count| *count -= 1);
                remaining_bytes -= if users[hash] == 0 { sizes[hash] } else { 0 };
            }
            (remaining_bytes, pruned.freed_bytes) = (remaining_bytes - item.bytes, pruned.freed_bytes + item.bytes);
            pruned.removed.push(id.clone());
        }

        let may_sweep = is_alone && !items.keys().any(|id| is_live(&self.run_folder(id)));
        for (hash, size) in sizes.iter().filter(|(hash, _)| users.get(hash).is_none_or(|count| *count == 0)) {
            *(if may_sweep { &mut pruned.freed_bytes } else { &mut pruned.deferred_bytes }) += size;
            if may_sweep && !limits.is_dry_run {
                self.store.remove(hash).map_err(storage("remove a stored file of", self.folder()))?;
            }
        }
        Ok(Pruned { remaining_bytes: remaining_bytes + pruned.deferred_bytes, ..pruned })
    }

    /// Oldest first.
    fn items(&self, sizes: &HashMap<String, u64>) -> Result<BTreeMap<String, Item>, Error> {
        let mut items: BTreeMap<String, Item> = BTreeMap::new();
        let mut snapshots: HashMap<String, Vec<String>> = HashMap::new();
        // A checkpoint goes after its run, from which it would otherwise come back.
        for part in ["runs", "restores", "checkpoints"] {
            for name in self.runs_in(part)? {
                let item = items.entry(name.split('.').next().unwrap_or_default().to_owned()).or_default();
                let path = self.folder().join(part).join(&name);
                for file in files_at(&path) {
                    item.bytes += file.metadata().map_or(0, |found| found.len());
                    if file.extension().is_none_or(|extension| extension != "json" && extension != "jsonl") {
                        continue;
                    }
                    for found in HASH.captures_iter(&read_if_there(&file)?) {
                        let hash = String::from_utf8_lossy(&found[2]).into_owned();
                        if found.get(1).is_some() {
                            let files = snapshots.entry(hash.clone()).or_insert_with(|| self.files_of(&hash));
                            item.objects.extend(files.iter().cloned());
                        }
                        item.objects.insert(hash);
                    }
                }
                item.objects.retain(|hash| sizes.contains_key(hash));
                item.paths.push(path);
            }
        }
        Ok(items)
    }

    fn files_of(&self, snapshot: &str) -> Vec<String> {
        self.stored_snapshot(snapshot).iter().flat_map(|found| found.manifest().file_hashes()).cloned().collect()
    }

    /// A folder leaves its list in one step, so that a kill leaves no half of a run.
    fn discard(&self, id: &str, path: &Path) -> Result<(), Error> {
        let bin = self.scratch_folder(&format!("{id}-pruned"));
        if !path.is_dir() {
            return fs::remove_file(path).map_err(storage("remove", path));
        }
        let _ = fs::remove_dir_all(&bin);
        fs::rename(path, &bin).map_err(storage("remove", path))?;
        // What stays is swept with the other leftovers.
        let _ = fs::remove_dir_all(&bin);
        Ok(())
    }
}

fn files_at(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flatten().flat_map(|entry| files_at(&entry.path())).collect(),
        Err(_) => vec![path.to_owned()],
    }
}

/// A file that is there and cannot be read stops everything, since it may name files that must stay.
fn read_if_there(path: &Path) -> Result<Vec<u8>, Error> {
    match fs::read(path) {
        Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => Ok(Vec::new()),
        read => read.map_err(storage("read", path)),
    }
}
