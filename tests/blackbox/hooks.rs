//! `verify` as git's pre-push hook and as a coding agent's stop hook.

use std::fs::{self, File};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::everyday::{commit, committed_site, remove_the_about_page};
use crate::support::{Ran, git};

#[test]
fn a_push_stops_at_a_difference_until_it_is_accepted() {
    let workspace = committed_site();
    git(workspace.root(), &["init", "--quiet", "--bare", "remote.git"]);
    git(&workspace.site(), &["remote", "add", "origin", "../remote.git"]);
    assert_eq!(workspace.run(&["hook", "install", "pre-push"]).code, Some(0));
    let push = |accept: &str| {
        let mut push = Command::new("git");
        push.args(["push", "--quiet", "origin", "main"]).current_dir(workspace.site());
        Ran::of(push.env("GIT_CONFIG_GLOBAL", "/dev/null").env("SITEMEND_ACCEPT", accept))
    };
    assert_eq!(push("").code, Some(0));
    remove_the_about_page(&workspace);
    commit(&workspace);
    let stopped = push("");
    assert!(
        stopped.code == Some(1) && stopped.stderr.contains("/about") && stopped.stderr.lines().count() < 9,
        "{stopped}"
    );
    let id = &stopped.stderr.split_once("SITEMEND_ACCEPT=").unwrap().1[..10];
    let pushed = push(id);
    assert_eq!((pushed.code, &*pushed.stdout, &*pushed.stderr), (Some(0), "", ""));

    let hook = workspace.site().join(".git/hooks/pre-push");
    workspace.run(&["hook", "remove", "pre-push"]);
    assert!(!hook.exists());
    fs::write(&hook, "#!/bin/sh\nmake lint\n").unwrap();
    assert!(workspace.run(&["hook", "install", "pre-push"]).fails("bad_input", 2).contains("stays as it is"));
}

#[test]
fn agents_in_two_worktrees_are_each_judged_by_their_own() {
    let workspace = committed_site();
    let file = workspace.root().join("agent.json");
    fs::write(&file, "\u{feff}{ \"model\": \"mine\" }\r\n").unwrap();
    let installed = workspace.run(&["hook", "install", "stop", "--settings", file.to_str().unwrap()]);
    let settings: Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
    assert_eq!(settings["model"], "mine", "{installed}");
    let agents = [("good", "Juniper Studio</a>", "Juniper Studio</a><!-- home -->"), ("bad", "/pricing", "/prices")];
    let [good, bad] = agents.map(|(name, find, replace)| {
        let (tree, event) = (workspace.root().join(name), workspace.root().join(format!("{name}.json")));
        git(&workspace.site(), &["worktree", "add", "--quiet", tree.to_str().unwrap()]);
        workspace.replace(&format!("../{name}/templates/layout.html"), find, replace);
        fs::write(&event, json!({ "cwd": tree.join("templates"), "stop_hook_active": false }).to_string()).unwrap();
        let mut hook = Command::new("sh");
        hook.args(["-c", settings["hooks"]["Stop"][0]["hooks"][0]["command"].as_str().unwrap()]).current_dir(tree);
        hook.stdin(File::open(event).unwrap()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    });
    let [good, bad] = [good, bad].map(|hook| Ran::from(hook.wait_with_output().unwrap()));
    assert_eq!((good.code, &*good.stdout, &*good.stderr), (Some(0), "", ""));
    assert!(bad.code == Some(2) && bad.stderr.contains("plans") && bad.stderr.contains("/prices"), "{bad}");
}
