use std::sync::Arc;

use base64::Engine;
use proptest::prelude::*;

use super::*;
use crate::document::testing::seeded;
use crate::traffic::{Exchange, Message};

fn shown(path: &str, text: &str) -> String {
    Redactor::default().and_credentials_in(&[(path, text)], &[]).text(text)
}

#[test]
fn masks_a_secret_however_it_was_encoded() {
    let redactor = Redactor::new(["p@ss \"wörd\"&1"]);
    for spelling in [
        "p@ss \"wörd\"&1",
        "P@SS \"WÖRD\"&1",
        "p%40ss+%22w%C3%B6rd%22%261",
        "p@ss%20%22w%c3%b6rd%22&1",
        "p@ss &quot;wörd&#34;&amp;1",
        r#"p@ss \"w\u00f6rd\"&1"#,
        "70407373202277c3b67264222631",
    ] {
        assert_eq!(redactor.text(&format!("a={spelling};")), "a=[redacted];", "{spelling}");
    }
    for user in ["al", "ada", "alan"] {
        let header = base64::engine::general_purpose::STANDARD.encode(format!("{user}:p@ss \"wörd\"&1!"));
        let left = redactor.text(&header).replace(MASK, "");
        assert!(left.len() + 16 < header.len(), "{left}");
    }
}

#[test]
fn masks_the_longer_of_two_secrets_whole() {
    assert_eq!(Redactor::new(["hunter", "hunter2000"]).text("hunter2000"), MASK);
}

#[test]
fn leaves_kept_keys_alone() {
    let mut value = serde_json::json!({"status": "passed", "notes": ["it passed"]});
    Redactor::new(["passed"]).json(&mut value, &["status"]);
    assert_eq!(value, serde_json::json!({"status": "passed", "notes": ["it [redacted]"]}));
}

#[test]
fn a_short_secret_is_masked_where_it_stands_alone_in_evidence_and_never_in_code() {
    let (redactor, text) = (Redactor::default().and_short(["737"]), "cvc=737&order=17370");
    assert_eq!(redactor.text(text), text);
    assert_eq!(redactor.for_evidence().text(text), "cvc=[redacted]&order=17370");
}

#[test]
fn cookies_and_tokens_are_masked_where_a_page_repeats_them() {
    let headers = [("set-cookie", "sid=k3j9x0q7w2m5z8c1; Path=/account-settings-2"), ("cookie", "theme=dark")];
    let headers = headers.map(|(name, value)| (name.to_owned(), value.to_owned())).into();
    let exchange = Exchange {
        fields: vec![("csrf_token".into(), "9f3a7c1e5b2d8046".into()), ("note".into(), "a1b2c3d4e5f6a7b8".into())],
        response: Arc::new(Message { headers, ..Message::default() }),
        ..Exchange::default()
    };
    let page = "k3j9x0q7w2m5z8c1 9f3a7c1e5b2d8046 dark /account-settings-2 a1b2c3d4e5f6a7b8";
    assert_eq!(
        Redactor::default().and_tokens_in([&exchange].into_iter()).text(page),
        "[redacted] [redacted] dark /account-settings-2 a1b2c3d4e5f6a7b8"
    );
}

#[test]
fn a_credential_is_masked_however_the_source_gives_it() {
    for (path, text) in [
        ("a.py", r#"SECRET_KEY = os.environ.get("SECRET_KEY", "swordfish")"#),
        ("a.py", "SECRET_KEY = os.getenv(\n    'DJANGO_KEY',\n    'swordfish',\n)"),
        ("a.py", r#"SECRET_KEY = env.str("KEY", default="swordfish")"#),
        ("a.py", r#"app.secret_key = os.getenv("KEY") or b"swordfish""#),
        ("a.py", r#"SECRET_KEY = "swordfish" if DEBUG else os.environ["KEY"]"#),
        ("a.py", "SECRET_KEY = (\n    \"swordfish\"\n    \"swordfish\"\n)"),
        ("a.py", r#"SECRET_KEY_FALLBACKS = ["swordfish"]"#),
        ("a.py", r#"value = os.environ.setdefault("SMTP_PASS", "swordfish")"#),
        ("a.py", r#"DB_PASSWORD: Final[str] = "swordfish""#),
        ("a.py", r#"MAIL_LOGIN = ("shop@example.com", "swordfish")"#),
        ("a.py", r#"smtp.login("shop", "swordfish")"#),
        ("a.py", r#"requests.get(url, auth=HTTPBasicAuth("shop", "swordfish"))"#),
        ("a.py", r#"user.set_password("swordfish")"#),
        ("a.py", r#"connect("host=db password=swordfish user=shop")"#),
        ("a.py", r#"URL = "postgres://shop:swordfish@db/shop""#),
        ("a.py", r#"DATABASES = {"default": {"USER": "shop", "PASSWORD": "swordfish"}}"#),
        ("a.py", "app.config['SECRET_KEY'] = 'swordfish'"),
        ("a.py", "if request.form['password'] != 'swordfish':"),
        ("a.php", "define( 'DB_PASSWORD', 'swordfish' );"),
        ("a.php", "'password' => env('DB_PASSWORD', 'swordfish'),"),
        ("a.php", "$dbPass = getenv('DB') ?: 'swordfish';"),
        ("a.js", r#"app.use(session({ secret: process.env.S || "swordfish", resave: false }));"#),
        ("a.js", "const key = process.env.STRIPE_API_KEY ?? `swordfish`;"),
        ("a.ts", r#"const apiKey: string = "swordfish";"#),
        ("a.rb", r#"config.secret_key_base = ENV.fetch("BASE", "swordfish")"#),
        ("a.json", r#"{ "clientSecret": "swordfish" }"#),
        ("a.toml", r#"smtp_password = "swordfish""#),
        ("a.xml", "<password>swordfish</password>"),
        ("a.sql", "CREATE USER shop PASSWORD 'swordfish';"),
        ("a.yml", "db:\n  password: swordfish # the usual\n"),
        ("a.yml", "- POSTGRES_PASSWORD=swordfish\n"),
        ("a.yml", "url: db?x=${DB_PASSWORD:-swordfish}\n"),
        ("a.yml", "- name: DB_PASSWORD\n  value: swordfish\n"),
        ("a.ini", "[mail]\r\nsmtp.password = swordfish\r\n"),
        ("Dockerfile", "ENV SECRET_KEY swordfish\n"),
        ("log", "GET /login?user=ada&password=swordfish&next=/ → 404"),
    ] {
        let masked = text.replace("swordfish", MASK);
        assert_eq!(shown(path, text), masked);
        assert_eq!(shown(path, &masked), masked);
    }
    for (text, value) in [
        ("SECRET_KEY = 'VALUE'", "django-insecure-a$b%c(d#e+f)g"),
        ("PASSWORD = 'VALUE'", "correct horse battery staple"),
        ("PASSPHRASE = 'VALUE'", "My dog has fleas."),
        ("define('NONCE_KEY', 'VALUE');", "t7 <?Q{a}z9|K%e;M2 +x/B[4p]G~w0.J "),
        ("ADMIN_PASSWORD_HASH = 'VALUE'", "$2y$10$abc.def"),
        ("send('shop', 'VALUE')", "q4Gm57wy93JaT"),
        ("HOOK = 'https://chat.example/hooks/VALUE'", "T4Gm57wy93JaX0pQ1"),
        ("USERS = {'ada': 'VALUE'}", "hunter2"),
        ("MAPS_KEY = 'VALUE'", "ab12cd34"),
    ] {
        assert_eq!(shown("a.py", &text.replace("VALUE", value)), text.replace("VALUE", MASK));
    }
}

#[test]
fn the_code_that_repairs_are_made_of_stays() {
    for text in [
        r#"<input type="hidden" name="csrf_token" value="{{ csrf_token() }}">"#,
        r#"<input type="submit" name="change_password" value="Change">"#,
        r#"<a href="/reset?token={{ token }}">Reset</a> <script src="/main.3f9a1c2b4d5e6f7a.js">"#,
        r#"<label>Password: <input type="password" name="password"></label>"#,
        r#"label = "<label>Password: " + field + "</label>""#,
        r#"headers = { "X-CSRF-Token": token, Authorization: "Bearer " + token }"#,
        r#"password = request.form["pasword"]"#,
        r#"password = request.POST.get("password1", "")"#,
        r##"const password = document.querySelector("#passwrd").value;"##,
        r#"field.type = shown ? "password" : "text";"#,
        r#"password = forms.CharField(label="Your word", widget=PasswordInput)"#,
        r#"fields = ["username", "password", "email"]"#,
        r#"errors["password"] = "It is too short.""#,
        "if not password:\n    return \"missing\"",
        "data['new_password'] = password1; field.className = 'vManyToManyRawIdAdminField'",
        "PASSWORD_HASHERS = ['django.contrib.auth.hashers.MD5PasswordHasher']",
        "generate_password_hash(password, 'pbkdf2', method='scrypt')",
        "user = authenticate(username=name, password=password1)",
        "LOGIN_URL = '/login'\nPASSWORD_RESET_VIEW = 'accounts:reset'\nSTORAGE_KEY = 'cart_v2'",
        "notes.sort(key=lambda note: note.title)",
        "if (event.key === 'Enter') send()",
        "url = f\"postgres://{user}:{password}@db\"",
        "'password' => 'required|min:8',",
    ] {
        assert_eq!(shown("a.py", text), text);
    }
}

#[test]
fn a_credential_is_masked_where_it_is_echoed_unless_it_is_a_word_of_the_site() {
    let files = [
        (
            "settings.py",
            "SECRET_KEY = os.environ.get('KEY', 'sword&fish')\nENGINE = USER = 'postgres'\nimport postgres  # postgres",
        ),
        ("compose.yml", "POSTGRES_PASSWORD: postgres\nMAIL_PASSWORD: letmein\n"),
    ];
    let redactor = Redactor::default().and_credentials_in(&files, &["letmein".to_owned()]);
    assert_eq!(redactor.text("<td>'sword&amp;fish'</td> postgres letmein"), "<td>'[redacted]'</td> postgres letmein");
    assert_eq!(redactor.text(files[1].1), "POSTGRES_PASSWORD: [redacted]\nMAIL_PASSWORD: [redacted]\n");
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn any_text_can_be_read(text in r#"(PASSWORD|auth|key|ENV | value|://|[-=:,?|<>/@()\[\]{}"'`\\ \né]|abc123){0,24}"#) {
        for path in ["a.py", "a.yml"] {
            prop_assert_eq!(shown(path, &text).contains(MASK), shown(path, &text) != text);
        }
    }
}
