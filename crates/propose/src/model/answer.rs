//! Finds the patch in what a model wrote.

use serde_json::{Map, Value};
use sitemend_core::input::shorten;
use sitemend_core::patch::Patch;
use sitemend_core::redact::MASK;

use super::Answer;
use super::provider::{Reply, Stop};

/// How many opening braces are tried, so that a reply made of them costs no more than a sound one.
const MOST_STARTS: usize = 200;

pub fn read(reply: &Reply) -> Answer {
    let problem = match &reply.stop {
        Stop::Finished => match patch_in(&reply.text) {
            Ok(patch) if patch.edits.is_empty() => return Answer::CannotFix(why_not(&patch)),
            Ok(patch) => return Answer::Patch(patch),
            Err(problem) => problem,
        },
        Stop::Truncated => "the reply was cut off at the token limit; make the edits fewer and shorter".to_owned(),
        Stop::Refused(reason) => format!("the model refused to answer ({})", shorten(reason, 200)),
        Stop::Resend => "the reply did not follow the schema".to_owned(),
        Stop::Other(reason) => format!("the reply ended early ({})", shorten(reason, 200)),
    };
    Answer::Unusable(problem)
}

fn why_not(patch: &Patch) -> String {
    let said = format!("{} {}", patch.root_cause.trim(), patch.explanation.trim());
    if said.trim().is_empty() { "the model gave no reason".to_owned() } else { said.trim().to_owned() }
}

fn patch_in(text: &str) -> Result<Patch, String> {
    let mut object = last_patch_object(text)?;
    // Extra keys and a confidence of "high" say nothing about the edits, so they do not cost a round.
    object.retain(|key, value| match key.as_str() {
        "root_cause" | "explanation" => value.is_string(),
        "confidence" => value.as_f64().is_some_and(|confidence| (0.0..=1.0).contains(&confidence)),
        key => key == "edits",
    });
    let patch = Patch::from_json("reply", &Value::Object(object).to_string())
        .map_err(|error| format!("the reply is not a valid patch: {}", error.message))?;
    if patch.edits.iter().any(|edit| edit.find.contains(MASK) || edit.replace.contains(MASK)) {
        return Err(format!("an edit holds {MASK}, which stands for a secret; edit only the text around it"));
    }
    Ok(patch)
}

/// The last one, because models that think aloud put their drafts first.
fn last_patch_object(text: &str) -> Result<Map<String, Value>, String> {
    let text = text.trim_start().strip_prefix("<think>").and_then(|t| t.split_once("</think>")).map_or(text, |t| t.1);
    let starts = text.match_indices('{').map(|(at, _)| at).filter(|at| text[at + 1..].trim_start().starts_with('"'));
    let (mut found, mut problem, mut read_to) = (None, None, 0);
    for start in starts.take(MOST_STARTS) {
        if start < read_to {
            continue;
        }
        let mut values = serde_json::Deserializer::from_str(&text[start..]).into_iter::<Map<String, Value>>();
        match values.next() {
            Some(Ok(object)) if object.contains_key("edits") => {
                read_to = start + values.byte_offset();
                found = Some(object);
            }
            Some(Err(error)) => problem = problem.or(Some(format!("the reply is not valid JSON: {error}"))),
            _ => {}
        }
    }
    found.ok_or_else(|| problem.unwrap_or_else(|| "the reply holds no JSON object with \"edits\"".to_owned()))
}
