//! Values that do not reach their handler: in addresses, and in forms.

use crate::visit::Visit;

const APP: &str = "@app.get('/')\ndef home():\n    return render_template('home.html', posts=all())\n\n\
    @app.get('/posts/<post_id>')\ndef post(post_id):\n    return show(request.args.get('revision'))\n\n\
    @app.post('/save')\ndef save():\n    return keep(request.form['title'], request.form['project'])\n";
const HOME: &str = "templates/home.html";

fn opened(template: &str, page: &str) -> Visit {
    Visit::to(&[("app.py", APP), (HOME, template)]).open("/", page)
}

#[test]
fn a_query_name_is_spelt_as_the_handler_reads_it() {
    opened(
        r#"<a href="{{ url_for('post', post_id=1, revison=2) }}">Older</a>"#,
        r#"<a href="/posts/1?revison=2">Older</a>"#,
    )
    .click("a")
    .loads("GET /posts/1?revison=2 revison", 200)
    .misses("Revision 2")
    .is_mended_by(&[(HOME, "revison", "revision")]);
}

#[test]
fn a_value_with_a_reserved_sign_is_encoded() {
    opened(r#"<a href="/posts/{{ t }}">{{ t }}</a>"#, r#"<a href="/posts/C#">C#</a>"#)
        .click("a")
        .loads("GET /posts/C", 200)
        .misses("Posts on C#")
        .is_mended_by(&[(HOME, "/{{ t }}", "/{{ t|urlencode }}")]);
}

#[test]
fn a_routes_value_is_renamed_or_added() {
    for (given, old, new) in [(", id=p.id", " id=", " post_id="), ("", "'post'", "'post', post_id=p.id")] {
        let template =
            format!("{{% for p in posts %}}<a href=\"{{{{ url_for('post'{given}) }}}}\">Read</a>{{% endfor %}}");
        let visit = Visit::to(&[("app.py", APP), (HOME, &template)]).then("open /").loads("GET /", 500);
        visit
            .logs("BuildError: Could not build url for endpoint 'post'. Did you forget to specify values ['post_id']?")
            .is_mended_by(&[(HOME, old, new)]);
    }
}

#[test]
fn a_blank_part_is_taken_from_the_loops_item() {
    let template = r#"{% for p in posts %}<a href="/posts/{{ entry.id }}">Read</a>{% endfor %}"#;
    opened(template, r#"<a href="/posts/">Read</a>"#)
        .click("a")
        .loads("GET /posts/", 404)
        .is_mended_by(&[(HOME, "entry.id", "p.id")]);
}

#[test]
fn a_link_gets_its_hash_or_loses_the_authors_machine() {
    let page = r#"<h1>Help</h1><a href="prices">Prices</a><p id="prices">"#;
    let visit = Visit::to(&[("index.html", page)]).open("/", page).click("a").loads("GET /prices", 404);
    visit.is_mended_by(&[("index.html", "\"prices\">Prices", "\"#prices\">Prices")]);
    let page = r#"<h1>Help</h1><a href="http://localhost/shop/faq.html">FAQ</a>"#;
    let visit = Visit::to(&[("index.html", page), ("faq.html", "<h1>FAQ</h1>")]).open("/", page).click("a");
    visit.is_mended_by(&[("index.html", "http://localhost/shop", "")]);
}

fn form(fields: &str) -> Visit {
    let page = format!(
        r#"<form method="post" action="/save"><input name="title" id="t">{fields}<button>Save</button></form>"#
    );
    opened(&page, &page).fill("#t")
}

#[test]
fn a_disabled_field_that_the_handler_reads_becomes_read_only() {
    let visit = form(r#"<input name="project" value="Atlas" disabled>"#).click("button").loads("POST /save title", 400);
    visit.is_mended_by(&[(HOME, "disabled", "readonly")]);
}

#[test]
fn a_second_field_with_one_name_gets_its_own() {
    let visit = form(r#"<label>Project <input name="title" size="9"></label>"#).click("button");
    visit.loads("POST /save title title", 400).is_mended_by(&[(HOME, "\"title\" size", "\"project\" size")]);
}

#[test]
fn a_number_field_takes_the_fraction_that_was_typed_but_keeps_its_range() {
    let typed = || {
        form(r#"<input name="project" type="number" min="1" max="9">"#).fill("[min]").holding("42.50").click("button")
    };
    typed().misses("Saved").stopped_by("[min]", "stepMismatch").is_mended_by(&[(HOME, "\"9\"", "\"9\" step=\"0.01\"")]);
    typed().misses("Saved").stopped_by("[min]", "rangeOverflow").gets_no_proposal();
}

#[test]
fn two_faults_of_one_form_are_offered_together() {
    let page = r#"<form method="post" action="/save"><input name="title"><input name="project" disabled>
        <input type="file" name="photo"><button>Save</button></form>"#;
    let visit = opened(page, page).fill("input").act("upload", "[type=file]").click("button");
    let patches = visit.loads("POST /save title photo", 400).proposals();
    let does_both = |patch: &&sitemend_core::patch::Patch| {
        ["enctype", "readonly"].iter().all(|word| patch.edits.iter().any(|edit| edit.replace.contains(word)))
    };
    assert!(patches.iter().any(|patch| does_both(&patch)), "{patches:#?}");
}

#[test]
fn an_htmx_request_gets_its_routes_method() {
    let page = r#"<form hx-put="/save"><input name="title"><button>Save</button></form>"#;
    let visit = opened(page, page).fill("input").click("button").fetches("PUT /save title", 405);
    visit.misses("Saved").is_mended_by(&[(HOME, "hx-put", "hx-post")]);
}
