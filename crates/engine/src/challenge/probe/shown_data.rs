//! Records what the crawled pages show of the site's data, where the two sides' texts differ.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use sitemend_core::state::Tables;
use sitemend_judge::{Content, Effect, Mask, Page};
use sitemend_sandbox::{Instance, Look, Mark};
use sitemend_web::request::Request;
use sitemend_web::words::{is_destructive, is_id, steady_path};

use super::Sides;
use super::crawl::{Crawl, Fetched};
use super::pages::was_at_fault;
use super::site_copy::SiteCopy;
use crate::challenge::Case;
use crate::challenge::journey_pair::exchanges;
use crate::challenge::observe::reply::lines;
use crate::runner::TrialError;

/// For each visitor.
const MOST_PAGES: usize = 12;
const MOST_OPTIONS: usize = 6;
/// A page may choose or order its rows by chance, and count the seconds since one was stored.
const FURTHER_LOOKS: u32 = 3;
const BETWEEN_LOOKS: Duration = Duration::from_millis(350);

/// `None` if the patch cannot change what pages show, or mends nothing, and so may mean to.
pub(super) async fn start(case: &Case<'_>, sites: &Sides<SiteCopy>) -> Result<Option<Sides<Mark>>, TrialError> {
    let mends = case.is_rest_of_patch || case.mended().next().is_some();
    if !mends || !(case.edit.touches_server() || case.edit.changes_placeholders()) {
        return Ok(None);
    }
    let (old, new) = tokio::try_join!(sites.old.instance.mark(), sites.new.instance.mark())?;
    Ok(Some(Sides { old, new }))
}

pub(super) async fn record(
    case: &Case<'_>,
    instances: &Sides<&Instance>,
    start: Option<Sides<Mark>>,
    crawls: &[&Crawl],
) -> Result<Vec<Page>, TrialError> {
    let Some(start) = start else { return Ok(Vec::new()) };
    let differs = |page: &Sides<Fetched>| {
        [&page.old, &page.new].iter().all(|side| side.reply.first_status == 200) && text(&page.old) != text(&page.new)
    };
    let mut pages = Vec::new();
    for crawl in crawls {
        let mut own = crawl.pages.clone();
        for path in queries(crawl).into_iter().filter(|path| !crawl.pages.contains_key(path)).take(MOST_PAGES) {
            own.insert(path.clone(), crawl.fetch(&path).await);
        }
        own.retain(|_, page| differs(page));
        pages.push(own);
    }
    if pages.iter().all(BTreeMap::is_empty) {
        return Ok(Vec::new());
    }
    let ((old, effect), (new, own)) = tokio::try_join!(read(instances.old, start.old), read(instances.new, start.new))?;
    // A link that acts on one side alone has left the two with other data.
    if !effect.has_the_shape_of(&own) {
        return Ok(Vec::new());
    }
    let contents =
        |page: &Sides<Fetched>| (Content::of(&text(&page.old), &old, &new), Content::of(&text(&page.new), &new, &old));
    let mut suspects = Vec::new();
    for (crawl, pages) in crawls.iter().zip(&pages) {
        let read = pages.iter().map(|(path, page)| (*crawl, path, contents(page)));
        let mut read: Vec<_> = read.filter(|(.., (before, after))| before != after).collect();
        read.sort_by_key(|(_, path, _)| !was_at_fault(case, path));
        suspects.extend(read.into_iter().take(MOST_PAGES));
    }
    // The fault lies in what some page shows, and it is not known how.
    if !failed_outright(case) && !suspects.iter().any(|(_, path, _)| was_at_fault(case, path)) {
        return Ok(Vec::new());
    }
    for _ in 0..FURTHER_LOOKS {
        let mut steady = Vec::new();
        tokio::time::sleep(if suspects.iter().all(|(_, path, _)| was_at_fault(case, path)) {
            Duration::ZERO
        } else {
            BETWEEN_LOOKS
        })
        .await;
        for (crawl, path, first) in suspects {
            steady.extend(
                (was_at_fault(case, path) || contents(&crawl.fetch(path).await) == first)
                    .then_some((crawl, path, first)),
            );
        }
        suspects = steady;
    }
    let page = |(crawl, path, (before, after)): (&Crawl, &String, _)| {
        let visitor = crawl.journeys.first().map(|journey| format!("the user of \"{journey}\""));
        Page {
            path: steady_path(path) + query(path),
            visitor: visitor.unwrap_or(crawl.visitor().to_owned()),
            is_mended: was_at_fault(case, path),
            before,
            after,
        }
    };
    Ok(suspects.into_iter().map(page).collect())
}

/// Searches and filters that both sides offer, with each option and with a letter that finds nearly everything.
fn queries(crawl: &Crawl) -> BTreeSet<String> {
    let mut paths = BTreeSet::new();
    for (_, Sides { old, new }) in crawl.common_pages() {
        let shared = new.outline.forms.iter().filter(|form| !form.is_posted() && old.outline.forms.contains(form));
        for form in shared.filter(|form| form.can_submit() && !form.attributes.is_empty()) {
            let action = crawl.visitors.new.resolve_in(&new.reply, &new.outline, form.attribute("action"));
            let Some(action) = action.filter(|path| !is_destructive(path)) else { continue };
            let hidden = form.fields.iter().filter(|field| field.kind == "hidden");
            let hidden: Vec<_> = hidden.map(|field| (field.title().to_owned(), field.value.clone())).collect();
            for field in form.fields.iter().filter(|field| field.attribute("name").is_some()) {
                let letter = matches!(field.kind.as_str(), "text" | "search").then_some("e");
                paths.extend(field.options.iter().map(String::as_str).take(MOST_OPTIONS).chain(letter).map(|value| {
                    let fields = hidden.iter().cloned().chain([(field.title().to_owned(), value.to_owned())]).collect();
                    Request { fields, ..Request::get(&action) }.encode().0
                }));
            }
        }
    }
    paths
}

fn failed_outright(case: &Case) -> bool {
    case.mended().all(|pair| {
        let mut sent = exchanges(pair.failed_part()).filter(|sent| !sent.is_asset()).peekable();
        sent.peek().is_none() || sent.any(|sent| sent.has_failed())
    })
}

/// One that holds a made-up id would differ from run to run.
fn query(path: &str) -> &str {
    let query = &path[path.find('?').unwrap_or(path.len())..];
    if query.split(['=', '&']).any(|part| part.len() >= 8 && is_id(part)) { "" } else { query }
}

/// Its rows at `mark`, and what the crawls did to them.
async fn read(instance: &Instance, mut mark: Mark) -> Result<(Tables, Effect), TrialError> {
    let tables = instance.tables(&mark).await?;
    Ok((tables, Effect::of(&instance.stored_since(&mut mark, Look::Whole).await?, &[], &Mask::default())))
}

fn text(page: &Fetched) -> String {
    if page.reply.is_html() { page.outline.text.clone() } else { lines(&page.reply).join("\n") }
}
