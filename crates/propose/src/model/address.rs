//! `--model-url`, however it was written.

use sitemend_core::address::is_loopback;
use sitemend_core::input::InputError;
use url::Url;

pub fn parse(typed: &str) -> Result<Url, InputError> {
    let typed = typed.trim();
    let url = if typed.contains("://") {
        Url::parse(typed)
    } else {
        // A bare host with a port is a server of one's own; one without is a hosted service.
        Url::parse(&format!("http://{typed}")).and_then(|url| match url.port().is_some() || is_loopback(&url) {
            true => Ok(url),
            false => Url::parse(&format!("https://{typed}")),
        })
    };
    let wrong = |cause: &str| {
        InputError::new(format!("the model's URL {cause}")).help("write it like http://localhost:11434/v1")
    };
    match url {
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(url),
        Ok(_) => Err(wrong("must begin with http:// or https://")),
        Err(error) => Err(wrong(&format!("cannot be read: {error}"))),
    }
}

/// Where `operation` (`/messages`) may be under `base`, likeliest first.
pub fn endpoints(base: &Url, operation: &str) -> Vec<Url> {
    let path = base.path().trim_end_matches('/');
    let is_version = |part: &str| part.strip_prefix('v').is_some_and(|rest| rest.starts_with(char::is_numeric));
    let paths = if path.ends_with(operation) {
        vec![path.to_owned()]
    } else if path.split('/').any(is_version) {
        vec![format!("{path}{operation}")]
    } else {
        vec![format!("{path}/v1{operation}"), format!("{path}{operation}")]
    };
    paths.iter().map(|path| with_path(base, path)).collect()
}

pub fn with_path(base: &Url, path: &str) -> Url {
    let mut url = base.clone();
    url.set_path(path);
    url
}

pub fn is_confidential(url: &Url) -> bool {
    url.scheme() == "https" || is_loopback(url)
}

pub fn is_under(url: &Url, domain: &str) -> bool {
    url.domain().is_some_and(|host| host == domain || host.ends_with(&format!(".{domain}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_endpoint_however_the_base_is_written() {
        for (typed, first) in [
            ("http://localhost:11434", "http://localhost:11434/v1/chat/completions"),
            ("localhost:11434/v1/", "http://localhost:11434/v1/chat/completions"),
            (" http://[::1]:80/v1/chat/completions/ ", "http://[::1]/v1/chat/completions"),
            ("llm.example/v1beta/openai/", "https://llm.example/v1beta/openai/chat/completions"),
            ("https://llm.example/v1?api-version=2", "https://llm.example/v1/chat/completions?api-version=2"),
        ] {
            assert_eq!(endpoints(&parse(typed).unwrap(), "/chat/completions")[0].as_str(), first);
        }
        assert!(parse("ftp://llm.example").is_err());
        assert!(parse("http://").is_err());
    }
}
