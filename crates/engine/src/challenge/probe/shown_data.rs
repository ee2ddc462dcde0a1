//! Records what the crawled pages show of the site's data, where the two sides' texts differ.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use sitemend_browser::Capture;
use sitemend_core::state::Tables;
use sitemend_judge::causes::shown;
use sitemend_judge::crawl::{Fetched, Sides, Version};
use sitemend_judge::journey_pair::exchanges;
use sitemend_judge::{Content, Effect, Mask, Page};
use sitemend_sandbox::{Instance, Look, Mark};
use sitemend_web::request::Request;
use sitemend_web::words::is_destructive;

use super::crawl::Crawler;
use super::revealed;
use super::site_copy::SiteCopy;
use super::tour::visit;
use crate::challenge::Case;
use crate::challenge::observe::reply::lines;
use crate::runner::TrialError;

/// For each visitor.
const MOST_PAGES: usize = 12;
const MOST_OPTIONS: usize = 6;
/// A page may choose or order its rows by chance, and count the seconds since one was stored.
const FURTHER_LOOKS: u32 = 3;
const BETWEEN_LOOKS: Duration = Duration::from_millis(350);

/// A page whose texts differ.
struct Suspect<'a> {
    crawl: &'a Crawler,
    path: String,
    texts: Sides<String>,
    /// Its texts are a browser's, and not its markup's.
    is_drawn: bool,
}

/// `None` if the patch cannot change what pages show.
pub(super) async fn start(case: &Case<'_>, sites: &Sides<SiteCopy>) -> Result<Option<Sides<Mark>>, TrialError> {
    if !(case.edit.touches_server() || case.edit.changes_placeholders() || case.edit.changes_page) {
        return Ok(None);
    }
    let (old, new) = tokio::try_join!(sites.old.instance.mark(), sites.new.instance.mark())?;
    Ok(Some(Sides { old, new }))
}

/// `drawn` holds, for the first crawls, the pages whose scripts show something else than they did.
pub(super) async fn record(
    case: &Case<'_>,
    instances: &Sides<&Instance>,
    start: Option<Sides<Mark>>,
    crawls: &[&Crawler],
    drawn: Vec<Vec<(String, Sides<String>)>>,
) -> Result<Vec<Page>, TrialError> {
    let Some(start) = start else { return Ok(Vec::new()) };
    let mut all = Vec::new();
    for crawl in crawls {
        let mut asked = BTreeMap::new();
        for path in queries(crawl).into_iter().filter(|path| !crawl.pages.contains_key(path)).take(MOST_PAGES) {
            asked.insert(path.clone(), crawl.fetch(&path).await);
        }
        let served = crawl
            .pages
            .iter()
            .chain(&asked)
            .filter(|(_, page)| [&page.old, &page.new].iter().all(|side| side.reply.first_status == 200));
        let differing =
            served.map(|(path, page)| (path.clone(), texts(page))).filter(|(_, texts)| texts.old != texts.new);
        all.extend(differing.map(|(path, texts)| Suspect { crawl, path, texts, is_drawn: false }));
    }
    for (crawl, pages) in crawls.iter().zip(drawn) {
        all.extend(pages.into_iter().map(|(path, texts)| Suspect { crawl, path, texts, is_drawn: true }));
    }
    if all.is_empty() && !case.edit.touches_server() && !case.edit.changes_placeholders() {
        return Ok(Vec::new());
    }
    let cookies = |version| -> Vec<String> {
        crawls
            .iter()
            .flat_map(|crawl| crawl.visitors.of(version).cookies.values())
            .map(|(_, value)| value.to_owned())
            .collect()
    };
    let keys = instances.new.foreign_keys(&start.new).await?;
    let ((old, effect), (new, own)) = tokio::try_join!(
        read(instances.old, start.old, cookies(Version::Old)),
        read(instances.new, start.new, cookies(Version::New))
    )?;
    let tables = Sides { old, new };
    let (revealed, Sides { old, new }) = (revealed::record(case, crawls, &tables, &keys).await, &tables);
    if !effect.without_visits().has_the_shape_of(&own.without_visits()) {
        case.runner
            .journal
            .warn("following links changed the two sides' data differently, so their lists were not compared");
        return Ok(revealed);
    }
    let contents = |texts: &Sides<String>| (Content::of(&texts.old, old, new), Content::of(&texts.new, new, old));
    let is_mended = |suspect: &Suspect| !suspect.is_drawn && case.was_at_fault(&suspect.path);
    let mut suspects: Vec<_> =
        all.into_iter().map(|own| (contents(&own.texts), own)).filter(|((before, after), _)| before != after).collect();
    suspects.sort_by_key(|(_, own)| (!is_mended(own), !own.is_drawn));
    // What a user sees just as a stranger does is one difference.
    let mut seen = Vec::new();
    suspects.retain(|(contents, own)| {
        let key = (own.path.clone(), contents.clone());
        let is_new = !seen.contains(&key);
        seen.push(key);
        is_new
    });
    suspects.truncate(MOST_PAGES * crawls.len());
    // The fault lies in what some page shows, and it is not known how.
    if !failed_outright(case) && !suspects.iter().any(|(_, own)| is_mended(own)) {
        suspects.retain(|(_, own)| own.is_drawn);
    }
    for _ in 0..FURTHER_LOOKS {
        if suspects.iter().all(|(_, own)| is_mended(own)) {
            break;
        }
        tokio::time::sleep(BETWEEN_LOOKS).await;
        for (first, suspect) in std::mem::take(&mut suspects) {
            if is_mended(&suspect) || contents(&suspect.look_again(case, instances).await?) == first {
                suspects.push((first, suspect));
            }
        }
    }
    let known: Vec<(&Crawler, Content)> = Vec::from_iter(crawls.iter().filter(|_| !suspects.is_empty()).map(|crawl| {
        let all: Vec<String> = crawl.pages.values().map(|page| texts(page).old).collect();
        (*crawl, Content::of(&all.join("\n"), old, new))
    }));
    let page = |((before, after), own): ((Content, Content), Suspect)| Page {
        path: shown(&own.path),
        visitor: own.crawl.name(),
        is_mended: is_mended(&own),
        is_export: own.crawl.pages.get(&own.path).is_some_and(|page| page.old.reply.is_export()),
        has_known_rows: known.iter().any(|(crawl, all)| std::ptr::eq(*crawl, own.crawl) && all.covers(&after)),
        before,
        after,
        ..Page::default()
    };
    Ok(suspects.into_iter().map(page).chain(revealed).collect())
}

impl Suspect<'_> {
    async fn look_again(&self, case: &Case<'_>, instances: &Sides<&Instance>) -> Result<Sides<String>, TrialError> {
        if !self.is_drawn {
            return Ok(texts(&self.crawl.fetch(&self.path).await));
        }
        let text = async |version| {
            let mut records = visit(case, instances, version, self.crawl, &[&self.path], Capture::Pages).await?;
            Ok::<_, TrialError>(records.pop().and_then(|record| record.page).unwrap_or_default().text)
        };
        Ok(Sides { old: text(Version::Old).await?, new: text(Version::New).await? })
    }
}

/// Searches and filters that both sides offer, with each option and with a letter that finds nearly everything.
fn queries(crawl: &Crawler) -> BTreeSet<String> {
    let mut paths = BTreeSet::new();
    for (_, Sides { old, new }) in crawl.common_pages() {
        let shared = new.outline.forms.iter().filter(|form| !form.is_posted() && old.outline.forms.contains(form));
        for form in shared.filter(|form| form.can_submit() && !form.attributes.is_empty()) {
            let action = crawl.origins.new.resolve_in(&new.reply, &new.outline, form.attribute("action"));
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

/// Its rows at `mark`, and what the crawls did to them.
async fn read(instance: &Instance, mut mark: Mark, cookies: Vec<String>) -> Result<(Tables, Effect), TrialError> {
    let tables = instance.tables(&mark).await?;
    Ok((tables, Effect::of(&instance.stored_since(&mut mark, Look::Whole).await?, &cookies, &Mask::default())))
}

fn texts(page: &Sides<Fetched>) -> Sides<String> {
    let text =
        |side: &Fetched| if side.reply.is_html() { side.outline.text.clone() } else { lines(&side.reply).join("\n") };
    Sides { old: text(&page.old), new: text(&page.new) }
}
