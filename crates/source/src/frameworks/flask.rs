//! Flask, with Flask-WTF and Flask-Login.

use super::{Framework, PLAIN, with_subcommand};
use crate::{Site, pattern};

pub const FLASK: Framework = Framework {
    sign: "flask",
    list_routes,
    route_names: r#"\burl_for\(\s*["']([\w.:-]+)["']"#,
    link: |file, name| {
        pattern!(r"\{\{\s*url_for\(").is_match(file.text).then(|| format!("{{{{ url_for('{name}') }}}}"))
    },
    token_markup: r"\{\{-?\s*\w+\.(?:hidden_tag\(\)|csrf_token(?:\(\))?)\s*-?\}\}",
    token_field: |site| {
        site.holds("CSRFProtect(").then_some(r#"<input type="hidden" name="csrf_token" value="{{ csrf_token() }}">"#)
    },
    exports: &[
        (
            "flask",
            "abort current_app flash g jsonify make_response redirect render_template request Response send_file \
             send_from_directory session url_for",
        ),
        ("flask_login", "current_user login_user logout_user"),
        ("werkzeug.security", "check_password_hash generate_password_hash"),
        ("werkzeug.utils", "secure_filename"),
    ],
    ..PLAIN
};

fn list_routes(site: &Site, start: &[String]) -> Option<Vec<String>> {
    let [python, script, ..] = start else { return None };
    // Without that guard, importing the script would serve it.
    if site.programs().any(|file| file.path == script && file.text.contains("__main__")) {
        return Some([python, "-m", "flask", "--app", script, "routes"].map(str::to_owned).to_vec());
    }
    with_subcommand(start, &["run"], &["routes"]).filter(|command| command.iter().any(|word| word.ends_with("flask")))
}
