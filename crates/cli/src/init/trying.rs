//! Starts a copy by each plan in turn, and revises a plan by the cause of its failure.

use std::path::Path;

use sitemend_core::input::shorten;
use sitemend_core::settings::Image;
use sitemend_engine::{Error, Options, Start, Trouble, try_start};
use sitemend_sandbox::SandboxKind;

use super::plan::Plan;
use super::{Initialised, advice, plans, revise, write};

/// How far a copy got.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    NotTried,
    Installing,
    Starting,
    Running,
}

struct Failed {
    plan: Plan,
    stage: Stage,
    why: String,
}

/// Keeps the first plan by which a copy starts, or else the one that got furthest. A plan that fails is revised by its cause.
pub async fn init_by_starting(
    site: &Path,
    options: &Options,
    progress: &(dyn Fn(&str) + Send + Sync),
) -> Result<Initialised, Error> {
    let (survey, mut plans) = plans(site)?;
    // The local sandbox builds no image, so what a Dockerfile installs would be missing.
    let needs_docker = |plan: &Plan| matches!(plan.image, Some(Image::Dockerfile(_)));
    if options.sandbox == SandboxKind::Local && !plans.iter().all(needs_docker) {
        plans.retain(|plan| !needs_docker(plan));
    }
    let mut tried: Vec<Failed> = Vec::new();
    // Each plan as it was first, and as it was when its packages last brought it further.
    let mut installs: Vec<(Plan, Plan)> = Vec::new();
    for first in plans {
        let learnt = installs.iter().rfind(|(own, _)| installs_alike(own, &first));
        let mut plan = learnt.map_or(first.clone(), |(_, last)| first.with_install_of(last));
        for revisions in 0..=revise::MOST_REVISIONS {
            let fails_alike = |earlier: &Failed| {
                earlier.plan.settings() == plan.settings()
                    || (earlier.stage == Stage::Installing && installs_alike(&earlier.plan, &plan))
            };
            if tried.iter().any(fails_alike) {
                break;
            }
            progress(&match tried.last().filter(|_| revisions > 0) {
                Some(last) => format!("trying other settings, since {}", shorten(&last.why, 300)),
                None => format!("starting a copy as {}", plan.kind),
            });
            let (stage, trouble) = match try_start(site, &plan.settings(), &plan.pages(), options, progress).await? {
                Start::NotTried(why) => (Stage::NotTried, Trouble { why, log: String::new() }),
                Start::Failed(trouble) if trouble.is_of_install() => (Stage::Installing, trouble),
                Start::Failed(trouble) => (Stage::Starting, trouble),
                Start::NoPage(trouble) => (Stage::Running, trouble),
                Start::Opens { page, idle_check } => {
                    if let Some(Failed { plan: own, why, .. }) = tried.first().filter(|own| own.plan.kind != plan.kind)
                    {
                        plan.note(format!("an earlier try, as {}, was given up: {why}", own.kind));
                    }
                    return Ok(Initialised { started: Some(true), ..write(site, opened(plan, page, idle_check))? });
                }
            };
            let before = tried.last().filter(|last| revisions > 0 && last.why == trouble.why).map(|last| &last.plan);
            let is_news = before.is_none();
            // Other packages that changed nothing are taken back.
            let base = before.filter(|own| own.install != plan.install).unwrap_or(&plan);
            let is_untried = |next: &Plan| {
                tried.iter().map(|own| &own.plan).chain([&plan]).all(|own| own.settings() != next.settings())
            };
            let next = revise::revised(&survey, base, &trouble).find(is_untried).filter(|_| stage > Stage::NotTried);
            installs.extend((stage > Stage::Installing && is_news).then(|| (first.clone(), plan.clone())));
            tried.push(Failed { plan, stage, why: trouble.why });
            let Some(next) = next else { break };
            plan = next;
        }
    }
    let Failed { plan, stage, why } = furthest(tried);
    let started = (stage > Stage::NotTried).then_some(false);
    let help = started.map(|_| advice::edit_for(&why).to_owned());
    Ok(Initialised { started, problem: Some(why), help, ..write(site, plan)? })
}

fn installs_alike(one: &Plan, other: &Plan) -> bool {
    (&one.image, &one.install) == (&other.image, &other.install)
}

/// Of the likeliest way that got furthest, without the last revisions if they changed nothing about the cause.
fn furthest(mut tried: Vec<Failed>) -> Failed {
    let stage = tried.iter().map(|own| own.stage).max();
    tried.retain(|own| Some(own.stage) == stage);
    let why = tried.iter().rfind(|own| own.plan.serve == tried[0].plan.serve).map(|own| own.why.clone());
    tried.into_iter().find(|own| Some(&own.why) == why.as_ref()).expect("the first plan is tried")
}

fn opened(plan: Plan, page: String, idle_check: Option<String>) -> Plan {
    let mut plan = Plan { title: plan.title.filter(|_| page == plan.home), home: page, ..plan };
    if let Some((why, tests)) = idle_check.and_then(|why| Some((why, plan.tests.take()?))) {
        plan.note(format!("`{}` is not among the checks, because it fails already: {why}", tests.command.join(" ")));
    }
    plan
}
