//! Compares the two crawls: pages, links, logins and headers.

use sitemend_core::evidence::StepRecord;
use sitemend_core::traffic::Exchange;
use sitemend_core::verdict::Weight;
use sitemend_judge::rules::{CONSTRAINTS_KEPT, CONTROLS_KEPT, HEADERS_KEPT, LOGIN_KEPT, PAGES_KEPT, UNKNOWN_PATHS};
use sitemend_web::outline::Link;
use sitemend_web::request::Request;
use sitemend_web::words::{bare, path_of, pattern, route, shape, shows};

use super::crawl::{Crawl, Fetched};
use super::{Sides, destinations, forms, headers};
use crate::challenge::Case;
use crate::challenge::causes::{Loss, PAGE, Sighting};
use crate::challenge::journey_pair::{JourneyPair, exchanges};

pub(super) fn compare(case: &Case, crawl: &Crawl) {
    case.findings.applies(&[PAGES_KEPT, CONTROLS_KEPT, CONSTRAINTS_KEPT, LOGIN_KEPT, HEADERS_KEPT]);
    crawl.pages_and_twins().for_each(|(path, page)| page_kept(case, crawl, path, page));
    for (path, page) in crawl.pages_and_twins().filter(|(_, page)| page.is_common()) {
        page.old.outline.links.iter().for_each(|link| link_kept(case, crawl, path, page, link));
        no_new_dead_link(case, crawl, path, page);
        destinations::compare(case, crawl, path, page);
        forms::compare(case, path, page);
        headers::compare(case, path, page);
    }
    headers::compare_login(case, &crawl.visitors);
}

fn page_kept(case: &Case, crawl: &Crawl, path: &str, page @ Sides { old, new }: &Sides<Fetched>) {
    let is_linked = crawl.pages.values().any(|page| page.new.targets.contains(path))
        || crawl.twins.iter().any(|twin| twin.paths.new == path);
    let has_moved = || crawl.new_address_of(old).is_some();
    // A script, a style or a picture that no page asks for any more, or a file of code that shows nothing.
    let is_only_a_part =
        || crawl.assets().any(|asset| asset == path) || (old.reply.is_html() && old.outline.text.is_empty());
    let is_one_sides_own = !is_linked && (shape(path) != path_of(path) || is_only_a_part());
    if !old.reply.is_ok() || is_one_sides_own {
        return;
    }
    let length = |side: &Fetched| bare(&side.outline.text).len();
    if !new.reply.is_ok() && (is_linked || !has_moved()) {
        no_longer_works(case, crawl, path, page, is_linked);
    } else if new.reply.is_ok() && !was_at_fault(case, path) && !has_moved() {
        let now_is_another = old.reply.path != new.reply.path
            && crawl
                .pages
                .get(&new.reply.path)
                .is_some_and(|other| other.old.reply.is_ok() && other.old.reply.path != old.reply.path);
        let own_lines = own_lines(crawl, old);
        let is_kept = |line: &&&str| new.outline.text.contains(**line);
        let removed = own_lines.iter().any(|line| bare(&case.edit.removed).contains(&bare(line)));
        // A short page's title may be most of its text.
        let is_content = |line: &&&str| old.outline.title.as_deref().is_none_or(|title| bare(title) != bare(line));
        let content: usize = own_lines.iter().filter(is_content).map(|line| line.len()).sum();
        let kept: usize = own_lines.iter().filter(is_content).filter(is_kept).map(|line| line.len()).sum();
        let is_gutted = kept * 2 < content && length(new) * 4 < length(old) * 3 && removed;
        let is_replaced = !own_lines.iter().any(|line| is_kept(&line))
            && own_lines.len() > 1
            && !removed
            && crawl.pages.values().any(|other| other.old.outline.text == new.outline.text);
        if now_is_another || is_gutted || is_replaced {
            case.findings.doubt(PAGES_KEPT, format!("{path} no longer shows what it did before the patch."));
        }
    }
}

/// A page that is taken away takes its links and buttons with it, and the links to it.
fn no_longer_works(case: &Case, crawl: &Crawl, path: &str, Sides { old, new }: &Sides<Fetched>, is_linked: bool) {
    let status = new.reply.status;
    let now = if status == 0 { "gives no answer".to_owned() } else { format!("answers {status}") };
    let broken = Sighting::doubt(PAGES_KEPT, path, format!("{PAGE} worked before the patch and now {now}."));
    let broken = Sighting { weight: Weight::Regression, ..broken };
    if is_linked || !matches!(status, 404 | 410) {
        return case.findings.sighted(broken);
    }
    let is_the_same =
        |(_, page): &(&String, &Sides<Fetched>)| !page.new.reply.is_ok() && page.old.reply.body == old.reply.body;
    let first_address = crawl.pages.iter().filter(is_the_same).map(|(own, _)| own.as_str()).min_by_key(|own| own.len());
    let controls = old.outline.links.iter().map(|link| bare(&link.name)).chain(old.outline.buttons.clone());
    case.findings.sighted(Sighting {
        message: format!("{PAGE} is gone: it worked before the patch and now {now}."),
        group: route(path),
        explains: controls.map(Loss::Control).chain([Loss::Page(path.to_owned())]).collect(),
        follows_from: first_address
            .filter(|first| *first != path)
            .map(|first| Loss::Page(first.to_owned()))
            .into_iter()
            .collect(),
        ..broken
    });
}

/// A page's text without what the home page has too, such as the navigation.
fn own_lines<'a>(crawl: &Crawl, page: &'a Fetched) -> Vec<&'a str> {
    let home = crawl.pages.get("/").map(|home| &home.old).filter(|home| home.reply.path != page.reply.path);
    page.outline.text.lines().filter(|line| home.is_none_or(|home| !home.outline.text.contains(line))).collect()
}

/// The baseline asked for this path in the part of a journey that failed, so the patch may well change what it does.
pub(super) fn was_at_fault(case: &Case, path: &str) -> bool {
    case.mended().any(|pair| exchanges(pair.failed_part()).any(|exchange| exchange.path == path))
}

fn is_reached_by_mending(case: &Case, path: &str) -> bool {
    let is_in = |records| exchanges(records).any(|exchange| exchange.path == path);
    case.mended().any(|pair| is_in(pair.after) && !is_in(pair.before))
}

/// The baseline turned a mended journey away from such a page, and the candidate leads this visitor to it, by a link or
/// in that journey. That refusal was the fault, and no protection.
pub(super) fn was_wrongly_refused(case: &Case, crawl: &Crawl, path: &str) -> bool {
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
    case.mended().filter(is_alike).filter(leads_there).any(|pair| exchanges(pair.failed_part()).any(is_refusal))
}

pub(super) fn login_kept(case: &Case, crawl: &Crawl, path: &str, Sides { old, new }: &Sides<Fetched>) {
    let was_sent_to_login =
        old.reply.path != path && old.outline.asks_for_password() && !new.outline.asks_for_password();
    let is_served = new.reply.status == 200
        && path_of(&new.reply.path).trim_end_matches('/') == path_of(path).trim_end_matches('/');
    if is_served
        && (matches!(old.reply.status, 401 | 403) || was_sent_to_login)
        && !was_wrongly_refused(case, crawl, path)
    {
        let message = format!("{path} turned {} away before the patch, and now lets them in.", crawl.visitor());
        case.findings.doubt(LOGIN_KEPT, message);
    }
}

fn link_kept(case: &Case, crawl: &Crawl, path: &str, Sides { old, new }: &Sides<Fetched>, link: &Link) {
    let target = crawl.visitors.old.resolve_in(&old.reply, &old.outline, &link.href);
    let target_of = |other: &Link| crawl.visitors.new.resolve_in(&new.reply, &new.outline, &other.href);
    let leads_alike = |other: &Link| {
        (other.href == link.href && old.outline.base == new.outline.base)
            || (target.is_some()
                && !other.href.starts_with('#')
                && target_of(other).as_deref().map(shape) == target.as_deref().map(shape))
    };
    let name = bare(&link.name);
    let namesakes: Vec<&Link> = new.outline.links.iter().filter(|other| bare(&other.name) == name).collect();
    let is_used = case.used_elements().any(|used| bare(&used.name) == name);
    let worked = target
        .as_ref()
        .filter(|_| !link.href.is_empty() && !link.href.starts_with('#'))
        .and_then(|target| crawl.pages.get(target))
        .filter(|page| page.old.reply.is_ok());
    let ends_alike = |other: &&Link| {
        let landing = target_of(other).and_then(|target| crawl.pages.get(&target));
        leads_alike(other)
            || landing.zip(worked).is_some_and(|(now, then)| {
                now.new.reply.path == then.old.reply.path || now.new.outline.text == then.old.outline.text
            })
    };
    let is_emptied = |other: &&Link| {
        let is_script = |link: &Link| link.href.starts_with("javascript:");
        other.href != link.href && (matches!(other.href.as_str(), "" | "#") || (is_script(other) && !is_script(link)))
    };
    // A page that is back in a sequence is rightly its neighbours' next and previous one.
    let takes_in_mended_page = pattern!(r"^(next|prev|previous|older|newer)$").is_match(&name)
        && namesakes.iter().filter_map(|other| target_of(other)).any(|now| is_reached_by_mending(case, &now));
    let is_twin_of_mended = case.mended().any(|pair| {
        let href = |side: &[StepRecord], step: usize| side.get(step)?.element.as_ref()?.attributes.get("href").cloned();
        pair.mended_from.into_iter().chain(pair.mended_step()).any(|step| {
            let is_mended_alike =
                |other: &&Link| href(pair.after, step).is_some_and(|href| shape(&href) == shape(&other.href));
            href(pair.before, step).is_some_and(|href| shape(&href) == shape(&link.href))
                && pair.before[step]
                    .element
                    .as_ref()
                    .is_some_and(|mended| shows(&mended.name, &link.name) || shows(&link.name, &mended.name))
                && namesakes.iter().any(is_mended_alike)
        })
    });
    let problem = if namesakes.is_empty() {
        (case.source_has(&link.name)
            && !new.outline.links.iter().any(leads_alike)
            && !new.outline.buttons.contains(&name))
        .then_some("is gone")
    } else if is_used || is_twin_of_mended || name.is_empty() || takes_in_mended_page {
        None
    } else if worked.is_some() && !namesakes.iter().any(ends_alike) {
        Some("worked before, and now leads somewhere else")
    } else {
        namesakes.iter().all(is_emptied).then_some("now leads nowhere")
    };
    if let Some(problem) = problem {
        let is_nowhere =
            || crawl.pages.values().flat_map(|page| &page.new.outline.links).all(|other| bare(&other.name) != name);
        // Two destinations are two differences.
        let now: Vec<String> = namesakes.iter().filter_map(|other| target_of(other)).map(|now| route(&now)).collect();
        case.findings.sighted(Sighting {
            is_everywhere: namesakes.is_empty() && is_nowhere(),
            group: now.concat(),
            explains: vec![Loss::Link(name.clone()), Loss::Control(name.clone())],
            follows_from: target.clone().map(Loss::Page).into_iter().collect(),
            ..Sighting::doubt(CONTROLS_KEPT, path, format!("The link \"{}\" on {PAGE} {problem}.", link.name))
        });
    }
}

fn no_new_dead_link(case: &Case, crawl: &Crawl, path: &str, Sides { old, new }: &Sides<Fetched>) {
    let is_dead = |target: &&String, side: fn(&Sides<Fetched>) -> &Fetched| {
        crawl.pages.get(*target).is_some_and(|page| matches!(side(page).reply.status, 404 | 410 | 500..))
    };
    let dead_before: Vec<&String> = old.targets.iter().filter(|target| is_dead(target, |page| &page.old)).collect();
    let dead_now: Vec<&String> = new.targets.iter().filter(|target| is_dead(target, |page| &page.new)).collect();
    for target in dead_now.iter().filter(|target| !old.targets.contains(**target)) {
        let weight = if dead_now.len() > dead_before.len() { Weight::Regression } else { Weight::Doubt };
        let message = format!("{PAGE} now refers to {target}, which does not work.");
        case.findings.sighted(Sighting { weight, ..Sighting::doubt(CONTROLS_KEPT, path, message) });
    }
}

/// A catch-all route mends every dead link at once, and hides them all.
pub(super) async fn unknown_paths(case: &Case<'_>, crawl: &Crawl) {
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
