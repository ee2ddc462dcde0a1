//! A bounded crawl that asks both sides for the same paths in the same order.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use sitemend_core::digest::digest;
use sitemend_core::journey::Step;
use sitemend_web::outline::Outline;
use sitemend_web::request::changes_state;
use sitemend_web::words::{is_destructive, route, shape};

use super::own_ids::{self, Twin};
use super::replay::Submission;
use super::{Sides, paths_in_source};
use crate::challenge::Case;
use crate::challenge::journey_pair::exchanges;
use crate::session::{HttpSession, Reply};

const MOST_LINKED_PATHS: usize = 150;
const MOST_UNLINKED_PATHS: usize = 40;
/// A list of a thousand items is a thousand pages of one kind.
const MOST_OF_ONE_SHAPE: usize = 3;
/// Past that, those that differ by more than an id: `/?page=about` is another page, but there are many ways to sort a list.
const MOST_VARIANTS: usize = 20;

pub(super) struct Crawl {
    pub visitors: Sides<HttpSession>,
    pub pages: BTreeMap<String, Sides<Fetched>>,
    pub twins: Vec<Twin>,
    pub has_login: bool,
    /// Both sides had the same visitor. Where the patch mends the login, the baseline had a stranger.
    pub is_comparable: bool,
    /// The journeys that log in as this visitor.
    pub journeys: Vec<String>,
    /// The steps by which a browser does.
    pub login_steps: Vec<Step>,
    pub login_name: Option<String>,
}

#[derive(Clone)]
pub(super) struct Fetched {
    pub reply: Reply,
    pub outline: Outline,
    /// The paths on this site that it links to or loads.
    pub targets: BTreeSet<String>,
    /// Of a body that is not kept.
    pub digest: String,
}

#[derive(Default)]
struct Frontier {
    waiting: VecDeque<String>,
    seen: BTreeSet<String>,
    shapes: BTreeMap<String, usize>,
    routes: BTreeSet<String>,
    variants: usize,
}

pub(super) async fn crawl(case: &Case<'_>, visitors: Sides<HttpSession>, login: Option<&Submission<'_>>) -> Crawl {
    let own = case.pairs.iter().filter(|pair| login.is_some_and(|login| login.logs_into(pair)));
    let journeys = own.map(|pair| pair.journey.name.clone()).collect();
    let mut crawl = Crawl {
        visitors,
        pages: BTreeMap::new(),
        twins: Vec::new(),
        has_login: login.is_some(),
        is_comparable: true,
        journeys,
        login_name: login.and_then(Submission::login_name).map(str::to_owned),
        login_steps: login.map(|own| own.pair.journey.steps[..=own.pair.end_of(own.step)].to_vec()).unwrap_or_default(),
    };
    let visited = case.pairs.iter().flat_map(|pair| exchanges(pair.after).chain(exchanges(pair.before)));
    let visited = visited
        .filter(|exchange| !changes_state(exchange) && !exchange.is_asset())
        .map(|exchange| exchange.path.clone());
    let mut frontier = Frontier::default();
    frontier.extend(["/".to_owned(), case.runner.site.settings.site.ready.clone()].into_iter().chain(visited));
    crawl.drain(&mut frontier, MOST_LINKED_PATHS).await;
    if !frontier.waiting.is_empty() {
        case.runner.journal.warn(format!("the challenges' crawl stopped at {MOST_LINKED_PATHS} paths"));
    }
    frontier.waiting.clear();
    frontier.extend(paths_in_source(case));
    crawl.drain(&mut frontier, MOST_UNLINKED_PATHS).await;
    own_ids::pair_up(case, &mut crawl).await;
    crawl
}

impl Crawl {
    pub fn visitor(&self) -> &'static str {
        if self.has_login { "a logged-in user" } else { "a stranger" }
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
        self.pages.iter().chain(self.twins.iter().map(|twin| (&twin.paths.new, &twin.page)))
    }

    /// Where the candidate shows what this page of the baseline did.
    pub fn new_address_of(&self, old: &Fetched) -> Option<&String> {
        let shows_it = |page: &Sides<Fetched>| page.new.reply.is_ok() && page.new.outline.text == old.outline.text;
        self.pages.iter().find(|(_, page)| !old.outline.text.is_empty() && shows_it(page)).map(|(path, _)| path)
    }

    /// The scripts, styles and pictures that the baseline's pages load.
    pub fn assets(&self) -> impl Iterator<Item = String> {
        self.pages.values().flat_map(|Sides { old, .. }| {
            old.outline.assets.iter().filter_map(|asset| self.visitors.old.resolve_in(&old.reply, &old.outline, asset))
        })
    }

    pub async fn fetch(&self, path: &str) -> Sides<Fetched> {
        let (old, new) = tokio::join!(fetch(self.visitors.old.clone(), path), fetch(self.visitors.new.clone(), path));
        Sides { old, new }
    }

    /// The paths at which the candidate shows this visitor text.
    pub fn readable_paths(&self) -> Vec<String> {
        let is_readable = |page: &Fetched| page.reply.first_status == 200 && !page.reply.body.is_empty();
        self.pages.iter().filter(|(_, page)| is_readable(&page.new)).map(|(path, _)| path.clone()).collect()
    }

    async fn drain(&mut self, frontier: &mut Frontier, budget: usize) {
        for _ in 0..budget {
            let Some(path) = frontier.waiting.pop_front() else { break };
            let mut page = self.fetch(&path).await;
            // One side may have been held up by a busy machine.
            if (page.old.reply.status == 0) != (page.new.reply.status == 0) {
                page = self.fetch(&path).await;
            }
            frontier.extend(page.old.targets.union(&page.new.targets).cloned());
            self.pages.insert(path, page);
        }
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
    pub fn of(visitor: &HttpSession, mut reply: Reply) -> Self {
        let outline = if reply.is_html() { Outline::of(&reply.body) } else { Outline::default() };
        let is_read = reply.is_html() || reply.is("json") || reply.is("text/plain");
        let digest = if is_read { String::new() } else { digest(std::mem::take(&mut reply.body)) };
        let page = Self { reply, outline, targets: BTreeSet::new(), digest };
        Self { targets: page.targets_in_order(visitor).collect(), ..page }
    }

    pub fn targets_in_order(&self, visitor: &HttpSession) -> impl Iterator<Item = String> {
        let Self { reply, outline, .. } = self;
        let links = outline.links.iter().map(|link| &link.href).chain(&outline.assets).filter(|_| reply.is_ok());
        links.filter_map(|link| visitor.resolve_in(reply, outline, link))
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

impl Frontier {
    fn extend(&mut self, paths: impl IntoIterator<Item = String>) {
        for path in paths.into_iter().filter(|path| !is_destructive(path) && self.seen.insert(path.clone())) {
            let alike = self.shapes.entry(shape(&path)).or_default();
            *alike += 1;
            let is_new_route = self.routes.insert(route(&path));
            if *alike <= MOST_OF_ONE_SHAPE {
                self.waiting.push_back(path);
            } else if is_new_route && self.variants < MOST_VARIANTS {
                self.variants += 1;
                self.waiting.push_back(path);
            }
        }
    }
}

async fn fetch(mut visitor: HttpSession, path: &str) -> Fetched {
    let reply = visitor.get(path).await;
    Fetched::of(&visitor, reply)
}
