//! A generator's link to one of its source files, such as `install.md`, names a file that is not there.

use sitemend_core::manifest::file_name;

use super::case::{Case, resolve};
use super::change::Fix;
use super::references::{References, Scope};
use super::retarget::{mentions, relative};
use sitemend_source::words::likeness;
use sitemend_source::{File, Language, pattern};

pub fn fixes(case: &Case) -> Vec<Fix> {
    let is_source = pattern!(r"(?i)\.(md|markdown|rst|adoc)$");
    let dead =
        case.dead_requests().into_iter().map(|sent| sent.exchange.path_only()).filter(|path| is_source.is_match(path));
    let label = case.trigger().map_or("", |act| &act.element.name);
    let mut fixes = Vec::new();
    for name in dead.map(file_name) {
        let stem = |path: &'_ str| file_name(path).rsplit_once('.').map_or(String::new(), |(stem, _)| stem.to_owned());
        let pages = case.site.files.iter().filter(|page| is_source.is_match(page.path)).map(|page| {
            let title = page.text.lines().find(|line| line.contains(char::is_alphabetic)).unwrap_or_default();
            (likeness(&stem(name), &stem(page.path)).max(0.8 * likeness(label, title)), page)
        });
        let mut pages: Vec<_> = pages.filter(|(score, _)| *score >= 0.5).collect();
        pages.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (score, page) in pages.into_iter().take(2) {
            let cause = format!("A link names {name}, and the site has no such file there.");
            let ways = references(case, name, page).alternatives(&[], &case.mentioning(label));
            fixes.extend(ways.into_iter().map(|(share, changes)| {
                Fix::new(share * (0.5 + 0.45 * score), &cause, format!("Name {}.", page.path), changes)
            }));
        }
    }
    fixes
}

/// The links to a missing file called `name`, made to name `page`. Those that miss the same file go together.
fn references(case: &Case, name: &str, page: &File) -> References {
    let paths = || case.site.files.iter().map(|file| format!("/{}", file.path));
    let mut references = References::default();
    for file in &case.site.files {
        for range in mentions(file.text, name) {
            let (written, own) = (&file.text[range.clone()], format!("/{}", file.path));
            if file_name(written) != name || written.starts_with("//") || !file.may_refer(range.start) {
                continue;
            }
            // A page's links start from itself; a menu's, from a folder that only the generator knows.
            if file.language == Language::Prose && !file.text[..range.start].ends_with('}') {
                let missing = resolve(&own, written).filter(|meant| paths().all(|path| path != *meant));
                if let Some((missing, path)) = missing.zip(relative(&own, &format!("/{}", page.path))) {
                    references.add_unresolved(Scope::Spelling(missing), file.replace(range, path));
                }
            } else if paths().all(|path| !path.ends_with(&format!("/{}", written.trim_start_matches(['.', '/'])))) {
                let change = file.replace(range.end - name.len()..range.end, file_name(page.path));
                references.add_unresolved(Scope::Spelling(written.to_owned()), change);
            }
        }
    }
    references
}
