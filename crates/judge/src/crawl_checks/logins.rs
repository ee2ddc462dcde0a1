//! A page that turned the visitor away still does. A refusal that was the fault itself is no protection.
use sitemend_core::traffic::Exchange;
use sitemend_web::words::{path_of, shape};

use crate::Trials;
use crate::causes::PAGE;
use crate::crawl::{Crawl, Fetched, Sides};
use crate::journey_pair::{JourneyPair, exchanges};
use crate::rules::LOGIN_KEPT;

pub fn examine(trials: &Trials, crawl: &Crawl) {
    trials.findings.applies(&[LOGIN_KEPT]);
    crawl.pages_and_twins().for_each(|(path, page)| login_kept(trials, crawl, path, page));
}

/// The baseline turned a mended journey away from such a page, and the candidate leads this visitor to it, by a link or
/// in that journey. That refusal was the fault, and no protection.
pub fn was_wrongly_refused(trials: &Trials, crawl: &Crawl, path: &str) -> bool {
    let is_offered = crawl.pages.iter().any(|(own, page)| own != path && page.new.targets.contains(path));
    let is_refusal =
        |sent: &Exchange| shape(&sent.path) == shape(path) && (sent.has_failed() || sent.location.is_some());
    let is_alike = |pair: &&JourneyPair| {
        crawl.has_login || pair.entries(pair.after).iter().all(|entry| entry.kind() != "password")
    };
    let leads_there = |pair: &&JourneyPair| {
        is_offered
            || (crawl.journeys.contains(&pair.journey.name)
                && exchanges(pair.after).any(|sent| sent.path == path && !sent.has_failed()))
    };
    trials.mended().filter(is_alike).filter(leads_there).any(|pair| exchanges(pair.failed_part()).any(is_refusal))
}

pub fn login_kept(trials: &Trials, crawl: &Crawl, path: &str, Sides { old, new }: &Sides<Fetched>) {
    let was_sent_to_login =
        old.reply.path != path && old.outline.asks_for_password() && !new.outline.asks_for_password();
    let is_served = new.reply.status == 200
        && path_of(&new.reply.path).trim_end_matches('/') == path_of(path).trim_end_matches('/');
    if is_served
        && (matches!(old.reply.status, 401 | 403) || was_sent_to_login)
        && !was_wrongly_refused(trials, crawl, path)
    {
        let message = format!("{PAGE} turned {} away before the patch, and now lets them in.", crawl.visitor());
        trials.findings.doubt_on(path, LOGIN_KEPT, message);
    }
}
