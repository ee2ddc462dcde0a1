//! A running server, and a client of its API.

use std::io::BufReader;
use std::process::{Child, Stdio};
use std::time::Duration;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use reqwest::{Client, RequestBuilder, Response};
use serde_json::{Value, json};

use crate::support::Workspace;

const PATIENCE: Duration = Duration::from_secs(240);

pub struct Server {
    process: Child,
    pub origin: String,
    pub token: String,
}

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub text: String,
    pub json: Value,
}

impl Server {
    pub fn start(workspace: &Workspace, flags: &[&str]) -> Self {
        Self::of(&mut workspace.command(&[&["serve", "--port", "0", "--json", "--jobs", "1"], flags].concat()))
    }

    pub fn of(command: &mut std::process::Command) -> Self {
        let mut process = command.env("SITEMEND_SECRET_KEY", "hunter2-hunter2").stdout(Stdio::piped()).spawn().unwrap();
        let stdout = BufReader::new(process.stdout.take().unwrap());
        let printed: Value = serde_json::Deserializer::from_reader(stdout).into_iter().next().unwrap().unwrap();
        let [origin, token] = ["origin", "token"].map(|key| printed[key].as_str().unwrap().to_owned());
        assert_eq!(printed["url"], format!("{origin}/?token={token}"));
        Self { process, origin, token }
    }

    pub fn stop(&mut self, signal: Signal) -> Option<i32> {
        if self.process.try_wait().unwrap().is_none() {
            kill(Pid::from_raw(self.process.id() as i32), signal).unwrap();
        }
        self.process.wait().unwrap().code()
    }

    /// `line` is a method and a path.
    pub fn anonymous(&self, line: &str) -> RequestBuilder {
        let (method, path) = line.split_once(' ').unwrap();
        client().request(method.parse().unwrap(), format!("{}{path}", self.origin))
    }

    pub fn request(&self, line: &str) -> RequestBuilder {
        self.anonymous(line).bearer_auth(&self.token)
    }

    pub async fn get(&self, path: &str) -> Answer {
        Answer::to(self.request(&format!("GET {path}"))).await
    }

    pub async fn post(&self, path: &str, body: Value) -> Answer {
        Answer::to(self.request(&format!("POST {path}")).json(&body)).await
    }

    pub async fn act(&self, run: &str, operation: &str) -> Answer {
        self.post(&format!("/api/runs/{run}/{operation}"), json!({})).await
    }

    pub async fn queue(&self, order: Value) -> String {
        self.post("/api/runs", order).await.is(202)["run"].as_str().unwrap().to_owned()
    }

    pub async fn ids(&self, query: &str) -> Vec<String> {
        let page = self.get(&format!("/api/runs?{query}")).await.is(200);
        page["runs"].as_array().unwrap().iter().map(|run| run["run"].as_str().unwrap().to_owned()).collect()
    }

    /// The run, once it is in `state`.
    pub async fn reaches(&self, run: &str, state: &str) -> Value {
        let waiting = async {
            loop {
                let details = self.get(&format!("/api/runs/{run}")).await.is(200);
                if details["state"] == state {
                    return details;
                }
                assert!(details["state"] == "queued" || details["state"] == "running", "{details:#}");
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        };
        tokio::time::timeout(PATIENCE, waiting).await.unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stop(Signal::SIGTERM);
    }
}

impl Answer {
    pub async fn to(request: RequestBuilder) -> Self {
        Self::of(request.send().await.unwrap()).await
    }

    pub async fn of(response: Response) -> Self {
        let (status, text) = (response.status().as_u16(), response.text().await.unwrap());
        Self { status, json: serde_json::from_str(&text).unwrap_or_default(), text }
    }

    #[track_caller]
    pub fn is(self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.text);
        self.json
    }

    #[track_caller]
    pub fn fails(self, status: u16, words: &str) {
        let error = self.is(status);
        assert!(error["error"]["message"].as_str().unwrap().contains(words), "{error}");
    }

    /// The ids and data of a stream's journal events.
    pub fn events(&self) -> Vec<(usize, Value)> {
        let event = |block: &str| {
            let field = |name| block.lines().find_map(|line| line.strip_prefix(name));
            Some((field("id: ")?.parse().unwrap(), serde_json::from_str(field("data: ")?).unwrap()))
        };
        self.text.split("\n\n").filter_map(event).collect()
    }
}

pub fn client() -> Client {
    let builder = Client::builder().no_proxy().tls_certs_only([]).redirect(reqwest::redirect::Policy::none());
    builder.timeout(PATIENCE).build().unwrap()
}

/// A static site whose one link has a typo that the rules can mend.
pub fn broken_site() -> Workspace {
    let workspace = Workspace::new();
    let journey = "name: a visitor reads the prices\nsteps:\n  - open: /\n  - click: Prices\n  - expect: Two coins\n";
    workspace
        .write(
            "sitemend.toml",
            "[site]\nname = \"<i>stall</i>\"\nstatic = \"public\"\n[acceptance]\ntimeout = \"1s\"\n",
        )
        .write("public/index.html", "<title>Stall</title>\n<h1>Stall</h1>\n<a href=\"prcies.html\">Prices</a>\n")
        .write("public/prices.html", "<title>Prices</title>\n<h1>Prices</h1>\n<p>Two coins</p>\n")
        .write("acceptance/prices.yaml", journey);
    workspace
}

/// A site with no journey and one check, which passes once the file `go` is there beside it.
pub fn waiting_site() -> Workspace {
    let workspace = Workspace::new();
    let script = format!("until [ -e '{}/go' ]; do sleep 0.05; done", workspace.root().display());
    workspace.write(
        "sitemend.toml",
        format!("[[acceptance.checks]]\nname = \"waits\"\ncommand = [\"sh\", \"-c\", {script:?}]\n"),
    );
    workspace
}
