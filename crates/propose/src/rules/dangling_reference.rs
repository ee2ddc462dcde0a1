//! A control names the element that it opens or belongs to, and no element has that id.

use super::case::Case;
use super::change::Fix;
use sitemend_source::words::nearest;
use sitemend_source::{markup, pattern};

pub fn fixes(case: &Case) -> Vec<Fix> {
    let mut clicks = case.acts().rev().take(2).filter(|act| case.did(act.step, &["click"]));
    let Some(act) = clicks.find(|act| !case.is_failed_step(act.step) && case.silence(*act).is_some()) else {
        return Vec::new();
    };
    let page = markup::tags(case.page_before(act.step));
    let ids = || page.iter().filter_map(|tag| tag.value("id"));
    let mut fixes = Vec::new();
    for (attribute, value) in &act.element.attributes {
        let refers = pattern!(r"^(data-[\w-]*target|aria-controls|popovertarget|commandfor|for)$").is_match(attribute);
        let named = match attribute.as_str() {
            "onclick" => pattern!(r#"\(\s*["']#?([A-Za-z][\w-]{2,})["']"#).captures(value),
            _ => pattern!(r"^#?([A-Za-z][\w-]*)$").captures(value).filter(|_| refers),
        };
        let Some(named) = named.map(|found| found.extract::<1>().1[0]).filter(|named| ids().all(|id| id != *named))
        else {
            continue;
        };
        let others = ids().filter(|id| act.attribute("id") != Some(id));
        for (score, right) in nearest(named, others, 0.6).into_iter().take(2) {
            let cause = format!("\"{}\" refers to \"{named}\", and nothing on its page has that id.", act.element.name);
            fixes.extend(case.origins(act).iter().filter_map(|origin| {
                let written = origin.tag().value(attribute).filter(|written| written.contains(named))?;
                let change = origin.set(attribute, &written.replacen(named, right, 1));
                Some(Fix::new(
                    (0.45 + 0.45 * score) * origin.fit,
                    &cause,
                    format!("Refer to \"{right}\"."),
                    vec![change],
                ))
            }));
        }
    }
    fixes
}
