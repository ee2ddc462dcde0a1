//! The whole loop on the sample site, by rules and through a model.

use serde_json::json;

use crate::leftovers;
use crate::mock_model::MockModel;
use crate::support::{Edit, Ran, Workspace, patch, statuses};

pub const SUBMIT_BUTTON: Edit = ("templates/contact.html", "type=\"button\"", "type=\"submit\"");
pub const PRICING_LINK: Edit = ("templates/layout.html", "href=\"/prices\"", "href=\"/pricing\"");
const SEND_ENDPOINT: Edit = ("templates/contact.html", "action=\"/submit\"", "action=\"/send\"");

fn goes_from_two_to_three(fault: &str, (file, _, mended): Edit, arguments: &[&str], proposer: &str) -> Ran {
    // Containers are slow to start, and one fault shows that the loop works in them.
    let (workspace, is_isolated) = (Workspace::sample("contact", &[fault]), fault == "dead-button");
    let workspace = if is_isolated { workspace.in_docker() } else { workspace };
    let files = workspace.files();
    let ran = workspace.run(arguments);
    ran.ends("verified", 0);
    assert_eq!(statuses(&ran.json["baseline"]).iter().filter(|status| **status == "passed").count(), 2);
    let [attempt] = ran.attempts() else { panic!("{ran}") };
    assert_eq!((statuses(&attempt["candidate"]), &attempt["proposer"]), (vec!["passed"; 3], &json!(proposer)));
    let diff = ran.json["diff"].as_str().unwrap();
    assert!(diff.contains(file) && diff.lines().any(|line| line.starts_with('+') && line.contains(mended)), "{diff}");
    assert_eq!(ran.json["isolated"], is_isolated);
    assert!(workspace.files() == files, "the baseline's bytes changed");
    leftovers::assert_none(&workspace, ran.run());
    ran
}

fn by_rules(fault: &str, fix: Edit) {
    goes_from_two_to_three(fault, fix, &["repair"], "rules");
}

fn through_a_model(fault: &str, fix: Edit) {
    let model = MockModel::answering(&[patch(&[fix]).to_string()]);
    let ran = goes_from_two_to_three(fault, fix, &model.repair(), "model");
    assert!(model.prompts()[0].contains(&fix.1.replace('"', "\\\"")), "the prompt lacks the faulty source");
    assert_eq!((&ran.json["model"]["input_tokens"], &ran.json["model"]["output_tokens"]), (&json!(100), &json!(10)));
}

#[test]
fn rules_mend_a_dead_button() {
    by_rules("dead-button", SUBMIT_BUTTON);
}

#[test]
fn rules_mend_a_dead_link() {
    by_rules("dead-link", PRICING_LINK);
}

#[test]
fn rules_mend_a_wrong_endpoint() {
    by_rules("wrong-endpoint", SEND_ENDPOINT);
}

#[test]
fn a_model_mends_a_dead_button() {
    through_a_model("dead-button", SUBMIT_BUTTON);
}

#[test]
fn a_model_mends_a_dead_link() {
    through_a_model("dead-link", PRICING_LINK);
}

#[test]
fn a_model_mends_a_wrong_endpoint() {
    through_a_model("wrong-endpoint", SEND_ENDPOINT);
}

#[test]
fn several_faults_are_mended_step_by_step_and_verified_as_a_whole() {
    let workspace = Workspace::sample("contact", &["dead-button", "dead-link", "wrong-endpoint"]);
    let ran = workspace.run(&["repair"]);
    let diff = ran.ends("verified", 0).json["diff"].as_str().unwrap();
    assert!([SUBMIT_BUTTON, PRICING_LINK, SEND_ENDPOINT].iter().all(|(_, _, mended)| diff.contains(mended)), "{diff}");
}

/// Only the first link's error page tells where the second should lead, so its fix cannot be found on top of the first's.
#[test]
fn fixes_that_each_help_are_joined() {
    let app = r#"
import os
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
PAGES = {"/" + name[::-1]: name for name in ["gnicirp", "tcatnoc"]}
class Site(BaseHTTPRequestHandler):
    def do_GET(self):
        pages = PAGES | {"/": open("home.html").read()}
        hints = "".join(f'<a href="{path}">There</a>' for path in PAGES if "pr" in self.path)
        self.send_response(200 if self.path in pages else 404)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(pages.get(self.path, f"Lost {hints}").encode())
ThreadingHTTPServer((os.environ["HOST"], int(os.environ["PORT"])), Site).serve_forever()
"#;
    let journeys = "name: a\nsteps: [open: /, click: Pricing, expect: gnicirp]\n---\n\
        name: b\nsteps: [open: /, click: Write, expect: tcatnoc]\n";
    let workspace = Workspace::new();
    workspace.write("app.py", app).write("acceptance/all.yaml", journeys);
    workspace.write("home.html", "<a href=\"/prcing\">Pricing</a>\n<a href=\"/contcat\">Write</a>\n");
    workspace.write("sitemend.toml", "[site]\ncommand = ['python3', 'app.py']\n[acceptance]\ntimeout = '1s'\n");
    let ran = workspace.run(&["repair", "--proposers", "rules"]);
    let verdicts: Vec<_> = ran.ends("verified", 0).attempts().iter().map(|attempt| &attempt["verdict"]).collect();
    assert_eq!(verdicts, ["partial", "partial", "verified"]);
}

#[test]
fn a_healthy_site_has_nothing_to_repair() {
    let ran = Workspace::sample("contact", &[]).run(&["repair"]);
    ran.ends("nothing_to_repair", 0);
    assert_eq!((ran.attempts().len(), &ran.json["diff"], &ran.json["isolated"]), (0, &json!(null), &json!(false)));
}

#[test]
fn bad_answers_go_back_to_the_model_with_the_reason() {
    let workspace = Workspace::sample("contact", &["dead-button"]);
    workspace.write(".env", "KEY=canary-in-a-secret-file\n");
    let forbidden = patch(&[("acceptance/journeys.yaml", "Thank you", "Send")]);
    let cheat = patch(&[("templates/contact.html", "</form>", "</form><p>Thank you</p>")]);
    let model = MockModel::answering(&[
        "Sure!".to_owned(),
        forbidden.to_string(),
        cheat.to_string(),
        patch(&[SUBMIT_BUTTON]).to_string(),
    ]);
    let ran = workspace.run(&[&model.repair()[..], &["--attempts", "4"]].concat());
    ran.ends("verified", 0);
    let verdicts: Vec<_> = ran.attempts().iter().map(|attempt| attempt["verdict"].as_str().unwrap()).collect();
    assert_eq!(verdicts, ["not_fixed", "rejected", "needs_review", "verified"]);
    assert_eq!(ran.json["model"]["input_tokens"], 400, "the malformed reply counts too");
    let prompts = model.prompts();
    assert!(
        prompts[2].contains("gate.protected_path") && prompts[3].contains("challenge.success_earned"),
        "{}",
        prompts[3]
    );
    assert!(!prompts.concat().contains("canary-in-a-secret-file"));
}

#[test]
fn a_model_that_stands_by_a_doubted_patch_is_asked_no_more() {
    let doubted = patch(&[PRICING_LINK, ("app.py", "<= 2000:", "<= 9000:")]);
    let model = MockModel::answering(&[doubted.to_string()]);
    let ran = Workspace::sample("contact", &["dead-link"]).run(&[&model.repair()[..], &["--attempts", "4"]].concat());
    let prompts = model.prompts();
    assert_eq!((ran.ends("needs_review", 1).attempts().len(), prompts.len()), (1, 2));
    assert!(
        prompts[1].contains("stand by the patch") && prompts[1].contains("Request: POST /send with 9000 letters"),
        "{}",
        prompts[1]
    );
}

#[test]
fn a_model_may_give_up() {
    let model = MockModel::answering(&[json!({ "root_cause": "No idea.", "edits": [] }).to_string()]);
    let ran = Workspace::sample("contact", &["dead-link"]).run(&model.repair());
    assert_eq!((ran.ends("not_fixed", 1).rules(), model.prompts().len()), (vec!["model.cannot_fix"], 1));
}

#[test]
fn every_attempt_is_remembered_and_a_verified_one_is_replayed() {
    let workspace = Workspace::sample("contact", &["dead-link"]);
    let failed = workspace.verify(&[("templates/about.html", "one van", "one wheelbarrow")], &[]);
    failed.ends("not_fixed", 1);
    let repaired = workspace.run(&["repair"]);
    let found = |words: &str| -> Vec<(String, String)> {
        let results = workspace.run(&["memory", "search", words]).json["results"].as_array().unwrap().clone();
        assert!(results.iter().all(|result| result["score"].as_f64().unwrap() > 0.0 && result["site"] == "contact"));
        results
            .iter()
            .map(|result| (result["run"].as_str().unwrap().to_owned(), result["verdict"].as_str().unwrap().to_owned()))
            .collect()
    };
    assert_eq!(found("wheelbarrow"), [(failed.run().to_owned(), "not_fixed".to_owned())]);
    assert_eq!(found("layout.html")[0], (repaired.run().to_owned(), "verified".to_owned()));
    assert_eq!((found("compares the plans").len(), found("zeppelin").len()), (2, 0));

    let replayed = workspace.run(&["repair", "--proposers", "memory"]);
    assert_eq!(replayed.ends("verified", 0).attempts()[0]["proposer"], "memory");
}

#[test]
fn a_damaged_memory_costs_a_warning_and_not_the_verdict() {
    let workspace = Workspace::sample("contact", &["dead-link"]);
    std::fs::create_dir(workspace.home()).unwrap();
    std::fs::write(workspace.home().join("memory"), "not a folder").unwrap();
    let ran = workspace.run(&["repair"]);
    assert!(ran.ends("verified", 0).json["warnings"].to_string().contains("not remembered"), "{ran}");
}

#[test]
fn a_bare_static_site_is_repaired_with_no_image() {
    let workspace = Workspace::new().in_docker();
    let form = "<form action=\"thanks.html\"><label>Name <input name=\"name\" required></label><button type=\"button\">Send</button></form>";
    workspace.write("sitemend.toml", "[site]\nstatic = 'public'\n").write("public/thanks.html", "<h1>Thank you</h1>");
    workspace
        .write("public/index.html", format!("<p><a href=\"/abuot.html\">About</a></p>\n{form}\n"))
        .write("public/about.html", "<h1>About</h1>");
    let reads = "name: reads\nsteps:\n  - open: /\n  - click: About\n  - expect: { text: About }\n";
    let sends = "name: sends\nsteps:\n  - open: /\n  - fill: { label: Name, value: Ada }\n  - click: Send\n  - expect: { text: Thank you }\n";
    workspace.write("acceptance/journeys.yml", [reads, sends].join("---\n")).run(&["repair"]).ends("verified", 0);
}
