//! A mended link works on the other pages that have it, and its page answers a direct visit.

use sitemend_web::request::changes_state;
use sitemend_web::words::{bare, path_of, shape};

use crate::Trials;
use crate::crawl::Crawl;
use crate::journey_pair::{JourneyPair, exchanges};
use crate::rules::MENDED_EVERYWHERE;

pub fn examine(trials: &Trials, crawls: &[&Crawl]) {
    for pair in trials.mended() {
        let step = pair.mended_step().unwrap_or_default();
        if !exchanges(pair.span(pair.after, step)).any(changes_state) {
            trials.findings.applies(&[MENDED_EVERYWHERE]);
            // With no new logic, what a page answers cannot depend on the way to it.
            if trials.edit.changes_logic {
                answers_a_direct_visit(trials, pair, step, crawls);
            }
            works_on_other_pages(trials, pair, step, crawls);
        }
    }
}

fn answers_a_direct_visit(trials: &Trials, pair: &JourneyPair, step: usize, crawls: &[&Crawl]) {
    let served = exchanges(pair.span(pair.after, step)).filter(|sent| !sent.has_failed() && !sent.is_asset());
    // An address with an id may name something that only this journey made.
    // A mailed link is good only for that mail.
    let served = served.take_while(|sent| sent.path_only() != sitemend_core::state::MAILED_LINK);
    for path in served.map(|sent| &sent.path).filter(|path| shape(path) == path_of(path)) {
        let statuses: Vec<u16> =
            crawls.iter().filter_map(|crawl| Some(crawl.pages.get(path)?.new.reply.status)).collect();
        let follows_a_submission =
            exchanges(&pair.after[..step]).filter(|sent| changes_state(sent)).count() >= crawls.len();
        if !statuses.is_empty()
            && statuses.iter().all(|status| matches!(status, 404 | 410 | 508))
            && !follows_a_submission
        {
            let message = format!("{} reaches {path}, but a direct visit there still fails.", pair.place(step));
            trials.findings.doubt(MENDED_EVERYWHERE, message);
        }
    }
}

fn works_on_other_pages(trials: &Trials, pair: &JourneyPair, step: usize, crawls: &[&Crawl]) {
    let Some(used) = pair.before.get(step).and_then(|record| record.element.as_ref()) else { return };
    let Some(href) = used.attributes.get("href") else { return };
    // A copy of the link that is written elsewhere is a fault of its own.
    let count = |text: &str| text.matches(&format!("href=\"{href}\"")).count();
    if trials.sources.iter().map(|file| count(&file.text)).sum::<usize>() != 1 && !trials.edit.changes_logic {
        return;
    }
    for (crawl, (path, page)) in crawls.iter().flat_map(|crawl| crawl.common_pages().map(move |page| (crawl, page))) {
        let namesakes = page.new.outline.links.iter().filter(|link| bare(&link.name) == bare(&used.name));
        let mut targets =
            namesakes.filter_map(|link| crawl.origins.new.resolve_in(&page.new.reply, &page.new.outline, &link.href));
        let is_dead =
            |target: &String| crawl.pages.get(target).is_some_and(|page| matches!(page.new.reply.status, 404 | 508));
        if let Some(target) = targets.find(is_dead) {
            let message = format!(
                "The link \"{}\" is mended for the journey, but on {path} it leads to {target}, which does not work.",
                used.name
            );
            trials.findings.doubt(MENDED_EVERYWHERE, message);
        }
    }
}
