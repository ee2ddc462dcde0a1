//! An address lacks its first slash, so it is read from whichever folder the visitor is in. This needs no routes.

use super::case::{Case, resolve};
use super::change::Fix;
use super::references::{References, Scope};
use crate::source::Language;

pub fn fixes(case: &Case) -> Vec<Fix> {
    let Some(sent) = case.requests().rfind(|sent| sent.exchange.destination == "document") else { return Vec::new() };
    let written = match (case.redirected_from(sent), case.trigger().filter(|act| act.step == sent.step)) {
        (Some(from), _) => from.location.as_deref(),
        (None, Some(act)) => act.attribute("href").or(act.form_attribute("action")),
        (None, None) => None,
    };
    let is_relative = |written: &&str| written.starts_with(char::is_alphanumeric) && !written.contains(':');
    let Some(written) = written.filter(is_relative) else { return Vec::new() };
    let (reached, root) = (sent.exchange.path_only(), format!("{}/", case.places.prefix));
    let Some(meant) = resolve(&root, written).filter(|meant| meant != reached) else { return Vec::new() };
    let mut references = References::default();
    // A plain page's relative links mean the same wherever they are seen.
    for file in
        case.site.code().filter(|file| file.language != Language::Markup || case.places.address_of(file).is_none())
    {
        let is_whole = |at: &usize| {
            let (before, after) = (&file.text[..*at], &file.text[at + written.len()..]);
            let is_an_address = written.contains(['/', '.']) || names_an_address(before);
            before.ends_with(['"', '\'']) && after.starts_with(['"', '\'']) && is_an_address && file.may_refer(*at)
        };
        for at in file.text.match_indices(written).map(|(at, _)| at).filter(is_whole) {
            references.add_unresolved(Scope::around(file, at, written), file.insert(at, &root));
        }
    }
    let origins = match case.trigger().filter(|_| case.redirected_from(sent).is_none()) {
        Some(act) if act.attribute("href").is_some() => case.origins(act),
        Some(act) => case.form_origins(act),
        None => Vec::new(),
    };
    let likelihood = match (sent.exchange.has_failed(), case.places.at(&meant).is_empty()) {
        (true, false) => 0.7,
        (true, true) => 0.55,
        (false, _) => 0.35,
    };
    let cause = format!("The address {written} is relative, so it leads to {reached}.");
    let ways = references.alternatives(&origins, &case.involved(sent.step)).into_iter();
    ways.map(|(share, changes)| Fix::new(share * likelihood, &cause, format!("Write {root}{written}."), changes))
        .collect()
}

fn names_an_address(before: &str) -> bool {
    let lead = &before[before.floor_char_boundary(before.len().saturating_sub(24))..];
    crate::source::pattern!(r#"(?i)(href|action|url|link|redirect\w*|location)["']?\s*[=:(]\s*.$"#).is_match(lead)
}
