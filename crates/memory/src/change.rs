//! Every change to what is remembered. A run is stored and replaced whole, together with its part of the index.

use std::collections::{BTreeMap, BTreeSet};

use sitemend_core::memory::PastAttempt;
use surrealdb::types::{Value, object};

use crate::backup::Backup;
use crate::entry::{Entry, attempt_id};
use crate::graph::{self, fix_id, run_id};
use crate::store::{Outcome, Store, Tries, Trouble, id, pair};

pub const ATTEMPTS_PER_TRANSACTION: usize = 2500;
/// Of diffs, so that a transaction fits in a message to a server.
const BYTES_PER_TRANSACTION: usize = 16 << 20;

/// What was read to work a change out must still hold when it is written.
const REMOVE: &str = "
    IF (ledger:0.revision ?? 0) != $seen { THROW 'another process changed the memory first' };
    UPSERT ledger:0 CONTENT $ledger RETURN NONE;
    DELETE $removed;";
/// Not `ON DUPLICATE KEY` for terms: at each duplicate, SurrealKV goes through all that the transaction has written.
const INDEX: &str = "
    INSERT INTO term $new_terms RETURN NONE;
    FOR $page IN $changed_terms { UPDATE $page.id SET packed = $page.packed RETURN NONE; };
    INSERT INTO clock $clocks ON DUPLICATE KEY UPDATE packed = $input.packed RETURN NONE;
    DELETE $old_fixes WHERE array::is_empty(<-proved);";

/// An attempt's run and number.
pub type Key = (String, usize);

impl Store {
    /// Returns how many of them were new or different. Of two with one run and number, the later wins.
    pub async fn keep(&self, entries: Vec<Entry>) -> Outcome<usize> {
        let (mut changed, mut rest) = (0, &entries[..]);
        while !rest.is_empty() {
            let mut bytes = 0;
            let fitting = rest.iter().take(ATTEMPTS_PER_TRANSACTION).take_while(|entry| {
                bytes += entry.past.diff.len();
                bytes <= BYTES_PER_TRANSACTION
            });
            let (now, later) = rest.split_at(fitting.count().max(1));
            changed += self.change(now, &[]).await?;
            rest = later;
        }
        Ok(changed)
    }

    pub async fn forget(&self, keys: &[Key]) -> Outcome<()> {
        for keys in keys.chunks(ATTEMPTS_PER_TRANSACTION) {
            let marks: Vec<_> = keys.iter().map(|(run, number)| object! { id: mark_id(run, *number) }).collect();
            self.write("INSERT IGNORE INTO forgotten $marks RETURN NONE;", object! { marks: marks }).await?;
            self.change(&[], keys).await?;
        }
        Ok(())
    }

    pub async fn without_forgotten(&self, entries: Vec<Entry>) -> Outcome<Vec<Entry>> {
        let marks =
            self.get(entries.iter().map(|entry| mark_id(&entry.past.run, entry.past.attempt)).collect()).await?;
        Ok(entries.into_iter().zip(marks).filter(|(_, mark)| mark.is_none()).map(|(entry, _)| entry).collect())
    }

    pub async fn set_withdrawn(&self, run: &str, number: usize, withdrawn: bool) -> Outcome<()> {
        let stored = self.entries_of_runs(&[run].into()).await?;
        let past = stored.iter().map(|(_, entry)| &entry.past).find(|past| past.attempt == number);
        let Some((past, fix)) = past.and_then(|past| Some((past, fix_id(past)?))) else { return Ok(()) };
        self.in_backup(|backup| backup.set_withdrawn(past.fix_key(), withdrawn))?;
        self.write("UPDATE $fix SET withdrawn = $is RETURN NONE;", object! { fix: fix, is: withdrawn }).await
    }

    pub fn back_up<'a>(&self, attempts: impl Iterator<Item = &'a PastAttempt>) -> Outcome<()> {
        self.in_backup(|backup| backup.add(attempts))
    }

    pub fn in_backup(&self, write: impl FnOnce(&Backup) -> std::io::Result<()>) -> Outcome<()> {
        let written = self.backup.as_ref().map_or(Ok(()), write);
        written.map_err(|cause| Trouble::Unavailable(format!("its backup cannot be written: {cause}")))
    }

    async fn change(&self, added: &[Entry], forgotten: &[Key]) -> Outcome<usize> {
        let mut tries = Tries::default();
        loop {
            if let Some(done) = tries.settle(self.try_change(added, forgotten).await).await {
                return done;
            }
        }
    }

    async fn try_change(&self, added: &[Entry], forgotten: &[Key]) -> Outcome<usize> {
        let ledger = self.ledger().await?;
        let runs = added.iter().map(|entry| &*entry.past.run).chain(forgotten.iter().map(|(run, _)| &**run));
        let stored = self.entries_of_runs(&runs.collect()).await?;
        let mut after: BTreeMap<(&str, usize), &Entry> = stored.iter().map(|(_, entry)| (key(entry), entry)).collect();
        let mut changed = BTreeSet::new();
        for entry in added {
            if after.get(&key(entry)).is_none_or(|old| says_more(&entry.past, &old.past)) {
                after.insert(key(entry), entry);
                changed.insert(key(entry));
            }
        }
        changed
            .extend(forgotten.iter().map(|(run, number)| (&**run, *number)).filter(|key| after.remove(key).is_some()));
        let runs: BTreeSet<&str> = changed.iter().map(|(run, _)| *run).collect();
        if runs.is_empty() {
            return Ok(0);
        }

        let old: Vec<_> = stored.iter().filter(|(_, entry)| runs.contains(&*entry.past.run)).collect();
        let mut new: Vec<&Entry> = after.into_values().filter(|entry| runs.contains(&*entry.past.run)).collect();
        new.sort_by_key(|entry| entry.seconds);
        let new: Vec<_> = (ledger.next..).zip(new).collect();
        let unlisted = old.iter().map(|(serial, entry)| (*serial, entry, false));
        let listings: Vec<_> = unlisted.chain(new.iter().map(|(serial, entry)| (*serial, *entry, true))).collect();
        let pages = self.pages_after(&listings).await?;

        let old_runs: BTreeSet<&str> = old.iter().map(|(_, entry)| &*entry.past.run).collect();
        let removed = old.iter().map(|(serial, _)| attempt_id(*serial)).chain(old_runs.into_iter().map(run_id));
        let old_fixes: Vec<Value> = old.iter().filter_map(|(_, entry)| fix_id(&entry.past)).collect();
        let mut values = object! {
            seen: ledger.revision,
            ledger: object! {
                next: (ledger.next + new.len()) as i64,
                count: (ledger.count + new.len()).saturating_sub(old.len()) as i64,
                revision: ledger.revision + 1,
            },
            removed: removed.chain(pages.unused_terms).collect::<Vec<_>>(),
            old_fixes: old_fixes,
            new_terms: pages.new_terms,
            changed_terms: pages.changed_terms,
            clocks: pages.clocks,
        };
        values.extend(graph::records(&new));
        self.back_up(added.iter().filter(|entry| changed.contains(&key(entry))).map(|entry| &entry.past))?;
        self.commit(&[REMOVE, graph::INSERT, INDEX].concat(), values).await?;
        Ok(changed.len())
    }
}

fn key(entry: &Entry) -> (&str, usize) {
    (&entry.past.run, entry.past.attempt)
}

/// A copy that does not know of a later `undo` or opt-out takes neither back.
fn says_more(new: &PastAttempt, old: &PastAttempt) -> bool {
    *old != PastAttempt {
        private: new.private || old.private,
        withdrawn: new.withdrawn || old.withdrawn,
        ..new.clone()
    }
}

fn mark_id(run: &str, number: usize) -> Value {
    id("forgotten", pair(run, number as i64))
}
