//! A page that worked still does, and has not lost its content to another.

use sitemend_core::verdict::Weight;
use sitemend_web::words::{bare, path_of, route, shape};

use crate::Trials;
use crate::causes::{Loss, PAGE, Sighting};
use crate::crawl::{Crawl, Fetched, Sides};
use crate::rules::PAGES_KEPT;

pub(super) fn examine(trials: &Trials, crawl: &Crawl) {
    trials.findings.applies(&[PAGES_KEPT]);
    crawl.pages_and_twins().for_each(|(path, page)| page_kept(trials, crawl, path, page));
}

fn page_kept(trials: &Trials, crawl: &Crawl, path: &str, page @ Sides { old, new }: &Sides<Fetched>) {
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
        no_longer_works(trials, crawl, path, page, is_linked);
    } else if new.reply.is_ok() && !crawl.is_the_fallback(old) && !trials.was_at_fault(path) && !has_moved() {
        let now_is_another = old.reply.path != new.reply.path
            && crawl
                .pages
                .get(&new.reply.path)
                .is_some_and(|other| other.old.reply.is_ok() && other.old.reply.path != old.reply.path);
        let own_lines = own_lines(crawl, old);
        let is_kept = |line: &&&str| new.outline.text.contains(**line);
        let removed = own_lines.iter().any(|line| bare(&trials.edit.removed).contains(&bare(line)));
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
            trials.findings.doubt(PAGES_KEPT, format!("{path} no longer shows what it did before the patch."));
        }
    }
}

/// A page that is taken away takes its links and buttons with it, and the links to it.
fn no_longer_works(trials: &Trials, crawl: &Crawl, path: &str, Sides { old, new }: &Sides<Fetched>, is_linked: bool) {
    let status = new.reply.status;
    let now = if status == 0 { "gives no answer".to_owned() } else { format!("answers {status}") };
    let broken = Sighting::doubt(PAGES_KEPT, path, format!("{PAGE} worked before the patch and now {now}."));
    let broken = Sighting { weight: Weight::Regression, ..broken };
    if is_linked || !matches!(status, 404 | 410) {
        return trials.findings.sighted(broken);
    }
    let is_the_same =
        |(_, page): &(&String, &Sides<Fetched>)| !page.new.reply.is_ok() && page.old.reply.body == old.reply.body;
    let first_address = crawl.pages.iter().filter(is_the_same).map(|(own, _)| own.as_str()).min_by_key(|own| own.len());
    let controls = old.outline.links.iter().map(|link| bare(&link.name)).chain(old.outline.buttons.clone());
    trials.findings.sighted(Sighting {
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
