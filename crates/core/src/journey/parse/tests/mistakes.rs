use proptest::prelude::*;

use super::*;
use crate::document::testing::{damaged, seeded, underlined};

/// A step, what is underlined, and part of the message or its help.
#[rustfmt::skip]
pub const MISSPELT: &[(&str, &str, &str)] = &[
    ("clik: Send", "clik", "did you mean `click`?"),
    ("goto: /", "goto", "did you mean `open`?"),
    ("wait: 500", "wait", "steps wait by themselves"),
    ("click Send", "click Send", "`click: Send`"),
    ("click:Send", "click:Send", "space after the colon"),
    ("fill: { label: Émile, vlaue: x }", "vlaue", "did you mean `value`?"),
    ("fill: { label: A, value: Hello, world }", "world", "put text with commas in quotes"),
    ("click: { role: buton }", "buton", "did you mean `button`?"),
    ("click: { role: input }", "input", "did you mean `textbox`?"),
    ("click: { text: A, force: true }", "force", "no forcing"),
    ("click: { text: A, value: B }", "value", "unknown key `value` in `click`"),
    ("click: { text: A, nth: -1 }", "-1", "whole number from 0"),
    ("click: { css: [name=a] }", "[name=a]", "starts with `[` in quotes"),
    ("click: A\n    expect: B", "expect", "one action"),
    ("timeout: 5s", "timeout: 5s", "no action"),
    ("tab: next", "next", "use one of: new, main"),
    ("reload: false", "false", "takes no value"),
    ("viewport: { width: 0, height: 1 }", "0", "from 1 to 10000"),
    ("request: { method: POTS, path: / }", "POTS", "did you mean `POST`?"),
    ("expect: { txt: A }", "txt", "did you mean `text`?"),
    ("expect: { status: 20 }", "20", "from 100 to 599"),
    ("expect: { request: { pth: /a } }", "pth", "did you mean `path`?"),
    ("expect: { text: A, timeout: soon }", "soon", "`500ms`"),
];

#[rustfmt::skip]
const MEANINGLESS: &[(&str, &str, &str)] = &[
    ("click:", "click", "does not say which element"),
    ("click: { label: A, css: b }", "css", "cannot be used together"),
    ("click: { css: a, name: B }", "name", "goes with `role`"),
    ("click: A\n    css: b", "css", "second locator"),
    ("click: { text: A, text: B }", "text", "given twice"),
    ("click: #send", "click", "starts a YAML comment"),
    ("click:\n      css: form #send", "form", "starts a YAML comment"),
    ("expect: Order #12", "Order", "starts a YAML comment"),
    ("fill: { label: A }", "fill", "needs a `value`"),
    ("fill: { label: A, value: '${uniqe}' }", "'${uniqe}'", "${unique}"),
    ("fill: { label: A, value: a-${unique} }", "{", "needs quotes"),
    ("fill: { label: A, value: !secret x }", "!secret x", "starts with `!` in quotes"),
    ("open: file:///etc/passwd", "file:///etc/passwd", "http or https"),
    ("press: Entr", "Entr", "did you mean `Enter`?"),
    ("press: { key: a, nth: 1 }", "nth", "does not say which element"),
    ("dialog: { accept: false, text: A }", "text", "must be accepted"),
    ("request: { method: GET, path: /, json: 1 }", "json", "has no body"),
    ("expect: {}", "expect", "does not say what"),
    ("expect: { text: '' }", "''", "found empty text"),
    ("expect: { text: [] }", "[]", "needs a value"),
    ("expect: { url: /a, within: B }", "within", "does not say which element"),
    ("expect: { request: /a, count: 1 }", "count", "inside `request`"),
    ("expect: { text: A, timeout: 300 }", "300", "seconds or milliseconds"),
    ("upload: { label: A, file: /etc/passwd }", "/etc/passwd", "absolute path"),
    ("upload: { label: A, file: ../gone.txt }", "../gone.txt", "cannot read ../gone.txt: no such file"),
];

#[rustfmt::skip]
const WHOLE_FILES: &[(&str, &str, &str)] = &[
    ("name: a\nstep:\n  - reload", "step", "did you mean `steps`?"),
    ("name: a", "name: a", "no steps"),
    ("name: a\nsteps: []", "[]", "no steps"),
    ("format: 2\nnovelty: 1", "2", "unknown format `2`"),
    ("name: a\nsteps: [back]\n---\nname: 'a'\nsteps: [back]", "'a'", "the other is at a.yaml:1:7"),
    ("name: a\nsteps: [back]\nname: b\nsteps: [back]", "name", "first is on line 1"),
    ("name: a\nsteps: [back]\n---\nsteps: [reload]", "steps: [reload]", "no `name`"),
    ("name: a\nsteps:\n\t- back", "-", "forbids tabs"),
    ("name: a\nsteps: [back]\n\0", "\0", "NUL"),
    ("name:\u{a0}a\nsteps: [back]", ":", "no-break space"),
    ("name: a\nsteps:\n- open:\u{a0}/", "open:\u{a0}/", "not a no-break one"),
    ("```yaml\nname: a", "`", "Markdown fence"),
    ("name: a b\nsteps: [back]\n---\nname: a\u{a0}b\nsteps: [back]", "a\u{a0}b", "two journeys are named"),
    ("just words", "just words", "expected a journey"),
];

#[test]
fn each_mistake_is_underlined_and_explained() {
    let steps = MISSPELT.iter().chain(MEANINGLESS).map(|(step, at, says)| (journey_of(step), at, says));
    let files = WHOLE_FILES.iter().map(|(text, at, says)| ((*text).to_owned(), at, says));
    let wrong = steps.chain(files).filter_map(|(text, at, says)| match parse(&text) {
        Err(error) if underlined(&error) == *at && error.to_string().contains(says) => None,
        Err(error) => Some(format!("{text}: `{}`: {error}", underlined(&error))),
        Ok(_) => Some(format!("{text}: accepted")),
    });
    assert_eq!(wrong.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn a_file_in_another_encoding_is_refused_at_its_first_bad_byte() {
    let error = parse_suite(&["a.yaml".to_owned()], &mut |_| Ok(b"name: a\n# caf\xe9".to_vec())).unwrap_err();
    assert_eq!(error.to_string(), "a.yaml:2:6: this file is not UTF-8 text (save it as UTF-8)");
}

#[test]
fn aliases_and_nesting_are_bounded() {
    let doubling = |level| format!("  - &a{} [*a{level}, *a{level}]\n", level + 1);
    let bomb = format!("{}{}", journey_of("&a0 back"), (0..50).map(doubling).collect::<String>());
    assert!(parse(&bomb).unwrap_err().message.contains("aliases expand"));
    assert!(parse(&"- ".repeat(100_000)).unwrap_err().message.contains("nested more than"));
    assert!(parse("&a [*a]").unwrap_err().message.contains("refers to itself"));
}

const SAMPLE: &str = "format: 1
name: é
tags: [a]
steps:
  - open: /a
  - fill: &a { label: A, value: \"x${unique}\", within: { role: form }, timeout: 1.5s }
  - select: { <<: *a, value: [a, b] }
  - press: Control++
  - viewport: 3x4
  - request: { path: POST /a, json: { a: [1, 2.5] } }
  - expect:
      text: |
        A
      request: { fields: { a: b } }
  - include: login.yaml
";

#[rustfmt::skip]
const SPLINTERS: &[&str] = &[
    "", "\n", "\r", "\t", " ", ": ", "- ", "? ", "{", "}", "[", "]", ",", "'", "\"", "\\", " #", "&a ", "*a", "!", "|",
    "\n---\n", "\n...\n", "%", "${", "+", "é", "\u{85}", "\u{feff}", "1e999", "nan",
];

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn a_damaged_journey_parses_or_is_refused_at_a_real_place(text in damaged(SAMPLE, SPLINTERS)) {
        match parse(&text) {
            Ok(journeys) => prop_assert!(journeys.iter().all(|journey| !journey.steps.is_empty())),
            Err(error) => {
                let at = error.location.expect("a location");
                prop_assert!(text.contains(&at.line_text) && at.column <= at.line_text.chars().count() + 1);
            }
        }
    }
}
