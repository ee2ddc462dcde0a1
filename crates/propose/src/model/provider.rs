//! What the wire formats have in common.

use http::{HeaderMap, HeaderValue};
use serde_json::{Value, json};
use sitemend_core::input::InputError;
use url::Url;

use super::address;
use super::manner::Manner;
use super::tools::Tool;
use crate::prompt::Prompt;

/// A key meant for whatever server the user names; it takes the place of the vendor's variable.
const ANY_SERVER_KEY: &str = "SITEMEND_MODEL_KEY";
/// A reply with less room than this could not hold a patch.
pub const SHORTEST_REPLY_TOKENS: u64 = 256;

pub trait Provider: Send + Sync {
    /// Never empty. Later ones are other readings of the user's URL, tried after a 404.
    fn endpoints(&self) -> &[Url];
    /// The same server's Responses API, for a model that refuses this one.
    fn responses(&self) -> Option<&dyn Provider> {
        None
    }
    fn secrets(&self) -> Vec<String>;
    /// What to do about a 401 or 403.
    fn key_hint(&self) -> String;
    /// In tokens, thinking included.
    fn longest_reply(&self) -> u64;
    /// Whether its models can be expected to take images.
    fn sees(&self) -> bool {
        true
    }
    /// vLLM and others hold the whole reply to the schema, which leaves no way to call a tool.
    fn calls_tools_under_a_schema(&self) -> bool {
        true
    }
    fn body(&self, question: &Question) -> Value;
    /// Made afresh for each try, because a signature holds the time.
    fn headers(&self, url: &Url, body: &[u8]) -> Result<HeaderMap, String>;
    /// `None` when the body is not this provider's kind of reply.
    fn reply(&self, body: &Value) -> Option<Reply>;
}

pub struct Question<'a> {
    pub prompt: &'a Prompt,
    pub turns: &'a [Turn],
    pub tools: &'a [Tool],
    /// False once the calls are used up. The tools stay listed, since earlier turns name them.
    pub may_call: bool,
    pub schema: Option<&'a Value>,
    pub max_tokens: u64,
    pub manner: Manner,
}

/// A reply that called tools, and what they answered.
pub struct Turn {
    pub message: Value,
    /// By the call's id.
    pub results: Vec<(String, String)>,
}

pub struct Call {
    pub id: String,
    pub name: String,
    pub input: Value,
}

impl Call {
    pub fn new(id: &Value, name: &Value, input: Value) -> Self {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        Self { id: text(id), name: text(name), input }
    }
}

pub struct Reply {
    pub text: String,
    pub calls: Vec<Call>,
    /// As it goes back in the next request: providers refuse thinking that was changed.
    pub message: Value,
    pub stop: Stop,
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Stop {
    Finished,
    Truncated,
    Refused(String),
    /// The provider failed to hold the model to the schema, and asks for the same request again.
    Resend,
    Other(String),
}

pub struct Variables<'a>(pub &'a dyn Fn(&str) -> Option<String>);

impl Variables<'_> {
    /// CI systems set a missing secret to the empty string, and pasted keys end in a newline.
    pub fn get(&self, name: &str) -> Option<String> {
        (self.0)(name).map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
    }

    /// The key to send to `url`. A vendor's own key never crosses a network in the clear.
    pub fn key(&self, vendors: &str, url: &Url) -> Option<String> {
        self.get(ANY_SERVER_KEY).or_else(|| self.get(vendors).filter(|_| address::is_confidential(url)))
    }
}

pub fn missing_key(service: &str, variables: &str) -> InputError {
    InputError::new(format!("there is no key for {service}")).help(format!("set {variables}"))
}

pub fn key_hint(variables: &str, url: &Url) -> String {
    if address::is_confidential(url) {
        format!("check {variables}")
    } else {
        format!("over plain HTTP to another machine, only {ANY_SERVER_KEY} is sent")
    }
}

pub fn secret_header(value: &str) -> Result<HeaderValue, String> {
    let mut header = HeaderValue::from_str(value).map_err(|_| "has a key with a control character in it")?;
    header.set_sensitive(true);
    Ok(header)
}

/// Arguments come as JSON in a string, or from some servers as the object itself.
pub fn arguments(given: &Value) -> Value {
    match given {
        Value::String(text) if !text.trim().is_empty() => serde_json::from_str(text).unwrap_or_default(),
        Value::Object(_) => given.clone(),
        _ => json!({}),
    }
}

/// The sum of those of `keys` that `usage` has.
pub fn tokens(usage: &Value, keys: &[&str]) -> Option<u64> {
    keys.iter().filter_map(|key| usage[key].as_u64()).reduce(u64::saturating_add)
}

/// The text blocks of a message, without its thinking.
pub fn text_of(blocks: &[Value]) -> String {
    let is_text = |block: &&Value| block["type"].as_str().is_none_or(|kind| kind == "text");
    blocks.iter().filter(is_text).filter_map(|block| block["text"].as_str()).collect()
}
