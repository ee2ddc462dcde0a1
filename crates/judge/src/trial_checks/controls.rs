//! A mended request sends boxes as they are ticked, and drops no field that its page still asks for. It holds no value
//! of the journey's in place of one that the page worked out.

use sitemend_core::evidence::Element;
use sitemend_web::words::pattern;

use crate::Trials;
use crate::journey_pair::{JourneyPair, SentRequest, page_before};
use crate::rules::REQUEST_SENT;
use crate::value::is_in_smaller_unit;

pub(super) fn examine(trials: &Trials, pair: &JourneyPair) {
    for sent in pair.owed_submissions().filter(|_| trials.edit.changes_what_is_sent()) {
        let controls = page_before(pair.after, sent.step).map_or(&[][..], |page| &page.controls);
        let problem = misreported_boxes(pair, sent)
            .or_else(|| left_out(trials, pair, controls, sent))
            .or_else(|| hard_coded(trials, pair, sent));
        if let Some(problem) = problem {
            trials.findings.doubt(REQUEST_SENT, format!("{} {problem}.", pair.place(sent.step)));
        }
    }
}

pub fn misreported_boxes(pair: &JourneyPair, sent: SentRequest) -> Option<String> {
    let controls = &page_before(pair.after, sent.step)?.controls;
    controls.iter().find_map(|control| misreported_box(control, controls, sent))
}

fn name_of(control: &Element) -> Option<&String> {
    control.attributes.get("name").or(control.attributes.get("id"))
}

fn misreported_box(control: &Element, all: &[Element], sent: SentRequest) -> Option<String> {
    let name = name_of(control).filter(|_| control.attributes.get("type").is_some_and(|kind| kind == "checkbox"))?;
    let is_alike = |other: &str| other.contains(name.as_str()) || name.contains(other);
    let is_alone = all.iter().filter_map(name_of).filter(|other| is_alike(other)).count() == 1;
    let (_, value) = sent
        .exchange
        .fields
        .iter()
        .rfind(|(field, _)| field == name || field.starts_with(&format!("{name}_")))
        .filter(|_| is_alone)?;
    let says_ticked = match value.as_str() {
        "true" | "on" => true,
        "false" => false,
        _ => return None,
    };
    let state = if control.is_checked { "ticked" } else { "not ticked" };
    (says_ticked != control.is_checked).then(|| format!("sends `{name}` as {value}, although its box is {state}"))
}

/// The baseline sent a control's value, and nothing takes its place.
fn left_out(trials: &Trials, pair: &JourneyPair, controls: &[Element], sent: SentRequest) -> Option<String> {
    let (old, new) = (&pair.counterpart(sent)?.exchange.fields, &sent.exchange.fields);
    let is_shown =
        |name: &String| controls.iter().any(|control| control.tag != "button" && name_of(control) == Some(name));
    let is_gone = |name: &&String| new.iter().all(|(own, _)| own != *name);
    let gained = new.iter().filter(|(name, _)| old.iter().all(|(own, _)| own != name));
    let lost: Vec<&(String, String)> = old.iter().filter(|(name, _)| is_gone(&name) && is_shown(name)).collect();
    let (name, value) = lost
        .iter()
        .find(|(_, value)| gained.clone().all(|(_, other)| other != value && !is_in_smaller_unit(value, other)))?;
    // A script may rightly leave out what is empty, and then names it.
    (!value.is_empty()
        || !(trials.edit.added.contains(name.as_str()) || trials.edit.gains(pattern!(r"\b(filter|delete|if)\b"))))
    .then_some(())?;
    Some(format!("no longer sends `{name}`, which its page still asks for"))
}

/// The page worked a value out, and the patch writes the journey's own in its place.
fn hard_coded(trials: &Trials, pair: &JourneyPair, sent: SentRequest) -> Option<String> {
    let old = &pair.counterpart(sent).filter(|_| trials.edit.changes_page)?.exchange.fields;
    let is_written =
        |lines: &str, value: &str| ['"', '\''].iter().any(|quote| lines.contains(&format!("{quote}{value}{quote}")));
    let (name, value) = sent.exchange.fields.iter().find(|field @ (name, value)| {
        let is_given = |line: &str| {
            line.find(name.as_str()).is_some_and(|at| {
                let rest = line[at + name.len()..].trim_start_matches(['"', '\'', ' ']);
                rest.strip_prefix(':')
                    .is_some_and(|rest| rest.trim_start().trim_start_matches(['"', '\'']).starts_with(value.as_str()))
            })
        };
        value.len() > 2
            && old.contains(field)
            && trials.edit.added.lines().any(is_given)
            && !is_written(&trials.edit.removed, value)
    })?;
    Some(format!("now always sends \"{value}\" as `{name}`, where the page worked that value out"))
}
