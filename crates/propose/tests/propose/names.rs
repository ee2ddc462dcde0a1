//! Names that resolve to nothing, and code that does not parse.

use crate::visit::Visit;

const FORM: &str = r#"<form method="post" action="/notes"><input name="title"><button>Save</button></form>"#;

/// A Flask app whose handler has `body`, and crashes on its first line with `error`.
fn crashed(body: &str, error: &str, more: &[(&str, &str)]) -> Visit {
    let app = format!("from flask import request\n\n@app.post('/notes')\ndef save():\n{body}");
    let visit = Visit::to(&[&[("app.py", app.as_str()), ("templates/new.html", FORM)], more].concat());
    let log = format!("Traceback:\n  File \"/site/app.py\", line 5, in save\n{error}\n");
    visit.open("/", FORM).fill("input").click("button").loads("POST /notes title", 500).logs(&log)
}

#[test]
fn a_name_of_the_framework_is_imported() {
    crashed("    return redirect('/')\n", "NameError: name 'redirect' is not defined", &[]).is_mended_by(&[(
        "app.py",
        "import request",
        "import request, redirect",
    )]);
}

#[test]
fn a_class_of_the_site_is_imported_from_its_module() {
    crashed(
        "    Note(request.form)\n",
        "NameError: name 'Note' is not defined",
        &[("models.py", "class Note:\n    pass\n")],
    )
    .is_mended_by(&[("app.py", "from flask", "from models import Note\nfrom flask")]);
}

#[test]
fn a_variable_is_bound_in_its_own_function_first() {
    let body = "    heading = request.form['title']; store(headng)\n\ndef other():\n    headings = headng\n";
    crashed(body, "NameError: name 'headng' is not defined", &[]).is_mended_by(&[("app.py", "(headng)", "(heading)")]);
}

#[test]
fn a_column_is_bound_to_the_schema() {
    let body = "    db.execute('INSERT INTO notes (titel) VALUES (?)', (request.form['title'],)); db.commit()\n";
    let schema = [("schema.sql", "CREATE TABLE notes (id INTEGER, title TEXT);")];
    crashed(body, "sqlite3.OperationalError: table notes has no column named titel", &schema)
        .is_mended_by(&[("app.py", "titel", "title")]);
}

#[test]
fn a_template_is_found_in_its_folder() {
    let body = "    return render_template('saved.html')\n";
    crashed(body, "jinja2.exceptions.TemplateNotFound: saved.html", &[("templates/notes/saved.html", "<p>Saved</p>")])
        .is_mended_by(&[("app.py", "'saved.html'", "'notes/saved.html'")]);
}

#[test]
fn a_reply_that_is_dropped_is_returned() {
    let body = "    store(request.form['title'])\n    redirect('/')\n";
    crashed(body, "TypeError: The view function did not return a valid response.", &[]).is_mended_by(&[(
        "app.py",
        "    redirect",
        "    return redirect",
    )]);
}

#[test]
fn a_handler_takes_its_routes_parameter() {
    let app = "@app.get('/notes/<note_id>')\ndef show(id):\n    return find(id=id).id\n";
    let page = r#"<a href="/notes/1">First</a>"#;
    let visit = Visit::to(&[("app.py", app)]).open("/", page).click("a").loads("GET /notes/1", 500);
    visit
        .logs("TypeError: show() got an unexpected keyword argument 'note_id'")
        .is_mended_by(&[("app.py", "show(id)", "show(note_id)"), ("app.py", "id=id", "id=note_id")]);
}

fn clicked(page: &str, script: &str) -> Visit {
    let visit = Visit::to(&[("index.html", page), ("app.js", script)]).open("/", page);
    let visit = if page.contains("app.js") { visit.asks("script", "GET /app.js", 200) } else { visit };
    visit.click("button")
}

#[test]
fn a_script_that_defines_the_handler_is_loaded() {
    clicked("<html><body><button onclick=\"greet()\">Hi</button></body></html>", "function greet() {}\n")
        .console("Uncaught ReferenceError: greet is not defined", "/:1")
        .misses("Hello")
        .is_mended_by(&[("index.html", "</body>", "<script src=\"app.js\"></script>\n</body>")]);
}

const WIRED: &str = r#"<button id="new">New</button><script src="app.js"></script>"#;

#[test]
fn a_bracket_is_closed() {
    clicked(WIRED, "const a = 1;\nshow(find('new');\n")
        .console("Uncaught SyntaxError: missing ) after argument list", "/app.js:2")
        .misses("Hello")
        .is_mended_by(&[("app.js", "'new');", "'new'));")]);
}

#[test]
fn a_listener_that_only_adds_a_listener_is_called_at_once() {
    let script =
        "function wire() {\n  opener.addEventListener('click', show);\n}\nopener.addEventListener('click', wire);\n";
    clicked(WIRED, script).misses("Hello").is_mended_by(&[(
        "app.js",
        "opener.addEventListener('click', wire)",
        "wire()",
    )]);
}

#[test]
fn a_member_that_nothing_declares_is_bound() {
    let page = format!("<tr data-folder=\"a\"></tr>{WIRED}");
    clicked(&page, "show(target.dataset.foldera);\n").misses("Hello").is_mended_by(&[("app.js", "foldera", "folder")]);
}

#[test]
fn a_library_and_a_templates_call_are_left_alone() {
    let library = "/*! Widget v2.1.0 | MIT licence */\nfind('#neww').addEventListener('click', go());\n";
    assert!(clicked(WIRED, library).misses("Hello").proposals().iter().all(|patch| patch.confidence < Some(0.4)));
    let page = r#"<button class="edits">New</button><script>go("{{ url_for(".edit") }}", 12345)</script>"#;
    clicked(page, "").misses("Hello").gets_no_proposal();
}
