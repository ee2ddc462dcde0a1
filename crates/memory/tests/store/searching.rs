use super::*;

#[tokio::test]
async fn a_lone_attempt_is_found_by_any_of_its_words_and_by_no_others() {
    let (_home, memory) = empty_memory();
    memory.remember(&[dead_button("only")]).await.unwrap();
    let related = [
        "BAKERY",
        "visitors",
        "/contact-us",
        "submitting buttons",
        "enquiry_form.html",
        "trackclick",
        "click",
        "cafe",
        "отправить",
        "ボタン",
        "zebra button",
    ];
    for text in related {
        assert_eq!(runs_found(&memory, text, 5).await, ["only"], "{text}");
    }
    let unrelated = ["the orbit of a comet", "", "?!", "天気", "'; REMOVE TABLE attempt; --"];
    for text in unrelated {
        assert_eq!(runs_found(&memory, text, 5).await, [""; 0], "{text}");
    }
    assert_eq!(memory.count().await, Ok(1));
}

#[tokio::test]
async fn more_words_then_a_more_telling_field_then_a_better_verdict_rank_first() {
    let (_home, memory) = empty_memory();
    let attempts = [
        PastAttempt { diff: "+token\n".to_owned(), ..bare("in the diff", "something else") },
        PastAttempt { verdict: Outcome::Regressed, ..bare("failed", "missing token") },
        bare("verified", "missing token"),
        bare("both", "missing CSRF token"),
        bare("neither", "dead link"),
    ];
    memory.remember(&attempts).await.unwrap();
    assert_eq!(runs_found(&memory, "csrf token", 9).await, ["both", "verified", "failed", "in the diff"]);
    assert_eq!(runs_found(&memory, "csrf token", 1).await, ["both"]);
}

#[tokio::test]
async fn a_whole_description_recalls_its_like_but_not_on_one_chance_word() {
    let (_home, memory) = empty_memory();
    memory.remember(&[dead_button("like"), bare("chance", "the page is slow")]).await.unwrap();
    let noise: String = (0..5000).map(|line| format!("log{line} ")).collect();
    let description = format!("step 4: expected text \"Thank you\"; the page sent no request\n{noise}");
    assert_eq!(runs_found(&memory, &description, 5).await, ["like"]);
}

#[tokio::test]
async fn among_hundreds_rare_words_old_pairs_and_the_newest_are_found() {
    let (_home, memory) = empty_memory();
    let at = |minute: usize| format!("2031-03-{:02}T{:02}:{:02}:00Z", 1 + minute / 1440, minute / 60 % 24, minute % 60);
    let cause = |number: usize| match number {
        0 => "broken link button",
        7 => "broken link overlay",
        _ if number.is_multiple_of(2) => "broken link",
        _ => "broken button",
    };
    let attempts: Vec<_> = (0..600).map(|n| PastAttempt { at: at(n), ..bare(&format!("r{n}"), cause(n)) }).collect();
    memory.remember(&attempts).await.unwrap();
    assert_eq!(memory.count().await, Ok(600));
    assert_eq!(runs_found(&memory, "broken overlay", 1).await, ["r7"]);
    assert_eq!(runs_found(&memory, "link button", 1).await, ["r0"]);
    assert_eq!(runs_found(&memory, "broken", 3).await, ["r599", "r598", "r597"]);
}

#[tokio::test]
async fn filters_narrow_a_search_and_a_list() {
    let (_home, memory) = empty_memory();
    let attempts = [
        PastAttempt { at: "2031-03-05T00:00:00Z".into(), site: "Mill".into(), ..dead_button("newest") },
        PastAttempt {
            symptoms: vec![symptom(Kind::DeadLink, &[], &[])],
            files: vec!["app.py".into()],
            ..dead_button("link")
        },
    ];
    memory.remember(&attempts).await.unwrap();
    let oldest =
        PastAttempt { at: "2031-03-04T11:00:00+09:00".into(), verdict: Outcome::Regressed, ..dead_button("oldest") };
    memory.remember(&[oldest]).await.unwrap();
    let (all, ten) = (Filter::default, Some("2031-03-04T10:00:00Z".parse::<jiff::Timestamp>().unwrap().as_second()));
    let cases: [(Filter, &[&str]); 8] = [
        (all(), &["newest", "link", "oldest"]),
        (Filter { sites: vec!["mill".into(), "nowhere".into()], ..all() }, &["newest"]),
        (Filter { verdicts: vec![Outcome::Regressed], ..all() }, &["oldest"]),
        (Filter { kinds: vec![Kind::DeadLink], ..all() }, &["link"]),
        (Filter { files: vec!["enquiry_form.html".into()], ..all() }, &["newest", "oldest"]),
        (Filter { files: vec!["./templates/".into()], since: ten, ..all() }, &["newest"]),
        (Filter { until: ten, ..all() }, &["link", "oldest"]),
        (Filter { sites: vec!["mill".into()], until: ten, ..all() }, &[]),
    ];
    for (filter, expected) in cases {
        let listed = memory.list(filter.clone(), 9).await.unwrap();
        assert_eq!(listed.iter().map(|past| &*past.run).collect::<Vec<_>>(), expected, "{filter:?}");
        let found = memory.search_within("submits", filter.clone(), 9).await.unwrap();
        assert_eq!(found.iter().map(|one| &*one.attempt.run).collect::<Vec<_>>(), expected, "{filter:?}");
        assert!(found.iter().all(|one| one.why == ["shared words: submits"]));
    }
}
