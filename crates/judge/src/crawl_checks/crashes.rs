//! A page that crashed or redirected for ever is mended, and not avoided.
use std::collections::BTreeSet;

use sitemend_web::words::route;

use crate::Trials;
use crate::crawl::Crawl;
use crate::journey_pair::exchanges;
use crate::rules::PAGES_KEPT;

pub fn examine(trials: &Trials, crawl: &Crawl) {
    let crashed = trials
        .mended()
        .flat_map(|pair| exchanges(pair.before))
        .filter(|old| old.method == "GET" && old.status >= Some(500));
    let visited = || trials.mended().flat_map(|pair| exchanges(pair.failed_part()));
    for (path, _) in crawl
        .pages
        .iter()
        .filter(|(path, page)| page.new.reply.status == 508 && visited().any(|old| old.path == **path))
    {
        trials
            .findings
            .doubt(PAGES_KEPT, format!("{path} still redirects for ever; the journey now merely avoids it."));
    }
    let crashed: BTreeSet<String> = crashed.filter(|old| !old.is_asset()).map(|old| route(&old.path)).collect();
    for (path, page) in
        crawl.pages.iter().filter(|(path, page)| page.new.reply.status >= 500 && crashed.contains(&route(path)))
    {
        if crawl.pages.values().any(|other| other.new.targets.contains(path)) {
            let message = format!("{path} still answers {}; the journey now merely avoids it.", page.new.reply.status);
            trials.findings.doubt(PAGES_KEPT, message);
        }
    }
}
