//! The JSON Schema of `sitemend.toml`, for editors.

use serde_json::{Value, json};

use super::{Host, Settings, keys};
use crate::document::schema::{self, DIALECT, duration, integer, object, one_or_list, requiring, text};

pub fn schema() -> Value {
    let mut schema = object(keys::TOP.keys, |key| match key {
        "format" => schema::format(),
        "site" => ("How to start the site.", object(keys::SITE.keys, site)),
        "services" => (
            "Databases and the like, started fresh beside each copy.",
            one_or_list(requiring(&["name", "image", "port"], object(keys::SERVICE.keys, service))),
        ),
        "acceptance" => ("What must work.", object(keys::ACCEPTANCE.keys, acceptance)),
        "gate" => ("What a patch may change.", object(keys::GATE.keys, gate)),
        "memory" => ("What memory does with this site's attempts.", object(keys::MEMORY.keys, memory)),
        _ => unreachable!("`{key}` has no schema"),
    });
    schema["$schema"] = DIALECT.into();
    schema["title"] = "sitemend.toml".into();
    schema
}

fn string() -> Value {
    json!({ "type": "string" })
}

fn command() -> Value {
    json!({ "type": "array", "items": text(), "minItems": 1 })
}

fn commands() -> Value {
    json!({ "anyOf": [{ "type": "array", "items": command() }, command()] })
}

fn with_default(mut schema: Value, default: impl Into<Value>) -> Value {
    schema["default"] = default.into();
    schema
}

fn time(default: std::time::Duration) -> Value {
    with_default(duration(), format!("{}s", default.as_secs()))
}

fn site(key: &str) -> (&'static str, Value) {
    let default = Settings::default().site;
    match key {
        "name" => ("Shown in reports and memory. Default: the folder's name.", text()),
        "command" => ("Starts the site on $HOST and $PORT; {host} and {port} are replaced in arguments.", command()),
        "static" => ("In place of `command`: a folder inside the site to serve.", string()),
        "port" => ("Where `command` listens, if it does not read $PORT. Needs Docker.", integer(1, u16::MAX.into())),
        "ports" => (
            "Further ports of the copy, which its pages call as localhost:PORT. Needs Docker.",
            one_or_list(integer(1, u16::MAX.into())),
        ),
        "hosting" => ("Serve `static` by this host's rules.", json!({ "enum": Host::ALL.map(Host::name) })),
        "base_path" => ("The path below which `static` is published, such as /my-project.", string()),
        "fallback" => ("The file in `static` that answers for pages which have none, such as index.html.", string()),
        "image" => ("The container image to run in, such as python:3.12-slim.", string()),
        "dockerfile" => ("In place of `image`: a Dockerfile inside the site to build.", string()),
        "install" => ("Commands run once, with network; cached by image and dependency manifests.", commands()),
        "setup" => ("Commands run once for each side, with no network. Every copy starts from the result.", commands()),
        "ready" => ("The path polled until the site answers.", with_default(string(), default.ready)),
        "ready_timeout" => ("How long the site may take to answer.", time(default.ready_timeout)),
        "env" => (
            "Variables for the site. ${secret.NAME} is read from SITEMEND_SECRET_NAME.",
            json!({ "type": "object", "additionalProperties": text() }),
        ),
        "include" => ("Globs of git-ignored or secret files that the copy holds all the same.", one_or_list(string())),
        "exclude" => ("Globs of files that the copy leaves out.", one_or_list(string())),
        "memory_mb" => ("The container's memory.", with_default(integer(16, 1 << 20), default.limits.memory_mb)),
        "cpus" => (
            "The container's share of processors.",
            json!({ "type": "number", "minimum": 0.01, "maximum": 1024, "default": default.limits.cpus }),
        ),
        "processes" => {
            ("The container's processes and threads.", with_default(integer(1, 100_000), default.limits.processes))
        }
        _ => unreachable!("`{key}` has no schema"),
    }
}

fn service(key: &str) -> (&'static str, Value) {
    match key {
        "name" => ("The host name by which the site reaches it.", string()),
        "image" => ("Its container image, such as postgres:17.", string()),
        "port" => ("The site starts once the service listens here.", integer(1, u16::MAX.into())),
        "command" => ("In place of the image's own command.", command()),
        "ready" => ("Run inside it until it exits with 0, in place of waiting for the port.", command()),
        "env" => ("Its variables.", json!({ "type": "object", "additionalProperties": text() })),
        "user" => (
            "An account in the image; never root. Default: the image's own, the owner of its volume, or the one named after it.",
            string(),
        ),
        _ => unreachable!("`{key}` has no schema"),
    }
}

fn acceptance(key: &str) -> (&'static str, Value) {
    let default = Settings::default().acceptance;
    match key {
        "journeys" => ("A folder or a file, relative to this file.", with_default(string(), default.journeys)),
        "timeout" => ("How long a step may wait.", time(default.timeout)),
        "fresh_site" => ("Has no effect: every journey gets a site of its own.", json!({ "type": "boolean" })),
        "checks" => (
            "Commands that must exit 0; each counts like a journey.",
            one_or_list(requiring(&["command"], object(keys::CHECK.keys, check))),
        ),
        "suites" => (
            "Your own browser tests, such as Playwright's; each test counts like a journey.",
            one_or_list(requiring(&["command"], object(keys::SUITE.keys, suite))),
        ),
        _ => unreachable!("`{key}` has no schema"),
    }
}

fn check(key: &str) -> (&'static str, Value) {
    match key {
        "name" => ("Shown in results. Default: the command.", text()),
        "command" => ("Runs in a fresh copy, with no network.", command()),
        "junit" => ("The JUnit file that the command writes; its tests then count one by one.", string()),
        "timeout" => ("How long the command may run.", time(super::parse::DEFAULT_CHECK_TIMEOUT)),
        _ => unreachable!("`{key}` has no schema"),
    }
}

fn suite(key: &str) -> (&'static str, Value) {
    match key {
        "name" => ("Goes before its tests' names. Default: the command.", text()),
        "command" => ("Runs the tests. The site's copy is at $BASE_URL.", command()),
        "image" => ("The container image that has the runner and its browser. Default: the site's.", string()),
        "install" => ("Commands that install the runner. Default: the site's, unless `image` is given.", commands()),
        "junit" => ("The JUnit file that the command writes. Playwright Test and pytest need none.", string()),
        "timeout" => ("How long the command may run.", time(super::parse::DEFAULT_SUITE_TIMEOUT)),
        _ => unreachable!("`{key}` has no schema"),
    }
}

fn memory(key: &str) -> (&'static str, Value) {
    let default = Settings::default().memory;
    match key {
        "share" => ("Other sites may recall its attempts.", json!({ "type": "boolean", "default": default.share })),
        _ => unreachable!("`{key}` has no schema"),
    }
}

fn gate(key: &str) -> (&'static str, Value) {
    let default = Settings::default().gate;
    let limit = |default: usize| with_default(integer(0, 1_000_000_000), default);
    match key {
        "allow" => ("Globs of the only paths that a patch may change.", one_or_list(string())),
        "deny" => ("Globs of paths that a patch may not change.", one_or_list(string())),
        "max_files" => ("The most files that a patch may change.", limit(default.max_files)),
        "max_changed_lines" => ("The most lines that a patch may change.", limit(default.max_changed_lines)),
        _ => unreachable!("`{key}` has no schema"),
    }
}
