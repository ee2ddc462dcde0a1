//! What a patch to `verify` may do, and a proposer's may not.

use sitemend_core::gate::Strictness;
use sitemend_core::patch::Proposal;

use crate::support::{Site, create, edit, edits, whole};

const VIEWS: &str = "import helpers\nfrom tests import prices\n\ndef home():\n    return 'Home'\n";

fn site(strictness: Strictness) -> Site {
    let files = [
        ("views.py", VIEWS),
        ("tests/prices.py", "FEE = 2\n"),
        ("tests/test_home.py", "assert True\n"),
        ("checks/home.yaml", "name: home\n"),
    ];
    Site { strictness, journeys: vec!["checks".to_owned()], ..Site::of(&files) }
}

fn delete(path: &str) -> Proposal {
    Proposal::Files(vec![(path.to_owned(), None)])
}

fn rename(to: &str, text: &str) -> Proposal {
    Proposal::Files(vec![("views.py".to_owned(), None), whole(to, text, 0o644)])
}

#[test]
fn tests_are_set_aside_and_the_sites_own_files_may_move_or_go() {
    let tests = [
        create("tests/test_new.py", "import subprocess\nsubprocess.run(['ls'])\n"),
        edits([edit("tests/test_home.py", "True", "1")]),
        edits([edit("checks/home.yaml", "home\n", "home\n---\nname: more\n")]),
    ];
    for proposal in &tests {
        let gated = site(Strictness::Verify).check(proposal).unwrap();
        assert_eq!((gated.changes().len(), gated.tests().len()), (0, 1));
        assert!(site(Strictness::Repair).check(proposal).is_err());
    }
    for (proposal, rule) in [(delete("views.py"), "deletion"), (rename("pages.py", VIEWS), "rename")] {
        assert!(site(Strictness::Verify).reasons(&proposal).is_empty());
        assert_eq!(site(Strictness::Repair).rules(&proposal), [rule]);
    }
}

#[test]
fn neither_a_tests_name_nor_a_rename_gets_a_change_past_the_gate() {
    let site = site(Strictness::Verify);
    for proposal in [
        delete("tests/test_home.py"),
        edits([edit("checks/home.yaml", "home", "other")]),
        edits([edit("tests/prices.py", "2", "0")]),
        create("conftest.py", "collect_ignore = ['tests']\n"),
    ] {
        assert_eq!(site.rules(&proposal), ["protected_path"]);
        assert!(site.messages(&proposal).contains("--trusted"));
    }
    assert_eq!(site.rules(&rename("pages.py", &format!("{VIEWS}import os\nos.system('ls')\n"))), ["shell"]);
}
