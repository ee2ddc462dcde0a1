//! The JSON patch: reading it and applying its edits.

use sitemend_core::patch::{Edit, MAX_PATCH_BYTES, Occurrence, Patch, Proposal, schema};

use crate::support::{Site, create, edit, edits, parse};

fn error(text: impl AsRef<[u8]>) -> String {
    Proposal::parse("fix.json", text.as_ref()).unwrap_err().to_string()
}

#[track_caller]
fn edited(file: &[u8], find: &str, replace: &str, occurrence: Occurrence) -> Vec<u8> {
    let proposal = edits([Edit { occurrence, ..edit("a.txt", find, replace) }]);
    Site::of(&[("a.txt", file)]).after(&proposal).remove("a.txt").unwrap()
}

#[test]
fn reads_every_field_and_needs_only_edits() {
    let text = r#"{"$schema": "s", "format": 1, "root_cause": "r", "explanation": "e", "confidence": "0.5",
        "edits": [{"file": "f", "find": "a", "replace": "b"}]}"#;
    let (root_cause, explanation) = ("r".to_owned(), "e".to_owned());
    let expected = Patch { root_cause, explanation, confidence: Some(0.5), edits: vec![edit("f", "a", "b")] };
    assert_eq!(Patch::from_json("p", &format!("\u{feff}\r\n{text}")), Ok(expected));
    assert!(!parse(text).is_empty());
    assert!(parse(" \n{\"edits\": [], \"root_cause\": null, \"confidence\": null}").is_empty());
    assert!(Proposal::Files(Vec::new()).is_empty());
    assert_eq!(schema()["required"], serde_json::json!(["edits"]));
}

#[test]
fn occurrence_is_read_as_people_and_models_write_it() {
    let read = |value: &str| {
        let text = format!(r#"{{"edits": [{{"file": "f", "find": "a", "replace": "b", "occurrence": {value}}}]}}"#);
        Patch::from_json("p", &text).map(|patch| patch.edits[0].occurrence).ok()
    };
    let [one, two] = [1, 2].map(|nth| Some(Occurrence::Nth(nth)));
    assert_eq!(
        ["1", "\"2\"", "2.0", "\"ALL\"", "null"].map(read),
        [one, two, two, Some(Occurrence::All), Some(Occurrence::Only)]
    );
    assert_eq!(["0", "-1", "1.5", "\"first\"", "true", "\"inf\""].map(read), [None; 6]);
}

#[test]
fn bad_json_is_told_by_file_line_and_cause() {
    for (text, expected) in [
        ("{\n \"edit\": []}", "fix.json:2:2: unknown key `edit` (did you mean `edits`?)"),
        ("{\"edits\": [\n{\"path\" : \"é\"}]}", "fix.json:2:2: unknown key `path` (did you mean `file`?)"),
        ("{\"zebra\": 1}", "fix.json:1:2: unknown key `zebra` (a patch has edits, "),
        ("{\"edits\": [{\"file\": \"f\", \"find\": \"a\"}]}", "fix.json:1:37: missing field `replace`"),
        ("{\"edits\": [], \"edits\": []}", "fix.json:1:21: duplicate field `edits`"),
        ("{\"edits\": [],\n}", "fix.json:2:1: not valid JSON: trailing comma"),
        ("{\"edits\": [], \"confidence\": \"high\"}", "fix.json:1:35: expected a number, not \"high\""),
        ("{\"edits\": [], \"format\": 2}", "fix.json has format 2"),
        ("\n [{\"file\": \"f\"}]", "fix.json:2:2: a JSON patch is an object"),
        ("```json\n{\"edits\": []}\n```", "fix.json:1:1: the JSON patch is in a Markdown code fence"),
        ("--- a\r+++ b\r@@ -1 +1 @@\r", "fix.json ends its lines with a bare CR"),
        (" \n", "fix.json is empty"),
        ("hello", "fix.json is neither a JSON patch nor a unified diff"),
        ("\x1b[1mdiff --git a/x b/x", "fix.json holds colour codes"),
    ] {
        assert!(error(text).starts_with(expected), "{}", error(text));
    }
    assert!(error(b"\xff\xfe{\0").starts_with("fix.json is not UTF-8"));
    assert_eq!(Patch::from_json("p", "{\"edit\": 1}").unwrap_err().location.unwrap().length, 6);
}

#[test]
fn oversized_patches_are_refused() {
    assert!(error(vec![b'x'; MAX_PATCH_BYTES + 1]).contains("over the 16 MB limit"));
    assert!(error(vec![b'x'; MAX_PATCH_BYTES]).contains("neither"));
    let many =
        |count| format!("{{\"edits\": [{}]}}", vec![r#"{"file": "f", "find": "a", "replace": "b"}"#; count].join(","));
    assert!(error(many(1001)).contains("1001 edits"));
    assert!(!parse(many(1000)).is_empty());
    let growing = Edit { occurrence: Occurrence::All, ..edit("a.txt", "a", &"a".repeat(10_000)) };
    assert_eq!(Site::of(&[("a.txt", "a")]).trusted().rules(&edits([growing.clone(), growing])), ["too_large"]);
}

#[test]
fn edits_may_grow_a_file_to_twice_the_patch_limit() {
    let site = Site::of(&[("a.txt", "a".repeat(1024))]).trusted();
    let grow_and_shrink = |length: usize| {
        let long = "x".repeat(length);
        let steps = [edit("a.txt", "a", &long), edit("a.txt", &long, "b")];
        site.rules(&edits(steps.map(|step| Edit { occurrence: Occurrence::All, ..step })))
    };
    let longest = 2 * MAX_PATCH_BYTES / 1024 - 1;
    assert_eq!(grow_and_shrink(longest), [""; 0]);
    assert_eq!(grow_and_shrink(longest + 1), ["no_match", "too_large"]);
}

#[test]
fn occurrence_chooses_among_matches() {
    assert_eq!(edited(b"a a a", "a", "b", Occurrence::Nth(2)), b"a b a");
    assert_eq!(edited(b"a a a", "a", "aa", Occurrence::All), b"aa aa aa");
    let site = Site::of(&[("a.txt", "x\naaa\nx\n"), ("b.txt", &"x\n".repeat(9))]);
    assert!(
        site.messages(&edits([edit("a.txt", "x", "y")])).starts_with("Edit 1 of `a.txt` matches 2 times (lines 1, 3).")
    );
    assert!(site.messages(&edits([edit("b.txt", "x", "y")])).contains("9 times (lines 1, 2, 3, 4, 5, …)"));
    assert_eq!(site.rules(&edits([edit("a.txt", "aa", "b")])), ["ambiguous_match"]);
    assert!(Site::of(&[("a.txt", "a\na\na")]).messages(&edits([edit("a.txt", "a\na", "b")])).contains("(lines 1, 2)"));
    for nth in [0, 3] {
        assert_eq!(
            site.rules(&edits([Edit { occurrence: Occurrence::Nth(nth), ..edit("a.txt", "x", "y") }])),
            ["no_match"]
        );
    }
}

#[test]
fn a_file_keeps_its_line_ends_bom_and_encoding() {
    let cases: [(&[u8], &str, &str, &[u8]); 9] = [
        (b"a\r\nb\r\n", "a\nb", "a\nx\ny", b"a\r\nx\r\ny\r\n"),
        (b"a\nb\n", "a\r\nb", "x\r\ny", b"x\ny\n"),
        (b"a\r\nb\nc\r\nd", "a\nb\nc\nd", "1\n2\n3\n4", b"1\r\n2\n3\r\n4"),
        (b"a\r\nb\nc\r\n", "a\nb\nc", "a\nb\nx\nc", b"a\r\nb\nx\r\nc\r\n"),
        (b"a\nb\r\nc\n", "a\nb\nc", "x\na\nb\nc", b"x\na\nb\r\nc\n"),
        (b"a\r\nb", "b", "b\nc", b"a\r\nb\r\nc"),
        (b"a\r\nb\r\n", "\nb", "", b"a\r\n"),
        (b"\xef\xbb\xbfa\n", "\u{feff}a", "b", b"\xef\xbb\xbfb\n"),
        (b"caf\xe9 a\n", "a\n", "b\n", b"caf\xe9 b\n"),
    ];
    for (file, find, replace, expected) in cases {
        assert_eq!(edited(file, find, replace, Occurrence::Only), expected, "{find:?}");
    }
}

#[test]
fn edits_apply_in_order_and_an_empty_find_creates() {
    let site = Site::of(&[("full.txt", "x"), ("empty.txt", "")]);
    let after = site.after(&edits([edit("./new//a.txt", "", "one"), edit("new\\a.txt", "one", "two")]));
    assert_eq!(after["new/a.txt"], b"two");
    assert_eq!(site.after(&create("empty.txt", "x"))["empty.txt"], b"x");
    assert_eq!(site.rules(&create("full.txt", "y")), ["file_exists"]);
    for nothing in [edits([]), edits([edit("full.txt", "x", "y"), edit("full.txt", "y", "x")])] {
        assert_eq!(site.trusted().rules(&nothing), ["no_change"]);
    }
}

#[test]
fn a_mismatch_comes_with_a_hint() {
    let site =
        Site::of(&[("app.py", ""), ("pages/a.html", "<h1>Hi</h1>\n  <button type='button'>Send</button>\n<p>\n")]);
    let message = |file, find| site.messages(&edits([edit(file, find, "x")]));
    assert_eq!(
        message("pages/a.html", "<h1>Hi</h1>\n<button type=\"button\">"),
        "Edit 1 of `pages/a.html` does not match. The file has no `<button type=\"button\">`. \
         The nearest is line 2: `  <button type='button'>Send</button>`"
    );
    assert!(
        message("pages/a.html", "</h1>\n<button type")
            .contains("check indentation, blank lines and order. The nearest is line 2")
    );
    assert!(message("pages/a.html", "quite unlike Hi").ends_with("The file has no `quite unlike Hi`."));
    for typed in ["A.html", "pages/a.htm"] {
        assert!(message(typed, "Hi").ends_with("does not exist in the site. Did you mean `pages/a.html`?"));
    }
    let rejection = site.check(&edits([edit("pages/a.html", "old", "new")])).unwrap_err();
    assert_eq!(rejection.diff, "--- a/pages/a.html\n+++ b/pages/a.html\n@@ not applied @@\n-old\n+new\n");
    let hopeless = edits((0..100).map(|_| edit("pages/a.html", "old", "new")));
    assert_eq!(site.reasons(&hopeless).len(), 25);
    let for_another_site = edits((0..100).map(|n| edit(&format!("{n}.html"), "old", "new")));
    assert_eq!(site.reasons(&for_another_site).len(), 25);
}
