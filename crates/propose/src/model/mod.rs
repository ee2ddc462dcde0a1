//! The model as an investigator: it looks around with read-only tools and answers, within a budget of tokens.

mod address;
mod answer;
mod anthropic;
mod bedrock;
mod chat;
mod conversation;
mod manner;
mod openai;
mod opinion;
mod provider;
mod refusal;
mod responses;
mod tools;
mod transport;

use std::time::Duration;

use sitemend_core::hypothesis::Hypothesis;
use sitemend_core::input::{InputError, shorten};
use sitemend_core::mission::Mission;
use sitemend_core::patch::Patch;
use sitemend_core::redact::Redactor;

use self::manner::{Api, Change, Manner};
use self::provider::{Provider, Question, Reply, Variables};
use self::refusal::{Complaint, Failure};
use self::tools::Tool;
pub use self::tools::Workbench;
use self::transport::Transport;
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
    /// In the last round it used no tool and gave no readable answer, so the schema is worth more than the tools.
    needs_schema: bool,
    warnings: Vec<String>,
    /// The last round's tool calls with their answers, and a digest of the files that they were about.
    looked_up: (String, Vec<(String, String)>),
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
            "openai" => openai::provider(name, url, &variables)?,
            _ => return Err(InputError::new(format!("`{vendor}` is not a model provider")).help(usage)),
        };
        let transport = Transport::new(provider.as_ref(), options.timeout)?;
        let api = if provider.responses().is_some() { Api::Chat } else { Api::Only };
        let manner = Manner::new(options.screenshots.unwrap_or(provider.sees()), options.tool_calls > 0, api);
        Ok(Model {
            options,
            provider,
            transport,
            spent: 0,
            manner,
            needs_schema: false,
            warnings: Vec::new(),
            looked_up: Default::default(),
        })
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
        self.converse(write, |text| answer::diagnosis(text, brief, redactor), brief, redactor, workbench).await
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
    /// It offers the tools, since a server may refuse only those.
    pub async fn probe(&mut self) -> Result<String, String> {
        let prompt =
            Prompt { system: "Answer with one word.".to_owned(), user: "Ready?".to_owned(), ..Prompt::default() };
        self.ask_once(&prompt, &tools::offered(&[]), 16).await?;
        let answers = format!("{} answers at {}", self.name(), self.origin());
        Ok([answers].into_iter().chain(self.take_warnings()).collect::<Vec<_>>().join("; "))
    }

    /// What the server's refusals have cost since this was last called.
    pub fn take_warnings(&mut self) -> Vec<String> {
        std::mem::take(&mut self.warnings)
    }

    /// One reply, with no turns after it.
    async fn ask_once(&mut self, prompt: &Prompt, tools: &[Tool], max_tokens: u64) -> Result<Reply, String> {
        loop {
            let manner = self.manner;
            let (tools, max_tokens) = (if manner.tools { tools } else { &[] }, max_tokens.min(manner.cap));
            let question = Question { prompt, turns: &[], tools, may_call: true, schema: None, max_tokens, manner };
            match self.ask(&question).await {
                Ok(reply) => return Ok(reply),
                // This prompt cannot be made shorter.
                Err(failure) if failure.complaint != Some(Complaint::TooLong) && self.adapt(&failure, &question) => {}
                Err(failure) => return Err(self.explain(&failure)),
            }
        }
    }

    async fn ask(&self, question: &Question<'_>) -> Result<Reply, Failure> {
        let provider = self.provider();
        let body = self.transport.post(provider, &provider.body(question)).await?;
        provider.reply(&body).ok_or_else(|| Failure::new(format!("answered with no message: {body}")))
    }

    fn provider(&self) -> &dyn Provider {
        self.provider.responses().filter(|_| self.manner.api == Api::Responses).unwrap_or(self.provider.as_ref())
    }

    /// Whether another form of the request is worth sending.
    fn adapt(&mut self, failure: &Failure, refused: &Question) -> bool {
        let change = self.manner.adapt(failure, refused);
        if let Some(Change::Loss(loss)) = &change {
            self.warnings.push(format!("{} refused a request, so {loss} (it {})", self.name(), self.cause(failure)));
        }
        change.is_some()
    }

    fn origin(&self) -> String {
        self.provider.endpoints()[0].origin().ascii_serialization()
    }

    fn explain(&self, failure: &Failure) -> String {
        let hint = match failure.status {
            Some(401 | 403) => format!(" ({})", self.provider.key_hint()),
            Some(404) => " (check the model's name and --model-url)".to_owned(),
            _ => String::new(),
        };
        format!("{} at {} {}{hint}", self.name(), self.origin(), self.cause(failure))
    }

    fn cause(&self, failure: &Failure) -> String {
        // Servers echo a key that they refuse.
        shorten(&self.without_keys(&failure.message).split_whitespace().collect::<Vec<_>>().join(" "), 400)
    }

    fn without_keys(&self, text: &str) -> String {
        Redactor::new(self.secrets().iter().map(String::as_str)).text(text)
    }
}
