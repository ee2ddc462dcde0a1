//! Challenges that send their own requests to a fresh copy of each side, and compare the answers.

mod content;
mod crawl;
mod duel;
mod effect;
mod escaping;
mod everywhere;
mod exposure;
mod forms;
mod gist;
mod handler;
mod headers;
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

use sitemend_sandbox::{Gateway, Health, Instance};

use self::crawl::Crawl;
use self::reenact::Script;
use self::replay::{Care, LockedOut};
use self::visitor::Visitor;
use super::Case;
use super::code::is_own;
use super::rules::PAGES_KEPT;
use super::words::{is_destructive, quoted_paths, route};
use crate::rig::Mishap;

const MOST_SUBMISSIONS: usize = 12;

/// The same thing for the baseline and for the candidate.
#[derive(Clone)]
struct Sides<T> {
    old: T,
    new: T,
}

/// A fresh copy of each side, crawled as a stranger and after the journeys' login.
struct Copies {
    instances: Sides<Instance>,
    _gateways: Sides<Gateway>,
    strangers: Sides<Visitor>,
    crawls: Vec<Crawl>,
}

pub(super) async fn challenge(case: &Case<'_>) -> Result<(), Mishap> {
    let scripts = scripts(case);
    let mut copies = Copies::start(case, &scripts).await?;
    // Reading comes before writing: after a submission the two sides may rightly differ.
    copies.read(case).await?;
    let mut to_play: Vec<_> = scripts.iter().map(|script| (script, Care::Ordinary)).collect();
    while let Some(locking) = copies.write(case, &to_play).await? {
        to_play[locking].1 = Care::HonestOnly;
        copies.stop(case).await?;
        copies = Copies::start(case, &scripts).await?;
    }
    copies.stop(case).await
}

impl Copies {
    async fn start(case: &Case<'_>, scripts: &[Script<'_>]) -> Result<Self, Mishap> {
        let start = |subject: crate::trial::Subject<'_>| {
            let snapshot = subject.snapshot.clone();
            async move { case.rig.start(&snapshot).await }
        };
        let (old, new) = tokio::try_join!(start(case.baseline_subject()), start(case.candidate_subject()))?;
        let gateways = Sides { old: old.gateway().await?, new: new.gateway().await? };
        let client = visitor::client()?;
        let stranger = |gateway: &Gateway| Visitor::new(&client, gateway.url()).one_at_a_time();
        let strangers = Sides { old: stranger(&gateways.old), new: stranger(&gateways.new) };
        let mut crawls = vec![crawl::crawl(case, strangers.clone()).await];
        if let Some(login) = scripts.iter().find(|script| script.logs_in()) {
            crawls.push(crawl::crawl(case, login.enact_on_both(strangers.clone()).await).await);
        }
        Ok(Self { instances: Sides { old, new }, _gateways: gateways, strangers, crawls })
    }

    async fn read(&self, case: &Case<'_>) -> Result<(), Mishap> {
        let Self { instances, crawls, .. } = self;
        crawls.iter().for_each(|crawl| pages::compare(case, crawl));
        everywhere::examine(case, crawls);
        pages::unknown_paths(case, &crawls[0]).await;
        exposure::own_files(case, &crawls[0]).await;
        if let [strangers, members] = &crawls[..] {
            exposure::members_pages(case, strangers, members).await;
        }
        for crawl in crawls {
            exposure::other_peoples_items(case, crawl).await;
            content::compare(case, crawl).await;
            likeness::examine(case, crawl);
        }
        tour::compare(case, instances, &crawls[0]).await
    }

    /// Ends early, with the script's position, if playing one locks the visitor out.
    async fn write(&self, case: &Case<'_>, scripts: &[(&Script<'_>, Care)]) -> Result<Option<usize>, Mishap> {
        let Self { instances, strangers, crawls, .. } = self;
        let mut deposits = Vec::new();
        for (position, (script, care)) in scripts.iter().enumerate() {
            match Box::pin(replay::challenge(case, script, *care, strangers, &crawls[crawls.len() - 1])).await {
                Ok(more) => deposits.extend(more),
                Err(LockedOut) => return Ok(Some(position)),
            }
        }
        storage::compare(case, instances, crawls, &deposits).await?;
        exposure::submitted_values(case, &crawls[0], &deposits).await;
        unused_forms::compare(case, crawls).await;
        logout::examine(case, strangers, crawls).await;
        revived::examine(case, crawls).await;
        Ok(None)
    }

    async fn stop(self, case: &Case<'_>) -> Result<(), Mishap> {
        let Sides { old, new } = self.instances;
        // A probe that went unanswered because the engine had gone would look like one that found nothing.
        let health = tokio::try_join!(health(&old, &self.strangers.old), health(&new, &self.strangers.new))?;
        outlived(case, Sides { old: health.0, new: health.1 });
        [old, new].into_iter().for_each(Instance::stop);
        Ok(())
    }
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
    for story in &case.stories {
        for sent in story.submissions(story.after) {
            if sent.exchange.request.truncated {
                let name = format!("{} {}", sent.exchange.method, sent.exchange.path_only());
                replay::was_impossible(case, &name, story.owes_to_patch(sent.step));
            }
            scripts.extend(Script::of(story, sent));
        }
    }
    scripts.sort_by_key(|script| (!script.is_mended(), !script.logs_in()));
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
