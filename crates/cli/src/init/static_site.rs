//! A folder of pages.

use sitemend_core::manifest::{file_name, inside_path};
use sitemend_core::settings::{Host, Serve};

use super::plan::{Kind, Plan};
use super::survey::{Survey, capture, pattern};

const ROOTS: [&str; 11] =
    ["", "public/", "dist/", "build/", "_site/", "site/", "www/", "html/", "out/", "docs/", "src/"];

pub fn static_site(survey: &Survey) -> Option<Plan> {
    let published = published_folder(survey).map(|folder| format!("{folder}/"));
    let mut indexes = published
        .as_deref()
        .into_iter()
        .chain(ROOTS)
        .flat_map(|root| ["index.html", "index.htm"].map(|name| (root, name)));
    let index = indexes.find(|(root, name)| survey.has_on_disk(&format!("{root}{name}")));
    let anywhere = || survey.sources("/index.html").first().and_then(|path| path.strip_suffix("index.html"));
    let index =
        index.or_else(|| Some((anywhere()?, "index.html")).filter(|_| survey.sources(".html")[0].contains('/')));
    let any_page = || survey.sources(".html").first().filter(|path| !path.contains('/')).map(|name| ("", *name));
    let (root, name) = index.or_else(any_page)?;
    let (folder, page) = (root.strip_suffix('/').unwrap_or("."), format!("{root}{name}"));

    let mut plan = Plan::new(Kind::Static, Serve::Static(folder.to_owned()), None);
    if index.is_none() {
        plan.home = format!("/{name}");
    }
    // One with entities or template marks would read differently in a browser.
    let title = capture(pattern!(r"(?i)<title>([^<&{]+)</title>"), &survey.text(&page));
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

fn published_folder(survey: &Survey) -> Option<String> {
    let named = [&survey.toml("netlify.toml")["build"]["publish"], &survey.json("vercel.json")["outputDirectory"]]
        .map(Clone::clone);
    named
        .iter()
        .find_map(|folder| inside_path(folder.as_str()?.trim_start_matches('/')))
        .filter(|folder| !folder.is_empty())
}

/// Serves a static site as the host that it has files for.
pub fn find_host(survey: &Survey, plan: &mut Plan) {
    let Serve::Static(folder) = &plan.serve else { return };
    let has = |name: &str| survey.sources(name).iter().any(|path| file_name(path) == name) || survey.has(name);
    let deploys_pages =
        survey.workflows().any(|path| pattern!(r"deploy-pages|gh-pages|gh-deploy").is_match(&survey.text(path)));
    let is_on_pages =
        has("CNAME") || survey.has(".nojekyll") || survey.has(&format!("{folder}/.nojekyll")) || deploys_pages;
    plan.hosting.host = [
        (Host::Netlify, survey.has("netlify.toml") || has("_redirects")),
        (Host::Vercel, survey.has("vercel.json")),
        (Host::GitHubPages, is_on_pages || plan.kind == Kind::Jekyll),
    ]
    .into_iter()
    .find_map(|(host, is_it)| is_it.then_some(host));
    // A host's own rules say whether there is one.
    if plan.hosting.host.is_some() {
        plan.hosting.fallback = None;
    }
    plan.home.insert_str(0, &plan.hosting.base_path);
}
