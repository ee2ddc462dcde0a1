//! Files that are not UTF-8, and patches that are saved in odd ways.

use sitemend_core::patch::Proposal;

use crate::support::{Site, edit, edits};

const LATIN: &[u8] = b"<meta charset=\"iso-8859-1\">\n<h1>Caf\xe9</h1>\n<p>Open</p>\n";

fn diff(path: &str, hunk: &[u8]) -> Proposal {
    Proposal::parse("fix.diff", &[format!("--- a/{path}\n+++ b/{path}\n@@ -2 +2 @@\n").as_bytes(), hunk].concat())
        .unwrap()
}

#[test]
fn accents_are_found_and_written_in_the_files_own_encoding() {
    let site = Site::of(&[("a.html", LATIN)]);
    for proposal in [
        edits([edit("a.html", "</h1>", " Zoé</h1>")]),
        edits([edit("a.html", "Café", "Café Zoé")]),
        diff("a.html", "-<h1>Café</h1>\n+<h1>Café Zoé</h1>\n".as_bytes()),
        diff("a.html", b"-<h1>Caf\xe9</h1>\n+<h1>Caf\xe9 Zo\xe9</h1>\n"),
    ] {
        let wanted = b"<meta charset=\"iso-8859-1\">\n<h1>Caf\xe9 Zo\xe9</h1>\n<p>Open</p>\n";
        assert_eq!((&site.after(&proposal)["a.html"][..], site.rules(&proposal)), (&wanted[..], vec![]));
        let shown = site.check(&proposal).unwrap().diff().to_owned();
        assert!(shown.contains("+<h1>Café Zoé</h1>"), "{shown}");
        assert_eq!(site.after(&Proposal::parse("shown", shown.as_bytes()).unwrap())["a.html"], wanted);
    }
}

#[test]
fn each_kind_of_file_declares_its_encoding_in_its_own_way() {
    for (path, before, find, replace, after) in [
        ("a.html", &b"<meta charset=latin1>x"[..], "x", "é", &b"<meta charset=latin1>\xe9"[..]),
        ("a.html", b"<meta charset=latin1>{{ x }}", "}}", "}}é", "<meta charset=latin1>{{ x }}é".as_bytes()),
        ("a.py", b"x = '<meta charset=latin1>'", ">", ">é", "x = '<meta charset=latin1>é'".as_bytes()),
        ("a.py", b"# coding: cp1251\nx = '\xe4'", "д", "да", b"# coding: cp1251\nx = '\xe4\xe0'"),
        // The second byte of ソ is a backslash.
        ("a.htm", b"<meta charset=shift_jis>\x83\x5c \\", "\\", "/", b"<meta charset=shift_jis>\x83\x5c /"),
        ("part.inc", b"Caf\xe9", "Café", "Thé", b"Th\xe9"),
        ("a.html", b"<meta charset=latin1>\xe9", "latin1>", "utf-8>€", "<meta charset=utf-8>€é".as_bytes()),
    ] {
        assert_eq!(Site::of(&[(path, before)]).after(&edits([edit(path, find, replace)]))[path], after, "{replace}");
    }
}

#[test]
fn what_cannot_be_written_is_refused_with_its_cause() {
    let site = Site::of(&[("a.html", LATIN), ("part.inc", b"\xe4\xe0 x")]);
    for (proposal, cause) in [
        (edits([edit("a.html", "Open", "Łódź")]), "`Ł`, which the file's encoding, windows-1252, does not have"),
        (diff("a.html", "-<p>Open</p>\n+<p>→</p>\n".as_bytes()), "`&#8594;`"),
        (edits([edit("part.inc", "x", "é")]), "does not declare its encoding"),
    ] {
        assert_eq!(site.rules(&proposal), ["encoding"]);
        assert!(site.messages(&proposal).contains(cause), "{}", site.messages(&proposal));
    }
}

#[test]
fn a_patch_that_leaves_a_file_in_two_encodings_is_doubted() {
    let latin_into_utf8 = diff("a.html", b"-<p>Open</p>\n+<p>Ferm\xe9</p>\n");
    assert_eq!(Site::of(&[("a.html", "Café\n<p>Open</p>\n")]).rules(&latin_into_utf8), ["mixes_encodings"]);
    let only_declared = edits([edit("a.html", "iso-8859-1", "utf-8")]);
    assert_eq!(Site::of(&[("a.html", LATIN)]).rules(&only_declared), ["mixes_encodings"]);
}

#[test]
fn a_code_fence_and_bare_carriage_returns_are_named() {
    let hunk = "--- a/a\r+++ b/a\r@@ -1 +1 @@\r-x\r+y\r";
    for (text, cause) in [
        ("```json\n{\"edits\": []}\n```\n", "code fence"),
        ("Here it is:\r\n\r\n~~~\r\n{\"edits\": []}\r\n~~~\r\n", "code fence"),
        ("{\"edits\": []}\n```", "code fence"),
        (hunk, "bare CR"),
        (&format!("diff --git a/a b/a\rindex 1..2 100644\r{hunk}\n"), "bare CR"),
    ] {
        let error = Proposal::parse("fix", text.as_bytes()).unwrap_err();
        assert!(error.message.contains(cause), "{text}: {error}");
    }
}
