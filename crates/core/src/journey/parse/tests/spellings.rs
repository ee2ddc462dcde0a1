use serde_json::json;

use super::*;
use crate::journey::{Action, RequestBody};

#[rustfmt::skip]
pub const DOCUMENTED: &[(&str, &str)] = &[
    ("open: /a?b=1#c", "open /a?b=1#c"),
    ("open: { url: 'https://example.com/' }", "open https://example.com/"),
    ("click: Send # the form", r#"click "Send""#),
    ("click: 2031", r#"click "2031""#),
    ("click: { role: button, name: Send, nth: 1 }", r#"click button "Send" (nth 1)"#),
    ("click: { role: link, text: Home }", r#"click link "Home""#),
    ("click: { css: nav, text: Home }", r#"click text "Home" within css `nav`"#),
    ("double_click: { text: A, within: { testid: row } }", r#"double-click text "A" within test id "row""#),
    ("hover: { xpath: //a, frame: { css: iframe } }", "hover over xpath `//a` in frame css `iframe`"),
    ("fill: { label: Zip, value: 01230, fixed: true }", r#"fill field "Zip" with "01230""#),
    ("fill: { placeholder: no, value: 1.50 }", r#"fill placeholder "no" with "1.50""#),
    ("fill: Day\n    value: 2031-03-04", r#"fill "Day" with "2031-03-04""#),
    ("fill:\n    label: Name\n    value: null", r#"fill field "Name" with "null""#),
    ("fill: { label: Name, value: }", r#"fill field "Name" with """#),
    ("fill: { label: A, value: ' $${x} ${unique} ' }", r#"fill field "A" with " $${x} ${unique} ""#),
    ("select: { label: Topic, value: [Sales, 02] }", r#"select "Sales", "02" in field "Topic""#),
    ("check: I agree", r#"check "I agree""#),
    ("uncheck: { label: News }", r#"uncheck field "News""#),
    ("upload: { label: A, files: [note.txt, files/note.txt] }", r#"upload note.txt, note.txt to field "A""#),
    ("press: enter", "press Enter"),
    ("press: ctrl + KeyA", "press Control+a"),
    ("press: Control++", "press Control++"),
    ("press: { key: Esc, label: Search }", r#"press Escape in field "Search""#),
    ("dialog: dismiss", "dismiss the dialog"),
    ("dialog: { text: Ada }", "accept the dialog"),
    ("tab: new", "go to the new tab"),
    ("reload", "reload"),
    ("reload:", "reload"),
    ("back: true", "go back"),
    ("viewport: 375x667", "resize to 375x667"),
    ("viewport: { width: 375, height: 667 }", "resize to 375x667"),
    ("include: login.yaml", "open /in"),
    ("request: /health", "send GET /health"),
    ("request: DELETE /items/1", "send DELETE /items/1"),
    ("request: { path: /a, form: { b: 1 }, concurrent: 5 }", "send POST /a, 5 at once"),
    ("expect: Saved", r#"expect text "Saved""#),
    ("expect: [A, { no_text: B }]", r#"expect text "A"; expect no text "B""#),
    ("expect: { text: [A, B] }", r#"expect text "A"; expect text "B""#),
    ("expect: { text: A, title: T, status: 200, url: /a }",
     r#"expect url /a; expect status 200; expect title "T"; expect text "A""#),
    ("expect: { text: A, count: 2 }", r#"expect 2 of text "A""#),
    ("expect: { css: .total, text: 1.50 }", r#"expect text "1.50" (nth 0) within css `.total` to be visible"#),
    ("expect: { text: A, within: { role: main } }", r#"expect text "A" (nth 0) within main to be visible"#),
    ("expect: { css: ul, no_text: A }", r#"expect css `ul` to be visible; expect 0 of text "A" within css `ul`"#),
    ("expect: { no_text: A, within: Cart }", r#"expect "Cart" to be visible; expect 0 of text "A" within "Cart""#),
    ("expect: { role: heading, text: Hi }", r#"expect heading "Hi" to be visible"#),
    ("expect: { role: dialog, visible: false }", "expect 0 of dialog"),
    ("expect: { label: A, value: no, checked: false }",
     r#"expect field "A" to have the value "no"; expect field "A" to be unchecked"#),
    ("expect: { request: POST /send }", "expect a request POST /send"),
    ("expect: { request: { method: POST, path: /a, fields: { b: [1, 02] }, status: 303, count: 1 } }",
     r#"expect 1 request POST /a b="1" b="02" answered with 303"#),
];

#[rustfmt::skip]
const FORGIVEN: &[(&str, &str)] = &[
    ("Double-Click: { testId: a }", r#"double-click test id "a""#),
    ("expect:\n    request: { method: post }", "expect a request POST"),
    ("viewport: 375 × 667", "resize to 375x667"),
    ("expect: { label: A, checked: Yes }", r#"expect field "A" to be checked"#),
];

#[test]
fn every_spelling_means_what_it_says() {
    for (step, meaning) in DOCUMENTED.iter().chain(FORGIVEN) {
        let journeys = parse(&journey_of(step)).unwrap_or_else(|error| panic!("{step}: {error}"));
        assert_eq!(described(&journeys[0]), *meaning, "{step}");
    }
}

#[test]
fn a_json_body_keeps_the_types_that_json_would_give_it() {
    let step = "request: { path: /a, json: { a: [1, -2.5, true, null, '1', 01230, no, 123456789012345678901234] } }";
    let Action::Request(request) = &parse(&journey_of(step)).unwrap()[0].steps[0].action else { panic!() };
    let body = json!({ "a": [1, -2.5, true, null, "1", "01230", "no", "123456789012345678901234"] });
    assert_eq!(request.body, RequestBody::Json(body));
}

#[test]
fn a_time_out_stands_inside_or_beside_its_action() {
    let cases = [
        ("click: A\n    timeout: 500ms", 500),
        ("timeout: 1.5 s\n    click: A", 1500),
        ("expect: { text: A, timeout: 2m }", 120_000),
        ("include: login.yaml\n    timeout: 10", 10_000),
        ("reload: { timeout: 10000 }", 10_000),
    ];
    for (step, milliseconds) in cases {
        let timeout = parse(&journey_of(step)).unwrap()[0].steps[0].timeout;
        assert_eq!(timeout.map(|timeout| timeout.as_millis()), Some(milliseconds), "{step}");
    }
}

#[test]
fn a_file_saved_on_windows_reads_like_any_other() {
    let clean = "---\nname: one\ntags: smoke, forms\nsteps:\n\n- fill: É\n  value: |\n    a\n    b\n---\n";
    let journeys = parse(clean).unwrap();
    assert_eq!(journeys[0].tags, ["smoke", "forms"]);
    assert_eq!(described(&journeys[0]), "fill \"É\" with \"a\nb\n\"");
    assert_eq!(parse(&format!("\u{feff}{}", clean.replace('\n', "\r\n"))), Ok(journeys));
}

#[test]
fn anchors_share_locators_and_steps() {
    let text = "
- name: one
  steps: &start
    - click: &send { role: button, name: Send }
- name: two
  steps:
    - *start
    - hover: { <<: *send, name: Save }";
    assert_eq!(described(&parse(text).unwrap()[1]), r#"click button "Send"; hover over button "Save""#);
}

#[test]
fn secrets_are_found_wherever_they_stand_with_their_first_step() {
    let text = "name: one
steps:
  - fill: { label: A, value: '${secret.A}', within: { text: '${secret.B}' } }
  - request: { path: '/${secret.A}', json: { a: ['${secret.C}', '$${secret.NOT}'] } }
  - expect: { request: { fields: { a: '${secret.D}' } } }";
    let found: Vec<_> = parse(text).unwrap()[0].secret_names().into_iter().map(|(name, at)| (name, at.line)).collect();
    assert_eq!(found, [("B", 3), ("A", 3), ("C", 4), ("D", 5)].map(|(name, line)| (name.to_owned(), line)));
}
