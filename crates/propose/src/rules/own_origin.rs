//! An address names the machine on which the site was written, and leads there from every other.

use sitemend_source::pattern;

use super::case::Case;
use super::change::Fix;

pub fn fixes(case: &Case) -> Vec<Fix> {
    let asked = case.steps.iter().flat_map(|step| &step.outside).map(|request| request.url.as_str());
    let followed = case.trigger().and_then(|act| act.attribute("href").or(act.form_attribute("action")));
    let local = pattern!(r"^https?://(?:localhost|127\.0\.0\.1|0\.0\.0\.0|192\.168\.[\d.]+)(?::\d+)?");
    let Some((origin, address)) =
        followed.into_iter().chain(asked).find_map(|url| Some((local.find(url)?.as_str(), url)))
    else {
        return Vec::new();
    };
    // A folder of that machine's web root may come first.
    let path = sitemend_core::address::path_of(&address[origin.len()..]);
    let starts = path.match_indices('/').map(|(at, _)| at).take(3);
    let cut = starts.into_iter().find(|at| !case.places.at(&path[*at..]).is_empty()).unwrap_or(0);
    let lead = format!("{origin}{}", &path[..cut]);
    let mut changes = Vec::new();
    for file in case.site.code().filter(|file| file.language.holds_pages() || case.places.address_of(file).is_some()) {
        let is_whole =
            |at: &usize| !file.text[at + lead.len()..].starts_with(|c: char| c.is_alphanumeric() || c == ':');
        for at in file.text.match_indices(&lead).map(|(at, _)| at).filter(is_whole).filter(|at| file.may_refer(*at)) {
            let is_all = file.attribute_at(at).is_some_and(|(_, attribute)| attribute.value == lead);
            changes.push(file.replace(at..at + lead.len(), if is_all { "/" } else { "" }));
        }
    }
    let cause = format!("An address begins with {lead}, which is not where the site is served.");
    vec![Fix::new(0.9, cause, "Write it without that.", changes)]
}
