//! The GitHub Action's steps, run with the variables and files that a runner gives them.

use std::collections::HashMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use super::hub::Hub;
use crate::support::{Ran, Workspace, git, project_root};

struct Step {
    ran: Ran,
    outputs: HashMap<String, String>,
    summary: String,
}

fn step(workspace: &Workspace, hub: &Hub, name: &str, event: &Value, variables: &[(&str, &str)]) -> Step {
    let temp = workspace.root().join("temp");
    fs::create_dir_all(&temp).unwrap();
    let mut command = Command::new("python3");
    hub.wire(command.arg(project_root().join("deploy/action/run.py")).arg(name)).current_dir(workspace.root());
    for (variable, text) in
        [("GITHUB_EVENT_PATH", &*event.to_string()), ("GITHUB_OUTPUT", ""), ("GITHUB_STEP_SUMMARY", "")]
    {
        fs::write(temp.join(variable), text).unwrap();
        command.env(variable, temp.join(variable));
    }
    command
        .env("RUNNER_TEMP", &temp)
        .env("GITHUB_WORKSPACE", workspace.root())
        .env("SITEMEND_HOME", workspace.home())
        .envs([
            ("GITHUB_REPOSITORY", "acme/shop"),
            ("INPUT_BINARY", env!("CARGO_BIN_EXE_sitemend")),
            ("INPUT_SITE", "site"),
            ("INPUT_PUBLISH", "comment"),
            ("INPUT_ARGUMENTS", "--sandbox local --jobs '1'"),
        ]);
    let ran = Ran::of(command.envs(variables.iter().copied()));
    let read = |name: &str| fs::read_to_string(temp.join(name)).unwrap();
    let outputs = read("GITHUB_OUTPUT");
    let outputs =
        outputs.lines().filter_map(|line| line.split_once('=')).map(|(name, value)| (name.into(), value.into()));
    Step { ran, outputs: outputs.collect(), summary: read("GITHUB_STEP_SUMMARY") }
}

#[test]
fn a_pull_request_that_breaks_a_journey_is_annotated_and_offered_a_repair() {
    let workspace = Workspace::sample("contact", &[]);
    let journey = "name: 'plans, 100%::error::x'\nsteps:\n  - open: /\n  - click: Pricing\n  - expect: { text: Plans and prices }\n";
    let hub = Hub::hosting(workspace.write("acceptance/journeys.yaml", journey));
    let base = git(workspace.root(), &["rev-parse", "HEAD"]);
    let head = hub.push(workspace.replace("templates/layout.html", "\"/pricing\"", "\"/prices\""), "feature");
    hub.add_pull("feature", &head);
    let event =
        json!({ "pull_request": { "number": 1, "base": { "sha": base }, "head": { "sha": head, "ref": "feature" } } });

    let Step { ran, outputs, summary } = step(&workspace, &hub, "judge", &event, &[("INPUT_COMMAND", "verify")]);
    assert_eq!((ran.code, &*outputs["outcome"]), (Some(1), "regressed"), "{ran}");
    let resume = format!("::{}::\n", ran.stdout.lines().next().unwrap().strip_prefix("::stop-commands::").unwrap());
    let obeyed: Vec<&str> = ran.stdout.split_once(&resume).unwrap().1.lines().collect();
    let pinned =
        "::error file=site/acceptance/journeys.yaml,line=5,title=failed%3A plans%2C 100%25%3A%3Aerror%3A%3Ax::";
    assert!(obeyed.len() == 2 && obeyed[1].starts_with(pinned) && obeyed[1].contains("GET /prices → 404"), "{ran}");
    assert!(
        ran.stderr.is_empty() && summary.contains("contact: regressed") && summary.contains("GET /prices → 404"),
        "{summary}"
    );
    for report in ["report.html", "junit.xml", "result.json"] {
        assert!(
            fs::read_to_string(Path::new(&outputs["reports"]).join(report)).unwrap().contains("regressed"),
            "{report}"
        );
    }

    let Step { ran, outputs, .. } = step(&workspace, &hub, "judge", &event, &[("INPUT_COMMAND", "repair")]);
    assert_eq!((ran.code, &*outputs["outcome"]), (Some(0), "verified"), "{ran}");
    assert!(Path::new(&outputs["reports"]).join("fix.patch").exists() && hub.state().requests.is_empty());
    let run = ("RUN", &*outputs["run"]);
    let refused = step(&workspace, &hub, "publish", &event, &[run, ("GITHUB_TOKEN", "expired")]).ran;
    assert!(
        refused.code == Some(0) && refused.stdout.contains("::warning title=sitemend::nothing was posted"),
        "{refused}"
    );
    assert!(step(&workspace, &hub, "publish", &event, &[run]).outputs["url"].contains("issuecomment"));
    assert!(
        step(&workspace, &hub, "publish", &event, &[run, ("INPUT_PUBLISH", "pull-request")]).outputs["url"]
            .ends_with("/2")
    );
    assert_eq!(hub.state().pulls[1]["base"], "feature");

    let verify = |event: Value| step(&workspace, &hub, "judge", &event, &[("INPUT_COMMAND", "verify")]);
    assert_eq!(
        verify(json!({ "before": head, "after": hub.push(&workspace, "main") })).outputs["outcome"],
        "unchanged"
    );
    let shallow = verify(json!({ "before": "1".repeat(40), "after": head })).ran;
    assert!(shallow.code == Some(2) && shallow.stdout.contains("fetch-depth: 0"), "{shallow}");
}

#[test]
fn a_forks_code_never_runs_with_the_jobs_secrets_in_reach() {
    let workspace = Workspace::new();
    let hub = Hub::hosting(workspace.write("sitemend.toml", "[[acceptance.checks]]\ncommand = ['true']"));
    let judge = |name, repository: Value, arguments, secret| {
        let event = json!({ "pull_request": { "head": { "repo": repository } }, "workflow_run": { "head_repository": repository } });
        let variables = [
            ("GITHUB_EVENT_NAME", name),
            ("INPUT_COMMAND", "test"),
            ("INPUT_ARGUMENTS", arguments),
            ("SITEMEND_SECRET_KEY", secret),
        ];
        step(&workspace, &hub, "judge", &event, &variables)
    };
    let (fork, own) = (|| json!({ "full_name": "stranger/shop" }), || json!({ "full_name": "acme/shop" }));
    for (refused, way) in [
        (judge("pull_request_target", fork(), "", "canary"), "SITEMEND_SECRET_KEY"),
        (judge("pull_request_target", Value::Null, "--env-file=site.env", ""), "--env-file"),
        (judge("workflow_run", fork(), "--sandbox LOCAL", ""), "the local sandbox"),
    ] {
        assert!(
            refused.ran.code == Some(2) && refused.ran.stdout.contains(&format!("with {way}, a fork")),
            "{}",
            refused.ran
        );
    }
    assert!(!workspace.home().exists());
    for (name, repository) in [("pull_request_target", own()), ("pull_request", fork())] {
        assert_eq!(judge(name, repository, "--sandbox local", "canary").outputs["outcome"], "passed");
    }
}

#[test]
fn only_a_person_with_write_access_accepts_a_difference_in_a_comment() {
    let workspace = Workspace::new();
    let hub = Hub::hosting(workspace.write("sitemend.toml", ""));
    let comment =
        |login: &str, kind: &str, body: &str| json!({ "user": { "login": login, "type": kind }, "body": body });
    hub.state().comments = vec![
        comment("owner", "User", "Meant so.\r\n/sitemend accept 000000000a, 000000000B\r\n"),
        comment("visitor", "User", "/sitemend accept 1111111111"),
        comment("owner-bot", "Bot", "/sitemend accept 2222222222"),
        comment("owner", "User", "> /sitemend accept 3333333333\n```\n/sitemend accept 4444444444\n```\nNot yet."),
    ];
    let event = json!({ "pull_request": { "number": 1 } });
    assert_eq!(step(&workspace, &hub, "accepted", &event, &[]).outputs["ids"], "000000000a 000000000b");
    let Step { ran, outputs, .. } = step(&workspace, &hub, "accepted", &event, &[("GITHUB_TOKEN", "expired")]);
    assert!(ran.code == Some(0) && outputs.is_empty() && ran.stdout.contains("nothing is accepted"), "{ran}");
}
