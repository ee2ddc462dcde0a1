//! GitHub and Slack on loopback: the REST calls that we use, real git over HTTP on a bare repository, and a webhook.

use std::collections::VecDeque;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, MutexGuard};

use axum::body::Bytes;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use serde_json::{Value, json};

use crate::support::{Workspace, git};

pub const TOKEN: &str = "ghs_canary0token";
/// `x-access-token:TOKEN` in base64.
pub const BASIC: &str = "eC1hY2Nlc3MtdG9rZW46Z2hzX2NhbmFyeTB0b2tlbg==";

#[derive(Default)]
pub struct State {
    pub pulls: Vec<Value>,
    pub comments: Vec<Value>,
    pub slack: Vec<String>,
    /// Method and path.
    pub requests: Vec<String>,
    /// Statuses for the next POSTs to the API. A 502 is sent after the work is done, as when only the answer is lost.
    pub mishaps: VecDeque<u16>,
    pub slack_is_down: bool,
}

pub struct Hub {
    pub url: String,
    pub bare: PathBuf,
    state: Arc<Mutex<State>>,
    _folder: tempfile::TempDir,
    _runtime: tokio::runtime::Runtime,
}

impl Hub {
    /// Makes the workspace a checkout of `acme/shop`, with the site in its folder `site`.
    pub fn hosting(workspace: &Workspace) -> Self {
        let (folder, state) = (tempfile::tempdir().unwrap(), Arc::<Mutex<State>>::default());
        git(folder.path(), &["init", "--quiet", "--bare", "--initial-branch=main", "acme/shop.git"]);
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (root, shared) = (folder.path().to_owned(), state.clone());
        let answer = move |method: Method, uri: Uri, headers: HeaderMap, body: Bytes| async move {
            let mut state = shared.lock().unwrap();
            state.requests.push(format!("{method} {}", uri.path()));
            match uri.path() {
                path if path.starts_with("/slack/") => state.slack(&body),
                path if path.starts_with("/api/v3/") => state.api(&method, &uri, &headers, &body),
                _ => git_over_http(&root, &method, &uri, &headers, &body),
            }
        };
        runtime.spawn(axum::serve(listener, Router::new().fallback(answer)).into_future());
        let hub = Self { url, bare: folder.path().join("acme/shop.git"), state, _folder: folder, _runtime: runtime };
        git(workspace.root(), &["init", "--quiet", "--initial-branch=main"]);
        git(workspace.root(), &["remote", "add", "origin", &format!("{}/acme/shop.git", hub.url)]);
        hub.push(workspace, "main");
        hub
    }

    /// Commits the site, and returns the commit.
    pub fn push(&self, workspace: &Workspace, branch: &str) -> String {
        git(workspace.root(), &["add", "site"]);
        git(workspace.root(), &["commit", "--quiet", "--allow-empty", "--message", "change"]);
        git(workspace.root(), &["push", "--quiet", self.bare.to_str().unwrap(), &format!("HEAD:refs/heads/{branch}")]);
        git(workspace.root(), &["rev-parse", "HEAD"])
    }

    /// Points every outside address at this mock.
    pub fn wire<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        for (name, _) in std::env::vars().filter(|(name, _)| name.starts_with("GITHUB_") || name == "GH_TOKEN") {
            command.env_remove(name);
        }
        command.env("GITHUB_SERVER_URL", &self.url).env("GITHUB_API_URL", format!("{}/api/v3", self.url));
        command.env("GITHUB_TOKEN", TOKEN).env("SITEMEND_SLACK_WEBHOOK", format!("{}/slack/canary-hook", self.url));
        command.env("GIT_CONFIG_GLOBAL", "/dev/null").env("no_proxy", "127.0.0.1")
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn branches(&self) -> Vec<String> {
        git(&self.bare, &["branch", "--format=%(refname:short)"]).lines().map(str::to_owned).collect()
    }

    /// Somebody's pull request.
    pub fn add_pull(&self, branch: &str, commit: &str) {
        self.state().add_pull(json!({ "head": { "ref": branch, "sha": commit } }));
    }
}

impl State {
    fn slack(&mut self, body: &[u8]) -> Response {
        if self.slack_is_down {
            return (StatusCode::NOT_FOUND, "no_service").into_response();
        }
        self.slack.push(serde_json::from_slice::<Value>(body).unwrap()["text"].as_str().unwrap().to_owned());
        "ok".into_response()
    }

    fn api(&mut self, method: &Method, uri: &Uri, headers: &HeaderMap, body: &[u8]) -> Response {
        let header = |name: &str| headers.get(name).map_or("", |value| value.to_str().unwrap());
        if header("authorization") != format!("Bearer {TOKEN}") || header("user-agent").is_empty() {
            return (StatusCode::UNAUTHORIZED, Json(json!({ "message": "Bad credentials" }))).into_response();
        }
        let mishap = if method == Method::POST { self.mishaps.pop_front() } else { None };
        let failure = mishap.map(|status| {
            let said = json!({ "message": format!("Not with {}", header("authorization")) });
            (StatusCode::from_u16(status).unwrap(), (status == 429).then_some([("retry-after", "0")]), Json(said))
                .into_response()
        });
        if mishap.is_some_and(|status| status != 502) {
            return failure.unwrap();
        }
        let path: Vec<&str> = uri.path().trim_start_matches("/api/v3/repos/acme/shop/").split('/').collect();
        let mut sent: Value = serde_json::from_slice(body).unwrap_or_default();
        // What GitHub's OpenAPI description lets each call carry.
        let allowed: &[&str] = match (method.as_str(), path[path.len() - 1]) {
            ("GET", "pulls") => &["state", "head", "base", "sort", "direction", "per_page", "page"],
            ("POST", "pulls") => {
                &["title", "head", "head_repo", "base", "body", "maintainer_can_modify", "draft", "issue"]
            }
            ("GET", "comments") => &["since", "per_page", "page"],
            ("POST", "comments") => &["body"],
            _ => &[],
        };
        let query = url::form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes()).map(|(name, _)| name);
        let fields = sent.as_object().into_iter().flatten().map(|(name, _)| name.into());
        if !query.chain(fields).all(|name| allowed.contains(&&*name)) || header("x-github-api-version") != "2022-11-28"
        {
            return (StatusCode::UNPROCESSABLE_ENTITY, Json(json!({ "message": "Invalid request" }))).into_response();
        }
        let (status, answer) = match (method.as_str(), &path[..]) {
            ("GET", ["pulls"]) => {
                let mut query = url::form_urlencoded::parse(uri.query().unwrap().as_bytes());
                let head = query.find(|(name, _)| name == "head").unwrap().1;
                (
                    200,
                    self.pulls
                        .iter()
                        .filter(|pull| pull["head"]["ref"].as_str() == head.strip_prefix("acme:"))
                        .cloned()
                        .collect(),
                )
            }
            ("POST", ["pulls"])
                if self.pulls.iter().any(|p| p["head"]["ref"] == sent["head"] && p["state"] == "open") =>
            {
                (
                    422,
                    json!({ "message": "Validation Failed", "errors": [{ "message": "A pull request already exists" }] }),
                )
            }
            ("POST", ["pulls"]) => {
                sent["head"] = json!({ "ref": sent["head"] });
                (201, self.add_pull(sent))
            }
            ("GET", ["pulls", "1"]) if !self.pulls.is_empty() => (200, self.pulls[0].clone()),
            ("GET", ["issues", "1", "comments"]) => (200, self.comments.clone().into()),
            ("GET", ["collaborators", login, "permission"]) => {
                (200, json!({ "permission": if login.starts_with("owner") { "write" } else { "read" } }))
            }
            ("POST", ["issues", "1", "comments"]) => {
                sent["html_url"] = "https://hub.example/acme/shop/pull/1#issuecomment-1".into();
                self.comments.push(sent.clone());
                (201, sent)
            }
            _ => (404, json!({ "message": "Not Found" })),
        };
        failure.unwrap_or_else(|| (StatusCode::from_u16(status).unwrap(), Json(answer)).into_response())
    }

    fn add_pull(&mut self, mut pull: Value) -> Value {
        let number = self.pulls.len() + 1;
        (pull["number"], pull["state"]) = (number.into(), "open".into());
        pull["html_url"] = format!("https://hub.example/acme/shop/pull/{number}").into();
        self.pulls.push(pull.clone());
        pull
    }
}

fn git_over_http(root: &Path, method: &Method, uri: &Uri, headers: &HeaderMap, body: &[u8]) -> Response {
    let header = |name: &str| headers.get(name).map_or("", |value| value.to_str().unwrap());
    if header("authorization") != format!("Basic {BASIC}") {
        return StatusCode::FORBIDDEN.into_response();
    }
    let mut backend = Command::new("git");
    backend.arg("http-backend").env("GIT_PROJECT_ROOT", root).envs([
        ("GIT_HTTP_EXPORT_ALL", "1"),
        ("REMOTE_USER", "token"),
        ("REQUEST_METHOD", method.as_str()),
        ("PATH_INFO", uri.path()),
        ("QUERY_STRING", uri.query().unwrap_or_default()),
        ("CONTENT_TYPE", header("content-type")),
        ("HTTP_CONTENT_ENCODING", header("content-encoding")),
        ("GIT_PROTOCOL", header("git-protocol")),
    ]);
    let mut backend = backend.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    backend.stdin.take().unwrap().write_all(body).unwrap();
    let output = backend.wait_with_output().unwrap().stdout;
    let end = output.windows(4).position(|bytes| bytes == b"\r\n\r\n").unwrap();
    let head = String::from_utf8_lossy(&output[..end]);
    match head.lines().find_map(|line| line.strip_prefix("Content-Type: ")).filter(|_| !head.contains("Status:")) {
        Some(kind) => ([("content-type", kind.to_owned())], output[end + 4..].to_vec()).into_response(),
        None => StatusCode::NOT_FOUND.into_response(),
    }
}
