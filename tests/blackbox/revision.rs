//! `verify --rev` and `--trusted`.

use crate::checks::{FIX, faulty_library};
use crate::support::{Workspace, git};

fn commit(workspace: &Workspace) {
    for arguments in [&["init", "--quiet"][..], &["add", "site"], &["commit", "--quiet", "--message", "change"]] {
        git(workspace.root(), arguments);
    }
}

#[test]
fn uncommitted_work_and_ranges_are_judged_against_the_older_side() {
    let workspace = faulty_library();
    commit(&workspace);
    workspace.run(&["verify", "--rev", "HEAD"]).fails("bad_input", 2);
    let files = workspace.replace(FIX.0, FIX.1, FIX.2).write("untracked.txt", "new\n").files();
    assert!(
        workspace.run(&["verify", "--rev", "HEAD"]).ends("verified", 0).json["diff"]
            .as_str()
            .unwrap()
            .contains("untracked.txt")
    );
    assert!(workspace.run(&["apply", "last"]).fails("refused", 1).contains("already holds"));
    assert!(workspace.files() == files);

    commit(&workspace);
    workspace.write("prices.py", "the working tree plays no part in a range");
    workspace.run(&["verify", "--rev", "HEAD~1..HEAD"]).ends("verified", 0);
    workspace.run(&["verify", "--rev", "HEAD..HEAD~1", "--trusted"]).ends("regressed", 1);
    assert!(workspace.run(&["verify", "--rev=--help"]).fails("bad_input", 2).contains("no commit"));
}

#[test]
fn a_trusted_patch_may_delete_and_add_anything_and_the_result_says_so() {
    let workspace = faulty_library();
    commit(&workspace);
    std::fs::remove_file(workspace.site().join("README")).unwrap();
    workspace.replace(FIX.0, FIX.1, FIX.2).write("logo.bin", [0, 1, 2]).write("tests/test_more.py", "pass\n");
    workspace.run(&["verify", "--rev", "HEAD"]).ends("rejected", 1);
    assert_eq!(workspace.run(&["verify", "--rev", "HEAD", "--trusted"]).ends("verified", 0).json["trusted"], true);
}

#[test]
fn the_journeys_are_the_baselines_even_for_a_trusted_patch() {
    let workspace = Workspace::sample("contact", &["dead-link"]);
    commit(&workspace);
    workspace.replace("acceptance/journeys.yaml", "Plans and prices", "Not found");
    workspace.run(&["verify", "--rev", "HEAD", "--trusted"]).ends("not_fixed", 1);
}
