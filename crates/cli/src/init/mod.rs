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
mod trying;
mod variables;
mod wordpress;

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;
use sitemend_core::input::InputError;
use sitemend_core::settings::{self, Image, SETTINGS_FILE, Serve};

pub use self::plan::Kind;
use self::plan::Plan;
use self::survey::Survey;
pub use self::trying::init_by_starting;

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
