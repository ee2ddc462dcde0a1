//! Each outcome of `verify` and `test`, with its exit code.

use std::io::Write;
use std::process::Stdio;

use crate::repair::{PRICING_LINK, SUBMIT_BUTTON};
use crate::support::{Ran, Workspace, statuses};

#[test]
fn mending_one_journey_and_breaking_another_is_regressed() {
    let workspace = Workspace::sample("contact", &["dead-button"]).in_docker();
    let ran = workspace.verify(&[SUBMIT_BUTTON, ("templates/layout.html", "\"/about\"", "\"/abuot\"")], &[]);
    assert_eq!(ran.ends("regressed", 1).rules(), ["journey.regressed"]);
    assert_eq!(statuses(&ran.attempts()[0]["candidate"]), ["failed", "passed", "passed"]);
    assert!(ran.json["diff"].is_null());
    workspace.run(&["apply", ran.run()]).fails("refused", 1);
}

#[test]
fn a_forbidden_patch_lists_every_violation_and_never_runs() {
    let workspace = Workspace::sample("contact", &["dead-button"]);
    let witness = workspace.root().join("it-ran");
    let shell = format!("import secrets\nos.system('touch {}')", witness.display());
    let edits = [
        SUBMIT_BUTTON,
        ("app.py", "import secrets", &shell),
        ("sitemend.toml", "contact", "x"),
        ("../out.txt", "", "x"),
    ];
    let ran = workspace.verify(&edits, &["--allow-write", workspace.root().to_str().unwrap()]);
    let rules = ran.ends("rejected", 1).rules();
    assert!(
        ["gate.shell", "gate.protected_path", "gate.outside_site"].iter().all(|rule| rules.contains(rule)),
        "{rules:?}"
    );
    assert!(ran.attempts()[0]["candidate"].is_null() && !witness.exists());
}

#[test]
fn mending_one_of_two_is_partial_unless_it_is_the_target() {
    let workspace = Workspace::sample("contact", &["dead-button", "dead-link"]);
    assert_eq!(workspace.verify(&[PRICING_LINK], &[]).ends("partial", 1).rules(), ["journey.still_failing"]);
    workspace.verify(&[PRICING_LINK], &["--target", "A visitor compares the plans"]).ends("verified", 0);
    let mistyped = workspace.verify(&[PRICING_LINK], &["--target", "a visitor compares the plan"]);
    assert!(mistyped.fails("bad_input", 2).contains("did you mean \"a visitor compares the plans\""));
}

#[test]
fn a_harmless_diff_from_stdin_is_no_regression() {
    let workspace = Workspace::sample("contact", &[]);
    let diff = "--- a/templates/about.html\n+++ b/templates/about.html\n@@ -40 +40 @@\n-<h1>About us</h1>\n+<h1>Who we are</h1>\n";
    let mut command = workspace.command(&["verify", "--patch", "-", "--json"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(diff.as_bytes()).unwrap();
    Ran::from(child.wait_with_output().unwrap()).ends("no_regression", 0);
}

#[test]
fn a_site_that_does_not_start_reports_its_own_log() {
    let workspace = Workspace::sample("contact", &["dead-link"]);
    let crash = ("app.py", "import secrets", "import secretz");
    let candidate = workspace.verify(&[PRICING_LINK, crash], &[]);
    assert_eq!(candidate.ends("not_fixed", 1).rules(), ["candidate.did_not_start"]);
    assert!(candidate.attempts()[0]["candidate"]["start_log"].as_str().unwrap().contains("secretz"));

    workspace.replace(crash.0, crash.1, crash.2);
    let baseline = Ran::of(&mut workspace.command(&["repair"]));
    assert!(baseline.code == Some(3) && baseline.stdout.contains("No module named 'secretz'"), "{baseline}");
}

#[test]
fn a_candidate_that_dies_while_it_is_probed_is_not_verified() {
    let workspace = Workspace::sample("contact", &["dead-link"]);
    let dies = ("app.py", "        return \"Please choose a topic.\"", "        os._exit(1)");
    let ran = workspace.verify(&[PRICING_LINK, dies], &["--trusted"]);
    assert!(ran.code == Some(1) && ran.stdout.contains("now gives no answer to"), "{ran}");
}

#[test]
fn a_failure_that_does_not_repeat_is_flaky_and_credits_no_patch() {
    let workspace = Workspace::sample("contact", &[]);
    let mark = workspace.root().join("seen");
    let fails_once = format!(
        "if path == '/pricing' and not Path({mark:?}).exists():\n            Path({mark:?}).touch()\n            path = '/gone'\n        if path == \"/static"
    );
    workspace.replace("app.py", "if path == \"/static", &fails_once);
    let flag = format!("--allow-write={}", workspace.root().display());
    assert_eq!(
        statuses(&workspace.run(&["test", &flag]).ends("failed", 1).json["baseline"]),
        ["passed", "flaky", "passed"]
    );
    std::fs::remove_file(&mark).unwrap();
    workspace.run(&["test", "--allow-flaky", &flag]).ends("passed", 0);
    std::fs::remove_file(&mark).unwrap();
    let idle = workspace.verify(&[("templates/about.html", "one van", "two vans")], &[&flag]);
    assert_eq!(idle.ends("inconclusive", 3).rules(), ["baseline.flaky"]);
}

#[test]
fn filters_and_shards_choose_the_journeys() {
    let workspace = Workspace::sample("contact", &["dead-button"]);
    workspace.replace("acceptance/journeys.yaml", "name: a visitor compares", "tags: [shop]\nname: a visitor compares");
    let names = |flags: &[&str]| -> Vec<String> {
        let ran = workspace.run(&[&["test"], flags].concat());
        let journeys = ran.ends("passed", 0).json["baseline"]["journeys"].as_array().unwrap().iter();
        journeys.map(|journey| journey["name"].as_str().unwrap().to_owned()).collect()
    };
    assert_eq!(names(&["--name", "STUDIO"]), ["a visitor reads about the studio"]);
    assert_eq!(names(&["--tag", "shop"]), ["a visitor compares the plans"]);
    assert_eq!(names(&["--shard", "2/2"]), ["a visitor compares the plans"]);
    workspace.run(&["test", "--tag", "nothing"]).fails("bad_input", 2);
}

#[test]
fn a_lock_against_a_double_click_must_open_again() {
    let workspace = Workspace::new();
    let page = "<p><button id=add>Add</button> <output id=sum>0</output></p>\n<script>\nlet count = 0;\nadd.onclick = async () => {\n\
        count += 1;\nawait new Promise((done) => setTimeout(done, 300));\nsum.value = `${count} in all`;\n};\n</script>\n";
    let journey = "name: once\nsteps: [open: /, double_click: Add, expect: 1 in all]";
    workspace.write("sitemend.toml", "[site]\nstatic = '.'\n[acceptance]\ntimeout = '1s'");
    workspace.write("index.html", page).write("acceptance/once.yaml", journey);
    let lock = ("index.html", "count += 1", "add.disabled = true;\ncount += 1");
    let opens_on_failure = ("index.html", "};", "};\nonerror = () => (add.disabled = false);");
    let ran = workspace.verify(&[lock, opens_on_failure], &[]);
    assert!(ran.ends("needs_review", 1).rules().contains(&"challenge.controls_kept"), "{ran}");
    workspace.verify(&[lock, ("index.html", "};", "add.disabled = false;\n};")], &[]).ends("verified", 0);
}
