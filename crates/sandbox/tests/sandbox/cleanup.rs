//! Nothing is left behind, however a run ends.

use std::process::Stdio;

use sitemend_sandbox::{Health, SandboxKind};
use tokio::io::{AsyncBufReadExt, BufReader};

use crate::support::*;

const VICTIM_RUN: &str = "SITEMEND_TEST_VICTIM_RUN";

#[tokio::test]
async fn closing_removes_instances_that_were_dropped_half_started() {
    let site = Site::new();
    let (sandbox, snapshot) = (site.prepared(SandboxKind::Docker).await, site.snapshot());
    let interrupted =
        |milliseconds| tokio::time::timeout(std::time::Duration::from_millis(milliseconds), sandbox.start(&snapshot));
    futures_util::future::join_all([5, 40, 150, 400].map(interrupted)).await;
    assert!(!leftovers(&site.run).await.is_empty());
    sandbox.close().await;
    assert_eq!(leftovers(&site.run).await, [""; 0]);
    assert!(sandbox.start(&snapshot).await.is_err());
    assert_eq!(leftovers(&site.run).await, [""; 0]);
}

/// Runs itself as the process to be killed.
#[tokio::test]
async fn a_killed_run_stops_by_itself_and_the_next_sweeps_only_it() {
    if let Ok(run) = std::env::var(VICTIM_RUN) {
        return be_the_victim(run).await;
    }
    let (run, temporary) = (unique(), tempfile::tempdir().unwrap());
    let mut victim = tokio::process::Command::new(std::env::current_exe().unwrap());
    victim.args(["--nocapture", "a_killed_run_stops"]).env(VICTIM_RUN, &run).env("TMPDIR", temporary.path());
    let mut victim = victim.stdout(Stdio::piped()).kill_on_drop(true).spawn().unwrap();
    let mut lines = BufReader::new(victim.stdout.take().unwrap()).lines();
    let local_site = loop {
        if let Some((_, pid)) = lines.next_line().await.unwrap().expect("the victim ended early").split_once("pid=") {
            break pid.parse().unwrap();
        }
    };
    let bystander = Site::new();
    let living = bystander.prepared(SandboxKind::Docker).await;
    let (instance, _) = bystander.start(&living).await;
    let running =
        async || docker(&["ps", "--quiet", &format!("--filter=label=sitemend.run={run}")]).await.lines().count();
    assert_eq!(running().await, 3);
    assert!(is_running(&local_site).await);

    victim.kill().await.unwrap();
    eventually("its containers have stopped", async || running().await == 0).await;
    eventually("its local site has stopped", async || !is_running(&local_site).await).await;

    Site::new().prepared(SandboxKind::Docker).await.close().await;
    assert_eq!(leftovers(&run).await, [""; 0]);
    assert_eq!(instance.health().await.unwrap(), Health::Running);
    living.close().await;
}

async fn be_the_victim(run: String) {
    let mut site = Site::new();
    site.run = run;
    let (docker, local) = tokio::join!(site.prepared(SandboxKind::Docker), site.prepared(SandboxKind::Local));
    let (_in_docker, (_on_host, gateway)) = tokio::join!(site.start(&docker), site.start(&local));
    println!("pid={}", json(&gateway, "/").await["pid"]);
    std::future::pending().await
}
