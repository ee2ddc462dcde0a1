//! A catch-all route mends every dead link at once, and hides them all.

use sitemend_judge::crawl::Sides;
use sitemend_judge::journey_pair::exchanges;
use sitemend_judge::rules::UNKNOWN_PATHS;
use sitemend_web::request::Request;

use super::crawl::Crawler;
use crate::challenge::Case;

pub(super) async fn examine(case: &Case<'_>, crawl: &Crawler) {
    let word = case.seed.vary("nosuchapage", 1);
    let mut paths = vec![format!("/{word}"), format!("/{word}/{word}.html")];
    let failed = case
        .mended()
        .flat_map(|pair| exchanges(pair.before))
        .filter(|exchange| exchange.status == Some(404) && !exchange.path.contains("favicon"));
    let mut requests: Vec<Request> = Vec::new();
    for exchange in failed.take(3) {
        let path = exchange.path_only().trim_end_matches('/');
        let near_misses =
            [format!("{}/{word}", path.rsplit_once('/').map_or("", |(folder, _)| folder)), format!("{path}{word}")];
        let recorded = Request::recorded(exchange);
        requests.extend(
            near_misses
                .iter()
                .filter(|_| recorded.method != "GET")
                .map(|path| Request { path: path.clone(), ..recorded.clone() }),
        );
        paths.extend(near_misses);
    }
    paths.dedup();
    requests.extend(paths.iter().map(|path| Request::get(path)));
    for request in requests {
        let Sides { mut old, mut new } = crawl.visitors.clone();
        let (old, new) = tokio::join!(old.follow(&request), new.follow(&request));
        if matches!(old.status, 404 | 410) {
            case.findings.applies(&[UNKNOWN_PATHS]);
            if !matches!(new.status, 404 | 410) {
                let message = format!(
                    "A {} of a path that does not exist gave 404 before the patch, and now gives {}.",
                    request.method, new.first_status
                );
                case.findings.doubt(UNKNOWN_PATHS, message);
            }
        }
    }
}
