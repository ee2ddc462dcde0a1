use crate::visit::Visit;

fn raced(files: &[(&str, &str)], summary: &str) -> Visit {
    Visit::to(files).open("/", "<p>Home</p>").then(summary).misses("1 member")
}

const APP: &str =
    "import store\n\n@app.post('/join')\ndef join():\n    store.enrol(request.form['email'])\n    return 'ok'\n";
const STORE: &str = r#"import sqlite3
import time


@logged
def enrol(email):
    """Once each."""
    if not run("SELECT 1 FROM members WHERE email = ?", email):
        run("""
INSERT INTO members VALUES (?)""", email)
"#;

#[test]
fn a_check_and_its_insert_go_under_one_lock() {
    raced(&[("app.py", APP), ("store.py", STORE)], "send POST /join, 4 at once").is_mended_by(&[
        ("store.py", "import time", "import threading\nimport time"),
        ("store.py", "@logged", "ENROL_LOCK = threading.Lock()\n\n\n@logged"),
        ("store.py", "    if not", "    with ENROL_LOCK:\n        if not"),
        ("store.py", "    run(\"\"\"", "        run(\"\"\""),
    ]);
}

#[test]
fn requests_that_never_overlapped_get_no_lock() {
    raced(&[("app.py", APP), ("store.py", STORE)], "send POST /join").gets_no_proposal();
}

#[test]
fn handlers_that_wait_between_check_and_insert_take_turns() {
    let body = "  if (await has(req.body)) return res.sendStatus(409);\n  await insert(req.body);\n";
    let server = format!("const app = express();\n\napp.post('/join', async (req, res) => {{\n{body}}});\n");
    let queued = "  const earlierTurn = joinTurn;
  let endTurn;
  joinTurn = new Promise((resolve) => (endTurn = resolve));
  await earlierTurn;
  try {
    if (await has(req.body)) return res.sendStatus(409);
    await insert(req.body);
  } finally {
    endTurn();
  }
";
    raced(&[("server.js", &server)], "send POST /join, 4 at once").is_mended_by(&[
        ("server.js", body, queued),
        ("server.js", "app.post", "let joinTurn = Promise.resolve();\n\napp.post"),
    ]);
}

#[test]
fn a_site_with_worker_processes_gets_only_a_lock_that_they_share() {
    let visit =
        |procfile| raced(&[("app.py", APP), ("store.py", STORE), ("Procfile", procfile)], "send POST /join, 4 at once");
    let forking = visit("web: gunicorn -w 4 app:app");
    forking.is_mended_by(&[
        ("store.py", "import sqlite3", "import fcntl\nimport sqlite3"),
        (
            "store.py",
            "    if not",
            "    with open(__file__) as turn:\n        fcntl.flock(turn, fcntl.LOCK_EX)\n        if not",
        ),
        ("store.py", "    run(\"\"\"", "        run(\"\"\""),
    ]);
    assert!(!format!("{:?}", forking.proposals()).contains("threading"));
    visit("web: gunicorn -k gevent app:app").gets_no_proposal();
}
