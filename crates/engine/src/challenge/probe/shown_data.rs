//! Records what the crawled pages show of the site's data, where the two sides' texts differ.

use std::time::Duration;

use sitemend_core::state::Tables;
use sitemend_judge::{Content, Page};
use sitemend_sandbox::Instance;
use sitemend_web::words::steady_path;

use super::Sides;
use super::crawl::{Crawl, Fetched};
use super::pages::was_at_fault;
use crate::challenge::Case;
use crate::challenge::journey_pair::exchanges;
use crate::challenge::observe::reply::lines;
use crate::runner::TrialError;

/// For each visitor.
const MOST_PAGES: usize = 12;
/// A page may choose or order its rows by chance, and count the seconds since one was stored.
const FURTHER_LOOKS: u32 = 3;
const BETWEEN_LOOKS: Duration = Duration::from_millis(350);

pub(super) async fn record(
    case: &Case<'_>,
    instances: &Sides<&Instance>,
    crawls: &[&Crawl],
) -> Result<Vec<Page>, TrialError> {
    if !can_be_compared(case) {
        return Ok(Vec::new());
    }
    let differs = |(path, page): &(&String, &Sides<Fetched>)| {
        [&page.old, &page.new].iter().all(|side| side.reply.first_status == 200)
            && !was_at_fault(case, path)
            && text(&page.old) != text(&page.new)
    };
    if !crawls.iter().flat_map(|crawl| &crawl.pages).any(|page| differs(&page)) {
        return Ok(Vec::new());
    }
    let (old, new) = tokio::try_join!(tables(instances.old), tables(instances.new))?;
    let contents =
        |page: &Sides<Fetched>| (Content::of(&text(&page.old), &old, &new), Content::of(&text(&page.new), &new, &old));
    let mut suspects = Vec::new();
    for crawl in crawls {
        let read = crawl.pages.iter().filter(differs).map(|(path, page)| (*crawl, path, contents(page)));
        suspects.extend(read.filter(|(.., (before, after))| before != after).take(MOST_PAGES));
    }
    for _ in 0..FURTHER_LOOKS {
        let mut steady = Vec::new();
        tokio::time::sleep(if suspects.is_empty() { Duration::ZERO } else { BETWEEN_LOOKS }).await;
        for (crawl, path, first) in suspects {
            steady.extend((contents(&crawl.fetch(path).await) == first).then_some((crawl, path, first)));
        }
        suspects = steady;
    }
    let page = |(crawl, path, (before, after)): (&Crawl, &String, _)| {
        let visitor = crawl.journeys.first().map(|journey| format!("the user of \"{journey}\""));
        Page { path: steady_path(path), visitor: visitor.unwrap_or(crawl.visitor().to_owned()), before, after }
    };
    Ok(suspects.into_iter().map(page).collect())
}

/// Where no request failed, the fault may lie in what pages show, and then on more pages than the journey's.
fn can_be_compared(case: &Case) -> bool {
    let failed_outright = case.mended().all(|pair| {
        let mut sent = exchanges(pair.failed_part()).filter(|sent| !sent.is_asset()).peekable();
        sent.peek().is_none() || sent.any(|sent| sent.has_failed())
    });
    let is_a_known_fault = failed_outright && (case.is_rest_of_patch || case.mended().next().is_some());
    is_a_known_fault && (case.edit.touches_server() || case.edit.changes_placeholders())
}

async fn tables(instance: &Instance) -> Result<Tables, TrialError> {
    Ok(instance.tables(&instance.mark().await?).await?)
}

fn text(page: &Fetched) -> String {
    if page.reply.is_html() { page.outline.text.clone() } else { lines(&page.reply).join("\n") }
}
