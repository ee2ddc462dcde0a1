//! A start command that the project declares: a Procfile's, or that of Playwright's `webServer`.

use sitemend_core::settings::{Command, Serve};

use super::dockerfile::{own_command, takes_port};
use super::plan::{Kind, Plan, command};
use super::survey::{Survey, capture, pattern};

/// `app` gives the image and `install`.
pub fn apply(survey: &Survey, app: &Plan) -> Option<Plan> {
    let procfile = survey.text("Procfile");
    let process = |name: &str| {
        let mut lines = procfile.lines().filter_map(|line| line.split_once(':'));
        lines.find(|(own, _)| own.trim() == name).map(|(_, line)| line.trim().to_owned())
    };
    let playwright = ["ts", "js", "mjs"].map(|ending| survey.text(&format!("playwright.config.{ending}"))).concat();
    let web_server = playwright.split_once("webServer").map_or("", |(_, rest)| rest);
    let from_playwright = || capture(pattern!(r#"(?m)^[^/\n]*\bcommand:\s*["'`]([^"'`\n]+)["'`]"#), web_server);
    let (line, source) = process("web")
        .map(|line| (line, "the Procfile"))
        .or_else(|| Some((from_playwright()?, "Playwright's webServer")))?;

    let mut steps: Vec<Command> = process("release").iter().chain([&line]).flat_map(|line| steps_of(line)).collect();
    let (mut start, mut plan) = (steps.pop()?, app.clone());
    // The project's own steps stand in for ours that they repeat.
    plan.setup.retain(|ours| !steps.iter().any(|step| ours.starts_with(step) || step.last() == ours.last()));
    plan.setup.extend(steps);
    if start[0] == "gunicorn" && !takes_port(&start) {
        start.push("--bind={host}:{port}".to_owned());
    }
    // Django's own server also serves its static files.
    if app.kind != Kind::Django {
        let named = capture(pattern!(r"(?:\bport:\s*|localhost:|127\.0\.0\.1:)(\d{2,5})\b"), web_server);
        let is_fixed = process("web").is_none() && !takes_port(&start);
        (plan.port, plan.ports) = (named.filter(|_| is_fixed).and_then(|port| port.parse().ok()), Vec::new());
        (plan.serve, plan.hosting) = (Serve::Command(start), Default::default());
        plan.notes.retain(|note| !note.contains("--import"));
    }
    plan.note(format!("it starts as {source} says"));
    Some(plan)
}

/// Commands that follow one another. Anything that they could share keeps them in one shell.
fn steps_of(line: &str) -> Vec<Command> {
    if pattern!(r#"["'(|`]|\b(?:cd|export|source) "#).is_match(line) {
        return vec![command(["sh", "-c", line])];
    }
    let steps = pattern!(r"&&|;").split(line).map(|step| step.trim().to_owned()).collect::<Vec<_>>();
    steps.iter().filter(|step| !step.is_empty()).filter_map(|step| own_command(None, Some(step), None)).collect()
}
