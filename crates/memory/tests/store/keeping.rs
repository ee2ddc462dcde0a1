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
    let mut stored = PastAttempt { site: "person:ada".to_owned(), failure: hostile.to_owned(), ..dead_button(hostile) };
    stored.scrub(&sitemend_core::redact::Redactor::default());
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
    newer.query("DEFINE PARAM $schema_version VALUE 4").await.unwrap().check().unwrap();
    let memory = SurrealMemory::embedded(home.path().to_owned());
    let attempts = [dead_button("run")];
    let (result, ()) = tokio::join!(biased; memory.remember(&attempts), async { drop(newer) });
    let message = result.unwrap_err().0;
    assert!(message.contains("version 4") && message.contains("upgrade sitemend"), "{message}");
    assert!(memory.set_aside_if_damaged().await.is_err());
}

#[tokio::test]
async fn a_damaged_store_is_an_error_that_names_its_folder_until_it_is_set_aside() {
    let (home, memory) = empty_memory();
    memory.remember(&[dead_button("run")]).await.unwrap();
    assert_eq!(memory.set_aside_if_damaged().await, Ok(None));
    for file in std::fs::read_dir(home.path().join("my memory/surrealkv/manifest")).unwrap() {
        std::fs::write(file.unwrap().path(), "not a manifest").unwrap();
    }
    let message = memory.search("button", 5).await.unwrap_err().0;
    assert!(message.contains("my memory") && message.contains("memory rebuild"), "{message}");
    assert!(memory.set_aside_if_damaged().await.unwrap().unwrap().join("sstables").is_dir());
    assert_eq!(memory.count().await, Ok(0));
}

#[tokio::test]
async fn a_store_with_a_file_that_cannot_be_opened_is_not_taken_for_damaged() {
    let (home, memory) = empty_memory();
    memory.remember(&[dead_button("run")]).await.unwrap();
    let tables = home.path().join("my memory/surrealkv/sstables");
    let table = std::fs::read_dir(tables).unwrap().next().unwrap().unwrap().path();
    // Permissions would not stop root, so the file is as on a disk that is not mounted.
    let away = home.path().join("away");
    std::fs::rename(&table, &away).unwrap();
    std::os::unix::fs::symlink(home.path().join("unmounted"), &table).unwrap();
    assert!(!memory.set_aside_if_damaged().await.unwrap_err().0.contains("rebuild"));
    std::fs::rename(away, table).unwrap();
    assert_eq!(memory.count().await, Ok(1));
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

#[tokio::test]
async fn relations_lead_from_a_site_to_its_fix_and_go_when_the_attempts_are_forgotten() {
    let (_home, memory) = empty_memory();
    let proof = |run| PastAttempt { symptoms: vec![symptom(Kind::NoRequest, &[], &[])], ..dead_button(run) };
    let failed = PastAttempt { attempt: 2, verdict: Outcome::NotFixed, root_cause: "zeppelin".into(), ..proof("a") };
    let attempts = vec![proof("a"), failed, proof("b")];
    memory.remember(&attempts).await.unwrap();
    let walk = "SELECT VALUE array::distinct(->had->run->made->attempt->proved->fix->mends->symptom.kind) FROM site;
        SELECT VALUE count(<-proved) FROM fix; SELECT VALUE count(<-showed) FROM symptom";
    assert_eq!(answer(&memory, walk).await, json!([[["no_request"]], [2], [2]]));

    memory.forget(&[("a".into(), 2), ("b".into(), 1)]).await.unwrap();
    assert_eq!(answer(&memory, walk).await, json!([[["no_request"]], [1], [1]]));
    assert_eq!(answer(&memory, "SELECT * FROM term WHERE record::id(id)[0] = 'zeppelin'").await, json!([[]]));
    let kept = memory.restore(attempts.clone(), &drop).await.unwrap();
    assert_eq!((kept.stored, kept.unchanged, kept.forgotten, memory.count().await), (0, 1, 2, Ok(1)));

    memory.forget(&[("a".into(), 1)]).await.unwrap();
    let left = "SELECT * FROM run, attempt, fix, had, showed, made, proved, mends, term";
    assert_eq!(answer(&memory, left).await, json!([[]]));
    assert_eq!(memory.import(attempts, &drop).await.unwrap().stored, 3);
}

#[tokio::test]
async fn a_query_reads_and_cannot_write() {
    let (_home, memory) = empty_memory();
    memory.remember(&[dead_button("run")]).await.unwrap();
    let harmless = "SELECT VALUE site FROM attempt WHERE site != 'it\\'s DELETE' -- UPDATE\n; array::insert([], 1)";
    assert_eq!(answer(&memory, harmless).await, json!([["bakery"], [1]]));
    for writing in ["delete attempt", "SELECT * FROM (UPDATE fix SET withdrawn = true)", "REMOVE TABLE attempt"] {
        assert!(memory.query(writing).await.unwrap().unwrap_err().contains("may only read"), "{writing}");
    }
    assert!(memory.query("SELEC site").await.unwrap().unwrap_err().contains("Parse error"));
    // A quote in a pattern hides the statement from the check, so only the cancelled transaction is left.
    let hidden = "RETURN /'/; DELETE attempt; COMMIT; RETURN /'/";
    assert!(memory.query(hidden).await.unwrap().is_err());
    assert_eq!(runs_found(&memory, "button", 5).await, ["run"]);
}

/// Each file that reading added would bring a rewrite of the whole store nearer.
#[tokio::test]
async fn reading_leaves_the_store_as_it_is_however_many_writes_came_before() {
    let (home, memory) = empty_memory();
    let names = |part: &str| {
        let files = std::fs::read_dir(home.path().join("my memory").join(part)).unwrap();
        files.map(|file| file.unwrap().file_name()).collect::<std::collections::BTreeSet<_>>()
    };
    for count in 1..=5 {
        memory
            .remember(&[PastAttempt { diff: "+long\n".repeat(2000), attempt: count, ..dead_button("run") }])
            .await
            .unwrap();
        let tables = names("surrealkv/sstables");
        assert_eq!(runs_found(&memory, "long", 9).await.len(), count);
        assert_eq!((names("surrealkv/sstables"), names("readers").len()), (tables, 0));
    }
}
