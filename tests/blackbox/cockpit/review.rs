use std::time::Duration;

use serde_json::{Value, json};

use super::server::{Answer, Server, broken_site, client};

/// Opens a preview as a browser would, and returns its origin, its cookie and its front page.
async fn visit(preview: &Value) -> (String, String, String) {
    let url = preview["url"].as_str().unwrap();
    let origin = url.split_once("/?").unwrap().0.to_owned();
    let admitted = client().get(url).send().await.unwrap();
    let cookie = admitted.headers()["set-cookie"].to_str().unwrap().split(';').next().unwrap().to_owned();
    let page = Answer::to(client().get(&origin).header("cookie", &cookie)).await.text;
    (origin, cookie, page)
}

#[tokio::test]
async fn a_held_patch_is_approved_previewed_rejected_applied_and_undone() {
    let workspace = broken_site();
    let before = workspace.files();
    let server = Server::start(&workspace, &[]);
    let run = server.queue(json!({ "site": workspace.site(), "hold": true, "proposers": ["rules"] })).await;
    let at = |operation: &str| format!("/api/runs/{run}/{operation}");

    let held = server.reaches(&run, "held").await;
    assert_eq!((&held["held"], &held["result"]["attempts"][0]["candidate"]), (&json!(1), &Value::Null));
    server.act(&run, "apply").await.fails(409, "has not finished");
    server.post(&at("approval"), json!({ "attempt": 2, "approved": true })).await.fails(409, "is not being held");
    server.post(&at("approval"), json!({ "attempt": 1, "approved": true })).await.is(200);
    let done = server.reaches(&run, "finished").await;
    assert_eq!(done["outcome"], "verified");
    assert_eq!(server.get(&at("patch")).await.text, done["result"]["diff"]);

    let source = done["result"]["baseline"]["journeys"][0]["evidence"]["page_source"].as_str().unwrap();
    let captured = at(&format!("evidence/{}", source.rsplit('/').next().unwrap()));
    let captured = server.request(&format!("GET {captured}")).send().await.unwrap();
    assert_eq!(captured.headers()["content-type"], "text/plain; charset=utf-8");
    assert!(captured.headers()["content-security-policy"].to_str().unwrap().starts_with("sandbox"));
    server.get(&at("evidence/..%2F..%2Ftoken")).await.is(404);

    let baseline = server.act(&run, "previews").await.is(200);
    let candidate = server.post(&at("previews"), json!({ "attempt": 1 })).await.is(200);
    let ((old, old_cookie, old_page), (new, _, new_page)) = (visit(&baseline).await, visit(&candidate).await);
    assert!(old_page.contains("prcies.html") && new_page.contains("prices.html"), "{old_page}{new_page}");
    assert!(old != server.origin && new != server.origin);
    let borrowed = baseline["url"].as_str().unwrap().replace(&old, &new);
    for unsigned in [client().get(&new), client().get(&new).header("cookie", &old_cookie), client().get(borrowed)] {
        Answer::to(unsigned).await.is(403);
    }
    Answer::to(server.anonymous("GET /api/runs").header("cookie", &old_cookie)).await.is(401);
    Answer::to(server.request(&format!("DELETE {}", at("previews")))).await.is(200);
    let brief = server.post(&at("previews"), json!({ "seconds": 1 })).await.is(200);
    for _ in 0..600 {
        if server.get(&at("previews")).await.is(200)["previews"] == json!([]) {
            break;
        }
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    for gone in [&brief, &candidate] {
        let answer = client().get(gone["url"].as_str().unwrap()).send().await;
        assert!(!answer.is_ok_and(|answer| answer.status() == 303));
    }

    assert_eq!(server.post(&at("reject"), json!({ "reason": "later" })).await.is(200)["rejected"]["reason"], "later");
    server.act(&run, "apply").await.fails(409, "was rejected");
    let again = workspace.verify(&[("public/index.html", "prcies", "prices")], &[]);
    for door in [["apply", &run], ["pr", &run], ["apply", again.ends("verified", 0).run()]] {
        assert!(
            workspace.run(&door).fails("refused", 1).contains(&format!("rejected in the review of run {run}: later"))
        );
    }
    assert!(workspace.run(&["repair", "--proposers", "rules"]).stdout.contains("review.rejected"));
    assert_eq!(workspace.run(&["prune", "--max-size", "0"]).json["kept"][0]["reason"], "rejection");
    assert_eq!(workspace.files(), before);
    Answer::to(server.request(&format!("DELETE {}", at("reject")))).await.is(200);
    server.act(&run, "apply").await.is(200);
    assert!(workspace.read("public/index.html").contains("prices.html"));
    assert_eq!(server.get("/api/runs").await.is(200)["runs"][0]["applied"], true);
    server.act(&run, "undo").await.is(200);
    assert_eq!(workspace.files(), before);
}

#[tokio::test]
async fn a_skipped_patch_can_be_neither_previewed_nor_applied() {
    let workspace = broken_site();
    let server = Server::start(&workspace, &[]);
    let patch = crate::support::patch(&[("public/index.html", "prcies", "prices")]);
    let run =
        server.queue(json!({ "command": "verify", "site": workspace.site(), "patch": patch, "hold": true })).await;
    server.reaches(&run, "held").await;
    server.post(&format!("/api/runs/{run}/approval"), json!({ "attempt": 1, "approved": false })).await.is(200);
    assert_eq!(server.reaches(&run, "finished").await["outcome"], "rejected");
    server.post(&format!("/api/runs/{run}/previews"), json!({ "attempt": 1 })).await.fails(409, "never allowed to run");
    server.post(&format!("/api/runs/{run}/apply"), json!({ "reviewed": true })).await.fails(409, "no verified patch");
}

#[tokio::test]
async fn a_site_with_no_journeys_is_scanned_and_then_repaired() {
    let workspace = broken_site();
    std::fs::remove_dir_all(workspace.site().join("acceptance")).unwrap();
    let server = Server::start(&workspace, &[]);
    server.post("/api/runs", json!({ "site": workspace.site() })).await.fails(400, "the suite is empty");
    let scan = server.queue(json!({ "command": "scan", "site": workspace.site() })).await;
    let repair = server.queue(json!({ "scan": true, "site": workspace.site(), "proposers": ["rules"] })).await;
    assert_eq!(server.reaches(&scan, "finished").await["outcome"], "failed");
    assert!(server.get(&format!("/view/runs/{scan}")).await.text.contains("dead link"));
    assert_eq!(server.reaches(&repair, "finished").await["outcome"], "verified");
    server.act(&repair, "apply").await.is(200);
    assert!(workspace.read("public/index.html").contains("prices.html"));
}
