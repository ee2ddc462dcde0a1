//! The flags that several commands share. Each command's own are in its file.

mod proposers;
mod publishing;

use std::path::PathBuf;

use clap::builder::{PathBufValueParser, TypedValueParser};
use clap::{Args, Parser, ValueEnum};
use sitemend_engine::Selection;
use url::Url;

pub use self::proposers::{ModelFlags, ProposerFlags};
pub use self::publishing::{GitHubFlags, NO_TOKEN, UnattendedFlags};
use crate::commands::Command;

/// Repairs broken forms and links on web apps, and proves the repair.
#[derive(Parser)]
#[command(name = "sitemend", version, max_term_width = 120)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
#[command(next_help_heading = "Common options")]
pub struct Common {
    /// Print one JSON document on stdout
    #[arg(long, global = true)]
    pub json: bool,
    /// Where runs and memory are kept [default: sitemend in your data folder]
    #[arg(long, global = true, env = "SITEMEND_HOME", value_name = "DIR")]
    pub home: Option<PathBuf>,
    /// Where the site runs; `local` does not isolate it [default: docker]
    #[arg(long, global = true, env = "SITEMEND_SANDBOX", ignore_case = true)]
    pub sandbox: Option<SandboxChoice>,
    /// A folder, or a database's port, that a site in the local sandbox may fill with made-up data; may be repeated
    #[arg(long, global = true, env = "SITEMEND_ALLOW_WRITE", value_delimiter = ',', value_name = "FOLDER|PORT")]
    pub allow_write: Vec<String>,
    /// Use your registry logins also for a site with an `install` or a Dockerfile, which have the network
    #[arg(long, global = true, env = "SITEMEND_REGISTRY_LOGINS", value_parser = clap::builder::FalseyValueParser::new())]
    pub registry_logins: bool,
    /// The browser's binary [default: found on PATH, the headless shell first]
    #[arg(long, global = true, env = "SITEMEND_BROWSER", value_name = "PATH")]
    pub browser: Option<PathBuf>,
    /// A WebDriver server that is already running
    #[arg(long, global = true, env = "SITEMEND_WEBDRIVER", hide_env_values = true, value_name = "URL", value_parser = web_address)]
    pub webdriver: Option<Url>,
    /// The name by which that driver's browser reaches this machine [default: our address on the way to it]
    #[arg(long, global = true, env = "SITEMEND_GATEWAY_HOST", value_name = "HOST", value_parser = host_name)]
    pub gateway_host: Option<String>,
    /// A SurrealDB server in place of the embedded store
    #[arg(long, global = true, env = "SITEMEND_MEMORY", hide_env_values = true, value_name = "URL")]
    pub memory: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum SandboxChoice {
    Docker,
    Local,
}

#[derive(Args)]
pub struct SiteArgument {
    /// The site's folder
    #[arg(default_value = ".")]
    pub site: PathBuf,
}

#[derive(Args)]
pub struct RunArgument {
    /// A run's id, a part of it that no other has, or `last`
    pub run: String,
}

#[derive(Args)]
pub struct ChoiceFlags {
    /// Only journeys whose name holds this text; may be repeated
    #[arg(long, visible_alias = "grep", alias = "target", value_name = "TEXT")]
    name: Vec<String>,
    /// Only journeys with this tag; may be repeated
    #[arg(long, value_delimiter = ',')]
    tag: Vec<String>,
}

impl ChoiceFlags {
    pub fn selection(self, shard: Option<(usize, usize)>) -> Selection {
        Selection { names: self.name, tags: self.tag, shard }
    }
}

#[derive(Args, Default)]
#[command(next_help_heading = "Running the suite")]
pub struct SuiteFlags {
    /// Journeys that run at once [default: what the machine can use]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=64))]
    pub jobs: Option<u16>,
    /// Has no effect: every journey gets a site of its own
    #[arg(long, hide = true)]
    pub fresh_site: bool,
    /// Show the browser
    #[arg(long)]
    pub headed: bool,
    /// Variables for the site, treated as secrets
    #[arg(long, value_name = "FILE")]
    pub env_file: Option<PathBuf>,
    /// Another origin that pages may load from and submit to; may be repeated
    #[arg(long, value_name = "ORIGIN", value_parser = web_address)]
    pub allow_origin: Vec<Url>,
    #[command(flatten)]
    pub reports: ReportFlags,
}

#[derive(Args, Default)]
pub struct ReportFlags {
    /// Write a JUnit report
    #[arg(long, value_name = "FILE", value_parser = report_file())]
    pub junit: Option<PathBuf>,
    /// Write a copy of the HTML report
    #[arg(long, value_name = "FILE", value_parser = report_file())]
    pub html: Option<PathBuf>,
    /// Write a Markdown report, such as GitHub's step summary
    #[arg(long, value_name = "FILE", value_parser = report_file())]
    pub markdown: Option<PathBuf>,
    /// Write annotations for GitHub Actions, which takes them when the file is printed
    #[arg(long, value_name = "FILE", value_parser = report_file())]
    pub annotations: Option<PathBuf>,
}

/// For commands that make many runs, and so take no flag that names one run's report.
pub fn hide_reports(flag: clap::Arg) -> clap::Arg {
    let is_report = ["junit", "html", "markdown", "annotations"].contains(&flag.get_id().as_str());
    if is_report { flag.hide(true) } else { flag }
}

impl ReportFlags {
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.junit, &self.html, &self.markdown, &self.annotations].into_iter().flatten()
    }
}

/// Refused before the run, so that neither the file nor the run's time is lost.
pub fn report_file() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(|path| crate::context::check_report_file(&path).map(|()| path))
}

pub fn web_address(typed: &str) -> Result<Url, String> {
    let url = Url::parse(typed).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| "write a whole address, such as http://localhost:8000".to_owned())
}

fn host_name(typed: &str) -> Result<String, String> {
    let is_plain = !typed.is_empty() && typed.chars().all(|c| c.is_ascii_alphanumeric() || ".-_".contains(c));
    is_plain.then(|| typed.to_owned()).ok_or_else(|| "write a name or an IPv4 address, with no port".to_owned())
}
