use crate::visit::Visit;

const FLASK: &str = r#"
@app.route("/")
def home():
    return render_template("home.html")

@app.route("/about")
def about():
    return render_template("about.html")

@app.route("/contact")
def contact():
    return render_template("contact.html")

@app.route("/users/<int:id>/edit")
def edit_user(id):
    return "Edit"

@app.post("/logout")
def logout():
    return redirect("/")
"#;

/// A Flask site whose navigation is `nav`, and shows as `page`.
fn flask(nav: &str, page: &str) -> Visit {
    Visit::to(&[("app.py", FLASK), ("templates/nav.html", nav), ("templates/contact.html", "<h1>Write to us</h1>")])
        .open("/", page)
        .click("a")
}

#[test]
fn a_misspelt_link_is_mended_in_every_file_whatever_its_quotes() {
    Visit::to(&[
        ("app.py", FLASK),
        (
            "templates/a.html",
            "\u{feff}<A HREF='/contcat#top'>Contact</A>\r\n<a href=/contcat>x</a>\r\n<a href=/contcat>x</a>\r\n",
        ),
        ("menu.json", r#"[{"url": "/contcat"}, {"url": "/contcat-form"}]"#),
        ("tests/test_nav.py", "assert '/contcat'"),
    ])
    .open_file("/", "templates/a.html")
    .click("a")
    .loads("GET /contcat", 404)
    .misses("Write")
    .is_mended_by(&[
        ("templates/a.html", "contcat", "contact"),
        ("templates/a.html", "contcat", "contact"),
        ("templates/a.html", "contcat", "contact"),
        ("menu.json", "contcat", "contact"),
    ]);
}

#[test]
fn a_moved_page_is_found_by_the_links_words_or_by_the_expected_text() {
    for (label, expected) in [("Contact us", "Nothing alike"), ("Say hello", "Write to us")] {
        let link = format!(r#"<a href="/old/reach">{label}</a>"#);
        let visit = flask(&link, &link).loads("GET /old/reach", 404).misses(expected);
        visit.is_mended_by(&[("templates/nav.html", "/old/reach", "/contact")]);
    }
}

#[test]
fn a_link_with_no_likely_target_gets_no_guess() {
    let link = r#"<a href="/careers">Jobs</a>"#;
    flask(link, link).loads("GET /careers", 404).misses("Vacancies").gets_no_proposal();
}

#[test]
fn only_the_wrong_piece_of_a_computed_address_changes() {
    for source in
        [r#"<a href="/users/{{ user.id }}/edti">Edit</a>"#, r#"<script>a.href = "/users/" + id + "/edti";</script>"#]
    {
        let visit = flask(source, r#"<a href="/users/7/edti">Edit</a>"#).loads("GET /users/7/edti", 404).misses("Name");
        visit.is_mended_by(&[("templates/nav.html", "edti", "edit")]);
    }
}

#[test]
fn a_relative_link_in_shared_navigation_becomes_absolute() {
    Visit::to(&[("app.py", FLASK), ("templates/nav.html", r#"<a href="contact" class="contact">Contact</a>"#)])
        .open_file("/users/7/edit", "templates/nav.html")
        .click("a")
        .loads("GET /users/7/contact", 404)
        .misses("Write")
        .is_mended_by(&[("templates/nav.html", "contact", "/contact")]);
}

#[test]
fn static_pages_keep_relative_links_each_from_its_own_folder() {
    Visit::to(&[
        ("public/index.html", r#"<title>Home</title><a href="Pricing.html">Prices</a>"#),
        (
            "public/blog/one.html",
            r#"<title>One</title><a href="../Pricing.html">Prices</a> <a href="Pricing.html">Post</a>"#,
        ),
        ("public/blog/Pricing.html", "<title>A post</title>"),
        ("public/pricing.html", "<h1>Prices</h1>"),
    ])
    .open_file("/", "public/index.html")
    .click("a")
    .loads("GET /Pricing.html", 404)
    .misses("Prices")
    .is_mended_by(&[("public/index.html", "Pricing", "pricing"), ("public/blog/one.html", "Pricing", "pricing")]);
}

#[test]
fn routes_are_known_through_django_includes_express_mounts_and_fastapi_prefixes() {
    let sites: [&[(&str, &str)]; 4] = [
        &[
            ("site/urls.py", r#"path("shop/", include("shop.urls"))"#),
            ("shop/urls.py", r#"path("basket", views.basket)"#),
        ],
        &[
            ("server.js", "const r = require('./routes/store');\napp.use('/shop', r);"),
            ("routes/store.js", "router.get('/basket', show);"),
        ],
        &[("main.py", "router = APIRouter(prefix=\"/shop\")\n@router.get(\"/basket\")\ndef show():\n    pass\n")],
        &[("index.php", "<?php switch ($path) {\n  case '/shop/basket':\n    show();\n}")],
    ];
    for files in sites {
        let link = ("views/nav.html", r#"<a href="/shop/baskte">Go</a>"#);
        let visit = Visit::to(&[files, &[link]].concat()).open("/", link.1).click("a").loads("GET /shop/baskte", 404);
        visit.misses("Total").is_mended_by(&[(link.0, "baskte", "basket")]);
    }
}

#[test]
fn a_menu_is_not_taken_for_routes_and_pages_are_known_by_their_templates() {
    let app = "MENU = {\"/prices\": \"Pricing\"}\n\ndef page(path):\n    return read(f'templates{path}.html')\n";
    Visit::to(&[("app.py", app), ("templates/index.html", "Hello"), ("templates/pricing.html", "Plans")])
        .open("/", r#"<a href="/prices">Pricing</a>"#)
        .click("a")
        .loads("GET /prices", 404)
        .misses("Plans")
        .is_mended_by(&[("app.py", "/prices", "/pricing")]);
}

#[test]
fn a_link_that_forgets_the_apps_prefix_asks_the_framework() {
    Visit::to(&[
        ("app.py", FLASK),
        ("templates/nav.html", r#"<a href="/contact">Contact</a><a href="{{ url_for('home') }}">"#),
    ])
    .open("/app/about", r#"<a href="/contact">Contact</a>"#)
    .click("a")
    .loads("GET /contact", 404)
    .misses("Write")
    .is_mended_by(&[("templates/nav.html", "/contact", "{{ url_for('contact') }}")]);
}

#[test]
fn a_computed_link_that_forgets_the_prefix_gets_the_frameworks_root() {
    let source = r#"<a href="/users/{{ id }}/edit">Edit</a> <a href="{{ url_for('home') }}">Home</a>"#;
    Visit::to(&[("app.py", FLASK), ("templates/nav.html", source)])
        .open("/app/about", r#"<a href="/users/7/edit">Edit</a>"#)
        .click("a")
        .loads("GET /users/7/edit", 404)
        .misses("Name")
        .is_mended_by(&[("templates/nav.html", "/users", "{{ request.script_root }}/users")]);
}

#[test]
fn a_misspelt_route_is_mended_rather_than_the_link_to_it() {
    let link = r#"<a href="/contact">Contact</a>"#;
    Visit::to(&[("app.py", &FLASK.replace("\"/contact\"", "\"/contcat\"")), ("templates/nav.html", link)])
        .open("/", link)
        .click("a")
        .loads("GET /contact", 404)
        .misses("Write")
        .is_mended_by(&[("app.py", "/contcat", "/contact")]);
}

#[test]
fn an_unknown_route_name_is_taken_from_the_log() {
    Visit::to(&[("app.py", FLASK), ("templates/nav.html", r#"<a href="{{ url_for("contact_page") }}">Contact</a>"#)])
        .then("open /")
        .loads("GET /", 500)
        .misses("Welcome")
        .failure(|failure| failure.server_log = "BuildError: Could not build url for endpoint 'contact_page'.".into())
        .is_mended_by(&[("templates/nav.html", "contact_page", "contact")]);
}

#[test]
fn a_link_to_the_wrong_live_page_changes_alone_and_keeps_its_helper() {
    let page = r#"<a href="/about">Contact</a><a href="/about">About</a>"#;
    for (source, old, new) in [
        (page.replace("/about", "{{ url_for('about') }}"), "'about'", "'contact'"),
        (r#"{% set menu = [("/about", "Contact"), ("/about", "About")] %}"#.to_owned(), "/about", "/contact"),
    ] {
        flask(&source, page).loads("GET /about", 200).misses("Write to us").is_mended_by(&[(
            "templates/nav.html",
            old,
            new,
        )]);
    }
}

#[test]
fn a_helper_is_kept_when_another_journey_has_seen_the_right_page() {
    let app = format!("{FLASK}\n@app.route('/users/<id>/posts')\ndef posts(id):\n    pass\n");
    Visit::to(&[("app.py", &app), ("templates/nav.html", r#"<a href="{{ url_for('posts', id=id) }}">Edit</a>"#)])
        .open("/users/7/edit", r#"<a href="/users/7/posts">Edit</a>"#)
        .click("a")
        .loads("GET /users/7/posts", 200)
        .misses("Name")
        .is_mended_by(&[("templates/nav.html", "posts", "edit_user")]);
}

#[test]
fn a_link_to_a_post_route_becomes_a_form_and_the_route_stays_closed_to_get() {
    let link = r#"<a class="quiet" href="/logout">Log out</a>"#;
    let form = r#"<form method="post" action="/logout"><button type="submit" class="quiet">Log out</button></form>"#;
    flask(link, link).loads("GET /logout", 405).misses("Bye").is_mended_by(&[("templates/nav.html", link, form)]);
}

#[test]
fn addresses_that_browsers_misread_are_mended() {
    for (wrong, right) in [("//contact", "/contact"), ("ada@example.com", "mailto:ada@example.com")] {
        let link = format!(r#"<a href="{wrong}">Go</a>"#);
        flask(&link, &link).misses("Nothing alike").is_mended_by(&[("templates/nav.html", wrong, right)]);
    }
}

#[test]
fn a_misspelt_fragment_is_mended() {
    let page = r##"<a href="#pricng">Pricing</a><h2 id="pricing">Pricing</h2>"##;
    flask(page, page).then("expect url /#pricing").is_mended_by(&[("templates/nav.html", "pricng", "pricing")]);
}

#[test]
fn a_missing_script_is_found_among_the_static_files() {
    let source = r#"<script src="{{ url_for('static', filename='js/from.js') }}"></script>"#;
    Visit::to(&[
        ("app.py", FLASK),
        ("templates/a.html", source),
        ("static/js/form.js", "go()"),
        ("static/js/form.css", ""),
    ])
    .open("/", r#"<script src="/static/js/from.js"></script>"#)
    .asks("script", "GET /static/js/from.js", 404)
    .misses("Ready")
    .is_mended_by(&[("templates/a.html", "from.js", "form.js")]);
}

#[test]
fn journeys_that_fail_for_different_causes_get_one_patch() {
    let page = r#"<a href="/abuot">About</a> <form><button type="button">Send</button></form>"#;
    flask(page, page)
        .loads("GET /abuot", 404)
        .misses("Team")
        .again()
        .open("/", page)
        .click("button")
        .misses("Thanks")
        .is_mended_by(&[("templates/nav.html", "abuot", "about"), ("templates/nav.html", "\"button\"", "\"submit\"")]);
}

#[test]
fn a_word_that_stands_only_in_the_link_is_a_slip() {
    let menu = "<?php echo '<a href=\"?shema=\">Schema</a>'; if (isset($_GET['schema'])) { draw(); }";
    let visit = Visit::to(&[("index.php", menu)]).open("/", r#"<a href="?shema=">Schema</a>"#).click("a");
    visit.loads("GET /?shema=", 200).misses("Tables").is_mended_by(&[("index.php", "shema", "schema")]);
}

#[test]
fn a_generators_link_names_a_source_file_that_exists() {
    let visit =
        Visit::to(&[("docs/index.md", "[Set up](installation.md)\n"), ("docs/guide/install.md", "# Setting up\n")]);
    let visit =
        visit.open("/", r#"<a href="installation.md">Set up</a>"#).click("a").loads("GET /installation.md", 404);
    visit.misses("Setting up").is_mended_by(&[("docs/index.md", "installation.md", "guide/install.md")]);
}

#[test]
fn a_relative_link_in_a_template_is_rooted_as_its_neighbours_are() {
    let theme = r#"<link href="{{ style|url }}"><a class="menu" href="{{ item.url }}">{{ item.title }}</a>"#;
    let visit = Visit::to(&[("theme/base.html", theme)]).open("/guide/", r#"<a class="menu" href="about/">About</a>"#);
    let visit = visit.click("a").loads("GET /guide/about/", 404).misses("Who we are");
    visit.is_mended_by(&[("theme/base.html", "item.url", "item.url|url")]);
}

#[test]
fn a_route_is_not_moved_because_its_name_resembles_a_dead_link() {
    let link = r#"<a href="/change-password/">Change password</a>"#;
    let urls = r#"path("password/change/", views.change, name="change_password")"#;
    let visit = Visit::to(&[("urls.py", urls), ("templates/nav.html", link)]).open("/", link).click("a");
    let patches = visit.loads("GET /change-password/", 404).misses("Current").proposals();
    assert!(
        !patches.is_empty() && patches.iter().all(|patch| patch.edits[0].file == "templates/nav.html"),
        "{patches:#?}"
    );
}

#[test]
fn a_link_for_a_router_in_the_browser_gets_a_view_that_exists() {
    let routes = r#"<Route path="/about-us" element={<About />} /> <Route path="/shop" element={<Shop />} />"#;
    for href in ["/company", "#/company"] {
        Visit::to(&[("src/App.jsx", routes), ("src/Nav.jsx", r#"<Link to="/company">About us</Link>"#)])
            .open("/", &format!(r#"<a href="{href}">About us</a>"#))
            .click("a")
            .misses("Founded")
            .is_mended_by(&[("src/Nav.jsx", "/company", "/about-us")]);
    }
}

#[test]
fn a_route_with_parameters_is_called_as_its_neighbour_is() {
    let app = "@app.route('/<team>/bills')\ndef bills(team):\n    pass\n\n@app.route('/<team>/totals')\ndef totals(team):\n    pass\n";
    let nav = r#"<a href="{{ url_for('bills', team=team.id) }}">Bills</a><a href="{{ sums }}">Totals</a>"#;
    Visit::to(&[("app.py", app), ("templates/nav.html", &nav.replace("{{ sums }}", "sums"))])
        .open("/red/bills", r#"<a href="/red/bills">Bills</a><a href="sums">Totals</a>"#)
        .click("a + a")
        .loads("GET /red/sums", 404)
        .misses("Owed")
        .is_mended_by(&[("templates/nav.html", "sums", "{{ url_for('totals', team=team.id) }}")]);
}

#[test]
fn a_mail_link_is_mended_though_the_journey_only_looks_at_it() {
    let link = r#"<a href="ada@example.com">Write</a>"#;
    let visit =
        Visit::to(&[("index.html", link)]).open("/", link).then("expect css `a[href^='mailto:']` to be visible");
    visit.is_mended_by(&[("index.html", "ada@", "mailto:ada@")]);
}

#[test]
fn a_fragment_in_prose_gets_the_page_that_has_its_heading() {
    for (link, page) in [("[water](#watering-hours)", "rules.md"), ("[[#watering-hours|water]]", "rules")] {
        Visit::to(&[("docs/index.md", link), ("docs/rules.md", "# Rules\n\n## Watering hours\n")])
            .open("/", r##"<a href="#watering-hours">water</a>"##)
            .click("a")
            .misses("No hoses")
            .is_mended_by(&[("docs/index.md", "#", &format!("{page}#"))]);
    }
}
