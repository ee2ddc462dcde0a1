//! Getting sitemend and its browser without compiling.

use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::json;

use crate::support::{Ran, Workspace, project_root};

fn launcher(program: &Path) -> String {
    format!("#!/bin/sh\nexec {} \"$@\"\n", shlex::try_quote(program.to_str().unwrap()).unwrap())
}

/// It takes the binary's place, because a debug build takes long to compress.
fn built(workspace: &Workspace) -> PathBuf {
    let path = workspace.root().join("sitemend");
    std::fs::write(&path, launcher(env!("CARGO_BIN_EXE_sitemend").as_ref())).unwrap();
    std::fs::set_permissions(&path, std::fs::Permissions::from_mode(0o755)).unwrap();
    path
}

#[track_caller]
fn succeed(command: &mut Command) -> String {
    let ran = Ran::of(command);
    assert_eq!(ran.code, Some(0), "{ran}");
    ran.stdout.trim().to_owned()
}

/// Serves a folder until the runtime is dropped.
fn serve(folder: PathBuf) -> (tokio::runtime::Runtime, String) {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let read = async move |uri: axum::http::Uri| {
        std::fs::read(folder.join(&uri.path()[1..])).map_err(|_| axum::http::StatusCode::NOT_FOUND)
    };
    runtime.spawn(async { axum::serve(listener, axum::Router::new().fallback(read)).await });
    (runtime, url)
}

#[test]
fn pip_installs_the_wheel() {
    let (workspace, script) = (Workspace::new(), project_root().join("deploy/wheel.py"));
    let wheel = succeed(Command::new("python3").arg(script).arg(built(&workspace)).arg(workspace.root()));
    let environment = workspace.root().join("environment");
    succeed(Command::new("python3").args(["-m", "venv"]).arg(&environment));
    succeed(Command::new(environment.join("bin/pip")).args(["install", "--no-index", &wheel]));
    assert!(
        succeed(Command::new(environment.join("bin/sitemend")).arg("--version")).contains(env!("CARGO_PKG_VERSION"))
    );
}

#[test]
fn the_action_takes_the_archive_of_its_release() {
    let workspace = Workspace::new();
    let archive = PathBuf::from(succeed(Command::new(project_root().join("deploy/release.sh")).arg(built(&workspace))));
    let tag = concat!("v", env!("CARGO_PKG_VERSION"));
    let name = archive.file_name().unwrap().to_str().unwrap();
    workspace.write(&format!("acme/sitemend/releases/download/{tag}/{name}"), std::fs::read(&archive).unwrap());
    let (_server, url) = serve(workspace.site());
    let mut step = Command::new("python3");
    step.arg(project_root().join("deploy/action/run.py")).arg("build").env("RUNNER_TEMP", workspace.root());
    succeed(step.envs([("GITHUB_SERVER_URL", &*url), ("ACTION_REPOSITORY", "acme/sitemend"), ("ACTION_REF", tag)]));
    assert_eq!(
        std::fs::read(workspace.root().join("sitemend-bin/sitemend")).unwrap(),
        std::fs::read(built(&workspace)).unwrap()
    );
}

#[test]
fn the_npm_package_fetches_its_archive_once_and_checks_it() {
    let workspace = Workspace::new();
    let made = PathBuf::from(succeed(Command::new(project_root().join("deploy/release.sh")).arg(built(&workspace))));
    let name = made.file_name().unwrap().to_str().unwrap();
    let archive = std::fs::read(&made).unwrap();
    let (_server, url) = serve(workspace.write(name, &archive).site());
    let installers = project_root().join("deploy/installers.py");
    let written = succeed(Command::new("python3").arg(installers).arg(workspace.site()).arg(&url));
    succeed(Command::new("tar").args(["-xzf", written.lines().next().unwrap(), "-C"]).arg(workspace.root()));
    let run = |argument: &str| {
        let mut node = Command::new("node");
        Ran::of(
            node.arg(workspace.root().join("package/sitemend.cjs"))
                .arg(argument)
                .env("XDG_CACHE_HOME", workspace.root().join("cache")),
        )
    };
    workspace.write(name, "altered");
    assert!(run("--version").stderr.contains("another checksum"));
    workspace.write(name, &archive);
    assert!(run("--version").stdout.contains(env!("CARGO_PKG_VERSION")));
    workspace.write(name, "altered");
    assert_eq!(run("--no-such-flag").code, Some(2));
    assert!(workspace.read("sitemend.rb").contains(&sitemend_core::digest::digest(&archive)));
}

#[test]
fn doctor_fetches_a_browser_when_there_is_none() {
    let workspace = Workspace::new();
    let (_server, url) = serve(workspace.site());
    let real = sitemend_browser::find(None, false).unwrap();
    let mut downloads = json!({});
    for (name, program) in [("chrome-headless-shell", real.browser), ("chromedriver", real.driver)] {
        let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
        let executable = zip::write::SimpleFileOptions::default().unix_permissions(0o755);
        archive.start_file(format!("{name}-any/{name}"), executable).unwrap();
        archive.write_all(launcher(&program).replace("exec", "PATH=/usr/bin:/bin exec").as_bytes()).unwrap();
        workspace.write(&format!("{name}.zip"), archive.finish().unwrap().into_inner());
        let build = |platform| json!({ "platform": platform, "url": format!("{url}/{name}.zip") });
        downloads[name] = json!(["linux64", "linux-arm64", "mac-x64", "mac-arm64"].map(build));
    }
    let doctor = |flags: &[&str]| {
        let mut command = workspace.command(&[&["doctor", "--json"], flags].concat());
        command.env("PATH", workspace.root()).env("XDG_CACHE_HOME", workspace.root().join("cache"));
        Ran::of(command.env("SITEMEND_BROWSER_INDEX", format!("{url}/index.json")))
    };
    assert!(doctor(&[]).json["checks"][0]["help"].as_str().unwrap().contains("--fetch-browser"));
    assert!(doctor(&["--fetch-browser"]).json["checks"][0]["detail"].as_str().unwrap().contains("404"));

    workspace.write("index.json", json!({ "channels": { "Stable": { "downloads": downloads } } }).to_string());
    for ran in [doctor(&["--fetch-browser"]), doctor(&[])] {
        assert_eq!(ran.json["checks"][1]["ok"], true, "{ran}");
        assert!(ran.json["checks"][0]["detail"].as_str().unwrap().contains("chrome-for-testing"), "{ran}");
    }
}
