use std::time::Duration;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use sitemend_core::redact::Redactor;
use sitemend_propose::{Answer, Diagnosis, Model, ModelOptions, Round};

use crate::mock::{Bench, Mock, PATCH, anthropic, bedrock, error, lookup, openai, options, reply};
use crate::visit::Visit;

pub async fn round(model: &mut Model) -> Round<Diagnosis> {
    let visit = Visit::to(&[("form.html", "<button>Send</button>")]).open_file("/", "form.html").misses("Thanks");
    fn is_send<T: Send>(future: T) -> T {
        future
    }
    is_send(model.propose(&visit.brief(), &Redactor::default(), &Bench::default())).await
}

#[track_caller]
pub fn assert_patch(round: &Round<Diagnosis>) {
    assert!(matches!(&round.answer, Answer::Given(given) if given.patch.edits[0].replace == "submit"), "{round:?}");
}

#[track_caller]
fn unavailable(round: Round<Diagnosis>) -> String {
    let Answer::Unavailable(why) = round.answer else { panic!("{round:?}") };
    why
}

fn keys(body: &Value) -> Vec<&str> {
    body.as_object().unwrap().keys().map(String::as_str).collect()
}

#[tokio::test]
async fn anthropic_gets_one_key_a_version_and_a_schema() {
    let mock = Mock::giving([anthropic(PATCH, "end_turn")]).await;
    let variables =
        [("ANTHROPIC_API_KEY", "own-key\n"), ("ANTHROPIC_AUTH_TOKEN", "token"), ("OPENAI_API_KEY", "other")];
    let round = round(&mut mock.model("anthropic:claude-x", &variables)).await;
    assert_patch(&round);
    assert_eq!((round.input_tokens, round.output_tokens), (1000, 50));
    let (sent, body) = (&mock.received()[0], mock.received()[0].json());
    assert_eq!(sent.path, "/v1/messages");
    assert_eq!((sent.header("x-api-key"), sent.header("authorization")), (Some("own-key"), None));
    assert_eq!(sent.header("anthropic-version"), Some("2023-06-01"));
    assert_eq!(keys(&body), ["model", "max_tokens", "system", "messages", "tools", "output_config"]);
    assert_eq!(body["output_config"]["format"]["schema"]["additionalProperties"], false);
}

#[tokio::test]
async fn a_compatible_server_needs_no_key_and_gets_a_strict_schema_when_it_has_no_tools() {
    let mock = Mock::giving([openai(PATCH, "stop")]).await;
    let options = ModelOptions { tool_calls: 0, ..mock.options("openai:qwen3:8b") };
    assert_patch(&round(&mut Model::new(options, &lookup(&[("ANTHROPIC_API_KEY", "other")])).unwrap()).await);
    let (sent, body) = (&mock.received()[0], mock.received()[0].json());
    assert_eq!((sent.path.as_str(), sent.header("authorization")), ("/v1/chat/completions", None));
    assert_eq!(keys(&body), ["model", "max_tokens", "messages", "response_format"]);
    assert_eq!(body["model"], "qwen3:8b");
    let schema = &body["response_format"]["json_schema"]["schema"];
    for object in [schema, &schema["properties"]["edits"]["items"], &schema["properties"]["hypotheses"]["items"]] {
        assert_eq!(object["required"], json!(keys(&object["properties"])));
        assert_eq!(object["additionalProperties"], false);
    }
}

#[tokio::test]
async fn bedrock_takes_a_bearer_key_and_its_schema_as_a_string() {
    let mock = Mock::giving([bedrock(PATCH, "end_turn")]).await;
    let round = round(&mut mock.model("bedrock:us.claude-v1:0", &[("AWS_BEARER_TOKEN_BEDROCK", "own-key")])).await;
    assert_patch(&round);
    assert_eq!(round.input_tokens, 1000);
    let (sent, body) = (&mock.received()[0], mock.received()[0].json());
    assert_eq!(sent.path, "/model/us.claude-v1%3A0/converse");
    assert_eq!(sent.header("authorization"), Some("Bearer own-key"));
    assert_eq!(keys(&body), ["system", "messages", "inferenceConfig", "toolConfig", "outputConfig"]);
    let schema = body["outputConfig"]["textFormat"]["structure"]["jsonSchema"]["schema"].as_str().unwrap();
    assert_eq!(serde_json::from_str::<Value>(schema).unwrap()["type"], "object");
}

/// Worked out from the specification, not by the crate that signs.
#[tokio::test]
async fn bedrocks_signature_matches_the_request_that_arrived() {
    let mock = Mock::giving([bedrock(PATCH, "end_turn")]).await;
    let variables = [
        ("AWS_ACCESS_KEY_ID", "id"),
        ("AWS_SECRET_ACCESS_KEY", "secret"),
        ("AWS_SESSION_TOKEN", "t"),
        ("AWS_REGION", "eu-west-3"),
    ];
    assert_patch(&round(&mut mock.model("bedrock:claude-v1:0", &variables)).await);
    let sent = &mock.received()[0];
    let hmac = |key: Vec<u8>, text: &str| {
        let pad = |with: u8| (0..64).map(|at| key.get(at).unwrap_or(&0) ^ with).collect::<Vec<u8>>();
        let inner = Sha256::digest([pad(0x36), text.into()].concat());
        Sha256::digest([pad(0x5c), inner.to_vec()].concat()).to_vec()
    };
    let names = "content-type;host;x-amz-date;x-amz-security-token";
    let headers: String = names.split(';').map(|name| format!("{name}:{}\n", sent.header(name).unwrap())).collect();
    let body = hex::encode(Sha256::digest(&sent.body));
    let canonical = format!("POST\n/model/claude-v1%253A0/converse\n\n{headers}\n{names}\n{body}");
    let time = sent.header("x-amz-date").unwrap();
    let scope = format!("{}/eu-west-3/bedrock/aws4_request", &time[..8]);
    let key = scope.split('/').fold(b"AWS4secret".to_vec(), hmac);
    let signature =
        hmac(key, &format!("AWS4-HMAC-SHA256\n{time}\n{scope}\n{}", hex::encode(Sha256::digest(canonical))));
    let wanted =
        format!("AWS4-HMAC-SHA256 Credential=id/{scope}, SignedHeaders={names}, Signature={}", hex::encode(signature));
    assert_eq!(sent.header("authorization"), Some(wanted.as_str()));
}

#[test]
fn a_key_goes_only_to_its_own_vendor_and_never_in_the_clear() {
    let all = [("OPENAI_API_KEY", "openai"), ("NEBIUS_API_KEY", "nebius"), ("NVIDIA_API_KEY", "nvidia")];
    let key =
        |url, variables| Model::new(options("openai:m", url), &lookup(variables)).map(|model| model.secrets().concat());
    assert_eq!(key(None, &all).unwrap(), "openai");
    assert_eq!(key(Some("https://api.tokenfactory.nebius.com/v1"), &all).unwrap(), "nebius");
    assert_eq!(key(Some("integrate.api.nvidia.com"), &all).unwrap(), "nvidia");
    assert_eq!(key(Some("http://gpu.example:8000"), &all).unwrap(), "");
    assert_eq!(key(Some("http://gpu.example:8000"), &[("SITEMEND_MODEL_KEY", "mine")]).unwrap(), "mine");
    assert!(key(Some("integrate.api.nvidia.com"), &all[..1]).unwrap_err().to_string().contains("NVIDIA_API_KEY"));
}

#[test]
fn bad_options_name_their_cause() {
    for (model, cause) in [
        ("claude", "PROVIDER:NAME"),
        ("openai:", "PROVIDER:NAME"),
        ("gemini:pro", "not a model provider"),
        ("anthropic:claude", "ANTHROPIC_API_KEY"),
        ("bedrock:claude", "AWS_REGION"),
    ] {
        let error = Model::new(options(model, None), &lookup(&[("ANTHROPIC_API_KEY", " ")])).err().unwrap();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[tokio::test]
async fn a_patch_is_found_among_prose_fences_and_drafts() {
    let draft = r#"{"edits": []}"#;
    for text in [
        format!("Here {{it}} is:\n```json\n{PATCH}\n```\nGood luck {{\"a\": 1}}"),
        format!("<think>{draft}</think>{PATCH}"),
        format!("Not {draft} but {}", PATCH.replace("0.9", r#""high", "notes": 1"#)),
    ] {
        assert_patch(&round(&mut Mock::giving([openai(&text, "stop")]).await.model("openai:m", &[])).await);
    }
}

#[tokio::test]
async fn bad_replies_are_unusable_and_still_counted() {
    for (model, reply, cause) in [
        ("openai:m", openai("I would change the button.", "stop"), "no JSON object"),
        ("openai:m", openai(&PATCH[..PATCH.len() - 2], "stop"), "not valid JSON"),
        ("openai:m", openai(r#"{"edits": [{"file": "a"}]}"#, "stop"), "not a valid patch"),
        ("openai:m", openai(&PATCH.replace("submit", "[redacted]"), "stop"), "stands for a secret"),
        ("openai:m", openai(PATCH, "length"), "cut off"),
        ("anthropic:m", anthropic(PATCH, "max_tokens"), "cut off"),
        ("anthropic:m", anthropic("", "refusal"), "refused"),
        ("anthropic:m", anthropic(PATCH, "newly_invented"), "newly_invented"),
        ("bedrock:m", bedrock(PATCH, "guardrail_intervened"), "refused"),
    ] {
        let round = round(&mut Mock::giving([reply]).await.model(model, &[])).await;
        assert!(matches!(&round.answer, Answer::Unusable(why) if why.contains(cause)), "{cause}: {round:?}");
        assert_eq!((round.input_tokens, round.output_tokens), (1000, 50));
    }
}

#[tokio::test]
async fn no_edits_means_cannot_fix() {
    let mock = Mock::giving([openai(r#"{"explanation": "The database is gone.", "edits": []}"#, "stop")]).await;
    let Answer::Given(Diagnosis { patch, .. }) = round(&mut mock.model("openai:m", &[])).await.answer else { panic!() };
    assert_eq!((patch.edits.len(), patch.explanation.as_str()), (0, "The database is gone."));
}

#[tokio::test]
async fn a_failed_schema_is_sent_again_and_both_are_counted() {
    let mock = Mock::giving([anthropic("{", "schema_enforcement_failed"), anthropic(PATCH, "end_turn")]).await;
    let round = round(&mut mock.model("anthropic:m", &[])).await;
    assert_patch(&round);
    assert_eq!(round.input_tokens, 2000);
}

#[tokio::test]
async fn what_a_server_refuses_is_changed_and_remembered() {
    let refusals = [error(400, "Use 'max_completion_tokens' instead of 'max_tokens'"), error(400, "response_format?")];
    let mock = Mock::giving(refusals.into_iter().chain([openai(PATCH, "stop"), openai(PATCH, "stop")])).await;
    let mut model = Model::new(ModelOptions { tool_calls: 0, ..mock.options("openai:m") }, &|_| None).unwrap();
    assert_patch(&round(&mut model).await);
    assert_patch(&round(&mut model).await);
    assert_eq!(keys(&mock.received()[3].json()), ["model", "max_completion_tokens", "messages"]);
    assert!(matches!(&model.take_warnings()[..], [only] if only.contains("without the JSON schema")));
}

#[tokio::test]
async fn a_base_that_needs_no_v1_is_found() {
    let mock = Mock::giving([error(404, "no such path"), openai(PATCH, "stop")]).await;
    assert_patch(&round(&mut mock.model("openai:m", &[])).await);
    assert_eq!(mock.received()[1].path, "/chat/completions");
}

#[tokio::test]
async fn passing_failures_are_retried_twice() {
    let mock = Mock::giving([error(429, "slow down"), error(529, "overloaded"), anthropic(PATCH, "end_turn")]).await;
    assert_patch(&round(&mut mock.model("anthropic:m", &[])).await);
    let mock = Mock::giving([503; 4].map(|status| error(status, "down"))).await;
    assert!(unavailable(round(&mut mock.model("anthropic:m", &[])).await).contains("503: down"));
    assert_eq!(mock.received().len(), 3);
}

#[tokio::test]
async fn lasting_failures_are_not_retried_and_do_not_show_the_key() {
    for (refusal, cause) in [
        (error(401, "Incorrect key: own-key"), "check OPENAI_API_KEY"),
        (reply(429, &[], json!({ "error": { "code": "insufficient_quota" } })), "insufficient_quota"),
        (reply(429, &[("retry-after", "3600")], json!({})), "429"),
        (reply(500, &[("x-should-retry", "false")], json!({})), "500"),
        (reply(307, &[("location", "/elsewhere")], json!({})), "307"),
        (reply(200, &[], json!({ "hello": "world" })), "no message"),
    ] {
        let mock = Mock::giving([refusal, openai(PATCH, "stop")]).await;
        let why = unavailable(round(&mut mock.model("openai:m", &[("OPENAI_API_KEY", "own-key")])).await);
        assert!(why.contains(cause) && !why.contains("own-key"), "{why}");
        assert_eq!(mock.received().len(), 1);
    }
}

#[tokio::test]
async fn a_silent_server_is_unavailable() {
    let options = ModelOptions { timeout: Duration::from_millis(200), ..Mock::giving([]).await.options("openai:m") };
    let why = unavailable(round(&mut Model::new(options, &|_| None).unwrap()).await);
    assert!(why.contains("did not answer within 200ms"), "{why}");
}

#[tokio::test]
async fn the_budget_caps_each_reply_and_stops_calls_even_when_usage_is_not_reported() {
    let silent = reply(200, &[], json!({ "choices": [{ "message": { "content": "no ".repeat(1000) } }] }));
    let mock = Mock::giving([silent, openai(PATCH, "stop")]).await;
    let mut model = Model::new(ModelOptions { token_budget: 2000, ..mock.options("openai:m") }, &|_| None).unwrap();
    let first = round(&mut model).await;
    assert_eq!(mock.received()[0].json()["max_tokens"], 2000 - first.input_tokens);
    assert!(matches!(round(&mut model).await.answer, Answer::BudgetSpent(_)));
    assert_eq!(mock.received().len(), 1);
}

#[tokio::test]
async fn a_probe_costs_a_few_tokens_and_tells_a_wrong_key() {
    let mock = Mock::giving([anthropic("Yes", "max_tokens"), error(401, "invalid x-api-key")]).await;
    let mut model = mock.model("anthropic:m", &[]);
    assert_eq!(model.probe().await, Ok(format!("anthropic:m answers at {}", mock.url)));
    assert_eq!(mock.received()[0].json()["max_tokens"], 16);
    assert!(model.probe().await.unwrap_err().contains("ANTHROPIC_API_KEY"));
}
