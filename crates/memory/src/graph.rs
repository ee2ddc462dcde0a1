//! The records and relations that attempts amount to, and attempts read back from them.

use std::collections::{BTreeMap, BTreeSet};

use sitemend_core::memory::PastAttempt;
use sitemend_core::outcome::Outcome as Verdict;
use surrealdb::types::{Object, RecordIdKey, Value, object};

use crate::entry::{Entry, attempt_id};
use crate::set::Serial;
use crate::store::{Outcome, Store, Trouble, id, pair};

/// Stores what [`records`] returns. Sites, symptoms and fixes may be there from other runs. They come first, since a
/// duplicate costs more the more has been written.
pub const INSERT: &str = "
    INSERT IGNORE INTO site $sites RETURN NONE;
    INSERT IGNORE INTO symptom $symptoms RETURN NONE;
    INSERT IGNORE INTO fix $fixes RETURN NONE;
    INSERT RELATION IGNORE INTO mends $mends RETURN NONE;
    INSERT INTO attempt $attempts RETURN NONE;
    INSERT INTO run $runs RETURN NONE;
    INSERT RELATION INTO had $had RETURN NONE;
    INSERT RELATION INTO showed $showed RETURN NONE;
    INSERT RELATION INTO made $made RETURN NONE;
    INSERT RELATION INTO proved $proved RETURN NONE;
    UPDATE $withdrawn SET withdrawn = true RETURN NONE;
    FOR $choice IN $private {
        UPDATE $choice.site SET private_until = math::max([private_until ?? 0, $choice.until]) RETURN NONE;
    };";

/// `entries` are whole runs, none of which is stored.
pub fn records(entries: &[(Serial, &Entry)]) -> Object {
    let mut tables: BTreeMap<&str, Vec<Object>> = BTreeMap::new();
    let mut seen = BTreeSet::new();
    let mut add = |table: &'static str, key: &[&str], record: &dyn Fn() -> Object| {
        if key.is_empty() || seen.insert((table, key.join("\n"))) {
            tables.entry(table).or_default().push(record());
        }
    };
    let (mut withdrawn, mut private) = (Vec::new(), BTreeMap::new());
    for &(serial, entry @ Entry { past, seconds, .. }) in entries {
        let (run, folder) = (run_id(&past.run), past.circumstances.folder.as_str());
        let site = site_id(&past.site, folder);
        add("attempts", &[], &|| entry.to_record(serial));
        add("runs", &[&past.run], &|| object! { id: run.clone(), at: past.at.clone() });
        add("sites", &[&past.site, folder], &|| object! { id: site.clone(), name: past.site.clone() });
        add("had", &[&past.run], &|| edge(past.run.as_str(), &site, &run));
        add("made", &[], &|| edge(serial as i64, &run, &attempt_id(serial)));
        let fix = (past.verdict == Verdict::Verified).then(|| past.fix_key());
        if let Some(key) = fix.as_deref() {
            add("fixes", &[key], &|| object! { id: id("fix", key), files: past.files.clone(), withdrawn: false });
            add("proved", &[], &|| edge(serial as i64, &attempt_id(serial), &id("fix", key)));
            withdrawn.extend(past.withdrawn.then(|| id("fix", key)));
        }
        for symptom in &past.symptoms {
            let (fingerprint, signs) = (&symptom.fingerprint, || symptom.signs.iter().cloned().collect::<Vec<_>>());
            let own = id("symptom", fingerprint.as_str());
            add(
                "symptoms",
                &[fingerprint],
                &|| object! { id: own.clone(), kind: symptom.kind.to_string(), signs: signs() },
            );
            add("showed", &[&past.run, fingerprint], &|| edge(pair(&past.run, fingerprint.clone()), &run, &own));
            if let Some(key) = fix.as_deref() {
                add("mends", &[key, fingerprint], &|| edge(pair(key, fingerprint.clone()), &id("fix", key), &own));
            }
        }
        // Attempts from before folders were noted may be this site's too.
        for folder in [folder, ""].into_iter().filter(|_| past.private) {
            let until = private.entry((&past.site, folder)).or_insert(*seconds);
            *until = (*until).max(*seconds);
        }
    }
    let private =
        private.into_iter().map(|((name, folder), until)| object! { site: site_id(name, folder), until: until });
    let mut values = object! { withdrawn: withdrawn, private: private.collect::<Vec<_>>() };
    for table in ["attempts", "runs", "sites", "symptoms", "fixes", "had", "showed", "made", "proved", "mends"] {
        values.insert(table, tables.remove(table).unwrap_or_default());
    }
    values
}

impl Store {
    /// In the order asked for, with what their sites and fixes now say of them.
    pub async fn entries(&self, serials: &[Serial]) -> Outcome<Vec<(Serial, Entry)>> {
        let records = self.get(serials.iter().copied().map(attempt_id).collect()).await?;
        let found = serials.iter().zip(records).filter_map(|(serial, record)| Some((*serial, record?)));
        let found = found.map(|(serial, record)| Ok((serial, Entry::from_record(record)?)));
        let mut entries: Vec<(Serial, Entry)> = found.collect::<Outcome<_>>()?;

        let neighbours = |past: &PastAttempt| [Some(site_id(&past.site, &past.circumstances.folder)), fix_id(past)];
        let neighbours: Vec<_> = entries.iter().map(|(_, entry)| neighbours(&entry.past)).collect();
        let mut ids: Vec<Value> = neighbours.iter().flatten().flatten().cloned().collect();
        ids.sort();
        ids.dedup();
        let records = self.get(ids.clone()).await?;
        let field = |id: &Option<Value>, name: &str| {
            records[ids.binary_search(id.as_ref()?).ok()?].as_ref()?.get(name).cloned()
        };
        for ((_, entry), [site, fix]) in entries.iter_mut().zip(&neighbours) {
            let until = field(site, "private_until").and_then(|until| until.into_t::<i64>().ok());
            entry.past.private |= until.is_some_and(|until| entry.seconds <= until);
            entry.past.withdrawn = field(fix, "withdrawn") == Some(Value::Bool(true));
        }
        Ok(entries)
    }

    pub async fn entries_of_runs(&self, runs: &BTreeSet<&str>) -> Outcome<Vec<(Serial, Entry)>> {
        // Following a relation costs ten times as much as finding that a run is new.
        let stored = self.get(runs.iter().map(|run| run_id(run)).collect()).await?;
        let stored: Vec<Value> = stored.into_iter().filter_map(|record| record?.remove("id")).collect();
        if stored.is_empty() {
            return Ok(Vec::new());
        }
        let made = self.ask("RETURN array::flatten(SELECT VALUE ->made FROM $runs)", object! { runs: stored }).await?;
        let serial = |edge: Value| match edge.into_record().map(|edge| edge.key) {
            Ok(RecordIdKey::Number(serial)) => Ok(serial as Serial),
            _ => Err(Trouble::damage("a run is related to something that is no attempt")),
        };
        let serials = made.into_array().map_err(Trouble::damage)?.into_iter().map(serial);
        self.entries(&serials.collect::<Outcome<Vec<_>>>()?).await
    }
}

pub fn run_id(run: &str) -> Value {
    id("run", run)
}

pub fn fix_id(past: &PastAttempt) -> Option<Value> {
    (past.verdict == Verdict::Verified).then(|| id("fix", past.fix_key()))
}

fn site_id(name: &str, folder: &str) -> Value {
    id("site", pair(name, folder.to_owned()))
}

fn edge(key: impl Into<RecordIdKey>, from: &Value, to: &Value) -> Object {
    object! { id: key.into(), "in": from.clone(), out: to.clone() }
}
