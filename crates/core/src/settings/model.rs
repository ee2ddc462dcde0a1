//! Checked settings, with every default filled in.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::journey::Text;

pub const SETTINGS_FILE: &str = "sitemend.toml";

/// A program and its arguments; never empty, never shell text.
pub type Command = Vec<String>;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Settings {
    pub site: SiteSettings,
    pub acceptance: AcceptanceSettings,
    pub gate: GateSettings,
    pub memory: MemorySettings,
}

#[derive(Debug, Clone, PartialEq)]
pub struct SiteSettings {
    pub name: String,
    pub serve: Serve,
    pub hosting: Hosting,
    /// Where `command` listens, if it does not read `$PORT`.
    pub port: Option<u16>,
    /// Further ports of the copy, which its pages call as `localhost:PORT`.
    pub ports: Vec<u16>,
    pub image: Option<Image>,
    /// Run once, with network; cached by image and dependency manifests.
    pub install: Vec<Command>,
    /// Run once for each version of the site, with no network. Every copy starts from the result.
    pub setup: Vec<Command>,
    /// The path polled until the site answers.
    pub ready: String,
    pub ready_timeout: Duration,
    pub env: BTreeMap<String, Text>,
    /// Globs of git-ignored or secret files that the copy holds all the same.
    pub include: Vec<String>,
    pub exclude: Vec<String>,
    pub limits: Limits,
    pub services: Vec<Service>,
}

/// A database or the like, started fresh beside each copy.
#[derive(Debug, Clone, PartialEq)]
pub struct Service {
    /// Also its host name.
    pub name: String,
    pub image: String,
    /// It is ready once it listens here.
    pub port: u16,
    /// Given to the image's entry point, in place of the image's own command.
    pub command: Option<Command>,
    pub env: BTreeMap<String, String>,
    /// Run inside it until it exits with 0, in place of waiting for the port.
    pub ready: Option<Command>,
    /// An account in the image.
    pub user: Option<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Serve {
    /// Listens on `$HOST` and `$PORT`; `{host}` and `{port}` are replaced in arguments.
    Command(Command),
    /// A folder inside the site, normalised; empty for the site's own.
    Static(String),
    /// A project with checks and no site.
    Nothing,
}

/// How a `static` folder is served.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Hosting {
    pub host: Option<Host>,
    /// Empty, or with a slash in front and none behind.
    pub base_path: String,
    /// The file that answers for pages which have none, relative to the folder.
    pub fallback: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Host {
    Netlify,
    Vercel,
    GitHubPages,
}

impl Host {
    pub const ALL: [Self; 3] = [Self::Netlify, Self::Vercel, Self::GitHubPages];

    pub fn name(self) -> &'static str {
        match self {
            Self::Netlify => "netlify",
            Self::Vercel => "vercel",
            Self::GitHubPages => "github-pages",
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Image {
    Named(String),
    /// A path inside the site, normalised.
    Dockerfile(String),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Limits {
    pub memory_mb: u32,
    pub cpus: f64,
    pub processes: u32,
}

#[derive(Debug, Clone, PartialEq)]
pub struct AcceptanceSettings {
    /// A folder or a file, relative to the settings file.
    pub journeys: String,
    /// How long a step may wait.
    pub timeout: Duration,
    pub checks: Vec<Check>,
    pub suites: Vec<Suite>,
}

/// The user's own browser tests, each of which counts like a journey.
#[derive(Debug, Clone, PartialEq)]
pub struct Suite {
    pub name: String,
    /// Its tests' names begin with its own.
    pub is_prefix: bool,
    pub command: Command,
    /// In place of the site's.
    pub image: Option<String>,
    /// In place of the site's, which also do not run in an image of the suite's own.
    pub install: Vec<Command>,
    /// The JUnit file that it writes, relative to the copy.
    pub junit: Option<String>,
    pub timeout: Duration,
    /// Parts of the names of the tests to run; empty for all. The command line sets it.
    pub only: Vec<String>,
}

/// A command that must exit 0; counted like a journey.
#[derive(Debug, Clone, PartialEq)]
pub struct Check {
    pub name: String,
    pub command: Command,
    /// The JUnit file that it writes, relative to the copy.
    pub junit: Option<String>,
    pub timeout: Duration,
}

#[derive(Debug, Clone, PartialEq)]
pub struct GateSettings {
    /// Globs; empty allows every path that no other rule protects.
    pub allow: Vec<String>,
    pub deny: Vec<String>,
    pub max_files: usize,
    pub max_changed_lines: usize,
}

#[derive(Debug, Clone, PartialEq)]
pub struct MemorySettings {
    /// Other sites may recall this one's attempts.
    pub share: bool,
}

impl Default for MemorySettings {
    fn default() -> Self {
        Self { share: true }
    }
}

impl Default for SiteSettings {
    fn default() -> Self {
        Self {
            name: String::new(),
            serve: Serve::Nothing,
            hosting: Hosting::default(),
            port: None,
            ports: Vec::new(),
            image: None,
            install: Vec::new(),
            setup: Vec::new(),
            ready: "/".to_owned(),
            ready_timeout: Duration::from_secs(60),
            env: BTreeMap::new(),
            include: Vec::new(),
            exclude: Vec::new(),
            limits: Limits { memory_mb: 512, cpus: 2.0, processes: 100 },
            services: Vec::new(),
        }
    }
}

impl Default for AcceptanceSettings {
    fn default() -> Self {
        Self {
            journeys: "acceptance".to_owned(),
            timeout: Duration::from_secs(5),
            checks: Vec::new(),
            suites: Vec::new(),
        }
    }
}

impl Default for GateSettings {
    fn default() -> Self {
        Self { allow: Vec::new(), deny: Vec::new(), max_files: 20, max_changed_lines: 200 }
    }
}
