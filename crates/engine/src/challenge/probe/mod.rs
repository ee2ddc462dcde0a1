//! Challenges that send their own requests to a fresh copy of each side, and compare the answers.

mod crawl;
mod differences;
mod explore;
mod exposure;
pub(super) mod filling;
mod logout;
mod own_ids;
mod reflection;
pub(super) mod replay;
mod revealed;
mod revived;
mod searches;
mod shown_data;
pub(super) mod site_copy;
mod tour;
mod unknown_paths;
pub(super) mod unused_forms;

use std::collections::BTreeSet;

use sitemend_core::settings::Serve;
use sitemend_judge::code::is_own;
use sitemend_judge::crawl::{Sides, Version};
use sitemend_judge::crawl_checks::{self, content, everywhere, likeness, new_route};
use sitemend_judge::rules::REAL_HANDLER;
use sitemend_judge::{Exploration, Recording};
use sitemend_sandbox::{Instance, Mark};
use sitemend_web::words::{is_destructive, is_logout, quoted_paths, route};

use self::crawl::Crawler;
use self::replay::Submission;
use self::site_copy::SiteCopy;
use self::unused_forms::UnusedForm;
use super::Case;
use super::observe::{self, KnownPages, Observer, Source};
use crate::runner::TrialError;
use crate::session::HttpSession;

/// Of those that the patch does not mend.
const MOST_SUBMISSIONS: usize = 24;
const MOST_USERS: usize = 4;
/// A page may show one thing of several by chance, or a notice only once.
const FURTHER_LOOKS: usize = 3;

/// A fresh copy of each side, crawled as a stranger and as each of the journeys' users.
struct Copies {
    sites: Sides<SiteCopy>,
    /// Their stores before the crawls, if their pages can be compared.
    start: Option<Sides<Mark>>,
    strangers: Sides<HttpSession>,
    /// A stranger's, then each user's.
    crawls: Vec<Crawler>,
}

pub(super) async fn challenge(case: &Case<'_>) -> Result<(), TrialError> {
    let (submissions, logins) = (submissions(case), logins(case));
    let with_a_password = || submissions.iter().filter(|own| own.logs_in() && !own.pair.expects_refusal(own.step));
    // A later one may only set a password, or need what the steps before it have done.
    let login = with_a_password().find(|own| !own.follows_a_submission());
    let login = login.or(logins.first()).or_else(|| with_a_password().next());
    let others = logins.iter().filter(|other| login.is_none_or(|first| !other.is_the_same_login(first)));
    let users: Vec<&Submission> = login.into_iter().chain(others).collect();
    let copies = Copies::crawl(case, SiteCopy::of_both(case).await?, &users).await?;
    tracing::debug!(visitors = copies.crawls.len(), "crawled both sides");
    // Reading comes before writing: after a submission the two sides may rightly differ.
    copies.read_as_each(case).await;
    let crawls: Vec<&Crawler> = copies.comparable_crawls().collect();
    let mut drawn = Vec::new();
    if !case.is_rest_of_patch {
        Box::pin(copies.compare(case, &users)).await?;
        copies.read(case).await;
        for crawl in copies.first_crawls().iter().filter(|crawl| crawl.is_comparable) {
            drawn.push(tour::compare(case, &copies.instances(), crawl).await?);
        }
    }
    let shown = Box::pin(shown_data::record(case, &copies.instances(), copies.start.clone(), &crawls, drawn)).await?;
    if !case.is_rest_of_patch {
        Box::pin(differences::list(case, &copies.instances(), &crawls)).await?;
    }
    let forms = if case.is_rest_of_patch { Vec::new() } else { copies.write(case).await };
    tracing::debug!(unused_forms = forms.len(), "compared the pages");
    let paths = |nth: usize| copies.crawls.get(nth).map(|crawl| crawl.readable_paths()).unwrap_or_default();
    let texts = crawls.iter().rev().map(|crawl| {
        (
            crawl.login_name.clone(),
            crawl.pages.values().map(|page| revealed::text(&page.old)).collect::<Vec<_>>().join("\n"),
        )
    });
    let pages = KnownPages { public: paths(0), members: paths(1), texts: texts.collect() };
    let crawls = copies.stop(case).await?;
    let observer = Observer::new(case, &logins, pages);
    let sources = sources(&submissions, &forms, &users);
    let (patch, crawls) = (observe::patch(case), Vec::from_iter(crawls.iter().filter(|crawl| crawl.is_comparable)));
    let (recording, mut explorations) =
        tokio::try_join!(Box::pin(observer.record(&sources, shown)), Box::pin(explore::record(case, &patch, &crawls)))?;
    if case.is_rest_of_patch {
        explorations.iter_mut().for_each(Exploration::end_at_the_parts_fault);
    }
    let recording = Recording { explorations: observer.redacted(explorations), ..recording };
    case.findings.judge(recording).into_iter().for_each(|warning| case.runner.journal.warn(warning));
    Ok(())
}

/// The mended actions come last, so that they can be held to the others.
fn sources<'a>(
    submissions: &'a [Submission<'a>],
    forms: &'a [UnusedForm],
    users: &[&'a Submission<'a>],
) -> Vec<Source<'a>> {
    let forms = forms.iter().filter(|form| !is_logout(&form.action.old));
    let forms = forms.map(|form| Source::Form(form, form.visitor.checked_sub(1).map(|nth| users[nth])));
    let mut sources: Vec<Source> = submissions.iter().map(Source::Journey).chain(forms).collect();
    sources.sort_by_key(Source::is_mended);
    sources
}

impl Copies {
    async fn crawl(case: &Case<'_>, sites: Sides<SiteCopy>, users: &[&Submission<'_>]) -> Result<Self, TrialError> {
        let start = shown_data::start(case, &sites).await?;
        let strangers = Sides { old: sites.old.stranger.clone(), new: sites.new.stranger.clone() };
        let mut crawls = vec![crawl::crawl(case, &strangers, None).await];
        for login in users {
            let crawl = Box::pin(crawl::crawl(case, &strangers, Some(login))).await;
            if !crawl.is_comparable && login.pair.is_new() {
                case.runner
                    .journal
                    .warn("the patch's login does not work without it, so the pages behind that were not compared");
            }
            crawls.push(crawl);
        }
        Ok(Self { sites, start, strangers, crawls })
    }

    fn instances(&self) -> Sides<&Instance> {
        Sides { old: &self.sites.old.instance, new: &self.sites.new.instance }
    }

    fn comparable_crawls(&self) -> impl Iterator<Item = &Crawler> {
        self.crawls.iter().filter(|crawl| crawl.is_comparable)
    }

    /// A stranger's and the first user's.
    fn first_crawls(&self) -> &[Crawler] {
        &self.crawls[..self.crawls.len().min(2)]
    }

    /// A difference that also shows between two unpatched copies comes from what each has made up.
    async fn compare(&self, case: &Case<'_>, users: &[&Submission<'_>]) -> Result<(), TrialError> {
        let (found, noise) = (case.apart(), case.apart());
        self.comparable_crawls().for_each(|crawl| crawl_checks::compare(&found, crawl));
        if !found.findings.is_empty() {
            let (old, new) = tokio::try_join!(SiteCopy::start(case, Version::Old), SiteCopy::control(case))?;
            let control = Self::crawl(case, Sides { old, new }, users).await?;
            control.comparable_crawls().for_each(|crawl| crawl_checks::compare(&noise, crawl));
        }
        case.findings.take_over(found.trials.findings, noise.trials.findings);
        Ok(())
    }

    async fn read(&self, case: &Case<'_>) {
        let strangers = &self.crawls[0];
        everywhere::examine(case, &Vec::from_iter(self.first_crawls().iter().map(|crawl| &crawl.seen)));
        new_route::examine(case, &Vec::from_iter(self.comparable_crawls().map(|crawl| &crawl.seen)));
        unknown_paths::examine(case, strangers).await;
        exposure::own_files(case, strangers).await;
        exposure::new_routes(case, &self.crawls[1..]).await;
        for (visitor, owner) in
            self.comparable_crawls().flat_map(|own| self.crawls[1..].iter().map(move |other| (own, other)))
        {
            exposure::members_pages(case, visitor, owner).await;
        }
        for crawl in self.first_crawls().iter().filter(|crawl| crawl.is_comparable) {
            for (path, line) in content::examine(case, crawl) {
                let mut looks = Vec::new();
                for _ in 0..FURTHER_LOOKS {
                    looks.push(crawl.fetch(path).await);
                }
                content::confirm(case, path, line, &looks);
            }
            likeness::examine(case, crawl);
        }
    }

    /// What one visitor may see, another may not.
    async fn read_as_each(&self, case: &Case<'_>) {
        for crawl in self.crawls.iter().filter(|crawl| crawl.is_comparable) {
            crawl_checks::logins::examine(case, crawl);
            exposure::other_peoples_items(case, crawl).await;
            reflection::examine(case, crawl).await;
        }
    }

    async fn write(&self, case: &Case<'_>) -> Vec<UnusedForm> {
        logout::examine(case, &self.strangers, self.first_crawls()).await;
        let forms = unused_forms::compare(case, &self.crawls).await;
        revived::examine(case, &self.crawls).await;
        forms
    }

    async fn stop(self, case: &Case<'_>) -> Result<Vec<Crawler>, TrialError> {
        let (old, new) = tokio::try_join!(self.sites.old.ending(), self.sites.new.ending())?;
        site_copy::outlived(case, Sides { old, new });
        Ok(self.crawls)
    }
}

/// One login for each user of the journeys.
fn logins<'a>(case: &'a Case<'a>) -> Vec<Submission<'a>> {
    let first = |pair| Submission::of(case, pair, *pair.submissions(pair.after).first()?);
    let mut logins: Vec<Submission> = Vec::new();
    for login in case.pairs.iter().filter_map(first).filter(Submission::only_logs_in) {
        if !login.pair.expects_refusal(login.step) && !logins.iter().any(|known| known.is_the_same_login(&login)) {
            logins.push(login);
        }
    }
    case.at_most(MOST_USERS, "users", logins)
}

/// Each distinct submission of the journeys, the mended ones and logins first.
fn submissions<'a>(case: &'a Case<'a>) -> Vec<Submission<'a>> {
    let mut submissions = Vec::new();
    for pair in case.pairs.iter().filter(|pair| case.is_in_focus(pair)) {
        let opened = pair.newly_answered_get().filter(|_| case.edit.touches_server());
        for sent in pair.submissions(pair.after).into_iter().chain(opened) {
            if sent.exchange.request.truncated && case.edit.touches_server() {
                let (method, path) = (&sent.exchange.method, sent.exchange.path_only());
                let message =
                    format!("{method} {path} is too large to be played again, so what it lets through is unknown.");
                if pair.owes_to_patch(sent.step) && case.edit.changes_server {
                    case.findings.doubt(REAL_HANDLER, message);
                } else {
                    case.runner.journal.warn(message);
                }
            }
            submissions.extend(Submission::of(case, pair, sent));
        }
    }
    submissions.sort_by_key(|submission| {
        (!submission.is_mended(), submission.pair.expects_refusal(submission.step), !submission.pair.is_mended())
    });
    let mut seen = BTreeSet::new();
    submissions.retain(|own @ Submission { request, .. }| {
        let names: BTreeSet<String> = request.fields.iter().map(|(name, _)| name.clone()).collect();
        // One journey may send it to be refused, and another to be taken.
        let answer = (own.recorded.first_status, own.recorded.place.clone(), own.pair.expects_refusal(own.step));
        seen.insert((request.method.clone(), route(&request.path), names, answer))
    });
    let mended = submissions.iter().filter(|submission| submission.is_mended()).count();
    case.at_most(mended + MOST_SUBMISSIONS, "submissions", submissions)
}

/// The paths that the baseline's source spells out, those of the patched files first. They lead to routes that no page
/// links to.
pub(super) fn paths_in_source(case: &Case) -> Vec<String> {
    let mut files: Vec<_> = case.baseline.version.sources.iter().filter(|file| is_own(&file.path)).collect();
    files.sort_by_key(|file| !case.edit.files.contains(&file.path));
    let spelled = files.iter().flat_map(|file| quoted_paths(&file.text));
    let served_root = match &case.runner.site.settings.site.serve {
        Serve::Static(folder) => Some(folder.as_str()),
        _ => None,
    };
    let pages = files.iter().filter_map(|file| match served_root {
        Some(root) if file.path.ends_with(".html") => file.path.strip_prefix(root),
        _ => file.path.ends_with(".php").then(|| sitemend_core::manifest::file_name(&file.path)),
    });
    let mut seen = BTreeSet::new();
    let paths = pages.take(40).chain(spelled).map(|path| format!("/{}", path.trim_start_matches('/')));
    paths.filter(|path| !is_destructive(path) && seen.insert(path.clone())).take(400).collect()
}
