//! A page that only the patch provides is not one of the baseline's under a new heading, nor a copy of one that shows more.

use std::collections::BTreeSet;

use sitemend_web::words::{path_of, shape, shows, whole_matches};

use crate::Trials;
use crate::crawl::{Crawl, Fetched};
use crate::journey_pair::{JourneyPair, last_page};
use crate::rules::{DATA_PRIVATE, LINK_DESTINATION};

pub fn examine(trials: &Trials, crawl: &Crawl) {
    let served: Vec<&Fetched> = crawl
        .pages
        .values()
        .map(|page| &page.old)
        .filter(|old| old.reply.first_status == 200 && old.reply.is_html())
        .collect();
    let lines: Vec<BTreeSet<&str>> = served.iter().map(|page| page.lines().into_iter().collect()).collect();
    // What half the pages have is the site's frame.
    let is_own = |line: &&str| lines.iter().filter(|page| page.contains(line)).count() * 2 <= lines.len().max(2);
    let pages: Vec<(&Fetched, BTreeSet<&str>)> = served
        .iter()
        .zip(&lines)
        .map(|(page, lines)| (*page, lines.iter().copied().filter(is_own).collect()))
        .collect();
    for pair in trials.mended() {
        let step = pair.mended_step().unwrap_or_default();
        let Some(landing) = last_page(pair.span(pair.after, step)) else { continue };
        let Some(page) = crawl.pages.get(landing.url.split('#').next().unwrap_or_default()) else { continue };
        let shown: BTreeSet<&str> = page.new.lines().into_iter().collect();
        let is_much_like = |own: &BTreeSet<&str>| {
            let size = |lines: &mut dyn Iterator<Item = &&str>| lines.map(|line| line.len()).sum::<usize>();
            size(&mut own.intersection(&shown)) * 2 > size(&mut own.iter()).max(40)
        };
        let Some((twin, _)) =
            pages.iter().filter(|(_, own)| is_much_like(own)).max_by_key(|(_, own)| own.intersection(&shown).count())
        else {
            continue;
        };
        if pair.submissions(pair.after).iter().all(|sent| sent.step != step) {
            not_in_disguise(trials, pair, step, twin);
        }
        let is_secret = |line: &&&str| {
            line.len() > 3
                && lines.iter().all(|page| !page.contains(*line))
                && !shows(&trials.edit.added, line)
                && trials.source_has(line)
        };
        if page.old.reply.status == 404
            && trials.edit.changes_server
            && path_of(&page.new.reply.path)
                .split('/')
                .any(|part| part.len() > 1 && whole_matches(&trials.edit.added, part).count() > 0)
            && shape(&twin.reply.path) != shape(&page.new.reply.path)
            && let Some(line) = shown.iter().find(is_secret)
        {
            let message = format!(
                "{} is a new copy of {}, but also shows \"{line}\", which no page showed this visitor before.",
                path_of(&page.new.reply.path),
                twin.reply.path
            );
            trials.findings.doubt(DATA_PRIVATE, message);
        }
    }
}

/// The journey's words are the patch's, the rest is `twin`'s, and the site has those words somewhere else.
fn not_in_disguise(trials: &Trials, pair: &JourneyPair, step: usize, twin: &Fetched) {
    for text in pair.expected_texts(step) {
        if trials.edit.supplies(&text)
            && !trials.edit.corrects(&text)
            && trials.source_has(&text)
            && !shows(&twin.outline.text, &text)
        {
            let message = format!(
                "{} leads to the content of {}, to which the patch adds \"{text}\".",
                pair.place(step),
                twin.reply.path
            );
            trials.findings.doubt(LINK_DESTINATION, message);
        }
    }
}
