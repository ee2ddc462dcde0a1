//! A journey in the fixture must pass, unless it has `# says:` comments: then it must fail, and say each of them.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

use crate::support::{Ran, Workspace, project_root};

const SECRET: &str = "hunter2hunter2";

pub struct Case {
    pub name: String,
    says: Vec<String>,
    document: String,
}

impl Case {
    pub fn passes(&self) -> bool {
        self.says.is_empty()
    }

    fn mismatch(&self, result: &Value) -> Option<String> {
        let failure = &result["evidence"];
        let nearest = failure["nearest"].as_array().into_iter().flatten();
        let told: Vec<&str> =
            [&result["message"], &failure["obstacle"]].into_iter().chain(nearest).filter_map(Value::as_str).collect();
        let status = if self.passes() { "passed" } else { "failed" };
        let agrees = result["name"] == self.name.as_str()
            && result["status"] == status
            && self.says.iter().all(|words| told.iter().any(|line| line.contains(words)));
        (!agrees).then(|| format!("{}: wanted {status} {:?}, got {} {told:#?}", self.name, self.says, result["status"]))
    }
}

fn fixture() -> PathBuf {
    project_root().join("tests/fixtures/runner")
}

pub fn cases(topics: &[&str]) -> Vec<Case> {
    let read = |topic| fs::read_to_string(fixture().join(format!("journeys/{topic}.yaml"))).unwrap();
    let case = |document: &str| {
        let after = |prefix| document.lines().filter_map(move |line| line.strip_prefix(prefix).map(str::to_owned));
        Case { name: after("name: ").next().unwrap(), says: after("# says: ").collect(), document: document.to_owned() }
    };
    topics.iter().flat_map(|topic| read(topic).split("\n---\n").map(case).collect::<Vec<_>>()).collect()
}

/// The fixture's site with this suite.
pub fn site(suite: &str) -> Workspace {
    let workspace = Workspace::new();
    let pages = fs::read_dir(fixture().join("pages")).unwrap();
    let pages = pages.map(|entry| format!("pages/{}", entry.unwrap().file_name().display()));
    for path in pages.chain(["app.py", "sitemend.toml", "journeys/files/note.txt"].map(String::from)) {
        workspace.write(&path, fs::read(fixture().join(&path)).unwrap());
    }
    workspace.write("journeys/suite.yaml", suite);
    workspace
}

/// Runs the cases in one process, and reports every one that came out wrong.
pub fn check(cases: impl IntoIterator<Item = Case>, flags: &[&str]) {
    let cases: Vec<Case> = cases.into_iter().collect();
    let workspace = site(&cases.iter().map(|case| case.document.as_str()).collect::<Vec<_>>().join("\n---\n"));
    let ran = Ran::of(workspace.command(&["test", "--json"]).args(flags).env("SITEMEND_SECRET_WORD", SECRET));
    let results = ran.json["baseline"]["journeys"].as_array().unwrap_or_else(|| panic!("{ran}"));
    assert_eq!(results.len(), cases.len(), "{ran}");
    let wrong: Vec<String> = cases.iter().zip(results).filter_map(|(case, result)| case.mismatch(result)).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert!(!ran.stdout.contains(SECRET) && !ran.stderr.contains(SECRET));
}

pub fn firefox() -> String {
    std::env::var("SITEMEND_TEST_FIREFOX").unwrap_or_else(|_| {
        let installed = Ran::of(&mut Command::new(project_root().join("deploy/install-firefox.sh")));
        assert_eq!(installed.code, Some(0), "{installed}");
        installed.stdout.trim().to_owned()
    })
}
