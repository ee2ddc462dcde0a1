//! No result depends on `--jobs`, on the order of journeys or on sharding.

use std::net::TcpListener;

use crate::support::{Workspace, statuses};

/// One seat is kept in memory and one in a file.
const TICKETS: &str = r#"
import os, pathlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
seats = ["front"]
class Site(BaseHTTPRequestHandler):
    def do_GET(self):
        back = pathlib.Path("back-seat")
        if self.path == "/book" and seats and back.exists():
            seats.pop(), back.unlink()
            body = "Both seats are yours"
        else:
            body = "Seats are free" if seats else "Sold out"
        self.send_response(200)
        self.end_headers()
        self.wfile.write(f"<!doctype html><p>{body}</p>".encode())
ThreadingHTTPServer((os.environ["HOST"], int(os.environ["PORT"])), Site).serve_forever()
"#;

fn tickets(journeys: &[(&str, &str)]) -> Workspace {
    let journey = |(number, (path, text)): (usize, &(&str, &str))| {
        format!("name: journey {number}\nsteps: [open: {path}, expect: {text}]\n")
    };
    let workspace = Workspace::new();
    workspace.write("sitemend.toml", "[site]\ncommand = ['python3', 'app.py']\nsetup = [['touch', 'back-seat']]");
    workspace.write("acceptance/all.yaml", journeys.iter().enumerate().map(journey).collect::<Vec<_>>().join("---\n"));
    workspace.write("app.py", TICKETS);
    workspace
}

#[test]
fn no_journey_sees_what_another_did() {
    let book = ("/book", "Both seats are yours");
    let workspace = tickets(&[book, ("/", "Sold out"), book, book]);
    for jobs in ["1", "3"] {
        let ran = workspace.run(&["test", "--jobs", jobs]);
        assert_eq!(statuses(&ran.ends("failed", 1).json["baseline"]), ["passed", "failed", "passed", "passed"]);
    }
    let shard = workspace.run(&["test", "--shard", "2/2", "--fresh-site"]);
    assert_eq!(statuses(&shard.json["baseline"]), ["failed", "passed"]);
}

#[test]
fn a_site_that_holds_a_second_port_gets_its_copies_in_turn() {
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let workspace = tickets(&[("/book", "Both seats are yours"); 4]);
    workspace.replace(
        "app.py",
        "seats = [",
        &format!("import socket\napi = socket.create_server(('127.0.0.1', {port}))\nseats = ["),
    );
    workspace.run(&["test", "--jobs", "2"]).ends("passed", 0);
}

#[test]
fn php_keeps_its_sessions_inside_a_confined_copy() {
    let workspace = Workspace::new();
    workspace.write("sitemend.toml", "[site]\ncommand = ['php', '-S', '{host}:{port}']");
    workspace.write(
        "index.php",
        "<?php session_start(); $_SESSION['n'] = ($_SESSION['n'] ?? 0) + 1; echo \"Visit $_SESSION[n].\";",
    );
    workspace.write("acceptance/twice.yaml", "name: twice\nsteps: [open: /, reload, expect: Visit 2.]");
    workspace.run(&["test"]).ends("passed", 0);
}
