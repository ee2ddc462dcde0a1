//! Lists what the two crawls show to be added, removed and altered, one entry for each cause, with pictures.

use std::collections::BTreeMap;

use sitemend_browser::Capture;
use sitemend_core::comparison::Difference;
use sitemend_judge::causes::shown;
use sitemend_judge::crawl::{Sides, Version};
use sitemend_judge::summary::of_address;
use sitemend_sandbox::Instance;

use super::crawl::Crawler;
use super::tour::visit;
use crate::challenge::Case;
use crate::runner::TrialError;

const MOST_DIFFERENCES: usize = 60;
const MOST_PICTURED: usize = 4;

/// With the first crawl and address at which it was seen.
struct Seen<'a> {
    difference: Difference,
    crawl: &'a Crawler,
    path: &'a str,
}

pub(super) async fn list(case: &Case<'_>, instances: &Sides<&Instance>, crawls: &[&Crawler]) -> Result<(), TrialError> {
    let mut all = BTreeMap::<_, Seen>::new();
    for crawl in crawls {
        for (path, page) in &crawl.pages {
            for difference in of_address(case, crawl, path, page) {
                let key = (difference.kind, difference.change, difference.subject.clone(), difference.details.clone());
                let pages = &mut all.entry(key).or_insert(Seen { difference, crawl, path }).difference.pages;
                if !pages.contains(&shown(path)) {
                    pages.push(shown(path));
                }
            }
        }
    }
    let mut all: Vec<Seen> = case.at_most(MOST_DIFFERENCES, "differences to list", all.into_values());
    // A mended journey has pictures of its own.
    if case.mends_nothing {
        picture(case, instances, &mut all).await?;
    }
    case.findings.list(all.into_iter().map(|seen| seen.difference).collect());
    Ok(())
}

/// The first few pages, on each side that has them.
async fn picture(case: &Case<'_>, instances: &Sides<&Instance>, all: &mut [Seen<'_>]) -> Result<(), TrialError> {
    let mut chosen: Vec<(&Crawler, &str)> = Vec::new();
    for Seen { crawl, path, .. } in all.iter() {
        if chosen.len() < MOST_PICTURED && !chosen.iter().any(|own| std::ptr::eq(own.0, *crawl) && own.1 == *path) {
            chosen.push((crawl, path));
        }
    }
    chosen.sort_by_key(|(crawl, _)| crawl.journeys.clone());
    for of_visitor in chosen.chunk_by(|a, b| std::ptr::eq(a.0, b.0)) {
        let crawl = of_visitor[0].0;
        for (side, version) in [Version::Old, Version::New].into_iter().enumerate() {
            let paths =
                of_visitor.iter().map(|(_, path)| *path).filter(|path| crawl.pages[*path].of(version).reply.is_ok());
            let paths: Vec<&str> = paths.collect();
            for (path, record) in
                paths.iter().zip(visit(case, instances, version, crawl, &paths, Capture::Screenshots).await?)
            {
                let name = record.page.and_then(|page| case.runner.journal.keep_screenshot(&page.screenshot?));
                let own = all.iter_mut().filter(|seen| std::ptr::eq(seen.crawl, crawl) && seen.path == *path);
                own.for_each(|seen| seen.difference.screenshots[side].clone_from(&name));
            }
        }
    }
    Ok(())
}
