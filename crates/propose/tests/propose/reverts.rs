//! Taking back one piece of a change, from a version that has moved on.

use sitemend_core::manifest::{Entry, Manifest};
use sitemend_propose::history::{Part, Regression};

type Version<'a> = &'a [(&'a str, &'a str)];

/// Each file's text serves as its hash.
fn manifest(files: Version) -> Manifest {
    let entry = |text: &str| Entry::File { hash: text.to_owned(), size: text.len() as u64, mode: 0o644 };
    Manifest(files.iter().map(|(path, text)| ((*path).to_owned(), entry(text))).collect())
}

fn read(hash: &str) -> Option<Vec<u8>> {
    Some(hash.into())
}

fn reverted(regression: &Regression, part: &Part, onto: Version) -> Option<Vec<(String, String)>> {
    let files = regression.revert(part, &manifest(onto), &read)?.into_iter();
    Some(
        files
            .map(|(path, file)| (path, String::from_utf8(file.map(|f| f.bytes).unwrap_or_default()).unwrap()))
            .collect(),
    )
}

/// Takes back from `today` the one splinter that `mends` the bad version.
#[track_caller]
fn revert(good: Version, bad: Version, today: Version, mends: impl Fn(&str) -> bool) -> Option<Vec<(String, String)>> {
    let regression = Regression::new(&manifest(good), &manifest(bad), &read).unwrap();
    let splinters = regression.splinters(&regression.whole(), "");
    let is_the_one = |part: &&Part| reverted(&regression, part, bad).unwrap().iter().any(|(_, text)| mends(text));
    reverted(&regression, splinters.iter().find(is_the_one).expect("one splinter mends it"), today)
}

#[track_caller]
fn assert_reverts([good, bad, today, expected]: [&str; 4], mends: impl Fn(&str) -> bool) {
    let found = revert(&[("f", good)], &[("f", bad)], &[("f", today)], mends);
    assert_eq!(found, Some(vec![("f".to_owned(), expected.to_owned())]));
}

#[test]
fn harmless_changes_in_the_same_line_stay() {
    let bad = r#"<button type="button" class="big" data-id="1">Send now</button>"#;
    let expected = r#"<button type="submit" class="big" data-id="1">Send now</button>"#;
    assert_reverts([r#"<button type="submit">Submit</button>"#, bad, bad, expected], |text| text.contains("\"submit"));
    let bad = r#"<button disabled class="big">Go</button>"#;
    assert_reverts(["<button>Go</button>", bad, bad, r#"<button class="big">Go</button>"#], |t| {
        !t.contains("disabled")
    });
    let (good, bad) = ("go(\"/thanks\", wait=1)  # old\n", "go(\"/thank\", wait=2)  # new\n");
    assert_reverts([good, bad, bad, "go(\"/thanks\", wait=2)  # new\n"], |text| text.contains("thanks"));
}

#[test]
fn harmless_lines_in_the_same_hunk_stay_and_blocks_go_whole() {
    let good = "def send():\n    save(form)\n    return done()\n";
    let bad = "def send():\n    log(1)\n    if form:\n        abort(403)\n    save(form, now)\n    return done()\n";
    let expected = "def send():\n    log(1)\n    save(form, now)\n    return done()\n";
    assert_reverts([good, bad, bad, expected], |text| !text.contains("abort"));
}

#[test]
fn a_condition_a_pair_of_tags_and_a_move_are_never_cut_in_half() {
    let (good, bad) = ("if not name or not email:\n", "if name and email:\n");
    assert_reverts([good, bad, bad, good], |text| text.contains("not name"));
    let (good, bad) = ("<p><button>Go on</button></p>\n", "<p><span>Go on</span></p>\n");
    assert_reverts([good, bad, bad, good], |text| text.contains("<button"));
    let (good, bad) = ("<h1>\n<form>\n<p>\n<script src=a>\n", "<script src=a>\n<h1>\n<form>\n<p>\n");
    assert_reverts([good, bad, bad, good], |text| text.ends_with("a>\n"));
}

#[test]
fn a_lock_comes_back_with_its_unlocking_and_nothing_else() {
    let good = "button.disabled = true;\nawait send();\nbutton.disabled = false;\nshow();\nend();\n";
    let bad = [("f", "await send();\nshow();\nlog(button);\nend();\n")];
    let regression = Regression::new(&manifest(&[("f", good)]), &manifest(&bad), &read).unwrap();
    let lock = regression.splinters(&regression.whole(), "true").remove(0);
    let text = |part: &Part| reverted(&regression, part, &bad).unwrap().remove(0).1;
    assert!(!text(&lock).contains("false"));
    assert_eq!(text(&regression.with_counterparts(&lock)), good.replace("show();", "show();\nlog(button);"));
}

#[test]
fn later_edits_to_the_line_and_around_it_stay() {
    let good = "<h1>Hi</h1>\n<form action=\"/send\" method=\"post\">\n<p>a</p>\n";
    let bad = "<h1>Hi</h1>\n<form action=\"/sent\">\n<p>a</p>\n";
    let today = "<nav>\n<h1>Hello</h1>\n  <form\n    id=\"f\"\n    action=\"/sent\">\n<p>b</p>\n";
    assert_reverts([good, bad, today, &today.replace("/sent", "/send")], |text| text.contains("/send"));
    assert_reverts([good, bad, today, &today.replace("t\">", "t\" method=\"post\">")], |text| text.contains("post"));
    // Somebody guessed at a fix, and guessed wrong.
    let (today, expected) = (bad.replace("/sent", "/submit"), bad.replace("/sent", "/send"));
    assert_reverts([good, bad, &today, &expected], |text| text.contains("/send"));
}

#[test]
fn a_line_comes_back_at_the_depth_and_with_the_ending_of_its_new_place() {
    let (good, bad) = ("def f():\n    check(x)\n    save(x)\n    done()\n", "def f():\n    check(x)\n    done()\n");
    let today = "class A:\r\n    def f():\r\n        check(x, y)\r\n        done()\r\n";
    assert_reverts([good, bad, today, &today.replace("y)\r\n", "y)\r\n        save(x)\r\n")], |t| t.contains("save"));
}

#[test]
fn text_is_followed_into_a_renamed_file_and_into_a_partial() {
    let good = "<title>Shop</title>\n<h1>Welcome</h1>\n<a href=\"/pricing\">Our prices</a>\n<p>Bye</p>\n";
    let bad = good.replace("/pricing", "/prcing");
    let mends = |text: &str| text.contains("/pricing");
    let renamed = bad.replace("Bye", "Later");
    let found = revert(&[("a", good)], &[("a", &bad)], &[("b", &renamed)], mends);
    assert_eq!(found, Some(vec![("b".to_owned(), good.replace("Bye", "Later"))]));

    let (page, partial) = (
        "<title>Shop</title>\n<h1>Welcome</h1>\n{% include 'nav' %}\n<p>Bye</p>\n",
        "<nav>\n  <a href=\"/prcing\">Our prices</a>\n</nav>\n",
    );
    let found = revert(&[("a", good)], &[("a", &bad)], &[("a", page), ("nav", partial)], mends);
    assert_eq!(found, Some(vec![("nav".to_owned(), partial.replace("prcing", "pricing"))]));
    assert_eq!(revert(&[("a", good)], &[("a", &bad)], &[("a", page)], mends), None);
}

#[test]
fn all_the_pieces_together_give_the_good_version_back_and_none_panics_elsewhere() {
    const BITS: [&str; 20] = [
        "\n",
        "\n",
        "\r\n",
        " ",
        "    ",
        "a",
        "b",
        "é",
        " x=\"1\"",
        " y=\"a b\"",
        " x='2'",
        "<p",
        ">",
        "</p>",
        "(",
        ")",
        ",",
        ";",
        "\"",
        "else",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..3000 {
        let mut bits: Vec<&str> = (0..random.usize(0..30)).map(|_| BITS[random.usize(..BITS.len())]).collect();
        let [good, bad, today] = [(); 3].map(|()| {
            for _ in 0..3 {
                let at = random.usize(..=bits.len());
                bits.splice(at..(at + random.usize(..3)).min(bits.len()), BITS.get(random.usize(..30)).copied());
            }
            bits.concat()
        });
        let regression = Regression::new(&manifest(&[("f", &good)]), &manifest(&[("f", &bad)]), &read).unwrap();
        let whole = reverted(&regression, &regression.whole(), &[("f", &bad)]).unwrap();
        assert_eq!(whole.first().map_or(&bad, |(_, text)| text), &good, "from {bad:?}");
        for part in regression.splinters(&regression.whole(), "") {
            assert!(reverted(&regression, &part, &[("f", &bad)]).is_some(), "{good:?} {bad:?}");
            reverted(&regression, &part, &[("f", &today)]);
        }
    }
}
