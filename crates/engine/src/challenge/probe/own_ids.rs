//! Each copy of a site may make up its own ids and signatures. An address that holds one means nothing to the other copy.

use std::collections::{BTreeMap, BTreeSet};

use super::Sides;
use super::crawl::{Crawl, Fetched};
use crate::challenge::Case;
use crate::challenge::words::{is_id, route};

/// Shorter ones are counters, on which the copies agree.
const SHORTEST_MADE_UP: usize = 5;
const MOST_TWINS: usize = 20;

/// Takes those addresses out of the crawl, and asks each side for its own one of each kind.
pub(super) async fn set_aside(case: &Case<'_>, crawl: &mut Crawl) {
    let (old, new) = (handed_out(crawl, |page| &page.old), handed_out(crawl, |page| &page.new));
    let made_up = |own: &BTreeSet<String>, other| -> BTreeSet<String> {
        let is_written = |id: &str| case.edit.added.contains(id) || case.source_has(id);
        own.difference(other).filter(|id| !is_written(id)).cloned().collect()
    };
    let own = Sides { old: made_up(&old, &new), new: made_up(&new, &old) };
    let by_route = |ids: &BTreeSet<String>, side: fn(&Sides<Fetched>) -> &Fetched| -> BTreeMap<String, String> {
        let targets = crawl.pages.values().flat_map(|page| &side(page).targets);
        targets.filter(|path| ids_in(path).any(|id| ids.contains(id))).map(|path| (route(path), path.clone())).collect()
    };
    let (old, mut new) = (by_route(&own.old, |page| &page.old), by_route(&own.new, |page| &page.new));
    if old.keys().all(|route| !new.contains_key(route)) {
        return;
    }
    let is_own = |path: &str| ids_in(path).any(|id| own.old.contains(id) || own.new.contains(id));
    let crawled: BTreeSet<String> = crawl.pages.keys().filter(|path| is_own(path)).map(|path| route(path)).collect();
    crawl.pages.retain(|path, _| !is_own(path));
    let kinds = old.into_iter().filter(|(route, _)| crawled.contains(route));
    for paths in kinds.filter_map(|(route, old)| Some(Sides { old, new: new.remove(&route)? })).take(MOST_TWINS) {
        let Sides { mut old, mut new } = crawl.visitors.clone();
        let (old, new) = tokio::join!(old.get(&paths.old), new.get(&paths.new));
        crawl.twins.push((paths.new, Sides { old, new }));
    }
}

/// The ids in one side's links. A page that was asked for by an id may merely repeat it.
fn handed_out(crawl: &Crawl, side: fn(&Sides<Fetched>) -> &Fetched) -> BTreeSet<String> {
    let ids = crawl.pages.iter().flat_map(|(from, page)| {
        side(page).targets.iter().flat_map(|target| ids_in(target)).filter(|id| !from.contains(id))
    });
    ids.map(str::to_owned).collect()
}

fn ids_in(path: &str) -> impl Iterator<Item = &str> {
    path.split(['/', '?', '&', '=']).filter(|part| part.len() >= SHORTEST_MADE_UP && is_id(part))
}
