//! The `command` proposer. Most sites here have only a check, so no browser is needed.

use serde_json::{Value, json};

use crate::support::{Ran, Workspace, patch};

fn wrong_answer(agent: &str) -> Workspace {
    let workspace = Workspace::new();
    let check = "[[acceptance.checks]]\nname = 'answer'\ncommand = ['grep', '-q', '42', 'answer.txt']\n";
    workspace.write("sitemend.toml", check).write("answer.txt", "41\n").write("../agent.sh", agent);
    workspace
}

fn repair(workspace: &Workspace, flags: &[&str]) -> Ran {
    let mut command =
        workspace.command(&[&["repair", "--json", "--proposer-command", "sh ../agent.sh"], flags].concat());
    Ran::of(
        command
            .env("OUT", workspace.root())
            .envs(["SITEMEND_SECRET_KEY", "SITEMEND_TOKEN"].map(|name| (name, "canary-key"))),
    )
}

#[test]
fn it_reads_the_brief_works_on_a_copy_and_hears_why_it_failed() {
    let wrong = patch(&[("answer.txt", "41", "43")]);
    let workspace = wrong_answer(&format!(
        "if [ ! -e \"$OUT/first.json\" ]; then cat > \"$OUT/first.json\"; echo '{wrong}'; rm answer.txt; exit; fi\n\
         cat > \"$OUT/second.json\"; {{ ls -A; env; }} > \"$OUT/seen.txt\"\n\
         cp answer.txt old; echo 42 > answer.txt; diff -u --label a/answer.txt --label b/answer.txt old answer.txt; true\n"
    ));
    workspace.write(".env", "KEY=canary-key\n");
    let files = workspace.files();
    let ran = repair(&workspace, &["--proposers", "command", "--goal", "canary-key is off by one"]);
    let verdicts: Vec<_> =
        ran.ends("verified", 0).attempts().iter().map(|each| [&each["proposer"], &each["verdict"]]).collect();
    assert_eq!(json!(verdicts), json!([["command", "not_fixed"], ["command", "verified"]]));
    let brief: Value = serde_json::from_str(&workspace.read("../second.json")).unwrap();
    assert_eq!(
        json!([brief["format"], brief["goal"], brief["journeys"][0]["status"]]),
        json!([1, "[redacted] is off by one", "failed"])
    );
    assert_eq!(brief["attempts"][0]["reasons"][0]["rule"], "journey.still_failing");
    let seen = workspace.read("../seen.txt");
    assert!(seen.contains("answer.txt") && !seen.contains("canary-key") && !seen.lines().any(|line| line == ".env"));
    assert!(workspace.files() == files);
}

#[test]
fn it_is_shown_the_fault_behind_the_one_that_it_mended_until_the_budget_is_spent() {
    let (first, second) = (patch(&[("answer.txt", "41", "42")]), patch(&[("answer.txt", "42", "42 indeed")]));
    let workspace = wrong_answer(&format!(
        "cat > \"$OUT/brief.json\"; if grep -q 42 answer.txt; then echo '{second}'; else echo '{first}'; fi"
    ));
    let check = "[[acceptance.checks]]\nname = 'sure'\ncommand = ['grep', '-q', 'indeed', 'answer.txt']\n";
    workspace.write("sitemend.toml", workspace.read("sitemend.toml") + check);
    let ran = repair(&workspace, &["--proposers", "command"]);
    assert!(ran.ends("verified", 0).json["diff"].as_str().unwrap().contains("-41\n+42 indeed"), "{ran}");
    let brief: Value = serde_json::from_str(&workspace.read("../brief.json")).unwrap();
    assert_eq!(brief["attempts"][0]["reasons"][0]["rule"], "repair.kept");

    let ran = repair(&workspace, &["--proposers", "command", "--max-candidates", "1", "--retry"]);
    assert!(ran.ends("partial", 1).rules().contains(&"repair.budget_spent"), "{ran}");
}

#[test]
fn it_is_bounded_in_time_and_output_and_leaves_nothing_running() {
    let workspace = wrong_answer("sleep 600 & echo $! > \"$OUT/child\"; echo thinking >&2; wait");
    let ran = repair(&workspace, &["--proposer-timeout", "2"]);
    assert!(ran.ends("inconclusive", 3).json["reasons"].to_string().contains("within 2 s: thinking"), "{ran}");
    let child = std::fs::read_to_string(format!("/proc/{}/cmdline", workspace.read("../child").trim()));
    assert_eq!(child.unwrap_or_default(), "");

    for (agent, outcome, code, rule) in [
        ("yes", "inconclusive", 3, "command.failed"),
        ("exit 7", "inconclusive", 3, "command.failed"),
        ("sleep 600 & echo Sure!", "not_fixed", 1, "command.unusable_output"),
    ] {
        assert_eq!(repair(&wrong_answer(agent), &["--proposers", "command"]).ends(outcome, code).rules(), [rule]);
    }
}

#[test]
fn it_is_not_run_when_a_free_proposer_succeeds() {
    let workspace = Workspace::new();
    workspace
        .write("sitemend.toml", "[site]\nstatic = '.'\n[acceptance]\ntimeout = '2s'\n")
        .write("../agent.sh", "touch \"$OUT/ran\"");
    workspace
        .write("index.html", "<a href=\"/abuot.html\">About</a>")
        .write("about.html", "<h1>About our gardeners</h1>");
    workspace.write("acceptance/a.yaml", "name: a\nsteps: [{open: /}, {click: About}, {expect: gardeners}]");
    repair(&workspace, &[]).ends("verified", 0);
    assert!(!workspace.root().join("ran").exists());
}

#[test]
fn a_missing_program_is_bad_input() {
    let workspace = wrong_answer("");
    assert!(workspace.run(&["repair", "--proposers", "command"]).fails("bad_input", 2).contains("--proposer-command"));
    for (typed, cause) in [("no-such-agent", "was not found"), ("sh gone.sh", "gone.sh"), ("sh 'a", "never closed")] {
        assert!(workspace.run(&["repair", "--proposer-command", typed]).fails("bad_input", 2).contains(cause));
    }
}
