//! `recheck`: a verdict is reached again from the run's own files, and altered ones are noticed.

use std::fs;

use crate::checks::{FIX, faulty_library};
use crate::support::Workspace;

#[test]
fn an_exported_run_is_rechecked_with_neither_its_site_nor_its_home() {
    let (here, elsewhere) = (Workspace::sample("contact", &["dead-link"]), Workspace::new());
    let ran = here.verify(&[crate::repair::PRICING_LINK], &[]);
    let file = elsewhere.root().join("run.tar.gz");
    assert_eq!(here.run(&["show", ran.ends("verified", 0).run(), "--export", file.to_str().unwrap()]).code, Some(0));
    drop(here);
    let rechecked = elsewhere.run(&["recheck", file.to_str().unwrap()]);
    assert_eq!(rechecked.ends("verified", 0).json["proof"], ran.json["proof"]);
    assert!(
        elsewhere.home().join("runs").join(rechecked.run()).join("foreign").exists(),
        "a stranger's site became ours"
    );
    assert!(ran.json["proof"]["browser"].is_string() && ran.json["proof"]["patch"].is_string());
}

#[test]
fn a_forged_verdict_is_noticed() {
    let workspace = faulty_library();
    let ran = workspace.verify(&[("README", "Prices", "Fees")], &[]);
    let journal = workspace.home().join("runs").join(ran.ends("not_fixed", 1).run()).join("events.jsonl");
    fs::write(&journal, fs::read_to_string(&journal).unwrap().replace("not_fixed", "verified")).unwrap();
    for command in ["show", "recheck", "apply"] {
        workspace.run(&[command, ran.run()]).fails("altered", 1);
    }
}

#[test]
fn an_altered_patch_is_neither_rechecked_nor_applied() {
    let workspace = faulty_library();
    let (ran, original) = (workspace.verify(&[FIX], &[]), workspace.files());
    let stored = crate::support::files_under(&workspace.home().join("objects"));
    let (path, _) = stored.iter().find(|(_, bytes)| String::from_utf8_lossy(bytes).contains(FIX.2)).unwrap();
    fs::remove_file(path).and_then(|()| fs::write(path, "print('something else')")).unwrap();
    for command in ["recheck", "apply"] {
        workspace.run(&[command, ran.run()]).fails("altered", 1);
    }
    assert!(workspace.files() == original);
}

#[test]
fn an_altered_screenshot_is_noticed() {
    let workspace = Workspace::sample("contact", &["dead-link"]);
    let ran = workspace.run(&["test", "--name", "plans"]);
    workspace.run(&["recheck", ran.run()]).ends("failed", 1);
    fs::write(ran.json["baseline"]["journeys"][0]["evidence"]["screenshot"].as_str().unwrap(), "another picture")
        .unwrap();
    workspace.run(&["recheck", ran.run()]).fails("altered", 1);
}
