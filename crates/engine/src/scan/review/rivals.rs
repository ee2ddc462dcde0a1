//! Addresses that a broken reference may have meant, and that no link leads the crawl to.

use std::collections::BTreeSet;

use sitemend_judge::code::is_own;
use sitemend_web::words::{path_of, pattern, quoted_paths};

use super::likeness::Fit;
use super::{Mended, Review};

/// Of the addresses that the source spells and no page may link to.
pub(super) const MOST_SUGGESTED: usize = 30;

impl Review<'_> {
    pub(super) fn paths_in_source(&self) -> BTreeSet<String> {
        let mut paths = BTreeSet::new();
        for file in self.baseline.version.sources.iter().filter(|file| is_own(&file.path)) {
            paths.extend(quoted_paths(&file.text).map(|path| format!("/{}", path.trim_start_matches('/'))));
            if let Some(page) = pattern!(r"^(.*)\.(?:html?|php|md)$").captures(&file.path) {
                // Any of its folders may be the root that is served, with or without the extension.
                let tails = |path: &str| {
                    format!("/{path}")
                        .match_indices('/')
                        .map(|(at, _)| format!("/{path}")[at..].to_owned())
                        .collect::<Vec<_>>()
                };
                paths.extend(tails(&file.path).into_iter().chain(tails(&page[1])));
            }
        }
        paths
    }

    /// The page that was meant has often lost its only link.
    pub(super) fn unlinked_rivals(&self, one: &Mended, dead: &str, chosen: &str) -> Vec<String> {
        let fit = |path: String| (Fit::of(dead, one.caption(), &path, &[]).total(), path);
        let mut spelt: Vec<_> = self.paths_in_source().into_iter().map(fit).collect();
        spelt.sort_by(|a, b| b.0.total_cmp(&a.0));
        let spelt = spelt.into_iter().take(MOST_SUGGESTED).map(|(_, path)| path);
        spelt.chain(guesses(path_of(dead), path_of(chosen), one.caption())).collect()
    }
}

/// For routes that are made at run time, which the source never spells: each address less one part, and the dead one
/// under the chosen page's name or the link's.
pub(super) fn guesses(dead: &str, chosen: &str, caption: &str) -> BTreeSet<String> {
    let parts = |path| str::split(path, '/').filter(|part| !part.is_empty()).collect::<Vec<_>>();
    let (dead_parts, chosen_parts) = (parts(dead), parts(chosen));
    let slug = pattern!(r"[^a-z0-9]+").replace_all(&caption.to_lowercase(), "-").trim_matches('-').to_owned();
    let folders = &dead_parts[..dead_parts.len().saturating_sub(1)];
    let names = chosen_parts.last().copied().into_iter().chain([slug.as_str()]).filter(|name| !name.is_empty());
    let renamed = names.map(|name| [folders, &[name]].concat());
    let shortened = [&dead_parts, &chosen_parts]
        .into_iter()
        .flat_map(|parts| (0..parts.len()).map(|at| [&parts[..at], &parts[at + 1..]].concat()));
    let ending = if dead.ends_with('/') { "/" } else { "" };
    let others = renamed.chain(shortened).filter(|parts| !parts.is_empty() && *parts != chosen_parts);
    others.map(|parts| format!("/{}{ending}", parts.join("/"))).collect()
}

/// Each copy draws its own random ids. `first` and `second` are one page in two copies; this gives `dead` the second's.
pub(super) fn with_ids_of(dead: &str, first: &str, second: &str) -> String {
    let is_separator = |c: char| "/?&=".contains(c);
    let fixed: Vec<&str> = second.split(is_separator).collect();
    let ids = first.split(is_separator).zip(fixed.iter().copied()).filter(|(first, second)| first != second);
    ids.fold(dead.to_owned(), |dead, (_, id)| {
        match dead.rsplit(is_separator).find(|part| part.len() == id.len() && !fixed.contains(part)) {
            Some(own) => dead.rsplit_once(own).map_or(dead.clone(), |(start, end)| format!("{start}{id}{end}")),
            None => dead,
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn guesses_lie_between_the_dead_address_and_the_chosen_one() {
        let guessed = Vec::from_iter(guesses("/help/termz/", "/api/terms", "Our rules"));
        assert_eq!(guessed, ["/api/", "/help/", "/help/our-rules/", "/help/terms/", "/terms/", "/termz/"]);
    }

    #[test]
    fn only_a_random_id_is_carried_over() {
        assert_eq!(with_ids_of("/notes/k3f9/show", "/view/aa11/show", "/view/zq70/show"), "/notes/zq70/show");
        assert_eq!(with_ids_of("/note/7", "/notes/7", "/notes/7"), "/note/7");
    }
}
