//! Repairs that rest on what only the browser or the running app can tell, and sound fixes that must raise no alarm.

use crate::support::Workspace;

fn site(settings: &str, files: &[(&str, &str)], steps: &[&str]) -> Workspace {
    let site = Workspace::new();
    site.write("sitemend.toml", format!("[site]\n{settings}\n[acceptance]\ntimeout = \"2s\"\n"));
    for (path, text) in files {
        site.write(path, text);
    }
    site.write("acceptance/a.yaml", format!("name: it works\nsteps:\n- open: /\n- {}\n", steps.join("\n- ")));
    site
}

#[track_caller]
fn is_repaired_with(site: &Workspace, text: &str) {
    let ran = site.run(&["repair", "--proposers", "rules"]);
    assert!(ran.ends("verified", 0).attempts().last().unwrap()["diff"].as_str().unwrap().contains(text), "{ran}");
}

const PHP: &str = r#"command = ["php", "-S", "{host}:{port}"]"#;

#[test]
fn the_browsers_word_on_a_field_is_followed_on_a_site_that_writes_its_own_port() {
    let page = r#"<!doctype html><title>Shop</title>
<form method="post" action="http://<?= $_SERVER['SERVER_NAME'] ?>:<?= $_SERVER['SERVER_PORT'] ?>/">
<label>Price <input type="number" name="price"></label><button>Save</button></form>
<?php if (isset($_POST['price'])) echo 'Listed at ', htmlspecialchars($_POST['price']); ?>
"#;
    let steps = ["fill: { label: Price, value: \"42.50\" }", "click: Save", "expect: Listed at 42.50"];
    is_repaired_with(&site(PHP, &[("index.php", page)], &steps), "step=\"0.01\"");
}

#[test]
fn a_route_that_only_the_running_app_knows_is_linked() {
    let app = r#"import os
from flask import Flask, render_template

app = Flask(__name__)
for topic in ["opening", "delivery"]:
    app.add_url_rule(f"/{topic}-times", f"{topic}_times", lambda topic=topic: f"<h1>{topic} times: nine to five</h1>")


@app.get("/")
def home():
    return render_template("home.html")


if __name__ == "__main__":
    app.run(os.environ["HOST"], os.environ["PORT"])
"#;
    let settings = "command = [\"python3\", \"app.py\"]\ninstall = [[\"pip\", \"install\", \"flask\"]]";
    let files =
        [("app.py", app), ("templates/home.html", r#"<a href="/delivery"><button>Delivery times</button></a>"#)];
    is_repaired_with(
        &site(settings, &files, &["click: { role: button, name: Delivery times }", "expect: nine to five"]),
        "/delivery-times",
    );
}

#[test]
fn a_page_that_keeps_its_data_in_the_browser_owes_the_server_nothing() {
    let page = r#"<!doctype html><title>List</title><h1>List</h1><input aria-label="Item"><p></p>
<script src="library.js"></script><script src="lists.js"></script>"#;
    let script = "document.querySelector('input').onchange = ({ target }) => {\n  \
        document.querySelector('p').textContent = localStorage.item = target.value;\n};\n";
    let files = [("index.html", page), ("library.js", "const sync = (url) => $.ajax(url);\n"), ("list.js", script)];
    let steps = ["fill: { label: Item, value: Buy milk }", "press: Enter", "expect: { css: p, text: Buy milk }"];
    is_repaired_with(&site("static = \".\"", &files, &steps), "\"list.js\"");
}

#[test]
fn a_dead_link_is_led_to_the_page_that_the_unreached_steps_expect() {
    let files = [
        ("index.html", r#"<a href="old.html">Read more</a>"#),
        ("history.html", "<p>Founded in 1990"),
        ("crew.html", "<p>Ada steers the boat"),
    ];
    is_repaired_with(&site("static = \".\"", &files, &["click: Read more", "expect: Ada steers"]), "crew.html");
}

#[test]
fn a_value_that_a_script_puts_into_the_next_address_is_encoded() {
    let page = r#"<input id="term" aria-label="Term"><button>Find</button>
<p><?= htmlspecialchars('No ' . ($_GET['q'] ?? 'term') . ' here') ?></p><script src="find.js"></script>"#;
    let script = "document.querySelector('button').onclick = function () {\n  \
        const term = document.getElementById('term').value;\n  location = '/?q=' + term;\n};\n";
    let steps = ["fill: { label: Term, value: salt & pepper }", "click: Find", "expect: No salt & pepper here"];
    is_repaired_with(&site(PHP, &[("index.php", page), ("find.js", script)], &steps), "encodeURIComponent");
}

#[test]
fn a_name_that_a_template_reads_in_vain_is_bound_to_one_that_is_passed() {
    let app = "from flask import Flask, render_template\napp = Flask(__name__)\n\n@app.get('/')\ndef home():\n    \
        return render_template('home.html', recipes=['Soup'])\n";
    let settings =
        "command = ['python3', '-m', 'flask', 'run', '--port={port}']\ninstall = [['pip', 'install', 'flask']]";
    let files =
        [("app.py", app), ("templates/home.html", "<h1>Menu</h1>{% for own in recipies %}<p>{{ own }}{% endfor %}")];
    is_repaired_with(&site(settings, &files, &["expect: Soup"]), "in recipes");
}
