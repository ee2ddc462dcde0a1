use sitemend_core::settings::Serve;
use sitemend_sandbox::{SandboxError, SandboxKind};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::support::*;

fn static_site() -> Site {
    let mut site = Site::empty();
    site.settings.serve = Serve::Static("public".into());
    site.settings.image = None;
    site
}

#[tokio::test]
async fn a_folder_is_served_as_a_static_host_would() {
    let site = static_site();
    for (path, content) in [("index.html", "home"), ("a b/index.html", "inner"), ("404.html", "lost"), ("app.js", "")] {
        site.write(&format!("public/{path}"), content);
    }
    site.write("public/film.mp4", vec![7; 5 << 20]);
    site.write("private.txt", "private");
    std::fs::write(site.folder.path().join("outside.txt"), "private").unwrap();
    site.link("public/absolute", site.folder.path().join("outside.txt"));
    site.link("public/relative", "../../outside.txt");
    site.link("public/alias.html", "index.html");
    let sandbox = site.prepared(SandboxKind::Docker).await;
    let (_instance, gateway) = site.start(&sandbox).await;
    assert_eq!(leftovers(&site.run).await, [""; 0]);

    for (path, content) in [("/", "home"), ("/a%20b/", "inner"), ("/alias.html?x", "home")] {
        assert_eq!(text(&gateway, path).await, content);
    }
    assert_eq!(get(&gateway, "/film.mp4").await.bytes().await.unwrap().len(), 5 << 20);
    assert_has(get(&gateway, "/app.js").await.headers()["content-type"].to_str().unwrap(), "javascript");
    assert_eq!(get(&gateway, "//a%20b?q=1").await.headers()["location"], "/a%20b/?q=1");
    assert_eq!(client().post(url(&gateway, "/")).send().await.unwrap().status(), 405);
    for path in
        ["/nothing", "/INDEX.html", "/index.html/", "/absolute", "/relative", "/..%2fprivate.txt", "/../private.txt"]
    {
        // By hand, since a client would tidy the path.
        let mut stream = tokio::net::TcpStream::connect(gateway.url().authority()).await.unwrap();
        stream.write_all(format!("GET {path} HTTP/1.0\r\n\r\n").as_bytes()).await.unwrap();
        let mut reply = String::new();
        stream.read_to_string(&mut reply).await.unwrap();
        assert!(reply.contains(" 404 ") && reply.ends_with("lost"), "{path}: {reply}");
    }
}

#[tokio::test]
async fn setup_builds_the_folder_first() {
    let mut site = static_site();
    site.write("page.md", "built");
    assert!(matches!(site.failure(SandboxKind::Local).await, SandboxError::Input(_)));
    site.settings.setup = vec![command(["sh", "-c", "mkdir -p public/a && cp page.md public/a/index.html"])];
    assert_has(site.failure(SandboxKind::Docker).await.to_string(), "needs an image");

    site.settings.image = Site::empty().settings.image;
    for kind in BOTH {
        let sandbox = site.prepared(kind).await;
        let (_instance, gateway) = site.start(&sandbox).await;
        assert_eq!(text(&gateway, "/a/").await, "built");
        sandbox.close().await;
    }
}

#[tokio::test]
async fn a_files_own_encoding_is_not_overruled() {
    let site = static_site();
    let files: [(&str, &[u8], &str); 5] = [
        ("plain.html", "<p>Genève".as_bytes(), "text/html; charset=utf-8"),
        ("latin.html", b"<p>Gen\xe8ve", "text/html"),
        (
            "declared.html",
            b"<!doctype html><META http-equiv=Content-Type content='text/html; Charset=koi8-r'>",
            "text/html",
        ),
        ("latin.js", b"alert('Gen\xe8ve')", "text/javascript"),
        ("writes.js", "write('<meta charset=latin1>Genève')".as_bytes(), "text/javascript; charset=utf-8"),
    ];
    files.iter().for_each(|(name, bytes, _)| site.write(&format!("public/{name}"), bytes));
    let (_instance, gateway) = site.start(&site.prepared(SandboxKind::Docker).await).await;
    for (name, _, kind) in files {
        assert_eq!(get(&gateway, &format!("/{name}")).await.headers()["content-type"], kind, "{name}");
    }
}
