//! A folder of pages.

use sitemend_core::settings::Serve;

use super::plan::{Kind, Plan};
use super::survey::{Survey, capture, pattern};

const ROOTS: [&str; 11] =
    ["", "public/", "dist/", "build/", "_site/", "site/", "www/", "html/", "out/", "docs/", "src/"];

pub fn static_site(survey: &Survey) -> Option<Plan> {
    let mut indexes = ROOTS.into_iter().flat_map(|root| ["index.html", "index.htm"].map(|name| (root, name)));
    let index = indexes.find(|(root, name)| survey.has_on_disk(&format!("{root}{name}")));
    let any_page = || survey.sources(".html").first().filter(|path| !path.contains('/')).map(|name| ("", *name));
    let (root, name) = index.or_else(any_page)?;
    let (folder, page) = (root.strip_suffix('/').unwrap_or("."), format!("{root}{name}"));

    let mut plan = Plan::new(Kind::Static, Serve::Static(folder.to_owned()), None);
    if index.is_none() {
        plan.home = format!("/{name}");
    }
    // One with entities or template marks would read differently in a browser.
    let title = capture(&pattern(r"(?i)<title>([^<&{]+)</title>"), &survey.text(&page));
    plan.title =
        title.map(|title| title.split_whitespace().collect::<Vec<_>>().join(" ")).filter(|title| !title.is_empty());
    if !survey.has(&page) {
        plan.include.push(if root.is_empty() { page } else { format!("{root}**") });
        plan.note(format!(
            "git ignores {folder}, so it is probably built; to repair its sources, build it with `setup`"
        ));
    }
    Some(plan)
}
