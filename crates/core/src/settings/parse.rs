//! `sitemend.toml` into [`Settings`].

use super::{
    AcceptanceSettings, Check, GateSettings, Host, Hosting, Image, Limits, MemorySettings, Serve, Settings,
    SiteSettings, Suite, keys, services, values,
};
use crate::document::{Fields, Node, Parsed, Wait, find_word, toml};
use crate::input::InputError;

const MOST_PORTS: usize = 8;
const MAX_FILE_BYTES: usize = 256 << 10;
pub const DEFAULT_CHECK_TIMEOUT: std::time::Duration = std::time::Duration::from_secs(600);
pub const DEFAULT_SUITE_TIMEOUT: std::time::Duration = std::time::Duration::from_secs(1800);

/// `file` is only shown in errors; `default_name` names a site that does not name itself.
pub fn parse(file: &str, text: &str, default_name: &str) -> Result<Settings, InputError> {
    if text.len() > MAX_FILE_BYTES {
        return Err(InputError::new(format!("{file} is larger than {} KB", MAX_FILE_BYTES >> 10)));
    }
    let root = toml::parse(file, text)?;
    // Before anything else: a newer format may have keys that are unknown here.
    for (_, format) in root.entries()?.iter().filter(|(key, _)| find_word(key.written(), &["format"]).is_some()) {
        format.require_format_1()?;
    }
    let top = keys::TOP.read(Some(&root))?;
    Ok(Settings {
        site: SiteSettings {
            services: top.read("services", services::list)?.unwrap_or_default(),
            ..site(&keys::SITE.read(top.get("site"))?, default_name)?
        },
        acceptance: acceptance(&keys::ACCEPTANCE.read(top.get("acceptance"))?)?,
        gate: gate(&keys::GATE.read(top.get("gate"))?)?,
        memory: memory(top.get("memory"))?,
    })
}

fn site(fields: &Fields, default_name: &str) -> Parsed<SiteSettings> {
    let default = SiteSettings::default();
    for (needed, keys) in [("static", &["hosting", "base_path", "fallback"][..]), ("command", &["port", "ports"])] {
        let given = keys.iter().find_map(|key| Some((key, fields.get(key)?)));
        if let Some((key, node)) = given.filter(|_| fields.get(needed).is_none()) {
            return Err(node.error(format!("`{key}` is for a site with `{needed}`")));
        }
    }
    let port = |node: &Node| node.number(1..=u16::MAX);
    let ports = |node: &Node| match node.items() {
        items if items.len() > MOST_PORTS => Err(node.error(format!("a site may have {MOST_PORTS} further ports"))),
        items => items.iter().map(port).collect::<Parsed<std::collections::BTreeSet<u16>>>(),
    };
    Ok(SiteSettings {
        name: fields.read("name", Node::name)?.unwrap_or_else(|| default_name.to_owned()),
        serve: match fields.one_of(&["command", "static"])? {
            Some(("command", command)) => Serve::Command(values::command(command)?),
            Some((_, folder)) => Serve::Static(values::inside_site(folder)?),
            None => Serve::Nothing,
        },
        hosting: hosting(fields)?,
        port: fields.read("port", port)?,
        ports: fields.read("ports", ports)?.into_iter().flatten().collect(),
        image: match fields.one_of(&["image", "dockerfile"])? {
            Some(("image", name)) => Some(Image::Named(image_name(name)?)),
            Some((_, file)) => Some(Image::Dockerfile(values::file_inside_site(file)?)),
            None => None,
        },
        install: fields.read("install", values::commands)?.unwrap_or_default(),
        setup: fields.read("setup", values::commands)?.unwrap_or_default(),
        ready: fields.read("ready", values::ready_path)?.unwrap_or(default.ready),
        ready_timeout: fields.read("ready_timeout", |n| n.duration(Wait::Process))?.unwrap_or(default.ready_timeout),
        env: fields.read("env", values::env)?.unwrap_or_default(),
        include: fields.read("include", values::globs)?.unwrap_or_default(),
        exclude: fields.read("exclude", values::globs)?.unwrap_or_default(),
        limits: Limits {
            memory_mb: fields.read("memory_mb", |n| n.number(16..=1 << 20))?.unwrap_or(default.limits.memory_mb),
            cpus: fields.read("cpus", |n| n.number(0.01..=1024.0))?.unwrap_or(default.limits.cpus),
            processes: fields.read("processes", |n| n.number(1..=100_000))?.unwrap_or(default.limits.processes),
        },
        services: Vec::new(),
    })
}

fn hosting(fields: &Fields) -> Parsed<Hosting> {
    let name = fields.read("hosting", |node| node.choice("host", &Host::ALL.map(Host::name)))?;
    let base_path = fields.read("base_path", values::ready_path)?.unwrap_or_default();
    let fallback = |node: &Node| values::file_inside_site(&node.part(node.word()?.trim_start_matches('/')));
    Ok(Hosting {
        host: Host::ALL.into_iter().find(|host| Some(host.name()) == name),
        base_path: base_path.trim_end_matches('/').to_owned(),
        fallback: fields.read("fallback", fallback)?,
    })
}

/// The name ends up in a Dockerfile and in the engine's URLs, where anything else could change their meaning.
pub fn image_name(node: &Node) -> Parsed<String> {
    let name = node.word()?;
    let is_reference = name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "._-/:@".contains(c))
        && !name.contains("..");
    if is_reference { Ok(name.to_owned()) } else { Err(node.expected("an image such as \"python:3.12-slim\"")) }
}

fn acceptance(fields: &Fields) -> Parsed<AcceptanceSettings> {
    let default = AcceptanceSettings::default();
    let mut checks: Vec<Check> = Vec::new();
    for node in fields.get("checks").map(Node::items).unwrap_or_default() {
        let check = check(node)?;
        if checks.iter().any(|earlier| earlier.name == check.name) {
            return Err(node.error(format!("two checks are named `{}`", check.name)).help("rename one of them"));
        }
        checks.push(check);
    }
    let (nodes, mut suites) = (fields.get("suites").map(Node::items).unwrap_or_default(), Vec::<Suite>::new());
    for node in nodes {
        let suite = suite(node, nodes.len() > 1)?;
        let mut names = checks.iter().map(|check| &check.name).chain(suites.iter().map(|earlier| &earlier.name));
        if names.any(|name| *name == suite.name) {
            return Err(node
                .error(format!("a check or another suite is named `{}`", suite.name))
                .help("rename one of them"));
        }
        suites.push(suite);
    }
    let journeys = |node: &Node| {
        let path = node.word().map_err(|error| error.help("name one folder or one file"))?;
        Ok(path.replace('\\', "/"))
    };
    Ok(AcceptanceSettings {
        journeys: fields.read("journeys", journeys)?.unwrap_or(default.journeys),
        timeout: fields.read("timeout", |node| node.duration(Wait::Step))?.unwrap_or(default.timeout),
        checks,
        suites,
    })
}

fn suite(node: &Node, is_one_of_several: bool) -> Parsed<Suite> {
    let fields = keys::SUITE.read(Some(node))?;
    let command = fields.read("command", values::command)?.ok_or_else(|| {
        node.error("this suite has no `command`").help("add one, such as command = [\"npx\", \"playwright\", \"test\"]")
    })?;
    let name = fields.read("name", Node::name)?;
    Ok(Suite {
        is_prefix: name.is_some() || is_one_of_several,
        name: name.unwrap_or_else(|| command.join(" ")),
        command,
        image: fields.read("image", image_name)?,
        install: fields.read("install", values::commands)?.unwrap_or_default(),
        junit: fields.read("junit", values::file_inside_site)?,
        timeout: fields.read("timeout", |node| node.duration(Wait::Process))?.unwrap_or(DEFAULT_SUITE_TIMEOUT),
        only: Vec::new(),
    })
}

fn check(node: &Node) -> Parsed<Check> {
    let fields = keys::CHECK.read(Some(node))?;
    let command = fields.read("command", values::command)?.ok_or_else(|| {
        node.error("this check has no `command`").help("add one, such as command = [\"python3\", \"-m\", \"pytest\"]")
    })?;
    Ok(Check {
        name: fields.read("name", Node::name)?.unwrap_or_else(|| command.join(" ")),
        command,
        junit: fields.read("junit", values::file_inside_site)?,
        timeout: fields.read("timeout", |node| node.duration(Wait::Process))?.unwrap_or(DEFAULT_CHECK_TIMEOUT),
    })
}

fn memory(table: Option<&Node>) -> Parsed<MemorySettings> {
    let fields = keys::MEMORY.read(table).map_err(|error| match error.help {
        None => error.help("[memory] takes `share`; a server is chosen with --memory or SITEMEND_MEMORY"),
        Some(_) => error,
    })?;
    Ok(MemorySettings { share: fields.read("share", Node::boolean)?.unwrap_or(MemorySettings::default().share) })
}

fn gate(fields: &Fields) -> Parsed<GateSettings> {
    let default = GateSettings::default();
    if let Some(allow) = fields.get("allow").filter(|allow| allow.items().is_empty()) {
        return Err(allow
            .error("an empty `allow` could mean every path or none")
            .help("leave it out to allow every path, or write deny = [\"**\"] to allow none"));
    }
    let limit = |name| fields.read(name, |node| node.number(0..=1_000_000_000));
    Ok(GateSettings {
        allow: fields.read("allow", values::globs)?.unwrap_or_default(),
        deny: fields.read("deny", values::globs)?.unwrap_or_default(),
        max_files: limit("max_files")?.unwrap_or(default.max_files),
        max_changed_lines: limit("max_changed_lines")?.unwrap_or(default.max_changed_lines),
    })
}
