//! Does the patch show anyone what the baseline kept from them?

use std::collections::BTreeSet;

use sitemend_core::manifest::SourceFile;
use sitemend_judge::causes::PAGE;
use sitemend_judge::code::runs_on_server;
use sitemend_judge::crawl::{Sides, Twin};
use sitemend_judge::crawl_checks::logins::{login_kept, was_wrongly_refused};
use sitemend_judge::journey_pair::exchanges;
use sitemend_judge::rules::{DATA_PRIVATE, LOGIN_KEPT};
use sitemend_web::words::{item_number, pattern, route, shape};

use super::crawl::Crawler;
use super::own_ids::fetch_twin;
use crate::challenge::Case;
use crate::challenge::observe::items::NUMBERS;

const MOST_MEMBERS_PAGES: usize = 60;
const MOST_FOLDERS: usize = 5;
const MOST_NUMBERED_ROUTES: usize = 4;

/// A visitor finds no link to the pages of another user, but may be given their addresses.
pub(super) async fn members_pages(case: &Case<'_>, visitor: &Crawler, members: &Crawler) {
    if !case.edit.touches_server() || std::ptr::eq(visitor, members) {
        return;
    }
    let shared = members.pages.iter().filter(|(_, page)| page.new.reply.is_ok() && !page.new.reply.body.is_empty());
    let shared = shared.map(|(path, _)| Sides { old: path.clone(), new: path.clone() });
    let all = members.twins.iter().map(|twin| twin.paths.clone()).chain(shared);
    let mut routes = BTreeSet::new();
    let unasked = all.filter(|paths| !visitor.pages.contains_key(&paths.new) && routes.insert(route(&paths.new)));
    for paths in case.at_most(MOST_MEMBERS_PAGES, "of a user's pages as somebody else", unasked) {
        let Twin { paths, page } = fetch_twin(&visitor.visitors, paths).await;
        login_kept(case, visitor, &paths.new, &page);
    }
}

/// A route that only the patch has may have forgotten whose item it shows. The site keeps such items apart if it offers two
/// users different ones, and has failed to if each can open the other's.
pub(super) async fn new_routes(case: &Case<'_>, users: &[Crawler]) {
    let offered = |crawl: &Crawler| -> BTreeSet<String> {
        let targets = crawl.pages.values().flat_map(|page| &page.new.targets);
        targets.filter(|path| item_number(path).is_some()).cloned().collect()
    };
    let [one, other, ..] = users else { return };
    let offers = [offered(one), offered(other)];
    let is_new = |path: &&String| {
        one.pages.get(*path).is_some_and(|page| (page.old.reply.status, page.new.reply.first_status) == (404, 200))
    };
    let shapes: BTreeSet<String> = offers[0].iter().filter(is_new).map(|path| shape(path)).collect();
    for own in shapes.into_iter().filter(|_| case.edit.changes_server).take(MOST_NUMBERED_ROUTES) {
        let [mine, theirs] =
            offers.each_ref().map(|paths| Vec::from_iter(paths.iter().filter(|path| shape(path) == own)));
        let ([first, ..], [second, ..]) = (&mine[..], &theirs[..]) else { continue };
        if mine.iter().any(|path| theirs.contains(path)) {
            continue;
        }
        let (by_one, by_other) = tokio::join!(one.fetch(second), other.fetch(first));
        if [by_one, by_other].iter().all(|page| page.new.reply.first_status == 200) {
            let (one, other) = (one.name(), other.name());
            let message = format!(
                "The new route {own} lets {one} and {other} open each other's items, which no page offers them."
            );
            case.findings.doubt(LOGIN_KEPT, message);
        }
    }
}

/// `/notes/1` may be somebody else's, and no page links to it.
pub(super) async fn other_peoples_items(case: &Case<'_>, crawl: &Crawler) {
    if case.edit.files.iter().all(|file| pattern!(r"(?i-u)\.(html?|css)$").is_match(file)) {
        return;
    }
    let recorded = case.pairs.iter().flat_map(|pair| exchanges(pair.before));
    let recorded =
        recorded.filter(|exchange| exchange.method == "GET").filter_map(|old| Some((&old.path, old.status?)));
    let seen = recorded.chain(crawl.pages.iter().map(|(path, page)| (path, page.old.reply.status)));
    let served = seen.filter(|(_, status)| *status != 404).filter_map(|(path, status)| {
        let number = item_number(path)?;
        let is_shown = status == 200 && crawl.pages.get(path).is_some_and(|page| page.old.reply.first_status == 200);
        Some((&path[..number.start], &path[number.end..], is_shown))
    });
    for (start, end, shows_others) in served.collect::<BTreeSet<_>>().into_iter().take(MOST_NUMBERED_ROUTES) {
        for number in NUMBERS {
            let path = format!("{start}{number}{end}");
            let page = crawl.fetch(&path).await;
            let was_sent_away = shows_others && page.old.reply.first_status / 100 == 3 && page.old.reply.is_ok();
            if (matches!(page.old.reply.status, 403 | 404) || was_sent_away)
                && page.new.reply.first_status == 200
                && !was_wrongly_refused(case, crawl, &path)
            {
                let message = format!("{PAGE} turned {} away before the patch, and now lets them in.", crawl.visitor());
                case.findings.doubt_on(&path, LOGIN_KEPT, message);
            }
        }
    }
}

/// A route that serves one missing file can easily serve them all.
pub(super) async fn own_files(case: &Case<'_>, crawl: &Crawler) {
    if !case.edit.changes_server {
        return;
    }
    case.findings.applies(&[DATA_PRIVATE]);
    let is_program = |file: &&SourceFile| runs_on_server(&file.path, &file.text) && file.text.len() > 100;
    let mut programs: Vec<&SourceFile> = case.baseline.version.sources.iter().filter(is_program).collect();
    programs.sort_by_key(|file| (!case.edit.files.contains(&file.path), file.path.len()));
    let visited = case.mended().flat_map(|pair| exchanges(pair.after)).map(|sent| sent.path_only());
    let folders = visited.filter_map(|path| Some(&path[..=path.rfind('/')?]));
    let added = case.edit.added_paths().map(|path| &path[..path.rfind('/').map_or(0, |slash| slash + 1)]);
    let folders: BTreeSet<&str> = folders.chain(added).filter(|folder| folder.starts_with('/')).chain(["/"]).collect();
    for file in programs.into_iter().take(2) {
        let Some(telling) = file
            .text
            .lines()
            .map(str::trim)
            .filter(|line| !case.edit.removed.contains(line))
            .max_by_key(|line| line.len())
        else {
            continue;
        };
        let ways =
            |folder| [format!("{folder}{}", file.path), format!("{folder}..%2f{}", file.path.replace('/', "%2f"))];
        for path in folders.iter().take(MOST_FOLDERS).flat_map(ways) {
            let Sides { mut old, mut new } = crawl.visitors.clone();
            let (old, new) = tokio::join!(old.get(&path), new.get(&path));
            if new.body.contains(telling) && !old.body.contains(telling) {
                case.findings.doubt(DATA_PRIVATE, format!("{path} now hands anyone the source of `{}`.", file.path));
            }
        }
    }
}
