//! The site's searches, each with the way to put one term to both sides.

use std::collections::BTreeSet;

use sitemend_judge::crawl::{Fetched, Sides};
use sitemend_web::request::{Request, changes_state};
use sitemend_web::words::{is_destructive, path_of};

use super::crawl::Crawler;
use crate::challenge::Case;

const MOST_SEARCHES: usize = 3;
const MOST_OLD_NAMES: usize = 6;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Search {
    path: String,
    field: String,
    /// By which the baseline may read the term.
    old_names: Vec<String>,
    /// Those that choose the handler.
    hidden: Vec<(String, String)>,
}

/// Those that the candidate's forms offer, and those that its scripts make in a journey.
pub(super) fn of(case: &Case, crawl: &Crawler) -> Vec<Search> {
    let old_names: Vec<String> =
        case.edit.removed_names().into_iter().take(MOST_OLD_NAMES).map(str::to_owned).collect();
    let search = |path: &str, field: &str, hidden| Search {
        path: path_of(path).to_owned(),
        field: field.to_owned(),
        old_names: old_names.clone(),
        hidden,
    };
    let mut all = BTreeSet::new();
    for Sides { new, .. } in crawl.pages.values().filter(|page| page.new.reply.first_status == 200) {
        for form in new.outline.forms.iter().filter(|form| !form.is_posted() && !form.attributes.is_empty()) {
            let Some(path) = crawl.origins.new.resolve_in(&new.reply, &new.outline, form.attribute("action")) else {
                continue;
            };
            let hidden = form.fields.iter().filter(|field| field.kind == "hidden");
            let hidden = hidden.map(|field| (field.title().to_owned(), field.value.clone())).collect();
            let mut texts =
                form.fields.iter().filter(|field| matches!(field.kind.as_str(), "text" | "search") && !field.is_hidden);
            all.extend(texts.find_map(|field| field.attribute("name")).map(|name| search(&path, name, hidden)));
        }
    }
    for pair in &case.pairs {
        let entries = pair.entries(pair.after);
        let by_script = pair.submissions(pair.after).into_iter().map(|sent| sent.exchange);
        for sent in by_script.filter(|sent| !changes_state(sent) && sent.destination != "document") {
            let is_typed = |(name, value): &&(String, String)| {
                entries.iter().any(|own| !own.is_choice() && own.is_field(name, value))
            };
            all.extend(sent.fields.iter().find(is_typed).map(|(name, _)| search(&sent.path, name, Vec::new())));
        }
    }
    case.at_most(MOST_SEARCHES, "searches", all.into_iter().filter(|search| !is_destructive(&search.path)))
}

impl Search {
    pub fn path(&self, term: &str) -> String {
        self.with(term, &[])
    }

    pub async fn send(&self, crawl: &Crawler, term: &str) -> Sides<Fetched> {
        let Sides { mut old, mut new } = crawl.visitors.clone();
        let paths = Sides { old: self.with(term, &self.old_names), new: self.path(term) };
        let (was, is) = tokio::join!(old.get(&paths.old), new.get(&paths.new));
        Sides { old: Fetched::of(&old.origin, was), new: Fetched::of(&new.origin, is) }
    }

    fn with(&self, term: &str, further_names: &[String]) -> String {
        let names = [&self.field].into_iter().chain(further_names.iter().filter(|name| **name != self.field));
        let fields = self.hidden.iter().cloned().chain(names.map(|name| (name.clone(), term.to_owned()))).collect();
        Request { fields, ..Request::get(&self.path) }.encode().0
    }
}
