//! The pages that both sides showed one visitor.

use std::collections::{BTreeMap, BTreeSet};

use sitemend_core::digest::digest;
use sitemend_core::outcome::without_made_up_parts;
use sitemend_web::outline::Outline;
use sitemend_web::reply::{Origin, Reply};

/// The same thing for the baseline and for the candidate.
pub(crate) const STRANGER: &str = "a stranger";

#[derive(Clone, Default)]
pub struct Sides<T> {
    pub old: T,
    pub new: T,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Version {
    Old,
    New,
}

pub struct Crawl {
    pub origins: Sides<Origin>,
    pub pages: BTreeMap<String, Sides<Fetched>>,
    pub twins: Vec<Twin>,
    /// The paths that only the patch names. Whatever the baseline answers there is no page of its own.
    pub new_paths: BTreeSet<String>,
    /// The text of the page with which the baseline answers a path that it does not know, if it calls that a success.
    pub fallback: Option<String>,
    pub has_login: bool,
    /// The journeys that log in as this visitor.
    pub journeys: Vec<String>,
    /// The `Set-Cookie` headers of the way in, by the cookie's name.
    pub cookie_headers: Sides<BTreeMap<String, String>>,
}

/// A page that each side has under an id of its own.
pub struct Twin {
    pub paths: Sides<String>,
    /// The baseline's is rewritten with the candidate's ids, so that the two compare like any other page.
    pub page: Sides<Fetched>,
}

#[derive(Clone)]
pub struct Fetched {
    pub reply: Reply,
    pub outline: Outline,
    /// The paths on this site that it links to or loads.
    pub targets: BTreeSet<String>,
    /// Of a body that is not kept.
    pub digest: String,
}

impl<T> Sides<T> {
    pub fn of(&self, version: Version) -> &T {
        if version == Version::Old { &self.old } else { &self.new }
    }

    pub fn map<U>(&self, part: impl Fn(&T) -> U) -> Sides<U> {
        Sides { old: part(&self.old), new: part(&self.new) }
    }
}

impl Crawl {
    pub fn visitor(&self) -> &'static str {
        if self.has_login { "a logged-in user" } else { STRANGER }
    }

    /// The visitor, as evidence names them.
    pub fn name(&self) -> String {
        self.journeys.first().map_or(self.visitor().to_owned(), |journey| format!("the user of \"{journey}\""))
    }

    pub fn common_pages(&self) -> impl Iterator<Item = (&String, &Sides<Fetched>)> {
        self.pages.iter().filter(|(_, page)| page.is_common())
    }

    /// A twin goes by the candidate's address, which the baseline cannot be asked for.
    pub fn pages_and_twins(&self) -> impl Iterator<Item = (&String, &Sides<Fetched>)> {
        let known = self.pages.iter().filter(|(path, _)| !self.new_paths.contains(*path));
        known.chain(self.twins.iter().map(|twin| (&twin.paths.new, &twin.page)))
    }

    /// The baseline has no page of its own there. The home page is often the one that it falls back on.
    pub fn is_the_fallback(&self, old: &Fetched) -> bool {
        old.reply.path != "/" && self.fallback.as_ref() == Some(&old.outline.text)
    }

    /// Where the candidate shows what this page of the baseline did.
    pub fn new_address_of(&self, old: &Fetched) -> Option<&String> {
        let content = |own: &Fetched| match own.reply.is_html() {
            true => own.outline.text.clone(),
            false => without_made_up_parts(&own.reply.body),
        };
        let shown = Some(content(old)).filter(|text| !text.is_empty())?;
        self.pages.iter().find(|(_, page)| page.new.reply.is_ok() && content(&page.new) == shown).map(|(path, _)| path)
    }

    /// The scripts, styles and pictures that the baseline's pages load.
    pub fn assets(&self) -> impl Iterator<Item = String> {
        self.pages.values().flat_map(|Sides { old, .. }| {
            old.outline.assets.iter().filter_map(|asset| self.origins.old.resolve_in(&old.reply, &old.outline, asset))
        })
    }

    /// Those that both sides serve as HTML.
    pub fn comparable_pages(&self) -> impl Iterator<Item = (&String, &Sides<Fetched>)> {
        self.pages_and_twins().filter(|(_, page)| page.is_common())
    }

    /// The paths at which the candidate shows this visitor text.
    pub fn readable_paths(&self) -> Vec<String> {
        let is_readable = |page: &Fetched| page.reply.first_status == 200 && !page.reply.body.is_empty();
        self.pages.iter().filter(|(_, page)| is_readable(&page.new)).map(|(path, _)| path.clone()).collect()
    }
}

impl Sides<Fetched> {
    /// Both sides serve it as HTML, at the same address.
    pub fn is_common(&self) -> bool {
        let is_page = |side: &Fetched| side.reply.status == 200 && side.reply.is_html();
        is_page(&self.old) && is_page(&self.new) && self.old.reply.path == self.new.reply.path
    }
}

impl Fetched {
    pub fn of(origin: &Origin, mut reply: Reply) -> Self {
        let outline = if reply.is_html() { Outline::of(&reply.body) } else { Outline::default() };
        let is_read = reply.is_html() || reply.is("json") || reply.is("text/plain") || reply.is_export();
        let digest = if is_read { String::new() } else { digest(std::mem::take(&mut reply.body)) };
        let page = Self { reply, outline, targets: BTreeSet::new(), digest };
        Self { targets: page.targets_in_order(origin).collect(), ..page }
    }

    pub fn targets_in_order(&self, origin: &Origin) -> impl Iterator<Item = String> {
        let Self { reply, outline, .. } = self;
        let links = outline.links.iter().map(|link| &link.href).chain(&outline.assets).filter(|_| reply.is_ok());
        links.filter_map(|link| origin.resolve_in(reply, outline, link))
    }

    /// A page's runs of text, or the strings of a JSON reply.
    pub fn lines(&self) -> Vec<&str> {
        if self.reply.is("json") {
            self.reply.body.split('"').skip(1).step_by(2).collect()
        } else {
            self.outline.text.lines().map(str::trim).collect()
        }
    }
}
