//! Sites and inputs with no end: each gets an answer, in bounded memory.

use std::fs::{self, File};
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::leftovers;
use crate::support::{Ran, Workspace, files_under, statuses};

const MOST_MEGABYTES: u64 = 300;

const APP: &str = r#"
import os, sys, threading, time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

def log_for_ever():
    while True:
        sys.stderr.write("x" * 100_000)
        time.sleep(0.001)

class Site(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/hang":
            time.sleep(600)
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(b"<h1>Home</h1>")
        if self.path == "/flood":
            self.wfile.write(b"""<script>fetch("/endless").then(async ({ body }) => {
                for (let reader = body.getReader(), size = 0; size < 4e8; ) size += (await reader.read()).value.length;
                document.body.append("Drained") })</script>""")
        while self.path == "/endless":
            self.wfile.write(b"x" * 1_000_000)

threading.Thread(target=log_for_ever, daemon=True).start()
if "mute" in sys.argv:
    time.sleep(600)
ThreadingHTTPServer((os.environ["HOST"], int(os.environ["PORT"])), Site).serve_forever()
"#;

fn site(settings: &str) -> Workspace {
    let workspace = Workspace::new();
    workspace
        .write("app.py", APP)
        .write("sitemend.toml", format!("[site]\nimage = 'sitemend-python:local'\n{settings}"));
    workspace.write("acceptance/home.yaml", "name: home\nsteps:\n- open: /\n- expect: { text: Home }");
    workspace
}

/// Fails if sitemend's own memory ever passes the bound.
#[track_caller]
fn run_in_bounds(command: &mut Command) -> Ran {
    let child = command.arg("--json").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let status = format!("/proc/{}/status", child.id());
    let waiter = std::thread::spawn(|| child.wait_with_output().unwrap());
    while !waiter.is_finished() {
        let text = fs::read_to_string(&status).unwrap_or_default();
        let peak = text.split("VmHWM:").nth(1).and_then(|rest| rest.split_whitespace().next()?.parse::<u64>().ok());
        assert!(peak.unwrap_or_default() < MOST_MEGABYTES << 10, "{peak:?} KB");
        std::thread::sleep(Duration::from_millis(20));
    }
    waiter.join().unwrap().into()
}

#[test]
fn a_site_that_hangs_floods_and_logs_without_end_fails_only_where_it_hangs() {
    let workspace = site("command = ['python3', 'app.py']");
    workspace.write("acceptance/a.yaml", "name: hang\nsteps:\n- open: /hang\n  timeout: 1s\n- expect: { text: Home }");
    workspace
        .write("acceptance/b.yaml", "name: flood\nsteps:\n- open: /flood\n- expect: { text: Drained, timeout: 2m }");
    let ran = run_in_bounds(&mut workspace.command(&["test"]));
    assert_eq!(statuses(&ran.ends("failed", 1).json["baseline"]), ["failed", "passed", "passed"], "{ran}");
    assert!(files_under(&workspace.home().join("runs")).values().map(Vec::len).sum::<usize>() < 10 << 20);
    leftovers::assert_none(&workspace, ran.run());
}

#[test]
fn a_container_that_only_logs_has_not_started() {
    let workspace = site("command = ['python3', 'app.py', 'mute']\nready_timeout = '2s'").in_docker();
    let ran = run_in_bounds(&mut workspace.command(&["test"]));
    assert_eq!(ran.ends("inconclusive", 3).rules(), ["baseline.did_not_start"]);
    assert!(ran.stdout.len() + ran.stderr.len() < 1 << 20);
    leftovers::assert_none(&workspace, ran.run());
}

#[test]
fn an_oversized_input_is_refused_with_its_limit() {
    let workspace = site("command = ['python3', 'app.py']");
    let refusal = |command: &mut Command| run_in_bounds(command).fails("bad_input", 2).to_owned();
    let endless = File::open("/dev/zero").unwrap();
    assert!(refusal(workspace.command(&["verify", "--patch", "-"]).stdin(endless)).contains("16 MB"));
    let cases: [(&str, u64, &[&str], &str); 6] = [
        ("../patch.json", 5 << 30, &["verify", "--patch", "../patch.json"], "16 MB"),
        ("../recording.json", 5 << 30, &["import", "../recording.json"], "16 MB"),
        ("video.mp4", 5 << 30, &["test"], "4 GiB"),
        ("acceptance/home.yaml", 9 << 20, &["test"], "8 MB"),
        ("acceptance/home.yaml", 5 << 30, &["test"], "64 MB"),
        ("sitemend.toml", 1 << 20, &["test"], "256 KB"),
    ];
    for (path, size, arguments, limit) in cases {
        File::create(workspace.site().join(path)).unwrap().set_len(size).unwrap();
        let message = refusal(&mut workspace.command(arguments));
        assert!(message.contains(limit), "{path}: {message}");
    }
}
