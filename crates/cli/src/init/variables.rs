//! `.env.example` as a source of harmless defaults.

use std::collections::BTreeMap;

use super::plan::Plan;
use super::survey::{Survey, pattern};

/// 32 bytes, since some frameworks want a key of just that length.
pub const PLACEHOLDER: &str = "sitemend-placeholder-for-testing";

const FILES: [&str; 6] = [".env.example", ".env.sample", ".env.template", ".env.dist", ".env-example", "env.example"];

/// The file and its variables, with no key of the user's and no address of another machine.
pub fn examples(survey: &Survey) -> Option<(&'static str, BTreeMap<String, String>)> {
    let file = FILES.into_iter().find(|file| survey.has_on_disk(file))?;
    // A parser of .env files would fill `$NAME` in from the user's own environment.
    let line = pattern!(r#"(?m)^[ \t]*(?:export +)?([A-Za-z_]\w*)[ \t]*=[ \t]*(?:"([^"\n]*)"|'([^'\n]*)'|(\S*))"#);
    let text = survey.text(file);
    let variables = line.captures_iter(&text).filter_map(|found| {
        let (name, value) = (&found[1], (2..=4).find_map(|group| found.get(group))?.as_str());
        let value = if pattern!(r"SECRET|TOKEN|_KEY$").is_match(name) { PLACEHOLDER } else { value };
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
