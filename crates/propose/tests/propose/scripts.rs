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
