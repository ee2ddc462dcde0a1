//! Revisions for a site whose author made its tables by hand.

use sitemend_core::manifest::file_name;
use sitemend_core::settings::Command;
use sitemend_engine::Trouble;

use super::django::manage;
use crate::init::plan::{Kind, Plan, command};
use crate::init::python::app_sources;
use crate::init::survey::{Survey, capture, pattern};

/// Adds the next command that may make them.
pub fn with_tables(survey: &Survey, mut plan: Plan, trouble: &Trouble) -> Option<Plan> {
    let lacks_one =
        pattern!(r"(?i)no such (?:table|column)|relation \S+ does not exist|no migrations|cannot be resolved");
    lacks_one.is_match(&trouble.why).then_some(())?;
    if let Some(manage) = manage(&plan) {
        let has_models = |path: &&str| path.ends_with("/models.py") || path.ends_with("/models/__init__.py");
        let apps = app_sources(survey).filter(has_models).filter_map(|path| Some(path.rsplit_once("/models")?.0));
        let settings: String =
            app_sources(survey).filter(|path| path.contains("settings")).map(|path| survey.text(path)).collect();
        let apps = apps.map(file_name).filter(|app| settings.contains(app));
        let make = command(["python3", &manage, "makemigrations", "--noinput"].into_iter().chain(apps));
        let at = plan.setup.iter().position(|step| step.contains(&"migrate".to_owned()))?;
        (!plan.setup.contains(&make)).then(|| plan.setup.insert(at, make))?;
        return Some(plan);
    }
    let next = ways(survey, &plan).into_iter().find(|way| !plan.setup.contains(way))?;
    plan.add_setup(next).then_some(plan)
}

fn ways(survey: &Survey, plan: &Plan) -> Vec<Command> {
    let mut ways = Vec::new();
    if plan.kind == Kind::Flask && app_sources(survey).any(|path| survey.text(path).contains("flask_sqlalchemy")) {
        // Before version 3, the extension is one step away from its database.
        let create = "db = app.extensions['sqlalchemy']; getattr(db, 'db', db).create_all()";
        ways.push(command(["sh", "-c", &format!("echo \"{create}\" | python3 -m flask shell")]));
    }
    let (creates, serves) =
        (pattern!(r"(?i)create table|create_all\(|executescript\("), pattern!(r"\.run\(|<html|\.route\("));
    let is_a_script = |path: &&str| {
        let code = survey.text(path);
        creates.is_match(&code)
            && !serves.is_match(&code)
            && !path.contains("migrations/")
            && !path.contains("versions/")
    };
    let (ending, program) = if plan.kind == Kind::Php { (".php", "php") } else { (".py", "python3") };
    ways.extend(survey.sources(ending).into_iter().filter(is_a_script).take(2).map(|path| command([program, path])));
    let opens = pattern!(r#"["'](?:sqlite:/{0,3})?([\w./-]+\.(?:db|sqlite3?))["']"#);
    let database = app_sources(survey).find_map(|path| capture(opens, &survey.text(path)));
    let schema = survey.sources(".sql").into_iter().find(|path| creates.is_match(&survey.text(path)));
    let load = "import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(open(sys.argv[2]).read())";
    ways.extend(database.zip(schema).map(|(database, schema)| command(["python3", "-c", load, &database, schema])));
    ways
}

/// Migrations that start from tables which were made by hand fail on an empty database, and the site may make them itself.
pub fn without_migrations(_: &Survey, mut plan: Plan, trouble: &Trouble) -> Option<Plan> {
    let has_failed = |step: &Command| {
        step.contains(&"upgrade".to_owned())
            && trouble.why.starts_with(&format!("the setup command `{}`", step.join(" ")))
    };
    let step = plan.setup.remove(plan.setup.iter().position(has_failed)?);
    plan.note(format!("`{}` is not in `setup`, because it failed", step.join(" ")));
    Some(plan)
}
