//! Reads what a running copy has stored: its files, the SQLite databases among them, its services' rows and its mail.

mod files;
mod reading;
mod services;
mod sqlite;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use sitemend_core::state::{ForeignKey, MAIL, Stored, Tables};

pub(crate) use self::files::mail;
use self::reading::StoredFile;
pub(crate) use self::reading::{Reading, Source};
pub(crate) use self::services::{DUMP, RESTORE};
use crate::mail;
use crate::snapshot::Snapshot;

/// In a copy with more files, a quick look reads only the places where something has changed before.
const FEW_FILES: usize = 300;
const LARGE_STORE_BYTES: usize = 2 << 20;

/// A file's path, and the content to give it; `None` removes it.
pub(crate) type Rewrite<'a> = (&'a str, Option<&'a [u8]>);

/// What brings a copy's stores back to an earlier moment.
pub(crate) struct WayBack<'a> {
    pub files: Vec<Rewrite<'a>>,
    /// A script for each service that has changed, by its position.
    pub rows: Vec<(usize, String)>,
}

/// A copy's stores at one moment.
#[derive(Clone, Default)]
pub struct Mark {
    /// What the copy was made from.
    original: Option<Snapshot>,
    /// The files as they were first read.
    first: Arc<BTreeMap<String, Arc<StoredFile>>>,
    /// Those that have changed since; `None` for one that is gone.
    changed: BTreeMap<String, Option<Arc<StoredFile>>>,
    /// By the service's name; `None` for one that gave no dump.
    dumps: Vec<(String, Option<String>)>,
    /// The mail sink's file.
    mail: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Look {
    Whole,
    Quick,
}

impl Mark {
    pub(crate) fn first(reading: Reading, original: Snapshot) -> std::io::Result<Self> {
        let mut files = BTreeMap::new();
        for source in reading.sources {
            files.extend(source.read(&|_| None, Some(&original))?);
        }
        let Reading { dumps, mail, .. } = reading;
        Ok(Self { original: Some(original), first: Arc::new(files), changed: BTreeMap::new(), dumps, mail })
    }

    /// The files and folders to read next. An empty path is the whole copy.
    pub(crate) fn places(&self, look: Look) -> BTreeSet<String> {
        if look == Look::Whole || self.first.len() <= FEW_FILES {
            return [String::new()].into();
        }
        let place = |path: &String| match path.rsplit_once('/') {
            Some((folder, _)) => vec![folder.to_owned()],
            None => vec![path.clone(), format!("{path}-wal")],
        };
        self.changed.keys().flat_map(place).collect()
    }

    pub(crate) fn next(&self, reading: Reading) -> std::io::Result<Self> {
        let mut changed = self.changed.clone();
        for source in reading.sources {
            let place = source.place().to_owned();
            // A file that changes often may do so twice within one tick of the clock that stamps it.
            let untouched = |path: &str| self.first.get(path).filter(|_| !self.changed.contains_key(path)).cloned();
            let found = source.read(&untouched, None)?;
            let is_inside = |path: &&String| place.is_empty() || Path::new(path).starts_with(&place);
            let known = self.first.range(place.clone()..).map(|(path, _)| path).take_while(|p| p.starts_with(&place));
            let gone = known.chain(self.changed.keys()).filter(|path| !found.contains_key(*path)).filter(is_inside);
            changed.extend(gone.map(|path| (path.clone(), None)));
            let is_new = |(path, file): &(String, Arc<StoredFile>)| self.file(path).is_none_or(|old| !old.is(file));
            changed.extend(found.into_iter().filter(is_new).map(|(path, file)| (path, Some(file))));
        }
        for (path, file) in changed.keys().filter_map(|path| self.first.get_key_value(path)) {
            file.recover(|| self.original.as_ref()?.read(path).ok());
        }
        let Reading { dumps, mail, .. } = reading;
        Ok(Self { original: self.original.clone(), first: self.first.clone(), changed, dumps, mail })
    }

    pub fn has_a_database(&self) -> bool {
        let mut files = self.first.values().chain(self.changed.values().flatten());
        !self.dumps.is_empty()
            || files.any(|file| file.bytes().is_some_and(|bytes| bytes.starts_with(sqlite::SIGNATURE)))
    }

    /// One of `texts` stands in a mail or in a service's rows.
    pub fn holds_beside_its_files(&self, texts: &[String]) -> bool {
        let mails = mail::messages(&self.mail).filter_map(|message| files::mail(message.as_bytes()));
        let mut cells =
            mails.flat_map(|mail| mail.into_values()).chain(self.dumps.iter().flat_map(|(_, dump)| dump.clone()));
        cells.any(|cell| texts.iter().any(|text| cell.contains(text)))
    }

    /// Each look takes a good part of a second.
    pub fn is_slow_to_read(&self) -> bool {
        let sizes = self.changed.values().flatten().filter_map(|file| Some(file.bytes()?.len()));
        !self.dumps.is_empty() || sizes.sum::<usize>() > LARGE_STORE_BYTES
    }

    /// Of the files that `earlier` had, only SQLite databases have changed, or else a service has. A server reads those
    /// anew for each request.
    pub fn differs_only_in_databases(&self, earlier: &Self) -> bool {
        let changed = earlier.differing(self).filter_map(|path| earlier.file(path));
        let mut are_databases =
            changed.map(|file| file.bytes().is_some_and(|bytes| bytes.starts_with(sqlite::SIGNATURE)));
        are_databases.next().unwrap_or(!self.dumps.is_empty()) && are_databases.all(|is_one| is_one)
    }

    /// Blocks while it reads databases, through files in `scratch`.
    pub(crate) fn until(&self, later: &Self, scratch: &Path) -> Stored {
        let mut stored = Stored::default();
        // A write-ahead log is a part of its database.
        let paths = self.differing(later).map(|path| path.strip_suffix("-wal").unwrap_or(path));
        // A site that commits its files has them in its work tree too, and git's own differ with the time.
        let paths = paths.filter(|path| !path.split('/').any(|part| part == ".git"));
        for path in paths.collect::<BTreeSet<_>>() {
            let is_passing = self.file(path).is_none() || later.file(path).is_none();
            match (self.tables_of(path, is_passing, scratch), later.tables_of(path, is_passing, scratch)) {
                (Some(before), Some(after)) => {
                    merge(&mut stored.before, before);
                    merge(&mut stored.after, after);
                }
                _ => stored.unread.push(path.to_owned()),
            }
        }
        for ((name, before), (_, after)) in self.dumps.iter().zip(&later.dumps) {
            match before.as_ref().zip(after.as_ref()) {
                Some((before, after)) => {
                    merge(&mut stored.before, services::tables(before));
                    merge(&mut stored.after, services::tables(after));
                }
                None => stored.unread.push(format!("the service {name}")),
            }
        }
        let sent = mail::messages(&later.mail).enumerate().skip(mail::messages(&self.mail).count());
        let sent = sent.filter_map(|(nth, message)| Some((format!("sent {nth}"), files::mail(message.as_bytes())?)));
        merge(&mut stored.after, [(MAIL.to_owned(), sent.collect())].into());
        stored
    }

    /// The rows of its databases, and of the JSON and CSV files that may be ones.
    pub(crate) fn tables(&self, scratch: &Path) -> Tables {
        let mut tables = Tables::new();
        for path in self.first.keys().chain(self.changed.keys()).collect::<BTreeSet<_>>() {
            let is_database = |bytes: &[u8]| {
                bytes.starts_with(sqlite::SIGNATURE)
                    || [".json", ".jsonl", ".csv"].iter().any(|end| path.ends_with(end))
            };
            if self.bytes(path).is_some_and(is_database) {
                merge(&mut tables, self.tables_of(path, false, scratch).unwrap_or_default());
            }
        }
        self.dumps.iter().flat_map(|(_, dump)| dump).for_each(|dump| merge(&mut tables, services::tables(dump)));
        tables
    }

    /// Of its SQLite databases.
    pub(crate) fn foreign_keys(&self, scratch: &Path) -> Vec<ForeignKey> {
        let of_file = |path: &String| {
            let bytes = self.bytes(path).filter(|bytes| bytes.starts_with(sqlite::SIGNATURE))?;
            sqlite::foreign_keys(bytes, self.bytes(&format!("{path}-wal")), scratch).ok()
        };
        BTreeSet::from_iter(self.first.keys().chain(self.changed.keys()))
            .into_iter()
            .filter_map(of_file)
            .flatten()
            .collect()
    }

    /// `None` if the state at `earlier` cannot be brought back while the site runs.
    pub(crate) fn way_back<'a>(&'a self, earlier: &'a Self) -> Option<WayBack<'a>> {
        // Whoever keeps a write-ahead log open also keeps an index of it in memory.
        let has_log = |path: &str| path.ends_with("-wal") || self.file(&format!("{path}-wal")).is_some();
        let step = |path: &'a str| match earlier.file(path) {
            _ if has_log(path) => None,
            Some(file) => Some((path, Some(file.bytes()?))),
            None => Some((path, None)),
        };
        let mut rows = Vec::new();
        for (nth, ((_, was), (_, is))) in earlier.dumps.iter().zip(&self.dumps).enumerate() {
            let (was, is) = (services::restoring(was.as_ref()?)?, services::restoring(is.as_ref()?)?);
            rows.extend((was != is).then_some((nth, was)));
        }
        Some(WayBack { files: earlier.differing(self).map(step).collect::<Option<_>>()?, rows })
    }

    /// As this one, with the files and rows of `earlier`.
    pub(crate) fn with_stores_of(&self, earlier: &Self) -> Self {
        let changed = self.changed.keys().map(|path| (path.clone(), earlier.file(path).cloned())).collect();
        Self { changed, dumps: earlier.dumps.clone(), ..self.clone() }
    }

    fn differing<'a>(&'a self, later: &'a Self) -> impl Iterator<Item = &'a str> {
        later.changed.keys().map(String::as_str).filter(|path| match (self.file(path), later.file(path)) {
            (Some(before), Some(after)) => !before.is(after),
            (before, after) => before.is_some() != after.is_some(),
        })
    }

    fn file(&self, path: &str) -> Option<&Arc<StoredFile>> {
        self.changed.get(path).map_or_else(|| self.first.get(path), Option::as_ref)
    }

    fn bytes(&self, path: &str) -> Option<&[u8]> {
        self.file(path)?.bytes()
    }

    /// A file that is there at only one of two moments is `passing`.
    fn tables_of(&self, path: &str, is_passing: bool, scratch: &Path) -> Option<Tables> {
        match self.bytes(path) {
            None => self.file(path).is_none_or(|file| !file.is_too_large()).then(Tables::new),
            Some(bytes) if bytes.starts_with(sqlite::SIGNATURE) => {
                let read = |log| sqlite::tables(bytes, log, scratch).ok();
                match self.bytes(&format!("{path}-wal")) {
                    Some(log) => read(Some(log)),
                    None => self.file(path)?.tables.get_or_init(|| read(None)).clone(),
                }
            }
            Some(bytes) => Some(files::tables(path, bytes, is_passing)),
        }
    }
}

fn merge(tables: &mut Tables, more: Tables) {
    more.into_iter().for_each(|(name, rows)| tables.entry(name).or_default().extend(rows));
}
