use serde_json::{Value, json};

use super::Log;
use super::selector::locator;
use crate::journey::Text;

#[test]
fn selectors_become_locators() {
    for (selector, words) in [
        (r#"internal:role=button[name="Send \"now\""i]"#, r#"button "Send "now"""#),
        (r"internal:role=heading[level=1][name=/^Order\s+no\.\d+$/i]", r#"heading "Order no.""#),
        (
            r#"internal:role=row >> internal:has-text="a >> b"i >> internal:role=link >> nth=-1"#,
            r#"link (the last) within row with "a >> b""#,
        ),
        (r#"li:has-text("Milk") button:visible"#, r#"css `button` within css `li` with "Milk""#),
        (r#"#pay >> internal:control=enter-frame >> internal:label="Card"s"#, r#"field "Card" in frame css `#pay`"#),
        (r#"internal:testid=[data-cy="save"s]"#, r#"css `[data-cy="save"]`"#),
        ("text=Log in >> nth=1", r#"text "Log in" (nth 1)"#),
        ("//a[@id='x']", "xpath `//a[@id='x']`"),
    ] {
        assert_eq!(locator(selector).map(|found| found.to_string()).as_deref(), Some(words));
    }
    assert_eq!(locator("_react=App"), None);
}

fn steps(events: &[Value], test: &str, has_failed: bool) -> (Vec<String>, bool) {
    let numbered = events.iter().zip(1..).map(|(event, id)| {
        let mut whole = json!({ "event": "call", "worker": "1", "id": id, "context": "own", "object": "frame@1" });
        whole.as_object_mut().unwrap().extend(event.as_object().unwrap().clone());
        format!("{whole}\n")
    });
    let transcript =
        Log::parse(&numbered.collect::<String>()).calls.transcript(test, has_failed, &|text| Text::literal(text));
    (transcript.steps.iter().map(|step| step.action.to_string()).collect(), transcript.ends_at_failure)
}

#[test]
fn a_test_that_begins_with_a_saved_login_is_led_there_and_ends_where_it_failed() {
    let thanks = json!({ "selector": "body", "expression": "to.have.text", "expectedText": [{ "string": "Saved", "matchSubstring": true }] });
    let events = [
        json!({ "method": "goto", "context": "login", "params": { "url": "http://localhost:3000/login" } }),
        json!({ "method": "storageState", "context": "login", "result": { "state": "abc" } }),
        json!({ "event": "begin", "test": "saves" }),
        json!({ "method": "newContext", "params": { "state": "abc" } }),
        json!({ "method": "click", "params": { "selector": "#banner" }, "failed": true }),
        json!({ "method": "goto", "params": { "url": "https://example.com/" } }),
        json!({ "method": "click", "params": { "selector": "#save" } }),
        json!({ "method": "expect", "params": thanks, "failed": true }),
        json!({ "method": "reload" }),
    ];
    assert_eq!(
        steps(&events, "saves", true),
        (["open /login", "click css `#save`", "expect text \"Saved\""].map(String::from).into(), true)
    );
    assert_eq!(
        steps(&events, "saves", false),
        (["open /login", "click css `#save`", "reload"].map(String::from).into(), false)
    );
}
