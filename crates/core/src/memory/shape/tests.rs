use proptest::prelude::*;

use super::*;
use crate::document::testing::seeded;
use crate::manifest::SourceFile;
use crate::patch::{Change, render};
use crate::redact::Redactor;

fn diff(before: &str, after: &str) -> String {
    let [before, after] = [before, after].map(|text| Some(text.as_bytes().to_vec()));
    render(&Change { path: "señas/app.py".to_owned(), before, after, mode: 0o644 }, 0o644).text
}

fn site(text: &str) -> [SourceFile; 1] {
    [SourceFile { path: "señas/app.py".to_owned(), text: text.to_owned() }]
}

/// No redactor helps, so what is hidden is hidden for its place alone.
fn shape_of(before: &str, old: &str, new: &str) -> String {
    let diff = diff(before, &before.replacen(old, new, 1));
    let shape = reduce(&diff, &Redactor::default());
    assert_eq!(restore(&shape, &site(before)), Some(diff));
    shape
}

#[test]
fn only_what_changed_can_be_read_and_the_site_s_own_file_gives_the_rest_back() {
    for (before, old, new, shown) in [
        ("A = 'zebra'\nPAGE = \"/contcat\"\n# zebra\n", "contcat", "contact", "+PAGE = \"/contact\""),
        ("go(\"zebra\", to=\"/sned\")  # zebra\r\n", "sned", "send", "+…(\"…\", to=\"/send\")  # …\r"),
        ("A = \"/hooks/Zebra77x/sned?k=zebra\"\n", "sned", "send", "+A = \"/hooks/…/send?k=…\""),
        ("A = \"db://shop:zebra@hots/shop\"\n", "hots", "host", "+A = \"…://…:…@host/shop\""),
        ("<button type=\"button\">Zebra</button>", "\"button", "\"submit", "+<button type=\"submit\">…</button>"),
        ("one(zebra)\ntwo\nthree\n", "one(zebra)\ntwo\nthree", "two\nthree\none(zebra)", "+…(…)"),
        ("one\nzebra = 'zebra-1'\ntwo\n", "zebra = 'zebra-1'\n", "", "-… = '…'"),
        ("if a:\nzebra()\n", "zebra", "    zebra", "+    …()"),
    ] {
        let shape = shape_of(before, old, new);
        assert!(!shape.to_lowercase().contains("zebra"), "{shape}");
        assert!(excerpt(&shape).ends_with(&format!("\n{shown}\n")), "{}", excerpt(&shape));
    }
}

#[test]
fn a_secret_is_masked_even_where_it_is_what_changed_and_does_not_keep_its_line_from_being_restored() {
    let (before, redactor) = ("send(password='a b(c', to='/sned')\n", Redactor::by_syntax());
    let mended = diff(before, &before.replace("sned", "send"));
    assert_eq!(restore(&reduce(&mended, &redactor), &site(before)), Some(mended));
    let shown = excerpt(&reduce(&diff(before, &before.replace("a b(c", "zebra")), &redactor));
    assert!(shown.ends_with("+…(…='[redacted]', …='…')\n"), "{shown}");
}

#[test]
fn it_is_restored_where_its_lines_have_moved_and_not_on_other_text() {
    let before = "first = 1\nPAGE = '/contcat'\nlast = [second, third]\n";
    let shape = shape_of(before, "contcat", "contact");
    assert!(restore(&shape, &site(&format!("import os\n\n{before}"))).is_some());
    assert_eq!(restore(&shape, &site("other = 2\nPAGE = '/contcat'\nnext = [fourth, fifth]\n")), None);
    assert_eq!(changes(&shape), changes(&shape_of(&format!("import os\n{before}"), "contcat", "contact")));
}

#[test]
fn secret_files_packed_content_and_prose_are_dropped() {
    let env = "diff --git a/.env b/.env\n--- a/.env\n+++ b/.env\n@@ -1 +1 @@ zebra\n-DSN=one\n+DSN=zebra\n";
    let packed = "# +zebra\ndiff --git a/a.bin b/a.bin\nGIT binary patch\nliteral 3\nKcmZQzWC8#H2LJ>B\n";
    assert_eq!(
        reduce(&[env, packed].concat(), &Redactor::default()),
        "diff --git a/.env b/.env\n--- a/.env\n+++ b/.env\n@@ -1 +1 @@\ndiff --git a/a.bin b/a.bin\n"
    );
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn any_edit_comes_back_whole(
        parts in proptest::array::uniform4(r#"(ab|c1|é|K9x|[-_/.=:@"'<>( \n]){0,12}"#),
    ) {
        let [head, old, new, tail] = &parts;
        let before = format!("x\n{head}{old}{tail}");
        let diff = diff(&before, &format!("x\n{head}{new}{tail}"));
        prop_assert_eq!(restore(&reduce(&diff, &Redactor::default()), &site(&before)), Some(diff));
    }
}
