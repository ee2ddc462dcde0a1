//! What the site's code puts on a page does not go missing. Nor does the page gain a text of the site's that no page showed
//! this visitor.

use std::collections::BTreeSet;

use sitemend_web::words::{bare, complaints, shows};

use crate::Trials;
use crate::causes::PAGE;
use crate::crawl::{Crawl, Fetched, Sides};
use crate::rules::{DATA_PRIVATE, PAGES_KEPT};

const MOST_PAGES: usize = 3;
const SHORTEST_LINE: usize = 8;

/// Returns the lines that pages seem to have lost, each with its page. Those have to be looked at again.
pub fn examine<'a>(trials: &Trials, crawl: &'a Crawl) -> Vec<(&'a String, &'a str)> {
    if !trials.edit.touches_server() {
        return Vec::new();
    }
    let removed = bare(&trials.edit.removed);
    let is_fixed = |line: &&str| {
        line.len() >= SHORTEST_LINE
            && complaints(line) == 0
            && !removed.contains(&bare(line))
            && trials.source_has(line)
    };
    let steady = crawl
        .pages
        .iter()
        .filter(|(_, page)| !crawl.is_the_fallback(&page.old))
        .filter(|(path, page)| page.old.reply.path == page.new.reply.path && !trials.was_at_fault(path));
    // A feature's template may well show more of the same data. `revealed` records which stored cells it shows.
    let may_show_more = trials.mends_nothing && trials.edit.changes_placeholders();
    steady.clone().filter(|_| !may_show_more).for_each(|(path, page)| shows_no_more(trials, crawl, path, page));
    // `rows_listed` judges what a filter leaves out.
    let steady = steady.filter(|(path, _)| !trials.is_a_mended_search(path));
    let suspects = steady.filter_map(|(path, page)| Some((path, only_lost(page).into_iter().find(is_fixed)?)));
    suspects.take(MOST_PAGES).collect()
}

/// `looks` holds the page as each further look found it.
pub fn confirm(trials: &Trials, path: &str, line: &str, looks: &[Sides<Fetched>]) {
    if looks.iter().all(|page| only_lost(page).contains(&line)) {
        trials.findings.doubt_on(path, PAGES_KEPT, format!("{PAGE} no longer shows \"{line}\"."));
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
fn shows_no_more(trials: &Trials, crawl: &Crawl, path: &str, page: &Sides<Fetched>) {
    let (old, new) = (BTreeSet::from_iter(page.old.lines()), BTreeSet::from_iter(page.new.lines()));
    if page.old.reply.status != 200 || page.new.reply.status != 200 || !old.is_subset(&new) {
        return;
    }
    let is_new_to_them = |line: &&&str| {
        let mut reached = trials.mended().flat_map(|pair| pair.after).filter_map(|record| record.page.as_ref());
        line.len() >= SHORTEST_LINE
            && line.contains(char::is_alphabetic)
            && !shows(&trials.edit.added, line)
            && crawl
                .pages
                .values()
                .all(|other| !other.old.reply.body.contains(**line) && !other.old.outline.text.contains(**line))
            && !reached.any(|page| page.text.contains(**line))
            && trials.source_has(line)
    };
    if let Some(line) = new.difference(&old).find(is_new_to_them) {
        let message = format!("{path} now shows {} \"{line}\", which no page showed them before.", crawl.visitor());
        trials.findings.doubt(DATA_PRIVATE, message);
    }
}
