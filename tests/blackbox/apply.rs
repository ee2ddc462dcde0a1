//! `apply` and `undo`: every file or none, whatever happens.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::checks::{FIX, faulty_library};
use crate::support::{Ran, Workspace};

/// A verified patch that edits two files and creates one in a new folder.
fn verified() -> (Workspace, String) {
    let workspace = faulty_library();
    fs::set_permissions(workspace.site().join("prices.py"), fs::Permissions::from_mode(0o750)).unwrap();
    let ran = workspace.verify(&[FIX, ("README", "Prices", "Gross prices"), ("notes/vat/rate.txt", "", "20\n")], &[]);
    let run = ran.ends("verified", 0).run().to_owned();
    (workspace, run)
}

#[test]
fn apply_writes_the_patch_and_undo_restores_every_byte() {
    let (workspace, run) = verified();
    let original = workspace.files();
    let applied = Ran::of(&mut workspace.command(&["apply", &run]));
    assert!(applied.code == Some(0) && applied.stdout.contains("+    return net + net / 5"), "{applied}");
    assert!(workspace.read("prices.py").contains("return net + net / 5\r\n"));
    assert_eq!(fs::metadata(workspace.site().join("prices.py")).unwrap().permissions().mode() & 0o777, 0o750);
    assert_eq!(workspace.run(&["runs"]).json["runs"][0]["applied"], true);
    assert!(workspace.run(&["apply", &run]).fails("refused", 1).contains("already applied"));

    assert_eq!(workspace.run(&["undo", "last"]).code, Some(0));
    assert!(workspace.files() == original);
    workspace.run(&["undo", &run]).fails("refused", 1);
}

#[test]
fn apply_refuses_when_a_patched_file_or_the_acceptance_has_changed() {
    for (file, named) in [("README", "README has changed"), ("sitemend.toml", "sitemend.toml has changed")] {
        let (workspace, run) = verified();
        let edited = workspace.write(file, workspace.read(file) + "# later\n").files();
        assert!(workspace.run(&["apply", &run]).fails("refused", 1).contains(named));
        assert!(workspace.files() == edited);
    }
}

#[test]
fn after_other_changes_the_suite_runs_again_and_a_failure_rolls_back() {
    let (workspace, run) = verified();
    let spoilt = workspace.replace("run.py", "== 120", "== 119").files();
    assert!(workspace.run(&["apply", &run]).fails("rolled_back", 1).contains("did not pass"));
    assert!(workspace.files() == spoilt);

    workspace.replace("run.py", "== 119", "== 120.0");
    assert!(workspace.run(&["apply", &run]).json["checked_by"].is_string());
}

#[test]
fn an_imported_verdict_is_not_taken_on_trust() {
    let (workspace, run) = verified();
    workspace.run(&["show", &run, "--export", "../run.tar.gz"]);
    fs::remove_dir_all(workspace.home()).unwrap();
    let rechecked = workspace.run(&["recheck", "../run.tar.gz"]);
    assert!(workspace.run(&["apply", &run]).json["checked_by"].is_string());
    workspace.run(&["undo", &run]);
    let applied = workspace.run(&["apply", rechecked.ends("verified", 0).run()]);
    assert!(applied.code == Some(0) && applied.json["checked_by"].is_null(), "{applied}");
}

#[test]
fn undo_never_overwrites_a_later_edit() {
    let (workspace, run) = verified();
    workspace.run(&["apply", &run]);
    let edited = workspace.write("README", "Mine\n").files();
    assert!(workspace.run(&["undo", &run]).fails("refused", 1).contains("README was edited"));
    assert!(workspace.files() == edited);
}

#[test]
fn a_doubted_patch_needs_the_flag() {
    let workspace = Workspace::sample("contact", &["dead-link"]);
    let ran = workspace.verify(
        &[crate::repair::PRICING_LINK, ("templates/contact.html", "name=\"name\" required", "name=\"name\"")],
        &[],
    );
    assert!(workspace.run(&["apply", ran.ends("needs_review", 1).run()]).fails("refused", 1).contains("--reviewed"));
    assert_eq!(workspace.run(&["apply", ran.run(), "--reviewed"]).code, Some(0));
    assert!(workspace.read("templates/layout.html").contains("/pricing"));
}

#[test]
fn an_injected_failure_shows_the_rollback() {
    let (workspace, run) = verified();
    let original = workspace.files();
    workspace.run(&["apply", &run, "--inject-failure"]).fails("rolled_back", 1);
    assert!(workspace.files() == original);
    let failed_writes = (1..).take_while(|nth| {
        let ran = workspace.run(&["apply", &run, &format!("--inject-failure=write:{nth}")]);
        assert_eq!(ran.code == Some(0), workspace.files() != original, "write {nth}: {ran}");
        ran.code != Some(0)
    });
    assert!(failed_writes.count() >= 8);
}

#[test]
fn a_kill_at_any_write_is_recovered_by_the_next_command() {
    let (workspace, run) = verified();
    let original = workspace.files();
    workspace.run(&["apply", &run]);
    let patched = workspace.files();
    for (command, start, opposite) in [("undo", &patched, "apply"), ("apply", &original, "undo")] {
        let kills = (1..).take_while(|nth| {
            if workspace.files() != *start {
                assert_eq!(workspace.run(&[opposite, &run]).code, Some(0));
            }
            let was_killed = workspace.run(&[command, &run, &format!("--inject-failure=kill:{nth}")]).code.is_none();
            let is_applied = workspace.run(&["runs"]).json["runs"][0]["applied"] == true;
            assert!(
                workspace.files() == *if is_applied { &patched } else { &original },
                "{command} killed at write {nth}"
            );
            was_killed
        });
        assert!(kills.count() >= 8, "{command}");
    }
}
