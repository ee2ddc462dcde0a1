//! An address that browsers read as something else: mail without `mailto:`, or `//page` taken for a host.

use sitemend_core::address::path_of;

use super::case::Case;
use super::change::Fix;
use crate::source::origin::Origin;
use crate::source::{markup, pattern};

pub fn fixes(case: &Case) -> Vec<Fix> {
    let mut fixes = Vec::from_iter(case.trigger().and_then(|act| match act.attribute("href") {
        Some(href) => mend(case, href, "href", || case.origins(act)),
        None => mend(case, act.form_attribute("action")?, "action", || case.form_origins(act)),
    }));
    // No journey follows a mail link far, so most only look at it.
    if fixes.is_empty() && case.steps[case.last_step()].summary.contains("mailto") {
        let step = case.last_step();
        let links = markup::tags(case.page_after(step));
        let mail = links.iter().filter_map(|link| Some((link, link.value("href").filter(|href| href.contains('@'))?)));
        fixes.extend(mail.filter_map(|(link, href)| mend(case, href, "href", || case.origins_of_tag(link, step))));
    }
    fixes
}

fn mend<'s>(case: &Case<'s>, written: &str, name: &str, origins: impl Fn() -> Vec<Origin<'s>>) -> Option<Fix> {
    // A generator may have put `../` before what it took for a page.
    let written = written.trim_start_matches("../");
    let is_own_path = |path: &str| {
        let is_no_host = !path[1..].split(['/', '?']).next().unwrap_or_default().contains(['.', ':']);
        is_no_host || !case.places.at(path_of(path)).is_empty()
    };
    let (right, cause) = if pattern!(r"^[\w.+-]+@[\w-]+(\.[\w-]+)+(\?.*)?$").is_match(written) {
        (format!("mailto:{written}"), format!("The address {written} lacks mailto:, so it is read as a page."))
    } else if written.starts_with("//") && is_own_path(&written[1..]) {
        (written[1..].to_owned(), format!("The address {written} begins with two slashes, so it is read as a host."))
    } else {
        return None;
    };
    let mentions = case.site.files.iter().flat_map(|file| {
        let is_whole = |at: &usize| {
            file.text[..*at].ends_with(['"', '\'', '('])
                && file.text[at + written.len()..].starts_with(['"', '\'', '\\', ')'])
        };
        let is_link = |at: &usize| {
            written.starts_with("//") || pattern!(r"(?i)href|url|link|\]\(").is_match(file.around(&(*at..*at), 9))
        };
        let found = file.text.match_indices(written).map(|(at, _)| at).filter(is_whole).filter(is_link);
        found.map(|at| file.replace(at..at + written.len(), &right)).collect::<Vec<_>>()
    });
    let mut changes: Vec<_> = mentions.collect();
    if changes.is_empty() {
        changes.extend(origins().first().and_then(|origin| {
            let value = origin.tag().value(name)?;
            let new =
                if written.starts_with("//") { value.strip_prefix('/')?.to_owned() } else { format!("mailto:{value}") };
            Some(origin.set(name, &new))
        }));
    }
    Some(Fix::new(0.95, cause, format!("Write {right}."), changes))
}
