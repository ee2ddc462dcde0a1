use crate::visit::Visit;

const FLASK: &str = r#"
@app.route("/contact")
def contact():
    return render_template("contact.html")

@app.route("/send", methods=["POST"])
def send():
    save(request.form["email"], request.form.get("message"))
    return redirect("/thanks")

@app.route("/subscribe", methods=["POST"])
def subscribe():
    add(request.form["email"])

@app.route("/thanks")
def thanks():
    return "Thank you"
"#;

const PAGE: &str = "templates/contact.html";
const FORM: &str = r#"<h1>Contact</h1>
<form method="post" action="/send">
  <input id="email" name="email">
  <textarea id="message" name="message"></textarea>
  <button type="submit">Send</button>
</form>
"#;

/// Fills in the form with `sound` turned into `broken`, and presses Send.
fn sent(sound: &str, broken: &str) -> Visit {
    sent_to(FLASK, &FORM.replacen(sound, broken, 1))
}

fn sent_to(app: &str, form: &str) -> Visit {
    let others = r#"<form action="/subscribe"><button type="button">Send</button></form><h1>News</h1>"#;
    let visit = Visit::to(&[("app.py", app), ("templates/a.html", others), (PAGE, form)]).open_file("/contact", PAGE);
    visit.fill("#email").fill("#message").click("button, .button")
}

#[test]
fn a_dead_submit_control_is_revived_and_its_lookalike_left_alone() {
    let sound = r#"<button type="submit">Send</button>"#;
    for (broken, mended) in [
        (r#"<button type="button">Send</button>"#, sound),
        ("<BUTTON class=x TYPE=Reset>Send</BUTTON>", "<BUTTON class=x TYPE=submit>Send</BUTTON>"),
        ("<button\n    disabled type='button'>Send</button>", "<button type='submit'>Send</button>"),
        (r#"<button type="submit" onclick="return false;">Send</button>"#, sound),
        (
            r#"<input class="button" type="sumbit" value="Send">"#,
            r#"<input class="button" type="submit" value="Send">"#,
        ),
        (r##"<a class="button" href="#">Send</a>"##, r#"<button type="submit" class="button">Send</button>"#),
    ] {
        sent(sound, broken).misses("Thank you").is_mended_by(&[(PAGE, broken, mended)]);
    }
}

#[test]
fn a_button_is_found_in_a_programs_string_and_in_a_macro() {
    for (path, source) in [
        ("app.py", r#"page = "<form><button type=\"button\">Send</button></form>""#),
        ("form.php", r#"<?php echo '<form><button type="button">' . t('Send') . '</button>';"#),
        ("form.html", r#"<form>{{ form.submit(type="button") }}</form>"#),
    ] {
        let visit = Visit::to(&[(path, source)]).open("/", r#"<form><button type="button">Send</button></form>"#);
        visit.click("button").misses("Thanks").is_mended_by(&[(path, "\"button", "\"submit")]);
    }
}

#[test]
fn a_button_that_a_script_unlocks_is_not_unlocked_for_it() {
    let locked =
        r#"<button id="go" disabled>Send</button><script>document.getElementById('go').disabled = !ok;</script>"#;
    sent(r#"<button type="submit">Send</button>"#, locked).gets_no_proposal();
}

#[test]
fn a_form_that_closes_early_is_closed_after_its_button() {
    let (sound, broken) =
        ("  <button type=\"submit\">Send</button>\n</form>", "</form>\n  <button type=\"submit\">Send</button>");
    sent(sound, broken).misses("Thank you").is_mended_by(&[(PAGE, broken, sound)]);
}

#[test]
fn a_stray_inner_form_is_removed() {
    let broken = "<form><input name=\"q\"></form><button";
    sent("<button", broken).misses("Thank you").is_mended_by(&[(PAGE, broken, "<input name=\"q\"><button")]);
}

#[test]
fn a_wrong_action_goes_to_the_handler_that_reads_the_fields() {
    for (action, status) in [("/sned", 404), ("/api/v1/submit", 404), ("/contact", 405), ("/subscribe", 200)] {
        let visit = sent("/send", action).loads(&format!("POST {action} email message"), status).misses("Thank you");
        visit.is_mended_by(&[(PAGE, action, "/send")]);
    }
}

#[test]
fn a_form_that_was_accepted_is_not_blamed_for_the_page_after_it() {
    let app =
        format!("{FLASK}\n@app.post('/<id>/edit')\ndef edit(id):\n    request.form['email'], request.form['extra']\n");
    let visit = sent_to(&app, FORM).loads("POST /send email extra", 302).redirected_to("/thanks", 500);
    visit.misses("Thank you").gets_no_proposal();
}

#[test]
fn a_wrong_action_keeps_its_helper() {
    Visit::to(&[("app.py", FLASK), (PAGE, &FORM.replace("/send", "{{ url_for('thanks') }}"))])
        .open("/contact", &FORM.replace("/send", "/thanks"))
        .click("button")
        .loads("POST /thanks email message", 405)
        .misses("Thank you")
        .is_mended_by(&[(PAGE, "'thanks'", "'send'")]);
}

#[test]
fn a_missing_final_slash_is_added() {
    let urls = "urlpatterns = [path('send/', views.send, name='send')]";
    let visit = sent_to(urls, FORM).loads("POST /send email message", 301).redirected_to("/send/", 200);
    visit.misses("Thank you").is_mended_by(&[(PAGE, "/send", "/send/")]);
}

#[test]
fn a_handler_dispatched_by_hand_is_found() {
    for app in [
        "class Handler:\n    def do_POST(self):\n        if self.path != '/messages':\n            return missing()\n",
        "INBOX = '/messages'\ndef app(method, path):\n    if method == 'POST':\n        if path == INBOX:\n            go()\n",
        "POST_ROUTES = {\n    '/messages': save,\n}\n@route('GET', '/sent')\ndef sent():\n    pass\n",
        "def do_POST(self):\n    if re.fullmatch(r'^/messages$', self.path):\n        go()\n",
        "ROUTES = [(r'/messages', Inbox), (r'/sent', Sent)]\nclass Inbox(RequestHandler):\n    def post(self): ...\n\
         class Sent(RequestHandler):\n    def get(self): ...\n",
    ] {
        let visit = sent_to(app, FORM).loads("POST /send email", 404).misses("Thank you");
        visit.is_mended_by(&[(PAGE, "/send", "/messages")]);
    }
}

#[test]
fn a_redirect_to_a_missing_page_is_mended_in_the_handler() {
    sent_to(&FLASK.replace("redirect(\"/thanks\")", "redirect(\"/thank-you\")"), FORM)
        .loads("POST /send email message", 302)
        .redirected_to("/thank-you", 404)
        .misses("Thank you")
        .is_mended_by(&[("app.py", "/thank-you", "/thanks")]);
}

#[test]
fn a_lost_method_is_put_back() {
    let visit = sent(" method=\"post\"", "").loads("GET /send?email=a email message", 405).misses("Thank you");
    visit.is_mended_by(&[(PAGE, "\"/send\"", "\"/send\" method=\"post\"")]);
}

#[test]
fn a_route_that_reads_a_form_is_made_to_accept_it() {
    sent_to(&FLASK.replacen(", methods=[\"POST\"]", "", 1), FORM)
        .loads("POST /send email message", 405)
        .misses("Thank you")
        .is_mended_by(&[("app.py", "(\"/send\")", "(\"/send\", methods=[\"GET\", \"POST\"])")]);
}

#[test]
fn a_missing_token_is_added_in_the_frameworks_own_way() {
    for (setup, field) in [
        ("MIDDLEWARE = ['django.middleware.csrf.CsrfViewMiddleware']", "{% csrf_token %}"),
        (
            "from flask_wtf import CSRFProtect\nCSRFProtect(app)",
            r#"<input type="hidden" name="csrf_token" value="{{ csrf_token() }}">"#,
        ),
        (
            "if request.form.get('_token') != t: abort(403)\nrender('a', token=t)",
            r#"<input type="hidden" name="_token" value="{{ token }}">"#,
        ),
    ] {
        let visit = sent_to(setup, FORM).loads("POST /send email message", 403).answered("CSRF check failed");
        visit.misses("Thank you").is_mended_by(&[(PAGE, "\"/send\">", &format!("\"/send\">\n  {field}"))]);
    }
}

#[test]
fn a_wtforms_token_comes_from_the_forms_own_object() {
    let source = "{{ other_form.id }}<form method=post>{{ macros.fields(note_form) }}<button>Send</button></form>";
    Visit::to(&[("forms.py", "from flask_wtf import FlaskForm"), (PAGE, source)])
        .open("/", "<form method=post><button>Send</button></form>")
        .click("button")
        .loads("POST / email", 200)
        .misses("Thank you")
        .is_mended_by(&[(PAGE, "post>", "post>{{ note_form.hidden_tag() }}")]);
}

#[test]
fn a_field_gets_the_name_that_the_server_reads() {
    for (broken, fields) in [(" name=\"body\"", "email body"), (" name=\"email\"", "email email"), ("", "email")] {
        let visit = sent(" name=\"message\"", broken).loads(&format!("POST /send {fields}"), 400).misses("Thank you");
        visit.is_mended_by(&[(PAGE, &format!("\"message\"{broken}"), "\"message\" name=\"message\"")]);
    }
}

#[test]
fn names_are_also_read_from_helpers_and_form_classes() {
    for reader in [
        "def check():\n    return request.form['email'], request.form['text']\n",
        "def check():\n    NoteForm()\n\nclass NoteForm(Form):\n    email = EmailField()\n    text = StringField()\n",
    ] {
        let app = format!("{reader}\n@app.post('/send')\ndef send():\n    check()\n");
        let form = FORM.replace("name=\"message\"", "name=\"txet\"");
        sent_to(&app, &form)
            .loads("POST /send email txet", 400)
            .misses("Thank you")
            .is_mended_by(&[(PAGE, "txet", "text")]);
    }
}

#[test]
fn a_name_misspelt_by_the_server_is_mended_there() {
    let visit = sent_to(&FLASK.replace("\"message\"", "\"mesage\""), FORM).loads("POST /send email message", 400);
    visit.misses("Thank you").is_mended_by(&[("app.py", "mesage", "message")]);
}

#[test]
fn a_form_with_a_file_is_encoded_as_multipart() {
    Visit::to(&[(PAGE, "<form method='post'><input type='file' name='cv'><button>Send</button></form>")])
        .open_file("/", PAGE)
        .act("upload", "input")
        .click("button")
        .loads("POST / cv", 400)
        .misses("Thank you")
        .is_mended_by(&[(PAGE, "'post'", "'post' enctype='multipart/form-data'")]);
}

#[test]
fn a_hidden_field_stops_being_required() {
    sent("<button", "<input name=\"fax\" hidden required><button")
        .misses("Thank you")
        .stopped_by("[name=fax]", "valueMissing")
        .is_mended_by(&[(PAGE, " required", "")]);
}

#[test]
fn a_sound_form_with_a_failing_handler_gets_no_proposal() {
    sent("", "").loads("POST /send email message", 500).misses("Thank you").gets_no_proposal();
}

#[test]
fn an_empty_layer_lets_clicks_through_but_a_banner_does_not() {
    let covered = |content: &str| {
        let layer =
            format!("<style>.veil {{ position: fixed; inset: 0 }}</style><div class=\"veil\">{content}</div><h1>");
        sent("<h1>", &layer).failure(|failure| failure.obstacle = Some("<div class=\"veil\">".into()))
    };
    covered("").is_mended_by(&[(PAGE, "{ position", "{ pointer-events: none; position")]);
    covered("Accept the terms first").gets_no_proposal();
}

#[test]
fn a_form_is_blamed_for_what_shows_only_on_a_later_page() {
    let visit = sent(r#"name="message""#, r#"name="mesage""#).loads("POST /send email mesage", 200);
    visit.open("/inbox", "<p>Empty</p>").misses("Hello").is_mended_by(&[(PAGE, "mesage", "message")]);
}

#[test]
fn a_form_written_as_a_component_gets_its_method_and_its_button_a_name() {
    let view = "class Email(FormView):\n    def post(self, request):\n        if \"action_add\" in request.POST:\n            add()\n\nemail = Email.as_view()\n";
    let template = "{% element form action=url %}\n{% element button type=\"submit\" %}Add email{% endelement %}";
    let clicked = |method: &str| {
        Visit::to(&[("urls.py", r#"path("email/", views.email)"#), ("views.py", view), (PAGE, template)])
            .open(
                "/email/",
                &format!(r#"<form method="{method}" action="/email/"><button type="submit">Add email</button>"#),
            )
            .click("button")
    };
    let unposted = clicked("").loads("GET /email/ csrfmiddlewaretoken", 200);
    unposted.misses("Added").is_mended_by(&[(PAGE, "action=url", "action=url method=\"post\"")]);
    let unnamed = clicked("post").loads("POST /email/ csrfmiddlewaretoken", 200);
    unnamed.misses("Added").is_mended_by(&[(PAGE, "\"submit\"", "\"submit\" name=\"action_add\"")]);
}

#[test]
fn a_view_that_refuses_post_by_its_decorator_is_opened() {
    let view = "@require_http_methods([\"GET\"])\ndef send(request):\n    save(request.POST)\n";
    Visit::to(&[("urls.py", r#"path("send", views.send)"#), ("views.py", view), (PAGE, FORM)])
        .open("/contact", FORM)
        .click("button")
        .loads("POST /send email", 405)
        .misses("Thank you")
        .is_mended_by(&[("views.py", "\"GET\"", "\"GET\", \"POST\"")]);
}

#[test]
fn a_faded_dialog_lets_clicks_through_only_until_it_is_shown() {
    let page = r#"<button>Send</button><div class="modal">Are you sure?</div>"#;
    let sheet = ".modal { position: fixed; opacity: 0; }\n.modal.open { opacity: 1; }\n";
    Visit::to(&[("index.html", page), ("site.css", sheet)])
        .open("/", page)
        .click("button")
        .failure(|failure| failure.obstacle = Some(r#""Are you sure?" <div class="modal">"#.into()))
        .is_mended_by(&[
            ("site.css", "position", "pointer-events: none; position"),
            ("site.css", "opacity: 1", "pointer-events: auto; opacity: 1"),
        ]);
}

#[test]
fn a_button_that_ignores_the_mouse_takes_clicks_again() {
    let page = r#"<button class="main">Send</button>"#;
    Visit::to(&[("index.html", page), ("site.css", ".main {pointer-events: none;}\n.absent {pointer-events: none;}")])
        .open("/", page)
        .click("button")
        .failure(|failure| failure.saw = "button ignores the mouse (pointer-events: none)".into())
        .is_mended_by(&[("site.css", "pointer-events: none;", "")]);
}

#[test]
fn a_request_in_the_background_is_not_the_forms() {
    let dead = sent("\"submit\"", "\"button\"").fetches("GET /suggest q", 200);
    dead.misses("Thank you").is_mended_by(&[(PAGE, "\"button\"", "\"submit\"")]);
    let stray = sent("/send", "/sned").fetches("POST /beacon", 200).loads("POST /sned email message", 404);
    stray.misses("Thank you").is_mended_by(&[(PAGE, "/sned", "/send")]);
}

#[test]
fn a_token_takes_the_quotes_of_the_php_string_that_it_joins() {
    let code = r#"<?php
echo '<form method="post"><input type="hidden" name="token" value="'.$_SESSION['token'].'"></form>';
echo "<form action='".url(['do'=>'tidy'])."' method='post' id='tidy'><button>Tidy</button></form>";"#;
    let page = "<form action='/index.php' method='post' id='tidy'><button>Tidy</button></form>";
    let visit = Visit::to(&[("index.php", code)]).open("/index.php", page).click("button");
    let field = r#"<input type='hidden' name='token' value='".$_SESSION["token"]."'><button>"#;
    let visit = visit.loads("POST /index.php", 403).answered("CSRF token missing").misses("Done");
    visit.is_mended_by(&[("index.php", "<button>", field)]);
}
