//! Finds the browser tests that a project already has.

use sitemend_core::manifest::file_name;
use sitemend_core::settings::Command;

use super::plan::{Plan, command};
use super::survey::{Survey, is_test, pattern};

const CYPRESS_REPORT: &str = "cypress-junit.xml";

#[derive(Clone)]
pub struct Suite {
    pub command: Command,
    pub install: Vec<Command>,
    pub junit: Option<&'static str>,
}

pub fn find(survey: &Survey, plan: &mut Plan) {
    plan.suite = with_node(survey, plan).or_else(|| with_pytest(survey, plan));
    if plan.suite.is_some() {
        plan.note(
            "your browser tests run as a suite. In Docker, give it an `image` that has their runner and a browser",
        );
    }
}

fn with_node(survey: &Survey, plan: &Plan) -> Option<Suite> {
    let configs = [".ts", ".js", ".mts", ".mjs", ".cts", ".cjs"].into_iter().flat_map(|ending| survey.sources(ending));
    let is_config =
        |path: &&str| ["playwright.config.", "cypress.config."].iter().any(|start| file_name(path).starts_with(start));
    let config = configs.filter(is_config).min_by_key(|path| (path.matches('/').count(), path.contains("cypress")))?;
    let (mut run, flag, junit) = match file_name(config).starts_with("playwright") {
        true => (command(["npx", "playwright", "test"]), "--config", None),
        false => {
            let report = format!("mochaFile={CYPRESS_REPORT}");
            (
                command(["npx", "cypress", "run", "--reporter", "junit", "--reporter-options", &report]),
                "--config-file",
                Some(CYPRESS_REPORT),
            )
        }
    };
    run.extend(config.contains('/').then(|| command([flag, config])).into_iter().flatten());
    // The site's own `install` may bring the runner, and the local sandbox borrows what is installed.
    let has_runner = plan.install.iter().flatten().any(|word| word == "npm")
        || survey.has_on_disk("node_modules")
        || !survey.has("package.json");
    let install = command(["npm", if survey.has("package-lock.json") { "ci" } else { "install" }]);
    // Cypress writes the file anew for each spec, so with several only its exit code tells all.
    let junit = junit.filter(|_| survey.sources("").iter().filter(|path| path.contains(".cy.")).count() == 1);
    Some(Suite { command: run, install: Vec::from_iter((!has_runner).then_some(install)), junit })
}

fn with_pytest(survey: &Survey, plan: &mut Plan) -> Option<Suite> {
    let uses_a_page =
        pattern!(r"(?m)^\s*(from|import) playwright\b|def test\w*\([^)]*\bpage\b[^)]*\)(?s:.*)\bpage\.goto\(");
    let tests: Vec<&str> =
        survey.sources(".py").into_iter().filter(|path| is_test(path) && file_name(path) != "conftest.py").collect();
    let (own, others): (Vec<&str>, Vec<&str>) = tests.iter().partition(|path| uses_a_page.is_match(&survey.text(path)));
    let folder = own.first()?.rsplit_once('/').map(|(folder, _)| folder);
    let is_inside = |path: &&str| folder.is_some_and(|folder| path.starts_with(&format!("{folder}/")));
    let paths = match folder {
        Some(folder) if own.iter().all(is_inside) && !others.iter().any(is_inside) => vec![folder],
        _ => own,
    };
    if others.is_empty() {
        plan.tests = None;
    }
    if let Some(unit) = plan.tests.as_mut().filter(|unit| unit.command.iter().any(|word| word == "pytest")) {
        unit.command.extend(paths.iter().map(|path| format!("--ignore={path}")));
    }
    let is_installed = survey.text("requirements.txt").contains("pytest-playwright");
    let install = plan.install.iter().cloned().chain([command(["pip", "install", "pytest-playwright"])]);
    Some(Suite {
        command: command(["python3", "-m", "pytest"].into_iter().chain(paths)),
        install: if is_installed && !plan.install.is_empty() { Vec::new() } else { install.collect() },
        junit: None,
    })
}
