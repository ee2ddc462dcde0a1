//! The user's own suite as the judge: Playwright Test, pytest-playwright, and a runner that only knows `BASE_URL`.

use std::fs;
use std::process::Command;

use crate::support::{Ran, Workspace, patch, project_root, statuses};

const CONFIGURATION: &str = r#"import { defineConfig } from "@playwright/test";
export default defineConfig({
  testDir: "e2e",
  expect: { timeout: 4000 },
  use: { baseURL: "http://localhost:3000" },
  webServer: { command: "false", url: "http://localhost:3000" },
});"#;
const IN_TYPESCRIPT: &str = r#"import { expect, test } from "@playwright/test";
test("sends a message", async ({ page }) => {
  await page.goto("/contact");
  await page.getByLabel("Name").fill("Ada");
  await page.getByLabel("Email").fill("ada@example.com");
  await page.getByLabel("Message").fill("Do you plant roofs?");
  await page.getByRole("button", { name: "Send" }).click();
  await expect(page.getByText("Thank you")).toBeVisible();
});"#;
const IN_PYTHON: &str = r#"from playwright.sync_api import expect
def test_plans(page):
    page.goto("/")
    page.get_by_role("link", name="Pricing").click()
    expect(page.get_by_text("Plans and prices")).to_be_visible()
"#;

/// The contact site with no journey of its own.
fn site_with(suite: &str, faults: &[&str]) -> Workspace {
    let workspace = Workspace::sample("contact", faults);
    fs::remove_dir_all(workspace.site().join("acceptance")).unwrap();
    let site = "[site]\ncommand = ['python3', 'app.py']\nimage = 'sitemend-python:local'\n";
    workspace.write("sitemend.toml", format!("{site}[[acceptance.suites]]\n{suite}"));
    workspace
}

fn with_runners(workspace: &Workspace, arguments: &[&str]) -> Ran {
    let installed = Command::new(project_root().join("deploy/install-playwright.sh")).output().unwrap();
    assert!(installed.status.success(), "{}", String::from_utf8_lossy(&installed.stderr));
    let path = format!("{}:{}", String::from_utf8_lossy(&installed.stdout).trim(), std::env::var("PATH").unwrap());
    Ran::of(workspace.command(arguments).arg("--json").env("PATH", path))
}

#[test]
fn a_dead_button_is_repaired_from_a_playwright_test_alone_and_a_fake_success_is_caught() {
    let workspace = site_with("command = ['playwright', 'test']", &["dead-button"]);
    workspace.write("playwright.config.ts", CONFIGURATION).write("e2e/contact.spec.ts", IN_TYPESCRIPT);
    let before = workspace.files();
    let repaired = with_runners(&workspace, &["repair", "--proposers", "rules"]);
    assert!(repaired.ends("verified", 0).json["diff"].as_str().unwrap().contains("type=\"submit\""), "{repaired}");
    assert!(repaired.json["baseline"]["journeys"][0].to_string().contains("e2e/contact.spec.ts"), "{repaired}");
    assert!(workspace.files() == before);

    let file = workspace.root().join("patch.json");
    let verify = |edits| {
        fs::write(&file, patch(edits).to_string()).unwrap();
        with_runners(&workspace, &["verify", "--patch", file.to_str().unwrap()])
    };
    let fake = [("templates/contact.html", "type=\"button\"", "type=\"button\" onclick=\"location = '/thanks'\"")];
    let faked = verify(&fake);
    assert!(faked.code == Some(1) && statuses(&faked.attempts()[0]["candidate"]) == ["passed"], "{faked}");

    let weaker = [("e2e/contact.spec.ts", "Thank you", "Write to us")];
    verify(&weaker).ends("rejected", 1);
    let unconfigured = [("playwright.config.ts", "\"e2e\"", "\"nowhere\"")];
    verify(&unconfigured).ends("rejected", 1);
}

#[test]
fn pytest_runs_in_a_container_of_its_own_and_its_steps_are_known() {
    let suite = "command = ['python3', '-m', 'pytest', 'e2e']\nimage = 'sitemend-tests:local'\n\
        install = [['apt-get', 'install', '-y', 'libatomic1'], ['pip', 'install', 'playwright==1.66.*', 'pytest-playwright==0.10.*']]";
    let workspace = site_with(suite, &[]).in_docker();
    workspace.write("e2e/test_site.py", IN_PYTHON).replace("templates/layout.html", "\"/pricing\"", "\"/prices\"");
    let ran = workspace.run(&["test"]);
    let test = ran.ends("failed", 1).json["baseline"]["journeys"][0].to_string();
    assert!(["test_plans", "e2e/test_site.py", "/prices", "Pricing"].iter().all(|part| test.contains(part)), "{ran}");
}

#[test]
fn another_runner_reports_by_junit_and_one_that_tests_nothing_never_passes() {
    let runner = r#"import os, sys, urllib.request
page = urllib.request.urlopen(os.environ["BASE_URL"]).read().decode()
failure = "" if "/pricing" in page else '<failure message="no link to the prices"/>'
open("out.xml", "w").write(f'<testsuite><testcase name="links">{failure}</testcase></testsuite>')
sys.exit(bool(failure))"#;
    let workspace = site_with("command = ['python3', 'e2e/run.py']\njunit = 'out.xml'", &[]);
    workspace.write("e2e/run.py", runner).run(&["test"]).ends("passed", 0);
    workspace.replace("templates/layout.html", "\"/pricing\"", "\"/prices\"");
    assert!(workspace.run(&["test"]).ends("failed", 1).stdout.contains("no link to the prices"));

    for (suite, cause) in [
        ("command = ['no-such-runner']", "no-such-runner"),
        ("command = ['true']", "ran no test"),
        ("command = ['true']\njunit = 'out.xml'", "did not write out.xml"),
        ("command = ['playwright', 'test']", "No tests found"),
        ("command = ['python3', '-m', 'pytest']", "ran no test"),
    ] {
        let ran = with_runners(&site_with(suite, &[]), &["test"]);
        assert!(ran.code == Some(2) && ran.json["error"]["message"].as_str().unwrap().contains(cause), "{ran}");
    }
}

#[test]
fn init_finds_a_suite() {
    let workspace = site_with("", &[]);
    fs::remove_file(workspace.site().join("sitemend.toml")).unwrap();
    let ran = workspace.write("playwright.config.ts", CONFIGURATION).run(&["init"]);
    assert!(workspace.read("sitemend.toml").contains(r#"command = ["npx", "playwright", "test"]"#), "{ran}");
}
