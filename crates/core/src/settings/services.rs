//! `[[services]]`.

use super::parse::image_name;
use super::{Service, keys, values};
use crate::document::{Node, Parsed};
use crate::journey::Values;

const MOST_SERVICES: usize = 8;

pub fn list(node: &Node) -> Parsed<Vec<Service>> {
    let mut services: Vec<Service> = Vec::new();
    for item in node.items() {
        let service = service(item)?;
        if services.len() == MOST_SERVICES {
            return Err(item.error(format!("a site may have at most {MOST_SERVICES} services")));
        }
        if let Some(twin) = services.iter().find(|other| other.name == service.name || other.port == service.port) {
            let error = item.error(format!("this service has the name or the port of `{}`", twin.name));
            return Err(error.help("services share one address, so each needs a name and a port of its own"));
        }
        services.push(service);
    }
    Ok(services)
}

fn service(node: &Node) -> Parsed<Service> {
    let fields = keys::SERVICE.read(Some(node))?;
    let lacks = |key: &str, example: &str| {
        node.error(format!("this service has no `{key}`")).help(format!("add {key} = {example}"))
    };
    let env = fields.read("env", values::env)?.unwrap_or_default();
    if let Some(node) = fields.get("env").filter(|_| env.values().any(|text| text.secret_names().next().is_some())) {
        return Err(node
            .error("a service is given no secrets")
            .help("it is fresh and private, so any password will do"));
    }
    Ok(Service {
        name: fields.read("name", host_name)?.ok_or_else(|| lacks("name", "\"db\""))?,
        image: fields.read("image", image_name)?.ok_or_else(|| lacks("image", "\"postgres:17\""))?,
        port: fields.read("port", |node| node.number(1..=u16::MAX))?.ok_or_else(|| lacks("port", "5432"))?,
        command: fields.read("command", values::command)?,
        ready: fields.read("ready", values::command)?,
        env: env.into_iter().map(|(name, text)| (name, Values::default().resolve(&text))).collect(),
        user: fields.read("user", |node| node.word().map(str::to_owned))?,
    })
}

fn host_name(node: &Node) -> Parsed<String> {
    let name = node.word()?.to_lowercase();
    let is_label = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'));
    if is_label && name.len() < 64 { Ok(name) } else { Err(node.expected("a host name such as \"db\"")) }
}
