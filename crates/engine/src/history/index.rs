//! The list of runs, kept in a server's memory. The journals stay the truth: other processes add and prune runs at will.

use std::collections::BTreeMap;
use std::fs;
use std::ops::Bound;
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, SystemTime};

use memchr::memmem::Finder;
use parking_lot::{Mutex, MutexGuard};
use sitemend_core::record::{RunState, RunSummary};

use crate::apply::is_applied;
use crate::error::{Error, storage};
use crate::home::Home;

/// Two changes within one tick of the file system's clock leave the same time on the folder.
const FINE_TICK: Duration = Duration::from_millis(20);
const COARSE_TICK: Duration = Duration::from_secs(2);
/// Read at a time while warming up, so that a list can get in between.
const WARMED_AT_ONCE: usize = 20;

pub struct RunIndex {
    home: Home,
    known: Mutex<Known>,
}

pub struct RunSearch<'a> {
    /// Only runs older than this one.
    pub before: Option<&'a str>,
    /// Words that must all occur in the run's id, site, folder or goal, in any letter case.
    pub text: &'a str,
    pub fits: &'a dyn Fn(&RunSummary) -> bool,
    pub limit: usize,
}

#[derive(Default)]
struct Known {
    /// The folder's time when it was listed, if any later change is sure to alter that.
    changed_at: Option<SystemTime>,
    /// In the folder's own order.
    listing: Vec<String>,
    /// `None` until a run's journal has been read.
    runs: BTreeMap<String, Option<Entry>>,
}

struct Entry {
    summary: RunSummary,
    searchable: String,
}

impl RunIndex {
    pub fn new(home: Home) -> Self {
        Self { home, known: Mutex::default() }
    }

    /// Newest first.
    pub fn list(&self, search: &RunSearch) -> Result<Vec<RunSummary>, Error> {
        let text = search.text.to_lowercase();
        let words: Vec<Finder> = text.split_whitespace().map(Finder::new).collect();
        let mut known = self.refreshed()?;
        let older = (Bound::Unbounded, search.before.map_or(Bound::Unbounded, Bound::Excluded));
        let mut found = Vec::new();
        for (run, entry) in known.runs.range_mut::<str, _>(older).rev() {
            if found.len() == search.limit {
                break;
            }
            if let Some(Entry { summary, searchable }) = self.read(run, entry)
                && (search.fits)(summary)
                && words.iter().all(|word| word.find(searchable.as_bytes()).is_some())
            {
                found.push(RunSummary { applied: is_applied(&self.home, run), ..summary.clone() });
            }
        }
        Ok(found)
    }

    /// Reads every journal's ends, newest first, so that the first search need not.
    pub fn warm_up(&self) -> Result<(), Error> {
        let runs: Vec<String> = self.refreshed()?.runs.keys().rev().cloned().collect();
        for some in runs.chunks(WARMED_AT_ONCE) {
            let read: Vec<Option<Entry>> = some.iter().map(|run| self.home.summary(run).map(Entry::new)).collect();
            let mut known = self.known();
            for (run, entry) in some.iter().zip(read) {
                if let Some(unread @ None) = known.runs.get_mut(run) {
                    *unread = entry;
                }
            }
        }
        Ok(())
    }

    /// A run that has ended never changes, so it is read once.
    fn read<'a>(&self, run: &str, entry: &'a mut Option<Entry>) -> &'a Option<Entry> {
        if matches!(entry, None | Some(Entry { summary: RunSummary { state: RunState::Running, .. }, .. })) {
            *entry = self.home.summary(run).map(Entry::new);
        }
        entry
    }

    fn refreshed(&self) -> Result<MutexGuard<'_, Known>, Error> {
        let folder = self.home.folder().join("runs");
        let mut known = self.known();
        let metadata = fs::metadata(&folder).map_err(storage("list", &folder))?;
        let changed_at = metadata.modified().map_err(storage("list", &folder))?;
        if known.changed_at != Some(changed_at) {
            let tick = if metadata.mtime_nsec() == 0 { COARSE_TICK } else { FINE_TICK };
            let is_settled = changed_at.elapsed().is_ok_and(|age| age > tick);
            let entries = fs::read_dir(&folder).map_err(storage("list", &folder))?;
            known.take_listing(entries.filter_map(|entry| entry.ok()?.file_name().into_string().ok()).collect());
            known.changed_at = is_settled.then_some(changed_at);
        }
        Ok(known)
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.known.lock()
    }
}

impl Known {
    /// A folder keeps the order of its entries, so walking both listings side by side finds the few that differ.
    fn take_listing(&mut self, listing: Vec<String>) {
        let (mut old, mut gone, mut moved) = (self.listing.iter().peekable(), Vec::new(), Vec::new());
        for run in &listing {
            if old.next_if(|old| *old == run).is_some() {
                continue;
            }
            if !self.runs.contains_key(run) {
                self.runs.insert(run.clone(), None);
                continue;
            }
            gone.extend(old.by_ref().take_while(|old| *old != run));
            moved.push(run);
        }
        moved.sort();
        for run in gone.into_iter().chain(old).filter(|run| moved.binary_search(run).is_err()) {
            self.runs.remove(run);
        }
        self.listing = listing;
    }
}

impl Entry {
    fn new(summary: RunSummary) -> Self {
        let RunSummary { run, site, folder, goal, .. } = &summary;
        let searchable = format!("{run} {site} {folder} {}", goal.as_deref().unwrap_or_default()).to_lowercase();
        Self { summary, searchable }
    }
}

#[cfg(test)]
mod tests {
    use super::Known;

    #[test]
    fn the_index_holds_what_was_listed_in_whatever_order() {
        let mut known = Known::default();
        for listing in ["abcd", "abxcd", "axd", "dxa", "xqad", "b", "", "cab"] {
            known.take_listing(listing.chars().map(String::from).collect());
            let mut sorted: Vec<char> = listing.chars().collect();
            sorted.sort();
            assert_eq!(known.runs.keys().cloned().collect::<String>(), String::from_iter(sorted));
        }
    }
}
