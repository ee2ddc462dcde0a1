//! What to edit when the settings do not start the site.

use super::survey::pattern;

/// Written when nothing says how the site starts. It is all comments, so nothing runs by a guess.
pub const SKELETON: &str = r#"format = 1

[site]
# Give `command` and `image`, or else `static`.
# command = ["./serve", "--host", "{host}", "--port", "{port}"]
# image = "debian:stable-slim"
# static = "public"

# If the site has a port of its own and does not read $PORT:
# port = 8080

# Once, with network:
# install = [["./fetch-dependencies"]]
# In every fresh copy, with no network:
# setup = [["./migrate"]]
# env = { DATABASE_URL = "postgres://postgres:any@db/postgres" }

# [[services]]
# name = "db"
# image = "postgres:17"
# port = 5432
# env = { POSTGRES_PASSWORD = "any" }
"#;

pub fn edit_for(cause: &str) -> &'static str {
    let edits = [
        (pattern!(r"could not be run"), "choose an `image` that has the program; in the local sandbox, put it on PATH"),
        (
            pattern!(r"^the install command.*(?:gcc|pg_config|mysql_config|compiler)"),
            "choose an `image` that has a compiler, such as python:3.12 for python:3.12-slim",
        ),
        (
            pattern!(r"^the install command"),
            "change the versions that `install` names, or choose the `image` that they were made for",
        ),
        (
            pattern!(r"(?i)no module named|cannot find (?:module|package)|cannot load such file"),
            "add that package to `install`",
        ),
        (
            pattern!(r"(?i)no such table|relation \S+ does not exist|doesn't exist"),
            "add the command that makes the tables to `setup`",
        ),
        (
            pattern!(r"(?i)connection refused|could not (?:connect|translate)|can't connect|ECONNREFUSED"),
            "add that server under [[services]]",
        ),
        (
            pattern!(r"KeyError: '[A-Z]|UndefinedValue|ImproperlyConfigured|(?i:environment|must be set|not set)"),
            "give that variable a value in `env`",
        ),
        (pattern!(r"did not answer"), "set `port` to the one that the site listens on"),
        (pattern!(r"answers 4\d\d"), "open a page that exists in acceptance/home.yaml"),
        (
            pattern!(r"answers 5\d\d"),
            "mend that page, perhaps by `sitemend repair`, or open another in acceptance/home.yaml",
        ),
        (pattern!(r"^the setup command"), "mend or remove that command in `setup`"),
    ];
    let found = edits.into_iter().find(|(sign, _)| sign.is_match(cause));
    found.map_or("check `command`, `setup` and `env`", |(_, edit)| edit)
}
