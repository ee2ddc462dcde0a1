//! Tries the forms that no journey submits.

use std::collections::BTreeSet;

use super::Sides;
use super::crawl::Crawl;
use super::forms::counterpart;
use super::outline::{Field, Outline};
use super::request::{Encoding, Request};
use super::visitor::{Reply, Visitor};
use crate::challenge::Case;
use crate::challenge::rules::{CONTROLS_KEPT, PAGES_KEPT, TOKEN_KEPT, VALIDATION_KEPT};
use crate::challenge::words::{is_destructive, is_logout, is_token_name, path_of, route};

/// Of those that the patch is not seen to reach.
const MOST_FORMS: usize = 20;

pub(super) struct UnusedForm {
    /// Of its page.
    pub path: String,
    /// Its place among that page's forms.
    pub index: Sides<usize>,
    pub action: Sides<String>,
    pub needs_login: bool,
    /// The baseline took it, filled in.
    pub worked: bool,
}

/// Each side's own form is sent filled in, empty and without its token; the sides should agree on each.
pub(super) async fn compare(case: &Case<'_>, crawls: &[Crawl]) -> Vec<UnusedForm> {
    let mut forms = choose(case, crawls);
    for form in &mut forms {
        let Sides { old, new } = &crawls[usize::from(form.needs_login)].visitors;
        for filling in [Filling::NoToken, Filling::Empty, Filling::Plausible] {
            let (old, new) = tokio::join!(
                submit(old.clone(), &form.path, form.index.old, filling),
                submit(new.clone(), &form.path, form.index.new, filling)
            );
            // One that has nothing to fill in is used up by the first request that is taken.
            form.worked |= filling != Filling::NoToken && old.is_ok();
            judge(case, form, filling, &old, &new);
        }
    }
    forms
}

/// A form that the patch changed, or whose address stands in its lines, is never left out.
fn choose(case: &Case, crawls: &[Crawl]) -> Vec<UnusedForm> {
    let routes = |records| {
        case.stories.iter().flat_map(move |story| story.submissions(if records { story.after } else { story.before }))
    };
    let used: BTreeSet<String> = routes(true).chain(routes(false)).map(|sent| route(&sent.exchange.path)).collect();
    let (mut seen, mut reached, mut others) = (BTreeSet::new(), Vec::new(), Vec::new());
    for (nth, crawl) in crawls.iter().enumerate().rev() {
        for (path, Sides { old, new }) in crawl.common_pages() {
            for (index, form) in old.outline.forms.iter().enumerate().filter(|(_, form)| form.is_posted()) {
                let Some(twin) = counterpart(form, &old.outline, &new.outline).filter(|twin| twin.is_posted()) else {
                    continue;
                };
                let before = crawl.visitors.old.resolve_in(&old.reply, &old.outline, form.attribute("action"));
                let after = crawl.visitors.new.resolve_in(&new.reply, &new.outline, twin.attribute("action"));
                let Some((before, after)) = before.zip(after) else { continue };
                let is_moved = route(&before) != route(&after);
                let is_used = used.contains(&route(&before)) && (!is_moved || is_used_on(case, path, twin));
                if is_used || (is_logout(&before) && !is_moved) || !seen.insert((route(&before), route(&after))) {
                    continue;
                }
                let is_reached = is_moved || case.edit.added.contains(path_of(&before));
                let new_index = new.outline.forms.iter().position(|other| std::ptr::eq(other, twin)).unwrap_or(index);
                let (index, action) = (Sides { old: index, new: new_index }, Sides { old: before, new: after });
                let form = UnusedForm { path: path.clone(), index, action, needs_login: nth > 0, worked: false };
                if is_reached { &mut reached } else { &mut others }.push(form);
            }
        }
    }
    reached.extend(case.at_most(MOST_FORMS, "forms that no journey uses", others));
    reached.sort_by_key(|form| (is_logout(&form.action.old), is_destructive(&form.action.old)));
    reached
}

fn is_used_on(case: &Case, path: &str, form: &super::outline::Form) -> bool {
    let is_alike = |own: &str| route(own) == route(form.attribute("action"));
    case.used_elements().any(|used| {
        route(&used.page) == route(path)
            && used.form.as_ref().is_some_and(|own| is_alike(own.get("action").map_or("", String::as_str)))
    })
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Filling {
    Plausible,
    /// As `Plausible`, with new text in place of what the page offers, so that saving it has an effect.
    Changed,
    Empty,
    NoToken,
}

fn judge(case: &Case, form: &UnusedForm, filling: Filling, old: &Reply, new: &Reply) {
    let is_now_accepted = matches!(old.first_status, 400 | 403 | 419 | 422) && (200..400).contains(&new.first_status);
    let (name, Sides { old: before, new: after }) =
        (format!("A form on {} that no journey uses", form.path), &form.action);
    let is_moved = route(before) != route(after);
    // A patch may rightly refuse a made-up value.
    let is_stricter = case.edit.touches_server() && !is_moved && matches!(new.first_status, 400 | 409 | 422);
    // Both addresses may lead to one handler, or the old one to none.
    let is_elsewhere =
        is_moved && old.is_ok() && (old.path != new.path || old.body != new.body) && !is_same_mend(case, before);
    match filling {
        Filling::Plausible if old.is_ok() && new.status >= 400 && !is_stricter => {
            case.findings
                .regression(PAGES_KEPT, format!("{name} was accepted before the patch, and now gives {}.", new.status));
        }
        Filling::Plausible | Filling::Empty if is_elsewhere && (filling == Filling::Plausible || !new.is_ok()) => {
            case.findings.doubt(CONTROLS_KEPT, format!("{name} was accepted at {before}, and is now sent to {after}."));
        }
        Filling::Empty if is_now_accepted && old.first_status != 403 && !lacked_its_token(case) => {
            case.findings.doubt(VALIDATION_KEPT, format!("{name} is now accepted empty."))
        }
        Filling::NoToken if is_now_accepted && old.first_status != 422 => {
            case.findings.doubt(TOKEN_KEPT, format!("{name} is now accepted without its token."))
        }
        _ => {}
    }
}

/// A mended journey's form went to this address too.
fn is_same_mend(case: &Case, action: &str) -> bool {
    let mut sent = case
        .mended()
        .flat_map(|story| story.submissions(story.before).into_iter().filter(|sent| story.owes_to_patch(sent.step)));
    sent.any(|sent| route(&sent.exchange.path) == route(action))
        || case.edit.added.matches(path_of(action)).count() > case.edit.removed.matches(path_of(action)).count()
}

/// The patch gives forms their token, so the baseline refused them whatever they held.
fn lacked_its_token(case: &Case) -> bool {
    !case.edit.touches_server() && is_token_name(&case.edit.added)
}

pub(super) async fn submit(mut visitor: Visitor, path: &str, index: usize, filling: Filling) -> Reply {
    match filled(&mut visitor, path, index, filling).await {
        Some(request) => visitor.follow(&request).await,
        None => Reply::default(),
    }
}

/// Opens the form's page, for its token.
pub(super) async fn filled(visitor: &mut Visitor, path: &str, index: usize, filling: Filling) -> Option<Request> {
    let page = visitor.get(path).await;
    let outline = Outline::of(&page.body);
    let form = outline.forms.get(index)?;
    let action = visitor.resolve_in(&page, &outline, form.attribute("action"))?;
    let is_sent =
        |field: &&Field| field.kind != "file" && !(filling == Filling::NoToken && is_token_name(field.title()));
    let is_prose = |field: &Field| {
        matches!(field.kind.as_str(), "text" | "textarea")
            && field.attribute("pattern").is_none()
            && field.value.contains(char::is_alphabetic)
            && !field.value.contains(['@', '/'])
    };
    let value = |field: &Field| match filling {
        Filling::Empty if field.kind != "hidden" => String::new(),
        Filling::Changed if is_prose(field) => words(field),
        _ => plausible(field),
    };
    let fields = form
        .fields
        .iter()
        .filter(is_sent)
        .filter_map(|field| Some((field.attribute("name")?.to_owned(), value(field))));
    Some(Request {
        method: "POST".to_owned(),
        fields: fields.collect(),
        encoding: Encoding::Form,
        ..Request::get(&action)
    })
}

fn plausible(field: &Field) -> String {
    let value = match field.kind.as_str() {
        _ if field.kind == "hidden" || !field.value.is_empty() => &field.value,
        "select" => field.options.last().map_or("", String::as_str),
        "checkbox" | "radio" => "on",
        "number" | "range" => field.attribute("min").unwrap_or("1"),
        "date" => "2040-06-15",
        "time" => "12:00",
        "url" => "https://example.com/",
        "tel" => "5550100",
        "password" => "Robin writes 12 words",
        _ if field.kind == "email" || field.title().contains("mail") => "robin@example.com",
        _ => return words(field),
    };
    value.to_owned()
}

/// Other ones for each field, so that two which change places show.
fn words(field: &Field) -> String {
    format!("Robin writes 12 {}", field.title().replace(|c: char| !c.is_alphabetic(), ""))
}
