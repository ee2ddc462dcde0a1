//! Chat completions, as Ollama, vLLM, gateways and other OpenAI-compatible servers have them.

use http::HeaderMap;
use serde_json::{Value, json};
use url::Url;

use super::address;
use super::manner::Api;
use super::openai::Server;
use super::provider::{self, Call, Provider, Question, Reply, Stop};
use super::responses::Responses;

pub struct Chat {
    server: Server,
    endpoints: Vec<Url>,
    responses: Responses,
}

impl Chat {
    pub const PATH: &str = "/chat/completions";

    pub fn new(server: Server) -> Self {
        let (endpoints, responses) = (address::endpoints(&server.base, Self::PATH), Responses::new(server.clone()));
        Self { server, endpoints, responses }
    }
}

impl Provider for Chat {
    fn endpoints(&self) -> &[Url] {
        &self.endpoints
    }

    fn responses(&self) -> Option<&dyn Provider> {
        Some(&self.responses)
    }

    fn secrets(&self) -> Vec<String> {
        self.server.key.iter().cloned().collect()
    }

    fn key_hint(&self) -> String {
        self.server.key_hint()
    }

    fn longest_reply(&self) -> u64 {
        8_000
    }

    // Most models behind these servers read only text, and not every server says so.
    fn sees(&self) -> bool {
        false
    }

    fn calls_tools_under_a_schema(&self) -> bool {
        false
    }

    fn body(&self, question: &Question) -> Value {
        // OpenAI's reasoning models refuse the old name, and Ollama ignores the new one.
        let cap = if question.manner.other_cap_field { "max_completion_tokens" } else { "max_tokens" };
        let prompt = question.prompt;
        let image =
            |png| json!({ "type": "image_url", "image_url": { "url": format!("data:image/png;base64,{png}") } });
        let content = match prompt.screenshots.as_slice() {
            [] => json!(prompt.user),
            images => {
                [json!({ "type": "text", "text": prompt.user })].into_iter().chain(images.iter().map(image)).collect()
            }
        };
        let mut messages =
            vec![json!({ "role": "system", "content": prompt.system }), json!({ "role": "user", "content": content })];
        for turn in question.turns {
            let results =
                turn.results.iter().map(|(id, text)| json!({ "role": "tool", "tool_call_id": id, "content": text }));
            messages.extend([turn.message.clone()].into_iter().chain(results));
        }
        let mut body = json!({ "model": self.server.model, cap: question.max_tokens, "messages": messages });
        if !question.tools.is_empty() {
            let functions = question.tools.iter().map(|tool| {
                let function =
                    json!({ "name": tool.name, "description": tool.description, "parameters": tool.parameters });
                json!({ "type": "function", "function": function })
            });
            body["tools"] = functions.collect();
            if !question.may_call {
                body["tool_choice"] = "none".into();
            }
            if question.manner.api == Api::ChatWithoutReasoning {
                body["reasoning_effort"] = "none".into();
            }
        }
        if let Some(schema) = question.schema {
            body["response_format"] = json!({ "type": "json_schema", "json_schema": { "name": prompt.answer_name, "strict": true, "schema": schema } });
        }
        body
    }

    fn headers(&self, _: &Url, _: &[u8]) -> Result<HeaderMap, String> {
        self.server.headers()
    }

    fn reply(&self, body: &Value) -> Option<Reply> {
        let choice = body["choices"].get(0)?;
        let message = &choice["message"];
        let refusal = message["refusal"].as_str().filter(|refusal| !refusal.is_empty());
        let stop = match (refusal, choice["finish_reason"].as_str()) {
            (Some(refusal), _) => Stop::Refused(refusal.to_owned()),
            (_, Some("content_filter")) => Stop::Refused("content_filter".to_owned()),
            (_, Some("length")) => Stop::Truncated,
            // Compatible servers have words of their own for a plain end (`eos`, `end_turn`).
            _ => Stop::Finished,
        };
        let text = match &message["content"] {
            Value::Array(parts) => provider::text_of(parts),
            content => content.as_str().unwrap_or_default().to_owned(),
        };
        let mut calls = message["tool_calls"].as_array().cloned().unwrap_or_default();
        calls.retain(Value::is_object);
        for (index, call) in calls.iter_mut().enumerate().filter(|(_, call)| !call["id"].is_string()) {
            call["id"] = format!("call_{index}").into();
        }
        let mut replayed = json!({ "role": "assistant", "content": text, "tool_calls": calls });
        if message["reasoning_content"].is_string() {
            replayed["reasoning_content"] = message["reasoning_content"].clone();
        }
        Some(Reply {
            text,
            calls: calls.iter().map(call).collect(),
            message: replayed,
            stop,
            input_tokens: provider::tokens(&body["usage"], &["prompt_tokens"]),
            output_tokens: provider::tokens(&body["usage"], &["completion_tokens"]),
        })
    }
}

fn call(call: &Value) -> Call {
    Call::new(&call["id"], &call["function"]["name"], provider::arguments(&call["function"]["arguments"]))
}
