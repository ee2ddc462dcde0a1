use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use serde_json::Value;
use sitemend_core::settings::{Check, Command, Image, Serve, SiteSettings};
use sitemend_sandbox::{
    CheckOutput, Gateway, Instance, RegistryLogins, Sandbox, SandboxError, SandboxKind, SandboxOptions, Snapshot,
    Store, Writable,
};
use tempfile::TempDir;

pub const IMAGE: &str = "sitemend-python:local";
pub const BOTH: [SandboxKind; 2] = [SandboxKind::Docker, SandboxKind::Local];

/// A site's folder, a home and settings that run `app.py`.
pub struct Site {
    pub folder: TempDir,
    pub settings: SiteSettings,
    pub env: BTreeMap<String, String>,
    pub relay_image: Option<String>,
    pub writable: Writable,
    pub run: String,
    progress: Mutex<Vec<String>>,
}

impl Site {
    pub fn empty() -> Self {
        let folder = TempDir::new().unwrap();
        for name in ["site", "scratch"] {
            std::fs::create_dir(folder.path().join(name)).unwrap();
        }
        let serve = Serve::Command(command(["python3", "app.py", "{host}:{port}"]));
        let settings = SiteSettings { serve, image: Some(Image::Named(IMAGE.into())), ..SiteSettings::default() };
        Self {
            folder,
            settings,
            env: BTreeMap::new(),
            relay_image: None,
            writable: Writable::default(),
            run: unique(),
            progress: Mutex::default(),
        }
    }

    pub fn new() -> Self {
        let site = Self::empty();
        site.write("app.py", include_str!("app.py"));
        site
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.folder.path().join("site").join(path)
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        std::fs::write(self.path(path), content).unwrap();
    }

    pub fn link(&self, path: &str, target: impl AsRef<Path>) {
        std::os::unix::fs::symlink(target, self.path(path)).unwrap();
    }

    pub fn store(&self) -> Store {
        Store::open(&self.folder.path().join("store")).unwrap()
    }

    pub fn snapshot(&self) -> Snapshot {
        Snapshot::take(&self.store(), &self.path(""), &self.settings, &[]).unwrap()
    }

    pub fn sandbox(&self, kind: SandboxKind) -> Sandbox {
        Sandbox::new(SandboxOptions {
            kind,
            run: self.run.clone(),
            site: self.settings.clone(),
            env: self.env.clone(),
            scratch: self.folder.path().join("scratch"),
            cache: self.folder.path().join("cache"),
            relay_image: self.relay_image.clone(),
            registry_logins: RegistryLogins::Always,
            writable: self.writable.clone(),
        })
    }

    pub async fn prepare(&self, sandbox: &Sandbox) -> Result<(), SandboxError> {
        sandbox.prepare(&self.snapshot(), &|line| self.progress.lock().unwrap().push(line.to_owned())).await
    }

    pub async fn prepared(&self, kind: SandboxKind) -> Sandbox {
        let sandbox = self.sandbox(kind);
        self.prepare(&sandbox).await.unwrap();
        sandbox
    }

    /// The first error on the way to a running site.
    pub async fn failure(&self, kind: SandboxKind) -> SandboxError {
        let sandbox = self.sandbox(kind);
        let result = async { self.prepare(&sandbox).await.and(Ok(&sandbox))?.start(&self.snapshot()).await }.await;
        sandbox.close().await;
        result.err().expect("the site started")
    }

    pub async fn start(&self, sandbox: &Sandbox) -> (Instance, Gateway) {
        let instance = sandbox.start(&self.snapshot()).await.unwrap();
        let gateway = instance.gateway().await.unwrap();
        (instance, gateway)
    }

    pub async fn python(&self, sandbox: &Sandbox, program: &str) -> CheckOutput {
        sandbox.check(&self.snapshot(), &check(python(program))).await.unwrap()
    }

    /// What has been reported since the last call.
    pub fn take_progress(&self) -> Vec<String> {
        std::mem::take(&mut self.progress.lock().unwrap())
    }
}

pub fn unique() -> String {
    format!("test-{:016x}", fastrand::u64(..))
}

pub fn command<const N: usize>(words: [&str; N]) -> Command {
    words.map(str::to_owned).to_vec()
}

pub fn python(program: &str) -> Command {
    command(["python3", "-c", program])
}

pub fn check(command: Command) -> Check {
    Check { name: "check".into(), command, junit: None, timeout: Duration::from_secs(120) }
}

pub fn client() -> reqwest::Client {
    reqwest::Client::builder()
        .no_proxy()
        .tls_certs_only([])
        .redirect(reqwest::redirect::Policy::none())
        .build()
        .unwrap()
}

pub fn url(gateway: &Gateway, path: &str) -> String {
    format!("{}{path}", origin(gateway))
}

pub fn origin(gateway: &Gateway) -> String {
    gateway.url().origin().ascii_serialization()
}

pub async fn get(gateway: &Gateway, path: &str) -> reqwest::Response {
    client().get(url(gateway, path)).send().await.unwrap()
}

pub async fn text(gateway: &Gateway, path: &str) -> String {
    get(gateway, path).await.text().await.unwrap()
}

pub async fn json(gateway: &Gateway, path: &str) -> Value {
    get(gateway, path).await.json().await.unwrap()
}

/// Serves `router` on loopback until the test ends, and returns its port.
pub async fn serve(router: axum::Router) -> u16 {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let port = listener.local_addr().unwrap().port();
    tokio::spawn(async { axum::serve(listener, router).await });
    port
}

pub async fn docker(arguments: &[&str]) -> String {
    let output = tokio::process::Command::new("docker").args(arguments).output().await.unwrap();
    assert!(output.status.success(), "docker {arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

/// The names of the run's containers that hold `role`.
pub async fn containers(run: &str, role: &str) -> Vec<String> {
    let names = docker(&["ps", "--all", "--format={{.Names}}", &format!("--filter=label=sitemend.run={run}")]).await;
    names.lines().filter(|name| name.contains(role)).map(str::to_owned).collect()
}

pub async fn leftovers(run: &str) -> Vec<String> {
    let volumes = docker(&["volume", "ls", "--quiet", &format!("--filter=label=sitemend.run={run}")]).await;
    containers(run, "").await.into_iter().chain(volumes.lines().map(str::to_owned)).collect()
}

pub async fn eventually(what: &str, holds: impl AsyncFn() -> bool) {
    let started = Instant::now();
    while !holds().await {
        assert!(started.elapsed() < Duration::from_secs(90), "gave up waiting until {what}");
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}

pub async fn is_running(pid: &Value) -> bool {
    let ps = tokio::process::Command::new("ps").args(["-o", "stat=", "-p", &pid.to_string()]).output().await.unwrap();
    !matches!(ps.stdout.trim_ascii().first(), None | Some(b'Z'))
}

#[track_caller]
pub fn did_not_start(error: SandboxError) -> (String, String) {
    match error {
        SandboxError::DidNotStart { reason, log } => (reason, log),
        other => panic!("the site was not blamed: {other:?}"),
    }
}

#[track_caller]
pub fn assert_has(text: impl AsRef<str>, part: &str) {
    assert!(text.as_ref().contains(part), "{part:?} is not in {:?}", text.as_ref());
}
