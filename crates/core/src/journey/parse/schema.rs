//! The JSON Schema of a journey file, for editors. It knows the documented spellings; the parser forgives more.

use serde_json::{Value, json};

use super::step::{ACTIONS, keys_of};
use super::{action, locator, outline, request};
use crate::document::schema::{self, DIALECT, duration, integer, object, one_or_list, requiring, text};

pub fn schema() -> Value {
    let journey = object(outline::KEYS, |key| match key {
        "format" => schema::format(),
        "name" => ("Unique in the suite. Without one, the steps run only where they are included.", text()),
        "description" => ("A note for readers.", text()),
        "tags" => ("For running part of the suite.", one_or_list(text())),
        "steps" => ("What a visitor does and sees, in order.", reference("steps")),
        _ => unreachable!("`{key}` has no schema"),
    });
    let steps: Vec<Value> = ACTIONS.iter().map(|action| step(action)).collect();
    let step = json!({ "anyOf": [{ "enum": ["reload", "back"] }, { "anyOf": steps }, reference("steps")] });
    json!({
        "$schema": DIALECT,
        "title": "sitemend journey",
        "anyOf": [reference("journey"), reference("steps"), { "type": "array", "items": reference("journey") }],
        "definitions": {
            "journey": requiring(&["steps"], journey),
            "steps": { "type": "array", "minItems": 1, "items": step },
            "locator": { "anyOf": [text(), object(locator::KEYS, |key| property("", key))] },
            "role": { "enum": locator::ROLES },
        },
    })
}

fn reference(name: &str) -> Value {
    json!({ "$ref": format!("#/definitions/{name}") })
}

/// An action's keys may stand inside it or beside it.
fn step(action: &'static str) -> Value {
    let keys = keys_of(action);
    let inside = object(&keys, |key| property(action, key));
    let (description, bare) = summary(action, &inside);
    let step = object(&[&[action], &keys[..]].concat(), |key| match key == action {
        true => (description, json!({ "anyOf": [bare, inside, { "type": "null" }] })),
        false => property(action, key),
    });
    requiring(&[action], step)
}

/// What the action does, and what may follow it in place of its keys.
fn summary(action: &str, keys: &Value) -> (&'static str, Value) {
    match action {
        "open" => ("Loads a path on the site, or a URL.", text()),
        "click" => ("Clicks an element. Bare text names a link or button, else visible text.", text()),
        "double_click" => ("Clicks an element twice.", text()),
        "hover" => ("Moves the pointer over an element.", text()),
        "fill" => ("Replaces a field's text with `value`.", text()),
        "select" => ("Chooses an option by its label or value.", text()),
        "check" => ("Ticks a checkbox or radio button.", text()),
        "uncheck" => ("Clears a checkbox.", text()),
        "upload" => ("Gives files to a file field.", text()),
        "press" => ("Presses a key or chord, such as Enter or Control+a.", text()),
        "dialog" => ("Answers the dialog that the previous step opened.", json!({ "enum": ["accept", "dismiss"] })),
        "tab" => ("Moves to the newest tab, or back to the first.", json!({ "enum": ["new", "main"] })),
        "reload" => ("Loads the page again.", json!({ "enum": [true] })),
        "back" => ("Goes back one page.", json!({ "enum": [true] })),
        "viewport" => (
            "Resizes the page, as in 375x667.",
            json!({ "type": ["string", "array"], "pattern": "^[0-9]+ ?x ?[0-9]+$" }),
        ),
        "include" => ("Runs the steps of another file, relative to this one.", text()),
        "request" => ("Sends HTTP with the browser's cookies.", text()),
        "expect" => (
            "Retries until everything in it holds. Bare text must be visible.",
            json!({ "anyOf": [text(), { "type": "array", "items": { "anyOf": [text(), keys] } }] }),
        ),
        _ => unreachable!("`{action}` has no schema"),
    }
}

fn property(action: &str, key: &str) -> (&'static str, Value) {
    let boolean = json!({ "type": "boolean" });
    let value = json!({ "type": ["string", "number", "boolean", "null"] });
    let fields = json!({ "type": "object", "additionalProperties": one_or_list(value.clone()) });
    let pixels = integer(*action::VIEWPORT_PIXELS.start() as usize, *action::VIEWPORT_PIXELS.end() as usize);
    match (action, key) {
        (_, "timeout") => ("How long this step may wait.", duration()),
        ("expect", "text") => ("Text that a person can see; beside a locator, inside it.", one_or_list(text())),
        ("dialog", "text") => ("What to type into a prompt.", text()),
        (_, "text") => ("The element's visible text.", text()),
        (_, "label") => ("A field's label.", text()),
        (_, "role") => ("The element's ARIA role.", reference("role")),
        (_, "name") => ("The element's accessible name.", text()),
        (_, "placeholder") => ("A field's placeholder.", text()),
        (_, "testid") => ("The element's data-testid.", text()),
        (_, "css") => ("A CSS selector.", text()),
        (_, "xpath") => ("An XPath expression.", text()),
        (_, "nth") => ("Which of several matches, from 0.", integer(0, 1_000_000)),
        (_, "within") => ("Looks only inside this element.", reference("locator")),
        (_, "frame") => ("Looks inside this iframe.", reference("locator")),
        ("fill", "value") => ("The text to type; may hold ${unique} and ${secret.NAME}.", value),
        ("expect", "value") => ("The field's whole value.", value),
        (_, "value" | "values") => ("An option's label or value, or a list of them.", one_or_list(text())),
        (_, "append") => ("Adds the value to what the field holds, in place of replacing that.", boolean),
        (_, "fixed") => ("Tells the challenges not to vary this value.", boolean),
        ("include", "file") => ("A file, relative to this one.", text()),
        (_, "file" | "files") => ("A file or a list of them, relative to this one.", one_or_list(text())),
        (_, "key") => ("A key or chord, such as Enter or Control+a.", text()),
        (_, "accept") => ("Whether to accept the dialog.", boolean),
        (_, "width" | "height") => ("In CSS pixels.", pixels),
        (_, "method") => ("The HTTP method.", json!({ "enum": request::METHODS })),
        (_, "path" | "url") => ("A path; its query and fragment count where given.", text()),
        (_, "form") => ("Sent as a URL-encoded form.", fields),
        (_, "json") => ("Sent as JSON.", json!({})),
        (_, "concurrent") => ("How many copies leave at once.", integer(1, request::MAX_CONCURRENT)),
        (_, "no_text") => ("Text that a person cannot see.", one_or_list(text())),
        (_, "no_error") => ("Text that no error in the console holds.", one_or_list(text())),
        (_, "title") => ("Part of the page's title.", text()),
        (_, "whole_title") => ("All of the page's title.", value),
        (_, "whole_text") => ("All the text that the element shows.", value),
        (_, "not_whole_text") => ("Text that is not all that the element shows.", value),
        (_, "status") => ("The HTTP status.", integer(100, 599)),
        (_, "fields") => ("Values that the request carried.", fields),
        (_, "count") => ("Exactly how many there are.", integer(0, 1_000_000)),
        (_, "checked") => ("Whether the box is ticked.", boolean),
        (_, "visible") => ("Whether the element can be seen.", boolean),
        (_, "request") => (
            "A request that the site received during this journey.",
            one_or_list(json!({ "anyOf": [text(), object(request::PATTERN_KEYS, |key| property("", key))] })),
        ),
        _ => unreachable!("`{key}` has no schema"),
    }
}
