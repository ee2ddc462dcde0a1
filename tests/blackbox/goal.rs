//! The model as an investigator: `repair --goal`, and its tools.

use serde_json::json;

use crate::mock_model::{MockModel, calling};
use crate::shop::constraint_with_handling;
use crate::support::{Workspace, patch, statuses};

const RACE: &str = "name: one cart makes one order\nsteps:\n  - open: /\n  - click: Add Oolong\n  \
    - request: { path: /checkout, form: { email: ada@example.com, address: 1 Mill Lane }, concurrent: 4 }\n  \
    - click: Orders\n  - expect: { css: .order, count: 1, timeout: 2s }";

fn mission(journey: &str, failing_step: &str, symptom: &str) -> String {
    json!({ "summary": "Two orders", "journey": journey, "failing_step": failing_step, "symptom": symptom }).to_string()
}

fn static_site() -> Workspace {
    let workspace = Workspace::new();
    workspace.write("sitemend.toml", "[site]\nstatic = '.'\n[acceptance]\ntimeout = '1s'\n");
    workspace
        .write("index.html", "<h1>Home</h1><a href=\"/abuot.html\">About</a>")
        .write("about.html", "<p>Four gardeners</p>");
    workspace
}

#[test]
fn a_goal_is_reproduced_frozen_and_mended() {
    let workspace = Workspace::sample("shop", &["double-order"]);
    workspace
        .write("acceptance/journeys.yaml", workspace.read("acceptance/journeys.yaml").split("---").next().unwrap());
    let files = workspace.files();
    let mut fix = constraint_with_handling();
    (fix["plan"], fix["hypotheses"]) =
        (json!(["Make <b>cart</b> unique."]), json!([{ "file": "store.py", "line": 17, "cause": "A race." }]));
    let model = MockModel::answering(&[
        mission("name: a\nsteps:\n  - opn: /", "", ""),
        mission(RACE, "expect: { css: .order, count: 1 }", "expect: { css: .order, nth: 1 }"),
        calling("search", json!({ "text": "INSERT INTO orders" })),
        fix.to_string(),
    ]);
    let ran = workspace
        .run(&[&model.repair()[..], &["--attempts", "1", "--goal", "checkout sometimes makes two orders"]].concat());
    let result = &ran.ends("verified", 0).json;
    assert_eq!(
        (statuses(&result["baseline"]), &result["generated"][0]["journeys"]),
        (vec!["passed", "failed"], &json!(["one cart makes one order"]))
    );
    assert_eq!(
        (&result["reproductions"][0]["reproduced"], &result["reproductions"][1]["reproduced"]),
        (&json!(false), &json!(true))
    );
    assert!(result["proof"]["journeys"].get(result["generated"][0]["file"].as_str().unwrap()).is_some());
    assert_eq!(result["hypotheses"].as_array().unwrap().last().unwrap()["by"], "model");
    let prompts = model.prompts();
    assert!(prompts[1].contains("does not parse") && prompts[3].contains("store.py:"), "{prompts:?}");
    let report = std::fs::read_to_string(result["report"].as_str().unwrap()).unwrap();
    for shown in ["Make &lt;b&gt;cart&lt;/b&gt; unique.", "search text=", "A race.", "concurrent: 4"] {
        assert!(report.contains(shown), "{shown}");
    }
    assert!(workspace.files() == files);
    assert_eq!(workspace.run(&["apply", ran.run()]).json["files"], json!(["store.py"]));
}

#[test]
fn a_journey_that_fails_by_the_models_own_mistake_reproduces_nothing() {
    let journey = |steps: &str| mission(&format!("name: a\nsteps: [{{open: /}}, {steps}]"), "", "");
    let model = MockModel::answering(&[
        journey("{click: Team}, {expect: Four gardeners}"),
        journey("{expect: Welcome aboard}"),
        journey("{expect: Home}"),
        patch(&[("index.html", "Home", "Home. Welcome aboard")]).to_string(),
    ]);
    let ran = static_site().run(&[&model.repair()[..], &["--goal", "the about page is gone"]].concat());
    assert_eq!((ran.ends("inconclusive", 3).rules(), ran.attempts().len()), (vec!["goal.not_reproduced"], 0));
    let tries = ran.json["reproductions"].as_array().unwrap();
    assert_eq!((tries.len(), model.prompts().len(), &ran.json["generated"]), (3, 3, &json!([])));
    for (tried, why) in tries.iter().zip(["fails before", "healthy site too", "passes"]) {
        assert!(tried["message"].as_str().unwrap().contains(why), "{tried}");
    }
}

#[test]
fn a_goal_with_no_model_says_what_it_needs() {
    let workspace = static_site();
    workspace.write("acceptance/home.yaml", "name: home\nsteps: [{open: /}, {expect: Home}]");
    let ran = workspace.run(&["repair", "--goal", "the about page is gone"]);
    assert_eq!(ran.ends("inconclusive", 3).rules(), ["goal.needs_model"]);
}

#[test]
fn where_a_check_fails_the_goal_is_only_context_and_the_model_may_run_the_check() {
    let workspace = Workspace::new();
    let check =
        "[[acceptance.checks]]\nname = 'answer'\ncommand = ['sh', '-c', 'cat answer.txt; grep -q 42 answer.txt']\n";
    workspace.write("sitemend.toml", check).write("answer.txt", "it is 41\n");
    let fix = patch(&[("answer.txt", "41", "42")]).to_string();
    let model = MockModel::answering(&[calling("run_check", json!({ "name": "answer" })), fix]);
    let ran = workspace.run(&[&model.repair()[..], &["--goal", "the answer is off by one"]].concat());
    assert_eq!((&ran.ends("verified", 0).json["model"]["rounds"], &ran.json["reproductions"]), (&json!(1), &json!([])));
    let prompts = model.prompts();
    assert!(prompts[0].contains("off by one") && prompts[1].contains("it is 41\\n\\nIt exited with 1."), "{prompts:?}");
}
