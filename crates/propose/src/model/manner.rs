//! What a server has turned out to accept. Servers differ, and tell only by refusing.

use super::provider::{Question, SHORTEST_REPLY_TOKENS};
use super::refusal::{Complaint, Failure};

/// How often a prompt that overflows the model's context is halved.
const MOST_HALVINGS: u32 = 3;
/// A smaller number in a refusal is likelier to be its status code.
const LOWEST_NAMED_CAP: u64 = 1000;

#[derive(Debug, Clone, Copy)]
pub struct Manner {
    pub images: bool,
    pub tools: bool,
    pub schema: bool,
    /// OpenAI-compatible servers know the cap under one of two names.
    pub other_cap_field: bool,
    /// The model's own limit on a reply, in tokens.
    pub cap: u64,
    pub halvings: u32,
    /// Models that do not reason refuse to be asked for it.
    pub encrypted_reasoning: bool,
    pub api: Api,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Api {
    /// The provider has only this one.
    Only,
    Chat,
    /// Chat completions told us to use it.
    Responses,
    /// They told us so, but the server does not route it. They take tools if reasoning is off.
    ChatWithoutReasoning,
}

/// How the next request differs from the refused one.
pub enum Change {
    /// In form alone.
    Harmless,
    /// Completes "so…".
    Loss(String),
}

impl Manner {
    pub fn new(images: bool, tools: bool, api: Api) -> Self {
        let (cap, halvings) = (u64::MAX, 0);
        Self { images, tools, schema: true, other_cap_field: false, cap, halvings, encrypted_reasoning: true, api }
    }

    /// Changes what the server complained of in `refused`; `None` when nothing is left to change.
    pub fn adapt(&mut self, failure: &Failure, refused: &Question) -> Option<Change> {
        let (had_images, had_tools) = (!refused.prompt.screenshots.is_empty(), !refused.tools.is_empty());
        let had_schema = refused.schema.is_some();
        if self.api == Api::Responses && had_tools && matches!(failure.status, Some(403..=405 | 501)) {
            self.api = Api::ChatWithoutReasoning;
            return Some(Change::Loss("it works without reasoning, which its tools allow only at /responses".into()));
        }
        match failure.complaint? {
            Complaint::TooLong if self.halvings < MOST_HALVINGS => {
                (self.halvings, self.images) = (self.halvings + 1, false);
                let images = if had_images { " and no screenshots" } else { "" };
                return Some(Change::Loss(format!("it gets 1/{} of --source-budget{images}", 1 << self.halvings)));
            }
            Complaint::CapTooHigh if refused.max_tokens / 2 >= SHORTEST_REPLY_TOKENS => {
                let named =
                    numbers(&failure.message).filter(|cap| (LOWEST_NAMED_CAP..refused.max_tokens).contains(cap));
                self.cap = named.max().unwrap_or(refused.max_tokens / 2);
                return Some(Change::Loss(format!("its replies are limited to {} tokens", self.cap)));
            }
            Complaint::CapField if !self.other_cap_field => self.other_cap_field = true,
            Complaint::TooLong | Complaint::CapTooHigh | Complaint::CapField => return None,
            Complaint::NeedsResponses if self.api == Api::Chat => self.api = Api::Responses,
            Complaint::EncryptedReasoning if self.encrypted_reasoning => self.encrypted_reasoning = false,
            Complaint::Images if had_images => self.images = false,
            Complaint::Tools | Complaint::NeedsResponses if had_tools => self.tools = false,
            Complaint::Schema if had_schema => self.schema = false,
            // It does not say what is wrong, so it gets the plainest request there is.
            _ if had_images || had_tools || had_schema => {
                (self.images, self.tools, self.schema) = (false, false, false)
            }
            _ => return None,
        }
        if self.api == Api::ChatWithoutReasoning && !self.tools {
            self.api = Api::Chat;
        }
        let lost = [
            (had_tools && !self.tools, "tools"),
            (had_images && !self.images, "screenshots"),
            (refused.manner.schema && !self.schema, "the JSON schema"),
        ];
        let lost: Vec<&str> = lost.into_iter().filter_map(|(is_lost, name)| is_lost.then_some(name)).collect();
        Some(if lost.is_empty() {
            Change::Harmless
        } else {
            Change::Loss(format!("it works without {}", lost.join(" or ")))
        })
    }
}

fn numbers(text: &str) -> impl Iterator<Item = u64> {
    let words = text.split_whitespace().map(|word| word.trim_matches(|c: char| c.is_ascii_punctuation()));
    words.filter_map(|word| word.replace(',', "").parse().ok())
}
