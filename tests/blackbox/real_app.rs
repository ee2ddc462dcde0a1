//! Rules repair somebody else's app: sqlite-web, installed from PyPI, with a fault put into its templates.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::support::{Workspace, project_root, statuses};

/// All run as plain Python, so what the host's pip installs also works in the container.
const PACKAGES: [&str; 9] = [
    "sqlite-web==0.8.2",
    "flask==3.1.3",
    "werkzeug==3.1.9",
    "jinja2==3.1.6",
    "markupsafe==3.0.4",
    "itsdangerous==2.2.0",
    "click==8.5.1",
    "blinker==1.9.0",
    "peewee==4.5.3",
];

static INSTALLED: LazyLock<PathBuf> = LazyLock::new(|| {
    let home = || PathBuf::from(std::env::var_os("HOME").unwrap()).join(".cache");
    let cache = std::env::var_os("XDG_CACHE_HOME").map_or_else(home, PathBuf::from).join("sitemend/apps");
    let folder = cache.join(format!("sqlite-web-{}", &sitemend_core::digest::digest(PACKAGES.concat())[..12]));
    if !folder.exists() {
        fs::create_dir_all(&cache).unwrap();
        // Renamed into place, so that an interrupted install is never taken for a whole one.
        let draft = tempfile::tempdir_in(&cache).unwrap();
        let mut pip = Command::new("python3");
        pip.args(["-m", "pip", "install", "--quiet", "--no-deps", "--no-compile", "--target"]);
        let output = pip.arg(draft.path().join("all")).args(PACKAGES).output().unwrap();
        assert!(output.status.success(), "pip failed: {}", String::from_utf8_lossy(&output.stderr));
        assert!(fs::rename(draft.path().join("all"), &folder).is_ok() || folder.exists());
    }
    folder
});

fn copy(from: &Path, to: &Path) {
    assert!(Command::new("cp").arg("-R").arg(from.join(".")).arg(to).status().unwrap().success());
}

fn sqlite_web() -> Workspace {
    let workspace = Workspace::new().in_docker();
    let site = workspace.site();
    copy(&project_root().join("tests/fixtures/sqlite-web"), &site);
    copy(&INSTALLED, &site.join("vendor"));
    fs::rename(site.join("vendor/sqlite_web"), site.join("sqlite_web")).unwrap();
    workspace
}

/// Plants the fault, and wants the repair to be its exact reverse.
fn is_repaired(template: &str, sound: &str, broken: &str) {
    let (workspace, path) = (sqlite_web(), format!("sqlite_web/templates/{template}"));
    let original = workspace.read(&path);
    let planted = workspace.replace(&path, sound, broken).files();

    let ran = workspace.run(&["repair", "--proposers", "rules"]);
    ran.ends("verified", 0);
    assert_eq!(statuses(&ran.json["baseline"]).iter().filter(|status| **status == "failed").count(), 1, "{ran}");
    assert_eq!(statuses(&ran.attempts().last().unwrap()["candidate"]), ["passed"; 3]);
    assert!(workspace.files() == planted, "repair wrote into the site");

    let diff = ran.json["diff"].as_str().unwrap();
    let added: Vec<&str> =
        diff.lines().filter(|line| !line.starts_with("+++")).filter_map(|line| line.strip_prefix('+')).collect();
    assert_eq!(added, original.lines().filter(|line| line.contains(sound)).collect::<Vec<_>>(), "{diff}");
}

#[test]
fn a_form_that_posts_to_the_wrong_route() {
    is_repaired("base.html", "url_for('table_create')", "url_for('logout')");
}
