//! `sitemend import`.

use serde_json::{Value, json};

use crate::support::{Ran, Workspace, statuses};

fn chrome_recording() -> Value {
    let change =
        |name: &str, value: &str| json!({ "type": "change", "selectors": [[format!("aria/{name}")]], "value": value });
    let reaches = |path: &str| json!([{ "type": "navigation", "url": format!("http://localhost:5000{path}") }]);
    json!({ "title": "Chrome", "steps": [
        { "type": "setViewport", "width": 1000, "height": 700 },
        { "type": "navigate", "url": "http://localhost:5000/" },
        { "type": "click", "selectors": [["aria/Contact"], ["a:nth-of-type(4)"]], "assertedEvents": reaches("/contact") },
        change("Name", "Ada"),
        change("Email", "ada@example.com"),
        change("Message", "Hello: do you plant roofs, too? #1"),
        { "type": "click", "selectors": [["aria/Send"], ["button"]], "assertedEvents": reaches("/thanks") },
        { "type": "waitForExpression", "expression": "window.done" },
    ] })
}

fn selenium_project() -> Value {
    let commands = [
        ["open", "/", ""],
        ["click", "linkText=Contact", ""],
        ["type", "id=name", "Ada"],
        ["assertValue", "id=name", "Ada"],
        ["sendKeys", "id=name", " King"],
        ["assertValue", "id=name", "Ada King"],
        ["select", "id=topic", "label=Sales"],
        ["assertSelectedLabel", "id=topic", "Sales"],
        ["type", "name=message", "Hello"],
        ["sendKeys", "id=email", "ada@example.com${KEY_ENTER}"],
        ["assertText", "css=h1", "Thank you"],
        ["assertNotText", "css=h1", "Thank"],
    ];
    let commands =
        commands.map(|[command, target, value]| json!({ "command": command, "target": target, "value": value }));
    let home = json!({ "name": "Home", "commands": [commands[0]] });
    json!({ "url": "http://localhost:5000", "tests": [home, { "name": "Selenium", "commands": commands }] })
}

#[test]
fn imported_journeys_pass_on_a_healthy_site_and_fail_on_a_broken_one() {
    let workspace = Workspace::sample("contact", &[]);
    workspace.write("sitemend.toml", "[site]\ncommand = ['python3', 'app.py']\n[acceptance]\njourneys = 'imported'");
    for (file, recording) in [("a.json", chrome_recording()), ("b.side", selenium_project())] {
        let imported = workspace.write(file, recording.to_string()).run(&["import", file, "--out", "imported"]);
        assert_eq!(imported.code, Some(i32::from(file == "a.json")), "{imported}");
    }
    assert_eq!(statuses(&workspace.run(&["test"]).ends("passed", 0).json["baseline"]), ["passed"; 3]);

    workspace.replace("templates/contact.html", "action=\"/send\"", "action=\"/sent\"");
    assert_eq!(statuses(&workspace.run(&["test"]).ends("failed", 1).json["baseline"]), ["failed", "passed", "failed"]);
}

#[test]
fn yaml_goes_to_stdout_and_what_was_left_out_to_stderr() {
    let workspace = Workspace::new();
    workspace.write("a.json", chrome_recording().to_string());
    let plain = Ran::of(&mut workspace.command(&["import", "a.json"]));
    assert!(plain.stdout.starts_with("format: 1\nname: Chrome\n"), "{plain}");
    assert!(plain.stderr.contains("step 8 (waitForExpression window.done) is not converted"), "{plain}");

    let document = workspace.run(&["import", "a.json"]).json;
    assert_eq!((&document["format"], &document["journeys"][0]["yaml"]), (&json!(1), &json!(plain.stdout)));
    assert_eq!(document["skipped"][0]["journey"], "Chrome");
}

#[test]
fn one_existing_file_means_that_none_is_written() {
    let workspace = Workspace::new();
    workspace.write("b.side", selenium_project().to_string()).write("out/selenium.yaml", "mine");
    let before = workspace.files();
    let refused = workspace.run(&["import", "b.side", "--out", "out"]);
    assert!(refused.fails("bad_input", 2).contains("selenium.yaml already exists"));
    assert_eq!(workspace.files(), before);
}

#[test]
fn a_file_that_is_no_recording_is_bad_input() {
    let workspace = Workspace::new();
    workspace.write("script.js", "await page.goto('/')").write("wide.json", b"\xff\xfe{\0}\0");
    for (file, cause) in
        [("script.js", "script.js:1:1: not valid JSON"), ("wide.json", "not UTF-8"), ("gone", "cannot read")]
    {
        assert!(workspace.run(&["import", file]).fails("bad_input", 2).contains(cause), "{file}");
    }
}
