//! Go and Spring. They compile in `setup`, so a patch to their source is really built.

use sitemend_core::settings::Serve;

use super::plan::{Kind, Plan, Tests, command};
use super::survey::{Survey, fixed_port, pattern, reads_port};

pub fn go(survey: &Survey) -> Option<Plan> {
    let sources: Vec<&str> = survey.sources(".go").into_iter().filter(|path| !path.ends_with("_test.go")).collect();
    let main = sources.iter().find(|path| pattern!(r"(?m)^func main\(").is_match(&survey.text(path)))?;
    let folder = main.rsplit_once('/').map_or("", |(folder, _)| folder);
    let mut plan = Plan::new(Kind::Go, Serve::Command(command(["./.sitemend-server"])), Some("golang:1"));
    let mut build = command(["go", "build", "-o", ".sitemend-server"]);
    if survey.has("go.mod") {
        build.push(format!("./{folder}"));
        plan.install.extend(survey.has("go.sum").then(|| command(["go", "mod", "download"])));
        let has_tests = !survey.sources("_test.go").is_empty();
        plan.tests = has_tests.then(|| Tests { command: command(["go", "test", "./..."]), junit: None });
    } else {
        let beside = sources.iter().filter(|path| path.rsplit_once('/').map_or("", |(own, _)| own) == folder);
        build.extend(beside.map(|path| format!("./{path}")));
    }
    let code: String = sources.iter().map(|path| survey.text(path)).collect();
    plan.port = (!reads_port(&code)).then(|| fixed_port(&code).unwrap_or(8080));
    (plan.setup, plan.is_heavy) = (vec![build], true);
    Some(plan)
}

pub fn spring(survey: &Survey) -> Option<Plan> {
    survey.text("pom.xml").contains("spring-boot").then_some(())?;
    let serve = r#"exec java -jar target/*.[jw]ar --server.address="$HOST" --server.port="$PORT""#;
    let mut plan =
        Plan::new(Kind::Spring, Serve::Command(command(["sh", "-c", serve])), Some("maven:3-eclipse-temurin-21"));
    // Inside the site, where a copy can read it. Only a real build fetches all that a build needs.
    let package = ["mvn", "--batch-mode", "--quiet", "-Dmaven.repo.local=.m2", "-DskipTests", "clean", "package"];
    plan.install.push(command(package));
    plan.setup.push(command(package.into_iter().chain(["--offline"])));
    plan.is_heavy = true;
    Some(plan)
}
