//! Refuses settings that point a site's data outside its copy. Trials would fill that data with made-up rows, or, where
//! writes are confined, fail for a reason that is not the site's.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::net::{Ipv4Addr, TcpStream};
use std::path::{Component, Path, PathBuf};

use nix::unistd::{AccessFlags, access};
use sitemend_core::settings::Serve;
use url::{Host, Url};

use super::confine::DATA_PORTS;
use crate::error::{Result, SandboxError};
use crate::sandbox::{SandboxOptions, Writable};

/// Words in a variable's name that make its `HOST` or `SERVER` one that keeps or sends data.
const DATA_WORDS: [&str; 9] = ["DB", "DATABASE", "PG", "POSTGRES", "SQL", "MONGO", "REDIS", "SMTP", "MAIL"];

#[derive(Debug, PartialEq)]
enum Place {
    Path(PathBuf),
    /// The port is missing where the client would choose it.
    Server(String, Option<u16>),
}

pub(super) fn refuse(options: &SandboxOptions, is_confined: bool) -> Result<()> {
    let site = &options.site;
    let serve = if let Serve::Command(command) = &site.serve { Some(command) } else { None };
    let arguments = site.setup.iter().chain(serve).flat_map(|command| &command[1..]);
    // Not the values, which may hold a password.
    let variables = options.env.iter().map(|(name, value)| {
        (format!("the variable {name}"), named_server(name, value, &options.env).or_else(|| place(value)))
    });
    let arguments = arguments.map(|argument| {
        let value = argument.split_once('=').filter(|_| argument.starts_with('-')).map_or(&**argument, |pair| pair.1);
        ("an argument of `command` or `setup`".to_owned(), place(value))
    });
    for (setting, place) in variables.chain(arguments) {
        let (what, instead) = match place {
            Some(Place::Path(path)) if is_data_path(&path, &options.writable, is_confined) => {
                (path.display().to_string(), "use a path inside the site, such as data/app.db, or --allow-write FOLDER")
            }
            Some(Place::Server(host, port)) if is_live_server(&host, port, &options.writable) => {
                (format!("a server on {host}"), "use Docker with [[services]], or --allow-write PORT")
            }
            _ => continue,
        };
        return Err(SandboxError::input(
            format!("{setting} points the site's data outside its copy, at {what}"),
            format!("trials store made-up data; {instead} if that data is disposable"),
        ));
    }
    Ok(())
}

fn place(value: &str) -> Option<Place> {
    let value = value.trim().trim_start_matches("jdbc:");
    let path = |text: &str| {
        let path = Path::new(text.split('?').next().unwrap_or_default());
        path.is_absolute().then(|| Place::Path(path.to_owned()))
    };
    match value.split_once(':') {
        // Three slashes come before a relative path, and four before an absolute one.
        Some((scheme, rest)) if scheme.starts_with("sqlite") => {
            path(rest.strip_prefix("///").or(rest.strip_prefix("//")).unwrap_or(rest))
        }
        Some(("file", rest)) => path(rest.strip_prefix("//").unwrap_or(rest)),
        Some((scheme, _)) if scheme.starts_with("http") || scheme.starts_with("ws") => None,
        Some((_, rest)) if rest.starts_with("//") => {
            let url = Url::parse(value).ok().filter(|_| !rest.starts_with("///"))?;
            Some(Place::Server(url.host_str()?.to_owned(), url.port()))
        }
        _ if value.contains("dbname=") => {
            let part = |key| value.split([' ', ';', ':']).find_map(|part| part.strip_prefix(key));
            Some(Place::Server(part("host=").unwrap_or("localhost").into(), part("port=").and_then(|n| n.parse().ok())))
        }
        // A list of folders to search.
        Some(_) => None,
        None => path(value),
    }
}

fn named_server(name: &str, value: &str, env: &BTreeMap<String, String>) -> Option<Place> {
    let prefix = name.strip_suffix("HOST").or_else(|| name.strip_suffix("SERVER"))?;
    let is_for_data = prefix.split('_').any(|word| DATA_WORDS.iter().any(|known| word.ends_with(known)));
    let port = env.get(&format!("{prefix}PORT")).and_then(|port| port.parse().ok());
    (is_for_data && Host::parse(value).is_ok()).then(|| Place::Server(value.to_owned(), port))
}

/// Confinement stops a write that this lets through, so there it refuses only what is plainly data.
fn is_data_path(path: &Path, allowed: &Writable, is_confined: bool) -> bool {
    let is_allowed = |folder: &PathBuf| {
        let real = path.ancestors().find_map(|part| part.canonicalize().ok());
        real.is_some_and(|real| real.starts_with(folder))
    };
    if allowed.folders.iter().any(is_allowed) || path.starts_with("/dev") {
        return false;
    }
    if !path.exists() {
        // The site would have to make it. One like `/shop/login` is an address.
        let top: PathBuf = path.components().take(2).collect();
        return top != path && top.is_dir() && path.components().all(|part| part != Component::ParentDir);
    }
    let mut start = [0; 15];
    let is_database = path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && &start == b"SQLite format 3";
    let is_system = path.parent().is_none() || ["/usr", "/etc", "/opt", "/bin"].iter().any(|top| path.starts_with(top));
    is_database || (!is_confined && !is_system && access(path, AccessFlags::W_OK).is_ok())
}

/// Only this machine is ever knocked at. A port of it that is closed now can only be the site's own.
fn is_live_server(host: &str, port: Option<u16>, allowed: &Writable) -> bool {
    if port.map_or(!allowed.ports.is_empty(), |port| allowed.ports.contains(&port)) {
        return false;
    }
    let host = host.to_lowercase();
    if ["localhost", "0.0.0.0", "[::1]"].contains(&host.as_str()) || host.starts_with("127.") {
        return port.map_or(DATA_PORTS.to_vec(), |port| vec![port]).into_iter().any(is_listening);
    }
    // RFC 2606 keeps these names from ever being real.
    let reserved = ["invalid", "example", "example.com", "example.org", "example.net"];
    !reserved.iter().any(|name| host == *name || host.ends_with(&format!(".{name}")))
}

fn is_listening(port: u16) -> bool {
    TcpStream::connect((Ipv4Addr::LOCALHOST, port)).is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_place_that_a_value_names() {
        let (path, server) =
            (|path: &str| Some(Place::Path(path.into())), |h: &str, p| Some(Place::Server(h.into(), p)));
        for (value, wanted) in [
            ("/var/shop.db", path("/var/shop.db")),
            ("sqlite:////var/shop.db?mode=rw", path("/var/shop.db")),
            ("sqlite:/var/shop.db", path("/var/shop.db")),
            ("file:/var/shop.db", path("/var/shop.db")),
            ("postgresql+psycopg://ada:pw@db.internal/shop", server("db.internal", None)),
            ("jdbc:mysql://localhost:3307/shop", server("localhost", Some(3307))),
            ("pgsql:host=db;port=5433;dbname=shop", server("db", Some(5433))),
            ("sqlite:///shop.db", None),
            ("sqlite://", None),
            ("data/shop.db", None),
            ("https://api.example.com", None),
            ("/usr/share/nodejs:/usr/lib/nodejs", None),
            ("app:create_app", None),
        ] {
            assert_eq!(place(value), wanted, "{value}");
        }
    }

    #[test]
    fn without_confinement_any_writable_folder_outside_is_data() {
        let (folder, nothing) = (tempfile::tempdir().unwrap(), Writable::default());
        assert!(is_data_path(folder.path(), &nothing, false) && !is_data_path(folder.path(), &nothing, true));
        assert!(is_data_path(&folder.path().join("new/shop.db"), &nothing, true));
        assert!(["/", "/wiki", "/shop/login", "/usr/share"].iter().all(|p| !is_data_path(
            Path::new(p),
            &nothing,
            false
        )));
    }
}
