//! What people and their scripts read: the terminal, JSON, JUnit and HTML.

use std::fs;

use crate::checks::{FIX, faulty_library};
use crate::mock_model::{MockModel, REFUSAL};
use crate::support::{Ran, Workspace, files_under, patch, project_root};

#[test]
fn a_failure_carries_its_evidence() {
    let workspace = Workspace::sample("contact", &["wrong-endpoint"]);
    workspace.replace("templates/missing.html", "<h1>", "<script>console.error('lost again')</script><h1>");
    let ran = workspace.run(&["test", "--junit", "../junit.xml"]);
    let evidence = &ran.ends("failed", 1).json["baseline"]["journeys"][2]["evidence"];
    assert_eq!(
        (evidence["step"]["number"].as_u64(), evidence["step"]["location"]["line"].as_u64()),
        (Some(8), Some(22))
    );
    assert!(fs::read(evidence["screenshot"].as_str().unwrap()).unwrap().starts_with(b"\x89PNG"));
    assert!(fs::read_to_string(evidence["page_source"].as_str().unwrap()).unwrap().contains("<h1>Not found</h1>"));
    assert_eq!(
        (evidence["exchanges"][0]["path"].as_str(), evidence["exchanges"][0]["status"].as_u64()),
        (Some("/submit"), Some(404))
    );
    assert!(evidence["console"].to_string().contains("lost again"), "{evidence}");
    assert!(evidence["server_log"].as_str().unwrap().contains("POST /submit"));

    let shown = Ran::of(&mut workspace.command(&["show", ran.run()]));
    for expected in [
        "--> acceptance/journeys.yaml:22:5",
        "^^^^",
        "waited for:",
        "POST /submit → 404",
        "lost again",
        "sitemend repair",
    ] {
        assert!(shown.stdout.contains(expected), "no {expected} in {shown}");
    }
    assert_eq!(workspace.run(&["show", ran.run()]).json, ran.json);

    let junit = fs::read_to_string(workspace.root().join("junit.xml")).unwrap();
    let junit = roxmltree::Document::parse(&junit).unwrap();
    let cases = junit.descendants().filter(|node| node.has_tag_name("testcase"));
    let failed: Vec<bool> = cases.map(|case| case.children().any(|child| child.has_tag_name("failure"))).collect();
    assert_eq!((failed, junit.root_element().attribute("failures")), (vec![false, false, true], Some("1")));
}

#[test]
fn a_repair_shows_its_table_its_diff_and_the_next_command() {
    let workspace = Workspace::sample("contact", &["dead-link"]);
    let ran = Ran::of(
        workspace.command(&["repair", "--html", "../report.html"]).env("CLICOLOR_FORCE", "1").env_remove("NO_COLOR"),
    );
    assert!(ran.stdout.contains("\u{1b}[32m+    <a href=\"/pricing\">"), "{ran}");
    let plain = console::strip_ansi_codes(&ran.stdout).split_whitespace().collect::<Vec<_>>().join(" ");
    for expected in [
        "a visitor compares the plans ✗ failed ✓ passed",
        "2/3 3/3",
        "VERIFIED",
        "did not isolate",
        "Next: sitemend apply 2",
    ] {
        assert!(plain.contains(expected), "no {expected} in {plain}");
    }
    let page = fs::read_to_string(workspace.root().join("report.html")).unwrap();
    assert!(
        page.matches("src=\"data:image/png").count() >= 2
            && page.matches("src=\"").count() == page.matches("src=\"data:").count()
    );
    assert!(page.contains("GET /prices → 404") && page.contains("Candidate"));
}

#[test]
fn text_from_a_site_stays_text_and_secrets_stay_secret() {
    let workspace = Workspace::sample("contact", &["wrong-endpoint"]);
    let hostile = r"<script>console.error('<img src=x onerror=alert(1)> \x1b[2J ]]>')</script><h1>";
    workspace.replace("templates/missing.html", "<h1>", hostile);
    workspace.replace(
        "app.py",
        "if urlsplit(self.path).path == \"/send\"",
        "print(body, os.environ['API_KEY'])\n        if urlsplit(self.path).path == \"/send\"",
    );
    workspace.replace("acceptance/journeys.yaml", "value: Ada }", "value: \"${secret.NAME}\" }");
    fs::write(workspace.root().join("site.env"), "\u{feff}# for the site\r\nAPI_KEY=canary-key\r\n").unwrap();
    let arguments = ["repair", "--env-file", "../site.env", "--proposers", "memory", "--junit", "../home/junit.xml"];
    assert!(workspace.run(&arguments).fails("bad_input", 2).contains("SITEMEND_SECRET_NAME"));

    let ran = Ran::of(workspace.command(&arguments).env("SITEMEND_SECRET_NAME", "canary name&more"));
    assert!(
        ran.stdout.contains("name=[redacted]") && ran.stdout.contains(r"\u{1b}[2J") && !ran.stdout.contains('\u{1b}'),
        "{ran}"
    );
    assert!(!ran.to_string().contains("canary"), "{ran}");
    for (path, bytes) in files_under(&workspace.home()) {
        let text = String::from_utf8_lossy(&bytes);
        assert!(!text.contains("canary"), "{} holds a secret", path.display());
        assert!(!(path.ends_with("report.html") && text.contains("<img src=x")));
    }
    roxmltree::Document::parse(&fs::read_to_string(workspace.home().join("junit.xml")).unwrap()).unwrap();
}

#[test]
fn bad_input_exits_2_with_file_line_and_cause() {
    let workspace = Workspace::sample("contact", &[]);
    assert!(workspace.run(&["test", "--jobs", "0"]).fails("bad_input", 2).contains("--jobs"));
    assert!(workspace.run(&["show", "nothing"]).fails("bad_input", 2).contains("no run"));
    assert!(workspace.run(&["test", ".."]).fails("bad_input", 2).contains("sitemend init"));
    let typo = workspace.replace("acceptance/journeys.yaml", "- click: About", "- clik: About").run(&["test"]);
    let message = typo.fails("bad_input", 2);
    assert!(
        message.starts_with("acceptance/journeys.yaml:4:5")
            && message.contains("click")
            && typo.stderr.contains("^^^^"),
        "{typo}"
    );
    fs::remove_file(workspace.site().join("acceptance/journeys.yaml")).unwrap();
    assert!(workspace.run(&["test"]).fails("bad_input", 2).contains("empty"));
    assert_eq!(workspace.run(&["runs"]).json["runs"], serde_json::json!([]));
}

#[test]
fn a_site_cannot_read_the_users_other_files() {
    let workspace = Workspace::sample("contact", &[]);
    fs::write(workspace.root().join("private.txt"), "mine").unwrap();
    std::os::unix::fs::symlink("../../private.txt", workspace.site().join("acceptance/link.txt")).unwrap();
    for file in ["../../private.txt", "link.txt"] {
        workspace.write(
            "acceptance/upload.yaml",
            format!("name: up\nsteps:\n  - open: /\n  - upload: {{ label: File, file: {file} }}\n"),
        );
        assert!(workspace.run(&["test"]).fails("bad_input", 2).contains("outside"));
    }
    workspace.replace("sitemend.toml", "\"acceptance\"", "\"..\"");
    assert!(workspace.run(&["test"]).fails("bad_input", 2).contains("holds the site"));
}

#[test]
fn the_published_schemas_are_current() {
    let (workspace, published) = (Workspace::new(), files_under(&project_root().join("docs/schemas")));
    assert!(published.len() >= 3);
    for (path, bytes) in published {
        let subject = path.file_stem().unwrap().to_str().unwrap();
        assert!(
            workspace.run(&["schema", subject]).stdout.as_bytes() == bytes,
            "{subject} is outdated; run `make schemas`"
        );
    }
}

#[test]
fn a_report_replaces_an_earlier_report_and_no_other_file() {
    let workspace = faulty_library();
    workspace.verify(&[FIX], &[]).ends("verified", 0);
    let site = workspace.write("report.xml", "<?xml version='1.0'?>\n<testsuites name=\"pytest\"/>").files();
    for (flag, theirs) in [
        ("--html", "README"),
        ("--junit", "report.xml"),
        ("--markdown", "README"),
        ("--annotations", "run.py"),
        ("--export", "README"),
    ] {
        assert!(workspace.run(&["show", "last", flag, theirs]).fails("bad_input", 2).contains("exists"));
        let own = format!("../{flag}");
        for _ in 0..2 {
            let ran = workspace.run(&["show", "last", flag, &own]);
            assert!(!ran.ends("verified", 0).stderr.contains("cannot write"), "{ran}");
        }
    }
    assert!(workspace.run(&["test", "--html", "README"]).fails("bad_input", 2).contains("exists"));
    assert!(workspace.files() == site);

    let summary = workspace.root().join("summary");
    fs::write(&summary, "Earlier words\n").unwrap();
    Ran::of(workspace.command(&["show", "last", "--markdown"]).arg(&summary).env("GITHUB_STEP_SUMMARY", &summary));
    assert!(fs::read_to_string(summary).unwrap().starts_with("Earlier words\n## "));

    fs::write(workspace.root().join("fix.patch"), "My own").unwrap();
    assert!(workspace.run(&["pr", "last", "--out", ".."]).fails("bad_input", 2).contains("fix.patch exists"));
    for _ in 0..2 {
        workspace.run(&["pr", "last", "--out", "../out"]).ends("verified", 0);
    }
}

#[test]
fn what_a_models_server_refuses_is_a_warning_in_the_run() {
    let model = MockModel::answering(&[format!("{REFUSAL}mock does not support tools"), patch(&[FIX]).to_string()]);
    let ran = faulty_library().run(&model.repair());
    assert!(ran.ends("verified", 0).json["warnings"].to_string().contains("so it works without tools"), "{ran}");
}

/// The elements and attributes are those that `junit-10.xsd` of Jenkins's xUnit plug-in allows.
#[test]
fn junit_is_well_formed_whatever_a_test_is_called_and_keeps_to_jenkins_schema() {
    let workspace = Workspace::new();
    let check = "[[acceptance.checks]]\nname = \"a \\uFFFE <&>\"\ncommand = ['python3', '-c', 'exit(\"\\0 \\x1b \\uffff ]]>\")']";
    workspace.write("sitemend.toml", check).run(&["test", "--junit", "../junit.xml"]).ends("failed", 1);
    let junit = fs::read_to_string(workspace.root().join("junit.xml")).unwrap();
    for element in roxmltree::Document::parse(&junit).unwrap().descendants().filter(|node| node.is_element()) {
        let (required, optional): (&[&str], &[&str]) = match element.tag_name().name() {
            "testsuites" => (&[], &["name", "time", "tests", "failures", "errors"]),
            "testsuite" => (&["name", "tests", "failures", "errors"], &["time", "skipped", "timestamp"]),
            "testcase" => (&["name"], &["time", "classname"]),
            "failure" | "error" => (&[], &["type", "message"]),
            "system-out" => (&[], &[]),
            other => panic!("{other}"),
        };
        assert!(required.iter().all(|name| element.has_attribute(*name)), "{junit}");
        assert!(element.attributes().all(|own| [required, optional].concat().contains(&own.name())), "{junit}");
    }
}
