//! What was recognised, and the two files that say so.

use schemars::JsonSchema;
use serde::Serialize;
use sitemend_core::settings::{Command, Image, Serve};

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
    Php,
    Dockerfile,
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
            Self::Php => "a PHP site",
            Self::Dockerfile => "a site with a Dockerfile",
        })
    }
}

pub struct Plan {
    pub kind: Kind,
    pub serve: Serve,
    pub image: Option<Image>,
    pub install: Vec<Command>,
    pub setup: Vec<Command>,
    pub env: Vec<(&'static str, String)>,
    pub include: Vec<String>,
    pub exclude: Vec<String>,
    pub tests: Option<Tests>,
    pub suite: Option<super::suite::Suite>,
    /// Where the first journey goes.
    pub home: String,
    pub title: Option<String>,
    pub notes: Vec<String>,
}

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
            image: image.map(|name| Image::Named(name.to_owned())),
            install: Vec::new(),
            setup: Vec::new(),
            env: Vec::new(),
            include: Vec::new(),
            exclude: Vec::new(),
            tests: None,
            suite: None,
            home: "/".to_owned(),
            title: None,
            notes: Vec::new(),
        }
    }

    pub fn note(&mut self, note: impl Into<String>) {
        self.notes.push(note.into());
    }

    pub fn settings(&self) -> String {
        let mut lines = vec!["format = 1".to_owned(), String::new(), "[site]".to_owned()];
        match &self.serve {
            Serve::Command(command) => lines.push(format!("command = {}", list(command))),
            Serve::Static(folder) => lines.push(format!("static = {}", quoted(folder))),
            Serve::Nothing => {}
        }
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
        if !self.env.is_empty() {
            let pairs: Vec<String> =
                self.env.iter().map(|(name, value)| format!("{name} = {}", literal(value))).collect();
            lines.push(format!("env = {{ {} }}", pairs.join(", ")));
        }
        for (key, globs) in [("include", &self.include), ("exclude", &self.exclude)] {
            lines.extend((!globs.is_empty()).then(|| format!("{key} = {}", list(globs))));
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
