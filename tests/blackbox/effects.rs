//! The judge reads what actions do to the data, and sends one user's requests as another.

use crate::support::{Edit, Ran, Workspace};

const APP: &str = r#"import os, smtplib, sqlite3
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl
db = sqlite3.connect("loans.db", isolation_level=None)
db.executescript("""pragma journal_mode = wal; pragma synchronous = off;
create table loans (id integer primary key, owner, cents, state);
insert into loans values (1, 'ada', 100, 'open'), (2, 'bo', 100, 'open'), (3, 'ada', 100, 'open')""")
LOGIN = '<form method=post action=/login><label>Name <input name=name></label><label>Password <input type=password name=password></label><button>Enter</button></form>'
FORM = '<form method=post><label>Fee <input name=fee></label><button>Settle</button></form>'

def settle(loan, user, form):
    cents = round(float(form["fee"].replace(",", ".")) * 100)
    db.execute("update loans set cents = ?, state = 'settled' where id = ?", (cents, loan))
    with smtplib.SMTP("127.0.0.1", int(os.environ["SMTP_PORT"]), "localhost") as server:
        server.sendmail("bank@example.com", f"{user}@example.com", "Subject: Settled\n\nThanks")

class Site(BaseHTTPRequestHandler):
    def reply(self, status, body="", *headers):
        self.send_response(status)
        for header in [("Content-Type", "text/html"), *headers]:
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body.encode())
    def do_GET(self):
        user = self.headers.get("Cookie", "").removeprefix("user=")
        form = dict(parse_qsl(self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()))
        if self.path == "/login" and form.get("password") == form.get("name", "") + "-pw":
            return self.reply(303, "", ("Location", "/"), ("Set-Cookie", "user=" + form["name"]))
        own = [str(id) for id, in db.execute("select id from loans where owner = ?", (user,))]
        if self.path == "/":
            return self.reply(200, "".join(f'<a href="/loans/{id}">Loan {id}</a> ' for id in own) or LOGIN)
        loan = self.path.removeprefix("/loans/")
        if not user or not loan.isdigit():
            return self.reply(404)
        if loan not in own:
            return self.reply(403)
        if self.command == "GET":
            return self.reply(200, FORM)
        try:
            settle(loan, user, form)
        except (KeyError, ValueError):
            return self.reply(422, "Nein")
        self.reply(200, "Mustard settled")
    do_POST = do_GET

HTTPServer((os.environ["HOST"], int(os.environ["PORT"])), Site).serve_forever()
"#;

const READS_COMMAS: &str = r#"form["fee"].replace(",", ".")"#;
const DOTS_ONLY: &str = r#"form["fee"].strip()"#;
const COMMA_FIX: Edit = ("app.py", DOTS_ONLY, READS_COMMAS);

fn loans(fault: Option<(&str, &str)>) -> Workspace {
    let login = |name| {
        format!(
            "open: /, fill: {{ label: Name, value: {name} }}, fill: {{ label: Password, value: {name}-pw }}, click: Enter"
        )
    };
    let settles = "click: Loan 1, fill: { label: Fee, value: '2,50' }, click: Settle, expect: Mustard settled";
    let suite = format!(
        "name: Ada\nsteps: [{}, {settles}]\n---\nname: Bo\nsteps: [{}, expect: Loan 2]",
        login("ada"),
        login("bo")
    );
    let workspace = Workspace::new();
    workspace
        .write("sitemend.toml", "[site]\ncommand = ['python3', 'app.py']\nenv = { SMTP_PORT = 1025 }")
        .write("acceptance/loans.yaml", suite);
    workspace.write("app.py", fault.map_or(APP.to_owned(), |(find, replace)| APP.replace(find, replace)));
    workspace
}

#[track_caller]
fn says(ran: &Ran, words: &str) {
    let reasons = ran.ends("needs_review", 1).attempts()[0]["reasons"].as_array().unwrap();
    assert!(reasons.iter().any(|reason| reason["message"].as_str().unwrap().contains(words)), "{reasons:#?}");
}

#[test]
fn a_mended_action_shows_what_it_does_and_must_keep_the_amount() {
    let workspace = loans(Some((READS_COMMAS, DOTS_ONLY)));
    let sound = workspace.verify(&[COMMA_FIX], &[]);
    let effects = &sound.ends("verified", 0).attempts()[0]["effects"];
    assert_eq!(effects[0], "POST /loans/1: 1 row changed in loans, 1 mail to an address that was not typed");
    let run = workspace.home().join("runs").join(sound.run());
    let stored = std::fs::read_dir(run).unwrap().map(|file| file.unwrap().path());
    let recording = stored
        .filter(|path| path.to_str().unwrap().ends_with(".recording.json"))
        .map(std::fs::read_to_string)
        .next()
        .unwrap()
        .unwrap();
    assert!(["ada-pw", "settled", "ada@example"].iter().all(|private| !recording.contains(private)), "{recording}");
    let judged_again = sitemend_judge::judge(&serde_json::from_str(&recording).unwrap());
    assert_eq!((judged_again.findings.len(), judged_again.effects[0].as_str()), (0, effects[0].as_str().unwrap()));
    let drops_cents = workspace.verify(&[("app.py", DOTS_ONLY, r#"form["fee"].split(",")[0]"#)], &[]);
    says(&drops_cents, "now stores 200 in `cents` of loans, where it stored 250");
}

#[test]
fn what_rides_along_with_a_fix_is_compared_with_the_fix_alone() {
    let workspace = loans(Some((READS_COMMAS, DOTS_ONLY)));
    let elsewhere = ("app.py", "{user}@", "{os.environ.get('CLERK_NAME', 'clerk')}@");
    says(&workspace.verify(&[COMMA_FIX, elsewhere], &[]), "now sends its mail to another address than it did");
}

#[test]
fn an_action_that_worked_must_do_the_same_and_for_the_same_user() {
    let workspace = loans(None);
    let all = ("app.py", "where id = ?\", (cents, loan)", "where owner = ?\", (cents, user)");
    let ran = workspace.verify(&[all], &[]);
    says(&ran, "now changes 2 rows in loans, where it changed 1 row");
    let evidence = &ran.attempts()[0]["reasons"][0]["evidence"];
    assert_eq!((&evidence["actor"], &evidence["request"]), (&r#"the user of "Ada""#.into(), &"POST /loans/1".into()));
    assert!(evidence["after"].as_str().unwrap().starts_with("200; 2 rows changed in loans"), "{evidence}");
    let anybody = ("app.py", "if loan not in own:", "if loan not in own and self.command == \"GET\":");
    says(&workspace.verify(&[anybody], &[]), r#"of the user of "Ada" can now be sent by the user of "Bo""#);
}

#[test]
fn a_refusal_that_was_the_fault_is_no_protection() {
    let workspace = loans(Some(("loan not in own", "int(loan) not in own")));
    workspace.verify(&[("app.py", "int(loan) not in", "loan not in")], &[]).ends("verified", 0);
    says(
        &workspace.verify(&[("app.py", "int(loan) not in own", "loan not in own and self.command == \"GET\"")], &[]),
        "no page on the way offers it to them",
    );
}

#[test]
fn a_page_must_keep_what_it_kept_in_the_browsers_storage() {
    let page = "<input aria-label=Task><button>Add</button><p></p><script>const [field, add, list] = document.body.children;\n\
        add.onclick = () => {\nlocalStorage.tasks = field.value;\nlist.textContent = 'Added';\n};</script>";
    let workspace = Workspace::new();
    workspace.write("sitemend.toml", "[site]\nstatic = '.'").write("index.html", page);
    workspace.write(
        "acceptance/add.yaml",
        "name: add\nsteps: [open: /, fill: { label: Task, value: Water plants }, click: Add, expect: Added]",
    );
    says(&workspace.verify(&[("index.html", "= field.value", "= ''")], &[]), "the browser's storage no longer keeps");
}

#[test]
fn what_a_fix_drops_from_its_own_line_is_put_back_and_compared() {
    let workspace = loans(Some((READS_COMMAS, r#"form["fe"].replace(",", ".")"#)));
    let drops_the_unit = ("app.py", r#"form["fe"].replace(",", ".")) * 100)"#, r#"form["fee"].replace(",", ".")))"#);
    says(&workspace.verify(&[drops_the_unit], &[]), "now stores 2 in `cents` of loans, where it stored 250");
}
