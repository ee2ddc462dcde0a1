//! `sitemend init`: looks a site over, and writes its settings and a first journey.

mod dockerfile;
mod node;
mod php;
mod plan;
mod python;
mod routes;
mod static_site;
mod suite;
mod survey;

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;
use sitemend_core::input::InputError;
use sitemend_core::settings::{self, Image, SETTINGS_FILE};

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
}

/// Reads the site, never runs it, and never overwrites a file.
pub fn init(site: &Path) -> Result<Initialised, InputError> {
    if !site.is_dir() {
        return Err(InputError::new(format!("{} is not a folder", site.display())));
    }
    if site.join(SETTINGS_FILE).symlink_metadata().is_ok() {
        let message = format!("{} already exists", site.join(SETTINGS_FILE).display());
        return Err(InputError::new(message).help("edit it, or move it away to start afresh"));
    }
    let survey = Survey::of(site)?;
    let mut plan = recognise(&survey)?;
    plan.exclude.extend(survey.virtual_environments());
    suite::find(&survey, &mut plan);
    prefer_stand_in_image(&mut plan);
    let secret_files = sitemend_sandbox::find_secret_files(site);
    if secret_files.iter().any(|path| path == ".env") {
        plan.note("the copy has no .env; if the site needs its variables, pass --env-file .env");
    }
    if plan.tests.is_some() {
        plan.note("your tests run too, as the check \"unit tests\"; add any packages that they need to `install`, or delete it");
    }
    let settings = plan.settings();
    settings::parse(SETTINGS_FILE, &settings, "site")?;

    let mut files = vec![(SETTINGS_FILE, settings)];
    if has_journeys(site)? {
        plan.note(format!("{JOURNEYS}/ already holds journeys, so none was added"));
    } else if plan.suite.is_none() {
        files.push((FIRST_JOURNEY, plan.journey()));
    }
    // The settings go last, so that a failure leaves nothing in the way of another try.
    files.iter().rev().try_for_each(|(path, text)| create(&site.join(path), text))?;
    let files = files.into_iter().map(|(path, _)| path.to_owned()).collect();
    Ok(Initialised { kind: plan.kind, files, secret_files, notes: plan.notes })
}

fn recognise(survey: &Survey) -> Result<Plan, InputError> {
    let app = [python::django, python::fastapi, python::flask, node::express, php::php, python::plain];
    let app = app.into_iter().find_map(|recognise| recognise(survey));
    dockerfile::apply(survey, app).or_else(|| static_site::static_site(survey)).ok_or_else(|| {
        InputError::new("this does not look like a static, Flask, Django, FastAPI, Express, PHP or Dockerfile site").help(format!(
            "write {SETTINGS_FILE} yourself: under [site], give `image` and a `command` that listens on $HOST and $PORT"
        ))
    })
}

/// Set-up leaves only the stand-in on a machine that cannot pull.
fn prefer_stand_in_image(plan: &mut Plan) {
    if plan.image != Some(Image::Named(python::IMAGE.to_owned())) {
        return;
    }
    let only_stand_in = async {
        !sitemend_sandbox::has_image(python::IMAGE).await && sitemend_sandbox::has_image(python::STAND_IN_IMAGE).await
    };
    // On a thread of its own, since the caller may be inside a runtime.
    let ask = || Some(tokio::runtime::Builder::new_current_thread().enable_all().build().ok()?.block_on(only_stand_in));
    if std::thread::scope(|threads| threads.spawn(ask).join().ok().flatten()) == Some(true) {
        plan.image = Some(Image::Named(python::STAND_IN_IMAGE.to_owned()));
        plan.note(format!("this machine has only the stand-in image; elsewhere, {} will do", python::IMAGE));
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
