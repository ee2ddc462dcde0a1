use std::os::unix::fs::PermissionsExt;

use sitemend_core::manifest::{Entry, Manifest};
use sitemend_sandbox::{SandboxError, SandboxKind, Snapshot};

use crate::support::*;

fn paths(snapshot: &Snapshot) -> Vec<&str> {
    snapshot.manifest().0.keys().map(String::as_str).collect()
}

#[test]
fn it_leaves_out_what_a_copy_must_not_hold() {
    let mut site = Site::empty();
    let left_out =
        ["sitemend.toml", ".env", "conf/.env.test", "tls.key", "acceptance/a.yaml", "dist/a.js", "uploads/a.png"];
    for path in left_out.into_iter().chain([".htaccess", "app.py", "notes/big.psd"]) {
        site.write(path, path);
    }
    site.write(".gitignore", "\u{feff}dist/\r\nuploads/*\r\n[\r\n");
    std::fs::write(site.folder.path().join(".gitignore"), "*.py").unwrap();
    let take = |site: &Site| {
        Snapshot::take(&site.store(), &site.path(""), &site.settings, &[site.path("acceptance")]).unwrap()
    };
    let kept = [".gitignore", ".htaccess", "app.py", "conf", "notes/big.psd", "uploads"];
    assert_eq!(paths(&take(&site)), kept);
    site.write(".git/HEAD", "");
    assert_eq!(paths(&take(&site)), kept);

    site.settings.include = command(["dist", "./conf/.env.*", "acceptance/**", ".git/**"]);
    site.settings.exclude = command(["notes/", ".*ignore"]);
    assert_eq!(paths(&take(&site)), [".htaccess", "app.py", "conf/.env.test", "dist/a.js", "uploads"]);
}

#[test]
fn a_repositorys_ignore_rules_reach_a_site_in_a_subfolder() {
    let site = Site::new();
    site.write("debug.log", "");
    std::fs::create_dir(site.folder.path().join(".git")).unwrap();
    std::fs::write(site.folder.path().join(".gitignore"), "*.log").unwrap();
    assert_eq!(paths(&site.snapshot()), ["app.py"]);
}

#[test]
fn files_that_git_tracks_are_kept_whatever_it_ignores() {
    let mut site = Site::empty();
    for path in ["lib/tracked.js", "lib/built.js", "lib/old/notes.txt", "gone.log", ".env"] {
        site.write(path, path);
    }
    site.write(".gitignore", "lib/\n*.log\n.env");
    for arguments in [&["init"][..], &["add", "--force", "lib/tracked.js", "lib/old", "gone.log", ".env"]] {
        assert!(
            std::process::Command::new("git")
                .current_dir(site.path(""))
                .args(arguments)
                .output()
                .unwrap()
                .status
                .success()
        );
    }
    std::fs::remove_file(site.path("gone.log")).unwrap();
    site.settings.exclude = command(["old"]);
    assert_eq!(paths(&site.snapshot()), [".gitignore", "lib/tracked.js"]);
}

#[test]
fn links_stay_links_and_modes_are_kept() {
    let site = Site::empty();
    site.write("bin/run", "#!/bin/sh");
    std::fs::set_permissions(site.path("bin/run"), std::fs::Permissions::from_mode(0o4755)).unwrap();
    std::fs::write(site.folder.path().join("outside"), "private").unwrap();
    site.link("out", "../outside");
    site.link("bin/back", site.path("bin/run"));
    site.link("around", "..");
    nix::unistd::mkfifo(&site.path("pipe"), nix::sys::stat::Mode::S_IRWXU).unwrap();
    let snapshot = site.snapshot();
    let entries = &snapshot.manifest().0;
    assert_eq!(paths(&snapshot), ["bin/back", "bin/run", "out"]);
    assert_eq!(entries["out"], Entry::Symlink { target: "../outside".into() });
    assert_eq!(entries["bin/back"], Entry::Symlink { target: "./../bin/run".into() });
    assert!(matches!(entries["bin/run"], Entry::File { mode: 0o755, size: 9, .. }));
    assert!(snapshot.read("out").is_err());
}

#[test]
fn a_huge_site_is_refused_before_it_is_read() {
    let site = Site::empty();
    std::fs::File::create(site.path("sparse")).unwrap().set_len(5 << 30).unwrap();
    let error = Snapshot::take(&site.store(), &site.path(""), &site.settings, &[]).unwrap_err();
    assert_has(error.to_string(), "more than 4 GiB");
}

#[test]
fn the_store_is_private_and_notices_damage() {
    let site = Site::empty();
    let (store, root) = (site.store(), site.folder.path().join("store/format-1"));
    let hash = store.put(b"original").unwrap();
    assert_eq!(root.metadata().unwrap().permissions().mode() & 0o077, 0);
    std::fs::write(root.join(&hash[..2]).join(&hash[2..]), "tampered").unwrap();
    assert_eq!(store.get(&hash).unwrap_err().kind(), std::io::ErrorKind::InvalidData);
    std::thread::scope(|threads| (0..8).for_each(|_| drop(threads.spawn(|| store.put(b"original").unwrap()))));
    assert_eq!(store.get(&hash).unwrap(), b"original");
    assert_eq!(store.get("../../site").unwrap_err().kind(), std::io::ErrorKind::InvalidInput);
}

#[tokio::test]
async fn a_manifest_cannot_write_outside_the_copy() {
    let site = Site::new();
    let file = Entry::File { hash: site.store().put(b"x").unwrap(), size: 1, mode: 0o644 };
    let escaped = site.folder.path().join("escaped");
    let sandbox = site.prepared(SandboxKind::Local).await;
    let manifests = [
        vec![("../../../escaped".to_owned(), file.clone())],
        vec![(escaped.display().to_string(), file.clone())],
        vec![("up".into(), Entry::Symlink { target: "../../..".into() }), ("up/escaped".into(), file)],
    ];
    for entries in manifests {
        let snapshot = Snapshot::from_manifest(&site.store(), Manifest(entries.into_iter().collect()));
        let error = sandbox.start(&snapshot).await.err();
        assert!(matches!(error, Some(SandboxError::Input(_) | SandboxError::DidNotStart { .. })), "{error:?}");
        assert!(!escaped.exists());
    }
    sandbox.close().await;
}
