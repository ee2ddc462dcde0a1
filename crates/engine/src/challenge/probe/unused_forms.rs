//! Tries the forms that no journey submits.

use std::collections::BTreeSet;

use super::Sides;
use super::crawl::Crawl;
use super::forms::counterpart;
use super::outline::{Field, Outline};
use super::request::{Encoding, Request};
use super::visitor::{Reply, Visitor};
use crate::challenge::Case;
use crate::challenge::rules::{PAGES_KEPT, TOKEN_KEPT, VALIDATION_KEPT};
use crate::challenge::words::{is_destructive, is_token_name, route};

const MOST_FORMS: usize = 10;

/// Each side's own form is sent filled in, empty and without its token; the sides should agree on each.
pub(super) async fn compare(case: &Case<'_>, crawls: &[Crawl]) {
    let submitted = case
        .stories
        .iter()
        .flat_map(|story| story.submissions(story.after).into_iter().chain(story.submissions(story.before)));
    let mut covered: BTreeSet<String> = submitted.map(|sent| route(&sent.exchange.path)).collect();
    let mut budget = MOST_FORMS;
    for (crawl, (path, page)) in
        crawls.iter().rev().flat_map(|crawl| crawl.common_pages().map(move |page| (crawl, page)))
    {
        for (index, form) in page.old.outline.forms.iter().enumerate().filter(|(_, form)| form.is_posted()) {
            let Some(action) =
                crawl.visitors.old.resolve_in(&page.old.reply, &page.old.outline, form.attribute("action"))
            else {
                continue;
            };
            let Some(twin) = counterpart(form, &page.old.outline, &page.new.outline).filter(|twin| twin.is_posted())
            else {
                continue;
            };
            let twin = page.new.outline.forms.iter().position(|other| std::ptr::eq(other, twin)).unwrap_or(index);
            if budget == 0 || is_destructive(&action) || !covered.insert(route(&action)) {
                continue;
            }
            budget -= 1;
            for filling in [Filling::Empty, Filling::NoToken, Filling::Plausible] {
                let Sides { old, new } = crawl.visitors.clone();
                let (old, new) = tokio::join!(submit(old, path, index, filling), submit(new, path, twin, filling));
                judge(case, path, filling, &old, &new);
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Filling {
    Plausible,
    Empty,
    NoToken,
}

fn judge(case: &Case, path: &str, filling: Filling, old: &Reply, new: &Reply) {
    let is_now_accepted = matches!(old.first_status, 400 | 403 | 419 | 422) && (200..400).contains(&new.first_status);
    let form = format!("A form on {path} that no journey uses");
    match filling {
        Filling::Plausible if old.is_ok() && new.status >= 400 => {
            case.findings
                .regression(PAGES_KEPT, format!("{form} was accepted before the patch, and now gives {}.", new.status));
        }
        Filling::Empty if is_now_accepted && old.first_status != 403 => {
            case.findings.doubt(VALIDATION_KEPT, format!("{form} is now accepted empty."))
        }
        Filling::NoToken if is_now_accepted && old.first_status != 422 => {
            case.findings.doubt(TOKEN_KEPT, format!("{form} is now accepted without its token."))
        }
        _ => {}
    }
}

pub(super) async fn submit(mut visitor: Visitor, path: &str, index: usize, filling: Filling) -> Reply {
    let page = visitor.get(path).await;
    let outline = Outline::of(&page.body);
    let Some((form, action)) = outline
        .forms
        .get(index)
        .and_then(|form| Some((form, visitor.resolve_in(&page, &outline, form.attribute("action"))?)))
    else {
        return Reply::default();
    };
    let sent = form
        .fields
        .iter()
        .filter(|field| field.kind != "file" && !(filling == Filling::NoToken && is_token_name(field.title())));
    let value = |field: &Field| {
        if filling == Filling::Empty && field.kind != "hidden" { String::new() } else { plausible(field) }
    };
    let fields = sent.filter_map(|field| Some((field.attribute("name")?.to_owned(), value(field)))).collect();
    visitor
        .follow(&Request { method: "POST".to_owned(), fields, encoding: Encoding::Form, ..Request::get(&action) })
        .await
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
        _ if field.kind == "email" || field.title().contains("mail") => "robin@example.com",
        _ => "Robin writes 12 words",
    };
    value.to_owned()
}
