//! `sitemend pr`.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use serde_json::json;

use super::hub::{BASIC, Hub, TOKEN};
use crate::checks::{FIX, faulty_library};
use crate::support::{Ran, Workspace, files_under, git, patch};

/// A verified patch, and a hub that hosts the site without it.
fn verified() -> (Workspace, Hub) {
    let workspace = faulty_library();
    let hub = Hub::hosting(&workspace);
    workspace.verify(&[FIX], &[]).ends("verified", 0);
    (workspace, hub)
}

fn pr(workspace: &Workspace, hub: &Hub, flags: &[&str]) -> Ran {
    let ran = Ran::of(hub.wire(workspace.command(&["pr", "last", "--json"]).args(flags)));
    assert!(![TOKEN, BASIC, "canary-hook"].iter().any(|secret| ran.to_string().contains(secret)), "{ran}");
    ran
}

#[track_caller]
fn state(ran: &Ran) -> &str {
    assert_eq!(ran.code, Some(0), "{ran}");
    ran.json["pull_request"]["state"].as_str().unwrap()
}

#[track_caller]
fn warns(ran: &Ran, code: i32, words: &str) {
    assert!(ran.code == Some(code) && ran.json["pull_request"].is_null() && ran.stderr.contains(words), "{ran}");
    assert_eq!(ran.json["files"].as_array().unwrap().len(), 2);
}

#[test]
fn the_files_are_always_written_and_nothing_is_sent_without_the_flag_and_a_token() {
    let (workspace, hub) = verified();
    let site = workspace.files();
    let ran = pr(&workspace, &hub, &[]);
    let [patch, body] = [0, 1].map(|index| ran.ends("verified", 0).json["files"][index].as_str().unwrap());
    let body = fs::read_to_string(body).unwrap();
    for expected in
        ["site: verified", "| unit :: gross | ❌ failed | ✅ passed |", "+    return net + net / 5", ran.run()]
    {
        assert!(body.contains(expected), "no {expected} in {body}");
    }
    git(workspace.root(), &["apply", "--check", "--directory=site", patch]);

    let mut without_token = workspace.command(&["pr", "last", "--open", "--json"]);
    warns(&Ran::of(hub.wire(&mut without_token).env_remove("GITHUB_TOKEN")), 3, "GITHUB_TOKEN");
    std::os::unix::fs::symlink(workspace.site(), workspace.root().join("link")).unwrap();
    for inside in ["out", "../link/out", "../none/../site"] {
        assert!(pr(&workspace, &hub, &["--out", inside]).fails("bad_input", 2).contains("inside the site"));
    }
    assert!(hub.state().requests.is_empty() && workspace.files() == site);
}

#[test]
fn one_pull_request_is_opened_however_often_it_is_tried_and_the_checkout_is_left_alone() {
    let (workspace, hub) = verified();
    let (trap, sprung) = (workspace.root().join(".git/trap"), workspace.root().join("sprung"));
    fs::write(&trap, format!("#!/bin/sh\ntouch {}\n", sprung.display())).unwrap();
    fs::set_permissions(&trap, fs::Permissions::from_mode(0o755)).unwrap();
    fs::create_dir_all(workspace.root().join(".git/hooks")).unwrap();
    for hook in ["pre-push", "pre-commit", "reference-transaction", "post-index-change"] {
        fs::copy(&trap, workspace.root().join(".git/hooks").join(hook)).unwrap();
    }
    for key in ["core.fsmonitor", "core.sshCommand", "credential.helper", "filter.x.clean", "remote.origin.receivepack"]
    {
        git(workspace.root(), &["config", key, trap.to_str().unwrap()]);
    }
    workspace.write("README", "Unfinished work\n").write(".gitattributes", "* filter=x\n");
    let checkout = || (workspace.files(), files_under(&workspace.root().join(".git")));
    let before = checkout();

    hub.state().mishaps.push_back(403);
    warns(pr(&workspace, &hub, &["--open"]).ends("verified", 3), 3, "GitHub answered 403");
    hub.state().mishaps.push_back(429);
    let start = || {
        hub.wire(&mut workspace.command(&["pr", "last", "--open", "--json"])).stdout(Stdio::piped()).spawn().unwrap()
    };
    let mut states = [start(), start()].map(|child| state(&child.wait_with_output().unwrap().into()).to_owned());
    states.sort();
    assert_eq!(states, ["already_open", "opened"]);
    assert!(checkout() == before && !sprung.exists());

    let pull = hub.state().pulls[0].clone();
    let branch = pull["head"]["ref"].as_str().unwrap();
    assert_eq!(
        (hub.branches(), &pull["base"], &pull["draft"]),
        (vec!["main".into(), branch.into()], &json!("main"), &json!(false))
    );
    assert_eq!(git(&hub.bare, &["diff", "--name-only", "main", branch]), "site/prices.py");
    assert!(git(&hub.bare, &["show", &format!("{branch}:site/prices.py")]).contains("net + net / 5\r\n"));
    git(&hub.bare, &["fsck", "--strict"]);

    // Another run that finds the same patch is a retry too.
    workspace.verify(&[FIX], &[]).ends("verified", 0);
    assert_eq!(state(&pr(&workspace, &hub, &["--open"])), "already_open");
    hub.state().pulls[0]["state"] = "closed".into();
    assert_eq!(state(&pr(&workspace, &hub, &["--open"])), "closed");
    let seen = hub.state();
    assert!(
        seen.pulls.len() == 1 && seen.slack.len() == 1 && seen.slack[0].contains("/pull/1|#1>"),
        "{:?}",
        seen.slack
    );
    assert!(seen.requests.iter().all(|request| !request.contains("merge")));
    assert!(files_under(&workspace.home()).values().all(|bytes| !String::from_utf8_lossy(bytes).contains(TOKEN)));
}

#[test]
fn a_lost_answer_opens_no_second_pull_request_and_a_fault_that_returns_does() {
    let (workspace, hub) = verified();
    let by_path = ["--open", "--remote", hub.bare.to_str().unwrap()];
    hub.state().mishaps.push_back(502);
    assert_eq!((state(&pr(&workspace, &hub, &by_path)), hub.state().pulls.len()), ("already_open", 1));

    let (faulty, branch) = (git(&hub.bare, &["rev-parse", "main"]), hub.branches()[1].clone());
    git(&hub.bare, &["update-ref", "refs/heads/main", &branch]);
    hub.state().pulls[0]["state"] = "closed".into();
    hub.state().pulls[0]["merged_at"] = "2026-01-01T00:00:00Z".into();
    assert_eq!(state(&pr(&workspace, &hub, &by_path)), "merged");

    git(&hub.bare, &["update-ref", "refs/heads/main", &faulty]);
    git(&hub.bare, &["branch", &format!("{branch}-after-1"), &faulty]);
    warns(&pr(&workspace, &hub, &by_path), 1, "somebody else's commit");
    git(&hub.bare, &["branch", "--delete", "--force", &format!("{branch}-after-1")]);
    hub.state().slack_is_down = true;
    let ran = pr(&workspace, &hub, &by_path);
    assert!(state(&ran) == "opened" && ran.stderr.contains("404 no_service"), "{ran}");
}

#[test]
fn a_patch_is_never_passed_off_as_verified() {
    let (workspace, hub) = verified();
    hub.push(workspace.write("README", "Changed\n"), "moved");
    let ran = pr(&workspace, &hub, &["--open", "--base", "moved"]);
    assert_eq!((state(&ran), &ran.json["pull_request"]["differs"]), ("opened", &json!(["README"])));
    let pull = hub.state().pulls[0].clone();
    assert!(pull["draft"] == true && pull["body"].as_str().unwrap().contains("The verdict does not cover this branch"));

    hub.push(workspace.replace("prices.py", "price, 1", "price,  1"), "main");
    warns(&pr(&workspace, &hub, &["--open"]), 1, "prices.py on main is not the file");

    workspace.verify(&[("prices.py", "net - net", "net * net")], &[]).ends("not_fixed", 1);
    let ran = pr(&workspace, &hub, &["--open", "--reviewed"]);
    warns(&ran, 1, "not verified");
    assert!(ran.json["files"][0].as_str().unwrap().ends_with("unproven.patch"));
    assert!(fs::read_to_string(ran.json["files"][1].as_str().unwrap()).unwrap().contains("This patch is not verified"));

    workspace.verify(&[("run.py", "== 120", "== 80")], &[]).ends("rejected", 1);
    pr(&workspace, &hub, &["--open"]).fails("refused", 1);
    assert_eq!((hub.state().pulls.len(), hub.branches().len()), (1, 3));
}

#[test]
fn a_verified_diff_is_posted_once_on_a_failing_pull_request_and_foreign_text_stays_text() {
    let workspace = faulty_library();
    workspace.replace("sitemend.toml", "[site]", "[site]\nname = '--x ../<!channel> @all'");
    let hub = Hub::hosting(&workspace);
    hub.add_pull("feature", &hub.push(&workspace, "feature"));
    let mut claim = patch(&[FIX]);
    claim["root_cause"] = "Fixes #7 @team <img src=x>\n```\n[skip ci]".into();
    fs::write(workspace.root().join("claim.json"), claim.to_string()).unwrap();
    workspace.run(&["verify", "--patch", "../claim.json"]).ends("verified", 0);

    for expected in ["commented", "already_commented"] {
        assert_eq!(state(&pr(&workspace, &hub, &["--comment", "#1"])), expected);
    }
    assert_eq!((hub.state().comments.len(), hub.branches().len()), (1, 2));
    warns(&pr(&workspace, &hub, &["--comment", "2"]), 3, "404");

    let branch = pr(&workspace, &hub, &["--open"]).json["pull_request"]["branch"].as_str().unwrap().to_owned();
    assert!(branch.starts_with("sitemend/x-channel-all-"), "{branch}");
    let comment = hub.state().comments[0]["body"].to_string();
    let slack = hub.state().slack.concat();
    let commit = git(&hub.bare, &["log", "-1", "--format=%B", &branch]);
    assert!(comment.contains("```diff") && [&comment, &slack, &commit].iter().all(|text| text.contains("team")));
    assert!(!["#7", "@team", "<img", "<!channel", "[skip"].iter().any(|acting| comment.contains(acting)), "{comment}");
    assert!(!["@team", "@all", "<img", "<!channel"].iter().any(|acting| slack.contains(acting)), "{slack}");
    assert!(!["#7", "@team", "[skip"].iter().any(|acting| commit.contains(acting)), "{commit}");
}

#[test]
fn a_checkout_that_converts_line_endings_gets_a_commit_that_does_too() {
    let workspace = faulty_library();
    let hub = Hub::hosting(workspace.write(".gitattributes", "*.py text eol=crlf\n"));
    workspace.verify(&[FIX, ("notes/new.txt", "", "New\n")], &[]).ends("verified", 0);
    let ran = pr(&workspace, &hub, &["--open"]);
    assert_eq!((state(&ran), &ran.json["warnings"]), ("opened", &json!([])));
    let changes = git(&hub.bare, &["diff", "--numstat", "main", &hub.branches()[1]]);
    assert_eq!(changes, "1\t0\tsite/notes/new.txt\n1\t1\tsite/prices.py");
}

#[test]
fn submodules_are_compared_file_by_file_and_an_absolute_link_is_the_same_link() {
    let workspace = faulty_library();
    let library = workspace.write("lib/rates.txt", "20\n").site().join("lib");
    let commit =
        || ["add .", "commit --quiet --message rates"].map(|line| git(&library, &Vec::from_iter(line.split(' '))));
    git(&library, &["init", "--quiet"]);
    commit();
    std::os::unix::fs::symlink(workspace.site().join("README"), workspace.site().join("link")).unwrap();
    let hub = Hub::hosting(&workspace);
    workspace.verify(&[FIX], &[]).ends("verified", 0);
    let differs = |base| pr(&workspace, &hub, &["--open", "--base", base]).json["pull_request"]["differs"].clone();
    assert_eq!(differs("main"), json!([]));

    workspace.write("lib/rates.txt", "25\n");
    commit();
    hub.push(&workspace, "bumped");
    assert_eq!(differs("bumped"), json!(["lib/rates.txt"]));
    fs::remove_dir_all(library.join(".git")).unwrap();
    assert_eq!(differs("bumped"), json!(["lib"]));
}

#[test]
fn a_secret_that_the_body_masks_is_pushed_only_if_the_remote_has_it() {
    let workspace = faulty_library();
    let hub = Hub::hosting(workspace.write("README", "Prices, by canary1\n"));
    let open = |edit| {
        fs::write(workspace.root().join("patch.json"), patch(&[FIX, edit]).to_string()).unwrap();
        let mut verify = workspace.command(&["verify", "--trusted", "--patch", "../patch.json", "--json"]);
        Ran::of(verify.envs([("SITEMEND_SECRET_OLD", "canary1"), ("SITEMEND_SECRET_NEW", "canary2")]))
            .ends("verified", 0);
        pr(&workspace, &hub, &["--open"])
    };
    warns(&open(("README", "canary1", "canary2")), 1, "adds a secret to README");
    assert_eq!(hub.branches(), ["main"]);
    assert_eq!(state(&open(("README", "Prices", "Rates"))), "opened");
}
