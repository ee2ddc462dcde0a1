//! The judge on a site that locks visitors out, and whose copies each make up their own addresses.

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
