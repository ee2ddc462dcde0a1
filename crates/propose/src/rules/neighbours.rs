//! A template's address is relative, so it works only on some pages. Its neighbours show how this site roots one.

use std::collections::BTreeMap;

use super::case::{Case, resolve};
use super::change::Fix;
use crate::source::{markup, pattern};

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
    for link in case.origins(act) {
        let Some(own) = link.tag().value("href").filter(|own| markup::is_computed(own)) else { continue };
        let mut ways: BTreeMap<String, usize> = BTreeMap::from([(format!("/{own}"), 0)]);
        for other in link.file.tags().iter().filter_map(|tag| tag.value("href").or(tag.value("src"))) {
            let by_root = pattern!(r"^(\{\{[^}]*\}\}|<\?[^>]*>|<%[^>]*>|\$\{[^}]*\})/")
                .find(other)
                .map(|root| format!("{}{own}", root.as_str()));
            let by_filter = pattern!(r"\s*\|\s*\w*url\w*").find(other).zip(own.strip_suffix("}}"));
            let by_filter = by_filter.filter(|(filter, _)| !own.contains(filter.as_str()));
            let by_filter = by_filter.map(|(filter, open)| format!("{}{} }}}}", open.trim_end(), filter.as_str()));
            by_root.into_iter().chain(by_filter).for_each(|way| *ways.entry(way).or_default() += 1);
        }
        fixes.extend(ways.into_iter().map(|(way, count)| {
            let likelihood = (0.5 + 0.08 * count.min(5) as f64) * link.fit;
            Fix::new(likelihood, &cause, "Write it as the links beside it are.", vec![link.set("href", &way)])
        }));
    }
    fixes
}
