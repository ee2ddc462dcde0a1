//! Amazon Bedrock's Converse API, with a bearer key or a Signature Version 4.

use std::error::Error;
use std::time::SystemTime;

use aws_credential_types::Credentials;
use aws_sigv4::http_request::{SignableBody, SignableRequest, SigningSettings, sign};
use aws_sigv4::sign::v4::SigningParams;
use http::HeaderMap;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use sitemend_core::input::InputError;
use url::Url;

use super::address;
use super::provider::{self, Call, Provider, Question, Reply, Stop, Variables};

const KEYS: &str = "AWS_BEARER_TOKEN_BEDROCK, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY";
/// The second is the European Sovereign Cloud's.
const DOMAINS: [&str; 2] = ["amazonaws.com", "amazonaws.eu"];
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub struct Bedrock {
    endpoint: [Url; 1],
    region: String,
    authority: Authority,
}

enum Authority {
    Bearer(String),
    Signature(Credentials),
    Anonymous,
}

impl Bedrock {
    pub fn new(model: &str, url: Option<&str>, variables: &Variables) -> Result<Self, InputError> {
        let typed = url.map(str::to_owned).or_else(|| variables.get("AWS_ENDPOINT_URL_BEDROCK_RUNTIME"));
        let base = typed.as_deref().map(address::parse).transpose()?;
        let region = region(model, base.as_ref(), variables)?;
        let domain = DOMAINS[usize::from(region.starts_with("eusc-"))];
        let base = base.map_or_else(|| address::parse(&format!("bedrock-runtime.{region}.{domain}")), Ok)?;
        let pair = variables.get("AWS_ACCESS_KEY_ID").zip(variables.get("AWS_SECRET_ACCESS_KEY"));
        let authority =
            match (variables.key("AWS_BEARER_TOKEN_BEDROCK", &base), pair) {
                (Some(key), _) => Authority::Bearer(key),
                (None, Some((id, secret))) if address::is_confidential(&base) => Authority::Signature(
                    Credentials::new(id, secret, variables.get("AWS_SESSION_TOKEN"), None, "variables"),
                ),
                _ if is_amazons(&base) => return Err(provider::missing_key("Bedrock", KEYS)),
                _ => Authority::Anonymous,
            };
        let path = base.path().trim_end_matches('/');
        let path = match path.ends_with("/converse") {
            true => path.to_owned(),
            false => {
                format!("{}/model/{}/converse", path.trim_end_matches("/v1"), utf8_percent_encode(model, RESERVED))
            }
        };
        Ok(Self { endpoint: [address::with_path(&base, &path)], region, authority })
    }

    fn signed(
        &self,
        credentials: &Credentials,
        url: &Url,
        body: &[u8],
        at: SystemTime,
    ) -> Result<HeaderMap, Box<dyn Error>> {
        let identity = credentials.clone().into();
        let parameters = SigningParams::builder().identity(&identity).region(&self.region).name("bedrock");
        let parameters = parameters.time(at).settings(SigningSettings::default()).build()?;
        let sent = [("content-type", "application/json")].into_iter();
        let request = SignableRequest::new("POST", url.as_str(), sent, SignableBody::Bytes(body))?;
        let mut headers = HeaderMap::new();
        for header in sign(request, &parameters.into())?.into_parts().0.into_parts().0 {
            headers.insert(header.name(), provider::secret_header(header.value())?);
        }
        Ok(headers)
    }
}

fn is_amazons(url: &Url) -> bool {
    DOMAINS.iter().any(|domain| address::is_under(url, domain))
}

/// A region in the endpoint or the model's ARN comes first, since no other would be accepted.
fn region(model: &str, base: Option<&Url>, variables: &Variables) -> Result<String, InputError> {
    let host = base.filter(|base| is_amazons(base)).and_then(Url::domain);
    let in_host = host.and_then(|host| host.split('.').skip_while(|part| !part.starts_with("bedrock-runtime")).nth(1));
    let in_arn = model.strip_prefix("arn:").and_then(|arn| arn.split(':').nth(2)).filter(|region| !region.is_empty());
    let region = in_host.or(in_arn).map(str::to_owned);
    let region = region.or_else(|| variables.get("AWS_REGION")).or_else(|| variables.get("AWS_DEFAULT_REGION"));
    match region {
        Some(region) if region.chars().all(|c| c.is_ascii_alphanumeric() || c == '-') => Ok(region.to_lowercase()),
        Some(region) => {
            Err(InputError::new(format!("`{region}` is not an AWS region")).help("write it like us-east-1"))
        }
        None if base.is_some() => Ok("us-east-1".to_owned()),
        None => Err(InputError::new("Bedrock needs a region").help("set AWS_REGION, for example to us-east-1")),
    }
}

impl Provider for Bedrock {
    fn endpoints(&self) -> &[Url] {
        &self.endpoint
    }

    fn secrets(&self) -> Vec<String> {
        match &self.authority {
            Authority::Bearer(key) => vec![key.clone()],
            Authority::Signature(keys) => {
                let pair = [keys.access_key_id(), keys.secret_access_key()];
                pair.into_iter().chain(keys.session_token()).map(str::to_owned).collect()
            }
            Authority::Anonymous => Vec::new(),
        }
    }

    fn key_hint(&self) -> String {
        provider::key_hint(&format!("{KEYS}, and the permission bedrock:InvokeModel"), &self.endpoint[0])
    }

    fn longest_reply(&self) -> u64 {
        16_000
    }

    fn body(&self, question: &Question) -> Value {
        let prompt = question.prompt;
        let images =
            prompt.screenshots.iter().map(|png| json!({ "image": { "format": "png", "source": { "bytes": png } } }));
        let content: Value = [json!({ "text": prompt.user })].into_iter().chain(images).collect();
        let mut messages = vec![json!({ "role": "user", "content": content })];
        for turn in question.turns {
            let result = |(id, text): &(String, String)| json!({ "toolResult": { "toolUseId": id, "content": [{ "text": text }] } });
            let results: Value = turn.results.iter().map(result).collect();
            messages.extend([turn.message.clone(), json!({ "role": "user", "content": results })]);
        }
        let mut body = json!({
            "system": [{ "text": prompt.system }],
            "messages": messages,
            "inferenceConfig": { "maxTokens": question.max_tokens },
        });
        // Converse has no choice that forbids a call, so there the last result's words have to do.
        if !question.tools.is_empty() {
            let specifications = question.tools.iter().map(|tool| {
                // Nova may ignore a tool whose schema has any other key at its top.
                let keys = ["type", "properties", "required"].map(|key| (key, tool.parameters[key].clone()));
                let schema = json!({ "json": Value::from_iter(keys) });
                json!({ "toolSpec": { "name": tool.name, "description": tool.description, "inputSchema": schema } })
            });
            body["toolConfig"] = json!({ "tools": specifications.collect::<Value>() });
        }
        if let Some(schema) = question.schema {
            // Here alone, the schema travels as a string.
            let structure = json!({ "jsonSchema": { "name": prompt.answer_name, "schema": schema.to_string() } });
            body["outputConfig"] = json!({ "textFormat": { "type": "json_schema", "structure": structure } });
        }
        body
    }

    fn headers(&self, url: &Url, body: &[u8]) -> Result<HeaderMap, String> {
        match &self.authority {
            Authority::Bearer(key) => {
                let value = provider::secret_header(&format!("Bearer {key}"))?;
                Ok(HeaderMap::from_iter([(http::header::AUTHORIZATION, value)]))
            }
            Authority::Signature(keys) => self
                .signed(keys, url, body, SystemTime::now())
                .map_err(|error| format!("could not be sent a signed request: {error}")),
            Authority::Anonymous => Ok(HeaderMap::new()),
        }
    }

    fn reply(&self, body: &Value) -> Option<Reply> {
        let stop = match body["stopReason"].as_str()? {
            "end_turn" | "tool_use" => Stop::Finished,
            "max_tokens" | "model_context_window_exceeded" => Stop::Truncated,
            reason @ ("guardrail_intervened" | "content_filtered") => Stop::Refused(reason.to_owned()),
            "malformed_model_output" | "malformed_tool_use" => Stop::Resend,
            other => Stop::Other(other.to_owned()),
        };
        let blocks = body["output"]["message"]["content"].as_array().map_or(&[][..], Vec::as_slice);
        // Models write blank text beside a call, and Converse refuses it in a request.
        let replayed = blocks.iter().filter(|block| block["text"].as_str().is_none_or(|text| !text.trim().is_empty()));
        let calls = blocks.iter().filter_map(|block| block.get("toolUse"));
        let input = ["inputTokens", "cacheReadInputTokens", "cacheWriteInputTokens"];
        Some(Reply {
            text: provider::text_of(blocks),
            calls: calls.map(|call| Call::new(&call["toolUseId"], &call["name"], call["input"].clone())).collect(),
            message: json!({ "role": "assistant", "content": replayed.collect::<Vec<_>>() }),
            stop,
            input_tokens: provider::tokens(&body["usage"], &input),
            output_tokens: provider::tokens(&body["usage"], &["outputTokens"]),
        })
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    /// Each address and signature is what botocore 1.45 makes of the same request.
    #[test]
    fn addresses_and_signatures_are_botocores() {
        for (region, model, token, address, signature) in [
            (
                "us-east-1",
                "us.amazon.nova-pro-v1:0",
                "",
                "us-east-1.amazonaws.com/model/us.amazon.nova-pro-v1%3A0",
                "f813316b1d7e23d1ec8aa1ee6ddb5e02d4e4ac0f60470845d904fd8f60afef84",
            ),
            (
                "us-east-1",
                "arn:aws:bedrock:eu-west-3:123456789012:application-inference-profile/a1b2",
                "session/token+=",
                "eu-west-3.amazonaws.com/model/arn%3Aaws%3Abedrock%3Aeu-west-3%3A123456789012%3Aapplication-inference-profile%2Fa1b2",
                "0d7540a69866d9a7c9b53a976fb35265c7d902ce10eb256232510efc8ed0fe91",
            ),
            (
                "eusc-de-east-1",
                "m",
                "",
                "eusc-de-east-1.amazonaws.eu/model/m",
                "7c47c1d21d572cb827d9257d4097568c92c186d6f8dab10ccc0476469bbb97d6",
            ),
        ] {
            let variable = |name: &str| match name {
                "AWS_REGION" => Some(region.to_owned()),
                "AWS_ACCESS_KEY_ID" => Some("AKIDEXAMPLE".to_owned()),
                "AWS_SECRET_ACCESS_KEY" => Some("secret".to_owned()),
                "AWS_SESSION_TOKEN" => Some(token.to_owned()),
                _ => None,
            };
            let bedrock = Bedrock::new(model, None, &Variables(&variable)).unwrap();
            let ([url], Authority::Signature(keys)) = (&bedrock.endpoint, &bedrock.authority) else { panic!() };
            assert_eq!(url.as_str(), format!("https://bedrock-runtime.{address}/converse"));
            let at = SystemTime::UNIX_EPOCH + Duration::from_secs(1_800_000_000);
            let headers = bedrock.signed(keys, url, b"{}", at).unwrap();
            assert_eq!(headers["authorization"].to_str().unwrap().rsplit('=').next(), Some(signature));
        }
    }
}
