//! PHP, under its built-in server.

use sitemend_core::settings::{Image, Serve};

use super::plan::{Kind, Plan, Tests, command};
use super::survey::{Survey, capture, pattern};

const IMAGE: &str = "php:8.3-cli";
/// PHP with Composer.
const COMPOSER_IMAGE: &str = "composer:2";
const WEB_ROOTS: [&str; 7] = ["public/", "web/", "www/", "htdocs/", "public_html/", "", "src/"];

pub fn php(survey: &Survey) -> Option<Plan> {
    let holding = |name: &str| WEB_ROOTS.into_iter().find(|root| survey.has(&format!("{root}{name}")));
    let has_scripts = |root: &&str| survey.sources(".php").iter().any(|path| path.starts_with(root));
    let lone_page =
        survey.sources(".php").into_iter().find(|path| !path.contains('/') && survey.text(path).contains("<html"));
    let index = holding("index.php").or_else(|| holding("index.html").filter(has_scripts));
    let router = capture(pattern!(r"(?m)^\s*RewriteRule +\S+ +/?([\w-]+\.php)\b"), &survey.text(".htaccess"));
    let router = router.filter(|script| index.is_none() && survey.has(script));
    let root = index.or((lone_page.is_some() || router.is_some()).then_some(""))?;
    let mut serve = command(["php", "-S", "{host}:{port}"]);
    if let Some(folder) = root.strip_suffix('/') {
        serve.extend(command(["-t", folder]));
    }
    serve.extend(router.clone());
    let mut plan = Plan::new(Kind::Php, Serve::Command(serve), Some(IMAGE));
    plan.note(
        "PHP's own server ignores .htaccess, and answers an unknown path that has no extension with the index page",
    );
    plan.home = lone_page.filter(|_| index.is_none() && router.is_none()).map_or(plan.home, |page| format!("/{page}"));
    if survey.has("artisan") {
        laravel(&mut plan);
    }
    let composer = survey.json("composer.json");
    let mut required = ["require", "require-dev"].into_iter().filter_map(|list| composer[list].as_object()).flatten();
    // A package's name has a slash, unlike `php` and its extensions.
    let needs_composer = required.any(|(name, _)| name.contains('/')) || !composer["autoload"].is_null();
    if needs_composer && !survey.has("vendor/autoload.php") {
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

fn laravel(plan: &mut Plan) {
    (plan.kind, plan.notes) = (Kind::Laravel, Vec::new());
    plan.serve = Serve::Command(command(["php", "artisan", "serve", "--host={host}", "--port={port}", "--no-reload"]));
    plan.setup.push(command(["touch", "database/database.sqlite"]));
    plan.setup.push(command(["php", "artisan", "migrate", "--force"]));
    plan.set("APP_KEY", super::variables::PLACEHOLDER);
    plan.set("DB_CONNECTION", "sqlite");
}
