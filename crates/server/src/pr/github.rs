//! The few calls to GitHub's REST API. None of them merges, closes or deletes.

use base64::Engine;
use reqwest::Method;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use sitemend_core::input::{InputError, shorten};
use sitemend_core::redact::Redactor;
use url::Url;

use super::Setback;
use crate::outbound;

const API_VERSION: &str = "2022-11-28";
const PAGE_SIZE: usize = 100;
const MOST_COMMENT_PAGES: usize = 30;

#[derive(Clone)]
pub struct GitHub {
    api: Url,
    /// Where the repositories are cloned from.
    pub(super) server: Url,
    token: String,
    client: reqwest::Client,
}

#[derive(Deserialize)]
pub(super) struct Pull {
    pub number: u64,
    pub html_url: String,
    pub state: Option<String>,
    pub merged_at: Option<String>,
    pub head: Option<Head>,
}

#[derive(Deserialize)]
pub(super) struct Head {
    pub sha: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Comment {
    pub html_url: String,
    body: Option<String>,
}

impl GitHub {
    /// `None` without a token. The names are those that GitHub Actions sets.
    pub fn from_variables(variable: &dyn Fn(&str) -> Option<String>) -> Result<Option<Self>, InputError> {
        let address = |name| variable(name).map(|typed| outbound::address(name, &typed)).transpose();
        let (api, server) = addresses(address("GITHUB_API_URL")?, address("GITHUB_SERVER_URL")?);
        let Some(token) = variable("GITHUB_TOKEN").or_else(|| variable("GH_TOKEN")) else { return Ok(None) };
        let token = token.trim().to_owned();
        if token.is_empty() || !token.chars().all(|c| c.is_ascii_graphic()) {
            return Err(InputError::new("the GitHub token holds spaces or other characters that no token has"));
        }
        Ok(Some(Self { client: outbound::client(&api)?, api, server, token }))
    }

    /// What no output may hold.
    pub fn secrets(&self) -> [String; 2] {
        [self.token.clone(), self.basic_credentials()]
    }

    pub(super) fn basic_credentials(&self) -> String {
        base64::engine::general_purpose::STANDARD.encode(format!("x-access-token:{}", self.token))
    }

    pub(super) fn mask(&self, text: &str) -> String {
        Redactor::new(self.secrets().iter().map(String::as_str)).text(text)
    }

    pub(super) fn masked(&self, setback: Setback) -> Setback {
        match setback {
            Setback::Refused(why) => Setback::Refused(self.mask(&why)),
            Setback::Failed(why) => Setback::Failed(self.mask(&why)),
        }
    }

    /// The newest pull request from `branch`, an open one first.
    pub(super) async fn find_pull(&self, repo: &str, branch: &str) -> Result<Option<Pull>, Setback> {
        let head = format!("{}:{branch}", repo.split('/').next().unwrap_or_default());
        let pulls: Vec<Pull> = self.get(&format!("{repo}/pulls"), &[("head", &head), ("state", "all")]).await?;
        Ok(pulls.into_iter().max_by_key(|pull| (pull.is_open(), pull.number)))
    }

    pub(super) async fn pull(&self, repo: &str, number: u64) -> Result<Pull, Setback> {
        self.get(&format!("{repo}/pulls/{number}"), &[]).await
    }

    /// Safe to repeat: GitHub refuses a second pull request from one branch.
    pub(super) async fn open_pull(&self, repo: &str, fields: &Value) -> Result<Pull, Setback> {
        self.call(Method::POST, self.url(&format!("{repo}/pulls")), Some(fields), true).await
    }

    pub(super) async fn find_comment(&self, repo: &str, number: u64, start: &str) -> Result<Option<Comment>, Setback> {
        for page in 1..=MOST_COMMENT_PAGES {
            let query = [("per_page", &*PAGE_SIZE.to_string()), ("page", &*page.to_string())];
            let comments: Vec<Comment> = self.get(&format!("{repo}/issues/{number}/comments"), &query).await?;
            let is_last = comments.len() < PAGE_SIZE;
            let found =
                comments.into_iter().find(|comment| comment.body.as_ref().is_some_and(|body| body.starts_with(start)));
            if found.is_some() || is_last {
                return Ok(found);
            }
        }
        Err(Setback::Refused(format!("pull request {number} has over {} comments", PAGE_SIZE * MOST_COMMENT_PAGES)))
    }

    pub(super) async fn comment(&self, repo: &str, number: u64, body: &str) -> Result<Comment, Setback> {
        let url = self.url(&format!("{repo}/issues/{number}/comments"));
        self.call(Method::POST, url, Some(&json!({ "body": body })), false).await
    }

    async fn get<T: DeserializeOwned>(&self, path: &str, query: &[(&str, &str)]) -> Result<T, Setback> {
        let mut url = self.url(path);
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        self.call(Method::GET, url, None, true).await
    }

    fn url(&self, path: &str) -> Url {
        beneath(&self.api, &format!("repos/{path}"))
    }

    async fn call<T: DeserializeOwned>(
        &self,
        method: Method,
        url: Url,
        body: Option<&Value>,
        may_repeat: bool,
    ) -> Result<T, Setback> {
        let request = || {
            let request = self.client.request(method.clone(), url.clone()).bearer_auth(&self.token);
            let request =
                request.header("accept", "application/vnd.github+json").header("x-github-api-version", API_VERSION);
            body.into_iter().fold(request, reqwest::RequestBuilder::json)
        };
        let failed = |what: String| Setback::Failed(format!("{method} {}: {what}", url.path()));
        let answer = outbound::send(request, may_repeat)
            .await
            .map_err(|cause| failed(format!("GitHub is unreachable: {cause}")))?;
        // Masked before it is cut, or half a token would survive.
        let text = self.mask(&answer.body);
        if (200..300).contains(&answer.status) {
            return serde_json::from_str(&text).map_err(|cause| failed(format!("the answer is not GitHub's: {cause}")));
        }
        let said: Value = serde_json::from_str(&text).unwrap_or_default();
        let details =
            said["errors"].as_array().into_iter().flatten().map(|error| error.get("message").unwrap_or(error));
        let said: Vec<&str> = [&said["message"]].into_iter().chain(details).filter_map(Value::as_str).collect();
        let help = match answer.status {
            301 | 307 => " (the repository has moved; give its new name with --repo)",
            401 => " (check GITHUB_TOKEN)",
            403 | 404 => " (the token needs to write contents and pull requests in this repository)",
            _ => "",
        };
        Err(failed(format!("GitHub answered {} {}{help}", answer.status, shorten(&said.join(": "), 300))))
    }
}

impl Pull {
    pub fn is_open(&self) -> bool {
        self.state.as_deref() != Some("closed")
    }
}

/// Either address implies the other, so that naming one's own server never sends its token to github.com.
fn addresses(api: Option<Url>, server: Option<Url>) -> (Url, Url) {
    let with_host = |url: &Url, host: &str| {
        let mut url = url.clone();
        url.set_host(Some(host)).expect("a domain with one label more or less is a domain");
        url
    };
    let is_hosted = |host: &&str| *host == "github.com" || host.ends_with(".ghe.com");
    let server = server.unwrap_or_else(|| match &api {
        Some(api) => {
            let root = api.join("/").expect("an http address has a root");
            api.domain()
                .and_then(|host| host.strip_prefix("api."))
                .filter(is_hosted)
                .map_or(root.clone(), |host| with_host(&root, host))
        }
        None => Url::parse("https://github.com").expect("it is an address"),
    });
    let api = api.unwrap_or_else(|| match server.domain().filter(is_hosted) {
        Some(host) => with_host(&server, &format!("api.{host}")),
        None => beneath(&server, "api/v3"),
    });
    (api, server)
}

pub(super) fn beneath(base: &Url, path: &str) -> Url {
    let mut url = base.clone();
    url.set_path(&format!("{}/{path}", base.path().trim_end_matches('/')));
    url
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_address_implies_the_other() {
        for (api, server, expected) in [
            ("", "", "https://api.github.com/ https://github.com/"),
            ("https://api.github.com", "", "https://api.github.com/ https://github.com/"),
            ("https://git.example/api/v3", "", "https://git.example/api/v3 https://git.example/"),
            ("", "https://git.example", "https://git.example/api/v3 https://git.example/"),
            ("http://127.0.0.1:9", "", "http://127.0.0.1:9/ http://127.0.0.1:9/"),
        ] {
            let (api, server) = addresses(api.parse().ok(), server.parse().ok());
            assert_eq!(format!("{api} {server}"), expected);
        }
    }
}
