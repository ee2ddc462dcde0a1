//! Finds broken links and forms on a site that has no journeys for them, and writes the journeys.
//!
//! `crawl` reads the site by plain HTTP, `visit` opens in the browser the pages that need one, and `probe` sends their
//! forms. `reproduce` turns what they found into journeys, and `review` doubts a fix that those cannot vouch for.

mod confirm;
mod crawl;
mod fault;
mod links;
mod live;
mod login;
mod outside;
mod probe;
mod reproduce;
mod review;
mod sights;
pub(crate) mod task;
mod visit;
mod walls;

use std::collections::{BTreeSet, HashSet};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use sitemend_core::evidence::Status;
use sitemend_core::journey::{Action, Expectation, Journey, Text};
use sitemend_core::manifest::SourceFile;
use sitemend_core::scan::{Coverage, Kind};
use sitemend_sandbox::{Health, Instance, Snapshot};

use self::crawl::{Bounds, Crawl, Fetcher, family};
use self::fault::{Case, Fault, Faults, quoted, step};
use self::live::Live;
use self::outside::Outside;
use self::probe::{Known, ReadNames};
pub(crate) use self::review::review;
pub(crate) use self::task::admit;
pub use self::task::{Login, Mend, Scope};
use self::visit::{Seen, Walk};
use self::walls::Walls;
use crate::cookies::Cookies;
use crate::runner::{TrialError, TrialRunner};
use crate::version::Version;
use sitemend_judge::journey_pair::exchanges;

const MOST_PAGES_SAVED: usize = 20;

struct Scanner<'a> {
    runner: &'a TrialRunner<'a>,
    snapshot: &'a Snapshot,
    scope: &'a Scope,
    bounds: Bounds,
    may_submit: bool,
    /// What a site that is already up may be asked for.
    live: Option<Live>,
    walls: Walls,
    /// The findings are to be reproduced.
    wants_cases: bool,
    faults: Faults,
    /// What a suite could be made of.
    worked: Vec<Case>,
    coverage: Coverage,
    limits: BTreeSet<String>,
    unjudged: BTreeSet<String>,
    /// The builds and routes of which the browser has had a page.
    opened: HashSet<String>,
    pages_have_tokens: bool,
    source: OnceLock<Version>,
    read_names: OnceLock<ReadNames>,
}

/// A visitor who has logged in.
struct Member<'a> {
    login: &'a Journey,
    cookies: Cookies,
    live: Option<Live>,
}

/// What the walks leave for the probes.
#[derive(Default)]
struct Gathered {
    seen: Vec<Arc<Seen>>,
    followed: HashSet<String>,
    outside: Outside,
    pages: HashSet<String>,
    addresses: HashSet<String>,
}

impl<'a> Scanner<'a> {
    fn new(runner: &'a TrialRunner<'a>, snapshot: &'a Snapshot, scope: &'a Scope, wants_cases: bool) -> Self {
        let start = scope.url.as_ref().map_or("/", url::Url::path);
        let bounds = Bounds {
            most_addresses: scope.most_addresses,
            deadline: Instant::now() + scope.time,
            excluded: scope.exclude.clone(),
            folder: start[..=start.rfind('/').unwrap_or(0)].to_owned(),
        };
        let may_submit = scope.forms && scope.url.is_none();
        let (faults, coverage, limits, unjudged, opened, pages_have_tokens, source, read_names) = Default::default();
        Self {
            runner,
            snapshot,
            scope,
            bounds,
            may_submit,
            live: scope.url.as_ref().map(|url| Live::new(url, &scope.follow, &scope.exclude)),
            walls: Walls::default(),
            wants_cases,
            faults,
            worked: Vec::new(),
            coverage,
            limits,
            unjudged,
            opened,
            pages_have_tokens,
            source,
            read_names,
        }
    }

    async fn run(&mut self) -> Result<(), TrialError> {
        let mut instance = self.runner.start(self.snapshot).await?;
        let mut gathered = Gathered::default();
        self.walk(&instance, None, self.starts(), &mut gathered).await?;
        self.worked.extend(self.scope.saves.then(|| opening(&gathered.pages)).flatten());
        let mut logins = self.scope.logins(self.runner.site).map_err(TrialError::Input)?;
        match &self.scope.login {
            Login::Recognised if logins.is_empty() && self.may_submit => {
                logins.extend(self.sign_up(&instance, &gathered.seen).await?);
            }
            Login::User(user) => {
                logins.extend(self.log_in_as(&instance, &gathered.seen, user).await?);
                let message = format!("No login form let {} in, so nothing behind it was scanned.", quoted(user));
                self.limits.extend(logins.is_empty().then_some(message));
            }
            _ => {}
        }
        let failed_login = self.walk_logged_in(&instance, &logins, &mut gathered).await?;
        if let Health::Exited { reason } = instance.health().await? {
            return Err(TrialError::Broken {
                rule: "scan.site_stopped",
                message: format!("During the crawl, {reason}."),
            });
        }
        if gathered.pages.is_empty() && self.faults.all.is_empty() && !self.walls.is_closed(&self.starts()[0]) {
            let message = format!("There is no page to scan at {}.", self.starts().join(" or "));
            return Err(TrialError::Broken { rule: "scan.no_pages", message });
        }
        (self.coverage.pages, self.coverage.addresses) = (gathered.pages.len(), gathered.addresses.len());
        if self.may_submit {
            let login =
                logins.iter().find(|login| Some(&login.name) == self.coverage.login.as_ref()).or(logins.first());
            let known = Known::new(&self.runner.site.journeys, login);
            instance = self.probe(instance, gathered.seen, &known, &gathered.followed).await?;
            // A probe that the engine cut off would look like one that found nothing.
            instance.health().await?;
        }
        instance.stop();
        if let Some(fault) = failed_login {
            self.add_failed_login(fault);
        }
        if self.scope.outside {
            self.check_outside(gathered.outside).await?;
        }
        if self.is_out_of_time() {
            self.limits
                .insert(format!("The scan stopped after {} s; --scan-time raises that.", self.scope.time.as_secs()));
        }
        Ok(())
    }

    /// The front page, and the pages at which the site's own journeys come in.
    fn starts(&self) -> Vec<String> {
        let site = self.runner.site;
        let front = match &self.scope.url {
            Some(url) => vec![url[url::Position::BeforePath..url::Position::AfterQuery].to_owned()],
            None => vec!["/".to_owned(), site.settings.site.ready.clone()],
        };
        let opened = site.journeys.iter().flat_map(|journey| &journey.steps).filter_map(|step| match &step.action {
            Action::Open(path) => Some(path.to_string()).filter(|path| !path.contains(['$', '#', ' '])),
            _ => None,
        });
        let mut seen = HashSet::new();
        let named = self.live.iter().flat_map(Live::named_pages);
        front
            .into_iter()
            .chain(opened)
            .chain(named)
            .filter(|path| path.starts_with('/') && seen.insert(path.clone()))
            .collect()
    }

    /// Returns the fault of the likeliest login, if none of them works.
    async fn walk_logged_in(
        &mut self,
        instance: &Instance,
        logins: &[Journey],
        gathered: &mut Gathered,
    ) -> Result<Option<Fault>, TrialError> {
        let mut failed = None;
        for login in logins {
            self.runner.journal.progress(format!("logging in with {}", quoted(&login.name)));
            let result = self.survey(instance, &login.steps, login.steps.clone()).await?;
            let page = |record: &sitemend_core::evidence::StepRecord| {
                record.element.as_ref().map(|element| element.page.clone())
            };
            if result.status == Status::Passed {
                let landing = result.steps.last().and_then(|record| record.page.as_ref()).map(|page| page.url.clone());
                let landing =
                    landing.filter(|url| url.starts_with('/')).and_then(|url| Some(url.split('#').next()?.to_owned()));
                let live = self.live.as_ref().map(|live| live.logged_in(landing.as_deref()));
                let starts = landing.into_iter().chain(self.starts()).collect();
                self.coverage.login = Some(login.name.clone());
                // An app that keeps its session in memory shows this page, and loses it when any other is opened.
                let seen =
                    result.steps.last().and_then(|record| Seen::new(login::lasting_steps(login), record.clone()));
                let seen = seen.map(|seen| Arc::new(Seen { depth: 1, ..seen }));
                self.walk(instance, Some(Member { login, cookies: login::cookies(&result), live }), starts, gathered)
                    .await?;
                gathered.seen.extend(seen);
                return Ok(None);
            }
            let held: BTreeSet<String> = (exchanges(&result.steps).filter(|sent| sent.injected))
                .map(|sent| format!("{} {}", sent.method, live::without_tokens(&sent.path)))
                .collect();
            if !held.is_empty() {
                let (name, held) = (quoted(&login.name), Vec::from_iter(held).join(", "));
                self.limits.insert(format!(
                    "The login {name} did not finish, and these requests were left alone: {held}. --follow admits a GET."
                ));
                continue;
            }
            let why = result.message.clone().unwrap_or_default();
            let message = format!("The login {} fails, so nothing behind it was scanned: {why}", quoted(&login.name));
            let page = result.steps.iter().rev().find_map(page).unwrap_or_else(|| "/".to_owned());
            failed = failed.or(Some(Fault::new(Kind::LoginFailed, &page, &login.name, message)));
        }
        Ok(failed)
    }

    /// If a finding on the login's page explains it, the failure only limits the scan.
    fn add_failed_login(&mut self, fault: Fault) {
        if self
            .faults
            .all
            .iter()
            .any(|other| other.pages.contains(&fault.pages[0]) && other.cases.iter().any(|case| case.sends_form))
        {
            self.limits.insert(fault.message);
        } else {
            self.faults.add(fault);
        }
    }

    async fn walk(
        &mut self,
        instance: &Instance,
        member: Option<Member<'_>>,
        starts: Vec<String>,
        gathered: &mut Gathered,
    ) -> Result<(), TrialError> {
        let login = member.as_ref().map(|member| member.login);
        let (cookies, live) =
            member.map_or((Cookies::default(), self.live.clone()), |member| (member.cookies, member.live));
        self.runner.journal.progress(if login.is_some() { "crawling behind the login" } else { "crawling" });
        let mut fetcher = Fetcher::new(instance, cookies)?;
        fetcher.live = live;
        let crawl = Crawl::new(fetcher, self.bounds.clone());
        let mut walk = Walk {
            crawl,
            instance,
            login: login.map(login::lasting_steps).unwrap_or_default(),
            seen: Default::default(),
        };
        walk.crawl.start(&starts).await?;
        self.browse(&mut walk).await?;
        let seen: Vec<Arc<Seen>> = walk.seen.values().flatten().cloned().collect();
        self.check_links(&mut walk).await?;
        starts.iter().filter_map(|start| crashed_start(&walk, start)).for_each(|fault| self.faults.add(fault));
        for page in &seen {
            if let Some(error) = sights::script_errors(&page.record).next().filter(|_| sights::was_held_back(page)) {
                let (page, error) = (&page.page.url, quoted(&sights::gist(error)));
                self.unjudged.insert(format!("A script on {page} fails with {error}, after a request was left alone."));
            }
            let unknown = seen.iter().filter(|_| page.is_drawn).find_map(|from| sights::unknown_route(page, from));
            sights::faults(page).into_iter().chain(unknown).for_each(|fault| self.faults.add(fault));
        }
        self.gather(&mut walk, seen, gathered);
        Ok(())
    }

    fn gather(&mut self, walk: &mut Walk, seen: Vec<Arc<Seen>>, gathered: &mut Gathered) {
        self.limits.append(&mut walk.crawl.traps.reached);
        self.walls.note_crawl(&walk.crawl);
        seen.iter().for_each(|page| self.walls.note_page(page));
        for (address, answer) in walk.crawl.answered() {
            if let Some(live) = walk.crawl.fetcher.live.as_ref().filter(|_| !self.walls.is_closed(&address.path)) {
                live.note_public(&address.path);
            }
            gathered.addresses.insert(address.path.clone());
            gathered.pages.extend(answer.is_page.then(|| address.path.clone()));
            self.pages_have_tokens |= answer.markup.has_token;
            // A page that sent this visitor to the login may yet be opened by somebody who has just signed up.
            let is_judged = answer.moved_to.is_none() && !matches!(answer.status, 401 | 403) || answer.status > 403;
            gathered.followed.extend((is_judged && !seen.is_empty()).then(|| family(&address.path)));
            self.unjudged.extend((answer.status == 0).then(|| format!("{} did not answer in time.", address.path)));
        }
        if self.scope.outside {
            outside::gather(&walk.crawl, &mut gathered.outside);
        }
        gathered.seen.extend(seen);
    }

    fn is_out_of_time(&self) -> bool {
        Instant::now() >= self.bounds.deadline
    }

    fn sources(&self) -> &[SourceFile] {
        &self.source.get_or_init(|| Version::new(self.snapshot.clone())).sources
    }

    fn read_names(&self) -> &ReadNames {
        self.read_names.get_or_init(|| ReadNames::of(self.sources()))
    }
}

/// One page of each kind that a stranger was shown, the shortest addresses first.
fn opening(pages: &HashSet<String>) -> Option<Case> {
    let mut pages: Vec<&String> = pages.iter().filter(|page| !page.contains('?')).collect();
    pages.sort_by_key(|page| (page.len(), *page));
    let mut kinds = HashSet::new();
    let chosen = pages.into_iter().filter(|page| kinds.insert(family(page))).take(MOST_PAGES_SAVED);
    let steps = chosen.flat_map(|page| [Action::Open(Text::literal(page)), Action::Expect(Expectation::Status(200))]);
    Some(Case::new(Kind::DeadLink, "the pages open".to_owned(), &[], steps)).filter(|case| !case.steps.is_empty())
}

/// No link leads to a first page, so nothing else would report it. A 404 is no fault: the site may live under a prefix.
fn crashed_start(walk: &Walk, start: &str) -> Option<Fault> {
    let answer = walk.crawl.addresses[walk.crawl.find(start)?].answer.as_ref()?;
    let kind = match answer.status {
        508 => Kind::RedirectLoop,
        500.. => Kind::ServerError,
        404 | 410 if answer.moved_to.is_some() => Kind::DeadRedirect,
        _ => return None,
    };
    let mut route = walk.login.clone();
    route.push(step(Action::Open(Text::literal(start))));
    let case = Case::new(kind, format!("{start} opens"), &route, [Action::Expect(Expectation::Status(200))]);
    let fault = Fault::new(kind, start, start, format!("{start} {}.", links::answers(answer.status, &answer.moved_to)));
    let end = answer.moved_to.as_deref().unwrap_or(start);
    let cause = if kind == Kind::DeadRedirect { format!("{} {end}", Kind::DeadLink) } else { links::crash(end) };
    Some(fault.because(cause).shown_by(Case { from: walk.login.len(), ..case }))
}
