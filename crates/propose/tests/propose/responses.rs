//! OpenAI's Responses API, in the shapes that its Python SDK declares.

use axum::http::Response;
use serde_json::{Value, json};
use sitemend_propose::{Answer, Model, ModelOptions};

use crate::mock::{Mock, PATCH, error, options, reply};
use crate::providers::{assert_patch, round};
use crate::tools::{PNG, round as pictured_round};

fn response(output: Value) -> Value {
    let usage =
        json!({ "input_tokens": 1000, "output_tokens": 50, "output_tokens_details": { "reasoning_tokens": 30 } });
    json!({ "status": "completed", "error": null, "incomplete_details": null, "output": output, "usage": usage })
}

fn message(phase: &str, part: Value) -> Value {
    json!({ "type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "phase": phase, "content": [part] })
}

fn text(text: &str) -> Value {
    json!({ "type": "output_text", "text": text, "annotations": [] })
}

pub fn answering(answer: &str) -> Response<String> {
    reply(200, &[], response(json!([message("final_answer", text(answer))])))
}

fn call() -> Value {
    json!({ "type": "function_call", "id": "fc_1", "call_id": "call_1", "name": "search", "arguments": "{\"text\": \"sent\"}" })
}

fn on(mock: &Mock) -> ModelOptions {
    options("openai:m", Some(&format!("{}/v1/responses", mock.url)))
}

fn model(mock: &Mock) -> Model {
    Model::new(on(mock), &|_| None).unwrap()
}

#[tokio::test]
async fn reasoning_and_calls_go_back_unchanged_and_nothing_is_stored() {
    let reasoning = json!({ "type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed" });
    let output = [reasoning, message("commentary", text("Looking.")), call()];
    let mock = Mock::giving([reply(200, &[], response(json!(output))), answering(PATCH)]).await;
    let round = pictured_round(ModelOptions { screenshots: Some(true), tool_calls: 1, ..on(&mock) }).await;
    assert_eq!((round.input_tokens, round.output_tokens, round.tool_calls.len()), (2000, 100, 1));

    let (first, second) = (mock.received()[0].json(), mock.received()[1].json());
    assert_eq!((&first["store"], &first["include"]), (&json!(false), &json!(["reasoning.encrypted_content"])));
    assert!(first["instructions"].is_string() && first["max_output_tokens"] == 16_000);
    let image = json!({ "type": "input_image", "image_url": format!("data:image/png;base64,{PNG}"), "detail": "auto" });
    assert_eq!(first["input"][0]["content"][1], image);
    let tool = &first["tools"][0];
    assert!(tool["type"] == "function" && tool["strict"] == false && tool["parameters"]["required"] == json!(["path"]));

    let input = second["input"].as_array().unwrap();
    assert_eq!((&input[0], &input[1..4]), (&first["input"][0], &output[..]));
    assert!(input[4]["type"] == "function_call_output" && input[4]["call_id"] == "call_1");
    assert!(input[4]["output"].as_str().unwrap().contains("app.py:5"));
    let format = &second["text"]["format"];
    assert!(second["tool_choice"] == "none" && format["type"] == "json_schema" && format["name"].is_string());
    assert!(format["strict"] == true && format["schema"]["type"] == "object");
}

#[tokio::test]
async fn a_model_with_no_encrypted_reasoning_keeps_its_tools_and_is_sent_no_stored_ids() {
    let refusal = error(400, "Encrypted content is not supported with this model.");
    let output = json!([{ "type": "reasoning", "id": "rs_1", "summary": [] }, call()]);
    let mock = Mock::giving([refusal, reply(200, &[], response(output)), answering(PATCH)]).await;
    let mut model = model(&mock);
    assert_patch(&round(&mut model).await);
    let last = mock.received()[2].json();
    assert_eq!((last.get("include"), last["input"][1].get("id")), (None, None));
    assert!(last["input"][1]["call_id"] == "call_1" && model.take_warnings().is_empty());
}

#[tokio::test]
async fn replies_that_end_badly_say_how() {
    let incomplete = |reason: &str| {
        let mut body = response(json!([message("final_answer", text(PATCH))]));
        (body["status"], body["incomplete_details"]) = ("incomplete".into(), json!({ "reason": reason }));
        body
    };
    for (body, cause) in [
        (incomplete("max_output_tokens"), "cut off"),
        (incomplete("content_filter"), "refused"),
        (incomplete("reasoning_deadline_exceeded"), "reasoning_deadline_exceeded"),
        (response(json!([message("final_answer", json!({ "type": "refusal", "refusal": "Not this" }))])), "Not this"),
        (response(json!([message("commentary", text(PATCH))])), "no JSON"),
    ] {
        let round = round(&mut model(&Mock::giving([reply(200, &[], body)]).await)).await;
        assert!(matches!(&round.answer, Answer::Unusable(why) if why.contains(cause)), "{cause}: {round:?}");
    }
}

#[tokio::test]
async fn a_failure_under_status_200_is_retried_and_costs_no_tools() {
    let error = json!({ "code": "server_error", "message": "Something broke" });
    let failed = || {
        reply(200, &[("retry-after-ms", "1")], json!({ "status": "failed", "error": error, "output": [], "tools": [] }))
    };
    let mock = Mock::giving([failed(), answering(PATCH)]).await;
    assert_patch(&round(&mut model(&mock)).await);
    assert_eq!(mock.received()[0].json(), mock.received()[1].json());

    let round = round(&mut model(&Mock::giving([failed(), failed(), failed()]).await)).await;
    assert!(matches!(&round.answer, Answer::Unavailable(why) if why.contains("Something broke")), "{round:?}");
}
