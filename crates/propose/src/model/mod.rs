//! The model as a proposer: one prompt and one reply a round, within a budget of tokens.

mod address;
mod answer;
mod anthropic;
mod bedrock;
mod openai;
mod provider;
mod transport;

use std::time::Duration;

use sitemend_core::input::{InputError, shorten};
use sitemend_core::patch::Patch;
use sitemend_core::redact::Redactor;

use self::provider::{Provider, Question, Reply, Stop, Variables};
use self::transport::{Complaint, Failure, Transport};
use crate::Brief;
use crate::prompt::{self, Prompt};

/// A reply with less room than this could not hold a patch.
const SHORTEST_REPLY_TOKENS: u64 = 256;
/// How often a prompt that overflows the model's context is halved.
const MOST_HALVINGS: u32 = 3;

#[derive(Debug, Clone)]
pub struct ModelOptions {
    /// `PROVIDER:NAME`.
    pub model: String,
    pub url: Option<String>,
    /// Bytes of source in a prompt.
    pub source_budget: usize,
    /// Input and output, for the whole run.
    pub token_budget: u64,
    /// For one request.
    pub timeout: Duration,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Round {
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub answer: Answer,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Answer {
    Patch(Patch),
    CannotFix(String),
    /// Malformed, truncated or refused: goes back to the model as feedback.
    Unusable(String),
    BudgetSpent(String),
    /// Unreachable, unauthorised, or failing after retries: makes the run inconclusive.
    Unavailable(String),
}

pub struct Model {
    options: ModelOptions,
    provider: Box<dyn Provider>,
    transport: Transport,
    spent: u64,
    manner: Manner,
}

/// What the server has turned out to accept. Servers differ, and tell only by refusing.
#[derive(Debug, Clone, Copy, Default)]
struct Manner {
    without_schema: bool,
    other_cap_field: bool,
    halvings: u32,
}

impl Manner {
    /// Changes what the server complained of; false when nothing is left to change.
    fn adapt(&mut self, complaint: Complaint) -> bool {
        match complaint {
            Complaint::TooLong if self.halvings < MOST_HALVINGS => self.halvings += 1,
            Complaint::CapField if !self.other_cap_field => self.other_cap_field = true,
            Complaint::Other if !self.without_schema => self.without_schema = true,
            _ => return false,
        }
        true
    }
}

impl Model {
    pub fn new(options: ModelOptions, variable: &dyn Fn(&str) -> Option<String>) -> Result<Model, InputError> {
        let usage = "write PROVIDER:NAME, where PROVIDER is anthropic, bedrock or openai (any compatible server)";
        let parts = options.model.split_once(':').map(|(vendor, name)| (vendor.trim(), name.trim()));
        let Some((vendor, name)) = parts.filter(|(_, name)| !name.is_empty()) else {
            return Err(
                InputError::new(format!("`{}` does not name a provider and a model", options.model)).help(usage)
            );
        };
        let (url, variables) = (options.url.as_deref().filter(|url| !url.trim().is_empty()), Variables(variable));
        let provider: Box<dyn Provider> = match vendor.to_lowercase().as_str() {
            "anthropic" => Box::new(anthropic::Anthropic::new(name, url, &variables)?),
            "bedrock" => Box::new(bedrock::Bedrock::new(name, url, &variables)?),
            "openai" => Box::new(openai::OpenAi::new(name, url, &variables)?),
            _ => return Err(InputError::new(format!("`{vendor}` is not a model provider")).help(usage)),
        };
        let transport = Transport::new(provider.as_ref(), options.timeout)?;
        Ok(Model { options, provider, transport, spent: 0, manner: Manner::default() })
    }

    pub fn name(&self) -> &str {
        &self.options.model
    }

    /// Its keys, for redaction.
    pub fn secrets(&self) -> Vec<String> {
        let passwords = self.provider.endpoints().iter().filter_map(|url| url.password().map(str::to_owned));
        self.provider.secrets().into_iter().chain(passwords).collect()
    }

    /// One round. The whole prompt is redacted, and the budget is checked before every call.
    pub async fn propose(&mut self, brief: &Brief<'_>, redactor: &Redactor) -> Round {
        let (mut input_tokens, mut output_tokens, mut resent) = (0, 0, false);
        let answer = loop {
            let mut prompt = prompt::write(brief, self.options.source_budget >> self.manner.halvings, redactor);
            prompt.user = self.without_keys(&prompt.user);
            let needed = estimate_tokens(prompt.system) + estimate_tokens(&prompt.user);
            let room = self.options.token_budget.saturating_sub(self.spent).saturating_sub(needed);
            if room < SHORTEST_REPLY_TOKENS {
                break Answer::BudgetSpent(format!(
                    "{} of the run's {} tokens are spent, and another round needs about {}",
                    self.spent,
                    self.options.token_budget,
                    needed + SHORTEST_REPLY_TOKENS
                ));
            }
            let max_tokens = room.min(self.provider.longest_reply() >> self.manner.halvings);
            match self.ask(&prompt, max_tokens, self.manner).await {
                Ok(reply) => {
                    // A server that reports no usage must not get an endless budget.
                    let input = reply.input_tokens.filter(|count| *count > 0).unwrap_or(needed);
                    let output = reply.output_tokens.unwrap_or_else(|| estimate_tokens(&reply.text));
                    input_tokens = input.saturating_add(input_tokens);
                    output_tokens = output.saturating_add(output_tokens);
                    self.spent = self.spent.saturating_add(input).saturating_add(output);
                    if reply.stop != Stop::Resend || std::mem::replace(&mut resent, true) {
                        break answer::read(&reply);
                    }
                }
                Err(failure) if failure.complaint.is_some_and(|complaint| self.manner.adapt(complaint)) => {}
                Err(failure) => break Answer::Unavailable(redactor.text(&self.explain(&failure))),
            }
        };
        Round { input_tokens, output_tokens, answer }
    }

    /// Asks for a one-word reply: lists of models are often open to anyone, and say nothing of the key or the name.
    pub async fn probe(&self) -> Result<String, String> {
        let prompt = Prompt { system: "Answer with one word.", user: "Ready?".to_owned() };
        let mut manner = Manner { without_schema: true, ..self.manner };
        loop {
            match self.ask(&prompt, 16, manner).await {
                Ok(_) => return Ok(format!("{} answers at {}", self.name(), self.origin())),
                Err(failure) if failure.complaint.is_some_and(|complaint| manner.adapt(complaint)) => {}
                Err(failure) => return Err(self.explain(&failure)),
            }
        }
    }

    async fn ask(&self, prompt: &Prompt, max_tokens: u64, manner: Manner) -> Result<Reply, Failure> {
        let schema = (!manner.without_schema).then(prompt::schema);
        let question = Question { prompt, max_tokens, schema, other_cap_field: manner.other_cap_field };
        let body = self.transport.post(self.provider.as_ref(), &self.provider.body(&question)).await?;
        self.provider.reply(&body).ok_or_else(|| Failure::new(format!("answered with no message: {body}")))
    }

    fn origin(&self) -> String {
        self.provider.endpoints()[0].origin().ascii_serialization()
    }

    fn explain(&self, failure: &Failure) -> String {
        // Servers echo a key that they refuse.
        let cause = self.without_keys(&failure.message).split_whitespace().collect::<Vec<_>>().join(" ");
        let hint = match failure.status {
            Some(401 | 403) => format!(" ({})", self.provider.key_hint()),
            Some(404) => " (check the model's name and --model-url)".to_owned(),
            _ => String::new(),
        };
        format!("{} at {} {}{hint}", self.name(), self.origin(), shorten(&cause, 400))
    }

    fn without_keys(&self, text: &str) -> String {
        Redactor::new(self.secrets().iter().map(String::as_str)).text(text)
    }
}

/// Errs on the high side: code and markup run at three to four bytes a token.
fn estimate_tokens(text: &str) -> u64 {
    text.len().div_ceil(3) as u64
}
