//! Harmless values for the site's variables: those of `.env.example`, and made-up ones.

use std::collections::BTreeMap;

use sitemend_engine::Trouble;

use super::plan::Plan;
use super::python::app_sources;
use super::survey::{Survey, pattern};

/// 32 bytes, since some frameworks want a key of just that length.
pub const PLACEHOLDER: &str = "sitemend-placeholder-for-testing";

const SESSION_KEY: &str = "SECRET_KEY";
const FILES: [&str; 6] = [".env.example", ".env.sample", ".env.template", ".env.dist", ".env-example", "env.example"];

/// The file and its variables, with no key of the user's and no address of another machine.
pub fn examples(survey: &Survey) -> Option<(&'static str, BTreeMap<String, String>)> {
    let file = FILES.into_iter().find(|file| survey.has_on_disk(file))?;
    // A parser of .env files would fill `$NAME` in from the user's own environment.
    let line = pattern!(r#"(?m)^[ \t]*(?:export +)?([A-Za-z_]\w*)[ \t]*=[ \t]*(?:"([^"\n]*)"|'([^'\n]*)'|(\S*))"#);
    let text = survey.text(file);
    let variables = line.captures_iter(&text).filter_map(|found| {
        let (name, value) = (&found[1], (2..=4).find_map(|group| found.get(group))?.as_str());
        let is_a_key = pattern!(r"SECRET|TOKEN|_KEY$").is_match(name) && value.parse::<u16>().is_err();
        let value = if is_a_key { PLACEHOLDER } else { value };
        let is_usable = !value.is_empty() && !value.contains("${") && !value.starts_with(['#', '<']);
        (is_usable && !is_sitemends(name) && !names_another_machine(name, value))
            .then(|| (name.to_owned(), value.to_owned()))
    });
    Some((file, variables.collect()))
}

pub fn is_sitemends(name: &str) -> bool {
    matches!(name, "HOST" | "PORT")
}

fn names_another_machine(name: &str, value: &str) -> bool {
    let in_address = url::Url::parse(value).ok().and_then(|url| url.host_str().map(str::to_owned));
    let host = in_address.or_else(|| pattern!(r"(?:HOST|SERVER)$").is_match(name).then(|| value.to_owned()));
    host.is_some_and(|host| host.contains('.') && !["127.0.0.1", "0.0.0.0"].contains(&host.as_str()))
}

pub fn with_examples(survey: &Survey, plan: &Plan) -> Option<Plan> {
    let (file, mut env) = examples(survey).filter(|(_, env)| !env.is_empty())?;
    env.extend(plan.env.clone());
    let mut plan = Plan { env, ..plan.clone() };
    plan.note(format!("`env` has the defaults of {file}, with a placeholder for each key"));
    Some(plan)
}

/// The variables that the site's Python reads with no default of its own.
fn required(survey: &Survey) -> BTreeMap<String, bool> {
    let read = pattern!(
        r#"(int\(\s*)?\b(?:os\.)?(?:environ\[|(?:environ\.get|getenv|config|env(?:\.\w+)?)\()\s*["']([A-Z][A-Z0-9_]+)["']\s*(?:[)\]]|,\s*cast=(\w+)\))(\s*(?:or\b|=[^=]))?"#
    );
    let mut names = BTreeMap::new();
    for text in app_sources(survey).map(|path| survey.text(path)) {
        let reads = read.captures_iter(&text).filter(|found| found.get(4).is_none());
        let is_a_number =
            |found: &regex::Captures| found.get(1).is_some() || found.get(3).is_some_and(|own| own.as_str() == "int");
        names.extend(reads.map(|found| (found[2].to_owned(), is_a_number(&found))));
        // Pydantic reads each field of such a class.
        let classes = pattern!(r"(?m)^class \w+\(BaseSettings\):\n((?:[ \t].*\n|\n)*)").captures_iter(&text);
        let fields = classes
            .flat_map(|class| pattern!(r"(?m)^[ \t]+(\w+): *(\w+) *(=.*)?$").captures_iter(class.extract::<1>().1[0]));
        let fields = fields.filter(|field| field.get(3).is_none() || field[1].to_uppercase().ends_with(SESSION_KEY));
        names.extend(fields.map(|field| (field[1].to_uppercase(), &field[2] == "int")));
    }
    names.retain(|name, _| !is_sitemends(name));
    names
}

/// A site with no key for its sessions opens its first page, and fails at its first form.
pub fn set_keys(survey: &Survey, plan: &mut Plan) {
    if plan.start().is_none() {
        return;
    }
    for name in required(survey).into_keys().filter(|name| name.ends_with(SESSION_KEY)) {
        plan.env.entry(name).or_insert(PLACEHOLDER.to_owned());
    }
}

/// Gives each variable that the site needs a value that its name suggests. A missing one may cause any error.
pub fn with_required(survey: &Survey, mut plan: Plan, trouble: &Trouble) -> Option<Plan> {
    let mut names = required(survey);
    names.retain(|name, _| !plan.env.contains_key(name));
    (!trouble.is_of_install() && !names.is_empty()).then_some(())?;
    let is_asynchronous = app_sources(survey).any(|path| survey.text(path).contains("create_async_engine"));
    let database = if is_asynchronous { "sqlite+aiosqlite:///sitemend.db" } else { "sqlite:///sitemend.db" };
    let values = [
        (pattern!(r"(?:DATABASE|DB)_UR[LI]$"), database),
        (pattern!(r"(?:MAIL|SMTP).*PORT$"), "1025"),
        (pattern!(r"(?:MAIL|SMTP).*(?:HOST|SERVER)$|_HOST$"), "localhost"),
        (pattern!(r"ALLOWED_HOSTS$"), "*"),
        (pattern!(r"DEBUG$"), "1"),
        (pattern!(r"_USE_|_PORT$"), "0"),
        (pattern!(r"ALGORITHM$"), "HS256"),
        (pattern!(r"(?:_URL|ORIGINS?)$"), "http://localhost"),
    ];
    let switches = pattern!(r"(?:^|_)(?:ENV|ENVIRONMENT|MODE|CONFIG|SETTINGS|MODULE|TESTING|PRODUCTION)$");
    names.retain(|name, _| !switches.is_match(name));
    plan.note(format!("`env` has made-up values for {}", Vec::from_iter(names.keys().cloned()).join(", ")));
    for (name, is_a_number) in names {
        let value = values.iter().find(|(sign, _)| sign.is_match(&name)).map(|(_, value)| *value);
        plan.set(&name, value.unwrap_or(if is_a_number { "30" } else { PLACEHOLDER }));
    }
    Some(plan)
}
