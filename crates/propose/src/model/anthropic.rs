//! Anthropic's Messages API.

use http::{HeaderMap, HeaderValue};
use serde_json::{Value, json};
use sitemend_core::input::InputError;
use url::Url;

use super::address;
use super::provider::{self, Call, Provider, Question, Reply, Stop, Variables};

const KEY: &str = "ANTHROPIC_API_KEY";

pub struct Anthropic {
    model: String,
    endpoints: Vec<Url>,
    key: Option<String>,
    /// Gateways take a bearer token in place of the key.
    token: Option<String>,
}

impl Anthropic {
    pub fn new(model: &str, url: Option<&str>, variables: &Variables) -> Result<Self, InputError> {
        let typed = url.map(str::to_owned).or_else(|| variables.get("ANTHROPIC_BASE_URL"));
        let base = address::parse(typed.as_deref().unwrap_or("https://api.anthropic.com"))?;
        let (key, token) = (variables.key(KEY, &base), variables.key("ANTHROPIC_AUTH_TOKEN", &base));
        if key.is_none() && token.is_none() && address::is_under(&base, "anthropic.com") {
            return Err(provider::missing_key("Anthropic", KEY));
        }
        Ok(Self { model: model.to_owned(), endpoints: address::endpoints(&base, "/messages"), key, token })
    }
}

impl Provider for Anthropic {
    fn endpoints(&self) -> &[Url] {
        &self.endpoints
    }

    fn secrets(&self) -> Vec<String> {
        self.key.iter().chain(&self.token).cloned().collect()
    }

    fn key_hint(&self) -> String {
        provider::key_hint(KEY, &self.endpoints[0])
    }

    fn longest_reply(&self) -> u64 {
        16_000
    }

    // No temperature and no forced tool: current models answer 400 to both.
    fn body(&self, question: &Question) -> Value {
        let prompt = question.prompt;
        let image =
            |png| json!({ "type": "image", "source": { "type": "base64", "media_type": "image/png", "data": png } });
        let content = match prompt.screenshots.as_slice() {
            [] => json!(prompt.user),
            images => images.iter().map(image).chain([json!({ "type": "text", "text": prompt.user })]).collect(),
        };
        let mut messages = vec![json!({ "role": "user", "content": content })];
        for turn in question.turns {
            let result =
                |(id, text): &(String, String)| json!({ "type": "tool_result", "tool_use_id": id, "content": text });
            let results: Value = turn.results.iter().map(result).collect();
            messages.extend([turn.message.clone(), json!({ "role": "user", "content": results })]);
        }
        let mut body = json!({
            "model": self.model,
            "max_tokens": question.max_tokens,
            "system": prompt.system,
            "messages": messages,
        });
        if !question.tools.is_empty() {
            let tools = question.tools.iter();
            body["tools"] = tools
                .map(|tool| json!({ "name": tool.name, "description": tool.description, "input_schema": tool.parameters }))
                .collect();
            if !question.may_call {
                body["tool_choice"] = json!({ "type": "none" });
            }
        }
        // Writing to the cache costs extra, so only a model that has begun to use tools gets one.
        if question.may_call && !question.turns.is_empty() {
            body["cache_control"] = json!({ "type": "ephemeral" });
        }
        if let Some(schema) = question.schema {
            body["output_config"] = json!({ "format": { "type": "json_schema", "schema": schema } });
        }
        body
    }

    fn headers(&self, _: &Url, _: &[u8]) -> Result<HeaderMap, String> {
        let mut headers = HeaderMap::new();
        headers.insert("anthropic-version", HeaderValue::from_static("2023-06-01"));
        if let Some(key) = &self.key {
            headers.insert("x-api-key", provider::secret_header(key)?);
        } else if let Some(token) = &self.token {
            headers.insert("authorization", provider::secret_header(&format!("Bearer {token}"))?);
        }
        Ok(headers)
    }

    fn reply(&self, body: &Value) -> Option<Reply> {
        let stop = match body["stop_reason"].as_str() {
            Some("end_turn" | "tool_use") | None => Stop::Finished,
            Some("max_tokens" | "model_context_window_exceeded") => Stop::Truncated,
            Some("refusal") => Stop::Refused(body["stop_details"]["category"].as_str().unwrap_or("refusal").to_owned()),
            Some("schema_enforcement_failed") => Stop::Resend,
            Some(other) => Stop::Other(other.to_owned()),
        };
        let input = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];
        let blocks = body["content"].as_array()?;
        let calls = blocks.iter().filter(|block| block["type"] == "tool_use");
        Some(Reply {
            text: provider::text_of(blocks),
            calls: calls.map(|call| Call::new(&call["id"], &call["name"], call["input"].clone())).collect(),
            message: json!({ "role": "assistant", "content": blocks }),
            stop,
            input_tokens: provider::tokens(&body["usage"], &input),
            output_tokens: provider::tokens(&body["usage"], &["output_tokens"]),
        })
    }
}
