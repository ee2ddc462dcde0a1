//! `sitemend mcp`, driven by the official Python client, which is installed from PyPI.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use crate::support::{Ran, Workspace, project_root};

const CLIENT: &str = "mcp==2.4.1";

fn installed_client() -> PathBuf {
    let home = || PathBuf::from(std::env::var_os("HOME").unwrap()).join(".cache");
    let cache = std::env::var_os("XDG_CACHE_HOME").map_or_else(home, PathBuf::from).join("sitemend/apps");
    // Its dependencies are compiled for one version of Python.
    let python = Ran::of(Command::new("python3").arg("--version")).stdout;
    let folder = cache.join(format!("mcp-{:.12}", sitemend_core::digest::digest(python + CLIENT)));
    if !folder.exists() {
        std::fs::create_dir_all(&cache).unwrap();
        let draft = tempfile::tempdir_in(&cache).unwrap();
        let pip = Ran::of(
            Command::new("python3")
                .args(["-m", "pip", "install", "--quiet", CLIENT, "--target"])
                .arg(draft.path().join("all")),
        );
        assert_eq!(pip.code, Some(0), "{pip}");
        assert!(std::fs::rename(draft.path().join("all"), &folder).is_ok() || folder.exists());
    }
    folder
}

#[test]
fn an_agent_has_its_patch_judged_and_can_change_nothing() {
    let workspace = Workspace::sample("contact", &["dead-link"]);
    workspace
        .write("acceptance/journeys.yaml", workspace.read("acceptance/journeys.yaml").split("---\n").nth(1).unwrap());
    let files = workspace.files();
    let mut agent = Command::new("python3");
    agent.arg(project_root().join("tests/blackbox/doors/agent.py")).arg(env!("CARGO_BIN_EXE_sitemend"));
    let ran = Ran::of(agent.arg(workspace.site()).arg(workspace.home()).env("PYTHONPATH", installed_client()));
    assert!(ran.code == Some(0) && ran.stdout.ends_with("done\n"), "{ran}");
    assert!(workspace.files() == files);
    let runs = workspace.run(&["runs"]).json["runs"].clone();
    assert_eq!(runs.as_array().unwrap().iter().filter(|run| run["state"] == "interrupted").count(), 1, "{runs}");
    assert_eq!(std::fs::read_dir(workspace.home().join("scratch")).unwrap().count(), 0);
}

#[test]
fn stdout_holds_nothing_but_protocol() {
    let workspace = Workspace::new();
    for (arguments, code) in [(["mcp", "--json", "."], 0), (["mcp", "--json", "nowhere"], 2)] {
        let ran = Ran::of(workspace.command(&arguments).stdin(Stdio::null()));
        assert_eq!((ran.code, &*ran.stdout), (Some(code), ""), "{ran}");
    }
}
