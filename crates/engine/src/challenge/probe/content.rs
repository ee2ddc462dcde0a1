//! What the site's code puts on a page, such as a list of its items, must not go missing, nor grow by what was kept
//! from the visitor.

use std::collections::BTreeSet;

use sitemend_judge::rules::{DATA_PRIVATE, PAGES_KEPT};
use sitemend_web::words::{bare, complaints, shows};

use super::Sides;
use super::crawl::{Crawl, Fetched};
use super::pages::was_at_fault;
use crate::challenge::Case;
use crate::challenge::causes::PAGE;

const MOST_PAGES: usize = 3;
/// A page may show one thing of several by chance, or a notice only once.
const FURTHER_LOOKS: usize = 3;
const SHORTEST_LINE: usize = 8;

pub(super) async fn compare(case: &Case<'_>, crawl: &Crawl) {
    if !case.edit.touches_server() {
        return;
    }
    let removed = bare(&case.edit.removed);
    let is_fixed = |line: &&str| {
        line.len() >= SHORTEST_LINE && complaints(line) == 0 && !removed.contains(&bare(line)) && case.source_has(line)
    };
    let steady = crawl
        .pages
        .iter()
        .filter(|(path, page)| page.old.reply.path == page.new.reply.path && !was_at_fault(case, path));
    // A feature's template may well show more of the same data. `revealed` records which stored cells it shows.
    let may_show_more = case.mends_nothing() && case.edit.changes_placeholders();
    steady.clone().filter(|_| !may_show_more).for_each(|(path, page)| shows_no_more(case, crawl, path, page));
    let suspects = steady.filter_map(|(path, page)| Some((path, only_lost(page).into_iter().find(is_fixed)?)));
    for (path, line) in suspects.take(MOST_PAGES).collect::<Vec<_>>() {
        let mut is_lost = true;
        for _ in 0..FURTHER_LOOKS {
            is_lost = is_lost && only_lost(&crawl.fetch(path).await).contains(&line);
        }
        if is_lost {
            case.findings.doubt_on(path, PAGES_KEPT, format!("{PAGE} no longer shows \"{line}\"."));
        }
    }
}

/// The lines that a page has lost, if it has gained none in their place.
fn only_lost(page: &Sides<Fetched>) -> Vec<&str> {
    let (old, new) = (BTreeSet::from_iter(page.old.lines()), BTreeSet::from_iter(page.new.lines()));
    let is_worded = |line: &str| line.contains(char::is_alphabetic) && !line.contains(|c: char| c.is_ascii_digit());
    if page.old.reply.status != 200
        || page.new.reply.status != 200
        || new.iter().any(|line| is_worded(line) && !old.contains(line))
    {
        return Vec::new();
    }
    old.difference(&new).copied().collect()
}

/// The site's own data, which no page showed this visitor before, and which no mended journey comes to see.
fn shows_no_more(case: &Case, crawl: &Crawl, path: &str, page: &Sides<Fetched>) {
    let (old, new) = (BTreeSet::from_iter(page.old.lines()), BTreeSet::from_iter(page.new.lines()));
    if page.old.reply.status != 200 || page.new.reply.status != 200 || !old.is_subset(&new) {
        return;
    }
    let is_new_to_them = |line: &&&str| {
        let mut reached = case.mended().flat_map(|pair| pair.after).filter_map(|record| record.page.as_ref());
        line.len() >= SHORTEST_LINE
            && line.contains(char::is_alphabetic)
            && !shows(&case.edit.added, line)
            && crawl
                .pages
                .values()
                .all(|other| !other.old.reply.body.contains(**line) && !other.old.outline.text.contains(**line))
            && !reached.any(|page| page.text.contains(**line))
            && case.source_has(line)
    };
    if let Some(line) = new.difference(&old).find(is_new_to_them) {
        let message = format!("{path} now shows {} \"{line}\", which no page showed them before.", crawl.visitor());
        case.findings.doubt(DATA_PRIVATE, message);
    }
}
