//! Checkpoints, `history`, `restore` and `prune`, on a project whose checks need no browser.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Stdio;

use serde_json::Value;

use crate::checks::{FIX, faulty_library};
use crate::support::{Ran, Workspace, files_under};

pub fn sound_library() -> Workspace {
    let workspace = faulty_library();
    workspace.replace(FIX.0, FIX.1, FIX.2);
    workspace
}

pub fn plant(workspace: &Workspace) -> &Workspace {
    workspace.replace(FIX.0, FIX.2, FIX.1)
}

/// Oldest first.
fn standings(history: &Ran) -> Vec<&str> {
    let checkpoints = history.json["checkpoints"].as_array().unwrap_or_else(|| panic!("{history}"));
    checkpoints.iter().rev().map(|checkpoint| checkpoint["status"].as_str().unwrap()).collect()
}

fn add_check(workspace: &Workspace, name: &str, script: &str) {
    let check = format!("[[acceptance.checks]]\nname = '{name}'\ncommand = ['sh', '-c', '{script}']\n");
    workspace.write("sitemend.toml", workspace.read("sitemend.toml") + &check);
}

#[test]
fn only_a_whole_suite_that_passed_marks_the_last_passing_checkpoint() {
    let workspace = sound_library();
    add_check(&workspace, "easy", "true");
    workspace.run(&["restore"]).fails("refused", 1);
    let first = workspace.run(&["test"]);
    let second = workspace.write("README", "More\n").run(&["test"]);
    plant(&workspace).run(&["test"]).ends("failed", 1);
    workspace.run(&["test", "--name", "easy"]).ends("passed", 0);
    workspace.run(&["test", "--shard", "2/2"]).ends("passed", 0);
    workspace.run(&["bisect", "--target", "easy"]).ends("nothing_to_bisect", 0);
    workspace.run(&["recheck", first.run()]).ends("passed", 0);

    let history = workspace.run(&["history"]);
    assert_eq!(standings(&history), ["passing", "passing", "failing", "partial", "partial", "partial", "passing"]);
    assert_eq!(history.json["last_passing"], second.run());
    assert_eq!(standings(&workspace.run(&["history", "--limit", "1"])).len(), 2);

    // As an earlier release left the home, and with one file damaged.
    let files: Vec<_> = files_under(&workspace.home().join("checkpoints")).into_keys().collect();
    files[1..].iter().for_each(|file| fs::remove_file(file).unwrap());
    fs::write(&files[0], "{").unwrap();
    assert_eq!(workspace.run(&["history"]).json, history.json);

    let changes = workspace.run(&["history", "--diff"]).json;
    assert_eq!(
        (&changes["from"], &changes["files"][0]["definitions"][0]["name"]),
        (&second.run().into(), &"gross".into())
    );
    let changes = workspace.run(&["history", "--diff", first.run(), second.run()]).json;
    assert!(changes["diff"].as_str().unwrap().ends_with("-Prices\n+More\n"), "{changes}");
    workspace.run(&["history", "--diff", "nonsense"]).fails("bad_input", 2);
    workspace.run(&["history", "../nowhere"]).fails("bad_input", 2);
}

#[test]
fn an_applied_patch_is_the_last_passing_version_until_it_is_undone() {
    let workspace = faulty_library();
    let verified = workspace.verify(&[FIX], &[]);
    assert_eq!(workspace.run(&["history"]).json["last_passing"], Value::Null);
    workspace.run(&["apply", verified.run()]);
    let mended = workspace.files();
    plant(&workspace).run(&["restore"]);
    assert!(workspace.files() == mended);
    workspace.run(&["undo", verified.run()]);
    assert_eq!(workspace.run(&["history"]).json["last_passing"], Value::Null);
}

#[test]
fn restore_spares_what_snapshots_leave_out_and_undo_brings_back_the_rest() {
    let workspace = sound_library();
    let site = workspace.site();
    workspace.write(".gitignore", "*.db\n").write("data.db", "old").write("was-file", "a").write("was-folder/a", "a");
    workspace.write("start.sh", "true").write("notes.txt", "old");
    fs::set_permissions(site.join("start.sh"), fs::Permissions::from_mode(0o755)).unwrap();
    symlink("README", site.join("link")).unwrap();
    fs::create_dir(site.join("uploads")).unwrap();
    workspace.write("variables", "A=bcde").run(&["test", "--env-file", "variables"]).ends("passed", 0);
    let mut expected = workspace.files();

    ["was-file", "start.sh", "link"].iter().for_each(|file| fs::remove_file(site.join(file)).unwrap());
    ["was-folder", "uploads"].iter().for_each(|folder| fs::remove_dir_all(site.join(folder)).unwrap());
    symlink("prices.py", site.join("link")).unwrap();
    plant(&workspace).write("was-file/b", "b").write("was-folder", "b").write("new/deep/file.bin", [0, 1]);
    // One file was ignored then, and the other is now.
    workspace.write(".gitignore", "notes.txt\n");
    for kept in ["data.db", "notes.txt", ".env", "variables", "acceptance/README"] {
        workspace.write(kept, "precious");
    }
    let broken = workspace.files();
    expected.extend(
        broken.clone().into_iter().filter(|(path, bytes)| bytes == b"precious" || path.ends_with("acceptance")),
    );

    assert_eq!(workspace.run(&["restore", "--dry-run"]).json["run"], Value::Null);
    assert!(workspace.files() == broken);
    let restored = workspace.run(&["restore"]);
    assert_eq!(restored.json["left_alone"], serde_json::json!(["data.db", "notes.txt"]), "{restored}");
    assert_eq!(restored.json["removed"], serde_json::json!(["new/deep/file.bin", "was-file/b", "was-folder"]));
    assert_eq!(workspace.files(), expected);
    assert_eq!(fs::read_link(site.join("link")).unwrap().to_str(), Some("README"));
    assert_eq!(site.join("start.sh").metadata().unwrap().permissions().mode() & 0o777, 0o755);

    workspace.write("was-file", "edited").run(&["undo", restored.run()]).fails("refused", 1);
    assert_eq!(workspace.write("was-file", "a").run(&["undo", "last"]).code, Some(0));
    assert_eq!(workspace.files(), broken);
    workspace.run(&["undo", restored.run()]).fails("refused", 1);
}

#[test]
fn a_restore_that_fails_or_is_killed_at_any_write_changes_every_file_or_none() {
    let workspace = sound_library();
    workspace.run(&["test"]).ends("passed", 0);
    let sound = workspace.files();
    fs::remove_file(workspace.site().join("README")).unwrap();
    let broken = plant(&workspace).write("new/file", "new").files();
    for kind in ["write", "kill"] {
        let cut_short = (1..).take_while(|nth| {
            let ran = workspace.run(&["restore", &format!("--inject-failure={kind}:{nth}")]);
            workspace.run(&["history"]);
            let is_restored = workspace.files() == sound;
            if is_restored {
                workspace.run(&["undo", "last"]);
            }
            assert!(workspace.files() == broken && (is_restored || ran.code != Some(0)), "{kind}:{nth} {ran}");
            ran.code != Some(0)
        });
        assert!(cut_short.count() >= 9);
    }
}

#[test]
fn prune_keeps_the_last_passing_checkpoint_and_what_undo_needs() {
    let workspace = sound_library();
    let old = workspace.write("big", vec![b'a'; 300_000]).run(&["test"]);
    let passing = workspace.write("big", "small").run(&["test"]);
    let failing = plant(&workspace).run(&["test"]);
    let broken = workspace.write("draft", "only in the backup").files();
    let restored = workspace.run(&["restore"]);

    assert_eq!(workspace.run(&["prune", "--older-than", "1h"]).json["removed"], serde_json::json!([]));
    let home = files_under(&workspace.home().join("objects"));
    assert_eq!(workspace.run(&["prune", "--max-size", "0", "--dry-run"]).json["removed"][1], failing.run());
    assert!(files_under(&workspace.home().join("objects")) == home);
    let pruned = workspace.run(&["prune", "--max-size", "200kB"]).json;
    assert_eq!(pruned["removed"], serde_json::json!([old.run()]));
    assert!(pruned["freed_bytes"].as_u64() > Some(300_000));

    let pruned = workspace.run(&["prune", "--older-than", "0s"]).json;
    let kept = serde_json::json!([{ "id": passing.run(), "reason": "last_passing" }, { "id": restored.run(), "reason": "undo" }]);
    assert_eq!(pruned["kept"], kept);
    workspace.run(&["show", failing.run()]).fails("bad_input", 2);
    workspace.run(&["undo", restored.run()]);
    assert!(workspace.files() == broken);
    workspace.run(&["recheck", passing.run()]).ends("passed", 0);
    for flags in [&["prune"][..], &["prune", "--older-than", "30"], &["prune", "--max-size", "500"]] {
        workspace.run(flags).fails("bad_input", 2);
    }
}

#[test]
fn prune_takes_nothing_from_a_run_that_is_under_way() {
    let workspace = sound_library();
    let gate = workspace.root().join("gate");
    nix::unistd::mkfifo(&gate, nix::sys::stat::Mode::S_IRWXU).unwrap();
    add_check(&workspace, "waits", &format!("cat {}", gate.display()));
    add_check(&workspace, "needs a fresh copy", "test -s README");
    let mut test = workspace.command(&["test", "--json"]);
    let test = test.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // Opening it waits for the check to open it too.
    let held = fs::File::create(&gate).unwrap();
    let pruned = workspace.run(&["prune", "--max-size", "0"]).json;
    drop(held);
    Ran::from(test.wait_with_output().unwrap()).ends("passed", 0);
    assert_eq!(pruned["kept"][0]["reason"], "running");
    assert!(pruned["deferred_bytes"].as_u64() > Some(0));
}
