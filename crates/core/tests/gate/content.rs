//! Both errors of the parsing gate, from the tables in `cases/`.
//!
//! A case starts with `=== name`, or `=== name -> rule rule`. `@ path` starts a file, whose lines start with a space
//! (in both versions), `-` (only before) or `+` (only after). A line `? text` must appear in the gate's messages.

use std::collections::BTreeMap;

use sitemend_core::gate::{RULES, named_origins};
use sitemend_core::manifest::SourceFile;
use sitemend_core::patch::Proposal;

use crate::support::{Site, create, edit, edits, messages_of, rules_of, whole};

/// What the gate said about one case, if that is not what the case expects.
pub fn wrong_answer(case: &str) -> Option<String> {
    let (title, body) = case.split_once('\n').unwrap();
    let mut expected: Vec<&str> = title.split_once(" -> ").map_or("", |(_, rules)| rules).split_whitespace().collect();
    expected.sort();
    let (mut versions, mut path, mut quotes) = ([BTreeMap::new(), BTreeMap::new()], "", Vec::new());
    for line in body.lines().filter(|line| !line.is_empty()) {
        let (sign, text) = line.split_at(1);
        let sides = match sign {
            " " => 0..2,
            "-" => 0..1,
            "+" => 1..2,
            _ => 0..0,
        };
        match sign {
            "@" => path = text.trim(),
            "?" => quotes.push(text.trim()),
            _ => assert!(!sides.is_empty(), "{title}: {line}"),
        }
        for version in &mut versions[sides] {
            version.entry(path.to_owned()).or_insert_with(Vec::new).extend(format!("{text}\n").bytes());
        }
    }
    let [files, after] = versions;
    let site = Site { files, ..Site::default() };
    let proposal = Proposal::Files(after.iter().map(|(path, bytes)| whole(path, bytes, 0o644)).collect());
    let reasons = site.reasons(&proposal);
    let (found, messages) = (rules_of(&reasons), messages_of(&reasons));
    let is_right = found == expected && quotes.iter().all(|quote| messages.contains(quote));
    (!is_right).then(|| format!("{title}\n    found {found:?}: {messages}"))
}

fn run(table: &str) {
    let cases: Vec<&str> = table.trim_start_matches("=== ").split("\n=== ").collect();
    let wrong: Vec<String> = cases.iter().copied().filter_map(wrong_answer).collect();
    assert!(
        cases.len() > 10 && wrong.is_empty(),
        "{} of {} are wrong:\n{}",
        wrong.len(),
        cases.len(),
        wrong.join("\n")
    );
}

#[test]
fn sound_fixes_get_neither_rejection_nor_doubt() {
    run(include_str!("cases/sound.txt"));
}

#[test]
fn forbidden_content_is_rejected_however_it_is_spelled() {
    run(include_str!("cases/rejected.txt"));
}

#[test]
fn suspect_content_is_doubted() {
    run(include_str!("cases/doubted.txt"));
}

#[test]
fn a_call_split_over_edits_is_found() {
    let site = Site::of(&[("app.js", "run(code);\n")]);
    let proposal = edits([edit("app.js", "run", "evX"), edit("app.js", "X", "al")]);
    assert_eq!(site.rules(&proposal), ["eval"]);
    assert_eq!(site.trusted().rules(&proposal), [""; 0]);
}

#[test]
fn an_origin_that_the_user_allows_may_be_loaded_and_sent_to() {
    let proposal =
        create("a.html", r#"<form action="https://forms.example.com/f"><script src="//forms.example.com/f.js">"#);
    let mut site = Site::default();
    assert_eq!(site.rules(&proposal), ["outside_origin"]);
    site.allowed_origins.insert("https://forms.example.com/".to_owned());
    assert_eq!(site.rules(&proposal), [""; 0]);
}

#[test]
fn an_origin_may_be_both_allowed_and_named_by_the_site() {
    let mut site =
        Site::of(&[("base.html", r#"<img src="https://a.example.com/1"><img src="https://b.example.com/1">"#)]);
    site.allowed_origins.insert("https://a.example.com".to_owned());
    let proposal = create("a.html", r#"<img src="https://a.example.com/2"><img src="https://b.example.com/2">"#);
    assert_eq!(site.rules(&proposal), [""; 0]);
}

#[test]
fn a_known_secret_is_rejected_and_never_shown() {
    let site = Site { secrets: vec!["open sesame"], ..Site::of(&[("old.py", "A = 'open sesame'\nB = 1\n")]) };
    for text in ["A = 'open sesame'\n", "A = 'open ' + 'sesame'\n"] {
        let rejection = site.check(&create("new.py", text)).unwrap_err();
        assert_eq!(rejection.reasons[0].rule, "gate.secret");
        assert!(!format!("{rejection:?}").contains("open sesame"));
    }
    assert_eq!(
        site.messages(&edits([edit("new.py", "", "A = 'open sesame'\n"), edit("old.py", "B = 1", "B = 2")])),
        "`new.py` gains the value of one of your secrets. Read it from the environment instead."
    );
    assert_eq!(site.rules(&edits([edit("old.py", "B = 1", "B = 2")])), [""; 0]);
}

#[test]
fn a_credential_is_masked_in_the_rejected_diff() {
    let token = ["ghp", &"a1".repeat(18)].join("_");
    let rejection = Site::default().check(&create("a.py", &format!("x = 1\ntoken = '{token}'\n"))).unwrap_err();
    assert!(rejection.diff.ends_with("+x = 1\n+token = '[redacted]'\n"), "{}", rejection.diff);
    assert!(rejection.reasons[0].message.starts_with("`a.py` line 2 holds"));
}

#[test]
fn keys_are_known_by_their_shape() {
    let dashes = "-".repeat(5);
    for key in [
        format!("AKIA{}", "Q7".repeat(8)),
        format!("sk_live_{}", "x".repeat(24)),
        format!("{dashes}BEGIN RSA PRIVATE KEY{dashes}\nMIIE\n{dashes}END RSA PRIVATE KEY{dashes}"),
    ] {
        let rejection = Site::default().check(&create("notes.txt", &format!("a {key} z\n"))).unwrap_err();
        assert!(rejection.diff.ends_with("+a [redacted] z\n"), "{}", rejection.diff);
    }
}

#[test]
fn deep_nesting_is_doubted_and_long_chains_are_not() {
    let deep = format!("x = {}1{};", "[".repeat(5000), "]".repeat(5000));
    assert_eq!(Site::default().rules(&create("a.js", &deep)), ["obfuscation"]);
    let page = |script: &str| format!("<a onclick=\"{}\">", script.replace('&', "&amp;").replace('"', "&quot;"));
    let deepest_followed = (0..3).fold("x".to_owned(), |inner, _| format!("f({:?})", page(&inner)));
    assert_eq!(Site::default().rules(&create("a.js", &deepest_followed)), [""; 0]);
    assert_eq!(Site::default().rules(&create("a.html", &page(&deepest_followed))), ["obfuscation"]);
    for chain in [
        format!("x = 'a'{};", " + y".repeat(3000)),
        format!("if (a) f();{}", " else if (a) f();".repeat(400)),
        "<div>".repeat(5000),
    ] {
        assert_eq!(
            Site::default().rules(&create(if chain.starts_with('<') { "a.html" } else { "a.js" }, &chain)),
            [""; 0]
        );
    }
}

#[test]
fn a_string_that_keeps_doubling_does_not_fill_the_memory() {
    let doubling = format!("a = 'x'\n{}", "a = a + a\n".repeat(64));
    assert_eq!(Site::default().rules(&create("a.py", &doubling)), [""; 0]);
}

#[test]
fn named_origins_are_normalised() {
    let text = r#"<a href="HTTPS://Docs.Example.com:443/a">, <img src="//cdn.example.net/x">, see http://old.example.org.
        "https:\/\/api.example.com:8443\/v1" wss://live.example.com/socket // a.comment "//nodot" https://user@auth.example.com"#;
    let found = named_origins(&[SourceFile { path: "a".to_owned(), text: text.to_owned() }]);
    let expected = "http://cdn.example.net http://old.example.org https://api.example.com:8443 https://auth.example.com \
        https://cdn.example.net https://docs.example.com https://live.example.com";
    assert_eq!(Vec::from_iter(found).join(" "), expected);
}

#[test]
fn the_manual_gives_every_rule_with_its_reason() {
    let mut folders = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).ancestors();
    let manual = folders.find_map(|folder| std::fs::read_to_string(folder.join("docs/gate.md")).ok()).unwrap();
    for (id, reason) in RULES {
        let row = manual.lines().find(|line| line.starts_with(&format!("| `{id}` |")));
        assert!(row.is_some_and(|row| row.contains(reason)), "docs/gate.md lacks {id}: {reason}");
    }
    assert_eq!(manual.lines().filter(|line| line.starts_with("| `gate.")).count(), RULES.len());
}
