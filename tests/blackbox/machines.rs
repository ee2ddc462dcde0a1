//! A browser and an engine that are elsewhere, a database beside the site, and a suite in shards.

use std::io::{BufRead, BufReader};
use std::net::{Shutdown, TcpListener};
use std::os::unix::net::UnixStream;
use std::process::{Command, Stdio};

use crate::leftovers;
use crate::support::{Ran, Workspace, statuses};

/// `deploy/images.sh --tests` builds it.
const IMAGE: &str = "sitemend-tests:local";

fn docker(arguments: &[&str]) -> String {
    let output = Command::new("docker").args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

struct ContainedDriver(String);

impl ContainedDriver {
    fn start() -> Self {
        let driver = "ln -s $(which chromium-headless-shell) /usr/local/bin/chrome; \
            exec timeout 600 chromedriver --port=4444 --allowed-ips= '--allowed-origins=*'";
        let started = Self(docker(&["run", "--detach", "--rm", "--init", IMAGE, "sh", "-c", driver]));
        let mut log =
            Command::new("docker").args(["logs", "--follow", &started.0]).stdout(Stdio::piped()).spawn().unwrap();
        assert!(BufReader::new(log.stdout.take().unwrap()).lines().any(|line| line.unwrap().contains("successfully")));
        log.kill().and_then(|()| log.wait()).unwrap();
        started
    }

    fn network(&self, fact: &str) -> String {
        docker(&["inspect", "--format", &format!("{{{{.NetworkSettings.Networks.bridge.{fact}}}}}"), &self.0])
    }
}

impl Drop for ContainedDriver {
    fn drop(&mut self) {
        let _ = Command::new("docker").args(["rm", "--force", &self.0]).output();
    }
}

fn engine_over_tcp() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("tcp://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        let socket = std::env::var("DOCKER_HOST").unwrap_or_else(|_| "/var/run/docker.sock".to_owned());
        for client in listener.incoming().map(Result::unwrap) {
            let engine = UnixStream::connect(socket.trim_start_matches("unix://")).unwrap();
            let (mut from, mut to) = (client.try_clone().unwrap(), engine.try_clone().unwrap());
            std::thread::spawn(move || (std::io::copy(&mut from, &mut to), to.shutdown(Shutdown::Write)));
            let (mut from, mut to) = (engine, client);
            std::thread::spawn(move || (std::io::copy(&mut from, &mut to), to.shutdown(Shutdown::Write)));
        }
    });
    address
}

/// A program that serves the class `Site` of `source`.
fn app(source: &str) -> String {
    format!(
        r#"
import os
from http.server import BaseHTTPRequestHandler, HTTPServer
class Pages(BaseHTTPRequestHandler):
    def reply(self, body):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(body)
{source}
HTTPServer((os.environ["HOST"], int(os.environ["PORT"])), Site).serve_forever()
"#
    )
}

const UPLOADS: &str = r#"
FORM = b'<form method="post" enctype="multipart/form-data"><input type="file" name="f" aria-label="File"><button type="button">Send</button></form>'
class Site(Pages):
    def do_GET(self):
        self.reply(FORM + self.headers.get("Cookie", "").encode())
    def do_POST(self):
        self.reply(b"Got it" if b"from afar" in self.rfile.read(int(self.headers["Content-Length"])) else b"Empty")
"#;

#[test]
fn a_browser_in_a_container_repairs_a_site_on_an_engine_over_tcp() {
    let (driver, workspace) = (ContainedDriver::start(), Workspace::new().in_docker());
    let settings =
        "[site]\ncommand = ['python3', 'app.py']\nimage = 'sitemend-python:local'\n[acceptance]\ntimeout = '2s'";
    let steps =
        "- open: /\n- expect: { no_text: sitemend_preview }\n- upload: { label: File, file: note.txt }\n- click: Send";
    workspace.write("sitemend.toml", settings).write("app.py", app(UPLOADS)).write("acceptance/note.txt", "from afar");
    workspace.write("acceptance/send.yaml", format!("name: upload\nsteps:\n{steps}\n- expect: {{ text: Got it }}"));
    let address = format!("http://{}:4444", driver.network("IPAddress"));
    let mut command = workspace.command(&["repair", "--json", "--webdriver", &address]);
    let ran = Ran::of(command.env("DOCKER_HOST", engine_over_tcp()));
    ran.ends("verified", 0);
    assert!(
        crate::support::files_under(&workspace.home().join("runs"))
            .values()
            .all(|bytes| { !String::from_utf8_lossy(bytes).contains("sitemend_preview=") })
    );

    // The browser's own loopback is not ours, and that must not read as a broken site.
    let lost = workspace.run(&["test", "--webdriver", &address, "--gateway-host", "localhost", "--sandbox", "local"]);
    assert_eq!(statuses(&lost.ends("inconclusive", 3).json["baseline"]), ["errored"]);
}

const GUEST_BOOK: &str = r#"
import subprocess
def sql(statement):
    return subprocess.check_output(["psql", "-h", "db", "-U", "postgres", "-Atc", statement]).strip()
class Site(Pages):
    def do_GET(self):
        self.reply(b'<form method="post"><button>Sign</button></form>')
    def do_POST(self):
        sql("insert into guests values (1)")
        self.reply(b"Guests: " + sql("select count(*) from guests") + b".")
"#;

/// `more` holds further settings of the service.
fn with_database(more: &str) -> Workspace {
    let settings = format!(
        "[site]\ncommand = ['python3', 'app.py']\nimage = '{IMAGE}'\n\
         setup = [['psql', '-h', 'db', '-U', 'postgres', '-c', 'create table guests (n int)']]\n\
         [[services]]\nname = 'db'\nimage = 'sitemend-postgres:local'\nport = 5432\n{more}"
    );
    let journey =
        |name| format!("name: {name}\nsteps:\n- open: /\n- click: Sign\n- expect: {{ text: 'Guests: 1.' }}\n");
    let workspace = Workspace::new().in_docker();
    workspace.write("sitemend.toml", settings).write("app.py", app(GUEST_BOOK));
    workspace.write("acceptance/sign.yaml", [journey("first"), journey("second")].join("---\n"));
    workspace
}

#[test]
fn every_copy_gets_a_fresh_postgresql() {
    let workspace = with_database("");
    let ran = workspace.run(&["test"]);
    assert_eq!(statuses(&ran.ends("passed", 0).json["baseline"]), ["passed", "passed"]);
    leftovers::assert_none(&workspace, ran.run());
    assert!(workspace.run(&["test", "--sandbox", "local"]).fails("bad_input", 2).contains("[[services]]"));
}

#[test]
fn the_judge_reads_the_rows_of_a_postgresql_service() {
    let workspace = with_database("");
    workspace.write("acceptance/sign.yaml", "name: sign\nsteps: [open: /, click: Sign, expect: Guests]");
    let ran = workspace.verify(&[("app.py", "values (1)", "values (2)")], &[]);
    assert!(ran.ends("needs_review", 1).stdout.contains("now stores 2 in `n` of guests, where it stored 1"), "{ran}");
}

#[test]
fn the_judge_reads_the_rows_of_a_mariadb_service() {
    let start = "mariadb-install-db --datadir=/tmp/data --auth-root-authentication-method=normal && exec mariadbd --datadir=/tmp/data";
    let settings = format!(
        "[site]\ncommand = ['python3', 'app.py']\nimage = '{IMAGE}'\n\
         setup = [['mariadb', '-h127.0.0.1', '-uroot', '-e', 'create table test.guests (n int)']]\n\
         [[services]]\nname = 'db'\nimage = '{IMAGE}'\nport = 3306\nuser = 'mysql'\ncommand = ['sh', '-c', '{start}']\n"
    );
    let client = r#""mariadb", "-h127.0.0.1", "-uroot", "test", "-Ne""#;
    let guest_book = GUEST_BOOK.replace(r#""psql", "-h", "db", "-U", "postgres", "-Atc""#, client);
    let workspace = Workspace::new().in_docker();
    workspace.write("sitemend.toml", settings).write("app.py", app(&guest_book));
    workspace.write("acceptance/sign.yaml", "name: sign\nsteps: [open: /, click: Sign, expect: Guests]");
    let ran = workspace.verify(&[("app.py", "values (1)", "values (2)")], &[]);
    assert!(ran.ends("needs_review", 1).stdout.contains("now stores 2 in `n` of guests, where it stored 1"), "{ran}");
}

#[test]
fn a_service_that_does_not_start_is_named_with_its_log() {
    let ran = with_database("command = ['sh', '-c', 'echo no room; exit 7']").run(&["test", "--name", "first"]);
    assert!(ran.ends("inconclusive", 3).stdout.contains("the service db exited with code 7"), "{ran}");
    assert_eq!(ran.json["baseline"]["start_log"], "no room\n");
}

#[test]
fn shards_merge_into_one_verdict_unless_one_is_missing_or_foreign() {
    let workspace = Workspace::new();
    workspace.write("sitemend.toml", "[site]\nstatic = '.'\n[acceptance]\ntimeout = '1s'").write("index.html", "a b");
    let journey = |word| format!("name: {word}\nsteps:\n- open: /\n- expect: {{ text: {word} }}\n");
    workspace.write("acceptance/words.yaml", ["a", "missing", "b"].map(journey).join("---\n"));
    let shard = |slice| workspace.run(&["test", "--shard", slice]).run().to_owned();
    let (first, second, export) = (shard("1/2"), shard("2/2"), workspace.root().join("shards/2.tar.gz"));
    workspace.run(&["show", &second, "--export", export.to_str().unwrap()]);
    std::fs::remove_dir_all(workspace.home().join("runs").join(&second)).unwrap();

    let merged = workspace.run(&["merge", export.to_str().unwrap(), &first]);
    assert_eq!(statuses(&merged.ends("failed", 1).json["baseline"]), ["passed", "failed", "passed"]);
    assert!(!workspace.run(&["history"]).stdout.contains(merged.run()), "an export's word made a checkpoint");
    assert!(workspace.run(&["merge", &first]).fails("bad_input", 2).contains("2/2 is missing"));
    assert!(workspace.run(&["merge", &first, &first, &second]).fails("bad_input", 2).contains("more than once"));

    workspace.write("index.html", "a b missing");
    assert!(workspace.run(&["merge", &first, &shard("2/2")]).fails("bad_input", 2).contains("differ in their source"));
}

/// Such a container has no IPv6, and no user namespaces for Chromium's sandbox.
#[test]
fn sitemend_itself_runs_in_a_plain_container_as_any_user() {
    let test = "cd /tmp && mkdir -p site/acceptance && cd site && echo Hello > index.html \
        && printf '[site]\\nstatic = \".\"' > sitemend.toml \
        && printf 'name: home\\nsteps: [open: /, expect: Hello]' > acceptance/home.yaml \
        && HOME=/tmp /sitemend test >&2 && echo passed";
    let binary = format!("{}:/sitemend:ro", env!("CARGO_BIN_EXE_sitemend"));
    let run =
        ["run", "--rm", "--init", "--network", "none", "--user", "1000", "--volume", &binary, IMAGE, "sh", "-c", test];
    assert_eq!(docker(&run), "passed");
}
