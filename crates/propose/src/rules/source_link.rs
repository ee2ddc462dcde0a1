//! A generator's link to one of its source files, such as `install.md`, names a file that is not there.

use sitemend_core::manifest::file_name;

use super::case::Case;
use super::change::Fix;
use super::retarget::{mentions, relative};
use crate::source::words::likeness;
use crate::source::{Language, pattern};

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
            let written = case
                .site
                .files
                .iter()
                .flat_map(|file| mentions(file.text, name).into_iter().map(move |range| (file, range)));
            let changes = written.filter(|(file, range)| file_name(&file.text[range.clone()]) == name).filter_map(
                |(file, range)| {
                    // A page's links start from itself; a menu's, from a folder that only the generator knows.
                    let from_page = (file.language == Language::Prose && !file.text[..range.start].ends_with('}'))
                        .then(|| relative(&format!("/{}", file.path), &format!("/{}", page.path)));
                    Some(match from_page {
                        Some(path) => file.replace(range, path?),
                        None => file.replace(range.end - name.len()..range.end, file_name(page.path)),
                    })
                },
            );
            let cause = format!("A link names {name}, and the site has no such file there.");
            fixes.push(Fix::new(0.5 + 0.45 * score, cause, format!("Name {}.", page.path), changes.collect()));
        }
    }
    fixes
}
