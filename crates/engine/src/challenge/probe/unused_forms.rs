//! Tries the forms that no journey submits.

use std::collections::{BTreeMap, BTreeSet};

use sitemend_judge::crawl::{Fetched, Sides};
use sitemend_judge::crawl_checks::forms::counterpart;
use sitemend_judge::rules::{CONTROLS_KEPT, PAGES_KEPT};
use sitemend_web::outline::Form;
use sitemend_web::reply::Reply;
use sitemend_web::request::Request;
use sitemend_web::words::{is_destructive, is_logout, path_of, route};

use super::crawl::Crawler;
use super::filling::{self, Filling};
use crate::challenge::Case;
use crate::session::HttpSession;

/// Of those that the patch does not name. Each is sent once, to see whether it runs the patched code.
const MOST_FORMS: usize = 150;
/// Of those, so many are sent to both sides, and may be probed although they are not seen to run it.
const MOST_COMPARED: usize = 20;

pub(in crate::challenge) struct UnusedForm {
    /// Of its page.
    pub path: String,
    /// Its place among that page's forms.
    pub index: Sides<usize>,
    pub action: Sides<String>,
    /// The position of the crawl that found it.
    pub visitor: usize,
    /// The candidate's, and the request that it makes.
    pub markup: Form,
    pub request: Request,
    /// The two sides' forms send different things.
    pub differs: bool,
    /// Its place among those that the patch does not name, the likeliest to be reached first. 0 if it is named.
    pub rank: usize,
}

impl UnusedForm {
    pub fn is_compared(&self) -> bool {
        self.rank <= MOST_COMPARED
    }
}

/// Each side's own form is sent filled in, if the patch may have changed where it goes or whether it is taken there.
pub(super) async fn compare(case: &Case<'_>, crawls: &[Crawler]) -> Vec<UnusedForm> {
    let forms = choose(case, crawls);
    for form in forms.iter().filter(|form| form.differs || (form.is_compared() && !case.edit.changes_only_pages())) {
        let Sides { old, new } = &crawls[form.visitor].visitors;
        let (old, new) = tokio::join!(
            submit(case, old.clone(), &form.path, form.index.old),
            submit(case, new.clone(), &form.path, form.index.new)
        );
        judge(case, form, &old, &new);
    }
    forms
}

/// A form that the patch changed, or whose address stands in its lines, is never left out.
fn choose(case: &Case, crawls: &[Crawler]) -> Vec<UnusedForm> {
    let routes = |records| {
        case.pairs.iter().flat_map(move |pair| pair.submissions(if records { pair.after } else { pair.before }))
    };
    let used: BTreeSet<String> = routes(true).chain(routes(false)).map(|sent| route(&sent.exchange.path)).collect();
    let (mut seen, mut reached, mut others) = (BTreeSet::new(), Vec::new(), Vec::new());
    // A stranger's crawl comes last, since a user gets further with the same form.
    for (nth, crawl) in
        crawls.iter().enumerate().cycle().skip(1).take(crawls.len()).filter(|(_, own)| own.is_comparable)
    {
        for (path, Sides { old, new }) in crawl.common_pages() {
            for (index, form) in old.outline.forms.iter().enumerate().filter(|(_, form)| form.is_posted()) {
                let Some(twin) = counterpart(case, form, &old.outline, &new.outline).filter(|twin| twin.is_posted())
                else {
                    continue;
                };
                let before = crawl.origins.old.resolve_in(&old.reply, &old.outline, form.attribute("action"));
                let after = crawl.origins.new.resolve_in(&new.reply, &new.outline, twin.attribute("action"));
                let Some((before, after)) = before.zip(after) else { continue };
                let (before, after) = (crawl.origins.old.left_out_of(&before), crawl.origins.new.left_out_of(&after));
                let is_moved = route(&before) != route(&after);
                let is_prefilled = !is_moved && is_only_prefilled(crawl, form, &before);
                let handlers = match is_prefilled {
                    true => [route(path_of(&before)), route(path_of(&after))],
                    false => [route(&before), route(&after)],
                };
                let handlers = match usual_address(crawl, form, old).filter(|_| !is_moved && !is_prefilled) {
                    Some(path) => [route(path), route(path)],
                    None => handlers,
                };
                let is_used = used.contains(&handlers[0]) && (!is_moved || is_used_on(case, path, twin));
                let is_used = is_used || (is_prefilled && is_sent_with_any_query(case, form, &before));
                if is_used || (is_logout(&before) && !is_moved) || !seen.insert(handlers) {
                    continue;
                }
                let is_reached = is_moved || case.edit.added.contains(path_of(&before));
                let new_index = new.outline.forms.iter().position(|other| std::ptr::eq(other, twin)).unwrap_or(index);
                let (index, action) = (Sides { old: index, new: new_index }, Sides { old: before, new: after });
                let sent = |form: &Form| {
                    let fields = filling::request(case, form, "", Filling::Changed).fields.into_iter();
                    fields
                        .map(|(name, value)| if case.is_token(&name) { (name, String::new()) } else { (name, value) })
                        .collect::<Vec<_>>()
                };
                let (differs, request) =
                    (is_moved || sent(form) != sent(twin), filling::request(case, twin, &action.new, Filling::Changed));
                let form = UnusedForm {
                    path: path.clone(),
                    index,
                    action,
                    visitor: nth,
                    markup: twin.clone(),
                    request,
                    differs,
                    rank: 0,
                };
                if is_reached { &mut reached } else { &mut others }.push(form);
            }
        }
    }
    // One part of a site, such as its administration, would otherwise take every place.
    let mut sections = BTreeMap::<String, usize>::new();
    others.sort_by_cached_key(|form| {
        let section = path_of(&form.action.old).split('/').nth(1).unwrap_or_default().to_owned();
        (!is_named(case, &form.request), *sections.entry(section).and_modify(|count| *count += 1).or_default())
    });
    let others = case.at_most(MOST_FORMS, "forms that no journey uses", others).into_iter();
    reached.extend(others.zip(1..).map(|(form, rank)| UnusedForm { rank, ..form }));
    reached.sort_by_cached_key(|form| (may_log_out(&crawls[form.visitor], form), is_destructive(&form.action.old)));
    reached
}

/// The patch's lines have its path, or one of its fields in quotes.
pub(in crate::challenge) fn is_named(case: &Case, request: &Request) -> bool {
    let path = Some(path_of(&request.path).to_owned()).filter(|path| path.len() > 1);
    let fields = request.fields.iter().filter(|(name, _)| !case.is_token(name));
    let mut names = fields.flat_map(|(name, _)| [format!("'{name}'"), format!("\"{name}\"")]).chain(path);
    names.any(|name| case.edit.added.contains(&name) || case.edit.removed.contains(&name))
}

/// A site may show one page at every path that it does not know. A form there that posts to its own page is one form.
fn usual_address<'a>(crawl: &'a Crawler, form: &Form, page: &Fetched) -> Option<&'a str> {
    let is_the_same = |other: &&Fetched| {
        other.reply.first_status == 200
            && other.outline.text == page.outline.text
            && other.outline.forms.len() == page.outline.forms.len()
    };
    let alike = crawl.pages.values().map(|other| &other.old).filter(is_the_same).map(|other| other.reply.path.as_str());
    form.attribute("action").is_empty().then(|| alike.min_by_key(|path| path.len()))?
}

/// In any language, a logout asks for nothing and stands on most pages.
fn may_log_out(crawl: &Crawler, form: &UnusedForm) -> bool {
    let has_it = |page: &Fetched| page.outline.forms.iter().any(|own| own.attributes == form.markup.attributes);
    let pages = crawl.common_pages().filter(|(_, page)| has_it(&page.new)).count();
    is_logout(&form.action.old)
        || (form.markup.fields.iter().all(|field| field.is_hidden) && pages * 2 > crawl.common_pages().count())
}

/// The query of its address is only its page's, and the page without one has the same form.
fn is_only_prefilled(crawl: &Crawler, form: &Form, action: &str) -> bool {
    let names = |form: &Form| form.fields.iter().map(|field| field.title().to_owned()).collect::<Vec<_>>();
    let is_the_same = |own: &Form| own.attribute("action").is_empty() && names(own) == names(form);
    form.attribute("action").is_empty()
        && crawl.pages.get(path_of(action)).is_some_and(|page| page.old.outline.forms.iter().any(is_the_same))
}

fn is_sent_with_any_query(case: &Case, form: &Form, action: &str) -> bool {
    let sent = case.pairs.iter().flat_map(|pair| pair.submissions(pair.after));
    sent.map(|sent| Request::recorded(sent.exchange)).any(|sent| {
        let is_its_field = |(name, _): &(String, String)| form.fields.iter().any(|field| field.title() == name);
        route(path_of(&sent.path)) == route(path_of(action))
            && sent.method == "POST"
            && sent.fields.iter().any(|(name, _)| !case.is_token(name))
            && sent.fields.iter().all(is_its_field)
    })
}

fn is_used_on(case: &Case, path: &str, form: &Form) -> bool {
    let is_alike = |own: &str| route(own) == route(form.attribute("action"));
    case.used_elements().any(|used| {
        route(&used.page) == route(path)
            && used.form.as_ref().is_some_and(|own| is_alike(own.get("action").map_or("", String::as_str)))
    })
}

fn judge(case: &Case, form: &UnusedForm, old: &Reply, new: &Reply) {
    let (name, Sides { old: before, new: after }) =
        (format!("A form on {} that no journey uses", form.path), &form.action);
    let is_moved = route(before) != route(after);
    // A patch may rightly refuse a made-up value.
    let is_stricter = case.edit.touches_server() && !is_moved && matches!(new.first_status, 400 | 409 | 422);
    let was_handled = !matches!(old.first_status, 0 | 404 | 405 | 500..);
    let is_lost = was_handled && matches!(new.first_status, 404 | 405 | 501);
    // Both addresses may lead to one handler, or the old one to none.
    let is_elsewhere =
        is_moved && was_handled && (old.path != new.path || old.status != new.status || old.body != new.body);
    if is_lost || (old.is_ok() && new.status >= 400 && !is_stricter) {
        let (was, is) = (old.status, new.status);
        case.findings.regression(
            PAGES_KEPT,
            format!("{name} is sent to {after}, which now answers {is}. It got {was} before the patch."),
        );
    } else if is_elsewhere && !is_same_mend(case, before) {
        case.findings.doubt(CONTROLS_KEPT, format!("{name} was sent to {before}, and is now sent to {after}."));
    }
}

/// A mended journey's form went to this address too.
fn is_same_mend(case: &Case, action: &str) -> bool {
    let mut sent = case
        .mended()
        .flat_map(|pair| pair.submissions(pair.before).into_iter().filter(|sent| pair.owes_to_patch(sent.step)));
    sent.any(|sent| route(&sent.exchange.path) == route(action))
        || case.edit.added.matches(path_of(action)).count() > case.edit.removed.matches(path_of(action)).count()
}

pub(super) async fn submit(case: &Case<'_>, mut visitor: HttpSession, path: &str, index: usize) -> Reply {
    match filling::filled(case, &mut visitor, path, index, Filling::Changed).await {
        Some(request) => visitor.follow(&request).await,
        None => Reply::default(),
    }
}
