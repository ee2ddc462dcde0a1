//! `sitemend init`: looks a site over, tries the ways in which it may start, and writes its settings and a first journey.

mod advice;
mod compiled;
mod compose;
mod declared;
mod dockerfile;
mod generators;
mod node;
mod packages;
mod php;
mod plan;
mod python;
mod revise;
mod routes;
mod ruby;
mod static_site;
mod suite;
mod survey;
mod variables;
mod wordpress;

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;
use sitemend_core::input::{InputError, shorten};
use sitemend_core::settings::{self, Image, SETTINGS_FILE, Serve};
use sitemend_engine::{Error, Options, Start, Trouble, try_start};
use sitemend_sandbox::SandboxKind;

pub use self::plan::Kind;
use self::plan::Plan;
use self::survey::Survey;

const JOURNEYS: &str = "acceptance";
const FIRST_JOURNEY: &str = "acceptance/home.yaml";

/// What `init` prints.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Initialised {
    pub kind: Kind,
    /// What was written, relative to the site.
    pub files: Vec<String>,
    /// These stay out of every copy and prompt.
    pub secret_files: Vec<String>,
    pub notes: Vec<String>,
    /// Whether a copy started and opened its first page. Null if that was not tried.
    pub started: Option<bool>,
    /// Why it did not, or could not be tried.
    pub problem: Option<String>,
    /// The edit that is likely to mend that.
    pub help: Option<String>,
}

/// Reads the site, and does not run it.
pub fn init(site: &Path) -> Result<Initialised, InputError> {
    write(site, plans(site)?.1.swap_remove(0))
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
    // Each with how far it got, and why no further.
    let mut tried: Vec<(Plan, u8, String)> = Vec::new();
    let mut installs: Vec<(Plan, Plan)> = Vec::new();
    for first in plans {
        // What an earlier way learnt about the packages holds for this one too.
        let is_alike = |(own, _): &&(Plan, Plan)| (&own.image, &own.install) == (&first.image, &first.install);
        let mut plan = installs.iter().rfind(is_alike).map_or(first.clone(), |(_, last)| first.with_install_of(last));
        progress(&format!("starting a copy as {}", plan.kind));
        for revisions in 0.. {
            let fails_alike = |(earlier, stage, _): &(Plan, u8, String)| {
                earlier.settings() == plan.settings()
                    || (*stage == 1 && (&earlier.image, &earlier.install) == (&plan.image, &plan.install))
            };
            if tried.iter().any(fails_alike) {
                break;
            }
            let (stage, trouble) = match try_start(site, &plan.settings(), &plan.pages(), options, progress).await? {
                Start::NotTried(why) => (0, Trouble { why, log: String::new() }),
                Start::Failed(trouble) => (if trouble.is_of_install() { 1 } else { 2 }, trouble),
                Start::NoPage(trouble) => (3, trouble),
                Start::Opens { page, idle_check } => {
                    let given_up = tried.first().filter(|(own, ..)| own.kind != plan.kind);
                    let note =
                        given_up.map(|(own, _, why)| format!("an earlier try, as {}, was given up: {why}", own.kind));
                    plan.notes.extend(note);
                    return Ok(Initialised { started: Some(true), ..write(site, opened(plan, page, idle_check))? });
                }
            };
            let may_help = stage > 0 && revisions < revise::MOST_REVISIONS;
            let next = may_help.then(|| revise::revised(&survey, &plan, &trouble)).flatten();
            let is_news = revisions == 0 || tried.last().is_none_or(|(.., why)| *why != trouble.why);
            installs.extend((stage > 1 && is_news).then(|| (first.clone(), plan.clone())));
            tried.push((plan, stage, trouble.why.clone()));
            let Some(next) = next else { break };
            progress(&format!("trying other settings, since {}", shorten(trouble.cause(), 200)));
            plan = next;
        }
    }
    // A revision that changed nothing about the cause is not worth keeping.
    let furthest = tried.iter().map(|(_, stage, _)| *stage).max();
    tried.retain(|(_, stage, _)| Some(*stage) == furthest);
    let of_the_first_way = tried.iter().rfind(|(plan, ..)| plan.serve == tried[0].0.serve).map(|own| own.2.clone());
    let best = tried.into_iter().find(|(.., why)| Some(why) == of_the_first_way.as_ref());
    let (plan, stage, why) = best.expect("the first is tried");
    let help = (stage > 0).then(|| advice::edit_for(&why).to_owned());
    Ok(Initialised { started: (stage > 0).then_some(false), problem: Some(why), help, ..write(site, plan)? })
}

fn opened(plan: Plan, page: String, idle_check: Option<String>) -> Plan {
    let mut plan = Plan { title: plan.title.filter(|_| page == plan.home), home: page, ..plan };
    if let Some((why, tests)) = idle_check.and_then(|why| Some((why, plan.tests.take()?))) {
        plan.note(format!("`{}` is not among the checks, because it fails already: {why}", tests.command.join(" ")));
    }
    plan
}

/// Never empty. What the project declares comes before what its framework usually does.
fn plans(site: &Path) -> Result<(Survey, Vec<Plan>), InputError> {
    if !site.is_dir() {
        return Err(InputError::new(format!("{} is not a folder", site.display())));
    }
    if site.join(SETTINGS_FILE).symlink_metadata().is_ok() {
        let message = format!("{} already exists", site.join(SETTINGS_FILE).display());
        return Err(InputError::new(message).help("edit it, or move it away to start afresh"));
    }
    has_journeys(site)?;
    let survey = Survey::of(site)?;
    let app = recognise(&survey);
    let declared = app.as_ref().and_then(|app| declared::apply(&survey, app));
    let flask = app.as_ref().filter(|app| app.kind == Kind::Flask);
    let by_script = flask.and_then(|app| python::by_its_script(&survey, app));
    let likeliest = declared.clone().or_else(|| app.clone());
    let (in_compose, unread) = match compose::apply(&survey, likeliest.as_ref()) {
        Ok(plans) => (plans, None),
        Err(error) => (Vec::new(), Some(format!("the Compose file is not used: {error}"))),
    };
    let in_dockerfile = dockerfile::apply(&survey, "Dockerfile", likeliest);
    let pages = app.is_none().then(|| static_site::static_site(&survey)).flatten();
    let in_dockerfile = in_dockerfile.filter(|plan| by_script.is_none() || plan.kind == Kind::Dockerfile);

    let (mut plans, mut refusal): (Vec<Plan>, Option<InputError>) = (Vec::new(), None);
    for plan in in_compose.into_iter().chain([in_dockerfile, declared, by_script, app, pages].into_iter().flatten()) {
        let with_examples =
            variables::with_examples(&survey, &plan).filter(|_| matches!(plan.serve, Serve::Command(_)));
        for mut plan in with_examples.into_iter().chain([plan]) {
            complete(&survey, &mut plan);
            plan.notes.extend(unread.clone());
            plan.notes.extend(refusal.iter().map(|error| format!("a likelier way to start was not tried: {error}")));
            match settings::parse(SETTINGS_FILE, &plan.settings(), "site") {
                Ok(_) if plans.iter().any(|earlier| earlier.settings() == plan.settings()) => {}
                Ok(_) => plans.push(plan),
                Err(error) => refusal = refusal.or(Some(error)),
            }
        }
    }
    if plans.is_empty() {
        create(&site.join(SETTINGS_FILE), advice::SKELETON)?;
        let help = format!("{SETTINGS_FILE} now holds a commented outline; give it `command` and `image`, or `static`");
        let what = match refusal {
            Some(error) => format!("the settings that this site's files lead to are not valid: {error}"),
            None => "this does not look like a site that sitemend knows how to start".to_owned(),
        };
        return Err(InputError::new(what).help(help));
    }
    Ok((survey, plans))
}

/// An app comes before the generator of its documentation, and a bundler may only build an app's assets.
fn recognise(survey: &Survey) -> Option<Plan> {
    let kinds = [
        wordpress::theme,
        python::django,
        python::fastapi,
        python::flask,
        ruby::ruby,
        compiled::spring,
        generators::hugo,
        compiled::go,
        |survey: &Survey| node::node(survey).filter(|plan| plan.kind != Kind::Static),
        php::php,
        generators::jekyll,
        node::node,
        python::plain,
        generators::mkdocs,
    ];
    kinds.into_iter().find_map(|recognise| recognise(survey))
}

fn complete(survey: &Survey, plan: &mut Plan) {
    plan.exclude.extend(survey.virtual_environments());
    static_site::find_host(survey, plan);
    suite::find(survey, plan);
    variables::set_keys(survey, plan);
    prefer_stand_in_image(plan);
}

/// Never overwrites a file.
fn write(site: &Path, mut plan: Plan) -> Result<Initialised, InputError> {
    let secret_files = sitemend_sandbox::find_secret_files(site);
    if secret_files.iter().any(|path| path == ".env") {
        plan.note("the copy has no .env; if the site needs its variables, pass --env-file .env");
    }
    if plan.tests.is_some() {
        plan.note("your tests run too, as the check \"unit tests\"; add any packages that they need to `install`, or delete it");
    }
    let mut files = vec![(SETTINGS_FILE, plan.settings())];
    if has_journeys(site)? {
        plan.note(format!("{JOURNEYS}/ already holds journeys, so none was added"));
    } else if plan.suite.is_none() {
        files.push((FIRST_JOURNEY, plan.journey()));
    }
    // The settings go last, so that a failure leaves nothing in the way of another try.
    files.iter().rev().try_for_each(|(path, text)| create(&site.join(path), text))?;
    let files = files.into_iter().map(|(path, _)| path.to_owned()).collect();
    Ok(Initialised {
        kind: plan.kind,
        files,
        secret_files,
        notes: plan.notes,
        started: None,
        problem: None,
        help: None,
    })
}

/// Set-up leaves only the stand-in on a machine that cannot pull.
fn prefer_stand_in_image(plan: &mut Plan) {
    let Some(Image::Named(image)) = plan.image.clone() else { return };
    let only_stand_in = async {
        image.starts_with("python:")
            && !sitemend_sandbox::has_image(&image).await
            && !sitemend_sandbox::has_image(python::IMAGE).await
            && sitemend_sandbox::has_image(python::STAND_IN_IMAGE).await
    };
    // On a thread of its own, since the caller may be inside a runtime.
    let ask = || Some(tokio::runtime::Builder::new_current_thread().enable_all().build().ok()?.block_on(only_stand_in));
    if std::thread::scope(|threads| threads.spawn(ask).join().ok().flatten()) == Some(true) {
        plan.image = Some(Image::Named(python::STAND_IN_IMAGE.to_owned()));
        plan.note(format!("this machine has only the stand-in image; elsewhere, {image} will do"));
    }
}

fn has_journeys(site: &Path) -> Result<bool, InputError> {
    let folder = site.join(JOURNEYS);
    match folder.symlink_metadata() {
        Err(_) => Ok(false),
        Ok(metadata) if metadata.is_dir() => {
            let files = sitemend_sandbox::find_site_files(&folder).unwrap_or_default();
            Ok(files.iter().any(|path| path.ends_with(".yaml") || path.ends_with(".yml")))
        }
        Ok(_) => Err(InputError::new(format!("{} is a file or a link", folder.display()))
            .help("journeys go in a folder of that name")),
    }
}

fn create(path: &Path, text: &str) -> Result<(), InputError> {
    let write = || {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        File::create_new(path)?.write_all(text.as_bytes())
    };
    write().map_err(|error| InputError::new(format!("cannot write {}: {error}", path.display())))
}
