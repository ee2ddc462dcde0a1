//! A bounded crawl that asks both sides for the same paths in the same order.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use sitemend_core::journey::Step;
use sitemend_judge::crawl::{Fetched, Sides};
use sitemend_judge::journey_pair::exchanges;
use sitemend_web::request::changes_state;
use sitemend_web::words::{is_destructive, route, shape};

use super::replay::Submission;
use super::{own_ids, paths_in_source};
use crate::challenge::Case;
use crate::session::HttpSession;

const MOST_LINKED_PATHS: usize = 150;
const MOST_UNLINKED_PATHS: usize = 40;
/// A list of a thousand items is a thousand pages of one kind.
const MOST_OF_ONE_SHAPE: usize = 3;
/// Past that, those that differ by more than an id: `/?page=about` is another page, but there are many ways to sort a list.
const MOST_VARIANTS: usize = 20;
/// Of a page whose links differ between the sides: if the baseline's stay as they are, and if they do not.
const FEW_LOOKS: usize = 2;
const MOST_LOOKS: usize = 8;
const UNKNOWN_PATH: &str = "/qzx-no-such-page";

/// A crawl, with the visitor who made it.
pub(super) struct Crawler {
    pub seen: sitemend_judge::crawl::Crawl,
    pub visitors: Sides<HttpSession>,
    /// Both sides had the same visitor. Where the patch mends the login, the baseline had a stranger.
    pub is_comparable: bool,
    /// The steps by which a browser logs in as them.
    pub login_steps: Vec<Step>,
    pub login_name: Option<String>,
}

impl std::ops::Deref for Crawler {
    type Target = sitemend_judge::crawl::Crawl;

    fn deref(&self) -> &Self::Target {
        &self.seen
    }
}

#[derive(Default)]
struct Frontier {
    waiting: VecDeque<String>,
    seen: BTreeSet<String>,
    shapes: BTreeMap<String, usize>,
    routes: BTreeSet<String>,
    variants: usize,
}

/// Tells a logout, in any language, by what it does to a page that the visitor has been shown.
struct Session<'a> {
    login: &'a Submission<'a>,
    strangers: &'a Sides<HttpSession>,
    /// The first page that they were shown, and how.
    witness: Option<(String, Sides<Standing>)>,
}

/// A page's status, with its numbers of links and forms.
type Standing = (u16, usize, usize);

pub(super) async fn crawl(case: &Case<'_>, strangers: &Sides<HttpSession>, login: Option<&Submission<'_>>) -> Crawler {
    let (visitors, is_comparable) = match login {
        Some(login) => log_in(login, strangers).await,
        None => (strangers.clone(), true),
    };
    let mut session = login.map(|login| Session { login, strangers, witness: None });
    let own = case.pairs.iter().filter(|pair| login.is_some_and(|login| login.logs_into(pair)));
    let journeys = own.map(|pair| pair.journey.name.clone()).collect();
    let mut crawl = Crawler {
        seen: sitemend_judge::crawl::Crawl {
            origins: visitors.map(|visitor| visitor.origin.clone()),
            pages: BTreeMap::new(),
            twins: Vec::new(),
            new_paths: BTreeSet::new(),
            fallback: None,
            has_login: login.is_some(),
            journeys,
            cookie_headers: visitors.map(|visitor| visitor.cookie_headers.clone()),
        },
        visitors,
        is_comparable,
        login_name: login.and_then(Submission::login_name).map(str::to_owned),
        login_steps: login.map(|own| own.pair.journey.steps[..=own.pair.end_of(own.step)].to_vec()).unwrap_or_default(),
    };
    let visited = case.pairs.iter().flat_map(|pair| exchanges(pair.after).chain(exchanges(pair.before)));
    let visited = visited
        .filter(|exchange| !changes_state(exchange) && !exchange.is_asset())
        .map(|exchange| exchange.path.clone());
    let mut frontier = Frontier::default();
    frontier.extend(["/".to_owned(), case.runner.site.settings.site.ready.clone()].into_iter().chain(visited));
    crawl.drain(&mut frontier, MOST_LINKED_PATHS, &mut session).await;
    if !frontier.waiting.is_empty() {
        case.runner.journal.warn(format!("the challenges' crawl stopped at {MOST_LINKED_PATHS} paths"));
    }
    frontier.waiting.clear();
    frontier.extend(paths_in_source(case));
    crawl.drain(&mut frontier, MOST_UNLINKED_PATHS, &mut session).await;
    let is_new = |path: &&String| {
        let name = path.trim_matches('/');
        case.edit.added.contains(name)
            && !case.source_has(name)
            && crawl.pages.values().all(|page| !page.old.targets.contains(*path))
    };
    crawl.seen.new_paths = crawl.pages.keys().filter(is_new).cloned().collect();
    let unknown = fetch(crawl.visitors.old.clone(), UNKNOWN_PATH).await;
    crawl.seen.fallback =
        Some(unknown.outline.text).filter(|text| unknown.reply.first_status == 200 && !text.is_empty());
    own_ids::pair_up(case, &mut crawl).await;
    crawl
}

impl Crawler {
    pub async fn fetch(&self, path: &str) -> Sides<Fetched> {
        let (old, new) = tokio::join!(fetch(self.visitors.old.clone(), path), fetch(self.visitors.new.clone(), path));
        Sides { old, new }
    }

    async fn drain(&mut self, frontier: &mut Frontier, budget: usize, session: &mut Option<Session<'_>>) {
        for _ in 0..budget {
            let Some(path) = frontier.waiting.pop_front() else { break };
            let mut page = self.fetch(&path).await;
            // One side may have been held up by a busy machine.
            if (page.old.reply.status == 0) != (page.new.reply.status == 0) {
                page = self.fetch(&path).await;
            }
            if let Some(session) = session
                && self.was_logged_out(session, &path, &page).await
            {
                continue;
            }
            let page = self.steadied(&path, page).await;
            frontier.extend(page.old.targets.union(&page.new.targets).cloned());
            self.seen.pages.insert(path, page);
        }
    }

    /// A page may show one item of several by chance. Then two looks that show the same one are compared, if there are any.
    async fn steadied(&self, path: &str, page: Sides<Fetched>) -> Sides<Fetched> {
        let are_alike = |one: &Fetched, other: &Fetched| {
            one.outline.links.iter().map(|link| &link.name).eq(other.outline.links.iter().map(|link| &link.name))
        };
        if !page.is_common() || page.old.reply.first_status != 200 || are_alike(&page.old, &page.new) {
            return page;
        }
        let mut looks = vec![page];
        while looks.len() < MOST_LOOKS
            && (looks.len() < FEW_LOOKS || looks.iter().any(|own| !are_alike(&own.old, &looks[0].old)))
        {
            looks.push(self.fetch(path).await);
            let mut pairs = looks.iter().flat_map(|one| looks.iter().map(move |other| (&one.old, &other.new)));
            if let Some((old, new)) = pairs
                .find(|(old, new)| [old, new].iter().all(|own| own.reply.first_status == 200) && are_alike(old, new))
            {
                return Sides { old: old.clone(), new: new.clone() };
            }
        }
        looks.swap_remove(0)
    }

    /// If `page` has ended the session, the visitor logs in again.
    async fn was_logged_out(&mut self, session: &mut Session<'_>, path: &str, page: &Sides<Fetched>) -> bool {
        let standing = |own: &Fetched| (own.reply.first_status, own.outline.links.len(), own.outline.forms.len());
        let may_have_acted =
            |own: &Fetched| own.reply.first_status / 100 == 3 || own.reply.header("set-cookie").is_some();
        if let Some((witness, before)) =
            session.witness.as_ref().filter(|_| may_have_acted(&page.old) || may_have_acted(&page.new))
        {
            let is_kept = |now: Sides<Standing>| now.old == before.old && now.new == before.new;
            let now = self.fetch(witness).await.map(standing);
            // A page that worked, and ends the session on one side alone, is a difference that the checks must see.
            if now.new != before.new && (now.old != before.old || !page.old.reply.is_ok()) {
                self.visitors = log_in(session.login, session.strangers).await.0;
                let is_back = is_kept(self.fetch(witness).await.map(standing));
                session.witness.take_if(|_| !is_back);
                return is_back;
            }
        }
        if page.is_common() && page.old.reply.first_status == 200 && session.witness.is_none() {
            session.witness = Some((path.to_owned(), page.map(standing)));
        }
        false
    }
}

/// Also whether both sides let the user in.
async fn log_in(login: &Submission<'_>, strangers: &Sides<HttpSession>) -> (Sides<HttpSession>, bool) {
    let ((old, is_in), new) =
        tokio::join!(login.enact_and_tell(strangers.old.clone()), login.enact(strangers.new.clone()));
    (Sides { old, new }, is_in || !(login.is_mended() || login.pair.is_new()))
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
    Fetched::of(&visitor.origin, reply)
}
