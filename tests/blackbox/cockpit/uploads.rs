use std::io::{Cursor, Write};

use flate2::write::GzEncoder;
use serde_json::json;
use tar::EntryType;
use zip::write::SimpleFileOptions;

use super::server::{Answer, Server};
use crate::private_registry::PrivateRegistry;
use crate::support::{Workspace, files_under};

fn zip(files: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in files {
        archive.start_file(*name, SimpleFileOptions::default()).unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// One entry, whose header may say what the `tar` crate would refuse to write.
fn tar_gz(name: &str, kind: EntryType, stated_size: u64, text: &str) -> Vec<u8> {
    let mut header = tar::Header::new_gnu();
    header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
    header.set_entry_type(kind);
    header.set_size(stated_size);
    header.set_cksum();
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), flate2::Compression::fast()));
    archive.append(&header, text.as_bytes()).unwrap();
    archive.into_inner().unwrap().finish().unwrap()
}

async fn upload(server: &Server, archive: Vec<u8>) -> Answer {
    Answer::to(server.request("POST /api/uploads?name=My+Stall.tar.gz").body(archive)).await
}

#[tokio::test]
async fn escapes_links_and_bombs_are_refused_and_leave_nothing() {
    let workspace = Workspace::new();
    workspace.write("private.yaml", "name: private\nsteps:\n  - open: /\n");
    let server = Server::start(&workspace, &[]);
    let journeys =
        |path: &str| zip(&[("sitemend.toml", &format!("[site]\nstatic = \".\"\n[acceptance]\njourneys = {path:?}\n"))]);
    let mut link = zip::ZipWriter::new(Cursor::new(Vec::new()));
    link.add_symlink("public", "..", SimpleFileOptions::default()).unwrap();
    let mut many = tar::Builder::new(Vec::new());
    let mut folder = tar::Header::new_gnu();
    folder.set_entry_type(EntryType::Directory);
    folder.set_size(0);
    (0..20_001).for_each(|_| many.append_data(&mut folder, "a", &[][..]).unwrap());
    for (archive, status, cause) in [
        (zip(&[("../escaped.txt", "")]), 400, "leads out"),
        (zip(&[("a\\..\\..\\escaped.txt", "")]), 400, "leads out"),
        (tar_gz(&format!("{}/escaped.txt", workspace.root().display()), EntryType::Regular, 0, ""), 400, "leads out"),
        (link.finish().unwrap().into_inner(), 400, "is a link"),
        (tar_gz("a", EntryType::Symlink, 0, ""), 400, "is a link"),
        (tar_gz("a", EntryType::Link, 0, ""), 400, "is a link"),
        (tar_gz("a", EntryType::Regular, 1 << 30, ""), 413, "unpacks to more than"),
        (tar_gz("a", EntryType::Regular, 1 << 20, "cut short"), 400, "not of the size"),
        (many.into_inner().unwrap(), 413, "more than 20000 entries"),
        (zip(&[(&"a/".repeat(40), ""), ("b", "")]), 400, "folders deep"),
        (zip(&[("a/sitemend.toml", ""), ("b/sitemend.toml", "")]), 400, "holds 2 sites"),
        (journeys("../../../../site"), 400, "leads out of the upload"),
        (journeys("../MyStall-2"), 400, "leads out of the upload"),
        (b"<html>".to_vec(), 400, "not a .zip"),
        (Vec::new(), 400, "not a .zip"),
    ] {
        upload(&server, archive).await.fails(status, cause);
    }
    upload(&server, journeys(workspace.site().to_str().unwrap())).await.is(400);
    assert_eq!(files_under(&workspace.home().join("uploads")).len(), 0);
    assert!(!files_under(workspace.root()).keys().any(|path| path.ends_with("escaped.txt")));
}

#[tokio::test]
async fn an_upload_runs_in_docker_without_secrets_or_git_whatever_the_server_uses() {
    let workspace = Workspace::new();
    let server = Server::start(&workspace, &["--sandbox", "local"]);
    let settings = |env: &str| {
        format!(
            "[site]\nimage = \"sitemend-python:local\"\n{env}\n[[acceptance.checks]]\nname = \"contained\"\ncommand = [\"test\", \"-e\", \"/.dockerenv\"]\n"
        )
    };
    let files =
        [("stall/sitemend.toml", &*settings("")), ("stall/.git/config", ""), ("__MACOSX/stall/._sitemend.toml", "")];
    let uploaded = upload(&server, zip(&files)).await.is(201);
    let site = uploaded["site"].as_str().unwrap();
    assert_eq!(files_under(site.as_ref()).len(), 1);
    let done = server.reaches(&server.queue(json!({ "command": "test", "site": site })).await, "finished").await;
    assert_eq!((&done["outcome"], &done["result"]["sandbox"]), (&json!("passed"), &json!("docker")), "{done:#}");
    assert!(workspace.run(&["test", site]).fails("bad_input", 2).contains("only in Docker"));

    let greedy = upload(&server, zip(&[("sitemend.toml", &settings("env = { K = \"${secret.KEY}\" }"))])).await.is(201);
    let refused =
        server.reaches(&server.queue(json!({ "command": "test", "site": greedy["site"] })).await, "error").await;
    assert!(refused["error"]["message"].as_str().unwrap().contains("secret"), "{refused}");

    Answer::to(server.request(&format!("DELETE /api/uploads/{}", uploaded["upload"].as_str().unwrap()))).await.is(200);
    assert!(!std::path::Path::new(site).exists());
}

#[tokio::test]
async fn an_upload_gets_no_registry_login() {
    let (workspace, registry) = (Workspace::new(), PrivateRegistry::start().await);
    let mut command = workspace.command(&["serve", "--port", "0", "--json"]);
    let server = Server::of(command.env("DOCKER_CONFIG", registry.config.path()));
    let dockerfile = format!("FROM {}\n", registry.image);
    for source in [format!("image = '{}'", registry.image), "dockerfile = 'Dockerfile'".to_owned()] {
        let settings = format!("[site]\n{source}\n[[acceptance.checks]]\nname = 'runs'\ncommand = ['true']\n");
        let uploaded = upload(&server, zip(&[("sitemend.toml", &settings), ("Dockerfile", &dockerfile)])).await.is(201);
        let run = server.queue(json!({ "command": "test", "site": uploaded["site"] })).await;
        let done = server.reaches(&run, "finished").await;
        assert!(done.to_string().contains("no basic auth credentials"), "{done:#}");
        assert!(registry.logins.try_recv().is_err());
    }
}

#[tokio::test]
async fn an_archive_with_no_settings_gets_some() {
    let workspace = Workspace::new();
    let server = Server::start(&workspace, &[]);
    let uploaded = upload(&server, tar_gz("./index.html", EntryType::Regular, 11, "<h1>Hi</h1>")).await.is(201);
    assert_eq!(uploaded["name"], "MyStall");
    assert_eq!(server.get("/api/sites").await.is(200)["sites"][0]["upload"], uploaded["upload"]);
}

#[tokio::test]
async fn an_upload_never_reaches_the_command_proposer() {
    let workspace = super::server::broken_site();
    let called = workspace.root().join("called");
    let command = format!("touch {}", called.display());
    let server = Server::start(&workspace, &["--proposers", "command", "--proposer-command", &command]);
    let files =
        ["sitemend.toml", "public/index.html", "acceptance/prices.yaml"].map(|name| (name, workspace.read(name)));
    let uploaded = upload(&server, zip(&files.each_ref().map(|(name, text)| (*name, text.as_str())))).await.is(201);
    for (site, is_called) in [(uploaded["site"].clone(), false), (json!(workspace.site()), true)] {
        server.reaches(&server.queue(json!({ "site": site })).await, "finished").await;
        assert_eq!(called.exists(), is_called, "{site}");
    }
}
