//! Why a request failed, and whether waiting or another form of it could help.

use std::time::{Duration, SystemTime};

use http::HeaderMap;
use serde_json::Value;

/// Bedrock's `ModelErrorException`: most often a tool call that the model wrote badly.
const MODEL_ERROR: u16 = 424;

#[derive(Debug)]
pub struct Failure {
    /// Completes "the model at its address…".
    pub message: String,
    pub status: Option<u16>,
    /// Set when another form of the request might be accepted.
    pub complaint: Option<Complaint>,
    pub is_transient: bool,
    pub wait: Option<Duration>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Complaint {
    TooLong,
    CapTooHigh,
    CapField,
    NeedsResponses,
    EncryptedReasoning,
    Images,
    Tools,
    Schema,
    Other,
}

impl Failure {
    pub fn new(message: String) -> Self {
        Self { message, status: None, complaint: None, is_transient: false, wait: None }
    }

    pub fn refused(status: u16, headers: &HeaderMap, body: &str) -> Self {
        let header = |name: &str| headers.get(name).and_then(|value| value.to_str().ok());
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        let said = [&json["error"]["message"], &json["error"], &json["message"], &json["detail"]];
        let said = said.into_iter().find_map(Value::as_str).unwrap_or(body);
        let kind = header("x-amzn-errortype").and_then(|kind| kind.split(':').next());
        let kind = kind.map(|kind| format!(" {kind}")).unwrap_or_default();
        // A failed response repeats the request's tools and schema, so there only its error counts.
        let (meant, words) = match (status, json["error"]["code"].as_str()) {
            (300.., _) => (status, body),
            (_, Some("server_error")) => (500, said),
            (_, Some("rate_limit_exceeded")) => (429, said),
            _ => (json["error"]["code"].as_u64().and_then(|code| code.try_into().ok()).unwrap_or(400), said),
        };
        let complaint = complaint(meant, &words.to_lowercase());
        let is_out_of_money = ["insufficient_quota", "enforced_spend_limit_reached"].iter().any(|c| body.contains(c));
        let is_transient = match header("x-should-retry") {
            Some(advice @ ("true" | "false")) => advice == "true",
            _ if meant == MODEL_ERROR => true,
            _ => matches!(meant, 408 | 409 | 429 | 500..) && !is_out_of_money && complaint.is_none(),
        };
        let seconds = |text: &str, unit: f64| Duration::try_from_secs_f64(text.parse::<f64>().ok()? * unit).ok();
        let until = |text: &str| httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).ok();
        let wait = header("retry-after-ms")
            .and_then(|text| seconds(text, 0.001))
            .or_else(|| header("retry-after").and_then(|text| seconds(text, 1.0).or_else(|| until(text))));
        Self {
            message: format!("answered {status}{kind}: {said}"),
            status: Some(status),
            complaint,
            is_transient,
            wait,
        }
    }
}

/// Compatible servers share no error codes, so their words are all that there is to go by.
fn complaint(status: u16, body: &str) -> Option<Complaint> {
    let mentions = |words: &[&str]| words.iter().any(|word| body.contains(word));
    let names_cap =
        mentions(&["max_tokens", "max_completion_tokens", "max_output_tokens", "maxtokens", "maximum tokens"]);
    let names_size =
        mentions(&["context length", "context size", "context window", "context limit", "context_length", "too long"]);
    match status {
        413 => Some(Complaint::TooLong),
        MODEL_ERROR => Some(Complaint::Tools),
        400 | 422 if names_size => Some(Complaint::TooLong),
        400 | 422 if names_cap && mentions(&["exceed", "too large", "less ", "at most", "range", " > ", "<="]) => {
            Some(Complaint::CapTooHigh)
        }
        400 | 422 if names_cap => Some(Complaint::CapField),
        400 | 404 | 422 | 500
            if mentions(&["/responses", "responses api"]) && mentions(&["chat/completions", "chat completions"]) =>
        {
            Some(Complaint::NeedsResponses)
        }
        400 | 422 if mentions(&["encrypted content", "encrypted_content"]) => Some(Complaint::EncryptedReasoning),
        400 | 404 | 415 | 422 | 500 | 501 if mentions(&["image", "multimodal", "support vision"]) => {
            Some(Complaint::Images)
        }
        400 | 404 | 422 | 500 | 501 if mentions(&["tool", "function call"]) => Some(Complaint::Tools),
        400 | 422 | 500 | 501
            if mentions(&["response_format", "schema", "grammar", "output_config", "outputconfig"]) =>
        {
            Some(Complaint::Schema)
        }
        400 | 422 => Some(Complaint::Other),
        _ => None,
    }
}
