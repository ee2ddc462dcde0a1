//! Opens pages in the browser: one for each set of pages that are built alike, and none that has nothing to show there.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures_util::future::try_join_all;
use sitemend_browser::{Capture, Origins};
use sitemend_core::digest::digest;
use sitemend_core::evidence::{JourneyResult, Page, StepRecord};
use sitemend_core::journey::{Action, Journey, Step, Text};
use sitemend_core::survey::{Control, Survey};
use sitemend_sandbox::{Instance, Snapshot};

use super::crawl::{Crawl, NestedForm, Reference, Role, Traits, family};
use super::fault::step;
use super::{Scanner, live};
use crate::runner::{TrialError, TrialRunner};
use crate::trial::{JourneyJob, Subject, TamperingRule, unless_errored};

const MOST_PAGES: usize = 150;
/// They share one login.
const PAGES_A_JOURNEY: usize = 10;

/// A page as the browser had it.
pub(super) struct Seen {
    /// The steps that lead to it.
    pub route: Vec<Step>,
    /// How many of them log in; 0 if a later one may have logged out.
    pub login_steps: usize,
    /// What happened during the last step.
    pub record: StepRecord,
    pub page: Page,
    pub survey: Survey,
    /// Itself, and the pages that it stands for.
    pub alike: Vec<String>,
    pub traits: Traits,
    pub nested_forms: Vec<NestedForm>,
    /// How many forms and buttons were used on the way.
    pub depth: usize,
    /// Only a script's link leads to it.
    pub is_drawn: bool,
}

impl Seen {
    pub fn new(route: Vec<Step>, mut record: StepRecord) -> Option<Self> {
        let mut page = record.page.take()?;
        let survey = *page.survey.take()?;
        let traits = if page.source.contains("<script") { Traits::UNKNOWN } else { Traits::default() };
        let alike = vec![page.url.clone()];
        let (login_steps, nested_forms, depth, is_drawn) = Default::default();
        Some(Self { route, login_steps, record, page, survey, alike, traits, nested_forms, depth, is_drawn })
    }

    /// For a journey's name, which must be the same in every copy.
    pub fn name(&self) -> String {
        if self.depth == 0 { self.page.url.clone() } else { family(&self.page.url) }
    }

    pub fn link(&self, reference: &Reference) -> Option<&Control> {
        let address =
            |link: &Control| link.address.split_once('#').map_or(link.address.len(), |(address, _)| address.len());
        let is_it = |link: &&Control| {
            // An absolute link names the gateway of the moment.
            link.attribute("href") == reference.written
                || reference.written.starts_with("http") && link.address[..address(link)] == reference.address
        };
        let caption = reference.caption();
        let links = self.survey.links.iter().filter(is_it).filter(|link| link.is_reachable());
        links.min_by_key(|link| (link.name != caption, !link.visible))
    }
}

/// One visitor's view of the site.
pub(super) struct Walk<'a> {
    pub crawl: Crawl<'a>,
    pub instance: &'a Instance,
    /// Empty for a stranger.
    pub login: Vec<Step>,
    /// By the address that was opened; `None` if that failed.
    pub seen: BTreeMap<String, Option<Arc<Seen>>>,
}

/// A browser that gives way ends the scan, since nothing could be called sound.
pub(super) async fn survey(
    runner: &TrialRunner<'_>,
    (snapshot, instance): (&Snapshot, &Instance),
    steps: Vec<Step>,
) -> Result<JourneyResult, TrialError> {
    survey_under(runner, None, runner.baseline_origins(), (snapshot, instance), steps).await
}

async fn survey_under(
    runner: &TrialRunner<'_>,
    tampering: Option<TamperingRule>,
    origins: Origins,
    (snapshot, instance): (&Snapshot, &Instance),
    steps: Vec<Step>,
) -> Result<JourneyResult, TrialError> {
    let journey = scan_journey(steps);
    let (subject, job) = (
        Subject { snapshot, origins: &origins },
        JourneyJob { tampering, ..JourneyJob::new(&journey, Capture::Survey) },
    );
    let mut session = runner.session().await?;
    let result = runner.run_job(&mut session, instance, subject, &job).await;
    runner.give_back(session).await;
    unless_errored(result?)
}

pub(super) fn scan_journey(steps: Vec<Step>) -> Journey {
    Journey { name: "scan".to_owned(), tags: Vec::new(), location: Default::default(), steps }
}

/// Does the work for each index, `jobs` at a time, and keeps the order.
pub(super) async fn in_parallel<T, F: Future<Output = Result<T, TrialError>>>(
    count: usize,
    jobs: usize,
    work: impl Fn(usize) -> F,
) -> Result<Vec<T>, TrialError> {
    let (next, work) = (&AtomicUsize::new(0), &work);
    let workers = (0..jobs.min(count)).map(|_| async move {
        let mut done = Vec::new();
        while let index = next.fetch_add(1, Ordering::Relaxed)
            && index < count
        {
            done.push((index, work(index).await?));
        }
        Ok::<_, TrialError>(done)
    });
    let mut done: Vec<_> = try_join_all(workers).await?.into_iter().flatten().collect();
    done.sort_by_key(|(index, _)| *index);
    Ok(done.into_iter().map(|(_, result)| result).collect())
}

impl Scanner<'_> {
    /// `steps` begin with `login`, which is empty for a stranger.
    pub(super) async fn survey(
        &self,
        instance: &Instance,
        login: &[Step],
        steps: Vec<Step>,
    ) -> Result<JourneyResult, TrialError> {
        let rule = self.live.as_ref().map(|live| match login {
            [] => live.rule(),
            _ => live.rule_for_login(login, &self.runner.options.fresh_values()),
        });
        let barred = self.scope.url.iter().flat_map(live::own_origins).collect();
        survey_under(
            self.runner,
            rule,
            Origins { barred, ..self.runner.baseline_origins() },
            (self.snapshot, instance),
            steps,
        )
        .await
    }

    /// Until the browser shows no link that leads to anything new.
    pub(super) async fn browse(&mut self, walk: &mut Walk<'_>) -> Result<(), TrialError> {
        loop {
            let mut wanted = self.unseen_builds(walk);
            wanted.extend(self.unseen_routes(walk));
            if wanted.is_empty() {
                return Ok(());
            }
            for seen in self.open(walk, wanted).await? {
                walk.crawl.add_drawn(&seen.page.url, drawn_links(&walk.crawl, &seen));
            }
            walk.crawl.drain().await?;
        }
    }

    /// Each is a list of alike pages, of which the first is to be opened.
    fn unseen_builds(&mut self, walk: &Walk) -> Vec<Vec<String>> {
        let mut groups: BTreeMap<String, (usize, Vec<String>)> = BTreeMap::new();
        for (order, (address, answer)) in walk.crawl.pages().enumerate() {
            let (markup, traits) = (&answer.markup, walk.crawl.traits(answer));
            let linked = markup.references.iter().filter_map(|one| Some(&walk.crawl.addresses[one.target?]));
            let risky: BTreeSet<String> = match self.may_submit && walk.crawl.fetcher.static_host().is_none() {
                true => linked.filter(|target| target.is_risky).map(|target| family(&target.path)).collect(),
                false => BTreeSet::new(),
            };
            if !(traits.runs || traits.layers || markup.has_forms) && risky.is_empty() {
                continue;
            }
            // An empty shell becomes a different page at each address.
            let is_shell = traits.builds && (address.is_drawn || markup.heading.is_empty() && markup.anchors.len() < 4);
            let place = is_shell.then(|| family(&address.path));
            let build = digest(markup.build.iter().cloned().chain(place).chain(risky).collect::<Vec<_>>().join("\n"));
            groups.entry(build).or_insert((order, Vec::new())).1.push(address.path.clone());
        }
        let mut groups: Vec<_> =
            groups.into_iter().filter(|(build, _)| self.opened.insert(build.clone())).map(|(_, group)| group).collect();
        groups.sort();
        // If the limit is reached, it should be among pages of a kind that was seen.
        let mut families = HashSet::new();
        let (first, rest): (Vec<_>, Vec<_>) =
            groups.into_iter().map(|(_, pages)| pages).partition(|pages| families.insert(family(&pages[0])));
        [first, rest].concat()
    }

    /// The views of a hash router.
    fn unseen_routes(&mut self, walk: &Walk) -> Vec<Vec<String>> {
        let links = walk.seen.values().flatten().filter(|seen| seen.traits.runs).flat_map(|seen| &seen.survey.links);
        let is_route = |link: &&Control| {
            link.address.starts_with('/') && (link.address.contains("#/") || link.address.contains("#!/"))
        };
        let routes = links.filter(is_route).filter(|link| match &walk.crawl.fetcher.live {
            Some(live) => live.admits_view(&link.address, &reference_of(link)),
            None => !super::crawl::is_risky(&link.address, &link.name),
        });
        let is_new = |link: &&Control| {
            !self.bounds.excludes(&link.address)
                && self.opened.insert(format!("{} {}", walk.login.len(), family(&link.address.replace('#', "/"))))
        };
        routes.filter(is_new).map(|link| vec![link.address.clone()]).collect()
    }

    /// A page that some finding needs a closer look at.
    pub(super) async fn look_at(&mut self, walk: &mut Walk<'_>, pages: Vec<String>) -> Result<(), TrialError> {
        let unseen: BTreeSet<_> = pages.into_iter().filter(|page| !walk.seen.contains_key(page)).collect();
        self.open(walk, unseen.into_iter().map(|page| vec![page]).collect()).await.map(drop)
    }

    async fn open(&mut self, walk: &mut Walk<'_>, mut wanted: Vec<Vec<String>>) -> Result<Vec<Arc<Seen>>, TrialError> {
        let room = MOST_PAGES.saturating_sub(self.coverage.pages_in_browser);
        if wanted.len() > room {
            self.limits.insert(format!("Only {MOST_PAGES} pages were opened in the browser."));
            wanted.truncate(room);
        }
        if wanted.is_empty() {
            return Ok(Vec::new());
        }
        self.runner.journal.progress(format!("opening {} of the pages in the browser", wanted.len()));
        let batches: Vec<_> = wanted.chunks(PAGES_A_JOURNEY).collect();
        let (this, shared) = (&*self, &*walk);
        let opened =
            in_parallel(batches.len(), self.runner.options.jobs, |at| this.open_in_turn(shared, batches[at])).await?;
        let mut all = Vec::new();
        for (alike, opened) in opened.into_iter().flatten() {
            self.coverage.pages_in_browser += 1;
            let path = alike[0].clone();
            let seen = opened.map(|seen| Arc::new(with_crawl(seen, alike, &walk.crawl)));
            if let Err(trouble) = &seen {
                self.unjudged.insert(format!("{path} could not be examined in the browser: {trouble}."));
            }
            all.extend(seen.clone());
            walk.seen.insert(path, seen.ok());
        }
        Ok(all)
    }

    async fn open_in_turn(
        &self,
        walk: &Walk<'_>,
        mut pages: &[Vec<String>],
    ) -> Result<Vec<(Vec<String>, Result<Seen, String>)>, TrialError> {
        let open = |alike: &Vec<String>| step(Action::Open(Text::literal(&alike[0])));
        let mut opened = Vec::new();
        // A page that fails ends its journey, and the rest get another.
        while !pages.is_empty() && !self.is_out_of_time() {
            let steps = walk.login.iter().cloned().chain(pages.iter().map(open)).collect();
            let mut result = self.survey(walk.instance, &walk.login, steps).await?;
            let trouble = result.failure.take().map(|failure| failure.saw);
            let Some(done) = result.steps.len().checked_sub(walk.login.len()).filter(|done| *done > 0) else {
                let message = format!("The login worked once, and then failed: {}", trouble.unwrap_or_default());
                return Err(TrialError::Broken { rule: "scan.login_unsteady", message });
            };
            for (at, (alike, record)) in pages.iter().zip(result.steps.drain(walk.login.len()..)).enumerate() {
                let route = walk.login.iter().cloned().chain([open(alike)]).collect();
                let seen = Seen::new(route, record).map(|seen| Seen { login_steps: walk.login.len(), ..seen });
                let seen = seen.ok_or_else(|| "it kept moving".to_owned());
                opened.push((alike.clone(), trouble.clone().filter(|_| at + 1 == done).map_or(seen, Err)));
            }
            pages = &pages[done..];
        }
        Ok(opened)
    }
}

fn with_crawl(mut seen: Seen, alike: Vec<String>, crawl: &Crawl) -> Seen {
    seen.is_drawn = alike[0].contains('#');
    if let Some((address, answer)) = crawl.find(&alike[0]).and_then(|at| crawl.landing(at)) {
        (seen.traits, seen.nested_forms) = (crawl.traits(answer), answer.markup.nested_forms.clone());
        seen.is_drawn = address.is_drawn;
    }
    Seen { alike, ..seen }
}

/// The links that the markup did not have.
fn drawn_links(crawl: &Crawl, seen: &Seen) -> Vec<Reference> {
    let page = crawl.find(&seen.alike[0]).and_then(|at| crawl.landing(at));
    let written =
        page.into_iter().flat_map(|(_, answer)| &answer.markup.references).filter(|one| one.role == Role::Link);
    let known: HashSet<_> = written.map(|one| (one.address.clone(), one.fragment.clone())).collect();
    let links = seen.survey.links.iter().map(reference_of);
    links.filter(|one| seen.traits.runs && !known.contains(&(one.address.clone(), one.fragment.clone()))).collect()
}

pub(super) fn reference_of(link: &Control) -> Reference {
    let (address, fragment) = link.address.split_once('#').unwrap_or((&link.address, ""));
    let attributes = || link.attributes.iter().map(|(name, value)| (name.as_str(), value.as_str()));
    Reference {
        written: link.attribute("href").to_owned(),
        inner: html_escape::encode_text(&link.name).into_owned(),
        address: if address.starts_with('/') || address.starts_with("http") {
            address.to_owned()
        } else {
            String::new()
        },
        fragment: fragment.to_owned(),
        is_hooked: true,
        sign: live::of_attributes(attributes()),
        hooks: live::hooks(attributes()),
        is_invitation: super::crawl::is_invitation(link.attribute("class")),
        ..Reference::default()
    }
}
