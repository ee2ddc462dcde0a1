//! A server that speaks as OpenAI does: its key, and which of the two APIs it gets.

use http::HeaderMap;
use sitemend_core::input::InputError;
use url::Url;

use super::address;
use super::chat::Chat;
use super::provider::{self, Provider, Variables};
use super::responses::Responses;

/// Each service gets its own key and no other's. An unknown server gets the first, as with OpenAI's own clients.
const SERVICES: [(&str, &str); 3] =
    [("openai.com", "OPENAI_API_KEY"), ("nebius.com", "NEBIUS_API_KEY"), ("nvidia.com", "NVIDIA_API_KEY")];

#[derive(Clone)]
pub struct Server {
    pub model: String,
    pub base: Url,
    pub key: Option<String>,
    pub is_openai: bool,
    key_variable: &'static str,
}

/// OpenAI's current models call tools only over Responses. Other servers all have chat completions, so they start there.
pub fn provider(model: &str, url: Option<&str>, variables: &Variables) -> Result<Box<dyn Provider>, InputError> {
    let typed = url.map(str::to_owned).or_else(|| variables.get("OPENAI_BASE_URL"));
    let base = address::parse(typed.as_deref().unwrap_or("https://api.openai.com/v1"))?;
    let service = SERVICES.into_iter().find(|(domain, _)| address::is_under(&base, domain));
    let (domain, key_variable) = service.unwrap_or(SERVICES[0]);
    let key = variables.key(key_variable, &base);
    if key.is_none() && service.is_some() {
        return Err(provider::missing_key(domain, &format!("{key_variable}, or name a server with --model-url")));
    }
    let server = Server { model: model.to_owned(), base, key, is_openai: service == Some(SERVICES[0]), key_variable };
    Ok(match server.is_openai || server.base.path().trim_end_matches('/').ends_with(Responses::PATH) {
        true => Box::new(Responses::new(server)),
        false => Box::new(Chat::new(server)),
    })
}

impl Server {
    pub fn key_hint(&self) -> String {
        provider::key_hint(self.key_variable, &self.base)
    }

    pub fn headers(&self) -> Result<HeaderMap, String> {
        let mut headers = HeaderMap::new();
        if let Some(key) = &self.key {
            headers.insert("authorization", provider::secret_header(&format!("Bearer {key}"))?);
        }
        Ok(headers)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_openai_and_an_address_that_says_so_start_with_responses() {
        let key = |name: &str| name.ends_with("_KEY").then(|| "key".to_owned());
        for (typed, first) in [
            (None, "https://api.openai.com/v1/responses"),
            (Some("eu.api.openai.com"), "https://eu.api.openai.com/v1/responses"),
            (Some("https://api.openai.com/v1/chat/completions/"), "https://api.openai.com/v1/responses"),
            (Some("https://llm.example/v1/responses/"), "https://llm.example/v1/responses"),
            (Some("https://llm.example/v1"), "https://llm.example/v1/chat/completions"),
        ] {
            let provider = provider("m", typed, &Variables(&key)).unwrap();
            assert_eq!(provider.endpoints()[0].as_str(), first);
            assert_eq!([provider.sees(), provider.calls_tools_under_a_schema()], [first.contains("openai.com"); 2]);
        }
    }
}
