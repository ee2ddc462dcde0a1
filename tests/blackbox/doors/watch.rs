//! `sitemend watch`.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::{Value, json};

use super::hub::Hub;
use crate::checks::{FIX, faulty_library};
use crate::support::{Ran, Workspace};

/// A command that goes on until it is stopped, and is stopped even if the test fails.
pub struct Running {
    child: Child,
    stdout: Receiver<String>,
    stderr: Receiver<String>,
}

impl Running {
    pub fn start(command: &mut std::process::Command) -> Self {
        fn lines(stream: impl std::io::Read + Send + 'static) -> Receiver<String> {
            let (sender, receiver) = channel();
            std::thread::spawn(move || {
                BufReader::new(stream).lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
            });
            receiver
        }
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        Self { stdout: lines(child.stdout.take().unwrap()), stderr: lines(child.stderr.take().unwrap()), child }
    }

    /// The next JSON document, on one line or several.
    #[track_caller]
    pub fn document(&self) -> Value {
        let mut text = String::new();
        loop {
            let line = self.stdout.recv_timeout(Duration::from_secs(240));
            text += &line.unwrap_or_else(|_| panic!("no document: {:?}", self.stderr.try_iter().collect::<Vec<_>>()));
            if let Ok(document) = serde_json::from_str(&text) {
                return document;
            }
        }
    }

    #[track_caller]
    pub fn await_on_stderr(&self, words: &str) {
        while !self.stderr.recv_timeout(Duration::from_secs(240)).unwrap().contains(words) {}
    }

    pub fn stop(&mut self) -> Option<i32> {
        if self.child.try_wait().unwrap().is_none() {
            kill(Pid::from_raw(self.child.id() as i32), Signal::SIGINT).unwrap();
        }
        self.child.wait().unwrap().code()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.stop();
    }
}

#[test]
fn a_change_starts_a_round_and_only_news_is_told() {
    let workspace = faulty_library();
    let hub = Hub::hosting(workspace.write(".gitignore", "*.log\n"));
    let mut watch = Running::start(hub.wire(&mut workspace.command(&["watch", "--json", "--junit", "out/junit.xml"])));
    let round = || {
        let round = watch.document();
        json!([round["trigger"], round["new_failures"], round["still_failing"], round["recovered"]])
    };
    let gross = ["unit", "unit :: gross"];
    assert_eq!(round(), json!(["start", gross, [], []]));
    workspace.write("README", "Other words\n");
    assert_eq!(round(), json!(["change", [], gross, []]));

    let settings = workspace.read("sitemend.toml");
    workspace.write("sitemend.toml", "[site");
    watch.await_on_stderr("sitemend.toml");
    workspace.replace(FIX.0, FIX.1, FIX.2).write("sitemend.toml", settings);
    assert_eq!(round(), json!(["change", [], [], gross]));

    // Neither an ignored file nor the watch's own report is a change.
    workspace.write("debug.log", "noise");
    assert!(watch.stdout.recv_timeout(Duration::from_secs(2)).is_err());
    assert_eq!(workspace.run(&["runs"]).json["runs"].as_array().unwrap().len(), 3);
    assert_eq!(watch.stop(), Some(130));
    let slack = hub.state().slack.clone();
    assert!(slack.len() == 2 && slack[0].contains("New failures") && slack[1].contains("Passing again"), "{slack:?}");
}

#[test]
fn a_new_failure_is_repaired_once_and_nothing_is_applied() {
    let workspace = Workspace::sample("contact", &["dead-link"]);
    workspace
        .write("acceptance/journeys.yaml", workspace.read("acceptance/journeys.yaml").split("---\n").nth(1).unwrap());
    let (hub, files) = (Hub::hosting(&workspace), workspace.files());
    let flags = ["watch", "--json", "--interval", "1s", "--rounds", "2", "--repair", "--open-pr", "--jobs", "1"];
    let ran = Ran::of(hub.wire(&mut workspace.command(&flags)));
    let rounds: Vec<Value> = ran.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!((ran.code, rounds.len()), (Some(1), 2), "{ran}");
    assert!(
        rounds[0]["repair"]["outcome"] == "verified" && rounds[0]["repair"]["pull_request"]["state"] == "opened",
        "{ran}"
    );
    assert!(rounds[1]["trigger"] == "interval" && rounds[1]["repair"].is_null(), "{ran}");
    assert!(workspace.files() == files && hub.state().slack.len() == 1);
    assert!(workspace.run(&["watch", "--interval", "soon"]).fails("bad_input", 2).contains("15m"));
    workspace.run(&["watch", ".."]).fails("bad_input", 2);
}
