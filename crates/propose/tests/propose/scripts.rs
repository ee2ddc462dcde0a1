use crate::visit::Visit;

const EXPRESS: &str =
    "app.post('/api/messages', (req, res) => {\n  const { email } = req.body;\n  res.json({});\n});\n";
const PAGE: &str = r#"<form id="contact-form"><input name="email"><button>Send</button></form>
<meta name="csrf-token" content="x"><script src="/form.js"></script>"#;
const PATH: &str = "public/form.js";
const SCRIPT: &str = "document.getElementById('contact-form').addEventListener('submit', async (e) => {
  e.preventDefault();
  await fetch('/api/messages', {
    method: 'POST',
    headers: { 'Content-Type': 'application/json' },
    body: JSON.stringify({ email: field.value }),
  });
});
";

fn opened(page: &str, script: &str) -> Visit {
    let visit = Visit::to(&[("server.js", EXPRESS), ("public/index.html", page), (PATH, script)]);
    visit.open("/", page).asks("script", "GET /form.js", 200)
}

fn sent(sound: &str, broken: &str) -> Visit {
    opened(PAGE, &SCRIPT.replacen(sound, broken, 1)).fill("input").click("button")
}

#[test]
fn a_wrong_fetch_address_is_mended_however_it_is_built() {
    for address in ["'/api/mesages'", "`${API}/mesages`", "API + '/mesages'", "'api/mesages'"] {
        let visit = sent("'/api/messages'", address).fetches("POST /api/mesages email", 404);
        visit.misses("Sent").is_mended_by(&[(PATH, "mesages", "messages")]);
    }
}

#[test]
fn a_wrong_fetch_method_is_mended() {
    sent("POST", "PUT").fetches("PUT /api/messages email", 404).misses("Sent").is_mended_by(&[(PATH, "PUT", "POST")]);
}

#[test]
fn json_gets_its_content_type() {
    let header = "\n    headers: { 'Content-Type': 'application/json' },";
    let visit = sent(header, "").fetches("POST /api/messages", 400).sending("text/plain", r#"{"email":"a"}"#);
    visit.misses("Sent").is_mended_by(&[(PATH, "messages', {", &format!("messages', {{{header}"))]);
}

#[test]
fn a_key_gets_the_name_that_the_server_reads() {
    let visit = sent("{ email:", "{ mail:").fetches("POST /api/messages mail", 400);
    visit.misses("Sent").is_mended_by(&[(PATH, "mail:", "email:")]);
}

#[test]
fn a_request_gets_the_pages_token() {
    let header = "headers: { 'X-CSRF-Token': document.querySelector('meta[name=csrf-token]').content,";
    let visit = sent("", "").fetches("POST /api/messages email", 403).answered("invalid csrf token");
    visit.misses("Sent").is_mended_by(&[(PATH, "headers: {", header)]);
}

#[test]
fn a_selector_that_matches_nothing_is_mended() {
    opened(PAGE, &SCRIPT.replace("contact-form", "contactForm"))
        .console("Uncaught TypeError: Cannot read properties of null (reading 'addEventListener')", "/form.js:1")
        .click("button")
        .loads("GET /?email= email", 200)
        .misses("Sent")
        .is_mended_by(&[(PATH, "contactForm", "contact-form")]);
}

#[test]
fn a_script_that_runs_before_its_form_is_deferred() {
    opened(r#"<script src="/form.js"></script><form id="contact-form"><button>Send</button></form>"#, SCRIPT)
        .console("Uncaught TypeError: Cannot read properties of null (reading 'addEventListener')", "/form.js:1")
        .click("button")
        .loads("GET /", 200)
        .misses("Sent")
        .is_mended_by(&[("public/index.html", ".js\"", ".js\" defer")]);
}

#[test]
fn a_script_is_moved_after_its_library() {
    let (own, library) = ("<script src=\"/form.js\"></script>\n", "<script src=\"/jquery.js\"></script>\n");
    opened(&format!("<body>\n{own}{library}"), "$(start);")
        .console("Uncaught ReferenceError: $ is not defined", "/form.js:1")
        .misses("Ready")
        .is_mended_by(&[("public/index.html", &format!("{own}{library}"), &format!("{library}{own}"))]);
}

#[test]
fn a_handler_stops_the_browsers_own_submission() {
    let visit =
        sent("\n  e.preventDefault();", "").fetches("POST /api/messages email", 200).loads("GET /?email=a email", 200);
    visit.misses("Sent").is_mended_by(&[(PATH, "=> {", "=> {\n  e.preventDefault();")]);
}

#[test]
fn a_misspelt_function_is_mended_and_the_button_keeps_its_type() {
    opened(r#"<form><button type="button" onclick="sendFrom()">Send</button></form>"#, "function sendForm() {}")
        .click("button")
        .console("Uncaught ReferenceError: sendFrom is not defined", "/:1")
        .misses("Sent")
        .is_mended_by(&[("public/index.html", "sendFrom", "sendForm")]);
}

#[test]
fn a_control_called_submit_is_renamed() {
    opened(r#"<form><button type="button" name="submit" onclick="go()">Send</button></form>"#, "function go() {}")
        .click("button")
        .console("Uncaught TypeError: form.submit is not a function", "/form.js:1")
        .misses("Sent")
        .is_mended_by(&[("public/index.html", "name=\"submit\"", "name=\"submit-button\"")]);
}

#[test]
fn a_script_that_is_loaded_twice_is_loaded_once() {
    let twice = format!("{PAGE}\n<script src=\"/form.js\"></script>\n");
    let visit = opened(&twice, SCRIPT).click("button").fetches("POST /api/messages email", 200);
    let patches = visit.fetches("POST /api/messages email", 200).misses("Sent once").proposals();
    assert_eq!(patches[0].explanation, "Load the script once.");
}

#[test]
fn a_double_click_locks_the_button() {
    let visit = opened(PAGE, SCRIPT).act("double-click", "button").fetches("POST /api/messages email", 200);
    visit.fetches("POST /api/messages email", 200).misses("Sent once").is_mended_by(&[
        (PATH, "Default();", "Default();\n  const sender = e.submitter ?? e.currentTarget;\n  sender.disabled = true;"),
        (PATH, "}),\n  })", "}),\n  }).finally(() => setTimeout(() => { sender.disabled = false; }, 500))"),
    ]);
}

#[test]
fn an_attribute_gets_the_name_that_the_library_now_reads() {
    let page = r##"<button data-toggle="modal" data-target="#ask">Ask</button><script src="/ui.min.js"></script>"##;
    let library = r#"on('[data-bs-toggle="modal"]', (el) => show(el.getAttribute("data-bs-target")))"#;
    let visit = Visit::to(&[("index.html", page), ("ui.min.js", library)]).open("/", page).click("button");
    let renamed = [("index.html", "data-toggle", "data-bs-toggle"), ("index.html", "data-target", "data-bs-target")];
    visit.misses("Your question").is_mended_by(&renamed);
}

#[test]
fn a_blocked_inline_handler_moves_into_the_script() {
    let page = r#"<button onclick="show(); return false">More</button><script src="/form.js"></script>"#;
    let patches = opened(page, "function show() {}\n")
        .console("Executing inline event handler violates the following Content Security Policy directive", "/:1")
        .click("button")
        .misses("Details")
        .proposals();
    let written: String = patches[0].edits.iter().map(|edit| edit.replace.as_str()).collect();
    assert!(written.contains("<button data-more-click>"), "{written}");
    assert!(written.contains(r#"("click", function (event) { show(); event.preventDefault(); })"#), "{written}");
}

#[test]
fn enter_is_left_to_the_main_button() {
    let (cancel, save) = (r#"<button name="do" value="cancel">Cancel</button>"#, r#"<button name="do">Save</button>"#);
    let page = format!(r#"<form method="post"><input name="title">{cancel} {save}</form>"#);
    let visit = opened(&page, "").fill("input").then("press Enter").loads("POST / title do", 200);
    visit.misses("Saved").is_mended_by(&[(
        "public/index.html",
        &format!("{cancel} {save}"),
        &format!("{save} {cancel}"),
    )]);
}

#[test]
fn a_circle_of_redirects_loses_the_entry_that_hides_a_page() {
    let server = "const MOVED = new Map([['/dinner', '/food'], ['/food', '/dinner']]);\nconst PAGES = ['/food'];\n";
    let visit =
        Visit::to(&[("server.js", server)]).then("open /food").loads("GET /food", 301).redirected_to("/dinner", 301);
    visit.pointing_at("/food").is_mended_by(&[("server.js", ", ['/food', '/dinner']", "")]);
}

#[test]
fn a_login_page_that_asks_for_a_login_is_opened() {
    let app = "import flask\n\n@app.route('/login')\n@login_required\ndef login():\n    return page()\n";
    let visit = Visit::to(&[("app.py", app)]).then("open /login").loads("GET /login", 302).pointing_at("/login");
    visit.is_mended_by(&[("app.py", "@login_required\n", "")]);
}

#[test]
fn each_way_of_sending_gets_the_token_in_its_own_form() {
    let token = "document.querySelector('meta[name=csrf-token]').content";
    for (call, mended) in [
        (
            "axios.post('/api/messages', data)",
            format!("axios.post('/api/messages', data, {{ headers: {{ 'X-CSRF-Token': {token} }} }})"),
        ),
        (
            "xhr.open('POST', '/api/messages')",
            format!("xhr.open('POST', '/api/messages');\nxhr.setRequestHeader('X-CSRF-Token', {token})"),
        ),
        (
            "fetch('/api/messages', { headers: { 'X-CRSF-Token': t } })",
            "fetch('/api/messages', { headers: { 'X-CSRF-Token': t } })".into(),
        ),
    ] {
        let visit = opened(PAGE, &format!("{call};")).click("button").fetches("POST /api/messages email", 403);
        visit.answered("invalid csrf token").misses("Sent").is_mended_by(&[(PATH, call, &mended)]);
    }
}

#[test]
fn a_request_that_an_upload_sets_off_is_mended_in_jquerys_words() {
    let visit = opened(PAGE, "$.ajax({ url: '/api/messages', data: JSON.stringify(file) });").act("upload", "input");
    let visit = visit.fetches("POST /api/messages", 415).sending("text/plain", r#"{"email":"a"}"#);
    visit.misses("Sent").is_mended_by(&[(PATH, "{ url", "{ contentType: 'application/json', url")]);
}

#[test]
fn a_handler_in_an_attribute_stops_the_browsers_own_submission() {
    for (written, shown, old, new) in [
        ("@submit=\"save\"", "", "@submit", "@submit.prevent"),
        ("onsubmit=\"save()\"", "onsubmit=\"save()\"", "save()", "event.preventDefault(); save()"),
    ] {
        let form = |handler: &str| format!("<form {handler}><button>Save</button></form>");
        let visit = Visit::to(&[("index.html", &form(written))]).open("/", &form(shown)).click("button");
        visit.loads("GET /", 200).misses("Saved").is_mended_by(&[("index.html", old, new)]);
    }
}

#[test]
fn a_container_is_chosen_by_the_scripts_other_lookups_and_never_by_chance() {
    let page = r#"<p class="post-help"></p><p class="post-foot"></p><script src="/form.js"></script>"#;
    let crashed = |script: &str| {
        let message = "Uncaught TypeError: Cannot read properties of null (reading 'appendChild')";
        opened(page, script).console(message, "/form.js:1").misses("Add")
    };
    let fills = "document.querySelector('.post-bar').appendChild(button);\n";
    crashed(fills).gets_no_proposal();
    let telling = crashed(&format!("{fills}if (find('.post-foot')) show(find('.post-foot'));\n"));
    telling.is_mended_by(&[(PATH, "post-bar", "post-foot")]);
    assert_eq!(telling.proposals().len(), 1);
}

#[test]
fn a_handlers_fields_are_read_whatever_it_calls_the_request() {
    let page = r#"<form method="post" action="/api/messages"><input name="mail"><button>Send</button></form>"#;
    let server = EXPRESS.replace("req", "request");
    let visit = Visit::to(&[("server.js", &server), ("public/index.html", page)]).open("/", page);
    let visit = visit.fill("input").click("button").loads("POST /api/messages mail", 422).misses("Sent");
    visit.is_mended_by(&[("public/index.html", r#""mail""#, r#""email""#)]);
}

#[test]
fn a_control_that_names_a_missing_id_gets_the_nearest() {
    for attribute in [r#"onclick="toggle('help-dialog')""#, r##"data-bs-target="#help-dialog""##] {
        let page = format!(r#"<button {attribute}>Help</button><div id="dialog-help" hidden>Ask</div>"#);
        let visit = opened(&page, "").click("button").misses("Ask");
        visit.is_mended_by(&[("public/index.html", "help-dialog", "dialog-help")]);
    }
}
