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
async fn among_thousands_rare_words_old_pairs_and_the_newest_are_found() {
    let (_home, memory) = empty_memory();
    let at = |minute: usize| format!("2031-03-{:02}T{:02}:{:02}:00Z", 1 + minute / 1440, minute / 60 % 24, minute % 60);
    let cause = |number: usize| match number {
        0 => "broken link button",
        7 => "broken link overlay",
        _ if number.is_multiple_of(2) => "broken link",
        _ => "broken button",
    };
    let attempts: Vec<_> = (0..2000).map(|n| PastAttempt { at: at(n), ..bare(&format!("r{n}"), cause(n)) }).collect();
    memory.remember(&attempts).await.unwrap();
    assert_eq!(memory.count().await, Ok(2000));
    assert_eq!(runs_found(&memory, "broken overlay", 1).await, ["r7"]);
    assert_eq!(runs_found(&memory, "link button", 1).await, ["r0"]);
    assert_eq!(runs_found(&memory, "broken", 3).await, ["r1999", "r1998", "r1997"]);
}
