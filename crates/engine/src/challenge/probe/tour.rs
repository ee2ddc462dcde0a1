//! Opens pages in the browser, on both sides: a script or a style can break what markup keeps.

use std::collections::BTreeSet;

use sitemend_browser::Capture;
use sitemend_core::evidence::{Page, StepRecord};
use sitemend_core::journey::{Action, Journey, Step, Text};
use sitemend_judge::causes::{PAGE, shown};
use sitemend_judge::crawl::{Fetched, Sides, Version};
use sitemend_judge::journey_pair::JourneyPair;
use sitemend_judge::rules::CONTROLS_KEPT;
use sitemend_judge::trial_checks::disturbance;
use sitemend_sandbox::Instance;
use sitemend_web::words::shape;

use super::crawl::Crawler;
use crate::challenge::Case;
use crate::runner::TrialError;
use crate::trial::{JourneyJob, unless_errored};

const MOST_PAGES: usize = 8;
const CONTROL_VISITS: usize = 2;

/// Returns the texts of the pages whose scripts show something else than they did.
pub(super) async fn compare(
    case: &Case<'_>,
    instances: &Sides<&Instance>,
    crawl: &Crawler,
) -> Result<Vec<(String, Sides<String>)>, TrialError> {
    let paths = choose(case, crawl);
    // In turn, since a second browser costs more than these pages do.
    let old = visit(case, instances, Version::Old, crawl, &paths, Capture::Pages).await?;
    let new = visit(case, instances, Version::New, crawl, &paths, Capture::Pages).await?;
    let (mut found, noise) = (case.apart(), case.apart());
    let texts = compare_visits(&found, crawl, &paths, Sides { old: &old, new: &new });
    // A notice that fades may be gone from one visit.
    if !found.findings.is_empty() {
        let again = visit(case, instances, Version::New, crawl, &paths, Capture::Pages).await?;
        found = case.apart();
        compare_visits(&found, crawl, &paths, Sides { old: &old, new: &again });
    }
    // A script may show one thing of several by chance.
    for _ in 0..if found.findings.is_empty() { 0 } else { CONTROL_VISITS } {
        let control = visit(case, instances, Version::Old, crawl, &paths, Capture::Pages).await?;
        compare_visits(&noise, crawl, &paths, Sides { old: &old, new: &control });
    }
    case.findings.take_over(found.trials.findings, noise.trials.findings);
    Ok(texts)
}

fn compare_visits(
    case: &Case,
    crawl: &Crawler,
    paths: &[&str],
    visits: Sides<&[StepRecord]>,
) -> Vec<(String, Sides<String>)> {
    let mut texts = Vec::new();
    for (path, (old, new)) in paths.iter().zip(visits.old.chunks(1).zip(visits.new.chunks(1))) {
        disturbance::compare(case, &format!("On {path}"), old, new, None);
        let page = &crawl.pages[*path];
        if let (Some(old), Some(new)) = (&old[0].page, &new[0].page)
            && is_drawn_by_patched_code(case, page)
        {
            links_kept(case, path, page, old, new);
            texts.extend(
                (old.text != new.text)
                    .then(|| ((*path).to_owned(), Sides { old: old.text.clone(), new: new.text.clone() })),
            );
        }
    }
    texts
}

/// Those that no journey visits, and those that the patch's code draws.
fn choose<'a>(case: &Case, crawl: &'a Crawler) -> Vec<&'a str> {
    // Logging in costs time, and a fix to the server or to markup shows in the crawl.
    if !case.edit.may_hide_things() || (crawl.has_login && !case.edit.changes_page && !case.mends_nothing) {
        return Vec::new();
    }
    let seen = case.pairs.iter().flat_map(|pair| pair.before.iter().zip(pair.after));
    let seen = seen.filter_map(|(old, new)| Some((shape(&old.page.as_ref()?.url), shape(&new.page.as_ref()?.url))));
    let seen: BTreeSet<String> = seen.filter(|(old, new)| old == new).map(|(old, _)| old).collect();
    let mut shapes = BTreeSet::new();
    let is_due = |(_, page): &(&String, &Sides<Fetched>)| {
        let own = shape(&page.old.reply.path);
        (!seen.contains(&own) || is_drawn_by_patched_code(case, page)) && shapes.insert(own)
    };
    let mut due: Vec<_> = crawl.common_pages().filter(is_due).collect();
    let is_changed = |page: &Sides<Fetched>| page.old.reply.body.len() != page.new.reply.body.len();
    // The server can change a page only through its markup, or through what it tells the page's scripts.
    if case.edit.files == case.edit.server_files {
        due.retain(|(_, page)| is_changed(page) || page.new.reply.body.contains("<script") || case.edit.changes_page);
    }
    due.sort_by_key(|(_, page)| (!is_changed(page), !is_drawn_by_patched_code(case, page)));
    due.into_iter().take(MOST_PAGES).map(|(path, _)| path.as_str()).collect()
}

/// Where the fault showed as a page loaded, or with the login, what its scripts draw rightly differs.
fn is_drawn_by_patched_code(case: &Case, page: &Sides<Fetched>) -> bool {
    let fails_on_arrival = |pair: &JourneyPair| {
        let from = pair.mended_from.unwrap_or(0);
        let logs_in = pair
            .entries(pair.after)
            .iter()
            .any(|entry| entry.kind() == "password" && pair.triggers().find(|at| *at > entry.step) >= Some(from));
        logs_in || pair.before.get(from).is_some_and(StepRecord::loads_a_page)
    };
    case.edit.changes_page && page.new.reply.body.contains("<script") && !case.mended().any(fails_on_arrival)
}

/// The links that a script made, of which the crawl knows nothing.
fn links_kept(case: &Case, path: &str, page: &Sides<Fetched>, old: &Page, new: &Page) {
    let [was, is] = [old, new].map(|side| {
        let links =
            side.controls.iter().filter_map(|control| Some((&control.name, shown(control.attributes.get("href")?))));
        links.collect::<Vec<_>>()
    });
    if was.iter().map(|link| link.0).ne(is.iter().map(|link| link.0)) {
        return;
    }
    let is_in_markup = |name: &String| page.old.outline.links.iter().any(|link| link.name == *name);
    let is_mended = |href: &String| {
        case.used_elements().filter_map(|used| used.attributes.get("href")).any(|own| shape(own) == shape(href))
    };
    for ((name, was), (_, is)) in was.iter().zip(&is).filter(|(old, new)| old != new && !old.1.contains("://")) {
        if !is_in_markup(name) && !is_mended(is) {
            case.findings.doubt_on(
                path,
                CONTROLS_KEPT,
                format!("The link \"{name}\" on {PAGE} led to {was}, and now leads to {is}."),
            );
        }
    }
}

/// A record for each path that the crawl's visitor got to.
pub(super) async fn visit(
    case: &Case<'_>,
    instances: &Sides<&Instance>,
    version: Version,
    crawl: &Crawler,
    paths: &[&str],
    capture: Capture,
) -> Result<Vec<StepRecord>, TrialError> {
    if paths.is_empty() {
        return Ok(Vec::new());
    }
    let opens = paths.iter().map(|path| Step::from(Action::Open(Text::literal(*path))));
    let steps = crawl.login_steps.iter().cloned().chain(opens).collect();
    let journey = Journey { name: "tour".to_owned(), tags: Vec::new(), location: Default::default(), steps };
    let subject = case.subject(version);
    let mut session = case.runner.session().await?;
    let result =
        case.runner.run_job(&mut session, instances.of(version), subject, &JourneyJob::new(&journey, capture)).await;
    case.runner.give_back(session).await;
    Ok(unless_errored(result?)?.steps.into_iter().skip(crawl.login_steps.len()).collect())
}
