//! The judge on a site in another language, whose mended action never worked.

use crate::support::{Workspace, git};

const APP: &str = r#"
import json, os, traceback
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl
sitzungen, PREIS = set(), 40
def bestellung(form):
    return {"menge": int(form["menge"]), "summe": int(form["menge"]) * PRIES, "art": form["art"]}
class Site(BaseHTTPRequestHandler):
    def reply(self, status, body, **headers):
        self.send_response(status)
        for header in {"Content-Type": "text/html", **headers}.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body.encode())
    def do_GET(self):
        if self.headers["Cookie"] not in sitzungen:
            return self.reply(200, open("tor.html").read()) if self.path == "/" else self.reply(303, "", Location="/")
        if self.path == "/abmelden":
            sitzungen.remove(self.headers["Cookie"])
            return self.reply(303, "", Location="/")
        pages = {"/": open("laden.html").read(), "/konto": open("konto.html").read()}
        self.reply(200 if self.path in pages else 404, pages.get(self.path, "Fehlt"))
    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        if self.path == "/anmelden" and form.get("wort") == "sesam":
            sitzungen.add(cookie := "s=" + os.urandom(12).hex())
            return self.reply(303, "", Location="/", **{"Set-Cookie": cookie})
        if self.path != "/bestellen" or self.headers["Cookie"] not in sitzungen:
            return self.reply(403, "Nein")
        try:
            zeile = json.dumps(bestellung(form))
        except (KeyError, NameError, ValueError):
            traceback.print_exc()
            return self.reply(500, "Fehler")
        with open("bestellungen.jsonl", "a") as datei:
            print(zeile, file=datei)
        self.reply(200, "Danke")
ThreadingHTTPServer((os.environ["HOST"], int(os.environ["PORT"])), Site).serve_forever()
"#;
const GATE: &str = r#"<form method="post" action="/anmelden"><input type="password" name="wort" aria-label="Wort"><button>Los</button></form>"#;
const SHOP: &str = r#"<a href="/abmelden">Abmelden</a> <a href="/konto">Konto</a>
<form method="post" action="/bestellen"><input name="menge" aria-label="Menge"><input type="hidden" name="art">
<button data-art="kauf">Kaufen</button><button data-art="miete">Mieten</button></form>
<script>
for (const knopf of document.querySelectorAll("button")) knopf.onclick = () => { knopf.form.art.value = knopf.dataset.art; };
</script>"#;
const JOURNEY: &str = "name: kaufen\nsteps: [open: /, fill: { label: Wort, value: sesam }, click: Los, \
    fill: { label: Menge, value: '3' }, click: Kaufen, expect: Danke]\n";
const FIX: (&str, &str, &str) = ("app.py", "PRIES", "PREIS");

fn shop() -> Workspace {
    let workspace = Workspace::new();
    workspace.write("app.py", APP).write("tor.html", GATE).write("laden.html", SHOP);
    workspace.write("konto.html", r#"<h1>Konto</h1><a href="/">Zum Laden</a>"#).write("acceptance/a.yaml", JOURNEY);
    workspace.write("sitemend.toml", "[site]\ncommand = ['python3', 'app.py']\n[acceptance]\ntimeout = '2s'\n");
    workspace
}

#[test]
fn a_rewrite_is_held_to_the_correction_of_one_name() {
    let rewrite = |total: &str| {
        let lines =
            format!("menge = int(form[\"menge\"])\n    return dict(art=form[\"art\"], menge=menge, summe={total})");
        let old = APP.lines().find(|line| line.contains("PRIES")).unwrap().trim();
        shop().verify(&[("app.py", old, &lines)], &[])
    };
    rewrite("menge * PREIS").ends("verified", 0);
    let ran = rewrite("PREIS");
    assert!(ran.ends("needs_review", 1).to_string().contains("`PRIES` corrected to `PREIS`"), "{ran}");
}

#[test]
fn a_fix_is_held_to_its_lines_as_they_last_worked_and_so_is_its_recheck() {
    let (workspace, broken) = (shop(), "int(form[\"menge\"]) * PRIES");
    let working = "int(form[\"menge\"]) * PREIS + 5";
    git(&workspace.site(), &["init", "--quiet"]);
    for total in [working, broken] {
        workspace.write("app.py", APP.replace(broken, total));
        git(&workspace.site(), &["add", "--all"]);
        git(&workspace.site(), &["commit", "--quiet", "--message", "Work on the total"]);
    }
    workspace.verify(&[("app.py", broken, "5 + PREIS * int(form[\"menge\"])")], &[]).ends("verified", 0);
    let ran = workspace.verify(&[FIX], &[]);
    let commit = git(&workspace.site(), &["rev-parse", "--short=8", "HEAD~"]);
    assert!(ran.ends("needs_review", 1).to_string().contains(&format!("as they were in commit {commit}")), "{ran}");
    std::fs::remove_dir_all(workspace.site().join(".git")).unwrap();
    workspace.run(&["recheck", ran.run()]).ends("needs_review", 1);
}

#[test]
fn a_page_that_the_patch_makes_end_the_session_is_not_taken_for_a_logout() {
    let edit = ("app.py", "== \"/abmelden\"", "in (\"/abmelden\", \"/konto\")");
    let ran = shop().verify(&[FIX, edit], &["--trusted"]);
    assert!(ran.json["outcome"] != "verified" && ran.to_string().contains("/konto"), "{ran}");
}

#[test]
fn a_form_that_runs_the_patch_is_probed_however_many_stand_before_it() {
    let form = |nth| {
        format!(r#"<form method="post" action="/f/n{nth}x"><input name="t" required><button>Gut</button></form>"#)
    };
    let helper = "def notiz(text):\n    if not text:\n        return 422\n    open('notizen.txt', 'a').write(text)\n    return 200\n";
    let route = "        if self.path.startswith('/f/'):\n            return self.reply(notiz(form.get('t')) if self.path == '/f/nzx' else 200, 'So')\n";
    let app = APP.replace("class Site", &format!("{helper}class Site"));
    let workspace = shop();
    workspace.write("app.py", app.replace("        if self.path != ", &format!("{route}        if self.path != ")));
    workspace.write("konto.html", String::from_iter(('a'..='z').map(form)));
    let ran = workspace.verify(&[FIX, ("app.py", ".write(text)", ".write(text[:3])")], &["--trusted"]);
    assert!(ran.ends("needs_review", 1).to_string().contains("POST /f/nzx"), "{ran}");
}

#[test]
fn pages_past_a_logout_link_and_a_sibling_button_are_still_compared() {
    let edits =
        [FIX, ("konto.html", "href=\"/\"", "href=\"/konto\""), ("laden.html", "knopf.dataset.art", "String(\"kauf\")")];
    let ran = shop().verify(&edits, &[]).to_string();
    assert!(ran.contains("on /konto worked before") && ran.contains("both send the same POST /bestellen"), "{ran}");
}
