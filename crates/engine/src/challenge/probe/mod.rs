//! Challenges that send their own requests to a fresh copy of each side, and compare the answers.

mod content;
mod crawl;
mod duel;
mod effect;
mod effects;
mod escaping;
mod everywhere;
mod exposure;
mod forms;
mod gist;
mod handler;
mod headers;
mod hidden_error;
mod likeness;
mod limits;
mod logout;
pub(super) mod outline;
mod own_ids;
mod pages;
mod reenact;
mod reference;
mod replay;
pub(crate) mod request;
mod revived;
mod site_copy;
mod spoilt;
mod storage;
mod stubs;
mod tamper;
mod tampering;
mod tour;
mod trespass;
mod unused_forms;
mod unusual;
pub(crate) mod visitor;

use std::collections::BTreeSet;

use sitemend_sandbox::{Health, Instance};

use self::crawl::Crawl;
use self::reenact::Script;
use self::replay::{Care, Ended};
use self::site_copy::SiteCopy;
use self::unused_forms::UnusedForm;
use self::visitor::Visitor;
use super::Case;
use super::code::is_own;
use super::rules::PAGES_KEPT;
use super::words::{is_destructive, quoted_paths, route};
use crate::rig::Mishap;

const MOST_SUBMISSIONS: usize = 24;
const MOST_USERS: usize = 4;

/// The same thing for the baseline and for the candidate.
#[derive(Clone)]
struct Sides<T> {
    old: T,
    new: T,
}

/// A fresh copy of each side, crawled as a stranger and after the journeys' login.
struct Copies {
    sites: Sides<SiteCopy>,
    strangers: Sides<Visitor>,
    crawls: Vec<Crawl>,
    /// Only the candidate lets the user in, so the last crawl shows the baseline as a stranger sees it.
    is_login_mended: bool,
}

pub(super) async fn challenge(case: &Case<'_>) -> Result<(), Mishap> {
    let (scripts, logins) = (scripts(case), logins(case));
    let login = scripts.iter().find(|script| script.logs_in() && !script.story.expects_refusal(script.step));
    let copies = Copies::start(case, login).await?;
    // Reading comes before writing: after a submission the two sides may rightly differ.
    if !case.is_rest_of_patch {
        copies.read(case).await?;
    }
    copies.read_as_each(case, &logins).await;
    let forms = copies.write_all(case, login, scripts.iter().map(|script| (script, Care::Ordinary)).collect()).await?;
    Box::pin(effects::challenge(case, &scripts, &logins, login, &forms)).await
}

/// What became of the submissions that were played on one pair of copies.
enum Written {
    /// With the positions of those that an earlier one may have spoilt.
    All(Vec<UnusedForm>, Vec<usize>),
    /// This one locked the visitor out.
    Until(usize),
}

impl Copies {
    async fn start(case: &Case<'_>, login: Option<&Script<'_>>) -> Result<Self, Mishap> {
        let sites = SiteCopy::of_both(case).await?;
        let strangers = Sides { old: sites.old.stranger.clone(), new: sites.new.stranger.clone() };
        let (mut crawls, mut is_login_mended) = (vec![crawl::crawl(case, strangers.clone(), None).await], false);
        if let Some(login) = login {
            let (visitors, is_on_both) = log_in(login, &strangers).await;
            crawls.push(crawl::crawl(case, visitors, Some(login)).await);
            is_login_mended = !is_on_both;
        }
        Ok(Self { sites, strangers, crawls, is_login_mended })
    }

    fn instances(&self) -> Sides<&Instance> {
        Sides { old: &self.sites.old.instance, new: &self.sites.new.instance }
    }

    /// Those in which both sides had the same visitor.
    fn comparable_crawls(&self) -> &[Crawl] {
        &self.crawls[..if self.is_login_mended { 1 } else { self.crawls.len() }]
    }

    async fn read(&self, case: &Case<'_>) -> Result<(), Mishap> {
        let crawls = &self.crawls;
        self.comparable_crawls().iter().for_each(|crawl| pages::compare(case, crawl));
        everywhere::examine(case, crawls);
        pages::unknown_paths(case, &crawls[0]).await;
        exposure::own_files(case, &crawls[0]).await;
        if let [strangers, members] = &crawls[..] {
            exposure::members_pages(case, strangers, members).await;
        }
        for crawl in self.comparable_crawls() {
            exposure::other_peoples_items(case, crawl).await;
            content::compare(case, crawl).await;
            likeness::examine(case, crawl);
        }
        tour::compare(case, &self.instances(), &crawls[0]).await
    }

    /// What one user may see, another may not.
    async fn read_as_each(&self, case: &Case<'_>, logins: &[Script<'_>]) {
        for login in logins.iter().filter(|_| case.edit.touches_server() && (logins.len() > 1 || case.is_rest_of_patch))
        {
            let (visitors, true) = log_in(login, &self.strangers).await else { continue };
            let crawl = crawl::crawl(case, visitors, Some(login)).await;
            crawl.pages_and_twins().for_each(|(path, page)| pages::login_kept(case, &crawl, path, page));
            exposure::other_peoples_items(case, &crawl).await;
        }
    }

    /// Takes new copies wherever one probe has spoilt the next.
    async fn write_all(
        mut self,
        case: &Case<'_>,
        login: Option<&Script<'_>>,
        mut to_play: Vec<(&Script<'_>, Care)>,
    ) -> Result<Vec<UnusedForm>, Mishap> {
        let mut forms = None;
        loop {
            let written = Box::pin(self.write(case, &to_play, forms.is_none())).await?;
            self.stop(case).await?;
            match written {
                Written::Until(locking) => to_play[locking].1 = Care::HonestOnly,
                Written::All(found, spoilt) => {
                    forms.get_or_insert(found);
                    to_play = spoilt.into_iter().map(|position| to_play[position]).collect();
                }
            }
            if to_play.is_empty() {
                return Ok(forms.unwrap_or_default());
            }
            self = Self::start(case, login).await?;
        }
    }

    async fn write(&self, case: &Case<'_>, scripts: &[(&Script<'_>, Care)], is_first: bool) -> Result<Written, Mishap> {
        let Self { strangers, crawls, .. } = self;
        let (mut deposits, mut spoilt) = (Vec::new(), Vec::new());
        for (position, (script, care)) in scripts.iter().enumerate() {
            match Box::pin(replay::challenge(
                case,
                script,
                *care,
                &self.instances(),
                strangers,
                &crawls[crawls.len() - 1],
            ))
            .await
            {
                Ok(more) => deposits.extend(more),
                Err(Ended::NotTaken) if position > 0 => spoilt.push(position),
                Err(Ended::NotTaken) => replay::was_impossible(case, &script.name(), script.is_mended()),
                Err(Ended::LockedOut) => return Ok(Written::Until(position)),
                Err(Ended::Mishap(mishap)) => return Err(mishap),
            }
        }
        storage::stays_escaped(case, &crawls[crawls.len() - 1], &deposits).await;
        exposure::submitted_values(case, &crawls[0], &deposits).await;
        if !is_first || case.is_rest_of_patch {
            return Ok(Written::All(Vec::new(), spoilt));
        }
        let forms = unused_forms::compare(case, self.comparable_crawls()).await;
        logout::examine(case, strangers, crawls).await;
        revived::examine(case, crawls).await;
        Ok(Written::All(forms, spoilt))
    }

    async fn stop(self, case: &Case<'_>) -> Result<(), Mishap> {
        let Sides { old, new } = self.instances();
        // A probe that went unanswered because the engine had gone would look like one that found nothing.
        let health = tokio::try_join!(health(old, &self.strangers.old), health(new, &self.strangers.new))?;
        outlived(case, Sides { old: health.0, new: health.1 });
        Ok(())
    }
}

/// Also whether both sides let the user in.
async fn log_in(login: &Script<'_>, strangers: &Sides<Visitor>) -> (Sides<Visitor>, bool) {
    let ((old, is_in), new) =
        tokio::join!(login.enact_and_tell(strangers.old.clone()), login.enact(strangers.new.clone()));
    (Sides { old, new }, is_in || !login.is_mended())
}

/// One login for each user of the journeys.
fn logins<'a>(case: &'a Case<'a>) -> Vec<Script<'a>> {
    let first = |story| Script::of(story, *story.submissions(story.after).first()?);
    let mut logins: Vec<Script> = Vec::new();
    for login in case.stories.iter().filter_map(first).filter(Script::only_logs_in) {
        if !login.story.expects_refusal(login.step) && !logins.iter().any(|known| known.logs_into(login.story)) {
            logins.push(login);
        }
    }
    case.at_most(MOST_USERS, "users", logins)
}

async fn health(instance: &Instance, visitor: &Visitor) -> Result<Health, Mishap> {
    Ok(match instance.health().await? {
        Health::Running if visitor.has_given_up().await => {
            Health::Exited { reason: "the site stopped answering".to_owned() }
        }
        health => health,
    })
}

/// Once a side has crashed, the probes that follow compare nothing.
fn outlived(case: &Case, health: Sides<Health>) {
    let stopped = |side, reason| format!("While the {side} was probed, {reason}, so later probes show nothing.");
    match (health.old, health.new) {
        (Health::Running, Health::Running) => {}
        (Health::Running, Health::Exited { reason }) => case.findings.doubt(PAGES_KEPT, stopped("candidate", reason)),
        (Health::Exited { reason }, _) if case.edit.touches_server() => {
            case.findings.doubt(PAGES_KEPT, stopped("baseline", reason))
        }
        (Health::Exited { reason }, _) => case.rig.journal.warn(stopped("baseline", reason)),
    }
}

/// Each distinct submission of the journeys, the mended ones and logins first.
fn scripts<'a>(case: &'a Case<'a>) -> Vec<Script<'a>> {
    let mut scripts = Vec::new();
    for story in case.stories.iter().filter(|story| case.is_in_focus(story)) {
        for sent in story.submissions(story.after) {
            if sent.exchange.request.truncated {
                let name = format!("{} {}", sent.exchange.method, sent.exchange.path_only());
                replay::was_impossible(case, &name, story.owes_to_patch(sent.step));
            }
            scripts.extend(Script::of(story, sent));
        }
    }
    scripts.sort_by_key(|script| (!script.is_mended(), script.story.expects_refusal(script.step), !script.logs_in()));
    let mut seen = BTreeSet::new();
    scripts.retain(|Script { request, .. }| {
        let names: BTreeSet<String> = request.fields.iter().map(|(name, _)| name.clone()).collect();
        seen.insert((request.method.clone(), route(&request.path), names))
    });
    let mut scripts = case.at_most(MOST_SUBMISSIONS, "submissions", scripts);
    // One that logs out or deletes goes last.
    scripts.sort_by_key(|script| is_destructive(&script.request.path));
    scripts
}

/// The paths that the baseline's source spells out, those of the patched files first. They lead to routes that no page
/// links to.
fn paths_in_source(case: &Case) -> Vec<String> {
    let mut files: Vec<_> = case.baseline.version.sources.iter().filter(|file| is_own(&file.path)).collect();
    files.sort_by_key(|file| !case.edit.files.contains(&file.path));
    let spelled = files.iter().flat_map(|file| quoted_paths(&file.text));
    let served_root = match &case.rig.site.settings.site.serve {
        sitemend_core::settings::Serve::Static(folder) => Some(folder.as_str()),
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
