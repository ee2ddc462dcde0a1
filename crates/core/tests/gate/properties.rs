//! What must hold for any input. The seed is fixed, so a failure repeats; `PROPTEST_CASES` runs more.

use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use sitemend_core::manifest::inside_path;
use sitemend_core::patch::{Edit, Occurrence, Proposal};

use crate::support::{Site, create, edit, edits, git, parse, whole};

fn seeded(cases: u32) -> ProptestConfig {
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |more| more.parse().unwrap());
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

fn pieces(pieces: &'static [&'static [u8]], most: usize) -> impl Strategy<Value = Vec<u8>> {
    vec(select(pieces), 0..most).prop_map(|pieces| pieces.concat())
}

/// Few distinct lines, so that they repeat, and many that look like a diff's own.
fn content() -> impl Strategy<Value = Vec<u8>> {
    const TEXT: &[&[u8]] = &[
        b"a\n",
        b"b\n",
        b"a\r\n",
        b"\n",
        b"\r",
        b" ",
        b"x",
        b"-- a\n",
        b"++ b\n",
        b"- \n",
        b"@@ -1 +1 @@\n",
        b"\\ ",
        b"\xef\xbb\xbf",
    ];
    (pieces(TEXT, 30), select(vec![&b""[..], b"", b"", b"", b"\xe9", b"\0"]), pieces(TEXT, 8))
        .prop_map(|(start, odd, end)| [&start, odd, &end].concat())
}

/// Two versions of a site. A file that both have shares its start and end.
fn versions() -> impl Strategy<Value = (Site, Site)> {
    let path = select(&["a.txt", "a/b.txt", "b/a b.txt", "é\".txt", "x b/y", "end "][..]);
    let version = || proptest::option::weighted(0.8, (content(), select(&[0o644, 0o644, 0o755][..])));
    btree_map(path, (content(), version(), version(), content()), 1..4).prop_map(|files| {
        let mut sites = [Site::default().trusted(), Site::default().trusted()];
        for (path, (start, before, after, end)) in files {
            for (site, (middle, mode)) in
                sites.iter_mut().zip([before, after]).filter_map(|(site, file)| Some((site, file?)))
            {
                site.files.insert(path.to_owned(), [&start[..], &middle, &end].concat());
                site.modes.insert(path.to_owned(), mode);
            }
        }
        sites.into()
    })
}

fn change_into(before: &Site, after: &Site) -> Proposal {
    let deleted = before.files.keys().filter(|path| !after.files.contains_key(*path)).map(|path| (path.clone(), None));
    Proposal::Files(
        after.files.iter().map(|(path, bytes)| whole(path, bytes, after.modes[path])).chain(deleted).collect(),
    )
}

/// Lines of the sample cases, cut and joined at random.
fn source() -> impl Strategy<Value = String> {
    let tables =
        [include_str!("cases/sound.txt"), include_str!("cases/rejected.txt"), include_str!("cases/doubted.txt")];
    let lines: Vec<&str> = tables
        .iter()
        .flat_map(|table| table.split_inclusive('\n'))
        .filter_map(|line| line.strip_prefix(['+', ' ']))
        .collect();
    let piece = (select(lines), any::<Index>(), 0..4).prop_map(|(line, cut, how)| {
        let (start, end) = line.split_at(line.floor_char_boundary(cut.index(line.len())));
        [start, end, line, line][how as usize]
    });
    vec(piece, 1..12).prop_map(|pieces| pieces.concat())
}

fn source_name() -> impl Strategy<Value = &'static str> {
    select(&["a.py", "a.js", "a.php", "a.html", "a.json", "a.rb"][..])
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn the_gated_diff_parses_back_to_the_same_changes((before, after) in versions()) {
        prop_assume!((&before.files, &before.modes) != (&after.files, &after.modes));
        let gated = before.check(&change_into(&before, &after)).unwrap();
        prop_assert_eq!(&before.after(&parse(gated.diff())), &after.files);
        prop_assert_eq!(before.check(&parse(gated.diff())), Ok(gated));
    }

    #[test]
    fn an_edit_is_a_plain_replacement_whatever_the_line_ends(
        text in "[ab\n]{1,30}", find in "[ab\n]{1,3}", replace in "[abc\n]{0,4}", end in select(&["\n", "\r\n"][..]),
    ) {
        let (text, with_ends) = (text + "\n", |text: &str| text.replace('\n', end));
        let (site, expected) = (Site::of(&[("a.txt", with_ends(&text))]), text.replace(&find, &replace));
        let proposal = edits([Edit { occurrence: Occurrence::All, ..edit("a.txt", &find, &replace) }]);
        if expected == text {
            prop_assert!(site.check(&proposal).is_err());
        } else {
            prop_assert_eq!(site.after(&proposal).remove("a.txt"), Some(with_ends(&expected).into_bytes()));
        }
    }

    #[test]
    fn wrong_numbers_and_line_ends_do_not_matter_when_lines_are_unique(
        changes in btree_map(0..40usize, "(new\n){0,2}", 1..5), numbers in "-[0-9]{1,2},[0-9] \\+[0-9],[0-9]",
        file_end in select(&["\n", "\r\n"][..]), diff_end in select(&["\n", "\r\n"][..]),
    ) {
        let text = |changes: &BTreeMap<usize, String>| (0..40).map(|n| changes.get(&n).cloned().unwrap_or(format!("{n}\n"))).collect::<String>();
        let (old, new) = (text(&BTreeMap::new()), text(&changes));
        let gated = Site::of(&[("a.txt", &old)]).check(&Proposal::Files(vec![whole("a.txt", &new, 0o644)])).unwrap();
        let renumber = |line: &str| if line.starts_with("@@") { format!("@@ {numbers} @@") } else { line.to_owned() };
        let diff: String = gated.diff().lines().map(|line| renumber(line) + diff_end).collect();
        let mut after = Site::of(&[("a.txt", old.replace('\n', file_end))]).after(&parse(diff));
        prop_assert_eq!(after.remove("a.txt"), Some(new.replace('\n', file_end).into_bytes()));
    }

    #[test]
    fn a_damaged_diff_never_panics((before, after) in versions(), damage in vec((any::<Index>(), 0..9usize, content()), 1..4)) {
        let Ok(gated) = before.check(&change_into(&before, &after)) else { return Ok(()) };
        let mut bytes = gated.diff().as_bytes().to_vec();
        for (at, length, other) in damage {
            let start = at.index(bytes.len() + 1);
            bytes.splice(start..(start + length).min(bytes.len()), other.into_iter().take(length / 2));
        }
        match Proposal::parse("p", &bytes).map(|proposal| before.check(&proposal)) {
            Ok(Ok(gated)) => prop_assert_eq!(before.check(&parse(gated.diff())), Ok(gated)),
            Ok(Err(rejection)) => prop_assert!(!rejection.reasons.is_empty()),
            Err(error) => prop_assert!(error.to_string().starts_with('p')),
        }
    }

    #[test]
    fn damaged_json_is_an_error_that_names_the_file(cut in any::<Index>(), length in 0..6usize, other in "[\"{}\\[\\]:,é\n\\\\]{0,3}") {
        let mut text: Vec<char> = "{\"é\": 1,\n\"edits\": [{\"file\": \"é\", \"find\": \"a\", \"occurrence\": 1}]}".chars().collect();
        let start = cut.index(text.len());
        text.splice(start..(start + length).min(text.len()), other.chars());
        let error = Proposal::parse("p", String::from_iter(text).as_bytes()).unwrap_err();
        prop_assert!(error.to_string().starts_with('p'));
    }

    #[test]
    fn an_accepted_path_stays_inside_the_site(path in "(\\.|\\.\\.|/|\\\\|a|\\.git|\\.GIT|:| ){1,7}") {
        for change in Site::default().trusted().check(&create(&path, "x")).iter().flat_map(|gated| gated.changes()) {
            prop_assert_eq!(inside_path(&change.path), Some(change.path.clone()));
            prop_assert!(change.path.split('/').all(|part| !["", ".", "..", ".git"].contains(&part.to_lowercase().as_str())));
        }
    }

    #[test]
    fn any_source_gets_the_same_answer_twice(name in source_name(), before in source(), after in source()) {
        let start = if name == "a.php" { "<?php " } else { "" };
        let site = Site::of(&[(name, format!("{start}{before}"))]);
        let proposal = Proposal::Files(vec![whole(name, format!("{start}{after}"), 0o644)]);
        prop_assert_eq!(site.check(&proposal), site.check(&proposal));
    }

    #[test]
    fn what_a_file_had_is_never_a_finding(name in source_name(), text in source()) {
        let text = format!("\n{}{text}", if name == "a.php" { "<?php " } else { "" });
        let proposal = Proposal::Files(vec![whole(name, format!("\n{text}"), 0o644)]);
        prop_assert_eq!(Site::of(&[(name, text)]).messages(&proposal), "");
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn git_applies_the_gated_diff_to_the_same_bytes((before, after) in versions()) {
        let Ok(gated) = before.check(&change_into(&before, &after)) else { return Ok(()) };
        let folder = tempfile::tempdir().unwrap();
        before.write_to(folder.path());
        std::fs::write(folder.path().join("fix.patch"), gated.diff()).unwrap();
        git(folder.path(), &["apply", "fix.patch"]);
        for path in before.files.keys().chain(after.files.keys()) {
            let file = folder.path().join(path);
            prop_assert_eq!(std::fs::read(&file).ok(), after.files.get(path).cloned());
            let runs = file.metadata().ok().map(|file| file.permissions().mode() & 0o100);
            prop_assert_eq!(runs, after.modes.get(path).map(|mode| mode & 0o100));
        }
    }
}
