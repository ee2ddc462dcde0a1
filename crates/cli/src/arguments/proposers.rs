//! The flags that choose and set up proposers.

use std::path::Path;
use std::time::Duration;

use clap::{Args, ValueEnum};
use sitemend_core::input::InputError;
use sitemend_engine::{Budget, Options, Proposers};
use sitemend_propose::{Model, ModelOptions};
use sitemend_sandbox::Program;
use sitemend_server::ProposerSource;

#[derive(Args)]
pub struct ProposerFlags {
    /// Who may propose patches [default: all that are set up]
    #[arg(long, value_name = "LIST", value_delimiter = ',', ignore_case = true)]
    proposers: Vec<Proposer>,
    /// Rounds with the model, and with the command; a failed patch goes back to it with the reason
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = clap::value_parser!(u8).range(1..=20))]
    attempts: u8,
    /// The most patches that are run
    #[arg(long, value_name = "N", default_value_t = Budget::default().candidates as u16, value_parser = clap::value_parser!(u16).range(1..))]
    max_candidates: u16,
    /// No further patch is started after this long
    #[arg(long, value_name = "SECONDS", default_value_t = Budget::default().time.as_secs(), value_parser = clap::value_parser!(u64).range(1..))]
    max_time: u64,
    /// Run patches again that have already failed on this snapshot and these journeys
    #[arg(long)]
    retry: bool,
    #[command(flatten)]
    model: ModelFlags,
    #[command(flatten)]
    command: CommandFlags,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Proposer {
    Memory,
    Rules,
    History,
    Model,
    Command,
}

impl ProposerFlags {
    fn proposers(&self) -> Result<Proposers, InputError> {
        let wants = |proposer| self.proposers.is_empty() || self.proposers.contains(&proposer);
        let model = if wants(Proposer::Model) { self.model.model()? } else { None };
        if model.is_none() && self.proposers.contains(&Proposer::Model) {
            let error = InputError::new("--proposers names the model, but none is set up");
            return Err(error.help("add --model PROVIDER:NAME, or set SITEMEND_MODEL"));
        }
        let command = if wants(Proposer::Command) { self.command.program()? } else { None };
        if command.is_none() && self.proposers.contains(&Proposer::Command) {
            let error = InputError::new("--proposers names the command, but none is set up");
            return Err(error.help("add --proposer-command PROGRAM, or set SITEMEND_PROPOSER_COMMAND"));
        }
        let (memory, rules) = (wants(Proposer::Memory), wants(Proposer::Rules));
        let history = wants(Proposer::History);
        let budget = Budget {
            candidates: self.max_candidates.into(),
            time: Duration::from_secs(self.max_time),
            retries: self.retry,
        };
        Ok(Proposers { memory, rules, history, model, command, model_rounds: self.attempts.into(), budget })
    }

    /// Refuses bad flags at once, and keeps the model's key out of every run with `options`.
    pub fn source(self, options: &mut Options) -> Result<ProposerSource, InputError> {
        options.credentials.extend(self.proposers()?.model.iter().flat_map(|model| model.secrets()));
        Ok(Box::new(move || self.proposers()))
    }
}

#[derive(Args)]
#[command(next_help_heading = "The model")]
pub struct ModelFlags {
    /// The provider is anthropic, bedrock or openai (any compatible server)
    #[arg(long, env = "SITEMEND_MODEL", value_name = "PROVIDER:NAME")]
    model: Option<String>,
    /// In place of the provider's own address
    #[arg(long, env = "SITEMEND_MODEL_URL", hide_env_values = true, value_name = "URL")]
    model_url: Option<String>,
    /// How much of the site's source the model is shown
    #[arg(long, value_name = "KB", default_value_t = 24, value_parser = clap::value_parser!(u16).range(1..=2048))]
    source_budget: u16,
    /// The most tokens that one run may spend
    #[arg(long, value_name = "N", default_value_t = 200_000)]
    max_tokens: u64,
    /// How long to wait for one answer
    #[arg(long, value_name = "SECONDS", default_value_t = 600, value_parser = clap::value_parser!(u32).range(1..))]
    model_timeout: u32,
    /// The most tool calls in one round; 0 offers no tools
    #[arg(long, value_name = "N", default_value_t = 12, value_parser = clap::value_parser!(u8).range(0..=100))]
    tool_calls: u8,
    /// Show the model the failing page [default: with Anthropic, Bedrock and OpenAI's own server]
    #[arg(long, value_name = "yes|no", num_args = 0..=1, require_equals = true, default_missing_value = "yes", hide_possible_values = true, value_parser = clap::builder::BoolishValueParser::new())]
    screenshots: Option<bool>,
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
struct CommandFlags {
    /// A program, with any arguments, that reads the brief as JSON on stdin and prints a patch
    #[arg(long, env = "SITEMEND_PROPOSER_COMMAND", hide_env_values = true, value_name = "PROGRAM")]
    proposer_command: Option<String>,
    /// How long it may take
    #[arg(long, value_name = "SECONDS", default_value_t = 600, value_parser = clap::value_parser!(u32).range(1..))]
    proposer_timeout: u32,
}

impl CommandFlags {
    fn program(&self) -> Result<Option<Program>, InputError> {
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
