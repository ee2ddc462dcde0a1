use std::time::Duration;

use proptest::prelude::*;

use super::*;
use crate::document::testing::{as_json, conforms, damaged, examples, seeded, underlined};
use crate::input::InputError;
use crate::journey::Text;

const MANUAL: &str = include_str!("../../../../docs/settings.md");

const EVERY_KEY: &str = r#"format = 1
[site]
name = "café"
command = ["serve", "--port", "{port}", 5]
dockerfile = "./deploy/../Dockerfile"
install = [["pip", "install", "flask"], ["true"]]
setup = ["make", "all"]
ready = "health"
ready_timeout = 120
env = { ZIP = 1.50, DEBUG = true, KEY = "${secret.KEY}" }
include = ".env.test"
exclude = ["./docs/**"]
memory_mb = 1024
cpus = 0.5
processes = 50
[acceptance]
journeys = "../journeys"
timeout = "800ms"
fresh_site = true
[[acceptance.checks]]
name = "unit"
command = ["pytest"]
junit = "out/junit.xml"
timeout = "2m"
[memory]
share = false

[gate]
allow = ["*.py"]
deny = ["billing/**"]
max_files = 3
max_changed_lines = 1000
"#;

fn read(text: &str) -> Result<Settings, InputError> {
    parse("sitemend.toml", text, "folder")
}

fn strings(words: &[&str]) -> Vec<String> {
    words.iter().map(|word| (*word).to_owned()).collect()
}

fn fits_schema(text: &str) -> bool {
    let schema = schema();
    conforms(&schema, &schema, &as_json(&crate::document::toml::parse("", text).unwrap()))
}

#[test]
fn every_key_reaches_its_setting() {
    let env = [("ZIP", "1.50"), ("DEBUG", "true"), ("KEY", "${secret.KEY}")];
    let expected = Settings {
        site: SiteSettings {
            name: "café".to_owned(),
            serve: Serve::Command(strings(&["serve", "--port", "{port}", "5"])),
            image: Some(Image::Dockerfile("Dockerfile".to_owned())),
            install: vec![strings(&["pip", "install", "flask"]), strings(&["true"])],
            setup: vec![strings(&["make", "all"])],
            ready: "/health".to_owned(),
            ready_timeout: Duration::from_secs(120),
            env: env.map(|(name, value)| (name.to_owned(), Text::parse(value).unwrap())).into(),
            include: strings(&[".env.test"]),
            exclude: strings(&["docs/**"]),
            limits: Limits { memory_mb: 1024, cpus: 0.5, processes: 50 },
            ..SiteSettings::default()
        },
        acceptance: AcceptanceSettings {
            suites: Vec::new(),
            journeys: "../journeys".to_owned(),
            timeout: Duration::from_millis(800),
            checks: vec![Check {
                name: "unit".to_owned(),
                command: strings(&["pytest"]),
                junit: Some("out/junit.xml".to_owned()),
                timeout: Duration::from_secs(120),
            }],
        },
        gate: GateSettings {
            allow: strings(&["*.py"]),
            deny: strings(&["billing/**"]),
            max_files: 3,
            max_changed_lines: 1000,
        },
        memory: MemorySettings { share: false },
    };
    assert_eq!(read(EVERY_KEY).as_ref(), Ok(&expected));
    assert_eq!(read(&format!("\u{feff}{}", EVERY_KEY.replace('\n', "\r\n"))), Ok(expected));
    assert!(fits_schema(EVERY_KEY));
}

#[test]
fn one_key_is_enough_for_a_site_or_for_a_project_of_checks() {
    let site = SiteSettings { name: "folder".to_owned(), serve: Serve::Static(String::new()), ..Default::default() };
    assert_eq!(read("[Site]\nStatic = '.'"), Ok(Settings { site, ..Default::default() }));
    let project = read("[acceptance.checks]\ncommand = ['make', 'test']").unwrap();
    assert_eq!((project.site.serve, project.acceptance.checks[0].name.as_str()), (Serve::Nothing, "make test"));
}

/// What follows `[site]`, what is underlined, and part of the message or its help.
#[rustfmt::skip]
const MISSPELT: &[(&str, &str, &str)] = &[
    ("comand = ['a']", "comand", "did you mean `command`?"),
    ("[acceptence]", "acceptence", "did you mean `acceptance`?"),
    ("deny = ['a']", "deny", "belongs under [gate]"),
    ("format = 1", "format", "top of the file"),
    ("sandbox = 'local'", "sandbox", "cannot choose the sandbox; use --sandbox"),
    ("[model]\nname = 'a'", "model", "cannot choose the model"),
    ("model-url = 'a'", "model-url", "cannot choose an endpoint"),
    ("memory = 512", "memory", "`memory_mb`"),
    ("[memory]\nurl = 'ws://a'", "url", "use --memory"),
    ("share = false", "share", "belongs under [memory]"),
    ("host = 'a'", "host", "$PORT"),
    ("command = \"php -S $HOST:$PORT -t 'my site'\"", "\"php -S $HOST:$PORT -t 'my site'\"",
     r#"write ["php", "-S", "{host}:{port}", "-t", "my site"]"#),
    ("command = 'a && b'", "'a && b'", r#"write ["sh", "-c", "a && b"]"#),
    ("command = []", "[]", "empty"),
    ("cpus = 0", "0", "a number from 0.01"),
    ("memory_mb = '1G'", "'1G'", "whole number"),
    ("env = ['A=1']", "['A=1']", "NAME = "),
    ("[[acceptance.checks]]\nname = 'a'", "[[acceptance.checks]]", "no `command`"),
];

#[rustfmt::skip]
const MEANINGLESS: &[(&str, &str, &str)] = &[
    ("command = ['npm start']", "'npm start'", r#"write ["npm", "start"]"#),
    ("install = ['npm ci', 'make']", "'npm ci'", r#"write [["npm", "ci"], ["make"]]"#),
    ("command = ['a']\nstatic = 'b'", "static", "cannot be used together"),
    ("image = 'a'\ndockerfile = 'b'", "dockerfile", "cannot be used together"),
    ("image = \"a\\nRUN b\"", "\"a\\nRUN b\"", "expected an image"),
    ("static = 'a/../..'", "'a/../..'", "outside the site"),
    ("static = '/etc'", "'/etc'", "outside the site"),
    ("dockerfile = '..\\Dockerfile'", "'..\\Dockerfile'", "outside the site"),
    ("ready = 'http://example.com/'", "'http://example.com/'", "expected a path"),
    ("ready_timeout = 2000", "2000", "seconds or milliseconds"),
    ("env = { A = '${HOME}' }", "'${HOME}'", "${secret.NAME}"),
    ("env = { A = '${unique}' }", "'${unique}'", "one run of a journey"),
    ("exclude = ['a[']", "'a['", "not a valid glob"),
    ("[gate]\ndeny = ['billing\\**']", "'billing\\**'", "forward slashes"),
    ("[gate]\nallow = ['!a']", "'!a'", "does not negate"),
    ("[gate]\nallow = []", "[]", "every path or none"),
    ("[[acceptance.checks]]\ncommand = ['a']\n[[acceptance.checks]]\ncommand = ['a']", "[[acceptance.checks]]",
     "two checks are named `a`"),
    ("port = 80", "80", "a site with `command`"),
    ("name = shop", "shop", "text needs quotes"),
    ("name = 'a'\nname = 'b'", "name", "duplicate"),
];

#[test]
fn each_mistake_is_underlined_and_explained() {
    let wrong =
        MISSPELT.iter().chain(MEANINGLESS).filter_map(|(text, at, says)| match read(&format!("[site]\n{text}")) {
            Err(error) if underlined(&error) == *at && error.to_string().contains(says) => None,
            Err(error) => Some(format!("{text}: `{}`: {error}", underlined(&error))),
            Ok(_) => Some(format!("{text}: accepted")),
        });
    assert_eq!(wrong.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn the_schema_flags_what_is_misspelt() {
    for (text, ..) in MISSPELT {
        assert!(!fits_schema(&format!("[site]\n{text}")), "{text}");
    }
}

#[test]
fn a_newer_format_is_named_before_its_unknown_keys() {
    assert_eq!(read("novelty = 1\nformat = 2").unwrap_err().message, "unknown format `2`");
}

#[test]
fn size_and_nesting_are_bounded() {
    assert!(read(&"#\n".repeat(200_000)).unwrap_err().message.contains("larger than 256 KB"));
    for deep in [format!("a = {}", "[".repeat(50_000)), format!("[a{}]", ".a".repeat(50_000))] {
        assert!(read(&deep).unwrap_err().message.starts_with("not valid TOML"));
    }
}

#[test]
fn the_manual_names_every_key_and_its_examples_parse() {
    for key in [keys::SITE, keys::ACCEPTANCE, keys::CHECK, keys::GATE].iter().flat_map(|table| table.keys) {
        assert!(MANUAL.contains(&format!("`{key}`")), "{key}");
    }
    let examples = examples(MANUAL, "toml");
    assert!(examples.len() > 2);
    for example in examples {
        read(example).unwrap_or_else(|error| panic!("{example}: {error}"));
        assert!(fits_schema(example), "{example}");
    }
}

const SPLINTERS: &[&str] =
    &["", "\n", "\r", "=", ".", ",", "[", "]", "{", "}", "\"", "'", "\\", "#", "${", "../", "é", "nan", "-1", "1e99"];

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn damaged_settings_stay_inside_the_site_or_are_refused(text in damaged(EVERY_KEY, SPLINTERS)) {
        match read(&text) {
            Ok(Settings { site: SiteSettings { image: Some(Image::Dockerfile(path)), .. }, .. }) => {
                prop_assert!(path.split('/').all(|part| !["", ".", ".."].contains(&part)));
            }
            Ok(_) => {}
            Err(error) => {
                let at = error.location.expect("a location");
                prop_assert!(text.contains(&at.line_text) && at.column <= at.line_text.chars().count() + 1);
            }
        }
    }
}
