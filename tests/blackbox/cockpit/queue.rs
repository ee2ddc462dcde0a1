use std::process::Stdio;
use std::time::Duration;

use nix::sys::signal::Signal;
use serde_json::{Value, json};

use super::server::{Answer, Server, waiting_site};
use crate::support::Workspace;

fn journal(workspace: &Workspace, run: &str) -> Vec<(usize, Value)> {
    let text = std::fs::read_to_string(workspace.home().join("runs").join(run).join("events.jsonl")).unwrap();
    (1..).zip(text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["entry"].take())).collect()
}

#[tokio::test]
async fn queued_runs_survive_a_kill_and_the_running_one_is_marked() {
    let workspace = waiting_site();
    let order = || json!({ "command": "test", "site": workspace.site() });
    let mut server = Server::start(&workspace, &["--workers", "1"]);
    let mut runs = Vec::new();
    for _ in 0..5 {
        runs.push(server.queue(order()).await);
    }
    let [cancelled, killed, never_started, stopped, survivor] = &runs[..] else { unreachable!() };
    server.reaches(cancelled, "running").await;
    assert_eq!(server.reaches(survivor, "queued").await["ahead"], 3);
    assert_eq!(server.act(never_started, "cancel").await.is(200)["state"], "cancelled");
    server.act(cancelled, "cancel").await.is(200);
    server.reaches(cancelled, "cancelled").await;
    server.act(cancelled, "cancel").await.fails(409, "has ended");
    server.reaches(killed, "running").await;
    server.stop(Signal::SIGKILL);

    let mut server = Server::start(&workspace, &["--workers", "1"]);
    server.reaches(stopped, "running").await;
    assert_eq!(server.stop(Signal::SIGTERM), Some(130));

    std::fs::write(workspace.root().join("go"), "").unwrap();
    let server = Server::start(&workspace, &["--workers", "1"]);
    assert_eq!(server.reaches(survivor, "finished").await["outcome"], "passed");
    assert_eq!(server.ids("state=interrupted").await, [stopped.as_str(), killed]);
    assert_eq!(server.ids("state=cancelled").await, [never_started.as_str(), cancelled]);
    assert_eq!(
        workspace.run(&["show", survivor]).json,
        server.reaches(survivor, "finished").await["result"].as_object().map(with_format).unwrap()
    );
}

fn with_format(result: &serde_json::Map<String, Value>) -> Value {
    result.clone().into_iter().chain([("format".to_owned(), json!(1))]).collect()
}

#[tokio::test]
async fn the_queue_is_bounded() {
    let workspace = waiting_site();
    let order = || json!({ "command": "test", "site": workspace.site() });
    let server = Server::start(&workspace, &["--workers", "1"]);
    server.reaches(&server.queue(order()).await, "running").await;
    let mut last = String::new();
    for _ in 0..server.get("/api/status").await.is(200)["most_queued"].as_u64().unwrap() {
        last = server.queue(order()).await;
    }
    server.post("/api/runs", order()).await.fails(429, "the queue is full");
    server.act(&last, "cancel").await.is(200);
    server.queue(order()).await;
}

#[tokio::test]
async fn a_run_of_the_command_line_is_followed_live_resumed_filtered_and_pruned() {
    let workspace = waiting_site();
    let server = Server::start(&workspace, &[]);
    let mut beside = workspace.command(&["test"]).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let run = loop {
        if let Some(run) = server.ids("state=running").await.pop() {
            break run;
        }
        assert!(beside.try_wait().unwrap().is_none());
        tokio::time::sleep(Duration::from_millis(50)).await;
    };
    let follow = || server.request(&format!("GET /api/runs/{run}/events"));
    let live = follow().send().await.unwrap();
    let cancelling = server.act(&run, "cancel").await;
    std::fs::write(workspace.root().join("go"), "").unwrap();
    let live = Answer::of(live).await;
    assert!(beside.wait().unwrap().success());
    cancelling.fails(409, "outside this server");
    let stored = journal(&workspace, &run);
    assert_eq!(live.events(), stored);
    assert!(live.text.trim_end().lines().last().unwrap().contains(r#""state":"finished""#));
    assert_eq!(Answer::to(follow().header("last-event-id", 2)).await.events(), stored[2..]);

    let later = workspace.run(&["test"]).run().to_owned();
    assert_eq!(server.ids("outcome=passed&command=test&site=site&q=SITE&state=").await, [later.as_str(), &run]);
    assert_eq!(server.get("/api/runs?limit=1").await.is(200)["next"], later);
    assert_eq!(server.ids(&format!("before={later}")).await, [run.as_str()]);
    for query in ["outcome=failed", "command=repair", "site=other", "q=site+nowhere", "state=running"] {
        assert_eq!(server.ids(query).await, [""; 0], "{query}");
    }

    let path = workspace.home().join("runs").join(&run).join("events.jsonl");
    std::fs::write(&path, std::fs::read_to_string(&path).unwrap().replace("waits", "wants")).unwrap();
    assert!(Answer::to(follow()).await.text.contains("was altered"));
    server.get(&format!("/api/runs/{run}")).await.fails(409, "was altered");
    std::fs::remove_dir_all(path.parent().unwrap()).unwrap();
    assert_eq!(server.ids("").await, [later.as_str()]);
    server.get(&format!("/api/runs/{run}")).await.is(404);
}
