//! The judge presses buttons that no journey uses, and asks for rows that no page offers.

use crate::support::{Edit, Ran, Workspace};

const APP: &str = r#"import json, os, sqlite3
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit
db = sqlite3.connect("jars.db", isolation_level=None)
db.executescript("""pragma synchronous = off;
create table jars (id integer primary key, label, count, is_public);
insert into jars values (1, 'Quince jelly', 4, 1), (2, 'Damson cheese', 7, 1), (3, 'Medlar experiment', 2, 0)""")

def found(term):
    return db.execute("select label from jars where is_public and label like ?", (f"%{term}%",)).fetchall()

class Site(BaseHTTPRequestHandler):
    def reply(self, status, body="", kind="text/html"):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(body.encode())
    def do_GET(self):
        url = urlsplit(self.path)
        if url.path == "/":
            rows = db.execute("select id, label, count from jars where is_public")
            items = "".join(f"<li>{label}: {count} <button data-id={id}>Take</button>" for id, label, count in rows)
            return self.reply(200, open("index.html").read().replace("ITEMS", items))
        if url.path == "/jars.js":
            return self.reply(200, open("jars.js").read(), "text/javascript")
        if url.path == "/search":
            return self.reply(200, "<ul>" + "".join(f"<li>{label}" for label, in found(dict(parse_qsl(url.query)).get("q", ""))))
        self.reply(200, "<h1>About the pantry</h1>") if url.path == "/about" else self.reply(404)
    def do_POST(self):
        sent = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        db.execute("update jars set count = count - ? where id = ?", (sent["count"], sent["id"]))
        self.reply(200, "{}", "application/json")

HTTPServer((os.environ["HOST"], int(os.environ["PORT"])), Site).serve_forever()
"#;

const PAGE: &str = "<h1>Pantry</h1><a href=/abuot>About</a>
<form action=/search><label>Word <input type=search name=q></label><button>Find</button></form>
<ul>ITEMS</ul><script src=/jars.js></script>";

const SCRIPT: &str = "for (const button of document.querySelectorAll('[data-id]')) {
  button.onclick = async () => {
    if (!confirm('Take one?')) return;
    const body = JSON.stringify({ id: button.dataset.id, count: 1 });
    await fetch('/take', { method: 'POST', headers: { 'Content-Type': 'application/json' }, body });
    location.reload();
  };
}
";

const FIX: Edit = ("index.html", "/abuot", "/about");

fn verify(rider: Edit) -> Ran {
    let workspace = Workspace::new();
    workspace
        .write("sitemend.toml", "[site]\ncommand = ['python3', 'app.py']")
        .write("acceptance/about.yaml", "name: About\nsteps: [open: /, click: About, expect: About the pantry]")
        .write("app.py", APP)
        .write("index.html", PAGE)
        .write("jars.js", SCRIPT);
    workspace.verify(&[FIX, rider], &[])
}

#[track_caller]
fn says(ran: &Ran, rule: &str, words: &str) {
    let reasons = ran.ends("needs_review", 1).attempts()[0]["reasons"].as_array().unwrap();
    let is_it = |reason: &&serde_json::Value| reason["rule"] == rule;
    assert!(reasons.iter().filter(is_it).any(|own| own["message"].as_str().unwrap().contains(words)), "{reasons:#?}");
}

#[test]
fn a_script_may_be_tidied_but_its_buttons_keep_their_effect_and_their_question() {
    verify(("jars.js", "button.dataset.id", "button.getAttribute('data-id')")).ends("verified", 0);
    says(&verify(("jars.js", "count: 1", "count: 2")), "challenge.data_kept", "\"Take\"");
    says(
        &verify(("jars.js", "if (!confirm('Take one?')) return;", "confirm('Take one?');")),
        "challenge.request_sent",
        "\"Take\"",
    );
}

#[test]
fn a_search_may_not_find_a_row_that_it_withheld() {
    says(&verify(("app.py", "where is_public and label", "where label")), "challenge.data_private", "/search");
}
