//! Submissions that are unlike the journey's but just as honest. Whatever the baseline's handler takes and keeps, a
//! patched one must too.

use super::gist::Gist;
use super::handler::Handler;
use super::outline::Outline;
use super::reenact::Script;
use super::reference::Reference;
use super::request::Request;
use super::storage::Deposit;
use crate::challenge::Case;
use crate::challenge::rules::FRESH_VALUES;
use crate::challenge::story::page_before;
use crate::challenge::vary::{is_free_text, room_to_grow, vary};
use crate::challenge::words::path_of;

const MOST_VARIANTS: usize = 12;
const LONG_TEXT: usize = 600;
const LAST_WORD: &str = "lastword";

struct Variant {
    what: String,
    request: Request,
    /// The field that was lengthened, and the word that it now ends with.
    marker: Option<(String, String)>,
}

/// Returns what both sides accepted, to be looked for in their storage.
pub(super) async fn compare(
    case: &Case<'_>,
    new: &mut Handler<'_>,
    success: &Gist,
    reference: &mut Reference<'_>,
    fresh: &(dyn Fn() -> Request + Sync),
) -> Deposit {
    let script = new.script;
    let name = format!("{} {}", script.request.method, path_of(&script.request.path));
    let mut markers = Vec::new();
    for Variant { what, request, marker } in variants(script, fresh).into_iter().take(MOST_VARIANTS) {
        match (reference.takes(&request).await, new.answer(&request).await == *success) {
            (true, true) => markers.extend(marker),
            (true, false) => case
                .findings
                .doubt(FRESH_VALUES, format!("{name} fails with {what}, which the baseline's handler takes.")),
            (false, _) => {}
        }
    }
    Deposit { name, markers, has_reference: true, ..Deposit::default() }
}

fn variants(script: &Script, fresh: &dyn Fn() -> Request) -> Vec<Variant> {
    let outline =
        page_before(script.story.after, script.step).map(|page| Outline::of(&page.source)).unwrap_or_default();
    let mut variants = Vec::new();
    for (index, (name, value)) in script.request.fields.iter().enumerate() {
        let Some(entry) = script.entry(name, value).filter(|_| !script.request.is_file(name)) else { continue };
        let mut add = |what: &str, change: &dyn Fn(&str) -> String, marker: Option<&str>| {
            let mut request = fresh();
            request.fields[index].1 = change(&request.fields[index].1);
            let marker = marker.map(|word| (name.clone(), word.to_owned()));
            variants.push(Variant { what: format!("{what} as `{name}`"), request, marker });
        };
        let room = room_to_grow(entry, LONG_TEXT).saturating_sub(2 * LAST_WORD.len() + 1);
        if is_free_text(entry) && !value.contains(['@', '/']) && room > 0 {
            add("an apostrophe and an accent", &|text| format!("{text} O'Né"), None);
            let (filler, last) = (
                " and on".repeat(room.min(if entry.kind() == "textarea" { room } else { 30 }) / 7),
                vary(LAST_WORD, 0),
            );
            add("a longer text", &|text| format!("{text}{filler} {last}"), Some(&last));
        }
        let own = outline.fields().filter(|field| field.attribute("name") == entry.attribute("name"));
        let choices = own.flat_map(|field| field.options.iter().chain((field.kind == "radio").then_some(&field.value)));
        for other in choices.filter(|other| *other != value && !other.is_empty()).take(2) {
            add(&format!("\"{other}\""), &|_| other.clone(), None);
        }
    }
    variants
}
