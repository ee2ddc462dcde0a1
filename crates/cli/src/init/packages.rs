//! The Python packages that a site declares, and those that it only imports.

use std::collections::BTreeSet;

use sitemend_core::settings::Image;

use super::plan::{Plan, command};
use super::python::{app_sources, has_tests};
use super::survey::{Survey, capture, pattern};

/// A module's name is never taken for a package's: it may be the user's own, and a stranger's on PyPI.
pub fn known() -> impl Iterator<Item = (&'static str, &'static str)> {
    let lines = include_str!("known_packages.txt").lines().filter(|line| !line.starts_with('#'));
    lines.map(|line| line.split_once(' ').unwrap_or((line, line)))
}

/// As PyPI compares it, without extras and versions.
pub fn name_of(requirement: &str) -> String {
    let name = pattern!(r"^[A-Za-z0-9][\w.-]*").find(requirement).map_or("", |name| name.as_str());
    name.to_lowercase().replace(['_', '.'], "-")
}

/// The known packages whose modules the site imports, or names in Django's settings.
pub fn imported(survey: &Survey) -> Vec<&'static str> {
    let mut modules = BTreeSet::new();
    for path in app_sources(survey) {
        let text = survey.text(path);
        let imports = pattern!(r"(?m)^(?:from|import) +(\w+)").captures_iter(&text);
        let apps = pattern!(r#"(?m)^\s*["'](\w+)[\w.]*["'],"#).captures_iter(&text);
        let apps = apps.filter(|_| path.contains("settings"));
        modules.extend(imports.chain(apps).map(|found| found[1].to_owned()));
    }
    let own: BTreeSet<&str> = app_sources(survey).flat_map(|path| path.trim_end_matches(".py").split('/')).collect();
    known().filter(|(module, _)| modules.contains(*module) && !own.contains(module)).map(|known| known.1).collect()
}

/// Installs what the site declares, and any of `needed` that it does not.
pub fn with_install(survey: &Survey, mut plan: Plan, needed: &[&str]) -> Plan {
    let mut arguments: Vec<String> =
        requirement_files(survey).into_iter().flat_map(|path| command(["-r", path])).collect();
    if arguments.is_empty() {
        arguments = listed_dependencies(survey);
        plan.note(if arguments.is_empty() {
            arguments = command(imported(survey));
            "no list of dependencies was found, so `install` names the well-known packages that the site imports"
        } else {
            "`install` repeats the project's dependencies; keep it in step with them"
        });
    }
    let asked = [".python-version", "runtime.txt"].map(|path| survey.text(path)).concat();
    let least = capture(
        pattern!(r#"(?m)^requires-python *= *"[>=~]= *(3\.(?:1[3-9]|[2-9]\d))"#),
        &survey.text("pyproject.toml"),
    );
    if let Some(version) = capture(pattern!(r"\b(3\.\d+)"), &asked).or(least) {
        plan.image = Some(Image::Named(format!("python:{version}-slim")));
    }
    let declared = &declared_packages(survey) | &arguments.iter().map(|own| name_of(own)).collect();
    let runs_pytest = plan.tests.as_ref().is_some_and(|tests| tests.junit.is_some());
    let needed = needed.iter().copied().chain(runs_pytest.then_some("pytest"));
    arguments.extend(needed.filter(|package| !declared.contains(*package)).map(str::to_owned));
    if !arguments.is_empty() {
        plan.install.push([command(["pip", "install"]), arguments].concat());
    }
    plan
}

fn requirement_files(survey: &Survey) -> Vec<&str> {
    let main = survey.first(&["requirements.txt", "requirements/base.txt"]);
    let main = main.or_else(|| survey.sources("/requirements.txt").into_iter().find(|path| !path.starts_with("doc")));
    let for_tests = ["requirements-test.txt", "requirements-dev.txt", "requirements/test.txt", "requirements/dev.txt"];
    let for_tests = survey.first(&for_tests).filter(|_| main.is_some() && has_tests(survey));
    main.into_iter().chain(for_tests).collect()
}

/// From pyproject.toml or a Pipfile. Installing the project itself would fail for many apps, which are not packages.
fn listed_dependencies(survey: &Survey) -> Vec<String> {
    let (project, pipfile) = (survey.toml("pyproject.toml"), survey.toml("Pipfile"));
    if let Some(list) = project["project"]["dependencies"].as_array() {
        return list.iter().filter_map(|item| item.as_str().map(str::to_owned)).collect();
    }
    let table = project["tool"]["poetry"]["dependencies"].as_object().or(pipfile["packages"].as_object());
    let requirement = |(name, version): (&String, &serde_json::Value)| match version.as_str().unwrap_or_default() {
        version if version.starts_with(['=', '<', '>']) => format!("{name}{version}"),
        _ => name.clone(),
    };
    let listed: Vec<String> =
        table.into_iter().flatten().filter(|(name, _)| *name != "python").map(requirement).collect();
    if listed.is_empty() { told_to_install(survey) } else { listed }
}

/// What the project's workflows or its README pass to `pip install`: names and versions, never a flag or an address.
fn told_to_install(survey: &Survey) -> Vec<String> {
    let text: String = survey.workflows().map(|path| survey.text(path) + "\n").chain([survey.readme()]).collect();
    let line = pattern!(r"(?m)(?:^[\s$>-]*(?:run: *)?|`|-m )pip3? install ([^\n`#&;]+)");
    let is_package = pattern!(r"^[A-Za-z][\w.-]*(?:\[[\w,-]+\])?(?:[=<>~]=[\w.*]+)?$");
    let lists = line.captures_iter(&text).filter_map(|found| shlex::split(&found[1]));
    let packages = lists.filter(|words| words.iter().all(|word| is_package.is_match(word))).flatten();
    packages.collect::<BTreeSet<_>>().into_iter().collect()
}

pub fn declared_packages(survey: &Survey) -> BTreeSet<String> {
    let files = requirement_files(survey);
    let lines = if files.is_empty() {
        listed_dependencies(survey)
    } else {
        files.iter().map(|path| survey.text(path)).collect()
    };
    lines.iter().flat_map(|text| text.lines()).map(name_of).filter(|name| !name.is_empty()).collect()
}
