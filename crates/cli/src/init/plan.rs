//! What was recognised, and the two files that say so.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use sitemend_core::settings::{Command, Hosting, Image, Serve, Service};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Static,
    Flask,
    Django,
    FastApi,
    /// With no framework that we know.
    Python,
    Express,
    /// With another server than Express.
    Node,
    Php,
    Laravel,
    WordPress,
    Rails,
    Rack,
    Go,
    Spring,
    Hugo,
    Jekyll,
    MkDocs,
    Dockerfile,
    Compose,
}

impl std::fmt::Display for Kind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Static => "a static site",
            Self::Flask => "a Flask site",
            Self::Django => "a Django site",
            Self::FastApi => "a FastAPI site",
            Self::Python => "a Python site",
            Self::Express => "an Express site",
            Self::Node => "a Node site",
            Self::Php => "a PHP site",
            Self::Laravel => "a Laravel site",
            Self::WordPress => "a WordPress theme",
            Self::Rails => "a Rails site",
            Self::Rack => "a Rack site",
            Self::Go => "a Go site",
            Self::Spring => "a Spring site",
            Self::Hugo => "a Hugo site",
            Self::Jekyll => "a Jekyll site",
            Self::MkDocs => "an MkDocs site",
            Self::Compose => "a site with a Compose file",
            Self::Dockerfile => "a site with a Dockerfile",
        })
    }
}

#[derive(Clone)]
pub struct Plan {
    pub kind: Kind,
    pub serve: Serve,
    pub hosting: Hosting,
    pub port: Option<u16>,
    pub ports: Vec<u16>,
    pub services: Vec<Service>,
    /// A compiler or a bundler runs in the copy.
    pub is_heavy: bool,
    pub image: Option<Image>,
    pub install: Vec<Command>,
    pub setup: Vec<Command>,
    pub env: BTreeMap<String, String>,
    pub include: Vec<String>,
    pub exclude: Vec<String>,
    pub tests: Option<Tests>,
    pub suite: Option<super::suite::Suite>,
    /// Where the first journey goes.
    pub home: String,
    /// Where it goes if that page does not open.
    pub other_pages: Vec<String>,
    pub title: Option<String>,
    pub notes: Vec<String>,
}

#[derive(Clone)]
pub struct Tests {
    pub command: Command,
    pub junit: Option<&'static str>,
}

pub fn command<'a>(words: impl IntoIterator<Item = &'a str>) -> Command {
    words.into_iter().map(str::to_owned).collect()
}

impl Plan {
    pub fn new(kind: Kind, serve: Serve, image: Option<&str>) -> Self {
        Self {
            kind,
            serve,
            hosting: Hosting::default(),
            port: None,
            ports: Vec::new(),
            services: Vec::new(),
            is_heavy: false,
            image: image.map(|name| Image::Named(name.to_owned())),
            install: Vec::new(),
            setup: Vec::new(),
            env: BTreeMap::new(),
            include: Vec::new(),
            exclude: Vec::new(),
            tests: None,
            suite: None,
            home: "/".to_owned(),
            other_pages: Vec::new(),
            title: None,
            notes: Vec::new(),
        }
    }

    pub fn note(&mut self, note: impl Into<String>) {
        self.notes.push(note.into());
    }

    pub fn start(&self) -> Option<&Command> {
        if let Serve::Command(start) = &self.serve { Some(start) } else { None }
    }

    /// False if it has that step already.
    pub fn add_setup(&mut self, step: Command) -> bool {
        let is_new = !self.setup.contains(&step);
        self.setup.extend(is_new.then_some(step));
        is_new
    }

    /// With the notes that explain it.
    pub fn with_install_of(&self, other: &Self) -> Self {
        let notes = other.notes.iter().filter(|note| note.contains("`install`") && !self.notes.contains(note));
        Self {
            install: other.install.clone(),
            notes: self.notes.iter().chain(notes).cloned().collect(),
            ..self.clone()
        }
    }

    /// Those that may serve as the first, the likeliest first.
    pub fn pages(&self) -> Vec<String> {
        let front = Some(format!("{}/", self.hosting.base_path)).filter(|front| *front != self.home);
        [self.home.clone()].into_iter().chain(front).chain(self.other_pages.clone()).collect()
    }

    pub fn set(&mut self, variable: &str, value: impl Into<String>) {
        self.env.insert(variable.to_owned(), value.into());
    }

    pub fn settings(&self) -> String {
        let mut lines = vec!["format = 1".to_owned(), String::new(), "[site]".to_owned()];
        match &self.serve {
            Serve::Command(command) => lines.push(format!("command = {}", list(command))),
            Serve::Static(folder) => lines.push(format!("static = {}", quoted(folder))),
            Serve::Nothing => {}
        }
        lines.extend(self.port.map(|port| format!("port = {port}")));
        lines.extend((!self.ports.is_empty()).then(|| format!("ports = {:?}", self.ports)));
        let Hosting { host, base_path, fallback } = &self.hosting;
        lines.extend(host.map(|host| format!("hosting = {}", quoted(host.name()))));
        lines.extend((!base_path.is_empty()).then(|| format!("base_path = {}", quoted(base_path))));
        lines.extend(fallback.iter().map(|page| format!("fallback = {}", quoted(page))));
        lines.extend(self.image.iter().map(|image| match image {
            Image::Named(name) => format!("image = {}", quoted(name)),
            Image::Dockerfile(path) => format!("dockerfile = {}", quoted(path)),
        }));
        let stages = [
            ("install", &self.install, "Once, with network."),
            ("setup", &self.setup, "In every fresh copy, with no network."),
        ];
        for (key, commands, comment) in stages.into_iter().filter(|(_, commands, _)| !commands.is_empty()) {
            let commands: Vec<String> = commands.iter().map(|command| list(command)).collect();
            lines.extend([format!("# {comment}"), format!("{key} = [{}]", commands.join(", "))]);
        }
        if self.home != "/" {
            lines.push(format!("ready = {}", quoted(&self.home)));
        }
        lines.extend(self.is_heavy.then(|| "memory_mb = 2048\nprocesses = 512".to_owned()));
        for (key, globs) in [("include", &self.include), ("exclude", &self.exclude)] {
            lines.extend((!globs.is_empty()).then(|| format!("{key} = {}", list(globs))));
        }
        match self.env.len() {
            0 => {}
            1..=MOST_VARIABLES_ON_A_LINE => lines.push(format!("env = {{ {} }}", pairs(&self.env).join(", "))),
            _ => lines.extend(["\n[site.env]".to_owned()].into_iter().chain(pairs(&self.env))),
        }
        for Service { name, image, port, command, env, ready, user } in &self.services {
            lines.push(format!("\n[[services]]\nname = {}\nimage = {}\nport = {port}", quoted(name), quoted(image)));
            lines.extend(command.iter().map(|command| format!("command = {}", list(command))));
            lines.extend(user.iter().map(|user| format!("user = {}", quoted(user))));
            lines.extend(ready.iter().map(|command| format!("ready = {}", list(command))));
            lines.extend((!env.is_empty()).then(|| format!("env = {{ {} }}", pairs(env).join(", "))));
        }
        if let Some(suite) = &self.suite {
            lines.extend([
                String::new(),
                "[[acceptance.suites]]".to_owned(),
                format!("command = {}", list(&suite.command)),
            ]);
            let install: Vec<String> = suite.install.iter().map(|command| list(command)).collect();
            lines.extend((!install.is_empty()).then(|| format!("install = [{}]", install.join(", "))));
            lines.extend(suite.junit.map(|path| format!("junit = {}", quoted(path))));
        }
        if let Some(tests) = &self.tests {
            lines.extend(["", "[[acceptance.checks]]", "name = \"unit tests\""].map(str::to_owned));
            lines.push(format!("command = {}", list(&tests.command)));
            lines.extend(tests.junit.map(|path| format!("junit = {}", quoted(path))));
        }
        lines.join("\n") + "\n"
    }

    pub fn journey(&self) -> String {
        let title = self.title.iter().map(|title| format!("  - expect: {{ title: {} }}\n", literal(title)));
        format!(
            "name: the first page opens\nsteps:\n  - open: {}\n  - expect: {{ status: 200 }}\n{}{MORE_STEPS}",
            literal(&self.home),
            title.collect::<String>()
        )
    }
}

const MOST_VARIABLES_ON_A_LINE: usize = 2;

const MORE_STEPS: &str = r#"  # Go on as a visitor would:
  # - click: Contact
  # - fill: { label: Email, value: "ada-${unique}@example.com" }
  # - click: { role: button, name: Send }
  # - expect: { text: Thank you }
"#;

/// A JSON string is a TOML string and a YAML string too.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// For places where `${…}` would be replaced.
fn literal(text: &str) -> String {
    quoted(&text.replace("${", "$${"))
}

fn list(items: &[String]) -> String {
    format!("[{}]", items.iter().map(|item| quoted(item)).collect::<Vec<_>>().join(", "))
}

fn pairs(env: &BTreeMap<String, String>) -> Vec<String> {
    let key = |name: &str| {
        if name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') { name.to_owned() } else { quoted(name) }
    };
    env.iter().map(|(name, value)| format!("{} = {}", key(name), literal(value))).collect()
}
