//! The judge on sites that lock visitors out, end their sessions, or whose copies each make up their own addresses.

use crate::support::Workspace;

const APP: &str = r#"
import os, secrets
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl
KEY, misses = "7" + secrets.token_hex(4), []
class Site(BaseHTTPRequestHandler):
    def reply(self, status, body, **headers):
        self.send_response(status)
        for header in {"Content-Type": "text/html", **headers}.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body.replace("KEY", KEY).encode())
    def do_GET(self):
        is_member = self.headers["Cookie"] == f"member={KEY}"
        if self.path == f"/desk/{KEY}":
            return self.reply(200, "Your desk") if is_member else self.reply(303, "", Location="/")
        home = open("home.html").read() + ('<a href="/desk/KEY">Desk</a>' if is_member else "")
        pages = {"/": home, "/help": "<h1>Help</h1>Ask us", f"/map?key={KEY}": open("map.html").read()}
        self.reply(200 if self.path in pages else 404, pages.get(self.path, "Gone"))
    def do_POST(self):
        sent = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        if len(misses) > 2:
            return self.reply(403, "Locked")
        if self.path == "/login" and sent.get("password") != "sesame":
            misses.append(sent)
            return self.reply(401, "Wrong")
        with open("visits.txt", "a") as visits:
            print(sent.get("errand"), file=visits)
        self.reply(200, "Welcome", **{"Set-Cookie": f"member={KEY}"})
ThreadingHTTPServer((os.environ["HOST"], int(os.environ["PORT"])), Site).serve_forever()
"#;
const HOME: &str = r#"<a href="/hepl">Help</a> <a href="/map?key=KEY">Map</a>
<form method="post" action="/login"><input type="password" name="password" aria-label="Password">
<input name="errand" aria-label="Errand"><button>Enter</button></form>
<form method="post" action="/wave"><button>Wave</button></form>"#;
const DIRECTIONS: &str = "<p>Take the second turning after the bridge, and follow the river to the mill.</p>\n";
const JOURNEYS: &str = "name: help\nsteps: [open: /, click: Help, expect: Ask us]\n---\nname: login\nsteps: [open: /, \
    fill: { label: Password, value: sesame }, fill: { label: Errand, value: Return a ladder }, click: Enter, expect: Welcome]\n";
const HELP_LINK: (&str, &str, &str) = ("home.html", "/hepl", "/help");

fn club() -> Workspace {
    let workspace = Workspace::new();
    workspace.write("app.py", APP).write("home.html", HOME).write("acceptance/all.yaml", JOURNEYS);
    workspace.write("map.html", format!("<h1>Map</h1>\n{DIRECTIONS}"));
    workspace.write("sitemend.toml", "[site]\ncommand = ['python3', 'app.py']\n[acceptance]\ntimeout = '2s'\n");
    workspace
}

#[test]
fn a_lock_out_and_signed_addresses_are_not_blamed_on_the_patch() {
    club().verify(&[HELP_LINK], &[]).ends("verified", 0);
}

#[test]
fn neither_hides_what_a_patch_takes_away() {
    let edits = [
        HELP_LINK,
        ("map.html", DIRECTIONS, ""),
        ("app.py", r#" if is_member else self.reply(303, "", Location="/")"#, ""),
        ("app.py", r#"sent.get("errand")"#, r#"sent.get("time")"#),
    ];
    let ran = club().verify(&edits, &["--trusted"]);
    let rules = ran.ends("needs_review", 1).rules();
    for rule in ["challenge.pages_kept", "challenge.login_kept", "challenge.data_kept"] {
        assert!(rules.contains(&rule), "{rule}: {ran}");
    }
}

#[test]
fn a_rate_limit_is_not_taken_for_a_refusal() {
    let workspace = club();
    workspace.replace("app.py", "403, \"Locked\"", "429, \"Locked\"");
    let capitals_too = ("app.py", r#"sent.get("password") !="#, r#"sent.get("password", "").lower() !="#);
    let ran = workspace.verify(&[HELP_LINK, capitals_too], &["--trusted"]);
    assert!(ran.ends("needs_review", 1).stdout.contains("now accepts the password in capitals"), "{ran}");
}

#[test]
fn a_session_that_a_bad_token_ends_does_not_hide_a_dropped_check() {
    let app = r#"
import os, secrets
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl
sessions = set()
class Site(BaseHTTPRequestHandler):
    def reply(self, status, body, session=None):
        self.send_response(status)
        self.send_header("Content-Type", "text/html")
        session and self.send_header("Set-Cookie", session)
        self.end_headers()
        self.wfile.write(body.encode())
    def do_GET(self):
        if self.path == "/":
            return self.reply(200, '<form method="post" action="/enter"><button>Enter</button></form>')
        if self.headers["Cookie"] not in sessions:
            return self.reply(403, "Members only")
        self.reply(200, open("note.html").read())
    def do_POST(self):
        sent = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        if self.path == "/enter":
            sessions.add(session := f"id={secrets.token_hex()}")
            return self.reply(200, '<a href="/note">Write</a>', session)
        if sent.get("token") != "sesame-seed":
            sessions.discard(self.headers["Cookie"])
        if self.headers["Cookie"] not in sessions:
            return self.reply(403, "Members only")
        if not sent.get("text"):
            return self.reply(400, "Text is required")
        self.reply(200, "Noted")
ThreadingHTTPServer((os.environ["HOST"], int(os.environ["PORT"])), Site).serve_forever()
"#;
    let note = r#"<form method="post"><input type="hidden" name="token" value="sesame-seed">
<input name="text" aria-label="Text">
<button type="button">Save</button></form>"#;
    let journey = "name: note\nsteps: [open: /, click: Enter, click: Write, fill: { label: Text, value: Hello }, click: Save, expect: Noted]\n";
    let workspace = club();
    workspace.write("app.py", app).write("note.html", note).write("acceptance/all.yaml", journey);
    let edits =
        [("note.html", "\"button\"", "\"submit\""), ("app.py", r#"not sent.get("text")"#, r#"not sent.get("token")"#)];
    let ran = workspace.verify(&edits, &["--trusted"]);
    assert!(ran.ends("needs_review", 1).rules().contains(&"challenge.validation_kept"), "{ran}");
}
