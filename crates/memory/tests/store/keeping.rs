use std::path::PathBuf;
use std::process::{Command, Stdio};

use super::*;

#[tokio::test]
async fn reading_a_store_that_does_not_exist_finds_nothing_and_creates_nothing() {
    let (home, memory) = empty_memory();
    assert_eq!(memory.search("button", 5).await, Ok(Vec::new()));
    assert_eq!(memory.count().await, Ok(0));
    assert_eq!(std::fs::read_dir(home.path()).unwrap().count(), 0);
}

#[tokio::test]
async fn an_attempt_comes_back_unchanged_whatever_its_text() {
    let (_home, memory) = empty_memory();
    let hostile = "attempt:1 ⟩`'\"; DELETE attempt; $rows \0 \\ \r\n";
    let stored = PastAttempt { site: "person:ada".to_owned(), failure: hostile.to_owned(), ..dead_button(hostile) };
    memory.remember(std::slice::from_ref(&stored)).await.unwrap();
    assert_eq!(memory.search("button", 5).await.unwrap()[0].attempt, stored);
}

#[tokio::test]
async fn storing_an_attempt_again_replaces_it_and_its_words() {
    let (_home, memory) = empty_memory();
    memory.remember(&[bare("run", "overlay"), PastAttempt { attempt: 2, ..bare("run", "token") }]).await.unwrap();
    let later = PastAttempt { at: "2032-01-01T00:00:00Z".to_owned(), ..bare("run", "redirect") };
    memory.remember(&[later.clone(), later]).await.unwrap();
    assert_eq!(memory.count().await, Ok(2));
    assert_eq!(runs_found(&memory, "overlay", 5).await, [""; 0]);
    assert_eq!(runs_found(&memory, "redirect token", 5).await, ["run", "run"]);
}

/// Runs itself as eight child processes, which are told apart by the variable.
#[tokio::test]
async fn eight_processes_at_once_lose_nothing() {
    const FOLDER: &str = "SITEMEND_TEST_SHARED_STORE";
    if let Some(folder) = std::env::var_os(FOLDER) {
        let memory = SurrealMemory::embedded(PathBuf::from(folder));
        for attempt in 1..=3 {
            let run = std::process::id().to_string();
            memory.remember(&[PastAttempt { attempt, ..dead_button(&run) }]).await.unwrap();
        }
        return;
    }
    let home = TempDir::new().unwrap();
    let start = |_| {
        let mut child = Command::new(std::env::current_exe().unwrap());
        child.args(["--exact", "keeping::eight_processes_at_once_lose_nothing"]).env(FOLDER, home.path());
        child.stdout(Stdio::piped()).spawn().unwrap()
    };
    for child in (0..8).map(start).collect::<Vec<_>>() {
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    }
    assert_eq!(runs_found(&SurrealMemory::embedded(home.path().to_owned()), "button", 99).await.len(), 24);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_newer_schema_is_refused_after_waiting_for_whoever_holds_the_store() {
    let home = TempDir::new().unwrap();
    let path = format!("surrealkv://{}/surrealkv", home.path().display());
    let newer = surrealdb::engine::any::connect(path).await.unwrap();
    newer.use_ns("sitemend").use_db("memory").await.unwrap();
    newer.query("DEFINE PARAM $schema_version VALUE 2").await.unwrap().check().unwrap();
    let memory = SurrealMemory::embedded(home.path().to_owned());
    let attempts = [dead_button("run")];
    let (result, ()) = tokio::join!(biased; memory.remember(&attempts), async { drop(newer) });
    let message = result.unwrap_err().0;
    assert!(message.contains("version 2") && message.contains("upgrade sitemend"), "{message}");
}

#[tokio::test]
async fn a_damaged_store_is_an_error_that_names_its_folder() {
    let (home, memory) = empty_memory();
    memory.remember(&[dead_button("run")]).await.unwrap();
    for file in std::fs::read_dir(home.path().join("my memory/surrealkv/manifest")).unwrap() {
        std::fs::write(file.unwrap().path(), "not a manifest").unwrap();
    }
    let message = memory.search("button", 5).await.unwrap_err().0;
    assert!(message.contains("my memory"), "{message}");
}

#[tokio::test]
async fn a_server_that_cannot_be_used_is_an_error_that_shows_no_password() {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    tokio::spawn(async move { while listener.accept().await.is_ok() {} });
    let cases = [
        (format!("http://{address}/rpc"), format!("cannot use the memory at ws://{address}/")),
        (format!("ws://ada:hunter2@{address}"), "apart from its URL".to_owned()),
        ("surrealkv://folder".to_owned(), "must look like ws://".to_owned()),
    ];
    for (url, expected) in cases {
        let memory = SurrealMemory::server(&url, Some(("ada".to_owned(), "hunter2".to_owned())));
        let message = memory.count().await.unwrap_err().0;
        assert!(message.contains(&expected) && !message.contains("hunter2"), "{message}");
    }
}
