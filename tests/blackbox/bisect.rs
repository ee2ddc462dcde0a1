//! `bisect` and the `history` proposer. Most use a project with checks, whose trials need no browser.

use std::fs;

use serde_json::Value;

use crate::checks::FIX;
use crate::history::{plant, sound_library};
use crate::mock_model::MockModel;
use crate::support::{Ran, Workspace, files_under};

/// The repository holds the site as a subfolder.
fn git(workspace: &Workspace, arguments: &[&str]) -> String {
    crate::support::git(workspace.root(), arguments).trim().to_owned()
}

fn commit(workspace: &Workspace) -> String {
    if !workspace.root().join(".git").exists() {
        git(workspace, &["init", "--quiet", "--initial-branch=main"]);
        fs::write(workspace.root().join(".gitignore"), "/home\n").unwrap();
    }
    git(workspace, &["add", "--all"]);
    git(workspace, &["commit", "--quiet", "--message", "Tidy up"]);
    git(workspace, &["rev-parse", "HEAD"])
}

fn harmless_commits(workspace: &Workspace, file: &str, count: usize) {
    for _ in 0..count {
        let text = fs::read_to_string(workspace.site().join(file)).unwrap_or_default();
        commit(workspace.write(file, text + "more\n"));
    }
}

#[track_caller]
fn blames<'a>(ran: &'a Ran, first_bad: &str) -> &'a Value {
    assert_eq!(ran.ends("found", 0).json["first_bad"], first_bad, "{ran}");
    &ran.json
}

#[test]
fn a_fault_in_a_mixed_commit_is_found_narrowed_and_taken_back_alone() {
    let workspace = Workspace::sample("contact", &[]);
    let (page, form) = ("templates/contact.html", workspace.read("templates/contact.html"));
    commit(workspace.write(page, "<h1>Coming soon</h1>"));
    commit(workspace.write(page, &form));
    workspace.replace(page, "type=\"submit\"", "type=\"button\" class=\"wide\"").write("NEWS", "A wider button\n");
    let bad = commit(workspace.replace(page, "<form", "<p>We answer within a day.</p>\n<form"));
    commit(workspace.replace(page, "<button", "<button id=\"go\""));
    harmless_commits(&workspace, "NEWS", 2);
    let (before, expected) =
        (files_under(&workspace.root().join(".git")), workspace.read(page).replace("\"button\"", "\"submit\""));
    let files = workspace.files();

    let model = MockModel::answering(&["It no longer \u{1b}[2J submits.".to_owned()]);
    let ran = workspace.run(&[&["bisect", "--jobs", "1"], &model.repair()[3..]].concat());
    let found = blames(&ran, &bad);
    assert_eq!((found["hunks"].as_array().unwrap().len(), &found["hunks"][0]["file"]), (1, &page.into()));
    assert!(found["opinion"]["text"].as_str().unwrap().ends_with("submits.") && model.prompts()[0].contains("wide"));
    let shown = Ran::of(&mut workspace.command(&["show", ran.run()])).stdout;
    assert!(shown.contains("Opinion of openai:mock") && !shown.contains('\u{1b}'), "{shown}");
    assert!(workspace.files() == files && files_under(&workspace.root().join(".git")) == before);

    let repaired = workspace.run(&["repair", "--proposers", "history"]);
    assert!(repaired.ends("verified", 0).attempts()[0]["root_cause"].as_str().unwrap().contains(&bad[..12]));
    workspace.run(&["apply", repaired.run()]);
    assert_eq!((workspace.read(page), workspace.read("NEWS").lines().count()), (expected, 3));
}

#[test]
fn trials_are_few_and_a_strangers_configuration_runs_nothing() {
    let workspace = sound_library();
    harmless_commits(&workspace, "README", 12);
    let bad = commit(plant(&workspace));
    harmless_commits(&workspace, "README", 20);
    let mark = workspace.root().join("ran");
    let touch = format!("touch {}", mark.display());
    fs::write(workspace.root().join(".gitattributes"), "* filter=own diff=own\n").unwrap();
    for key in ["core.fsmonitor", "core.pager", "filter.own.smudge", "filter.own.clean", "diff.own.textconv"] {
        git(&workspace, &["config", key, &touch]);
    }
    let ran = workspace.run(&["bisect"]);
    let found = blames(&ran, &bad);
    assert!(found["trials"].as_u64() <= Some(11) && found["certain"] == true && !mark.exists(), "{ran}");
    assert_eq!((&found["journey"], &found["hunks"][0]["within"]), (&"unit :: gross".into(), &"function gross".into()));
}

#[test]
fn the_search_enters_merges_and_follows_a_site_that_moved() {
    let workspace = sound_library();
    commit(&workspace);
    git(&workspace, &["switch", "--quiet", "--create", "side"]);
    harmless_commits(&workspace, "SIDE", 1);
    let bad = commit(plant(&workspace));
    harmless_commits(&workspace, "SIDE", 2);
    git(&workspace, &["switch", "--quiet", "main"]);
    harmless_commits(&workspace, "README", 2);
    git(&workspace, &["merge", "--quiet", "--no-edit", "side"]);
    let merge = git(&workspace, &["rev-parse", "HEAD"]);
    git(&workspace, &["mv", "site", "web"]);
    commit(&workspace);
    fs::create_dir(workspace.site()).unwrap();
    assert_eq!(blames(&workspace.run(&["bisect", "../web"]), &bad)["merged_by"], merge);

    git(&workspace, &["clone", "--quiet", "--depth=1", &format!("file://{}", workspace.root().display()), "clone"]);
    let ran = workspace.run(&["bisect", "../clone/web"]);
    assert!(ran.ends("not_found", 1).json["notes"].to_string().contains("shallow"), "{ran}");
}

#[test]
fn revisions_that_do_not_start_are_skipped_and_the_doubt_is_told() {
    let workspace = sound_library();
    workspace.replace("sitemend.toml", "[site]\n", "[site]\nsetup = [['test', '!', '-e', 'broken']]\n");
    commit(&workspace);
    commit(workspace.write("broken", ""));
    let bad = commit(plant(&workspace));
    fs::remove_file(workspace.site().join("broken")).unwrap();
    commit(&workspace);
    let ran = workspace.run(&["bisect"]);
    let found = blames(&ran, &bad);
    assert_eq!((&found["certain"], found["suspects"].as_array().unwrap().len()), (&false.into(), 3));
}

#[test]
fn a_fault_may_be_uncommitted_or_in_a_file_that_git_has_never_seen() {
    let workspace = sound_library();
    let loader = "import os\r\nassert not os.path.exists('stray')\r\n";
    let good = commit(workspace.write("prices.py", loader.to_owned() + &workspace.read("prices.py")));
    let ran = workspace.write("stray", "").run(&["bisect"]);
    assert_eq!(blames(&ran, ran.run())["hunks"][0]["file"], "stray");
    fs::remove_file(workspace.site().join("stray")).unwrap();
    let ran = plant(&workspace).run(&["bisect"]);
    let found = blames(&ran, ran.run());
    assert_eq!((&found["uncommitted"], &found["last_good"]), (&true.into(), &good.into()));
}

#[test]
fn with_no_git_checkpoints_are_searched_and_two_faults_are_taken_back_together() {
    let workspace = sound_library();
    workspace.run(&["test"]).ends("passed", 0);
    let bad = plant(&workspace).write("README", "Kept\n").run(&["test"]);
    workspace.replace("prices.py", "price, 1)", "price, 0)  # kept").run(&["test"]);
    workspace.replace("prices.py", "def rounded", "# Also kept.\r\ndef rounded");
    let ran = workspace.run(&["bisect"]);
    assert_eq!(blames(&ran, bad.run())["other_failures"][0], "unit :: rounded");

    let expected = workspace.read("prices.py").replace("net - net", "net + net").replace("price, 0", "price, 1");
    workspace.run(&["repair", "--proposers", "history"]).ends("verified", 0);
    workspace.run(&["apply", "last"]);
    assert_eq!((workspace.read("prices.py"), workspace.read("README")), (expected, "Kept\n".to_owned()));
}

#[test]
fn a_thorough_search_finds_the_one_revision_that_passed() {
    let workspace = sound_library();
    harmless_commits(plant(&workspace), "README", 26);
    commit(workspace.replace(FIX.0, FIX.1, FIX.2));
    let bad = commit(plant(&workspace));
    harmless_commits(&workspace, "README", 32);
    workspace.run(&["bisect"]).ends("not_found", 1);
    blames(&workspace.run(&["bisect", "--thorough"]), &bad);
}

#[test]
fn checkpoints_are_searched_in_a_repository_on_request() {
    let workspace = sound_library();
    commit(&workspace);
    workspace.run(&["test"]).ends("passed", 0);
    let checkpoint = plant(&workspace).run(&["test"]);
    let commit = commit(workspace.write("README", "Later\n"));
    blames(&workspace.run(&["bisect"]), &commit);
    blames(&workspace.run(&["bisect", "--checkpoints"]), checkpoint.run());
}

#[test]
fn a_history_with_nothing_to_offer_costs_no_trial() {
    let workspace = sound_library();
    commit(plant(&workspace));
    workspace.run(&["test"]).ends("failed", 1);
    assert_eq!(workspace.run(&["bisect"]).ends("not_found", 1).json["trials"], 0);
    assert!(workspace.run(&["repair", "--proposers", "history"]).ends("not_fixed", 1).attempts().is_empty());
}
