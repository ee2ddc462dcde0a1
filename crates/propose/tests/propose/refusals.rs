//! What servers refuse, what is changed for them, and that the user hears of each loss.

use axum::http::Response;
use serde_json::{Value, json};
use sitemend_propose::{Answer, Model};

use crate::mock::{Mock, PATCH, anthropic, bedrock, error, openai, reply};
use crate::providers::{assert_patch, round};
use crate::responses::answering;

fn use_responses() -> Response<String> {
    let said = "Function tools with reasoning_effort are not supported for m in /v1/chat/completions. To use function \
                tools, use /v1/responses or set reasoning_effort to 'none'.";
    error(400, said)
}

fn sent(mock: &Mock) -> Vec<Value> {
    mock.received().iter().map(|request| request.json()).collect()
}

fn at(mock: &Mock, path: &str) -> Model {
    let options = crate::mock::options("openai:m", Some(&format!("{}{path}", mock.url)));
    Model::new(options, &|_| None).unwrap()
}

#[tokio::test]
async fn a_gateway_that_refuses_tools_on_chat_gets_them_over_responses_from_then_on() {
    for (base, path, model) in [
        ("/v1", "/v1/responses", "m"),
        ("/llm/v1/chat/completions?team=a", "/llm/v1/responses?team=a", "m"),
        ("/openai/deployments/mine/chat/completions?api-version=2024-10-21", "/openai/v1/responses", "mine"),
    ] {
        let mock = Mock::giving([use_responses(), answering(PATCH), answering(PATCH)]).await;
        let mut asked = at(&mock, base);
        assert_patch(&round(&mut asked).await);
        assert_patch(&round(&mut asked).await);
        for request in &mock.received()[1..] {
            let body = request.json();
            assert_eq!(
                (&*request.path, &body["model"], &body["tools"][0]["name"]),
                (path, &json!(model), &json!("read_file"))
            );
        }
        assert_eq!(asked.take_warnings(), [""; 0]);
    }
}

#[tokio::test]
async fn without_responses_the_tools_cost_the_reasoning_and_only_then_are_dropped() {
    let mock = Mock::giving([use_responses(), error(404, "no route"), openai(PATCH, "stop")]).await;
    let mut model = at(&mock, "/v1");
    assert_patch(&round(&mut model).await);
    assert!(sent(&mock)[2]["reasoning_effort"] == "none" && sent(&mock)[2]["tools"].is_array());
    assert!(matches!(&model.take_warnings()[..], [only] if only.contains("without reasoning")));

    let mock = Mock::giving([use_responses(), error(405, "no"), use_responses(), openai(PATCH, "stop")]).await;
    let mut model = at(&mock, "/v1");
    assert_patch(&round(&mut model).await);
    assert_eq!((sent(&mock)[3].get("reasoning_effort"), sent(&mock)[3].get("tools")), (None, None));
    assert!(model.take_warnings()[1].contains("without tools"));
}

#[tokio::test]
async fn a_probe_offers_tools_and_tells_when_they_are_refused() {
    let mock = Mock::giving([use_responses(), answering("Yes")]).await;
    assert_eq!(at(&mock, "/v1").probe().await, Ok(format!("openai:m answers at {}", mock.url)));
    assert!(sent(&mock).iter().all(|body| body["tools"].is_array()));

    let mock = Mock::giving([error(400, "m does not support tools, own-key"), openai("Yes", "stop")]).await;
    let told = mock.model("openai:m", &[("OPENAI_API_KEY", "own-key")]).probe().await.unwrap();
    assert!(told.contains("so it works without tools") && !told.contains("own-key"), "{told}");
}

#[tokio::test]
async fn a_low_limit_on_replies_lowers_only_the_cap() {
    for (name, said, cap) in [
        ("bedrock:m", "The maximum tokens you requested exceeds the model limit of 10000. Try again", 10_000),
        ("bedrock:m", "#/max_tokens: 16000 is not less or equal to 2,048", 2048),
        ("anthropic:m", "max_tokens: 16000 > 8192, which is the maximum allowed for m-20240620", 8192),
        ("openai:m", "Error code: 400 - max_tokens is too large", 4000),
        ("openai:m", "Invalid max_tokens value, the valid range of max_tokens is [1, 4096]", 4096),
    ] {
        let answer = match name {
            "bedrock:m" => bedrock(PATCH, "end_turn"),
            "anthropic:m" => anthropic(PATCH, "end_turn"),
            _ => openai(PATCH, "stop"),
        };
        let mock = Mock::giving([error(400, said), answer]).await;
        let mut model = mock.model(name, &[]);
        assert_patch(&round(&mut model).await);
        let [mut first, second] = sent(&mock).try_into().unwrap();
        *first.pointer_mut(if name == "bedrock:m" { "/inferenceConfig/maxTokens" } else { "/max_tokens" }).unwrap() =
            cap.into();
        assert_eq!(first, second, "{said}");
        assert!(matches!(&model.take_warnings()[..], [only] if only.contains(&format!("limited to {cap} tokens"))));
    }
}

#[tokio::test]
async fn a_full_context_is_not_taken_for_a_low_limit() {
    let full = error(400, "input length and `max_tokens` exceed context limit: 9000 + 16000 > 20000");
    let mock = Mock::giving([full, anthropic(PATCH, "end_turn")]).await;
    let mut model = mock.model("anthropic:m", &[]);
    assert_patch(&round(&mut model).await);
    assert!(model.take_warnings()[0].contains("1/2 of --source-budget"));
}

#[tokio::test]
async fn nova_gets_plain_tool_schemas_and_its_bad_calls_are_retried_before_tools_are_dropped() {
    let bad_call = || reply(424, &[("retry-after-ms", "1")], json!({ "message": "Try your request again." }));
    for (failures, has_tools) in [(2, true), (3, false)] {
        let mock = Mock::giving((0..failures).map(|_| bad_call()).chain([bedrock(PATCH, "end_turn")])).await;
        let mut model = mock.model("bedrock:m", &[]);
        assert_patch(&round(&mut model).await);
        let schema = &sent(&mock)[0]["toolConfig"]["tools"][0]["toolSpec"]["inputSchema"]["json"];
        assert!(schema.as_object().unwrap().keys().eq(["type", "properties", "required"]));
        assert_eq!(sent(&mock)[failures]["toolConfig"].is_object(), has_tools);
        assert_eq!(model.take_warnings().is_empty(), has_tools);
    }
}

#[tokio::test]
async fn a_compatible_server_gets_the_schema_beside_tools_only_after_a_reply_that_needed_it() {
    let mock = Mock::giving([openai("I would change the button.", "stop"), openai(PATCH, "stop")]).await;
    let mut model = mock.model("openai:m", &[]);
    assert!(matches!(round(&mut model).await.answer, Answer::Unusable(_)));
    assert_patch(&round(&mut model).await);
    assert_eq!(sent(&mock).iter().map(|body| body["response_format"].is_object()).collect::<Vec<_>>(), [false, true]);
}
