//! A template's address is relative, so it works only on some pages. Its neighbours show how this site roots one.

use std::collections::BTreeMap;

use super::case::{Case, resolve};
use super::change::Fix;
use sitemend_source::origin::Origin;
use sitemend_source::{markup, pattern};

pub fn fixes(case: &Case) -> Vec<Fix> {
    let Some(act) = case.trigger() else { return Vec::new() };
    let Some(href) = act.attribute("href").filter(|href| !href.starts_with(['/', '#']) && !href.contains(':')) else {
        return Vec::new();
    };
    let path = resolve(&act.element.page, href);
    if !case.dead_requests().iter().any(|sent| Some(sent.exchange.path_only()) == path.as_deref()) {
        return Vec::new();
    }
    let cause =
        format!("The link \"{}\" is relative, so it leads nowhere from {}.", act.element.name, act.element.page);
    let mut fixes = Vec::new();
    for link in lookalikes(case.origins(act)) {
        let Some(own) = link.tag().value("href").filter(|own| markup::is_computed(own)) else { continue };
        if root_of(own).is_some() || own.starts_with('/') {
            continue;
        }
        let mut ways: BTreeMap<String, usize> = BTreeMap::from([(format!("/{own}"), 0)]);
        for tag in link.file.tags() {
            let Some(other) = tag.value("href").or(tag.value("src")) else { continue };
            let by_root = root_of(other).map(|root| format!("{root}{own}"));
            let by_filter = pattern!(r"\s*\|\s*\w*url\w*").find(other).zip(own.strip_suffix("}}"));
            let by_filter = by_filter.filter(|(filter, _)| !own.contains(filter.as_str()));
            let by_filter = by_filter.map(|(filter, open)| format!("{}{} }}}}", open.trim_end(), filter.as_str()));
            // Feeds and assets may have roots of their own.
            let weight = if tag.name == "a" { 10 } else { 1 };
            by_root.into_iter().chain(by_filter).for_each(|way| *ways.entry(way).or_default() += weight);
        }
        fixes.extend(ways.into_iter().max_by_key(|(_, weight)| *weight).map(|(way, weight)| {
            let likelihood = (0.5 + 0.08 * weight.min(5) as f64) * link.fit;
            Fix::new(likelihood, &cause, "Write it as the links beside it are.", vec![link.set("href", &way)])
        }));
    }
    fixes
}

/// A menu's loops write links that are all variables, so that any of them may be the one.
fn lookalikes(mut origins: Vec<Origin>) -> Vec<Origin> {
    let Some(&best) = origins.first() else { return origins };
    let tags = best.file.tags();
    let is_known = |index: &usize| origins.iter().any(|own| (own.file.index, own.index) == (best.file.index, *index));
    let is_bare = |index: &usize| {
        let href = tags[*index].value("href").filter(|_| tags[*index].name == "a");
        href.is_some_and(|href| pattern!(r"^\{\{ *[\w.]+ *\}\}$").is_match(href))
    };
    let others: Vec<usize> = (0..tags.len()).filter(|index| is_bare(index) && !is_known(index)).take(4).collect();
    origins.extend(others.into_iter().map(|index| Origin { index, fit: 0.7 * best.fit, ..best }));
    origins
}

fn root_of(address: &str) -> Option<&str> {
    pattern!(r"^(\{\{[^}]*\}\}|<\?[^>]*>|<%[^>]*>|\$\{[^}]*\})/").find(address).map(|root| root.as_str())
}
