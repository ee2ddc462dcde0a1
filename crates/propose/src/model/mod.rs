//! The model as an investigator: it looks around with read-only tools and answers, within a budget of tokens.

mod address;
mod answer;
mod anthropic;
mod bedrock;
mod conversation;
mod manner;
mod openai;
mod opinion;
mod provider;
mod tools;
mod transport;

use std::time::Duration;

use sitemend_core::hypothesis::Hypothesis;
use sitemend_core::input::{InputError, shorten};
use sitemend_core::mission::Mission;
use sitemend_core::patch::Patch;
use sitemend_core::redact::Redactor;

use self::manner::Manner;
use self::provider::{Provider, Question, Reply, Variables};
pub use self::tools::Workbench;
use self::transport::{Failure, Transport};
use crate::Brief;
use crate::prompt::{self, Draft, Prompt};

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
    /// `None` sends them where the provider's models are known to see.
    pub screenshots: Option<bool>,
    /// For one round.
    pub tool_calls: usize,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Round<T> {
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// Each in a few words.
    pub tool_calls: Vec<String>,
    pub answer: Answer<T>,
}

/// A patch with the thinking behind it. A model may give the patch alone.
#[derive(Debug, Clone, PartialEq)]
pub struct Diagnosis {
    /// Best first, and only in files that exist.
    pub hypotheses: Vec<Hypothesis>,
    pub plan: Vec<String>,
    /// With no edits, the model has found no fix.
    pub patch: Patch,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Answer<T> {
    Given(T),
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
        let manner = Manner::new(options.screenshots.unwrap_or(provider.sees()), options.tool_calls > 0);
        Ok(Model { options, provider, transport, spent: 0, manner })
    }

    pub fn name(&self) -> &str {
        &self.options.model
    }

    /// Its keys, for redaction.
    pub fn secrets(&self) -> Vec<String> {
        let passwords = self.provider.endpoints().iter().filter_map(|url| url.password().map(str::to_owned));
        self.provider.secrets().into_iter().chain(passwords).collect()
    }

    /// One round that ends in a patch.
    pub async fn propose(
        &mut self,
        brief: &Brief<'_>,
        redactor: &Redactor,
        workbench: &impl Workbench,
    ) -> Round<Diagnosis> {
        let write = |source_budget| prompt::for_patch(brief, source_budget, redactor);
        self.converse(write, |text| answer::diagnosis(text, brief), brief, redactor, workbench).await
    }

    /// One round that turns the brief's goal into a mission. With an empty journey, the model has found no way to.
    pub async fn reproduce(
        &mut self,
        brief: &Brief<'_>,
        earlier: &[Draft],
        redactor: &Redactor,
        workbench: &impl Workbench,
    ) -> Round<Mission> {
        let write = |source_budget| prompt::for_mission(brief, earlier, source_budget, redactor);
        self.converse(write, answer::mission, brief, redactor, workbench).await
    }

    /// Asks for a one-word reply: lists of models are often open to anyone, and say nothing of the key or the name.
    pub async fn probe(&self) -> Result<String, String> {
        let prompt =
            Prompt { system: "Answer with one word.".to_owned(), user: "Ready?".to_owned(), ..Prompt::default() };
        let mut manner = self.manner;
        loop {
            let other_cap_field = manner.other_cap_field;
            let question =
                Question { prompt: &prompt, turns: &[], tools: &[], may_call: false, max_tokens: 16, other_cap_field };
            match self.ask(&question).await {
                Ok(_) => return Ok(format!("{} answers at {}", self.name(), self.origin())),
                Err(failure) if failure.complaint.is_some_and(|complaint| manner.adapt(complaint, &question)) => {}
                Err(failure) => return Err(self.explain(&failure)),
            }
        }
    }

    async fn ask(&self, question: &Question<'_>) -> Result<Reply, Failure> {
        let body = self.transport.post(self.provider.as_ref(), &self.provider.body(question)).await?;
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
