//! Finds the patch, or the mission, in what a model wrote.

use serde_json::{Map, Value};
use sitemend_core::hypothesis::Hypothesis;
use sitemend_core::input::shorten;
use sitemend_core::manifest::inside_path;
use sitemend_core::mission::Mission;
use sitemend_core::patch::Patch;
use sitemend_core::redact::Redactor;

use super::Diagnosis;
use super::provider::Stop;
use crate::Brief;
use crate::prompt::unmask;
use sitemend_source::pattern;

/// How many opening braces are tried, so that a reply made of them costs no more than a sound one.
const MOST_STARTS: usize = 200;
const MOST_HYPOTHESES: usize = 5;
const MOST_PLAN_STEPS: usize = 10;
const SENTENCE_CHARS: usize = 400;
const MOST_JOURNEY_BYTES: usize = 32 * 1024;

/// Why a reply that stopped so is not worth reading.
pub fn cut_short(stop: &Stop) -> Option<String> {
    Some(match stop {
        Stop::Finished => return None,
        Stop::Truncated => "the reply was cut off at the token limit; make it shorter".to_owned(),
        Stop::Refused(reason) => format!("the model refused to answer ({})", shorten(reason, 200)),
        Stop::Resend => "the reply did not follow the schema".to_owned(),
        Stop::Other(reason) => format!("the reply ended early ({})", shorten(reason, 200)),
    })
}

pub fn diagnosis(text: &str, brief: &Brief, redactor: &Redactor) -> Result<Diagnosis, String> {
    let object = last_object_with("edits", text)?;
    let list = |key: &str| object.get(key).and_then(Value::as_array).into_iter().flatten();
    let plan = list("plan").chain(object.get("plan")).map(sentence).filter(|step| !step.is_empty());
    let mut hypotheses: Vec<Hypothesis> =
        list("hypotheses").filter_map(|said| hypothesis(said, brief)).take(MOST_HYPOTHESES).collect();
    // A model gives an order and no odds, so each counts half as much as the one before.
    let total = 1.0 - 0.5f64.powi(hypotheses.len() as i32);
    for (guess, rank) in hypotheses.iter_mut().zip(1..) {
        guess.score = (0.5f64.powi(rank) / total * 100.0).round() / 100.0;
    }
    Ok(Diagnosis { hypotheses, plan: plan.take(MOST_PLAN_STEPS).collect(), patch: patch_in(object, brief, redactor)? })
}

fn hypothesis(said: &Value, brief: &Brief) -> Option<Hypothesis> {
    let file = inside_path(said["file"].as_str()?)?;
    let lines = brief.sources.iter().find(|source| source.path == file)?.text.lines().count().max(1);
    let line = said["line"].as_u64().map_or(1, |line| (line as usize).clamp(1, lines));
    Some(Hypothesis { file, line, score: 0.0, why: sentence(&said["cause"]), by: "model".to_owned() })
}

/// A model that ignores the schema may give the journey alone.
pub fn mission(text: &str) -> Result<Mission, String> {
    let mission = match last_object_with("journey", text) {
        Ok(object) => {
            let object = Value::Object(object);
            // JSON is YAML too.
            let yaml = |key: &str| match &object[key] {
                Value::String(text) => unfenced(text).to_owned(),
                Value::Null => String::new(),
                structured => structured.to_string(),
            };
            Mission {
                summary: sentence(&object["summary"]),
                expected: sentence(&object["expected"]),
                observed: sentence(&object["observed"]),
                journey: yaml("journey"),
                failing_step: yaml("failing_step"),
                symptom: yaml("symptom"),
            }
        }
        Err(_) if pattern!(r"(?m)^steps:").is_match(text) => {
            Mission { journey: unfenced(text).to_owned(), ..Mission::default() }
        }
        Err(problem) => return Err(problem),
    };
    if [&mission.journey, &mission.failing_step, &mission.symptom].iter().any(|yaml| yaml.len() > MOST_JOURNEY_BYTES) {
        return Err(format!("the journey is longer than {} KB", MOST_JOURNEY_BYTES / 1024));
    }
    Ok(mission)
}

fn unfenced(text: &str) -> &str {
    let fenced = pattern!(r"(?s)```\w*\r?\n(.*?)```").captures(text).and_then(|found| found.get(1));
    fenced.map_or(text, |inside| inside.as_str()).trim()
}

fn sentence(value: &Value) -> String {
    shorten(value.as_str().unwrap_or_default().trim(), SENTENCE_CHARS)
}

fn patch_in(mut object: Map<String, Value>, brief: &Brief, redactor: &Redactor) -> Result<Patch, String> {
    // Extra keys and a confidence of "high" say nothing about the edits, so they do not cost a round.
    object.retain(|key, value| match key.as_str() {
        "root_cause" | "explanation" => value.is_string(),
        "confidence" => value.as_f64().is_some_and(|confidence| (0.0..=1.0).contains(&confidence)),
        key => key == "edits",
    });
    let patch = Patch::from_json("reply", &Value::Object(object).to_string())
        .map_err(|error| format!("the reply is not a valid patch: {}", error.message))?;
    let edits = patch.edits.into_iter().map(|edit| unmask(edit, brief.sources, redactor));
    Ok(Patch { edits: edits.collect::<Result<Vec<_>, _>>()?.concat(), ..patch })
}

/// The last one, because models that think aloud put their drafts first.
fn last_object_with(key: &str, text: &str) -> Result<Map<String, Value>, String> {
    let text = text.trim_start().strip_prefix("<think>").and_then(|t| t.split_once("</think>")).map_or(text, |t| t.1);
    let starts = text.match_indices('{').map(|(at, _)| at).filter(|at| text[at + 1..].trim_start().starts_with('"'));
    let (mut found, mut problem, mut read_to) = (None, None, 0);
    for start in starts.take(MOST_STARTS) {
        if start < read_to {
            continue;
        }
        let mut values = serde_json::Deserializer::from_str(&text[start..]).into_iter::<Map<String, Value>>();
        match values.next() {
            Some(Ok(object)) if object.contains_key(key) => {
                read_to = start + values.byte_offset();
                found = Some(object);
            }
            Some(Err(error)) => problem = problem.or(Some(format!("the reply is not valid JSON: {error}"))),
            _ => {}
        }
    }
    found.ok_or_else(|| problem.unwrap_or_else(|| format!("the reply holds no JSON object with \"{key}\"")))
}
