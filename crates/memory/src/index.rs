//! The search index: which attempts hold each term, and when each attempt was made.

use std::collections::HashMap;

use serde::Deserialize;
use sitemend_core::memory::Filter;
use surrealdb::types::{Bytes, Object, Value, object};

use crate::entry::{Entry, Facet};
use crate::set::{PAGE, Serial, Set};
use crate::store::{Outcome, Store, decode, id, pair};

/// The attempts whose times share a record.
const CLOCK_PAGE: usize = 4096;

#[derive(Default, Deserialize)]
pub struct Ledger {
    pub next: Serial,
    pub count: usize,
    pub revision: i64,
}

/// The index's records as a change leaves them.
#[derive(Default)]
pub struct Pages {
    pub new_terms: Vec<Object>,
    pub changed_terms: Vec<Object>,
    pub unused_terms: Vec<Value>,
    pub clocks: Vec<Object>,
}

impl Store {
    pub async fn ledger(&self) -> Outcome<Ledger> {
        let record = self.get(vec![id("ledger", 0)]).await?.pop().flatten();
        record.map_or(Ok(Ledger::default()), |record| decode(Value::Object(record)))
    }

    /// The attempts that hold each of `terms`.
    pub async fn sets(&self, ledger: &Ledger, terms: &[String]) -> Outcome<Vec<Set>> {
        let pages = ledger.next.div_ceil(PAGE).max(1);
        let ids = terms.iter().flat_map(|term| (0..pages).map(|page| term_id(term, page)));
        let set = |records: &[Option<Object>]| {
            let mut set = Set::default();
            let stored = records.iter().enumerate().filter(|(_, record)| record.is_some());
            stored.for_each(|(page, record)| set.add_page(page, packed(record)));
            set
        };
        Ok(self.get(ids.collect()).await?.chunks(pages).map(set).collect())
    }

    /// By serial number; 0 where there is no attempt.
    pub async fn times(&self, ledger: &Ledger) -> Outcome<Vec<u32>> {
        let ids = (0..ledger.next.div_ceil(CLOCK_PAGE)).map(clock_id);
        let mut times = Vec::with_capacity(ledger.next);
        for (page, record) in self.get(ids.collect()).await?.iter().enumerate() {
            times.extend(packed(record).as_chunks().0.iter().map(|time| u32::from_le_bytes(*time)));
            times.resize((page + 1) * CLOCK_PAGE, 0);
        }
        Ok(times)
    }

    /// The attempts that `filter` lets through; `None` for all.
    pub async fn scope(&self, ledger: &Ledger, filter: &Filter) -> Outcome<Option<Set>> {
        let lists: [Vec<String>; 4] = [
            filter.sites.iter().map(|name| Facet::Site(name).term()).collect(),
            filter.verdicts.iter().map(|verdict| Facet::Verdict(*verdict).term()).collect(),
            filter.kinds.iter().map(|kind| Facet::Kind(*kind).term()).collect(),
            filter.files.iter().map(|path| Facet::File(path).term()).collect(),
        ];
        let mut sets = self.sets(ledger, &lists.concat()).await?.into_iter();
        let any_of = |list: &Vec<String>| sets.by_ref().take(list.len()).reduce(|all, set| all.or(&set));
        let mut scopes: Vec<Set> = lists.iter().filter_map(any_of).collect();
        if filter.since.is_some() || filter.until.is_some() {
            let (since, until) = (filter.since.unwrap_or(0).max(1), filter.until.unwrap_or(i64::MAX));
            let mut dated = Set::default();
            for (serial, time) in self.times(ledger).await?.into_iter().enumerate().rev() {
                if since <= i64::from(time) && i64::from(time) <= until {
                    dated.put(serial, true);
                }
            }
            scopes.push(dated);
        }
        Ok(scopes.into_iter().reduce(|all, set| all.and(&set)))
    }

    /// Each of `changes` lists an attempt, or with `false` takes it off the lists.
    pub async fn pages_after(&self, changes: &[(Serial, &Entry, bool)]) -> Outcome<Pages> {
        let mut by_term: HashMap<(&str, usize), Vec<(Serial, bool)>> = HashMap::new();
        let mut by_clock: HashMap<usize, Vec<(usize, u32)>> = HashMap::new();
        for &(serial, entry, is_listed) in changes {
            for (term, _) in entry.terms() {
                by_term.entry((term, serial / PAGE)).or_default().push((serial % PAGE, is_listed));
            }
            let time = if is_listed { entry.seconds.clamp(1, u32::MAX.into()) as u32 } else { 0 };
            by_clock.entry(serial / CLOCK_PAGE).or_default().push((serial % CLOCK_PAGE * 4, time));
        }
        let terms = by_term.keys().map(|(term, page)| term_id(term, *page));
        let ids: Vec<Value> = terms.chain(by_clock.keys().copied().map(clock_id)).collect();
        let mut stored = self.get(ids.clone()).await?.into_iter().zip(ids);

        let mut pages = Pages::default();
        for (members, (record, id)) in by_term.values().zip(stored.by_ref()) {
            let mut set = Set::default();
            set.add_page(0, packed(&record));
            members.iter().for_each(|(serial, is_listed)| set.put(*serial, *is_listed));
            if !members.iter().any(|(_, is_listed)| *is_listed) && set.count() == 0 {
                pages.unused_terms.push(id);
                continue;
            }
            let list = if record.is_some() { &mut pages.changed_terms } else { &mut pages.new_terms };
            list.push(object! { id: id, packed: Bytes::from(set.to_page()) });
        }
        for (times, (record, id)) in by_clock.values().zip(stored) {
            let mut bytes = packed(&record).to_vec();
            for &(offset, time) in times {
                bytes.resize(bytes.len().max(offset + 4), 0);
                bytes[offset..offset + 4].copy_from_slice(&time.to_le_bytes());
            }
            pages.clocks.push(object! { id: id, packed: Bytes::from(bytes) });
        }
        Ok(pages)
    }
}

/// Inverse document frequency, in the form that stays above 0.
pub fn rarity(ledger: &Ledger, holders: &Set) -> f64 {
    (1.0 + ledger.count as f64 / holders.count().max(1) as f64).ln()
}

fn term_id(term: &str, page: usize) -> Value {
    id("term", pair(term, page as i64))
}

fn clock_id(page: usize) -> Value {
    id("clock", page as i64)
}

fn packed(record: &Option<Object>) -> &[u8] {
    match record.as_ref().and_then(|record| record.get("packed")) {
        Some(Value::Bytes(bytes)) => bytes,
        _ => &[],
    }
}
