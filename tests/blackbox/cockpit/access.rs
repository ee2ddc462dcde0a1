use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::server::{Answer, Server};
use crate::support::Workspace;

#[tokio::test]
async fn every_operation_and_view_needs_the_token() {
    let workspace = Workspace::new();
    let server = Server::start(&workspace, &[]);
    assert!(server.origin.starts_with("http://127.0.0.1:"));
    let described = server.get("/api/openapi.json").await;
    for reference in described.text.split("\"$ref\":\"#").skip(1) {
        assert!(described.json.pointer(reference.split('"').next().unwrap()).is_some(), "{reference}");
    }
    let mut lines = ["GET /view/", "GET /view/new", "GET /view/runs/x", "GET /api/unknown", "PUT /api/runs"]
        .map(String::from)
        .to_vec();
    for (path, methods) in described.json["paths"].as_object().unwrap() {
        let path = path.replace(['{', '}'], "");
        lines.extend(methods.as_object().unwrap().keys().map(|method| format!("{} {path}", method.to_uppercase())));
    }
    assert!(lines.contains(&"POST /api/runs/run/apply".to_owned()));
    for line in lines {
        Answer::to(server.anonymous(&line)).await.is(401);
        Answer::to(server.anonymous(&line).bearer_auth(&server.token[1..])).await.is(401);
    }

    let shell = server.anonymous(&format!("GET /?token={}", server.token)).send().await.unwrap();
    assert!(!shell.headers().contains_key("set-cookie"));
    assert!(shell.headers()["content-security-policy"].to_str().unwrap().contains("script-src 'self'"));
    assert!(!shell.text().await.unwrap().contains(&server.token));
}

#[tokio::test]
async fn other_hosts_and_origins_are_refused_even_with_the_token() {
    let workspace = Workspace::new();
    let server = Server::start(&workspace, &["--allow-host", "https://Mend.example:8443"]);
    let with =
        async |name: &str, value: &str| Answer::to(server.request("GET /api/runs").header(name, value)).await.status;
    for (host, status) in
        [("localhost:1", 200), ("mend.example", 200), ("other.example", 403), ("localhost.other.example", 403)]
    {
        assert_eq!(with("host", host).await, status, "{host}");
    }
    for (origin, status) in [(server.origin.as_str(), 200), ("http://127.0.0.1:1", 403), ("null", 403)] {
        assert_eq!(with("origin", origin).await, status, "{origin}");
    }
}

#[tokio::test]
async fn the_token_is_kept_in_the_home_and_one_server_uses_a_home() {
    let workspace = Workspace::new();
    let file = workspace.home().join("token");
    let first = Server::start(&workspace, &[]);
    assert_eq!(std::fs::read_to_string(&file).unwrap().trim(), first.token);
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert!(workspace.run(&["serve", "--port", "0"]).fails("bad_input", 2).contains("another server"));
    drop(first);

    std::fs::write(&file, "\u{feff}typed-in-notepad-by-hand\r\n").unwrap();
    let second = Server::start(&workspace, &[]);
    assert_eq!(second.token, "typed-in-notepad-by-hand");
    second.get("/api/status").await.is(200);
}

#[tokio::test]
async fn bad_requests_name_their_cause_and_queue_nothing() {
    let workspace = Workspace::new();
    let server = Server::start(&workspace, &[]);
    for (order, cause) in [
        (json!({}), "give either `site`"),
        (json!({ "site": workspace.site() }), "sitemend.toml"),
        (json!({ "sample": "contcat" }), "did you mean contact?"),
        (json!({ "sample": "contact", "sandbox": "local" }), "unknown field `sandbox`"),
        (json!({ "sample": "contact", "command": "verify", "patch": "hello" }), "neither a JSON patch nor"),
        (json!({ "sample": "contact", "command": "test", "hold": true }), "`hold` does not go"),
        (json!({ "sample": "contact", "proposers": ["model"] }), "model"),
    ] {
        server.post("/api/runs", order).await.fails(400, cause);
    }
    server.get("/api/runs?outcome=fine").await.fails(400, "unknown variant `fine`");
    server.get("/api/runs/..%2Fqueue/events").await.fails(404, "there is no run");
    assert_eq!(server.ids("").await, [""; 0]);
}
