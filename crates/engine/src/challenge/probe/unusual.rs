//! Submissions that are unlike the journey's but just as honest. Whatever the baseline's handler takes and keeps, a
//! patched one must too.

use super::duel::Duel;
use super::reenact::Script;
use super::request::Request;
use super::storage::Deposit;
use super::tamper::with_markers;
use crate::challenge::rules::FRESH_VALUES;
use crate::challenge::vary::{filler, is_prose, neighbour, other_choices, room_to_grow, vary};

const MOST_VARIANTS: usize = 14;
const LONG_TEXT: usize = 600;
const LAST_WORD: &str = "lastword";

struct Variant {
    what: String,
    request: Request,
    markers: Vec<(String, String)>,
}

/// Returns what both sides accepted, to be looked for in their storage.
pub(super) async fn compare(duel: &mut Duel<'_>) -> Vec<Deposit> {
    let (case, script) = (duel.case, duel.script);
    let mut deposits = Vec::new();
    for Variant { what, request, markers } in variants(script).into_iter().take(MOST_VARIANTS) {
        match (duel.reference.takes(&request).await, duel.candidate_takes(&request).await) {
            (true, true) => deposits.push(Deposit::of(script, &request, markers, &duel.reference)),
            (true, false) => case.findings.doubt(
                FRESH_VALUES,
                format!("{} fails with {what}, which the baseline's handler takes.", script.name()),
            ),
            (false, _) => {}
        }
    }
    deposits
}

fn variants(script: &Script) -> Vec<Variant> {
    let mut variants = Vec::new();
    for (index, (name, value)) in script.request.fields.iter().enumerate() {
        let Some(entry) = script.entry(name, value) else { continue };
        // `word` is one that the change puts into the field, and that must be kept with it.
        let mut add = |what: &str, word: Option<&str>, change: &dyn Fn(&mut Request) -> bool| {
            let (mut request, mut markers) = with_markers(script);
            markers.extend(word.map(|word| (name.clone(), word.to_owned())));
            if change(&mut request) {
                variants.push(Variant { what: format!("{what} as `{name}`"), request, markers });
            }
        };
        let set = |request: &mut Request, value: String| {
            std::mem::replace(&mut request.fields[index].1, value.clone()) != value
        };
        let lengthen = |request: &mut Request, more: String| set(request, format!("{}{more}", request.fields[index].1));
        let last = vary(LAST_WORD, 0);
        let room = room_to_grow(entry, LONG_TEXT).saturating_sub(3 * LAST_WORD.len());
        if script.request.is_file(name) {
            add("another file", Some(&last), &|request| request.append_to_file(name, &last));
        } else if is_prose(entry) && room > 0 {
            let word = format!("N{}é", vary(LAST_WORD, 0));
            add("an apostrophe and an accent", Some(&word), &|request| lengthen(request, format!(" O'{word}")));
            add("a longer text", Some(&last), &|request| lengthen(request, format!("{} {last}", filler(entry, room))));
        } else if value.contains('@') && entry.attribute("pattern").is_none() {
            add("an address with a `+`", None, &|request| {
                set(request, request.fields[index].1.replacen('@', "+tag@mail.", 1))
            });
        }
        for other in other_choices(script.story, entry).into_iter().chain(neighbour(entry)) {
            add(&format!("\"{other}\""), None, &|request| set(request, other.clone()));
        }
    }
    variants
}
