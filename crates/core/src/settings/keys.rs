//! The keys of each table, and what to say about one that is not there.

use crate::document::{Fields, Node, Parsed, find_word};

pub struct Table {
    name: &'static str,
    pub keys: &'static [&'static str],
}

pub const TOP: Table =
    Table { name: "sitemend.toml", keys: &["format", "site", "services", "acceptance", "gate", "memory"] };
pub const SITE: Table = Table {
    name: "[site]",
    keys: &[
        "name",
        "command",
        "port",
        "ports",
        "static",
        "hosting",
        "base_path",
        "fallback",
        "image",
        "dockerfile",
        "install",
        "setup",
        "ready",
        "ready_timeout",
        "env",
        "include",
        "exclude",
        "memory_mb",
        "cpus",
        "processes",
    ],
};
pub const SERVICE: Table =
    Table { name: "[[services]]", keys: &["name", "image", "port", "command", "ready", "env", "user"] };
pub const ACCEPTANCE: Table =
    Table { name: "[acceptance]", keys: &["journeys", "timeout", "fresh_site", "checks", "suites"] };
pub const CHECK: Table = Table { name: "[[acceptance.checks]]", keys: &["name", "command", "junit", "timeout"] };
pub const SUITE: Table =
    Table { name: "[[acceptance.suites]]", keys: &["name", "command", "image", "install", "junit", "timeout"] };
pub const GATE: Table = Table { name: "[gate]", keys: &["allow", "deny", "max_files", "max_changed_lines"] };
pub const MEMORY: Table = Table { name: "[memory]", keys: &["share"] };

/// Keys, what they would choose, and where the user chooses it.
const USERS_OWN: &[(&[&str], &str, &str)] = &[
    (&["sandbox", "docker", "network", "privileged", "volumes"], "the sandbox", "--sandbox or SITEMEND_SANDBOX"),
    (&["model", "provider", "llm", "api_key", "api_key_env"], "the model", "--model or SITEMEND_MODEL"),
    (&["model_url", "endpoint", "base_url"], "an endpoint", "--model-url or SITEMEND_MODEL_URL"),
    (&["url"], "an endpoint", "`sitemend test --url`"),
    (&["webdriver"], "an endpoint", "--webdriver or SITEMEND_WEBDRIVER"),
    (&["memory", "memory_url"], "an endpoint", "--memory or SITEMEND_MEMORY"),
    (&["browser"], "a program to run on this machine", "--browser or SITEMEND_BROWSER"),
    (&["proposer", "proposers"], "the proposers", "--proposers"),
    (&["allow_write"], "where it may write", "--allow-write or SITEMEND_ALLOW_WRITE"),
    (&["env_file"], "which variables are read", "--env-file"),
    (&["home"], "where runs are kept", "--home or SITEMEND_HOME"),
    (&["trusted"], "to be trusted", "`sitemend verify --trusted`"),
];

impl Table {
    pub fn read<'a>(&self, table: Option<&'a Node>) -> Parsed<Fields<'a>> {
        let entries = table.map(Node::entries).transpose()?.unwrap_or_default();
        Fields::new(entries, self.name, self.keys, |key, _| self.advise(key.written()))
    }

    fn advise(&self, key: &str) -> Option<String> {
        let is = |words: &[&'static str]| find_word(key, words).is_some();
        if self.name == SITE.name && is(&["memory", "limits"]) {
            return Some("the limits are `memory_mb`, `cpus` and `processes`, under [site]".to_owned());
        }
        if self.name == MEMORY.name && is(&["url", "server"]) {
            return self.advise("memory_url");
        }
        if is(&["host"]) {
            return Some("sitemend picks it: listen on $HOST and $PORT, or put {host} and {port} in `command`".into());
        }
        if let Some((_, what, instead)) = USERS_OWN.iter().find(|(keys, ..)| is(keys)) {
            return Some(format!(
                "a site's folder may come from a stranger, so it cannot choose {what}; use {instead}"
            ));
        }
        if is(TOP.keys) {
            return Some(format!("`{key}` belongs at the top of the file, outside any table"));
        }
        let home = [SITE, ACCEPTANCE, GATE, CHECK, MEMORY].into_iter().find(|table| is(table.keys))?;
        Some(format!("`{key}` belongs under {}", home.name))
    }
}
