//! `scan --url` changes nothing on a running site, and says what it left alone.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, ChildStdout, Command, Stdio};

use crate::support::{Ran, Workspace, project_root};

struct Library {
    process: Child,
    output: BufReader<ChildStdout>,
    url: String,
}

impl Library {
    fn start() -> Self {
        let mut python = Command::new("python3");
        python.arg(project_root().join("tests/fixtures/scan/live.py")).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut process = python.spawn().unwrap();
        let (mut output, mut port) = (BufReader::new(process.stdout.take().unwrap()), String::new());
        output.read_line(&mut port).unwrap();
        Self { process, output, url: format!("http://127.0.0.1:{}/", port.trim()) }
    }

    /// Stops it, and returns the requests that changed its data.
    fn changes(&mut self) -> String {
        self.process.kill().unwrap();
        let mut changes = String::new();
        self.output.read_to_string(&mut changes).unwrap();
        changes
    }
}

impl Drop for Library {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

fn dead_links(ran: &Ran) -> Vec<&str> {
    ran.json["findings"].as_array().unwrap().iter().map(|finding| finding["target"].as_str().unwrap()).collect()
}

#[track_caller]
fn assert_left_alone(ran: &Ran, address: &str, why: &str) {
    let mut listed = ran.json["coverage"]["left_alone"].as_array().unwrap().iter();
    assert!(
        listed.any(|one| one["address"] == address && one["why"].as_str().unwrap().contains(why)),
        "{address} {ran}"
    );
}

#[test]
fn a_stranger_finds_dead_links_and_sets_off_no_action() {
    let (mut library, site) = (Library::start(), Workspace::new());
    let ran = site.run(&["scan", "--url", &library.url, "--junit", "../junit.xml", "--html", "../report.html"]);
    assert_eq!((library.changes().as_str(), dead_links(&ran)), ("", vec!["/refund-policy"]), "{ran}");
    for (address, why) in [
        ("/a", "confirmation"),
        ("/q", "confirmation"),
        ("/c", "nofollow"),
        ("/h/…", "token"),
        ("/weg/1", "each record"),
        ("/post/abmelden?nr=3", "parameter"),
        ("POST /l", "write"),
        ("WebSocket /o", "write"),
    ] {
        assert_left_alone(&ran, address, why);
    }
    let unseen = "Not seen: 1 address behind the login, and whatever lies beyond; 19 addresses left alone";
    for text in [ran.json["headline"].to_string(), site.read("../junit.xml"), site.read("../report.html")] {
        assert!(text.contains(unseen), "{text}");
    }
}

#[test]
fn behind_the_login_only_named_paths_are_followed() {
    let (mut library, site) = (Library::start(), Workspace::new());
    let steps = "[open: /zugang, fill: {label: Name, value: ada}, fill: {label: Passwort, value: geheim}, click: Weiter, expect: Ihre Bücher]";
    site.write("sitemend.toml", "[site]\nstatic = \".\"\n")
        .write("acceptance/a.yaml", format!("name: in\nsteps: {steps}\n"));
    let unnamed = site.run(&["scan", "--url", &library.url, "--login", "in"]);
    let named = site.run(&["scan", "--url", &library.url, "--login", "in", "--follow", "/konto"]);
    assert_eq!(library.changes(), "", "{named}");
    assert_eq!(dead_links(&unnamed), ["/refund-policy"]);
    assert_left_alone(&unnamed, "/konto/liste", "--follow");
    assert_eq!(dead_links(&named), ["/refund-policy", "/konto/alt"]);
    assert_left_alone(&named, "/verlaengern", "--follow");
    assert_left_alone(&named, "/konto/leeren", "confirmation");
}
