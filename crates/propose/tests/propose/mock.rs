//! A stand-in for a hosted model: it gives scripted replies and keeps what it was sent.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::body::Bytes;
use axum::http::{HeaderMap, Response, Uri};
use serde_json::{Value, json};
use sitemend_propose::{Model, ModelOptions, Workbench};

pub const PATCH: &str = r#"{"root_cause": "Wrong type.", "explanation": "Submit.", "confidence": 0.9,
  "edits": [{"file": "form.html", "find": "button", "replace": "submit", "occurrence": null}]}"#;

/// A site with one check, whose runs it counts.
#[derive(Default)]
pub struct Bench(pub AtomicUsize);

impl Workbench for Bench {
    fn checks(&self) -> Vec<String> {
        vec!["unit tests".to_owned()]
    }

    async fn run_check(&self, _: &str) -> String {
        self.0.fetch_add(1, Ordering::Relaxed);
        "1 failed, with hunter2".to_owned()
    }

    fn announce(&self, _: &str) {}
}

#[derive(Clone)]
pub struct Received {
    pub path: String,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl Received {
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(|value| value.to_str().unwrap())
    }
}

pub struct Mock {
    pub url: String,
    received: Arc<Mutex<Vec<Received>>>,
}

impl Mock {
    /// Once the replies run out, it never answers.
    pub async fn giving(replies: impl IntoIterator<Item = Response<String>>) -> Self {
        let replies = Arc::new(Mutex::new(VecDeque::from_iter(replies)));
        let received = Arc::new(Mutex::new(Vec::new()));
        let log = Arc::clone(&received);
        let app = axum::Router::new().fallback(move |uri: Uri, headers: HeaderMap, body: Bytes| async move {
            log.lock().unwrap().push(Received { path: uri.to_string(), headers, body });
            let next = replies.lock().unwrap().pop_front();
            match next {
                Some(reply) => reply,
                None => std::future::pending().await,
            }
        });
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(async { axum::serve(listener, app).await });
        Self { url, received }
    }

    pub fn received(&self) -> Vec<Received> {
        self.received.lock().unwrap().clone()
    }

    pub fn options(&self, model: &str) -> ModelOptions {
        options(model, Some(&self.url))
    }

    pub fn model(&self, model: &str, variables: &[(&str, &str)]) -> Model {
        Model::new(self.options(model), &lookup(variables)).unwrap()
    }
}

pub fn options(model: &str, url: Option<&str>) -> ModelOptions {
    let (model, url) = (model.to_owned(), url.map(str::to_owned));
    ModelOptions {
        model,
        url,
        source_budget: 24_000,
        token_budget: 100_000,
        timeout: Duration::from_secs(60),
        screenshots: None,
        tool_calls: 4,
    }
}

pub fn lookup<'a>(variables: &'a [(&str, &str)]) -> impl Fn(&str) -> Option<String> + 'a {
    move |name| variables.iter().find(|(own, _)| *own == name).map(|(_, value)| (*value).to_owned())
}

pub fn reply(status: u16, headers: &[(&str, &str)], body: Value) -> Response<String> {
    let builder = headers.iter().fold(Response::builder(), |builder, (name, value)| builder.header(*name, *value));
    builder.status(status).body(body.to_string()).unwrap()
}

pub fn error(status: u16, message: &str) -> Response<String> {
    reply(status, &[("retry-after-ms", "1")], json!({ "error": { "message": message } }))
}

pub fn openai(text: &str, finish: &str) -> Response<String> {
    let choice = json!({ "message": { "content": text, "refusal": null }, "finish_reason": finish });
    reply(200, &[], json!({ "choices": [choice], "usage": { "prompt_tokens": 1000, "completion_tokens": 50 } }))
}

pub fn anthropic(text: &str, stop: &str) -> Response<String> {
    let content = json!([{ "type": "thinking", "thinking": "{\"edits\": []}" }, { "type": "text", "text": text }]);
    let usage = json!({ "input_tokens": 700, "cache_creation_input_tokens": 200, "cache_read_input_tokens": 100, "output_tokens": 50 });
    reply(200, &[], json!({ "content": content, "stop_reason": stop, "usage": usage }))
}

pub fn bedrock(text: &str, stop: &str) -> Response<String> {
    let content = json!([{ "reasoningContent": { "reasoningText": { "text": "hm" } } }, { "text": text }]);
    let usage = json!({ "inputTokens": 900, "cacheReadInputTokens": 100, "outputTokens": 50 });
    reply(200, &[], json!({ "output": { "message": { "content": content } }, "stopReason": stop, "usage": usage }))
}
