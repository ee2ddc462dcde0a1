//! An OpenAI-compatible server on loopback that gives scripted answers, in place of a hosted model.

use std::sync::{Arc, Mutex};

use axum::http::StatusCode;
use axum::{Json, Router};
use serde_json::{Value, json};

/// An answer that begins so is sent as an error.
pub const REFUSAL: &str = "400 ";

pub struct MockModel {
    url: String,
    prompts: Arc<Mutex<Vec<String>>>,
    _runtime: tokio::runtime::Runtime,
}

pub fn calling(tool: &str, arguments: Value) -> String {
    let function = json!({ "name": tool, "arguments": arguments.to_string() });
    json!({ "role": "assistant", "tool_calls": [{ "id": "call", "type": "function", "function": function }] })
        .to_string()
}

impl MockModel {
    /// Gives the answers in order, then the last one for ever. One from [`calling`] is a tool call, and any other is text.
    pub fn answering(answers: &[String]) -> Self {
        let (answers, prompts) = (answers.to_vec(), Arc::new(Mutex::new(Vec::new())));
        let seen = prompts.clone();
        let answer = move |Json(request): Json<Value>| async move {
            let mut seen = seen.lock().unwrap();
            let content = &answers[seen.len().min(answers.len() - 1)];
            seen.push(request["messages"].to_string());
            if let Some(said) = content.strip_prefix(REFUSAL) {
                return (StatusCode::BAD_REQUEST, Json(json!({ "error": { "message": said } })));
            }
            let choice = match serde_json::from_str::<Value>(content) {
                Ok(message) if message.get("tool_calls").is_some() => {
                    json!({ "message": message, "finish_reason": "tool_calls" })
                }
                _ => json!({ "message": { "role": "assistant", "content": content }, "finish_reason": "stop" }),
            };
            let usage = json!({ "prompt_tokens": 100, "completion_tokens": 10 });
            (StatusCode::OK, Json(json!({ "choices": [choice], "usage": usage })))
        };
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}/v1", listener.local_addr().unwrap());
        let routes = Router::new().route("/v1/chat/completions", axum::routing::post(answer));
        runtime.spawn(axum::serve(listener, routes).into_future());
        Self { url, prompts, _runtime: runtime }
    }

    /// The arguments of a repair that asks only this model.
    pub fn repair(&self) -> Vec<&str> {
        vec!["repair", "--proposers", "model", "--model", "openai:mock", "--model-url", &self.url]
    }

    pub fn prompts(&self) -> Vec<String> {
        self.prompts.lock().unwrap().clone()
    }
}
