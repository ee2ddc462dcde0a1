//! Anthropic's Messages API.

use http::{HeaderMap, HeaderValue};
use serde_json::{Value, json};
use sitemend_core::input::InputError;
use url::Url;

use super::address;
use super::provider::{self, Provider, Question, Reply, Stop, Variables};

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
        let mut body = json!({
            "model": self.model,
            "max_tokens": question.max_tokens,
            "system": question.prompt.system,
            "messages": [{ "role": "user", "content": question.prompt.user }],
        });
        if let Some(schema) = &question.schema {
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
            Some("end_turn") | None => Stop::Finished,
            Some("max_tokens" | "model_context_window_exceeded") => Stop::Truncated,
            Some("refusal") => Stop::Refused(body["stop_details"]["category"].as_str().unwrap_or("refusal").to_owned()),
            Some("schema_enforcement_failed") => Stop::Resend,
            Some(other) => Stop::Other(other.to_owned()),
        };
        let input = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];
        Some(Reply {
            text: provider::text_of(body["content"].as_array()?),
            stop,
            input_tokens: provider::tokens(&body["usage"], &input),
            output_tokens: provider::tokens(&body["usage"], &["output_tokens"]),
        })
    }
}
