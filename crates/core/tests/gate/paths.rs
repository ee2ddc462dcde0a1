//! Where a patch may write, and how much.

use sitemend_core::manifest::Entry;
use sitemend_core::patch::Proposal;

use crate::support::{Site, create, edit, edits, parse, whole};

const NONE: [&str; 0] = [];

#[test]
fn nobody_writes_outside_the_site_into_git_or_through_a_link() {
    let mut site = Site::of(&[("dir/a.txt", "a"), ("file", "a")]);
    site.others.insert("Link".to_owned(), Entry::Symlink { target: "/etc".to_owned() });
    site.others.insert("uploads".to_owned(), Entry::Folder);
    let (long_name, long_path) = ("n".repeat(256), "n/".repeat(513));
    assert_eq!(site.rules(&create(&format!("n{}", &long_path[..1023]), "x")), NONE);
    for (rule, paths) in [
        ("outside_site", &["../a", "dir/../../a", "/etc/passwd", "./C:a", "C:\\a", "..\\a"][..]),
        ("protected_path", &[".git/config", "sub/.GIT/hooks/x", ".git./x", "GIT~1/x", ".git"]),
        ("symlink", &["Link", "link/passwd"]),
        ("bad_path", &["", ".", "a\nb", ".g\u{200c}it/x", "dir", "uploads", "file/a", &long_name, &long_path]),
    ] {
        for (path, site) in paths.iter().flat_map(|path| [(path, site.clone()), (path, site.trusted())]) {
            assert_eq!(site.rules(&create(path, "x")), [rule], "{path}");
        }
    }
    assert!(site.messages(&create("Link", "x")).starts_with("`Link` is a symlink"));
    assert!(site.messages(&create("Link/a", "x")).starts_with("`Link/a` lies behind a symlink"));
    assert_eq!(site.rules(&edits([edit("new", "", "x"), edit("new/a", "", "x")])), ["bad_path"]);
    assert_eq!(
        site.rules(&edits([edit("uploads/a", "", "x"), edit("di", "", "x"), edit(&long_name[1..], "", "x")])),
        NONE
    );
    assert_eq!(site.trusted().rules(&Proposal::Files(vec![whole("new", "/etc", 0o120000)])), ["symlink"]);
    assert_eq!(site.trusted().rules(&Proposal::Files(vec![whole("new", "1234", 0o160000)])), ["mode"]);
    assert_eq!(site.rules(&parse("--- a/file\n+++ b/../file\n@@ -1 +1 @@\n-a\n+b\n")), ["outside_site"]);
    assert_eq!(site.rules(&parse("--- /file\n+++ /file\n@@ -1 +1 @@\n-a\n+b\n")), ["outside_site"]);
}

#[test]
fn what_judges_or_builds_the_site_is_protected_in_any_letter_case() {
    let protected = ["./acceptance/", "ops/Web.image", "."].map(str::to_owned).to_vec();
    let site = Site { protected, ..Site::of(&[("shop/__init__.py", ""), ("html.py", "")]) };
    let paths = "sitemend.toml SiteMend.TOML ſitemend.toml sitemend.toml. Acceptance/new.yaml ops/web.image .env config/.ENV.local id_rsa \
        requirements.txt web/package.json Dockerfile docker-compose.prod.yml .github/workflows/ci.yml Makefile tests/page.html \
        shop/tests.py test_app.py src/form.spec.ts spec/a/form.rb FormTest.php conftest.py shop/Conftest.py pytest.ini sitecustomize.py \
        evil.pth .gitignore node_modules/a/index.js pytest.py unittest/__init__.py pytest/__main__.py src/json.py";
    for path in paths.split_whitespace() {
        assert_eq!(site.rules(&create(path, "x")), ["protected_path"], "{path}");
        assert_eq!(site.trusted().rules(&create(path, "x")), NONE, "{path}");
    }
    let ordinary = "app.py test.html latest.php contest/a.py testimonials.py spec/index.html acceptance.html shop/json.py html.py .htaccess";
    for path in ordinary.split_whitespace() {
        assert_eq!(site.rules(&create(path, "x")), NONE, "{path}");
    }
}

#[test]
fn allow_and_deny_read_like_gitignore() {
    let mut site = Site::default();
    site.settings.allow = ["templates/**", "*.py", "./static/", "/top/*.js", "[odd"].map(str::to_owned).to_vec();
    site.settings.deny = vec!["billing".to_owned()];
    for (path, expected) in [
        ("templates/a/b.html", &[][..]),
        ("shop/views.py", &[]),
        ("static/css/a.css", &[]),
        ("top/a.js", &[]),
        ("[odd", &[]),
        ("top/sub/a.js", &["not_allowed"]),
        ("Templates/a.html", &["not_allowed"]),
        ("shop/Billing/pay.py", &["denied"]),
        ("conftest.py", &["protected_path"]),
        ("billing/Dockerfile", &["denied", "not_allowed", "protected_path"]),
    ] {
        assert_eq!(site.rules(&create(path, "x")), expected, "{path}");
    }
}

#[test]
fn a_file_outside_the_copy_is_never_overwritten_unseen() {
    let ignored = Site::of(&[("local.cfg", "a"), (".env", "KEY=swordfish"), ("sitemend.toml", "a")]).files;
    let site = Site { ignored, ..Site::default() };
    assert_eq!(site.rules(&create("local.cfg", "b")), ["outside_copy"]);
    assert_eq!(site.rules(&edits([edit("sitemend.toml", "a", "b")])), ["protected_path"]);
    assert_eq!(site.trusted().rules(&create("local.cfg", "b")), ["file_exists"]);
    let gated = site.trusted().check(&edits([edit(".env", "KEY", "K"), edit("local.cfg", "a", "b")])).unwrap();
    assert_eq!(gated.changes().iter().map(|change| change.mode).collect::<Vec<_>>(), [0o600, 0o644]);
}

#[test]
fn a_rejection_shows_nothing_of_a_secret_file() {
    let site = Site::of(&[(".env", "KEY=swordfish\n")]);
    for site in [site.trusted(), site] {
        for find in ["KEY=sword", "KEY=swordfisk"] {
            let rejection = site.check(&edits([edit(".env", find, "KEY=marlin"), edit("../a", "", "x")])).unwrap_err();
            let shown = format!("{rejection:?}");
            assert!(shown.contains("a/.env") && !shown.contains("sword") && !shown.contains("marlin"), "{shown}");
        }
    }
}

#[test]
fn a_rejection_does_not_tell_whether_a_guess_at_a_secret_file_is_right() {
    let site = Site::of(&[(".env", "KEY=swordfish\n")]);
    let guess = |find| site.check(&edits([edit(".env", find, "x")])).unwrap_err();
    assert_eq!(guess("KEY=s"), guess("KEY=t"));
}

#[test]
fn deletion_rename_mode_and_binary_need_trust() {
    let site = Site::of(&[("a.txt", "a\n"), ("b.bin", "\0")]);
    let gone = ("a.txt".to_owned(), None);
    for (rule, files) in [
        ("deletion", vec![gone.clone(), whole("other.txt", "b\n", 0o644)]),
        ("rename", vec![gone, whole("b.txt", "a\n", 0o644)]),
        ("mode", vec![whole("a.txt", "a\n", 0o100755)]),
        ("binary", vec![whole("a.txt", "a\0", 0o644)]),
        ("binary", vec![whole("b.bin", "text", 0o644)]),
    ] {
        let proposal = Proposal::Files(files);
        assert_eq!(site.rules(&proposal), [rule]);
        assert_eq!(site.trusted().rules(&proposal), NONE);
    }
}

#[test]
fn a_file_keeps_its_mode() {
    let mut site = Site::of(&[("private", "a"), ("run", "a")]);
    site.modes.extend([("private".to_owned(), 0o100640), ("run".to_owned(), 0o750)]);
    let modes = |site: &Site, proposal| {
        Vec::from_iter(site.check(&proposal).unwrap().changes().iter().map(|change| change.mode))
    };
    assert_eq!(modes(&site, edits([edit("private", "a", "b"), edit("run", "a", "b")])), [0o640, 0o750]);
    let files = |first, second| Proposal::Files(vec![whole("private", "b", first), whole("run", "b", second)]);
    assert_eq!(modes(&site, files(0o100644, 0o100755)), [0o640, 0o750]);
    assert_eq!(modes(&site.trusted(), files(0o755, 0o644)), [0o750, 0o640]);
    assert_eq!(modes(&site.trusted(), parse("diff --git a/run b/x\nrename from run\nrename to x\n")), [0o750, 0o755]);
}

#[test]
fn limits_hold_at_their_edge() {
    let mut site = Site::default();
    (site.settings.max_files, site.settings.max_changed_lines) = (2, 4);
    let files = |count: usize| edits((0..count).map(|n| edit(&format!("{n}.txt"), "", "x\n")));
    for (within, past, rule) in [
        (files(2), files(3), "too_many_files"),
        (create("a.txt", &"x\n".repeat(4)), create("a.txt", &"x\n".repeat(5)), "too_many_lines"),
        (create("a.txt", &"x".repeat(4096)), create("a.txt", &"x".repeat(4097)), "too_large"),
    ] {
        assert_eq!(site.rules(&within), NONE);
        assert_eq!(site.rules(&past), [rule]);
        assert_eq!(site.trusted().rules(&past), NONE);
    }
    let large = |size: usize| {
        Site::of(&[("a.css", "a\n".to_owned() + &" ".repeat(size - 2))]).rules(&edits([edit("a.css", "a", "b")]))
    };
    assert_eq!((large(2 << 20), large((2 << 20) + 1)), (vec![], vec!["too_large".to_owned()]));
}

#[test]
fn the_changed_files_may_hold_16_mb_together() {
    let names = Vec::from_iter((0..8).map(|n| format!("{n}.css")));
    let full = "a\n".to_owned() + &" ".repeat((2 << 20) - 2);
    let site = Site::of(&Vec::from_iter(names.iter().map(|name| (name.as_str(), &full))));
    let change_all = || names.iter().map(|name| edit(name, "a", "b"));
    assert_eq!(site.rules(&edits(change_all())), NONE);
    assert_eq!(site.rules(&edits(change_all().chain([edit("more.css", "", "a")]))), ["too_large"]);
}

#[test]
fn a_file_that_turns_binary_is_not_parsed() {
    assert_eq!(Site::of(&[("a.js", "a")]).rules(&edits([edit("a.js", "a", "eval(x);\0")])), ["binary"]);
}
