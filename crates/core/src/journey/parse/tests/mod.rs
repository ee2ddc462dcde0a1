mod files;
mod mistakes;
mod published;
mod spellings;

use crate::input::InputError;
use crate::journey::{Journey, parse_suite};

/// The first `listed` of `files` are the suite; the others can only be included or uploaded.
fn suite(files: &[(&str, &str)], listed: usize) -> Result<Vec<Journey>, InputError> {
    let names: Vec<String> = files[..listed].iter().map(|(name, _)| (*name).to_owned()).collect();
    parse_suite(&names, &mut |path| {
        let file = files.iter().find(|(name, _)| *name == path);
        file.map(|(_, text)| text.as_bytes().to_vec()).ok_or_else(|| "no such file".to_owned())
    })
}

fn parse(text: &str) -> Result<Vec<Journey>, InputError> {
    suite(&[("a.yaml", text), ("note.txt", "hello"), ("files/note.txt", "hello"), ("login.yaml", "- open: /in")], 1)
}

/// The step is on line 3.
fn journey_of(step: &str) -> String {
    format!("name: one\nsteps:\n  - {step}\n")
}

fn described(journey: &Journey) -> String {
    journey.steps.iter().map(|step| step.action.to_string()).collect::<Vec<_>>().join("; ")
}
