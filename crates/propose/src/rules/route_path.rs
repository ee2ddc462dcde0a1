//! The address is right and the route is misspelt.

use super::case::Case;
use super::change::Fix;
use super::{destination, retarget};
use sitemend_source::routes::Route;
use sitemend_source::words::likeness;

pub fn fixes(case: &Case) -> Vec<Fix> {
    let expected = case.expected_paths(0);
    let dead = case.dead_requests().into_iter().filter(|sent| !sent.exchange.is_asset()).map(|sent| {
        let is_opened = case.did(sent.step, &["open", "send"])
            && sent.exchange.destination != "empty"
            && case.redirected_from(sent).is_none();
        (
            sent.exchange.path_only(),
            Some(sent.exchange.method.as_str()),
            is_opened || expected.contains(&sent.exchange.path_only()),
        )
    });
    let wanted = dead.chain(case.expected_paths(case.last_step()).into_iter().map(|path| (path, None, true)));
    let mut fixes = Vec::new();
    for (path, method, is_demanded) in wanted {
        let is_answered = |place: &&super::places::Place| {
            !place.path.contains('*') && method.is_none_or(|method| place.accepts(method))
        };
        if case.places.at(path).iter().any(is_answered) {
            continue;
        }
        for place in case.places.all.iter().filter(|place| method.is_none_or(|method| place.accepts(method))) {
            let Some(route) = place.route else { continue };
            let Some((own, spelling)) = destination::fitted(&place.path, path, &case.places.prefix) else { continue };
            let by_name = |path: &str| route.name.as_ref().map_or(0.0, |name| likeness(name, path));
            let is_misnamed = by_name(path) > by_name(&own).max(0.8) && has_a_slip(case, &own, path);
            if own == path || (spelling < 0.6 && !is_misnamed) || !(is_demanded || is_misnamed) {
                continue;
            }
            let Some(literal) = respelt(case, route, &own, path).filter(|_| !is_linked(case, route, &own)) else {
                continue;
            };
            fixes.push(Fix::new(
                if is_demanded { 0.6 + 0.39 * spelling } else { 0.97 },
                format!("The route for {path} is declared as {own}."),
                format!("Declare it as {path}."),
                vec![case.site.files[route.file].replace(route.literal.clone(), literal)],
            ));
        }
    }
    fixes
}

/// Moving a route breaks every bookmark. So unless the journey demands it, the route must hold a plain slip of the pen: a
/// word that is nearly the wanted one, and that the source has nowhere else.
fn has_a_slip(case: &Case, own: &str, wanted: &str) -> bool {
    let Some((word, _)) = own.split('/').zip(wanted.split('/')).find(|(a, b)| a != b) else { return false };
    let is_part = |c: char| c.is_alphanumeric();
    let mentions = case.site.code().flat_map(|file| {
        file.text.match_indices(word).filter(|(at, _)| !file.text[at + word.len()..].starts_with(is_part))
    });
    strsim::osa_distance(own, wanted) <= 2 && !word.is_empty() && mentions.take(2).count() == 1
}

/// A route whose address is spelt out anywhere else is in use, and moving it would break that.
fn is_linked(case: &Case, route: &Route, own: &str) -> bool {
    case.site.code().filter(|file| file.text.contains(own)).any(|file| {
        let is_other = |range: &std::ops::Range<usize>| file.index != route.file || range.start != route.literal.start;
        retarget::mentions(file.text, own).into_iter().filter(is_other).any(|range| &file.text[range] == own)
    })
}

/// The declaration with the parts in which `own` and `wanted` differ exchanged.
fn respelt(case: &Case, route: &Route, own: &str, wanted: &str) -> Option<String> {
    let literal = &case.site.files[route.file].text[route.literal.clone()];
    let (own, wanted): (Vec<&str>, Vec<&str>) = (own.split('/').collect(), wanted.split('/').collect());
    let head = own.iter().zip(&wanted).take_while(|(a, b)| a == b).count().min(own.len().min(wanted.len()) - 1);
    let tail = own[head + 1..].iter().rev().zip(wanted[head + 1..].iter().rev()).take_while(|(a, b)| a == b).count();
    let (old, new) = (own[head..own.len() - tail].join("/"), wanted[head..wanted.len() - tail].join("/"));
    let at = literal.rfind(&old).filter(|_| !old.is_empty())?;
    Some(format!("{}{new}{}", &literal[..at], &literal[at + old.len()..]))
}
