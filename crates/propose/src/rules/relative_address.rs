//! An address lacks its first slash, so it is read from whichever folder the visitor is in. This needs no routes.

use super::case::{Case, resolve};
use super::change::Fix;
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
    let mentions = case.site.code().flat_map(|file| {
        let is_whole = move |at: &usize| {
            let (before, after) = (&file.text[..*at], &file.text[at + written.len()..]);
            let is_an_address = written.contains(['/', '.']) || names_an_address(before);
            before.ends_with(['"', '\'']) && after.starts_with(['"', '\'']) && is_an_address
        };
        // A plain page's relative links mean the same wherever they are seen.
        let is_shared = file.language != Language::Markup || case.places.address_of(file).is_none();
        let places = file.text.match_indices(written).map(|(at, _)| at).filter(move |at| is_shared && is_whole(at));
        places.map(|at| file.insert(at, &root))
    });
    let likelihood = match (sent.exchange.has_failed(), case.places.at(&meant).is_empty()) {
        (true, false) => 0.7,
        (true, true) => 0.55,
        (false, _) => 0.35,
    };
    let cause = format!("The address {written} is relative, so it leads to {reached}.");
    vec![Fix::new(likelihood, cause, format!("Write {root}{written}."), mentions.take(5).collect())]
}

fn names_an_address(before: &str) -> bool {
    let lead = &before[before.floor_char_boundary(before.len().saturating_sub(24))..];
    crate::source::pattern!(r#"(?i)(href|action|url|link|redirect\w*|location)["']?\s*[=:(]\s*.$"#).is_match(lead)
}
