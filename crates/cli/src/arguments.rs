//! The flags that several commands share. Each command's own are in its file.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{Args, Parser, ValueEnum};
use sitemend_core::input::InputError;
use sitemend_engine::Selection;
use sitemend_propose::{Model, ModelOptions};
use sitemend_sandbox::Program;
use url::Url;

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
    /// A folder that holds sitemend.toml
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
    /// Give every journey a site of its own
    #[arg(long)]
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
    /// Write a JUnit report
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    /// Write a copy of the HTML report
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    #[command(flatten)]
    pub ci: CiFlags,
}

#[derive(Args, Default)]
pub struct CiFlags {
    /// Write a Markdown report, such as GitHub's step summary
    #[arg(long, value_name = "FILE")]
    pub markdown: Option<PathBuf>,
    /// Write annotations for GitHub Actions, which takes them when the file is printed
    #[arg(long, value_name = "FILE")]
    pub annotations: Option<PathBuf>,
}

/// For commands that make many runs, and so take no flag that names one run's report.
pub fn hide_reports(flag: clap::Arg) -> clap::Arg {
    let is_report = ["junit", "html", "markdown", "annotations"].contains(&flag.get_id().as_str());
    if is_report { flag.hide(true) } else { flag }
}

impl SuiteFlags {
    pub fn report_files(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.junit, &self.html, &self.ci.markdown, &self.ci.annotations].into_iter().flatten()
    }
}

#[derive(Args)]
#[command(next_help_heading = "The model")]
pub struct ModelFlags {
    /// The provider is anthropic, bedrock or openai (any compatible server)
    #[arg(long, env = "SITEMEND_MODEL", value_name = "PROVIDER:NAME")]
    pub model: Option<String>,
    /// In place of the provider's own address
    #[arg(long, env = "SITEMEND_MODEL_URL", hide_env_values = true, value_name = "URL")]
    pub model_url: Option<String>,
    /// How much of the site's source the model is shown
    #[arg(long, value_name = "KB", default_value_t = 24, value_parser = clap::value_parser!(u16).range(1..=2048))]
    pub source_budget: u16,
    /// The most tokens that one run may spend
    #[arg(long, value_name = "N", default_value_t = 200_000)]
    pub max_tokens: u64,
    /// How long to wait for one answer
    #[arg(long, value_name = "SECONDS", default_value_t = 600, value_parser = clap::value_parser!(u32).range(1..))]
    pub model_timeout: u32,
    /// The most tool calls in one round; 0 offers no tools
    #[arg(long, value_name = "N", default_value_t = 12, value_parser = clap::value_parser!(u8).range(0..=100))]
    pub tool_calls: u8,
    /// Show the model the failing page [default: with Anthropic, Bedrock and OpenAI's own server]
    #[arg(long, value_name = "yes|no", num_args = 0..=1, require_equals = true, default_missing_value = "yes", hide_possible_values = true, value_parser = clap::builder::BoolishValueParser::new())]
    pub screenshots: Option<bool>,
}

impl ModelFlags {
    pub fn model(&self) -> Result<Option<Model>, InputError> {
        let Some(model) = self.model.clone().filter(|model| !model.is_empty()) else { return Ok(None) };
        let options = ModelOptions {
            model,
            url: self.model_url.clone().filter(|url| !url.is_empty()),
            source_budget: usize::from(self.source_budget) * 1024,
            token_budget: self.max_tokens,
            timeout: Duration::from_secs(self.model_timeout.into()),
            screenshots: self.screenshots,
            tool_calls: self.tool_calls.into(),
        };
        Model::new(options, &|name| std::env::var(name).ok()).map(Some)
    }
}

#[derive(Args)]
#[command(next_help_heading = "The command proposer")]
pub struct CommandFlags {
    /// A program, with any arguments, that reads the brief as JSON on stdin and prints a patch
    #[arg(long, env = "SITEMEND_PROPOSER_COMMAND", hide_env_values = true, value_name = "PROGRAM")]
    pub proposer_command: Option<String>,
    /// How long it may take
    #[arg(long, value_name = "SECONDS", default_value_t = 600, value_parser = clap::value_parser!(u32).range(1..))]
    pub proposer_timeout: u32,
}

impl CommandFlags {
    pub fn program(&self) -> Result<Option<Program>, InputError> {
        let Some(typed) = self.proposer_command.as_deref().filter(|typed| !typed.trim().is_empty()) else {
            return Ok(None);
        };
        // A path with a space in it needs no second pair of quotes.
        let words = if Path::new(typed).is_file() { Some(vec![typed.to_owned()]) } else { shlex::split(typed) };
        let words = words.ok_or_else(|| InputError::new("a quote is never closed"));
        let found = words.and_then(|words| Program::find(&words, Duration::from_secs(self.proposer_timeout.into())));
        found.map(Some).map_err(|error| InputError::new(format!("--proposer-command: {error}")))
    }
}

pub fn web_address(typed: &str) -> Result<Url, String> {
    let url = Url::parse(typed).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| "write a whole address, such as http://localhost:8000".to_owned())
}

fn host_name(typed: &str) -> Result<String, String> {
    let is_plain = !typed.is_empty() && typed.chars().all(|c| c.is_ascii_alphanumeric() || ".-_".contains(c));
    is_plain.then(|| typed.to_owned()).ok_or_else(|| "write a name or an IPv4 address, with no port".to_owned())
}
