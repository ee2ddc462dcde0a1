//! Chrome Recorder and Selenium IDE recordings into journeys.

mod draft;
pub(crate) mod emit;
mod passwords;
mod recorder;
mod recorder_locator;
mod selenium;
mod selenium_command;
mod selenium_keys;
mod selenium_locator;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::input::{InputError, Location, shorten, without_bom};
use draft::Draft;
use passwords::Passwords;

pub const MAX_RECORDING_BYTES: usize = 16 << 20;
const MAX_NAME_CHARS: usize = 200;
/// Four bytes each still fit any file system's limit on a name.
const MAX_SLUG_CHARS: usize = 50;

#[derive(Debug, Clone, Default, PartialEq, Serialize, JsonSchema)]
pub struct Imported {
    pub journeys: Vec<ImportedJourney>,
    pub skipped: Vec<SkippedStep>,
    /// The names of the secrets that stand for the recorded passwords, in the order that those were first typed.
    pub secrets: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct ImportedJourney {
    pub name: String,
    /// With no folder, and unlike any other in this import.
    pub file_name: String,
    pub yaml: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct SkippedStep {
    pub journey: String,
    /// Its number in the recording, from 1, and what it does: `4 (executeScript return 1)`.
    pub step: String,
    pub reason: String,
    /// False if the journey does and checks the same without it, as with a pause.
    pub matters: bool,
}

/// The kind of recording is told by its content; `file` is shown in errors and names a nameless recording.
pub fn import(file: &str, text: &str) -> Result<Imported, InputError> {
    if text.len() > MAX_RECORDING_BYTES {
        return Err(InputError::new(format!("{file} is larger than {} MB", MAX_RECORDING_BYTES >> 20)));
    }
    let text = without_bom(text);
    let recording: Value = serde_json::from_str(text).map_err(|error| not_json(file, text, &error))?;
    let drafts = match (recording["steps"].as_array(), recording["tests"].as_array()) {
        (Some(steps), _) => vec![recorder::convert(string(&recording, "title"), steps)],
        (None, Some(tests)) => selenium::convert(&recording, tests).map_err(|cause| too_long(file, &cause))?,
        (None, None) => {
            return Err(InputError::new(format!("{file} is not a recording"))
                .help("Chrome Recorder's JSON has a list of `steps`, and Selenium IDE's .side a list of `tests`"));
        }
    };
    let drafts: Vec<Draft> = drafts.into_iter().filter(|draft| !draft.lines.is_empty()).collect();
    if drafts.is_empty() {
        return Err(InputError::new(format!("{file} holds no steps")));
    }
    let file_name = file.rsplit(['/', '\\']).next().unwrap_or_default();
    let default_name = file_name.split('.').find(|stem| !stem.trim().is_empty()).unwrap_or("recording");
    let passwords = Passwords::of(&drafts);
    let mut imported = Imported { secrets: passwords.names().collect(), ..Imported::default() };
    let (mut names, mut stems) = (HashSet::new(), HashSet::new());
    for (index, mut draft) in drafts.into_iter().enumerate() {
        draft.check_length().map_err(|cause| too_long(file, &cause))?;
        passwords.replace_in(&mut draft);
        let title = Some(emit::one_line(&draft.title)).filter(|title| !title.is_empty());
        let name = unused(&mut names, shorten(title.as_deref().unwrap_or(default_name), MAX_NAME_CHARS), ' ', index);
        let stem = Some(slug(&name)).filter(|stem| !stem.is_empty()).unwrap_or_else(|| "journey".to_owned());
        let file_name = unused(&mut stems, stem, '-', index) + ".yaml";
        imported.skipped.extend(draft.skipped(&name));
        imported.journeys.push(ImportedJourney { yaml: emit::journey(&name, &draft), name, file_name });
    }
    Ok(imported)
}

fn too_long(file: &str, cause: &str) -> InputError {
    InputError::new(format!("{file} is too long: {cause}"))
}

fn not_json(file: &str, text: &str, error: &serde_json::Error) -> InputError {
    let line_start: usize = text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
    let at = line_start + error.column().saturating_sub(1);
    let message = error.to_string();
    let cause = message.split(" at line ").next().unwrap_or_default();
    InputError::new(format!("not valid JSON: {cause}"))
        .at(Location::of_bytes(file, text, at..at))
        .help("export from Chrome Recorder as JSON, or save the Selenium IDE project as a .side file")
}

/// `wanted`, or that with the journey's number after it.
fn unused(taken: &mut HashSet<String>, mut wanted: String, separator: char, index: usize) -> String {
    while !taken.insert(wanted.clone()) {
        wanted = format!("{wanted}{separator}{}", index + 1);
    }
    wanted
}

fn slug(name: &str) -> String {
    let name: String = name.to_lowercase().chars().take(MAX_SLUG_CHARS).collect();
    let is_letter = |c: char| c.is_alphanumeric() || ('\u{300}'..='\u{36f}').contains(&c);
    name.split(|c| !is_letter(c)).filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-")
}

/// Recorders leave out what is empty.
fn string<'a>(object: &'a Value, key: &str) -> &'a str {
    object[key].as_str().unwrap_or_default()
}

/// A value or a size, which a file edited by hand may hold with or without quotes.
fn scalar(object: &Value, key: &str) -> Option<String> {
    match &object[key] {
        Value::String(text) => Some(text.clone()),
        value @ (Value::Number(_) | Value::Bool(_)) => Some(value.to_string()),
        _ => None,
    }
}

fn list<'a>(object: &'a Value, key: &str) -> &'a [Value] {
    object[key].as_array().map(Vec::as_slice).unwrap_or_default()
}
