//! Ordinary changes under `verify`: features, tests beside them, and differences that are meant.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Ran, Workspace, git, statuses};

const JOURNEY: &str = "name: plans\nsteps:\n  - open: /\n  - click: Pricing\n  - expect: { text: Plans and prices }\n";

pub fn committed_site() -> Workspace {
    let workspace = Workspace::sample("contact", &[]);
    workspace.write("acceptance/journeys.yaml", JOURNEY);
    git(&workspace.site(), &["init", "--quiet", "--initial-branch=main"]);
    commit(&workspace);
    workspace
}

pub fn commit(workspace: &Workspace) {
    git(&workspace.site(), &["add", "--all"]);
    git(&workspace.site(), &["commit", "--quiet", "--message", "change"]);
}

pub fn remove_the_about_page(workspace: &Workspace) {
    workspace.replace("app.py", "    \"/about\": (\"about\", \"About\"),\n", "");
    workspace.replace("templates/layout.html", "<a href=\"/about\">About</a>", "");
    fs::remove_file(workspace.site().join("templates/about.html")).unwrap();
}

fn verify(workspace: &Workspace, flags: &[&str]) -> Ran {
    workspace.run(&[&["verify", "--rev", "HEAD"], flags].concat())
}

fn reasons(ran: &Ran) -> &[Value] {
    ran.attempts()[0]["reasons"].as_array().unwrap()
}

#[test]
fn a_feature_with_its_tests_is_green_and_reads_as_behaviour() {
    let workspace = committed_site();
    workspace
        .replace("app.py", "PAGES = {\n", "PAGES = {\n    \"/team\": (\"team\", \"Team\"),\n")
        .replace("templates/layout.html", "</nav>", "<a href=\"/team\">Team</a></nav>")
        .write("templates/team.html", "<h1>Our team</h1>")
        .write("tests/test_team.py", "def test_team():\n    assert False\n");
    let ran = verify(&workspace, &[]);
    assert_eq!((ran.code, &ran.json["tests_not_run"]), (Some(0), &json!(["tests/test_team.py"])), "{ran}");
    let differences = ran.json["differences"].as_array().unwrap();
    let page = differences.iter().find(|own| own["subject"] == "/team").unwrap();
    assert!(page["change"] == "added" && fs::exists(page["screenshots"][1].as_str().unwrap()).unwrap(), "{ran}");
    assert_eq!(ran.json["git"]["branch"], "main");

    workspace.write("requirements.txt", "left-pad\n");
    let rejected = verify(&workspace, &[]);
    assert!(
        statuses(&rejected.ends("rejected", 1).json["baseline"]).is_empty() && rejected.stdout.contains("--trusted")
    );
}

#[test]
fn a_page_removed_on_purpose_is_one_finding_and_its_acceptance_covers_no_other() {
    let workspace = committed_site();
    remove_the_about_page(&workspace);
    let first = verify(&workspace, &["--trusted"]);
    assert_eq!((first.code, reasons(&first).len()), (Some(1), 1), "{first}");
    let id = reasons(&first)[0]["id"].as_str().unwrap();

    let accepted = verify(&workspace, &["--trusted", "--accept", id]);
    assert_eq!((accepted.code, &accepted.json["proof"]["accepted"]), (Some(0), &json!([id])), "{accepted}");
    assert!(accepted.json["accepted"][0]["id"] == id && accepted.json["baseline_from"] == first.run(), "{accepted}");

    workspace.replace("templates/layout.html", "\"/contact\"", "\"/contacts\"");
    let more = verify(&workspace, &["--trusted", "--accept", id]);
    assert!(more.code == Some(1) && reasons(&more).iter().all(|reason| reason["id"] != id), "{more}");
    assert!(verify(&workspace, &["--accept", "all"]).fails("bad_input", 2).contains("not the id"));
}

#[test]
fn a_trusted_change_brings_its_own_journeys_and_says_what_they_no_longer_check() {
    let workspace = committed_site();
    workspace.replace("templates/pricing.html", "Plans and prices", "What it costs").replace(
        "acceptance/journeys.yaml",
        "Plans and prices",
        "What it costs",
    );
    verify(&workspace, &[]).ends("rejected", 1);
    let ran = verify(&workspace, &["--trusted"]);
    let change = &ran.json["journey_changes"][0];
    assert_eq!((ran.code, &change["name"], &change["change"]), (Some(0), &json!("plans"), &json!("altered")), "{ran}");
    assert!(change["no_longer_checks"].to_string().contains("Plans and prices"), "{ran}");
}
