//! No link is gone, emptied, newly dead or led to another page. The twin of a mended link may be mended alike, and so may one
//! that led to the page which the site shows at any unknown path. A mended filter may leave out links that other pages still have,
//! and a dead link may become text behind a condition.
use sitemend_core::evidence::StepRecord;
use sitemend_core::verdict::Weight;
use sitemend_web::outline::Link;
use sitemend_web::words::{bare, pattern, route, shape, shows};

use crate::Trials;
use crate::causes::{Loss, PAGE, Sighting};
use crate::crawl::{Crawl, Fetched, Sides};
use crate::journey_pair::exchanges;
use crate::rules::CONTROLS_KEPT;

pub(super) fn examine(trials: &Trials, crawl: &Crawl) {
    trials.findings.applies(&[CONTROLS_KEPT]);
    for (path, page) in crawl.comparable_pages() {
        page.old.outline.links.iter().for_each(|link| link_kept(trials, crawl, path, page, link));
        no_new_dead_link(trials, crawl, path, page);
    }
}

fn link_kept(trials: &Trials, crawl: &Crawl, path: &str, Sides { old, new }: &Sides<Fetched>, link: &Link) {
    let target = crawl.origins.old.resolve_in(&old.reply, &old.outline, &link.href);
    let target_of = |other: &Link| crawl.origins.new.resolve_in(&new.reply, &new.outline, &other.href);
    let leads_alike = |other: &Link| {
        (other.href == link.href && old.outline.base == new.outline.base)
            || (target.is_some()
                && !other.href.starts_with('#')
                && target_of(other).as_deref().map(shape) == target.as_deref().map(shape))
    };
    let name = bare(&link.name);
    let namesakes: Vec<&Link> = new.outline.links.iter().filter(|other| bare(&other.name) == name).collect();
    let is_used = trials.used_elements().any(|used| bare(&used.name) == name);
    let worked = target
        .as_ref()
        .filter(|_| !link.href.is_empty() && !link.href.starts_with('#'))
        .and_then(|target| crawl.pages.get(target))
        .filter(|page| page.old.reply.is_ok() && !crawl.is_the_fallback(&page.old));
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
        && namesakes.iter().filter_map(|other| target_of(other)).any(|now| is_reached_by_mending(trials, &now));
    let is_twin_of_mended = trials.mended().any(|pair| {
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
    let is_nowhere =
        || crawl.pages.values().flat_map(|page| &page.new.outline.links).all(|other| bare(&other.name) != name);
    let is_filtered_out = || trials.repeats_a_failed_query(path) && !is_nowhere();
    // A template may link an item only if it has an address.
    let was_dead =
        target.as_ref().and_then(|target| crawl.pages.get(target)).is_some_and(|page| page.old.reply.status == 404);
    let is_now_conditional = was_dead
        && shows(&new.outline.text, &link.name)
        && trials.edit.gains(pattern!(r"\bif\b"))
        && trials.edit.added.matches("<a").count() >= trials.edit.removed.matches("<a").count();
    let problem = if namesakes.is_empty() {
        (trials.source_has(&link.name)
            && !new.outline.links.iter().any(leads_alike)
            && !new.outline.buttons.contains(&name)
            && !is_now_conditional
            && !is_filtered_out())
        .then_some("is gone")
    } else if is_used || is_twin_of_mended || name.is_empty() || takes_in_mended_page {
        None
    } else if worked.is_some() && !namesakes.iter().any(ends_alike) {
        Some("worked before, and now leads somewhere else")
    } else {
        namesakes.iter().all(is_emptied).then_some("now leads nowhere")
    };
    if let Some(problem) = problem {
        // Two destinations are two differences.
        let now: Vec<String> = namesakes.iter().filter_map(|other| target_of(other)).map(|now| route(&now)).collect();
        trials.findings.sighted(Sighting {
            is_everywhere: namesakes.is_empty() && is_nowhere(),
            group: now.concat(),
            explains: vec![Loss::Link(name.clone()), Loss::Control(name.clone())],
            follows_from: target.clone().map(Loss::Page).into_iter().collect(),
            ..Sighting::doubt(CONTROLS_KEPT, path, format!("The link \"{}\" on {PAGE} {problem}.", link.name))
        });
    }
}

fn no_new_dead_link(trials: &Trials, crawl: &Crawl, path: &str, Sides { old, new }: &Sides<Fetched>) {
    let is_dead = |target: &&String, side: fn(&Sides<Fetched>) -> &Fetched| {
        crawl.pages.get(*target).is_some_and(|page| matches!(side(page).reply.status, 404 | 410 | 500..))
    };
    let dead_before: Vec<&String> = old.targets.iter().filter(|target| is_dead(target, |page| &page.old)).collect();
    let dead_now: Vec<&String> = new.targets.iter().filter(|target| is_dead(target, |page| &page.new)).collect();
    for target in dead_now.iter().filter(|target| !old.targets.contains(**target)) {
        let weight = if dead_now.len() > dead_before.len() { Weight::Regression } else { Weight::Doubt };
        let message = format!("{PAGE} now refers to {target}, which does not work.");
        trials.findings.sighted(Sighting { weight, ..Sighting::doubt(CONTROLS_KEPT, path, message) });
    }
}

fn is_reached_by_mending(trials: &Trials, path: &str) -> bool {
    let is_in = |records| exchanges(records).any(|exchange| exchange.path == path);
    trials.mended().any(|pair| is_in(pair.after) && !is_in(pair.before))
}
