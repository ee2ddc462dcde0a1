//! No verdict vouches for a change that never ran, or for a fault that only the copy has.

use std::process::Command;

use crate::private_registry::PrivateRegistry;
use crate::support::{Ran, Workspace, git, patch, project_root};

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
fn what_a_dockerfile_builds_is_built_again_for_a_patch() {
    let workspace = served("dockerfile = 'Dockerfile'").in_docker();
    let dockerfile = format!(
        "FROM {IMAGE}\nWORKDIR /app\nCOPY home.md .\nRUN mkdir public && sed 's/^/<p>/' home.md > public/index.html\n"
    );
    workspace.write("Dockerfile", dockerfile).write("home.md", "Welcome to the shop\n");
    let broken = workspace.verify(&[("Dockerfile", "RUN mkdir", "RUN mkdri")], &["--trusted"]);
    assert_eq!(broken.ends("not_fixed", 1).rules(), ["candidate.did_not_start"]);
    assert!(broken.attempts()[0]["candidate"]["start_log"].as_str().unwrap().contains("mkdri: not found"), "{broken}");
    let closes = [("home.md", "Welcome to the shop", "Closed")];
    workspace.verify(&closes, &[]).ends("regressed", 1);
}

#[test]
fn buildkit_compiles_a_patch_with_no_network_and_a_step_that_needs_one_is_not_vouched_for() {
    let workspace = served("dockerfile = 'Dockerfile'").in_docker();
    let dockerfile = |step: &str| {
        format!(
            "FROM {IMAGE} AS pages\nCOPY home.md .\nRUN --mount=type=cache,target=/cache mkdir public && {step}\n\
             FROM {IMAGE}\nWORKDIR /app\nCOPY --from=pages /public public\n"
        )
    };
    let buildx = Command::new(project_root().join("deploy/install-buildx.sh")).output().unwrap();
    let config = String::from_utf8(buildx.stdout).unwrap();
    let verify = |edit| {
        let file = workspace.root().join("patch.json");
        std::fs::write(&file, patch(&[edit]).to_string()).unwrap();
        let mut verify = workspace.command(&["verify", "--json", "--patch", file.to_str().unwrap()]);
        Ran::of(verify.env("DOCKER_CONFIG", config.trim()))
    };
    workspace.write("home.md", "Closed for the winter\n");
    workspace
        .write("Dockerfile", dockerfile("(cat home.md; ls /sys/class/net | grep -c eth0 || true) >public/index.html"));
    workspace.write("acceptance/home.yaml", "name: home\nsteps: [open: /, expect: Welcome 0]");
    verify(("home.md", "Closed for the winter", "Welcome")).ends("verified", 0);

    workspace.write("Dockerfile", dockerfile("ls /sys/class/net | grep eth0 && cp home.md public/index.html"));
    workspace.write("acceptance/home.yaml", "name: home\nsteps: [open: /, expect: Closed]");
    assert_eq!(
        verify(("home.md", "Closed for the winter", "Open")).ends("needs_review", 1).rules(),
        ["challenge.patch_ran"]
    );
}

#[test]
fn a_private_image_is_pulled_with_the_users_login() {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let registry = runtime.block_on(PrivateRegistry::start());
    let workspace = served(&format!("image = '{}'", registry.image)).in_docker();
    Ran::of(workspace.command(&["test", "--json"]).env("DOCKER_CONFIG", registry.config.path()))
        .ends("inconclusive", 3);
    assert_eq!(registry.logins.try_recv().unwrap(), "Basic YWRhOm9wZW4=");
}

#[test]
fn steps_with_the_network_get_a_private_image_only_when_asked() {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let registry = runtime.block_on(PrivateRegistry::start());
    let buildx = Command::new(project_root().join("deploy/install-buildx.sh")).output().unwrap();
    let plugins = format!("{}/cli-plugins", String::from_utf8(buildx.stdout).unwrap().trim());
    std::os::unix::fs::symlink(plugins, registry.config.path().join("cli-plugins")).unwrap();
    for source in [format!("image = '{}'\ninstall = [['true']]", registry.image), "dockerfile = 'Dockerfile'".into()] {
        let workspace = served(&source).in_docker();
        workspace.write("Dockerfile", format!("FROM {}\n", registry.image));
        let test = |flags: &[&str]| {
            Ran::of(workspace.command(&["test", "--json"]).args(flags).env("DOCKER_CONFIG", registry.config.path()))
        };
        let refused = test(&[]);
        assert!(refused.to_string().contains("pass --registry-logins"), "{refused}");
        assert!(!refused.to_string().contains("classic builder"), "{refused}");
        assert_eq!(registry.logins.try_iter().count(), 0);
        test(&["--registry-logins"]);
        assert_ne!(registry.logins.try_iter().count(), 0);
    }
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

#[test]
fn what_setup_makes_up_anew_on_each_side_is_no_difference() {
    let seed = "import secrets; name = secrets.token_hex(20); open(f'public/{name}.diff', 'w').write('Changes'); \
        open('public/log.html', 'w').write(f'<a href=/{name}.diff>Last change</a>')";
    let workspace = served(&format!("setup = [['python3', '-c', \"{seed}\"]]"));
    workspace.write("public/index.html", "Welcome <a href=/log.html>Log</a> <a href=/about.html>About</a>");
    workspace.write("public/about.html", "About us");
    workspace.verify(&[("public/about.html", "About us", "About our shop")], &[]).ends("no_regression", 0);
    let lost = workspace.verify(&[("public/index.html", "/about.html", "/abuot.html")], &[]);
    assert!(lost.ends("regressed", 1).attempts()[0]["reasons"].to_string().contains("abuot"), "{lost}");
    assert!(!lost.attempts()[0]["reasons"].to_string().contains(".diff"), "{lost}");
}
