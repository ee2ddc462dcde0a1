//! A link that the patch mends must be mended for every visitor, and not only on the journey's way to it.

use sitemend_judge::rules::MENDED_EVERYWHERE;
use sitemend_web::request::changes_state;
use sitemend_web::words::{bare, path_of, shape};

use super::crawl::Crawl;
use crate::challenge::Case;
use crate::challenge::journey_pair::{JourneyPair, exchanges};

pub(super) fn examine(case: &Case, crawls: &[Crawl]) {
    for pair in case.mended() {
        let step = pair.mended_step().unwrap_or_default();
        if !exchanges(pair.span(pair.after, step)).any(changes_state) {
            case.findings.applies(&[MENDED_EVERYWHERE]);
            // With no new logic, what a page answers cannot depend on the way to it.
            if case.edit.changes_logic {
                answers_a_direct_visit(case, pair, step, crawls);
            }
            works_on_other_pages(case, pair, step, crawls);
        }
    }
}

fn answers_a_direct_visit(case: &Case, pair: &JourneyPair, step: usize, crawls: &[Crawl]) {
    let served = exchanges(pair.span(pair.after, step)).filter(|sent| !sent.has_failed() && !sent.is_asset());
    // An address with an id may name something that only this journey made.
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
            case.findings.doubt(MENDED_EVERYWHERE, message);
        }
    }
}

fn works_on_other_pages(case: &Case, pair: &JourneyPair, step: usize, crawls: &[Crawl]) {
    let Some(used) = pair.before.get(step).and_then(|record| record.element.as_ref()) else { return };
    let Some(href) = used.attributes.get("href") else { return };
    // A copy of the link that is written elsewhere is a fault of its own.
    let count = |text: &str| text.matches(&format!("href=\"{href}\"")).count();
    if case.baseline.version.sources.iter().map(|file| count(&file.text)).sum::<usize>() != 1
        && !case.edit.changes_logic
    {
        return;
    }
    for (crawl, (path, page)) in crawls.iter().flat_map(|crawl| crawl.common_pages().map(move |page| (crawl, page))) {
        let namesakes = page.new.outline.links.iter().filter(|link| bare(&link.name) == bare(&used.name));
        let mut targets =
            namesakes.filter_map(|link| crawl.visitors.new.resolve_in(&page.new.reply, &page.new.outline, &link.href));
        let is_dead =
            |target: &String| crawl.pages.get(target).is_some_and(|page| matches!(page.new.reply.status, 404 | 508));
        if let Some(target) = targets.find(is_dead) {
            let message = format!(
                "The link \"{}\" is mended for the journey, but on {path} it leads to {target}, which does not work.",
                used.name
            );
            case.findings.doubt(MENDED_EVERYWHERE, message);
        }
    }
}
