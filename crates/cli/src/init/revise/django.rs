//! Revisions for a Django site whose settings were written for its production server.

use sitemend_engine::Trouble;

use crate::init::plan::{Kind, Plan, command};
use crate::init::survey::{Survey, capture, pattern};

const MODULE: &str = "sitemend_settings";
const VARIABLE: &str = "DJANGO_SETTINGS_MODULE";

/// The `manage.py` that starts it.
pub fn manage(plan: &Plan) -> Option<String> {
    plan.start()?.iter().find(|word| word.ends_with("manage.py") && plan.kind == Kind::Django).cloned()
}

/// Each copy writes a module that imports the site's settings, and changes what it cannot have.
pub fn with_own_settings(survey: &Survey, mut plan: Plan, trouble: &Trouble) -> Option<Plan> {
    let overrides = [
        (
            pattern!(r"(?i)psycopg|mysql|connection (?:to server|refused)|DATABASES|translate host name"),
            "DATABASES = {'default': {'ENGINE': 'django.db.backends.sqlite3', 'NAME': 'sitemend.sqlite3'}}",
            "a copy has no database server, so it uses SQLite; to use your own kind, add it under [[services]]",
        ),
        (
            pattern!(r"ALLOWED_HOSTS|answers 400"),
            "ALLOWED_HOSTS = ['*']",
            "a copy has an address of its own, so it allows any host",
        ),
        (
            pattern!(r"redirects in a loop"),
            "SECURE_SSL_REDIRECT = False",
            "a copy is served without TLS, so it does not redirect to HTTPS",
        ),
    ];
    let manage = manage(&plan).filter(|_| !trouble.is_of_install())?;
    let (_, line, note) = overrides.into_iter().find(|(sign, ..)| sign.is_match(trouble.cause()))?;
    if plan.env.get(VARIABLE).is_none_or(|module| module != MODULE) {
        let named = capture(pattern!(r#"DJANGO_SETTINGS_MODULE["'], *["']([\w.]+)"#), &survey.text(&manage));
        let own = plan.env.get(VARIABLE).cloned().or(named)?;
        let file = format!("{}{MODULE}.py", manage.strip_suffix("manage.py")?);
        let write = r#"printf '%s\n' "$@" > "$0""#;
        plan.setup.insert(0, command(["sh", "-c", write, &file, &format!("from {own} import *")]));
        plan.set(VARIABLE, MODULE);
    }
    let lines = plan.setup.iter_mut().find(|step| step.iter().any(|word| word.contains(MODULE)))?;
    lines.iter().all(|own| own != line).then_some(())?;
    lines.push(line.to_owned());
    plan.notes.retain(|own| !(own.contains("[[services]]") && note.contains("[[services]]")));
    plan.note(note);
    Some(plan)
}

pub fn with_static_files(_: &Survey, mut plan: Plan, trouble: &Trouble) -> Option<Plan> {
    let manage = manage(&plan).filter(|_| trouble.why.contains("staticfiles manifest"))?;
    plan.add_setup(command(["python3", &manage, "collectstatic", "--noinput"])).then_some(plan)
}
