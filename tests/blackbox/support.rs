//! A scratch folder with a site and a home in it, and the binary run the way a user runs it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::{Value, json};
use tempfile::TempDir;

/// `openssl`'s arguments for a self-signed certificate of 127.0.0.1.
pub const NEW_CERTIFICATE: &str = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out certificate.pem -subj /CN=test \
    -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";

pub fn project_root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap().to_owned()
}

/// A file, the text to find in it, and its replacement.
pub type Edit<'a> = (&'a str, &'a str, &'a str);

/// Every file with its bytes; a folder has none.
pub fn files_under(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = BTreeMap::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        files.extend(if path.is_dir() { files_under(&path) } else { BTreeMap::new() });
        files.insert(path.clone(), fs::read(path).unwrap_or_default());
    }
    files
}

/// Free of the developer's own settings.
#[track_caller]
pub fn git(folder: &Path, arguments: &[&str]) -> String {
    let mut git = Command::new("git");
    git.current_dir(folder).env("GIT_CONFIG_GLOBAL", "/dev/null");
    let output =
        git.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]).args(arguments).output().unwrap();
    assert!(output.status.success(), "git {arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim_end_matches('\n').to_owned()
}

pub struct Workspace {
    folder: TempDir,
    sandbox: &'static str,
}

impl Workspace {
    /// An empty site, to run in the local sandbox.
    pub fn new() -> Self {
        let workspace = Self::without_site();
        fs::create_dir(workspace.site()).unwrap();
        workspace
    }

    /// A copy of a site under `sites/`, with the named faults planted in it.
    pub fn sample(site: &str, faults: &[&str]) -> Self {
        let workspace = Self::without_site();
        let mut plant = Command::new("python3");
        plant.arg(project_root().join("sites/plant.py")).arg(workspace.site()).arg(site).args(faults);
        assert!(plant.status().unwrap().success());
        workspace
    }

    fn without_site() -> Self {
        Self { folder: tempfile::tempdir().unwrap(), sandbox: "local" }
    }

    pub fn in_docker(self) -> Self {
        Self { sandbox: "docker", ..self }
    }

    /// Holds the site and the home; other files of a test go here too.
    pub fn root(&self) -> &Path {
        self.folder.path()
    }

    pub fn site(&self) -> PathBuf {
        self.root().join("site")
    }

    pub fn home(&self) -> PathBuf {
        self.root().join("home")
    }

    /// `path` is relative to the site, here and below.
    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.site().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.site().join(path)).unwrap()
    }

    pub fn replace(&self, path: &str, find: &str, replace: &str) -> &Self {
        let text = self.read(path);
        assert!(text.contains(find), "{path} lacks {find}");
        self.write(path, text.replace(find, replace))
    }

    /// Every file of the site with its bytes.
    pub fn files(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        files_under(&self.site())
    }

    /// The binary, in the site's folder, free of the developer's own settings.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_sitemend"));
        for (name, _) in std::env::vars().filter(|(name, _)| name.starts_with("SITEMEND_")) {
            command.env_remove(name);
        }
        command
            .args(arguments)
            .current_dir(self.site())
            .env("SITEMEND_HOME", self.home())
            .env("SITEMEND_SANDBOX", self.sandbox);
        command
    }

    /// Runs with `--json`.
    pub fn run(&self, arguments: &[&str]) -> Ran {
        Ran::of(self.command(arguments).arg("--json"))
    }

    /// Judges a JSON patch.
    pub fn verify(&self, edits: &[Edit], flags: &[&str]) -> Ran {
        let file = self.root().join("patch.json");
        fs::write(&file, patch(edits).to_string()).unwrap();
        self.run(&[&["verify", "--patch", file.to_str().unwrap()], flags].concat())
    }
}

pub fn patch(edits: &[Edit]) -> Value {
    let edits = edits.iter().map(|(file, find, replace)| json!({ "file": file, "find": find, "replace": replace }));
    json!({ "edits": edits.collect::<Vec<_>>() })
}

pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    /// `Null` unless stdout is one JSON document.
    pub json: Value,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let (stdout, stderr) = (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap());
        Self { code: output.status.code(), json: serde_json::from_str(&stdout).unwrap_or_default(), stdout, stderr }
    }
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub fn ends(&self, outcome: &str, code: i32) -> &Self {
        assert_eq!((self.json["outcome"].as_str(), self.code), (Some(outcome), Some(code)), "{self}");
        self
    }

    /// Returns the error's message.
    #[track_caller]
    pub fn fails(&self, error_code: &str, code: i32) -> &str {
        assert_eq!((self.json["error"]["code"].as_str(), self.code), (Some(error_code), Some(code)), "{self}");
        self.json["error"]["message"].as_str().unwrap()
    }

    pub fn run(&self) -> &str {
        self.json["run"].as_str().unwrap()
    }

    pub fn attempts(&self) -> &[Value] {
        self.json["attempts"].as_array().unwrap()
    }

    /// The rule ids of the run's own reasons and its last attempt's.
    pub fn rules(&self) -> Vec<&str> {
        let holders = [&self.json].into_iter().chain(self.attempts().last());
        holders
            .flat_map(|holder| holder["reasons"].as_array().unwrap())
            .map(|reason| reason["rule"].as_str().unwrap())
            .collect()
    }
}

impl std::fmt::Display for Ran {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "exit {:?}\n{}\n{}", self.code, self.stdout, self.stderr)
    }
}

/// The statuses of a `baseline` or `candidate` object's journeys.
pub fn statuses(trial: &Value) -> Vec<&str> {
    trial["journeys"].as_array().unwrap().iter().map(|journey| journey["status"].as_str().unwrap()).collect()
}
