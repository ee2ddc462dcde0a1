//! OpenAI's chat completions, and the servers that imitate them.

use http::HeaderMap;
use serde_json::{Value, json};
use sitemend_core::input::InputError;
use url::Url;

use super::address;
use super::provider::{self, Call, Provider, Question, Reply, Stop, Variables};

/// Each service gets its own key and no other's. An unknown server gets the first, as with OpenAI's own clients.
const SERVICES: [(&str, &str); 3] =
    [("openai.com", "OPENAI_API_KEY"), ("nebius.com", "NEBIUS_API_KEY"), ("nvidia.com", "NVIDIA_API_KEY")];

pub struct OpenAi {
    model: String,
    endpoints: Vec<Url>,
    key_variable: &'static str,
    key: Option<String>,
    is_openai: bool,
}

impl OpenAi {
    pub fn new(model: &str, url: Option<&str>, variables: &Variables) -> Result<Self, InputError> {
        let typed = url.map(str::to_owned).or_else(|| variables.get("OPENAI_BASE_URL"));
        let base = address::parse(typed.as_deref().unwrap_or("https://api.openai.com/v1"))?;
        let service = SERVICES.into_iter().find(|(domain, _)| address::is_under(&base, domain));
        let (domain, key_variable) = service.unwrap_or(SERVICES[0]);
        let key = variables.key(key_variable, &base);
        if key.is_none() && service.is_some() {
            return Err(provider::missing_key(domain, &format!("{key_variable}, or name a server with --model-url")));
        }
        let endpoints = address::endpoints(&base, "/chat/completions");
        Ok(Self { model: model.to_owned(), endpoints, key_variable, key, is_openai: service == Some(SERVICES[0]) })
    }
}

impl Provider for OpenAi {
    fn endpoints(&self) -> &[Url] {
        &self.endpoints
    }

    fn secrets(&self) -> Vec<String> {
        self.key.iter().cloned().collect()
    }

    fn key_hint(&self) -> String {
        provider::key_hint(self.key_variable, &self.endpoints[0])
    }

    fn longest_reply(&self) -> u64 {
        if self.is_openai { 16_000 } else { 8_000 }
    }

    // Most models behind other servers read only text, and not every server says so.
    fn sees(&self) -> bool {
        self.is_openai
    }

    fn body(&self, question: &Question) -> Value {
        // OpenAI's reasoning models refuse the old name, and Ollama ignores the new one.
        let cap = if self.is_openai != question.other_cap_field { "max_completion_tokens" } else { "max_tokens" };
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
        let mut body = json!({ "model": self.model, cap: question.max_tokens, "messages": messages });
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
        }
        if let Some(schema) = &prompt.schema {
            body["response_format"] = json!({ "type": "json_schema", "json_schema": { "name": prompt.answer_name, "strict": true, "schema": schema } });
        }
        body
    }

    fn headers(&self, _: &Url, _: &[u8]) -> Result<HeaderMap, String> {
        let mut headers = HeaderMap::new();
        if let Some(key) = &self.key {
            headers.insert("authorization", provider::secret_header(&format!("Bearer {key}"))?);
        }
        Ok(headers)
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

/// Arguments come as JSON in a string, or from some servers as the object itself.
fn call(call: &Value) -> Call {
    let input = match &call["function"]["arguments"] {
        Value::String(text) if !text.trim().is_empty() => serde_json::from_str(text).unwrap_or_default(),
        object @ Value::Object(_) => object.clone(),
        _ => json!({}),
    };
    Call::new(&call["id"], &call["function"]["name"], input)
}
