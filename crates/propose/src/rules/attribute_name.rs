//! A tag that the journey used lacks an attribute that it needs, and has one that is nearly it.

use sitemend_source::markup;
use sitemend_source::origin::Origin;

use super::case::Case;
use super::change::Fix;

/// By tag: the attributes on which links and forms depend.
const NEEDED: [(&str, &[&str]); 6] = [
    ("a", &["href", "onclick"]),
    ("form", &["action", "method", "enctype", "onsubmit"]),
    ("input", &["name", "type", "value", "onclick"]),
    ("textarea", &["name"]),
    ("button", &["name", "type", "value", "onclick"]),
    ("script", &["src", "href"]),
];

pub fn fixes(case: &Case) -> Vec<Fix> {
    let Some(act) = case.acts().next_back() else { return Vec::new() };
    let page = markup::tags(case.page_before(act.step));
    let scripts =
        page.iter().filter(|tag| tag.name == "script" && tag.attribute("src").is_none() && !tag.attributes.is_empty());
    let used = case.filled(act).into_iter().chain([act]).map(|act| case.origins(act));
    let origins =
        used.chain([case.form_origins(act)]).chain(scripts.take(8).map(|tag| case.origins_of_tag(tag, act.step)));
    origins.filter_map(|origins| mend(origins.first()?)).collect()
}

fn mend(origin: &Origin) -> Option<Fix> {
    let tag = origin.tag();
    let (_, needed) = NEEDED.iter().find(|(name, _)| *name == tag.name)?;
    let (right, wrong) = tag.attributes.iter().find_map(|own| {
        let is_near = |name: &str| {
            strsim::osa_distance(&own.name, name) <= 1 + name.len() / 7 && own.name.starts_with(char::is_alphabetic)
        };
        // A link and a script are the two that people mix up.
        let confused = match (tag.name.as_str(), own.name.as_str()) {
            ("a", "src") => Some("href"),
            ("script", "href") => Some("src"),
            _ => None,
        };
        let right =
            confused.or(needed.iter().copied().find(|name| is_near(name) && !needed.contains(&own.name.as_str())))?;
        tag.attribute(right).is_none().then_some((right, own))
    })?;
    let change = origin.file.replace(wrong.span.start..wrong.span.start + wrong.name.len(), right);
    let cause = format!("A <{}> has {} and no {right}.", tag.name, wrong.name);
    Some(Fix::new(0.94 * origin.fit, cause, format!("Write {right}."), vec![change]))
}
