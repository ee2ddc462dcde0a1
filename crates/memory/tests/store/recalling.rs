use super::*;

fn inert() -> Symptom {
    symptom(Kind::NoRequest, &["not a submit button"], &["element button", "label send"])
}

fn cue(site: &str, folder: &str) -> Cue {
    Cue {
        site: site.to_owned(),
        failure: "a guest books a table: expected the text \"Reserved\", and no request left the page".to_owned(),
        symptoms: vec![inert()],
        circumstances: Circumstances { folder: folder.into(), suite: folder.into(), situation: "now".into() },
    }
}

fn made_in(folder: &str, run: &str) -> PastAttempt {
    let circumstances = Circumstances { folder: folder.into(), suite: folder.into(), situation: run.into() };
    PastAttempt { symptoms: vec![inert()], circumstances, diff: format!("+{run}\n"), ..dead_button(run) }
}

async fn advised(memory: &SurrealMemory, cue: &Cue) -> Vec<String> {
    memory.recall(cue).await.unwrap().advice.into_iter().map(|one| one.attempt.run).collect()
}

#[tokio::test]
async fn a_fingerprint_outranks_a_likeness_a_fix_a_failure_and_the_irrelevant_stay_out() {
    let (_home, memory) = empty_memory();
    let like = symptom(Kind::NoRequest, &["outside a form"], &["element button", "label send"]);
    let mut attempts = vec![
        made_in("a", "same"),
        PastAttempt { verdict: Outcome::Regressed, ..made_in("a", "failed") },
        PastAttempt { symptoms: vec![like], ..made_in("a", "like") },
        PastAttempt { symptoms: Vec::new(), failure: cue("", "").failure, ..made_in("a", "worded") },
    ];
    attempts.extend((0..40).map(|number| PastAttempt {
        symptoms: vec![symptom(Kind::DeadLink, &[], &["element a"])],
        failure: "expected the text \"Prices\": the page is a 404".to_owned(),
        ..made_in("a", &format!("noise{number}"))
    }));
    memory.remember(&attempts).await.unwrap();
    let advice = memory.recall(&cue("bistro", "b")).await.unwrap().advice;
    let mut told: Vec<(&str, &str)> = advice.iter().map(|one| (&*one.attempt.run, &*one.why[0])).collect();
    assert_eq!(told[0], ("same", "the same fingerprint (no_request, not a submit button), 100% alike"));
    told.sort();
    assert_eq!(told.iter().map(|(run, _)| *run).collect::<Vec<_>>(), ["failed", "like", "same", "worded"]);
    assert!(told[1].1.starts_with("a similar symptom") && told[3].1.starts_with("shared words: guest"), "{told:?}");
}

#[tokio::test]
async fn only_attempts_of_the_same_situation_count_as_tried() {
    let (_home, memory) = empty_memory();
    memory
        .remember(&[made_in("a", "before"), PastAttempt { verdict: Outcome::NotFixed, ..made_in("a", "now") }])
        .await
        .unwrap();
    let tried = memory.recall(&cue("bakery", "a")).await.unwrap().tried;
    assert_eq!(tried.iter().map(|past| &*past.run).collect::<Vec<_>>(), ["now"]);
}

#[tokio::test]
async fn opting_out_hides_a_site_s_earlier_attempts_too_even_from_a_namesake() {
    let (_home, memory) = empty_memory();
    memory.remember(&[made_in("a", "earlier")]).await.unwrap();
    assert_eq!(advised(&memory, &cue("bistro", "b")).await, ["earlier"]);
    let private = PastAttempt { private: true, at: "2031-04-01T00:00:00Z".into(), ..made_in("a", "later") };
    memory.remember(&[private]).await.unwrap();
    assert_eq!(advised(&memory, &cue("bistro", "b")).await, [""; 0]);
    assert_eq!(advised(&memory, &cue("bakery", "b")).await, [""; 0]);
    assert_eq!(advised(&memory, &cue("bakery", "a")).await, ["later", "earlier"]);
}

#[tokio::test]
async fn a_withdrawn_fix_stays_so_when_it_is_verified_again_until_it_is_reinstated() {
    let (_home, memory) = empty_memory();
    memory.remember(&[dead_button("first")]).await.unwrap();
    memory.set_withdrawn("first", 1, true).await.unwrap();
    memory.remember(&[dead_button("first"), dead_button("second")]).await.unwrap();
    let withdrawn =
        async || memory.list(Filter::default(), 9).await.unwrap().iter().filter(|past| past.withdrawn).count();
    assert_eq!(withdrawn().await, 2);
    memory.set_withdrawn("second", 1, false).await.unwrap();
    assert_eq!(withdrawn().await, 0);
}
