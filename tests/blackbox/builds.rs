//! No verdict vouches for a change that never ran, or for a fault that only the copy has.

use crate::support::{Workspace, git};

const IMAGE: &str = "sitemend-python:local";
/// Stands in for a package manager: it knows one release, and writes the page that the site serves.
const INSTALL: &str = "grep -q 'greeting==1' requirements.txt && mkdir public && echo Welcome > public/index.html";

fn served(settings: &str) -> Workspace {
    let workspace = Workspace::new();
    let command = "['python3', '-m', 'http.server', '{port}', '--bind', '{host}', '-d', 'public']";
    workspace.write("sitemend.toml", format!("[site]\ncommand = {command}\n{settings}"));
    workspace.write("requirements.txt", "greeting==1\n");
    workspace.write("acceptance/home.yaml", "name: home\nsteps: [open: /, expect: Welcome]");
    workspace
}

#[test]
fn a_trusted_candidate_is_installed_from_its_own_manifests_and_settings() {
    let workspace = served(&format!("install = [['sh', '-c', \"{INSTALL}\"]]"));
    let unknown = workspace.verify(&[("requirements.txt", "==1", "==99")], &["--trusted"]);
    assert_eq!(unknown.ends("not_fixed", 1).rules(), ["candidate.did_not_start"]);
    workspace.verify(&[("requirements.txt", "==1", "==1.1")], &["--trusted"]).ends("no_regression", 0);
    workspace.verify(&[("sitemend.toml", "echo Welcome", "echo Closed")], &["--trusted"]).ends("regressed", 1);
}

#[test]
fn a_manifest_or_dockerfile_that_nothing_builds_from_is_not_vouched_for() {
    let workspace = served("dockerfile = 'Dockerfile'");
    workspace.write("public/index.html", "Welcome").write("Dockerfile", format!("FROM {IMAGE}\n"));
    for edit in [("requirements.txt", "==1", "==99"), ("Dockerfile", "FROM", "FORM")] {
        assert_eq!(workspace.verify(&[edit], &["--trusted"]).ends("needs_review", 1).rules(), ["challenge.patch_ran"]);
    }
}

#[test]
fn what_a_dockerfile_builds_is_built_again_for_a_trusted_patch_and_doubted_for_another() {
    let workspace = served("dockerfile = 'Dockerfile'").in_docker();
    let dockerfile = format!(
        "FROM {IMAGE}\nWORKDIR /app\nCOPY home.md .\nRUN mkdir public && sed 's/^/<p>/' home.md > public/index.html\n"
    );
    workspace.write("Dockerfile", dockerfile).write("home.md", "Welcome to the shop\n");
    let broken = workspace.verify(&[("Dockerfile", "RUN mkdir", "RUN mkdri")], &["--trusted"]);
    assert_eq!(broken.ends("not_fixed", 1).rules(), ["candidate.did_not_start"]);
    assert!(broken.attempts()[0]["candidate"]["start_log"].as_str().unwrap().contains("mkdri: not found"), "{broken}");
    let closes = [("home.md", "Welcome to the shop", "Closed")];
    workspace.verify(&closes, &["--trusted"]).ends("regressed", 1);
    assert_eq!(workspace.verify(&closes, &[]).ends("needs_review", 1).rules(), ["challenge.patch_ran"]);
}

#[test]
fn a_page_that_gitignore_names_is_no_dead_link() {
    let workspace = Workspace::new();
    workspace.write("sitemend.toml", "[site]\nstatic = '.'").write(".gitignore", "downloads/\n");
    workspace.write("index.html", "<title>Tools</title><a href=/downloads/>Downloads</a>");
    workspace
        .write("downloads/index.html", "<h1>Downloads</h1>Release 4")
        .write("get/index.html", "<h1>Downloads</h1>Release 3");
    workspace.write("acceptance/get.yaml", "name: get\nsteps: [open: /, click: Downloads, expect: Release]");
    let elsewhere = workspace.verify(&[("index.html", "/downloads/", "/get/")], &[]);
    assert!(elsewhere.code != Some(0) && elsewhere.rules().contains(&"challenge.copy_complete"), "{elsewhere}");

    for arguments in [&["init", "--quiet"][..], &["add", "--force", "."], &["commit", "--quiet", "--message", "Site"]] {
        git(&workspace.site(), arguments);
    }
    workspace.run(&["repair"]).ends("nothing_to_repair", 0);
    workspace.replace("downloads/index.html", "Release 4", "Nothing yet");
    workspace.run(&["verify", "--rev", "HEAD"]).ends("regressed", 1);
}
