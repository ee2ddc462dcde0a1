//! A rule edits what refers to the broken target, and nothing that merely reads the same.

use crate::visit::Visit;

const ROUTES: &str = r#"
@app.route("/contact")
def contact():
    return render_template("contact.html")

@app.route("/users/<id>/edit")
def edit_user(id):
    return render_template("user.html")

@app.route("/posts/<id>/change")
def change_post(id):
    return render_template("post.html")
"#;

#[test]
fn a_script_in_another_folder_keeps_its_own_relative_address() {
    let visit = Visit::to(&[
        ("dice/index.html", r#"<title>Dice</title><script src="/game.js"></script>"#),
        ("dice/game.js", "roll()"),
        ("maze/index.html", r#"<title>Maze</title><script src="game.js"></script><img src="//cdn.example/game.js">"#),
        ("maze/cache.js", r#"keep(["./index.html", "./game.js"]); load(HERE + "/game.js")"#),
        ("maze/game.js", "walk()"),
        ("notes.diff", r#"-<script src="/game.js"></script>"#),
        ("deploy.sh", r#"curl "/game.js""#),
    ]);
    let visit = visit.open_file("/dice/", "dice/index.html").asks("script", "GET /game.js", 404).misses("Six");
    visit.is_mended_by(&[("dice/index.html", "/game.js", "/dice/game.js")]);
    assert!(visit.proposals().iter().flat_map(|patch| &patch.edits).all(|edit| edit.file == "dice/index.html"));
}

#[test]
fn titles_captions_comments_and_prose_stay_as_they_are() {
    let page = r#"<title>Was abuot.html</title><title>abuot.html</title><!-- "/abuot.html" -->
<a title="/abuot.html" href="abuot.html">abuot.html</a><input value="/abuot.html"><code>"/abuot.html"</code>"#;
    Visit::to(&[
        ("index.html", page),
        ("about.html", "<title>About</title>"),
        ("menu.json", r#"[{"title": "/abuot.html", "url": "/abuot.html"}]"#),
        ("README.md", "It was `/abuot.html` once."),
    ])
    .open_file("/", "index.html")
    .click("a")
    .loads("GET /abuot.html", 404)
    .misses("About")
    .is_mended_by(&[
        ("index.html", "href=\"abuot", "href=\"about"),
        ("menu.json", "url\": \"/abuot", "url\": \"/about"),
    ]);
}

#[test]
fn a_computed_address_changes_only_where_all_of_it_fits() {
    let (user, post) =
        (r#"<a href="/users/{{ u.id }}/change">Edit</a>"#, r#"<a href="/posts/{{ p.id }}/change">Edit</a>"#);
    let script = r#"go("/users/" + id + "/change"); go(`/posts/${id}/change`); go(base + "/change")"#;
    Visit::to(&[("app.py", ROUTES), ("templates/a.html", &format!("{post}{user}")), ("static/a.js", script)])
        .open("/", r#"<a href="/users/7/change">Edit</a>"#)
        .click("a")
        .loads("GET /users/7/change", 404)
        .then("expect url /users/7/edit")
        .is_mended_by(&[
            ("templates/a.html", "u.id }}/change", "u.id }}/edit"),
            ("static/a.js", "\"/change", "\"/edit"),
        ]);
}

#[test]
fn a_relative_link_of_another_template_is_left_to_its_own_page() {
    let nav = r#"<a class="menu" href="contact">Contact</a>"#;
    let visit = Visit::to(&[
        ("app.py", ROUTES),
        ("templates/a-seller.html", r#"<a href="contact">Write to this seller</a>"#),
        ("templates/nav.html", nav),
    ]);
    let visit = visit.open("/users/7/edit", nav).click("a").loads("GET /users/7/contact", 404).misses("Write");
    visit.is_mended_by(&[("templates/nav.html", "\"contact", "\"/contact")]);
    assert!(visit.proposals().iter().all(|patch| patch.edits.len() == 1));
}

#[test]
fn a_generators_link_that_finds_its_file_is_not_touched() {
    Visit::to(&[
        ("docs/index.md", "[setup.md](setup.md)\n"),
        ("docs/api/index.md", "[Set up](setup.md)\n"),
        ("docs/api/setup.md", "# Keys\n"),
    ])
    .open("/", r#"<a href="setup.md">setup.md</a>"#)
    .click("a")
    .loads("GET /setup.md", 404)
    .misses("Keys")
    .is_mended_by(&[("docs/index.md", "(setup.md", "(api/setup.md")]);
}

#[test]
fn a_fragment_that_another_page_has_is_kept_there() {
    Visit::to(&[("a.md", "[Rates](shop.md#price)\n"), ("b.md", "[What it costs](#price)\n\n## Prices\n")])
        .open("/b/", r##"<a href="#price">What it costs</a><h2 id="prices">Prices</h2>"##)
        .click("a")
        .misses("Ten")
        .is_mended_by(&[("b.md", "#price", "#prices")]);
}

#[test]
fn a_name_that_another_page_defines_is_kept_there() {
    Visit::to(&[
        ("a/index.html", r#"<title>A</title><script src="app.js"></script><button onclick="saveItem()">Go</button>"#),
        ("a/app.js", "function saveItems() { store.saveItem(1); }"),
        ("b/app.js", "function saveItem() {}\nsaveItem();"),
        ("server.py", "def saveItem(): pass"),
    ])
    .open_file("/a/", "a/index.html")
    .asks("script", "GET /a/app.js", 200)
    .click("button")
    .console("Uncaught ReferenceError: saveItem is not defined", "/a/")
    .misses("Saved")
    .is_mended_by(&[("a/index.html", "saveItem", "saveItems")]);
}

#[test]
fn a_mail_address_that_is_given_its_scheme_elsewhere_is_kept() {
    let link = r#"<a href="ada@example.com">Write</a>"#;
    Visit::to(&[("index.html", link), ("site.js", r#"const link = "ada@example.com"; go("mailto:" + link);"#)])
        .open("/", link)
        .click("a")
        .misses("Nothing alike")
        .is_mended_by(&[("index.html", "ada@", "mailto:ada@")]);
}
