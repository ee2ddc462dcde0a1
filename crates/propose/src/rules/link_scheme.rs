//! An address that browsers read as something else: mail without `mailto:`, or `//page` taken for a host.

use sitemend_core::address::path_of;

use super::case::Case;
use super::change::Fix;
use super::references::{References, Scope};
use sitemend_source::origin::Origin;
use sitemend_source::{markup, pattern};

pub fn fixes(case: &Case) -> Vec<Fix> {
    let mut fixes = match case.trigger().map(|act| (act, act.attribute("href"), act.form_attribute("action"))) {
        Some((act, Some(href), _)) => mend(case, href, "href", || case.origins(act)),
        Some((act, None, Some(action))) => mend(case, action, "action", || case.form_origins(act)),
        _ => Vec::new(),
    };
    // No journey follows a mail link far, so most only look at it.
    if fixes.is_empty() && case.steps[case.last_step()].summary.contains("mailto") {
        let step = case.last_step();
        let links = markup::tags(case.page_after(step));
        let mail = links.iter().filter_map(|link| Some((link, link.value("href").filter(|href| href.contains('@'))?)));
        fixes.extend(mail.flat_map(|(link, href)| mend(case, href, "href", || case.origins_of_tag(link, step))));
    }
    fixes
}

fn mend<'s>(case: &Case<'s>, written: &str, name: &str, origins: impl Fn() -> Vec<Origin<'s>>) -> Vec<Fix> {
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
        return Vec::new();
    };
    let mut references = References::default();
    for file in &case.site.files {
        let is_whole = |at: &usize| {
            file.text[..*at].ends_with(['"', '\'', '('])
                && file.text[at + written.len()..].starts_with(['"', '\'', '\\', ')'])
        };
        for at in file.text.match_indices(written).map(|(at, _)| at).filter(is_whole).filter(|at| file.may_refer(*at)) {
            let change = file.replace(at..at + written.len(), &right);
            let is_address = |(_, attribute): (_, &markup::Attribute)| {
                matches!(attribute.name.as_str(), "href" | "action" | "src") && attribute.value == written
            };
            if file.attribute_at(at).is_some_and(is_address) || file.text[..at].ends_with("](") {
                references.add_resolved(change);
            } else if written.starts_with("//") || pattern!(r"(?i)href|url|link").is_match(file.around(&(at..at), 9)) {
                // Whatever uses this value may add the scheme itself.
                references.add_unresolved(Scope::Place(file.index, at), change);
            }
        }
    }
    let origins = origins();
    let mut ways = references.alternatives(&origins, &[]);
    if ways.is_empty() {
        ways.extend(origins.first().and_then(|origin| {
            let value = origin.tag().value(name)?;
            let new =
                if written.starts_with("//") { value.strip_prefix('/')?.to_owned() } else { format!("mailto:{value}") };
            Some((1.0, vec![origin.set(name, &new)]))
        }));
    }
    ways.into_iter()
        .map(|(share, changes)| Fix::new(0.95 * share, &cause, format!("Write {right}."), changes))
        .collect()
}
