//! A field that nobody can see is required, so the browser silently refuses to submit.

use super::case::Case;
use super::change::Fix;
use crate::source::{markup, pattern};

pub fn fixes(case: &Case) -> Vec<Fix> {
    let complaint = pattern!(r"invalid form control with name='([^']*)' is not focusable");
    let mut fixes = Vec::new();
    for (step, name) in case
        .console()
        .filter_map(|(step, entry)| Some((step, complaint.captures(&entry.message)?.extract::<1>().1[0])))
        .take(3)
    {
        let page = markup::tags(case.page_before(step));
        let fields = page.iter().filter(|tag| tag.is_field() && tag.value("name").unwrap_or_default() == name);
        for field in fields
            .filter(|tag| tag.attribute("required").is_some())
            .take(1)
            .flat_map(|tag| case.origins_of_tag(tag, step))
        {
            let cause = format!("The field \"{name}\" is hidden but required, so the form can never be valid.");
            fixes.extend(
                field
                    .unset("required")
                    .map(|change| Fix::new(0.9 * field.fit, cause, "Stop requiring it.", vec![change])),
            );
        }
    }
    fixes
}
