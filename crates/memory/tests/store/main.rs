//! The memory against a real embedded SurrealDB.

mod keeping;
mod recalling;
mod searching;

use serde_json::{Value, json};
use sitemend_core::memory::{Circumstances, Cue, Filter, Kind, Memory, PastAttempt, Symptom};
use sitemend_core::outcome::{Outcome, Reason};
use sitemend_memory::SurrealMemory;
use tempfile::TempDir;

fn empty_memory() -> (TempDir, SurrealMemory) {
    let home = TempDir::new().unwrap();
    let memory = SurrealMemory::embedded(home.path().join("my memory"));
    (home, memory)
}

fn dead_button(run: &str) -> PastAttempt {
    PastAttempt {
        run: run.to_owned(),
        attempt: 1,
        at: "2031-03-04T10:00:00Z".to_owned(),
        site: "bakery".to_owned(),
        proposer: "rules".to_owned(),
        verdict: Outcome::Verified,
        journeys: vec!["a visitor sends a message".to_owned()],
        failure: "expected the text \"Thank you\" at /contact-us, and no request left the page".to_owned(),
        root_cause: "The Send button never submits its form.".to_owned(),
        files: vec!["templates/enquiry_form.html".to_owned()],
        diff: "-<button type=\"button\" onclick=\"trackClick()\">\n+<button>Café Отправить 送信ボタン\n".into(),
        reasons: vec![Reason::new("verdict.mended", "One journey is mended.")],
        ..PastAttempt::default()
    }
}

/// Holds no word but those of `root_cause` and the fields that every attempt has.
fn bare(run: &str, root_cause: &str) -> PastAttempt {
    PastAttempt {
        site: "shop".to_owned(),
        journeys: Vec::new(),
        failure: String::new(),
        root_cause: root_cause.to_owned(),
        files: Vec::new(),
        diff: String::new(),
        reasons: Vec::new(),
        ..dead_button(run)
    }
}

fn symptom(kind: Kind, signs: &[&str], details: &[&str]) -> Symptom {
    let set = |words: &[&str]| words.iter().map(|word| (*word).to_owned()).collect();
    Symptom::new(kind, set(signs), set(details))
}

async fn answer(memory: &SurrealMemory, query: &str) -> Value {
    memory.query(query).await.unwrap().unwrap().into()
}

async fn runs_found(memory: &SurrealMemory, text: &str, limit: usize) -> Vec<String> {
    let found = memory.search(text, limit).await.unwrap();
    assert!(found.iter().all(|one| one.score > 0.0), "{found:?}");
    assert!(found.is_sorted_by(|a, b| a.score >= b.score), "{found:?}");
    found.into_iter().map(|one| one.attempt.run).collect()
}
