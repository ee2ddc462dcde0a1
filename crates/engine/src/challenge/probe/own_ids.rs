//! Each copy of a site may make up its own ids and signatures. An address that holds one means nothing to the other copy.

use std::collections::{BTreeMap, BTreeSet};

use sitemend_judge::crawl::{Fetched, Sides, Twin};
use sitemend_web::reply::Reply;
use sitemend_web::words::{is_id, route};

use super::crawl::Crawler;
use crate::challenge::Case;
use crate::session::HttpSession;

/// Shorter ones are counters, on which the copies agree.
const SHORTEST_MADE_UP: usize = 5;
const MOST_TWINS: usize = 40;

/// Where both sides have such addresses of one kind, these leave the crawl, and one twin stands for them.
pub(super) async fn pair_up(case: &Case<'_>, crawl: &mut Crawler) {
    let (old, new) = (handed_out(crawl, |page| &page.old), handed_out(crawl, |page| &page.new));
    let made_up = |own: &BTreeSet<String>, other| -> BTreeSet<String> {
        let is_written = |id: &str| case.edit.added.contains(id) || case.source_has(id);
        own.difference(other).filter(|id| !is_written(id)).cloned().collect()
    };
    let own = Sides { old: made_up(&old, &new), new: made_up(&new, &old) };
    let is_own = |path: &str| ids_in(path).any(|id| own.old.contains(id) || own.new.contains(id));
    let mut pages: Vec<_> = crawl.pages.iter().collect();
    pages.sort_by_key(|(path, _)| is_own(path));
    let old = first_of_each_route(pages.iter().map(|(_, page)| &page.old), &crawl.visitors.old, &own.old);
    let new = first_of_each_route(pages.iter().map(|(_, page)| &page.new), &crawl.visitors.new, &own.new);
    let crawled: BTreeSet<String> = crawl.pages.keys().filter(|path| is_own(path)).map(|path| route(path)).collect();
    let pairs: BTreeMap<String, Sides<String>> = crawled
        .into_iter()
        .filter_map(|route| {
            Some((route.clone(), Sides { old: old.get(&route)?.clone(), new: new.get(&route)?.clone() }))
        })
        .collect();
    crawl.seen.pages.retain(|path, _| !(is_own(path) && pairs.contains_key(&route(path))));
    for paths in case.at_most(MOST_TWINS, "kinds of address with a made-up id", pairs.into_values()) {
        crawl.seen.twins.push(fetch_twin(&crawl.visitors, paths).await);
    }
}

pub(super) async fn fetch_twin(visitors: &Sides<HttpSession>, paths: Sides<String>) -> Twin {
    let Sides { mut old, mut new } = visitors.clone();
    let (old_reply, new_reply) = tokio::join!(old.get(&paths.old), new.get(&paths.new));
    let reworded = |text: &str| {
        ids_in(&paths.old).zip(ids_in(&paths.new)).fold(text.to_owned(), |text, (old, new)| text.replace(old, new))
    };
    let old_reply = Reply { path: reworded(&old_reply.path), body: reworded(&old_reply.body), ..old_reply };
    Twin { page: Sides { old: Fetched::of(&old.origin, old_reply), new: Fetched::of(&new.origin, new_reply) }, paths }
}

/// In the order of the pages' markup, so that both sides name the same item of a list.
fn first_of_each_route<'a>(
    pages: impl Iterator<Item = &'a Fetched>,
    visitor: &HttpSession,
    ids: &BTreeSet<String>,
) -> BTreeMap<String, String> {
    let mut first = BTreeMap::new();
    for path in pages.flat_map(|page| page.targets_in_order(&visitor.origin)) {
        if ids_in(&path).any(|id| ids.contains(id)) {
            first.entry(route(&path)).or_insert(path);
        }
    }
    first
}

/// The ids in one side's links. A page that was asked for by an id may merely repeat it.
fn handed_out(crawl: &Crawler, side: fn(&Sides<Fetched>) -> &Fetched) -> BTreeSet<String> {
    let ids = crawl.pages.iter().flat_map(|(from, page)| {
        side(page).targets.iter().flat_map(|target| ids_in(target)).filter(|id| !from.contains(id))
    });
    ids.map(str::to_owned).collect()
}

fn ids_in(path: &str) -> impl Iterator<Item = &str> {
    path.split(['/', '?', '&', '=']).filter(|part| part.len() >= SHORTEST_MADE_UP && is_id(part))
}
