use std::sync::atomic::Ordering;

use axum::http::Response;
use serde_json::{Value, json};
use sitemend_core::redact::Redactor;
use sitemend_propose::{Answer, Brief, Diagnosis, Model, ModelOptions, Round};

use crate::mock::{Bench, Mock, PATCH, anthropic, bedrock, error, openai, reply};
use crate::visit::Visit;

const APP: &str = "KEY = 'hunter2'\n\n@app.post('/send')\ndef send():\n    return 'Sent'\n";
pub const PNG: &str = "iVBORw0KGgo=";

/// A round on a failure whose page, of which there is a picture, shows `text`.
async fn round_showing(text: &str, options: ModelOptions, bench: &Bench) -> Round<Diagnosis> {
    let long = "line\n".repeat(9000);
    let hidden = [".env", "config/secrets.yml", ".github/ci.yml", "sitemend.toml"].map(|path| (path, "sent canary"));
    let files = [&[("form.html", "<button>Send</button>"), ("app.py", APP), ("long.txt", &long)], &hidden[..]].concat();
    let visit = Visit::to(&files).open_file("/", "form.html").misses("Thanks");
    let mut journeys = visit.brief().journeys.to_vec();
    let page = journeys[0].steps.last_mut().unwrap().page.get_or_insert_default();
    (page.screenshot, page.text) = (Some(PNG.to_owned()), text.to_owned());
    let brief = Brief { journeys: &journeys, ..visit.brief() };
    Model::new(options, &|_| None).unwrap().propose(&brief, &Redactor::new(["hunter2"]), bench).await
}

pub async fn round(options: ModelOptions) -> Round<Diagnosis> {
    let round = round_showing("Send", options, &Bench::default()).await;
    assert!(matches!(round.answer, Answer::Given(_)), "{round:?}");
    round
}

fn calling(calls: &[(&str, Value)]) -> Response<String> {
    let calls = calls.iter().enumerate().map(|(id, (name, input))| {
        json!({ "id": format!("c{id}"), "type": "function", "function": { "name": name, "arguments": input.to_string() } })
    });
    let message = json!({ "content": null, "tool_calls": calls.collect::<Value>() });
    reply(200, &[], json!({ "choices": [{ "message": message, "finish_reason": "tool_calls" }] }))
}

async fn results(calls: &[(&str, Value)], bench: &Bench) -> Vec<String> {
    let mock = Mock::giving([calling(calls), openai(PATCH, "stop")]).await;
    let round = round_showing("", ModelOptions { tool_calls: 20, ..mock.options("openai:m") }, bench).await;
    let sent = mock.received()[1].json();
    assert!(!sent.to_string().contains("hunter2") && !sent.to_string().contains("canary"), "{sent}");
    assert_eq!((round.tool_calls.len(), &sent["messages"][3]["tool_call_id"]), (calls.len(), &json!("c0")));
    sent["messages"].as_array().unwrap()[3..]
        .iter()
        .map(|result| result["content"].as_str().unwrap().to_owned())
        .collect()
}

#[tokio::test]
async fn each_tool_answers_within_its_bounds() {
    let (bench, check) = (Bench::default(), ("run_check", json!({ "name": "unit tests" })));
    let calls = [
        ("read_file", json!({ "path": "./app.py", "first_line": "3", "last_line": 4 })),
        ("read_file", json!({ "path": "long.txt" })),
        ("search", json!({ "text": "SENT" })),
        ("list_routes", json!({})),
        ("inspect_manifest", json!({ "folder": "/" })),
        check.clone(),
        check,
    ];
    let expected = [
        "app.py, lines 3 to 4 of 5:\n@app.post('/send')\ndef send():\n</data>",
        "lines 1 to 1600 of 9000",
        "<data>\napp.py:5: return 'Sent'\n</data>",
        "POST /send (send) app.py:",
        "form.html (21 bytes)\nlong.txt (45000 bytes)\n</data>",
        "1 failed, with [redacted]",
        "1 failed, with [redacted]",
    ];
    for (result, expected) in results(&calls, &bench).await.iter().zip(expected) {
        assert!(result.contains(expected), "{expected}\n{result}");
    }
    assert_eq!(bench.0.load(Ordering::Relaxed), 1);
}

#[tokio::test]
async fn secrets_other_files_and_other_commands_are_out_of_reach() {
    let paths = [".env", "config/secrets.yml", "sitemend.toml", "../app.py", "/app.py"];
    let mut calls: Vec<_> = paths.map(|path| ("read_file", json!({ "path": path }))).into();
    calls.extend([("run_check", json!({ "name": "ls" })), ("shell", json!({})), ("search", json!("text"))]);
    calls.push(("search", json!({ "text": "hunt" })));
    let bench = Bench::default();
    let mut results = results(&calls, &bench).await;
    assert!(results.pop().unwrap().contains("No line"), "a search must not spell a secret out");
    assert!(results.iter().all(|result| result.starts_with("<data>\nError: ")), "{results:?}");
    assert_eq!(bench.0.load(Ordering::Relaxed), 0);
}

#[tokio::test]
async fn anthropic_gets_a_picture_and_its_own_turn_back_unchanged() {
    let content = json!([
        { "type": "thinking", "thinking": "hm", "signature": "s" },
        { "type": "tool_use", "id": "t1", "name": "list_routes", "input": {} },
    ]);
    let call = reply(200, &[], json!({ "content": content, "stop_reason": "tool_use" }));
    let mock = Mock::giving([call, anthropic(PATCH, "end_turn")]).await;
    round(mock.options("anthropic:m")).await;
    let (first, second) = (mock.received()[0].json(), mock.received()[1].json());
    assert_eq!((&first["messages"][0]["content"][0]["source"]["data"], first.get("tool_choice")), (&json!(PNG), None));
    assert_eq!(first["tools"][0]["input_schema"]["required"], json!(["path"]));
    assert_eq!((&second["messages"][0], &second["messages"][1]["content"]), (&first["messages"][0], &content));
    let result = &second["messages"][2]["content"][0];
    assert!(result["tool_use_id"] == "t1" && result["content"].as_str().unwrap().contains("/send"), "{result}");
}

#[tokio::test]
async fn bedrock_gets_a_picture_and_tool_results() {
    let content = json!([{ "toolUse": { "toolUseId": "t1", "name": "list_routes", "input": {} } }]);
    let call = reply(200, &[], json!({ "output": { "message": { "content": content } }, "stopReason": "tool_use" }));
    let mock = Mock::giving([call, bedrock(PATCH, "end_turn")]).await;
    round(mock.options("bedrock:m")).await;
    let sent = mock.received()[1].json();
    assert_eq!(sent["messages"][0]["content"][1]["image"], json!({ "format": "png", "source": { "bytes": PNG } }));
    assert_eq!(sent["toolConfig"]["tools"][0]["toolSpec"]["inputSchema"]["json"]["type"], "object");
    let result = &sent["messages"][2]["content"][0]["toolResult"];
    assert!(
        result["toolUseId"] == "t1" && result["content"][0]["text"].as_str().unwrap().contains("/send"),
        "{result}"
    );
}

#[tokio::test]
async fn a_model_that_never_stops_calling_is_cut_off() {
    let three = || calling(&[(); 3].map(|()| ("list_routes", json!({}))));
    let mock = Mock::giving([three(), three(), three(), three()]).await;
    let round = round_showing("", mock.options("openai:m"), &Bench::default()).await;
    assert!(matches!(&round.answer, Answer::Unusable(why) if why.contains("none were left")), "{round:?}");
    assert_eq!((round.tool_calls.len(), mock.received().len()), (4, 3));
    assert_eq!(mock.received()[2].json()["tool_choice"], "none");

    let mock = Mock::giving([three(), three()]).await;
    let round =
        round_showing("", ModelOptions { token_budget: 9000, ..mock.options("openai:m") }, &Bench::default()).await;
    assert_eq!((round.tool_calls.len(), mock.received()[0].json().get("tools")), (0, None));
}

#[tokio::test]
async fn a_server_that_refuses_tools_or_pictures_is_asked_without_them() {
    let sent = |mock: &Mock| -> Vec<[bool; 3]> {
        let bodies = mock.received().into_iter().map(|request| request.json().to_string());
        bodies.map(|body| [PNG, "\"tools\"", "response_format"].map(|part| body.contains(part))).collect()
    };
    let refusals = [error(500, "image input is not supported"), error(400, "m does not support tools")];
    let mock = Mock::giving(refusals.into_iter().chain([openai(PATCH, "stop")])).await;
    round(ModelOptions { screenshots: Some(true), ..mock.options("openai:m") }).await;
    assert_eq!(sent(&mock), [[true, true, false], [false, true, false], [false, false, true]]);

    let mock = Mock::giving([error(400, "bad request"), openai(PATCH, "stop")]).await;
    round(mock.options("openai:m")).await;
    assert_eq!(sent(&mock), [[false, true, false], [false, false, false]]);
}

#[tokio::test]
async fn a_page_that_shows_a_secret_is_not_pictured() {
    let mock = Mock::giving([anthropic(PATCH, "end_turn")]).await;
    round_showing("Your key is hunter2", mock.options("anthropic:m"), &Bench::default()).await;
    assert!(mock.received()[0].json()["messages"][0]["content"].is_string());
}

#[tokio::test]
async fn hypotheses_are_ranked_and_must_name_real_files() {
    let mut answer: Value = serde_json::from_str(PATCH).unwrap();
    answer["plan"] = json!(["Submit the form.", 7]);
    answer["hypotheses"] =
        json!([{ "file": "nowhere.py" }, { "file": "app.py", "line": 99, "cause": "a" }, { "file": "form.html" }, 3]);
    let mock = Mock::giving([openai(&answer.to_string(), "stop")]).await;
    let Answer::Given(given) = round(mock.options("openai:m")).await.answer else { panic!() };
    let ranked: Vec<_> = given.hypotheses.iter().map(|guess| (guess.file.as_str(), guess.line, guess.score)).collect();
    assert_eq!(
        (ranked, given.plan),
        (vec![("app.py", 5, 0.67), ("form.html", 1, 0.33)], vec!["Submit the form.".into()])
    );
}

#[tokio::test]
async fn a_later_round_keeps_what_was_looked_up_while_the_files_stay_the_same() {
    let search = calling(&[("search", json!({ "text": "Sent" }))]);
    let mock = Mock::giving([search, openai(PATCH, "stop"), openai(PATCH, "stop"), openai(PATCH, "stop")]).await;
    let mut model = Model::new(ModelOptions { tool_calls: 5, ..mock.options("openai:m") }, &|_| None).unwrap();
    for app in [APP, APP, "print()"] {
        let visit = Visit::to(&[("form.html", "<button>Send</button>"), ("app.py", app)]).open_file("/", "form.html");
        model.propose(&visit.misses("Thanks").brief(), &Redactor::default(), &Bench::default()).await;
    }
    let holds_the_answer = |nth: usize| mock.received()[nth].json().to_string().contains("app.py:5: return");
    assert_eq!([0, 2, 3].map(holds_the_answer), [false, true, false]);
}
