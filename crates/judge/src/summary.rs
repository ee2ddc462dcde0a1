//! What the two crawls show to be added, removed and altered at one address. None of it is a finding by itself.

use std::collections::{BTreeMap, BTreeSet};

use sitemend_core::comparison::{Change, Difference, Part};
use sitemend_core::input::shorten;
use sitemend_core::outcome::without_made_up_parts;
use sitemend_web::outline::{Field, Form};
use sitemend_web::words::{bare, route};

use crate::Trials;
use crate::causes::shown;
use crate::crawl::{Crawl, Fetched, Sides, Version};

const MOST_LINES: usize = 6;

pub fn of_address(
    trials: &Trials,
    crawl: &Crawl,
    path: &str,
    page @ Sides { old, new }: &Sides<Fetched>,
) -> Vec<Difference> {
    let is_a_page = |side: &Fetched| side.reply.first_status == 200 && !side.outline.text.is_empty();
    let whole = |change, details| vec![Difference::new(Part::Page, change, shown(path), details)];
    let is_missing = |side: &Fetched| matches!(side.reply.status, 404 | 410);
    // Each copy makes up such addresses for itself.
    if shown(path) != path && !page.is_common() {
        return Vec::new();
    }
    match (is_a_page(old), is_a_page(new)) {
        (true, true) => on_a_page(trials, crawl, page),
        (true, false) => match crawl.new_address_of(old) {
            Some(address) if is_missing(new) => whole(Change::Altered, vec![format!("moved to {}", shown(address))]),
            _ if is_missing(new) => whole(Change::Removed, links_to(crawl, path, Version::Old)),
            _ => whole(
                Change::Altered,
                vec![format!("answers {} {}, where it showed a page", crawl.visitor(), answer(new))],
            ),
        },
        (false, true) if !is_missing(old) => whole(
            Change::Altered,
            vec![format!("shows a page to {}, where it answered {}", crawl.visitor(), answer(old))],
        ),
        (false, true)
            if crawl
                .pages
                .values()
                .any(|other| is_missing(&other.new) && other.old.outline.text == new.outline.text) =>
        {
            Vec::new()
        }
        (false, true) => {
            let forms = new
                .outline
                .forms
                .iter()
                .filter(|form| form.can_submit())
                .map(|form| format!("has the form {}", name(crawl, new, form)));
            whole(Change::Added, links_to(crawl, path, Version::New).into_iter().chain(forms).collect())
        }
        (false, false) => Vec::new(),
    }
}

fn answer(side: &Fetched) -> String {
    match side.reply.first_status {
        300..400 => format!("with a redirect to {}", shown(&side.reply.path)),
        status => format!("with {status}"),
    }
}

fn links_to(crawl: &Crawl, path: &str, version: Version) -> Vec<String> {
    let names =
        crawl.pages.values().flat_map(|page| links(crawl, page.of(version))).filter(|(_, target)| target == path);
    let names: BTreeSet<String> = names.map(|(name, _)| name).collect();
    names.into_iter().take(MOST_LINES).map(|name| format!("with the link \"{name}\"")).collect()
}

/// Each with its text, and the address to which it leads.
fn links(crawl: &Crawl, side: &Fetched) -> BTreeSet<(String, String)> {
    side.outline
        .links
        .iter()
        .filter(|link| !link.name.is_empty())
        .map(|link| (link.name.clone(), target(crawl, side, &link.href)))
        .collect()
}

/// Without either copy's own origin.
fn target(crawl: &Crawl, side: &Fetched, address: &str) -> String {
    let Sides { old, new } = &crawl.origins;
    let address = new.left_out_of(&old.left_out_of(address));
    new.resolve_in(&side.reply, &side.outline, &address).unwrap_or(address)
}

fn name(crawl: &Crawl, side: &Fetched, form: &Form) -> String {
    let action = target(crawl, side, form.attribute("action"));
    let path = sitemend_web::words::path_of(&action);
    let numberless =
        path.split('/').map(|part| if part.parse::<u64>().is_ok() { "*" } else { part }).collect::<Vec<_>>();
    format!("{} {}", if form.is_posted() { "POST" } else { "GET" }, shown(&numberless.join("/")))
}

fn on_a_page(trials: &Trials, crawl: &Crawl, Sides { old, new }: &Sides<Fetched>) -> Vec<Difference> {
    if old.reply.body == new.reply.body {
        return Vec::new();
    }
    let mut found = Vec::new();
    let [was, is] = [old, new].map(|side| links(crawl, side));
    let lacks = |links: &BTreeSet<(String, String)>, name: &str, target: &str| {
        !links
            .iter()
            .any(|own| without_made_up_parts(&own.0) == without_made_up_parts(name) && route(&own.1) == route(target))
    };
    // A link that comes or goes with its page is told with that.
    let is_on_one_side =
        |target: &String| crawl.pages.get(target).is_some_and(|page| page.old.reply.is_ok() != page.new.reply.is_ok());
    let link = |change, name: &str, detail| Difference::new(Part::Link, change, shorten(name, 80), vec![detail]);
    let mut gained: Vec<_> = is.iter().filter(|(name, target)| lacks(&was, name, target)).collect();
    for (name, target) in was.iter().filter(|(name, target)| lacks(&is, name, target)) {
        let twin = gained.iter().position(|own| own.0 == *name || own.1 == *target).map(|at| gained.remove(at));
        found.extend(match twin {
            Some((_, now)) if now != target => {
                Some(link(Change::Altered, name, format!("leads to {}, where it led to {}", shown(now), shown(target))))
            }
            Some((now, _)) => Some(link(Change::Altered, name, format!("reads \"{}\"", shorten(now, 80)))),
            None => (!is_on_one_side(target)).then(|| link(Change::Removed, name, format!("to {}", shown(target)))),
        });
    }
    let comes_alone = |target: &String| {
        !is_on_one_side(target) || crawl.pages.get(target).is_some_and(|page| !page.new.reply.is_ok())
    };
    found.extend(
        gained
            .into_iter()
            .filter(|(_, target)| comes_alone(target))
            .map(|(name, target)| link(Change::Added, name, format!("to {}", shown(target)))),
    );
    found.extend(forms(trials, crawl, old, new));
    let told: BTreeSet<String> = was.iter().chain(&is).map(|(name, _)| bare(name)).collect();
    let only_in = |own: &Fetched, other: &Fetched, lead: &str| -> Vec<String> {
        // A time or a count differs from copy to copy.
        let steady = |line: &str| without_made_up_parts(line).replace(|c: char| c.is_ascii_digit(), "");
        let (others, mut seen): (BTreeSet<String>, _) =
            (other.outline.text.lines().map(steady).collect(), BTreeSet::new());
        let lines = own
            .outline
            .text
            .lines()
            .filter(|line| !others.contains(&steady(line)) && !told.contains(&bare(line)) && seen.insert(*line));
        lines.take(MOST_LINES).map(|line| format!("{lead} \"{}\"", shorten(line.trim(), 100))).collect()
    };
    let lines = [only_in(old, new, "no longer"), only_in(new, old, "now")].concat();
    found.extend((!lines.is_empty()).then(|| Difference::new(Part::Text, Change::Altered, "", lines)));
    found
}

fn forms(trials: &Trials, crawl: &Crawl, old: &Fetched, new: &Fetched) -> Vec<Difference> {
    let [was, is] = [old, new].map(|side| {
        let mut by_name = BTreeMap::<String, BTreeSet<String>>::new();
        for form in side.outline.forms.iter().filter(|form| !form.attributes.is_empty()) {
            let required = |field: &Field| if field.attribute("required").is_some() { ", required" } else { "" };
            let fields = form.fields.iter().filter(|field| !trials.is_token(field.title()));
            let fields = fields.map(|field| format!("`{}` ({}{})", field.title(), field.kind, required(field)));
            by_name.entry(name(crawl, side, form)).or_default().extend(fields);
        }
        by_name
    });
    let difference = |name: &String| {
        let (change, details) = match (was.get(name), is.get(name)) {
            (Some(was), Some(is)) => {
                let lost = was.difference(is).map(|field| format!("no longer {field}"));
                (
                    Change::Altered,
                    lost.chain(is.difference(was).map(|field| format!("now {field}"))).collect::<Vec<_>>(),
                )
            }
            (Some(fields), None) => (Change::Removed, fields.iter().cloned().collect()),
            (None, fields) => (Change::Added, fields?.iter().cloned().collect()),
        };
        (change != Change::Altered || !details.is_empty()).then(|| Difference::new(Part::Form, change, name, details))
    };
    was.keys().chain(is.keys()).collect::<BTreeSet<_>>().into_iter().filter_map(difference).collect()
}
