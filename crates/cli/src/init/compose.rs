//! A Compose file: the service that is built from the site becomes the site, and those that it needs become services.

use std::collections::BTreeMap;

use serde_json::Value;
use sitemend_core::input::InputError;
use sitemend_core::manifest::{file_name, inside_path};
use sitemend_core::settings::{Command, Serve, Service};

use super::dockerfile::{self, own_command, takes_port};
use super::plan::{Kind, Plan, command};
use super::survey::{Survey, pattern};
use super::variables;

const FILES: [&str; 4] = ["compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml"];
/// Each would give a stranger's container a way to this machine.
const DROPPED: [&str; 9] =
    ["privileged", "cap_add", "devices", "network_mode", "pid", "ipc", "security_opt", "volumes_from", "secrets"];
/// Where the stock images listen, which a Compose file has no need to say.
const USUAL_PORTS: [(&str, u16); 9] = [
    ("postg", 5432),
    ("pgvector", 5432),
    ("mysql", 3306),
    ("mariadb", 3306),
    ("redis", 6379),
    ("valkey", 6379),
    ("mongo", 27017),
    ("memcached", 11211),
    ("rabbitmq", 5672),
];

/// `app` is what the site's own files say. Returns the site in its own image, and then `app` beside the services.
pub fn apply(survey: &Survey, app: Option<&Plan>) -> Result<Vec<Plan>, InputError> {
    let Some(file) = survey.first(&FILES) else { return Ok(Vec::new()) };
    let defaults = variables::examples(survey).map(|(_, values)| values).unwrap_or_default();
    let document = interpolate(sitemend_core::yaml_value(file, &survey.text(file))?, &defaults);
    let all: Vec<(&String, &Value)> = document["services"].as_object().into_iter().flatten().collect();
    let built = all.iter().filter(|(_, service)| !service["build"].is_null());
    let web = built.min_by_key(|(_, service)| (service["ports"].is_null(), context(service) != Some(String::new())));

    let (mut services, mut notes, mut setup) = (Vec::new(), Vec::new(), Vec::new());
    for (name, service) in &all {
        let is_web = web.is_some_and(|(own, _)| own == name);
        let is_needed = web.is_some_and(|(_, web)| names(&web["depends_on"]).contains(name));
        let runs_once =
            web.is_some_and(|(_, web)| web["depends_on"][name]["condition"] == "service_completed_successfully");
        match to_service(name, service, is_needed) {
            _ if is_web => {}
            _ if runs_once && !service["build"].is_null() => setup.extend(words(&service["command"])),
            Some(found) if service["profiles"].is_null() || is_needed => services.push(found),
            _ => {
                notes.push(format!("{file}: the service `{name}` is left out"));
                continue;
            }
        }
        let mut dropped: Vec<String> =
            DROPPED.iter().filter(|key| !service[key].is_null()).map(|key| format!("`{key}`")).collect();
        dropped.extend(host_mounts(service).map(|source| format!("the mount of {source}")));
        notes.extend((!dropped.is_empty()).then(|| format!("{file}: `{name}` runs without {}", dropped.join(", "))));
    }

    let dockerfile = web.filter(|(_, web)| context(web) == Some(String::new())).and_then(|(_, web)| {
        inside_path(web["build"]["dockerfile"].as_str().unwrap_or("Dockerfile")).filter(|path| survey.has(path))
    });
    let mut own = dockerfile
        .and_then(|path| dockerfile::apply(survey, &path, app.cloned()))
        .filter(|plan| plan.kind == Kind::Dockerfile);
    if let Some((plan, (_, web))) = own.as_mut().zip(web) {
        let given = words(&web["entrypoint"]).into_iter().chain(words(&web["command"])).flatten().collect::<Command>();
        if let Some(start) = own_command(None, Some(&Value::from(given).to_string()), None) {
            (plan.serve, plan.hosting) = (Serve::Command(start), Default::default());
        }
        let is_fixed = matches!(&plan.serve, Serve::Command(start) if !takes_port(start));
        plan.port = inner_port(web).filter(|_| is_fixed);
    }
    let beside = app.filter(|app| !services.is_empty() && matches!(app.serve, Serve::Command(_))).cloned();
    let complete = |mut plan: Plan| {
        if let Some((_, web)) = web {
            let from_file = defaults.clone().into_iter().filter(|_| !web["env_file"].is_null());
            plan.env.extend(from_file.chain(environment(web)).filter(|(name, _)| !variables::is_sitemends(name)));
        }
        plan.setup = if setup.is_empty() { plan.setup } else { setup.clone() };
        plan.notes.retain(|note| !note.contains("[[services]]"));
        plan.notes.extend(notes.clone());
        Plan { kind: Kind::Compose, services: services.clone(), ..plan }
    };
    Ok(own.into_iter().chain(beside).map(complete).collect())
}

/// One that the site does not ask for must be a store that we know, and not, say, a console for it.
fn to_service(name: &str, service: &Value, is_needed: bool) -> Option<Service> {
    let image = service["image"].as_str().filter(|_| service["build"].is_null())?;
    let known = USUAL_PORTS.into_iter().find(|(start, _)| file_name(image).starts_with(start)).map(|(_, port)| port);
    let is_console = pattern!(r"express|commander|admin|insight|exporter").is_match(file_name(image));
    let port = known.filter(|_| !is_console).map(|known| inner_port(service).unwrap_or(known));
    let ready = match &service["healthcheck"]["test"] {
        Value::String(line) => Some(command(["sh", "-c", line])),
        list => match words(list).unwrap_or_default().split_first() {
            Some((form, rest)) if form == "CMD" => Some(rest.to_vec()),
            Some((form, rest)) if form == "CMD-SHELL" => Some(command(["sh", "-c", &rest.join(" ")])),
            _ => None,
        },
    };
    Some(Service {
        name: name.to_lowercase(),
        image: image.to_owned(),
        port: port.or_else(|| inner_port(service).filter(|_| is_needed))?,
        command: words(&service["command"]),
        env: environment(service),
        // A stock database says that it is ready while it initialises too, and only its port tells the two apart.
        ready: ready.filter(|_| known.is_none()),
        user: service["user"].as_str().filter(|user| !pattern!(r"^(?:0|root)\b").is_match(user)).map(str::to_owned),
    })
}

/// `${NAME:-default}` and the like, from `defaults` alone and never from the user's environment.
fn interpolate(value: Value, defaults: &BTreeMap<String, String>) -> Value {
    match value {
        Value::String(text) => {
            let place = pattern!(r"\$(?:\$|(\w+)|\{(\w+)(?::?([-?+])([^}]*))?\})");
            let fill = |found: &regex::Captures| {
                let Some(name) = found.get(1).or(found.get(2)) else { return "$".to_owned() };
                let (known, other) = (defaults.get(name.as_str()), found.get(4).map_or("", |other| other.as_str()));
                match (found.get(3).map(|sign| sign.as_str()), known) {
                    (Some("+"), known) => known.map_or("", |_| other),
                    (_, Some(known)) => known,
                    (Some("-"), None) => other,
                    // Any value will do for a password that both ends take from here.
                    _ => variables::PLACEHOLDER,
                }
                .to_owned()
            };
            place.replace_all(&text, fill).into()
        }
        Value::Array(items) => items.into_iter().map(|item| interpolate(item, defaults)).collect(),
        Value::Object(entries) => entries.into_iter().map(|(key, item)| (key, interpolate(item, defaults))).collect(),
        other => other,
    }
}

fn context(service: &Value) -> Option<String> {
    inside_path(service["build"].as_str().or(service["build"]["context"].as_str()).unwrap_or("."))
}

/// A list's items, or a map's keys.
fn names(value: &Value) -> Vec<String> {
    let keys = value.as_object().into_iter().flatten().map(|(key, _)| key.as_str());
    command(keys.chain(value.as_array().into_iter().flatten().filter_map(Value::as_str)))
}

fn words(value: &Value) -> Option<Command> {
    value.as_str().map_or_else(|| Some(names(value)), shlex::split).filter(|words| !words.is_empty())
}

/// A name with no value would be read from the user's environment, and is left out.
fn environment(service: &Value) -> BTreeMap<String, String> {
    let given = &service["environment"];
    let listed = given.as_array().into_iter().flatten().filter_map(|line| line.as_str()?.split_once('='));
    let mapped =
        given.as_object().into_iter().flatten().filter_map(|(name, value)| Some((name.as_str(), value.as_str()?)));
    listed.chain(mapped).map(|(name, value)| (name.to_owned(), value.to_owned())).collect()
}

fn inner_port(service: &Value) -> Option<u16> {
    let first = ["ports", "expose"].into_iter().find_map(|key| service[key].get(0))?;
    first.as_str().or(first["target"].as_str())?.rsplit(':').next()?.split('/').next()?.parse().ok()
}

/// Not that of the site's own folder, which the copy stands in for.
fn host_mounts(service: &Value) -> impl Iterator<Item = &str> {
    let volumes = service["volumes"].as_array().into_iter().flatten();
    let sources =
        volumes.filter_map(|volume| volume["source"].as_str().or_else(|| Some(volume.as_str()?.split_once(':')?.0)));
    sources.filter(|source| source.starts_with(['/', '.', '~']) && !matches!(*source, "." | "./"))
}
