//! OpenAI's Responses API. Nothing is stored on the server, so each request carries the whole conversation.

use http::HeaderMap;
use serde_json::{Value, json};
use url::Url;

use super::address;
use super::chat::Chat;
use super::openai::Server;
use super::provider::{self, Call, Provider, Question, Reply, Stop};

pub struct Responses {
    server: Server,
    endpoints: Vec<Url>,
}

impl Responses {
    pub const PATH: &str = "/responses";

    pub fn new(mut server: Server) -> Self {
        let path = server.base.path().trim_end_matches('/').trim_end_matches(Chat::PATH);
        let base = match path.rsplit_once("/openai/deployments/") {
            // Azure has this API beside its deployments, with no dated versions, and takes the deployment as the model.
            Some((root, deployment)) => {
                server.model = deployment.to_owned();
                let mut base = address::with_path(&server.base, &format!("{root}/openai/v1"));
                base.set_query(None);
                base
            }
            None => address::with_path(&server.base, path),
        };
        Self { endpoints: address::endpoints(&base, Self::PATH), server }
    }
}

impl Provider for Responses {
    fn endpoints(&self) -> &[Url] {
        &self.endpoints
    }

    fn secrets(&self) -> Vec<String> {
        self.server.key.iter().cloned().collect()
    }

    fn key_hint(&self) -> String {
        self.server.key_hint()
    }

    fn longest_reply(&self) -> u64 {
        16_000
    }

    fn sees(&self) -> bool {
        self.server.is_openai
    }

    fn calls_tools_under_a_schema(&self) -> bool {
        self.server.is_openai
    }

    fn body(&self, question: &Question) -> Value {
        let prompt = question.prompt;
        let image = |png| json!({ "type": "input_image", "image_url": format!("data:image/png;base64,{png}"), "detail": "auto" });
        let text = json!({ "type": "input_text", "text": prompt.user });
        let content: Value = [text].into_iter().chain(prompt.screenshots.iter().map(image)).collect();
        let mut input = vec![json!({ "role": "user", "content": content })];
        for turn in question.turns {
            let result = |(id, text): &(String, String)| json!({ "type": "function_call_output", "call_id": id, "output": text });
            input.extend(turn.message.as_array().into_iter().flatten().cloned().chain(turn.results.iter().map(result)));
        }
        let mut body = json!({
            "model": self.server.model,
            "instructions": prompt.system,
            "input": input,
            "max_output_tokens": question.max_tokens,
            "store": false,
        });
        if !question.tools.is_empty() {
            // A strict tool could have no optional arguments.
            let functions = question.tools.iter().map(|tool| {
                let (name, description, parameters) = (tool.name, tool.description, &tool.parameters);
                json!({ "type": "function", "name": name, "description": description, "parameters": parameters, "strict": false })
            });
            body["tools"] = functions.collect();
            if !question.may_call {
                body["tool_choice"] = "none".into();
            }
            if question.manner.encrypted_reasoning {
                body["include"] = json!(["reasoning.encrypted_content"]);
            }
        }
        if let Some(schema) = question.schema {
            let format = json!({ "type": "json_schema", "name": prompt.answer_name, "strict": true, "schema": schema });
            body["text"] = json!({ "format": format });
        }
        body
    }

    fn headers(&self, _: &Url, _: &[u8]) -> Result<HeaderMap, String> {
        self.server.headers()
    }

    fn reply(&self, body: &Value) -> Option<Reply> {
        let items = body["output"].as_array()?;
        let answers = items.iter().filter(|item| item["type"] == "message" && item["phase"] != "commentary");
        let parts: Vec<&Value> = answers.filter_map(|message| message["content"].as_array()).flatten().collect();
        let refusal = parts.iter().find_map(|part| part["refusal"].as_str());
        let stop = match (refusal, body["incomplete_details"]["reason"].as_str().or(body["status"].as_str())) {
            (Some(refusal), _) | (_, Some(refusal @ "content_filter")) => Stop::Refused(refusal.to_owned()),
            (_, Some("max_output_tokens")) => Stop::Truncated,
            (_, Some("completed") | None) => Stop::Finished,
            (_, Some(other)) => Stop::Other(other.to_owned()),
        };
        let calls = items.iter().filter(|item| item["type"] == "function_call");
        let call = |call: &Value| Call::new(&call["call_id"], &call["name"], provider::arguments(&call["arguments"]));
        Some(Reply {
            text: parts.iter().filter_map(|part| part["text"].as_str()).collect(),
            calls: calls.map(call).collect(),
            message: replayed(items),
            stop,
            input_tokens: provider::tokens(&body["usage"], &["input_tokens"]),
            output_tokens: provider::tokens(&body["usage"], &["output_tokens"]),
        })
    }
}

/// Reasoning that came as a bare id cannot go back, since nothing was stored. The other items' ids would ask for it.
fn replayed(items: &[Value]) -> Value {
    let is_bare = |item: &Value| {
        item["type"] == "reasoning" && !item["encrypted_content"].is_string() && item["content"].get(0).is_none()
    };
    let mut kept: Vec<Value> = items.iter().filter(|item| !is_bare(item)).cloned().collect();
    if kept.len() < items.len() {
        kept.iter_mut().filter_map(Value::as_object_mut).for_each(|item| drop(item.shift_remove("id")));
    }
    kept.into()
}
