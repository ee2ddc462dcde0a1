//! `install` and `dockerfile`: built from the baseline, cached, and never a way for unpatched code to run.

use sitemend_core::settings::{Image, Serve};
use sitemend_sandbox::{SandboxError, SandboxKind::Docker};

use crate::support::*;

async fn remove_images(ids: impl IntoIterator<Item = Option<String>>) {
    for id in ids {
        docker(&["rmi", &id.unwrap()]).await;
    }
}

#[tokio::test]
async fn install_is_cached_by_its_manifests_and_keeps_no_secret() {
    let mut site = Site::new();
    site.write("requirements.txt", unique());
    site.env.insert("API_KEY".into(), "very-secret".into());
    let script = "mkdir -p node_modules/lib; cp requirements.txt node_modules/lib/list; env >/opt/env; ls /sys/class/net >/opt/net";
    site.settings.install = vec![command(["sh", "-ec", script])];
    let first = site.prepared(Docker).await;
    assert_eq!(site.take_progress().len(), 1);
    assert!(!docker(&["image", "inspect", &first.image_id().unwrap()]).await.contains("very-secret"));
    let program = "open('node_modules/lib/cache', 'w')
print(open('node_modules/lib/list').read() == open('requirements.txt').read(), 'secret' in open('/opt/env').read(), 'eth0' in open('/opt/net').read())";
    assert_eq!(site.python(&first, program).await.output, "True False True\n");

    site.write("app.py", "# edited");
    let second = site.prepared(Docker).await;
    assert_eq!((second.image_id(), site.take_progress()), (first.image_id(), vec![]));

    site.write("requirements.txt", unique());
    let third = site.prepared(Docker).await;
    assert_ne!(third.image_id(), first.image_id());
    tokio::join!(first.close(), second.close(), third.close());
    assert_eq!(leftovers(&site.run).await, [""; 0]);
    remove_images([first.image_id(), third.image_id()]).await;
}

#[tokio::test]
async fn an_install_that_needs_sources_gets_them_and_one_that_fails_says_why() {
    let mut site = Site::new();
    site.write("version.py", format!("# {}", unique()));
    site.settings.install = vec![python("import version")];
    let sandbox = site.prepared(Docker).await;
    sandbox.close().await;
    remove_images([sandbox.image_id()]).await;

    site.settings.install = vec![command(["sh", "-c", "echo no such package; exit 7"])];
    let (reason, log) = did_not_start(site.failure(Docker).await);
    assert_has(reason, "exited with code 7");
    assert_has(log, "no such package");
}

#[tokio::test]
async fn the_copy_replaces_the_sources_at_a_dockerfiles_workdir() {
    let mut site = Site::new();
    site.settings.image = Some(Image::Dockerfile("deploy/Dockerfile".into()));
    let steps = "RUN mkdir node_modules && echo kept >node_modules/lib && cp src/moved.txt . && ls >listing\nUSER daemon\nEXPOSE 80";
    site.write(
        "deploy/Dockerfile",
        format!("FROM {IMAGE}\nWORKDIR /srv/app\nCOPY . .\n{steps}\nENTRYPOINT [\"false\"]"),
    );
    site.write(".dockerignore", "*.md\n!kept.md");
    for path in ["page.txt", "deleted.txt", "src/moved.txt", "kept.md", "notes.md"] {
        site.write(path, unique());
    }
    site.prepared(Docker).await.close().await;
    assert_eq!(site.take_progress(), ["building deploy/Dockerfile"]);
    let sandbox = site.prepared(Docker).await;
    assert_eq!(site.take_progress(), [""; 0]);

    site.write("page.txt", "patched");
    site.write("src/moved.txt", "patched too");
    std::fs::remove_file(site.path("deleted.txt")).unwrap();
    let (_instance, gateway) = site.start(&sandbox).await;
    let expected = [
        ("/srv/app/page.txt", "patched"),
        ("moved.txt", "patched too"),
        ("deleted.txt", "missing"),
        ("node_modules/lib", "kept\n"),
    ];
    for (path, content) in expected {
        assert_eq!(text(&gateway, &format!("/file/{path}")).await, content, "{path}");
    }
    let listing = text(&gateway, "/file/listing").await;
    assert!(listing.contains("kept.md") && !listing.contains("notes.md"), "{listing}");
    assert_eq!(text(&gateway, "/write/new.txt").await, "done");
    assert_eq!(json(&gateway, "/").await["env"]["PORT"], "80");
    assert_has(text(&gateway, "/file//proc/self/status").await, "Uid:\t1\t");
    sandbox.close().await;
    remove_images([sandbox.image_id()]).await;
}

#[tokio::test]
async fn a_dockerfile_that_fails_says_why() {
    let mut site = Site::new();
    site.settings.image = Some(Image::Dockerfile("Dockerfile".into()));
    assert!(matches!(site.failure(Docker).await, SandboxError::Input(_)));
    site.write("Dockerfile", format!("FROM {IMAGE}\nRUN echo $((6 * 7)) went wrong; exit 1"));
    let (reason, log) = did_not_start(site.failure(Docker).await);
    assert_has(reason, "Dockerfile could not be built");
    assert_has(log, "42 went wrong");
}

#[tokio::test]
async fn a_command_may_not_run_sources_from_outside_the_copy() {
    let mut site = Site::new();
    site.settings.serve = Serve::Command(command(["python3", "/opt/app/app.py"]));
    assert_has(site.failure(Docker).await.to_string(), "no patch would take effect");
}
