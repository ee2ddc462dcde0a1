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
fn a_failure_whose_journey_is_rewritten_is_never_called_mended() {
    let workspace = Workspace::sample("contact", &["dead-link"]);
    commit(&workspace);
    workspace.replace("acceptance/journeys.yaml", "Plans and prices", "Not found");
    workspace.run(&["verify", "--rev", "HEAD"]).ends("rejected", 1);
    let trusted = workspace.run(&["verify", "--rev", "HEAD", "--trusted"]);
    assert_eq!(trusted.ends("no_regression", 0).json["journey_changes"][0]["change"], "altered");
}

#[test]
fn a_submodule_is_run_at_the_commit_that_each_side_names() {
    let workspace = faulty_library();
    let library = workspace.root().join("library");
    std::fs::create_dir(&library).unwrap();
    let release = |source: String| {
        std::fs::write(library.join("prices.py"), source).unwrap();
        for arguments in [&["init", "--quiet"][..], &["add", "."], &["commit", "--quiet", "--message", "release"]] {
            git(&library, arguments);
        }
    };
    let faulty = workspace.read("prices.py");
    release(faulty.replace(FIX.1, FIX.2));
    git(workspace.root(), &["init", "--quiet"]);
    let submodule = |arguments: &[&str]| {
        git(workspace.root(), &[&["-c", "protocol.file.allow=always", "submodule"], arguments].concat())
    };
    submodule(&["add", library.to_str().unwrap(), "site/shared"]);
    workspace.write("prices.py", "from shared.prices import *\n");
    commit(&workspace);

    release(faulty);
    submodule(&["update", "--remote"]);
    workspace.write("README", "A newer library\n");
    workspace.run(&["verify", "--rev", "HEAD", "--trusted"]).ends("regressed", 1);
    commit(&workspace);
    workspace.run(&["verify", "--rev", "HEAD~1..HEAD", "--trusted"]).ends("regressed", 1);
    std::fs::remove_dir_all(workspace.root().join(".git/modules")).unwrap();
    let absent = workspace.run(&["verify", "--rev", "HEAD~1..HEAD", "--trusted"]);
    assert!(absent.fails("bad_input", 2).contains("moves the submodule shared"));
}
