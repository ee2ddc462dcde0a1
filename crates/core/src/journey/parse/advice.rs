//! What to tell someone who typed another tool's word, or fell into one of YAML's traps.

use crate::document::{Fields, Node, Parsed, find_word};

type Advice = &'static [(&'static [&'static str], &'static str)];

const ACTIONS: Advice = &[
    (&["goto", "go", "visit", "navigate", "get"], "did you mean `open`?"),
    (&["type", "input", "enter", "fill_in", "send_keys", "clear"], "did you mean `fill`?"),
    (&["dblclick"], "did you mean `double_click`?"),
    (&["tap", "submit"], "did you mean `click`?"),
    (&["select_option", "choose"], "did you mean `select`?"),
    (&["set_input_files", "attach"], "did you mean `upload`?"),
    (&["assert", "verify", "see", "should"], "did you mean `expect`?"),
    (&["refresh"], "did you mean `reload`?"),
    (&["go_back"], "did you mean `back`?"),
    (&["set_viewport_size", "resize"], "did you mean `viewport`?"),
    (&["import", "use", "run"], "did you mean `include`?"),
    (&["text", "no_text", "url", "title", "status"], "this goes inside `expect: { … }`"),
    (&["scroll"], "steps scroll to their element by themselves"),
    (
        &["wait", "sleep", "pause", "wait_for", "wait_for_timeout", "wait_for_selector", "wait_for_url"],
        "steps wait by themselves; `expect` what you are waiting for, with a longer `timeout` if it is slow",
    ),
];

const KEYS: Advice = &[
    (&["selector", "locator", "id", "class"], "use `css`, such as `css: \"#send\"`"),
    (&["data_testid"], "did you mean `testid`?"),
    (&["has_text", "contains"], "did you mean `text`?"),
    (&["not_text"], "did you mean `no_text`?"),
    (&["index", "first"], "use `nth`, which counts from 0"),
    (&["in", "inside", "parent"], "did you mean `within`?"),
    (&["option", "options", "with"], "did you mean `value`?"),
    (&["button", "link", "heading"], "name the role and the element: `{ role: button, name: Send }`"),
    (&["hidden"], "write `visible: false`"),
    (&["body", "data"], "a request sends `form` or `json`; an expected request has `fields`"),
    (&["exact"], "a whole match already wins over a partial one"),
    (&["force"], "there is no forcing: an element that a visitor cannot use is a fault to report"),
];

fn look_up(advice: Advice, typed: &str) -> Option<String> {
    advice.iter().find(|(words, _)| find_word(typed, words).is_some()).map(|(_, help)| (*help).to_owned())
}

pub fn for_action(typed: &str) -> Option<String> {
    look_up(ACTIONS, typed).or_else(|| missing_space(typed))
}

fn missing_space(typed: &str) -> Option<String> {
    let kind = if typed.contains('\u{a0}') { "an ordinary space, not a no-break one," } else { "a space" };
    typed.contains(':').then(|| format!("YAML needs {kind} after the colon"))
}

/// The keys of a step, or of a map inside one.
pub fn fields<'a>(
    entries: impl IntoIterator<Item = &'a (Node, Node)>,
    owner: &str,
    known: &[&'static str],
) -> Parsed<Fields<'a>> {
    Fields::new(entries, owner, known, |key, value| {
        let after_comma = || "inside `{ }`, a comma ends the value; put text with commas in quotes".to_owned();
        missing_space(key.written())
            .or_else(|| value.is_empty().then(after_comma))
            .or_else(|| look_up(KEYS, key.written()))
    })
}
