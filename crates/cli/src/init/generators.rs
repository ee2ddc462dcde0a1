//! Hugo, Jekyll and MkDocs. They build in `setup`, so repairs land in their sources.

use sitemend_core::settings::Serve;

use super::packages;
use super::plan::{Kind, Plan, command};
use super::survey::{Survey, capture, pattern};
use super::{python, ruby};

pub fn hugo(survey: &Survey) -> Option<Plan> {
    let names = ["hugo", "config", "config/_default/hugo", "config/_default/config"];
    let files = names.into_iter().flat_map(|name| ["toml", "yaml", "yml", "json"].map(|end| format!("{name}.{end}")));
    let address = pattern!(r#"(?im)^\W*baseURL["']?\s*[:=]\s*["']?([^"'\s]*)"#);
    let address = files.into_iter().find_map(|file| capture(address, &survey.text(&file)))?;
    survey.sources("").iter().find(|path| path.starts_with("content/") || path.starts_with("layouts/"))?;
    let mut plan = Plan::new(Kind::Hugo, Serve::Static("public".to_owned()), Some("hugomods/hugo:exts"));
    plan.hosting.base_path = base_path(&address);
    // With its own address, every link would lead to the live site.
    let base = format!("{}/", plan.hosting.base_path);
    plan.setup.push(command(["hugo", "--baseURL", &base, "--destination", "public", "--cleanDestinationDir"]));
    plan.is_heavy = true;
    Some(plan)
}

pub fn jekyll(survey: &Survey) -> Option<Plan> {
    survey.first(&["_config.yml"]).filter(|_| !survey.text("package.json").contains("hexo"))?;
    let mut plan = ruby::with_gems(survey, Kind::Jekyll, &["jekyll"]);
    plan.serve = Serve::Static("_site".to_owned());
    plan.hosting.base_path = base_path(survey.yaml("_config.yml")["baseurl"].as_str().unwrap_or_default());
    // The second file empties `url`, or absolute links would lead to the live site.
    let build =
        ruby::bundled(survey, &["jekyll", "build", "--destination", "_site", "--config", "_config.yml,.url.yml"]);
    plan.setup = vec![command(["sh", "-c", "echo 'url: \"\"' > .url.yml"]), build];
    Some(plan)
}

pub fn mkdocs(survey: &Survey) -> Option<Plan> {
    let settings = survey.text(survey.first(&["mkdocs.yml", "mkdocs.yaml"])?);
    let mut plan = Plan::new(Kind::MkDocs, Serve::Static("site".to_owned()), Some(python::IMAGE));
    let address = capture(pattern!(r#"(?m)^site_url:\s*["']?([^"'\s]+)"#), &settings);
    plan.hosting.base_path = base_path(&address.unwrap_or_default());
    plan.setup.push(command(["python3", "-m", "mkdocs", "build", "--site-dir", "site"]));
    let is_material = pattern!(r#"(?m)^(?:theme|\s+name):\s*["']?material\b"#).is_match(&settings);
    let needed = [if is_material { "mkdocs-material" } else { "mkdocs" }].into_iter();
    let needed: Vec<&str> = needed.chain(settings.contains("pymdownx.").then_some("pymdown-extensions")).collect();
    Some(packages::with_install(survey, plan, &needed))
}

/// Of an address or a path.
fn base_path(address: &str) -> String {
    let path = pattern!(r"^(?:\w+:)?//[^/]*").replace(address, "");
    let path = path.trim_matches(['/', '.']);
    if path.is_empty() { String::new() } else { format!("/{path}") }
}
