//! Values that look like the journey's own, but that no patch can have known.

use fastrand::Rng;
use sitemend_core::digest::digest;
use sitemend_core::gate::GatedPatch;
use sitemend_core::journey::{Action, By, ElementState, Expectation, Journey, Locator, Text};
use sitemend_judge::journey_pair::{Entry, JourneyPair, page_before};
use sitemend_sandbox::Snapshot;
use sitemend_web::outline::Outline;
use sitemend_web::words::{pattern, whole_matches};

/// The source of an attempt's made-up values. The same site and patch give the same, and no patch can know its own.
#[derive(Clone, Copy)]
pub(super) struct Seed(pub u64);

/// Free text can take another value. A password, a number, a date or a choice may have only one that is right.
pub(crate) fn is_free_text(entry: &Entry) -> bool {
    let is_text = matches!(entry.kind().as_str(), "input" | "text" | "email" | "textarea" | "search" | "url");
    is_text && entry.value.chars().filter(|c| c.is_alphabetic()).count() >= 2
}

/// Free text that is no address, and so may hold any words.
pub(super) fn is_prose(entry: &Entry) -> bool {
    is_free_text(entry) && !entry.value.contains(['@', '/']) && entry.attribute("pattern").is_none()
}

/// Words to lengthen a text by, within `room` letters. A field of one line gets only a few.
pub(super) fn filler(entry: &Entry, room: usize) -> String {
    " and on".repeat(if entry.kind() == "textarea" { room } else { room.min(30) } / 7)
}

/// The next whole number or day, within the field's bounds.
pub(super) fn neighbour(entry: &Entry) -> Option<String> {
    let (start, last) = match entry.kind().as_str() {
        "number" if entry.attribute("step").is_none() => ("", entry.value),
        "date" => entry.value.split_at_checked(8)?,
        _ => return None,
    };
    let number: u32 = last.parse().ok()?;
    let is_at_top = entry.attribute("max") == Some(entry.value) || (!start.is_empty() && number >= 28);
    let other = if is_at_top { number.checked_sub(1)? } else { number.checked_add(1)? };
    Some(format!("{start}{other:0width$}", width = if start.is_empty() { 1 } else { 2 }))
}

/// Two of the options or radio buttons that the journey did not choose.
pub(super) fn other_choices(pair: &JourneyPair, entry: &Entry) -> Vec<String> {
    let Some(page) = page_before(pair.after, entry.step).filter(|_| entry.is_choice()) else { return Vec::new() };
    let outline = Outline::of(&page.source);
    let key = if entry.attribute("name").is_some() { "name" } else { "id" };
    let own = outline.fields().filter(|field| field.attribute(key) == entry.attribute(key));
    let choices = own.flat_map(|field| field.options.iter().chain((field.kind == "radio").then_some(&field.value)));
    choices.filter(|other| *other != entry.value && !other.is_empty()).take(2).cloned().collect()
}

impl Seed {
    pub fn of(baseline: &Snapshot, patch: &GatedPatch) -> Self {
        Self(0).and(&format!("{}{}", baseline.digest(), patch.diff()))
    }

    pub fn with(self, nonce: u64) -> Self {
        self.and(&nonce.to_string())
    }

    /// It fits a JSON number in any language.
    fn and(self, text: &str) -> Self {
        Self(u64::from_str_radix(&digest(format!("{} {text}", self.0))[..13], 16).expect("a digest is hexadecimal"))
    }

    /// Other letters in the same pattern, and longer where the field has room, so that the page's own validation still
    /// passes. Placeholders, a URL's scheme and a domain's ending stay.
    pub fn vary(self, written: &str, extra_letters: usize) -> String {
        let (kept, mut random) =
            (pattern!(r"\$\{[^}]*\}|^https?://|\.[a-z]{2,6}$"), Rng::with_seed(self.and(written).0));
        let (mut varied, mut position, mut extra) = (String::new(), 0, extra_letters);
        for keep in
            kept.find_iter(written).map(|found| found.range()).chain(std::iter::once(written.len()..written.len()))
        {
            for c in written[position..keep.start].chars() {
                let letters = if c.is_alphabetic() { 1 + std::mem::take(&mut extra) } else { 0 };
                varied.extend(
                    (0..letters)
                        .map(|nth| if c.is_uppercase() && nth == 0 { random.uppercase() } else { random.lowercase() }),
                );
                varied.extend((letters == 0).then_some(c));
            }
            varied.push_str(&written[keep.clone()]);
            position = keep.end;
        }
        varied
    }
}

pub(super) fn room_to_grow(entry: &Entry, wanted: usize) -> usize {
    let longest = entry.attribute("maxlength").and_then(|length| length.parse().ok()).unwrap_or(usize::MAX);
    if entry.attribute("pattern").is_some() {
        0
    } else {
        wanted.min(longest.saturating_sub(entry.value.chars().count()))
    }
}

/// The journey with fresh values in its mended part, and those that they replace. `None` if it has none to vary.
pub(super) fn with_fresh_values(pair: &JourneyPair, seed: Seed) -> Option<(Journey, Vec<String>)> {
    let entries = pair.entries(pair.after);
    let sent_by = |entry: &Entry| pair.triggers().find(|&step| step > entry.step);
    let mut swaps: Vec<(String, String)> = Vec::new();
    for entry in entries
        .iter()
        .filter(|entry| is_free_text(entry) && sent_by(entry).is_some_and(|step| pair.owes_to_patch(step)))
    {
        let Action::Fill { value, fixed: false, .. } = &pair.journey.steps[entry.step].action else { continue };
        let is_a_login = !value.has_unique()
            && entries.iter().any(|other| other.kind() == "password" && sent_by(other) == sent_by(entry));
        let written = value.to_string();
        if !is_a_login && value.secret_names().next().is_none() && swaps.iter().all(|(old, _)| *old != written) {
            swaps.push((written.clone(), seed.vary(&written, room_to_grow(entry, 2))));
        }
    }
    swaps.retain(|(old, new)| old != new);
    swaps.sort_by_key(|(old, _)| std::cmp::Reverse(old.len()));
    let mut journey = pair.journey.clone();
    for text in journey.steps.iter_mut().flat_map(|step| echoes(&mut step.action)) {
        let written = text.to_string();
        let swapped = match swaps.iter().find(|(old, _)| *old == written) {
            Some((_, new)) => new.clone(),
            None => swaps.iter().fold(written, |written, (old, new)| replace_words(&written, old, new)),
        };
        *text = Text::parse(&swapped).ok()?;
    }
    (!swaps.is_empty()).then(|| (journey, swaps.into_iter().map(|(old, _)| old).collect()))
}

/// "Ada" in "Thanks, Ada", but not in "Adapter".
fn replace_words(text: &str, old: &str, new: &str) -> String {
    match whole_matches(text, old).next() {
        Some(at) => format!("{}{new}{}", &text[..at], &text[at + old.len()..]),
        None => text.to_owned(),
    }
}

/// The texts of a step in which a typed value can stand or come back.
pub(crate) fn echoes(action: &mut Action) -> Vec<&mut Text> {
    match action {
        Action::Fill { value, fixed: false, .. } => vec![value],
        Action::Click(target) | Action::DoubleClick(target) | Action::Hover(target) => shown(target),
        Action::Expect(
            Expectation::Text(text)
            | Expectation::NoText(text)
            | Expectation::Title(text)
            | Expectation::WholeTitle(text),
        ) => vec![text],
        Action::Expect(Expectation::Request(pattern)) => pattern.fields.iter_mut().map(|(_, value)| value).collect(),
        Action::Expect(Expectation::Element {
            state: ElementState::Value(value) | ElementState::WholeText(value, _),
            ..
        }) => vec![value],
        Action::Expect(Expectation::Element { target, .. }) => shown(target),
        _ => Vec::new(),
    }
}

fn shown(locator: &mut Locator) -> Vec<&mut Text> {
    match &mut locator.by {
        By::Name(text) | By::Text(text) | By::Role { name: Some(text), .. } => vec![text],
        _ => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_varied_address_is_still_an_address() {
        let varied = Seed(1).vary("Ada-${unique}@example.com", 2);
        assert!(pattern!(r"^[A-Z][a-z]{4}-\$\{unique\}@[a-z]{7}\.com$").is_match(&varied), "{varied}");
        assert!(!varied.contains("example"));
    }

    #[test]
    fn only_whole_words_are_swapped() {
        assert_eq!(replace_words("Adapter for Ada!", "Ada", "Xyz"), "Adapter for Xyz!");
    }
}
