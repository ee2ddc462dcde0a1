//! Unified diffs as git, `diff`, mailers, editors and models write them.

use sitemend_core::patch::{Change, Proposal};

use crate::support::{Site, edit, edits, git, parse, whole};

const FILE: &str = "one\n\ntwo\nthree\n";
const HUNK: &str = "@@ -1,4 +1,4 @@\n one\n \n-two\n+2\n three\n";
const NAMES: &str = "--- a/d/a.txt\n+++ b/d/a.txt\n";

#[track_caller]
fn patched(file: impl AsRef<[u8]>, hunks: &str) -> String {
    let after = Site::of(&[("d/a.txt", file)]).after(&parse(format!("{NAMES}{hunks}")));
    String::from_utf8_lossy(&after["d/a.txt"]).into_owned()
}

#[test]
fn every_way_of_naming_the_file_finds_it() {
    let site = Site::of(&[("d/a.txt", FILE), ("d/a.txt.orig", FILE)]);
    for header in [
        NAMES,
        "--- d/a.txt\n+++ d/a.txt\n",
        "--- ./d/a.txt\t2026-01-02 03:04:05.000 +0100\n+++ ./d/a.txt\t1970-01-01 00:00:00.000 +0000\n",
        "--- d/a.txt    2026-01-02 03:04:05\n+++ d/a.txt    2026-01-02 03:04:06\n",
        "--- d/a.txt.orig\n+++ d/a.txt\n",
        "--- d/a.txt\n+++ /tmp/x\n",
        "--- b/d/a.txt\n+++ b/d/a.txt\n",
        "Only in new: x\ndiff -ru ../old/d/a.txt new/d/a.txt\n--- ../old/d/a.txt\n+++ new/d/a.txt\n",
        "Index: d/a.txt\n=====\n--- d/a.txt\t(revision 1)\n+++ d/a.txt\t(working copy)\n",
        "diff --git d/a.txt d/a.txt\n--- d/a.txt\n+++ d/a.txt\n",
        "diff --git d/a.txt.orig d/a.txt\n--- d/a.txt.orig\n+++ d/a.txt\n",
        "diff --git i/d/a.txt w/d/a.txt\nindex 1..2 100644\n--- i/d/a.txt\n+++ w/d/a.txt\n",
        "diff --git a/d/a.txt b/d/a.txt\n--- d/a.txt\n+++ d/a.txt\n",
        "\u{feff}--- \"a/d/\\141.txt\"\n+++ \"b/d/\\141.txt\"\n",
        "[PATCH] Mend it\n- a list\n--- not a header\n```diff\n--- a/d/a.txt\n+++ b/d/a.txt\n",
    ] {
        let after = site.after(&parse(format!("{header}{HUNK}")));
        assert_eq!(
            (&after["d/a.txt"][..], &after["d/a.txt.orig"][..]),
            (&b"one\n\n2\nthree\n"[..], FILE.as_bytes()),
            "{header}"
        );
    }
}

#[test]
fn damage_that_leaves_the_meaning_clear_is_tolerated() {
    for hunk in [
        HUNK.replace("\n \n", "\n\n"),
        HUNK.replace("-1,4 +1,4", "-70,4 +70,4"),
        HUNK.replace("-1,4 +1,4", "-1,2 +1,2"),
        HUNK.replace("-1,4 +1,4", "-1,9 +1,7") + "\n\n",
        HUNK.replace("-1,4 +1,4", "-1,9 +1,7") + "-- \n2.39.5\n",
        HUNK.replace("@@ -1,4 +1,4 @@", "\n@@ ... @@"),
        HUNK.replace('\n', "\r\n"),
        HUNK.replace("one", "one  "),
        HUNK.trim_end().to_owned(),
        format!("{HUNK}```\n- and a remark\n"),
        "@@ -3 +3 @@\n-two\n+2\n".to_owned(),
        "@@ -2,0 +3 @@\n+2\n\n@@ -3 +2,0 @@\n-two\n".to_owned(),
    ] {
        let diff = format!("{}{}", NAMES, hunk.trim_start());
        assert_eq!(Site::of(&[("d/a.txt", FILE)]).after(&parse(&diff))["d/a.txt"], b"one\n\n2\nthree\n", "{diff}");
    }
    assert_eq!(patched("a\nb\nc\n", "@@ -3 +3 @@\n-c\n+3\n@@ -1 +1 @@\n-a\n+1\n"), "1\nb\n3\n");
    assert_eq!(patched("-- a\nb\nc\n", "@@ -1 +1 @@\n--- a\n+++ a\n@@ -3 +3 @@\n-c\n+3\n"), "++ a\nb\n3\n");
    assert_eq!(patched("a\n- \nb\n", "@@ @@\n a\n-- \n b\n"), "a\nb\n");
    assert_eq!(patched("a\n- \n", "@@ -1,2 +1 @@\n a\n-- \nThat was no signature.\n"), "a\n");
}

#[test]
fn a_file_keeps_its_line_ends_and_bom() {
    const BARE: &str = "\\ No newline at end of file\n";
    for (file, hunk, expected) in [
        ("a\r\nb\r\n", "@@ -1,2 +1,3 @@\n a\n-b\n+x\n+y\n".to_owned(), "a\r\nx\r\ny\r\n"),
        ("a\r\nb\r\n", "@@ -1,2 +1,2 @@\r\n a\r\r\n-b\r\r\n+x\r\r\n".to_owned(), "a\r\nx\r\n"),
        ("a\nb\n", "@@ -1,2 +1,2 @@\n a\r\n-b\r\n+x\r\n".to_owned(), "a\nx\n"),
        ("a\r\nb\nc\r\n", "@@ -1,3 +1,3 @@\n-a\n-b\n+1\n+2\n c\n".to_owned(), "1\r\n2\nc\r\n"),
        ("a\nb\r\nc\r\n", "@@ -2,0 +3 @@\n+x\n".to_owned(), "a\nb\r\nx\r\nc\r\n"),
        ("\u{feff}a\nb\n", "@@ -1,2 +1,3 @@\n+x\n a\n b\n".to_owned(), "\u{feff}x\na\nb\n"),
        ("a\n", "@@ -1 +1 @@\n-\u{feff}a\n+\u{feff}b\n".to_owned(), "b\n"),
        ("a\nb", "@@ -2 +2,2 @@\n b\n+c\n".to_owned(), "a\nb\nc"),
        ("a\nb", "@@ -1 +1 @@\n-a \n+c\n".to_owned(), "c\nb"),
        ("a\r\nb", format!("@@ -1,2 +1,2 @@\n a\n-b\n{BARE}+b\n"), "a\r\nb\r\n"),
        ("a\r\nb\r\n", format!("@@ -2 +2 @@\n-b\n+c\n{BARE}"), "a\r\nc"),
        ("a\n", format!("@@ -1 +1 @@\n-a\n{BARE}+b\n{BARE}"), "b\n"),
        ("a\nb\n", format!("@@ -1 +1 @@\n-a\n+c\n{BARE}"), "c\nb\n"),
        ("\u{feff}a\n", "@@ -0,0 +1 @@\n+x\n".to_owned(), "\u{feff}x\na\n"),
    ] {
        assert_eq!(patched(file, &hunk), expected, "{hunk}");
    }
}

#[test]
fn a_hunk_that_matches_byte_for_byte_may_change_line_ends() {
    assert_eq!(patched("a\r\nb\r\n", "@@ -1 +1 @@\n-a\r\n+a\n"), "a\nb\r\n");
}

#[test]
fn a_hunk_that_does_not_fit_one_place_is_rejected() {
    let site = Site::of(&[("d/a.txt", "x\nx\nx\nlast line\n")]);
    let message = |hunks: &str| site.messages(&parse(format!("{NAMES}{hunks}")));
    assert_eq!(patched("x\nx\nx\n", "@@ -2 +2 @@\n-x\n+y\n"), "x\ny\nx\n");
    assert!(message("@@ -9,2 +9,2 @@\n x\n-x\n+y\n").contains("fits several others (lines 1, 2)"));
    assert!(
        message("@@ -1 +1 @@\n-x\n+y\n@@ -4 +4 @@\n-last lime\n+y\n")
            .starts_with("Hunk 2 of `d/a.txt` does not match.")
    );
    assert!(message("@@ -4 +4 @@\n-line\n+y\n").contains("The nearest is line 4: `last line`"));
    assert!(message("@@ -1,2 +1,2 @@\n-x\n+y\n x\n@@ -2 +2 @@\n-x\n+z\n").contains("overlaps"));
    assert!(message("@@ -5,0 +6 @@\n+y\n").contains("has no context"));
    assert!(
        site.trusted()
            .messages(&parse("--- a/d/a.txt\n+++ /dev/null\n@@ -1 +0,0 @@\n-x\n"))
            .contains("leaves lines out")
    );
    assert!(site.check(&parse(format!("{NAMES}@@ -1 +1 @@\n-p\n+q\n"))).unwrap_err().diff.ends_with("@@\n-p\n+q\n"));
}

#[test]
fn a_diff_that_does_not_parse_is_told_by_line() {
    for (text, expected) in [
        (format!("{NAMES}@@ -1,3 +1,3 @@\n-a\n+b\n\nc\n-d\n+e\n"), "p:7:1: this line interrupts a hunk"),
        (HUNK.to_owned(), "p:1:1: this hunk names no file"),
        (NAMES.to_owned(), "p:1:1: no `@@` hunk follows"),
        (format!("{NAMES}@@ -1 +1 @@\n"), "p:3:1: this hunk has no lines"),
        ("diff --cc a.txt\n".to_owned(), "p:1:1: the diff of a merge"),
        ("diff --git a/x b/x\nnew mode rwx\n".to_owned(), "p:2:1: this is not a file mode"),
        (format!("\ndiff --git a/x b/x\n{NAMES}{HUNK}").replace("/x", "/y"), "p:2:1: the names in this header"),
        (format!("diff --git a/y b/y\n--- /dev/null\n+++ b/z\n{HUNK}"), "p:1:1: the names in this header"),
        ("diff --git a/x b/x\nGIT binary patch\nliteral 5\nAzzzzz\n".to_owned(), "p:3:1: this binary patch is damaged"),
        ("diff --git a/x b/x\nGIT binary patch\nliteral 67108864\n".to_owned(), "p:3:1: this binary patch is damaged"),
        (
            "diff --git a/x b/x\nGIT binary patch\nliteral 67108865\n".to_owned(),
            "p:3:1: the binary files of this patch unpack",
        ),
    ] {
        let error = Proposal::parse("p", text.as_bytes()).unwrap_err().to_string();
        assert!(error.starts_with(expected), "{error}");
    }
}

#[test]
fn plain_diffs_create_and_delete() {
    let site = Site::of(&[("old.txt", "x\n")]).trusted();
    let epoch = "\t1970-01-01 00:00:00.000000000 +0000";
    for diff in [
        "--- /dev/null\n+++ b/new.txt\n@@ -0,0 +1 @@\n+y\n--- a/old.txt\n+++ /dev/null\n@@ -1 +0,0 @@\n-x\n".to_owned(),
        format!("--- 1/new.txt{epoch}\n+++ 2/new.txt\n@@ -0,0 +1 @@\n+y\n--- 1/old.txt\n+++ 2/old.txt{epoch}\n@@ -1 +0,0 @@\n-x\n"),
        "--- a/new.txt\n+++ b/new.txt\n@@ -0,0 +1 @@\n+y\ndiff --git a/old.txt b/old.txt\n--- a/old.txt\n+++ /dev/null\n@@ -1 +0,0 @@\n-x\n".to_owned(),
        "diff --git i/new.txt w/new.txt\n--- /dev/null\n+++ w/new.txt\n@@ -0,0 +1 @@\n+y\n--- a/old.txt\n+++ /dev/null\n@@ -1 +0,0 @@\n-x\n".to_owned(),
        "--- a/old.txt\n+++ b/new.txt\n@@ -1 +1 @@\n-x\n+y\n".to_owned(),
    ] {
        assert_eq!(site.after(&parse(&diff)), Site::of(&[("new.txt", "y\n")]).files, "{diff}");
    }
    assert_eq!(
        site.rules(&parse("diff --git a/old.txt b/old.txt\n--- /dev/null\n+++ b/old.txt\n@@ -0,0 +1 @@\n+y\n")),
        ["file_exists"]
    );
    assert_eq!(site.rules(&parse("Binary files a/old.txt and b/old.txt differ\n")), ["binary"]);
}

#[test]
fn a_series_may_add_to_a_file_that_it_created() {
    let series = format!("--- /dev/null\n+++ b/d/a.txt\n@@ -0,0 +1 @@\n+a\n{NAMES}@@ -1,0 +2 @@\n+b\n");
    assert_eq!(Site::default().after(&parse(series))["d/a.txt"], b"a\nb\n");
}

#[test]
fn what_git_writes_gives_the_files_that_git_has() {
    // A delta writes this size with bytes of exactly 128, and needs a full-length copy for it.
    let noise: Vec<u8> = (0..81_920u32).map(|n| (n.wrapping_mul(n).wrapping_mul(2_654_435_761) >> 24) as u8).collect();
    let long: String = (0..40).map(|n| format!("line {n}\n")).collect();
    let before = Site::of(&[
        ("é \"q\".txt", &b"a\r\nb"[..]),
        ("with space.txt", b"caf\xe9\n"),
        ("moved.txt", long.as_bytes()),
        ("gone.txt", b"gone\n"),
        ("gone.bin", b"\0gone"),
        ("run", b"run\n"),
        ("image.bin", &noise),
    ]);
    let mut after = before.clone();
    after.files.retain(|path, _| !path.starts_with("gone") && path != "moved.txt");
    after.files.values_mut().filter(|bytes| *bytes != b"run\n").for_each(|bytes| bytes.extend(b"more"));
    after.files.get_mut("image.bin").unwrap()[70_000] ^= 1;
    after.files.extend(
        Site::of(&[
            ("sub/möved.txt", long.replace("line 7", "7")),
            ("empty", String::new()),
            ("new.bin", "\0\u{1}".to_owned()),
        ])
        .files,
    );
    after.modes.insert("run".to_owned(), 0o755);

    let folder = tempfile::tempdir().unwrap();
    let git = |arguments: &str| git(folder.path(), &arguments.split(' ').collect::<Vec<_>>());
    git("init -q");
    let mut last = after.clone();
    last.files.insert("copy.txt".to_owned(), after.files["sub/möved.txt"].clone());
    last.files.insert("empty".to_owned(), b"filled\n".to_vec());
    for site in [&before, &after, &last] {
        git("rm -rq --ignore-unmatch .");
        site.write_to(folder.path());
        git("add -A");
        git("commit -qm Subject -m -a\n-b");
    }
    for command in [
        "diff --binary HEAD~2",
        "diff --binary --no-prefix -U0 HEAD~2",
        "format-patch --stdout -C -C HEAD~2",
        "log -p --binary --reverse -2",
    ] {
        let proposal = parse(git(command));
        assert!(before.trusted().after(&proposal) == last.files, "{command}");
        let gated = before.trusted().check(&proposal).unwrap();
        assert_eq!(gated.changes().iter().find(|change| change.path == "run").unwrap().mode, 0o755);
    }

    let mut other = before.trusted();
    other.files.get_mut("image.bin").unwrap().push(0);
    assert_eq!(other.rules(&parse(git("diff --binary HEAD~2"))), ["no_match"]);
    assert_eq!(before.trusted().rules(&parse(git("diff HEAD~2"))), ["binary"]);
    assert!(!before.trusted().after(&parse(git("diff HEAD~2 -- gone.bin"))).contains_key("gone.bin"));
}

#[test]
fn the_gated_diff_reads_like_gits() {
    let site = Site::of(&[("a b.txt", "1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n11")]);
    let gated = site
        .check(&edits([edit("a b.txt", "1\n2", "0\n1\n2"), edit("a b.txt", "11", "x\n"), edit("n", "", "n\n")]))
        .unwrap();
    let expected = "diff --git a/a b.txt b/a b.txt\n--- a/a b.txt\t\n+++ b/a b.txt\t\n@@ -1,3 +1,4 @@\n+0\n 1\n 2\n 3\n\
        @@ -8,4 +9,4 @@\n 8\n 9\n 10\n-11\n\\ No newline at end of file\n+x\n\
        diff --git a/n b/n\nnew file mode 100644\n--- /dev/null\n+++ b/n\n@@ -0,0 +1 @@\n+n\n";
    assert_eq!((gated.diff(), gated.changed_lines()), (expected, 4));
}

#[test]
fn deletions_modes_and_odd_names_are_written_as_git_writes_them() {
    let site = Site::of(&[("gone", ""), ("\"run\"", "a")]).trusted();
    let gated = site.check(&Proposal::Files(vec![("gone".to_owned(), None), whole("\"run\"", "a", 0o755)])).unwrap();
    let expected = "diff --git \"a/\\\"run\\\"\" \"b/\\\"run\\\"\"\nold mode 100644\nnew mode 100755\n\
        diff --git a/gone b/gone\ndeleted file mode 100644\n";
    assert_eq!(gated.diff(), expected);
    assert!(site.check(&edits([edit("a\nb", "", "x")])).unwrap_err().diff.starts_with("--- \"a/a\\012b\"\n"));
}

#[test]
fn a_change_beside_bytes_that_are_not_utf8_stays_readable() {
    let diff = |file: &[u8]| {
        let changed: Vec<u8> = file.iter().map(|byte| if *byte == b'x' { b'y' } else { *byte }).collect();
        Site::of(&[("a.txt", file)])
            .check(&Proposal::Files(vec![whole("a.txt", changed, 0o644)]))
            .unwrap()
            .diff()
            .to_owned()
    };
    assert!(diff(b"\xe9\n1\nx\n").ends_with("@@ -2,2 +2,2 @@\n 1\n-x\n+y\n"));
    assert!(diff(b"\xe9x\n").contains("# -éx\n# +éy\ndiff --git"));
}

#[test]
fn a_change_reads_as_text_whatever_its_bytes() {
    let change = |before, after| Change { path: "a.txt".into(), before, after, mode: 0o644 }.texts();
    assert_eq!(change(Some(b"caf\xe9".to_vec()), Some(b"tea".to_vec())), ("café".into(), "tea".into()));
    assert_eq!(change(None, Some(b"new".to_vec())), (String::new(), "new".into()));
}
