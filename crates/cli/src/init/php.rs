//! PHP, under its built-in server.

use sitemend_core::settings::{Image, Serve};

use super::plan::{Kind, Plan, Tests, command};
use super::survey::Survey;

const IMAGE: &str = "php:8.3-cli";
/// PHP with Composer.
const COMPOSER_IMAGE: &str = "composer:2";
const WEB_ROOTS: [&str; 7] = ["public/", "web/", "www/", "htdocs/", "public_html/", "", "src/"];

pub fn php(survey: &Survey) -> Option<Plan> {
    let holding = |name: &str| WEB_ROOTS.into_iter().find(|root| survey.has(&format!("{root}{name}")));
    let has_scripts = |root: &&str| survey.sources(".php").iter().any(|path| path.starts_with(root));
    let root = holding("index.php").or_else(|| holding("index.html").filter(has_scripts))?;
    let mut serve = command(["php", "-S", "{host}:{port}"]);
    if let Some(folder) = root.strip_suffix('/') {
        serve.extend(command(["-t", folder]));
    }
    let mut plan = Plan::new(Kind::Php, Serve::Command(serve), Some(IMAGE));
    plan.note(
        "PHP's own server ignores .htaccess, and answers an unknown path that has no extension with the index page",
    );
    if survey.has("composer.json") && !survey.has("vendor/autoload.php") {
        plan.image = Some(Image::Named(COMPOSER_IMAGE.to_owned()));
        plan.install.push(command(["composer", "install", "--no-interaction"]));
    }
    let has_phpunit = survey.first(&["phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml"]).is_some()
        && survey.text("composer.json").contains("phpunit");
    plan.tests = has_phpunit.then(|| Tests {
        command: command(["php", "vendor/bin/phpunit", "--log-junit", "junit.xml"]),
        junit: Some("junit.xml"),
    });
    Some(plan)
}
