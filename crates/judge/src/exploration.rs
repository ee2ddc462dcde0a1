//! What each side did when a visitor pressed the same buttons in a browser.

use serde::{Deserialize, Serialize};
use sitemend_core::outcome::{Evidence, Reason};

use crate::effect::{Effect, Typed};
use crate::inquiry::{Finding, Objection, subject};
use crate::page::Content;
use crate::recording::Patch;
use crate::rules::Rule;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Exploration {
    pub visitor: String,
    /// The baseline has no fault, so whatever it does and shows is right.
    pub is_exact: bool,
    /// In their order. Those that did nothing on the baseline, or failed there, are left out.
    pub presses: Vec<Press>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Press {
    pub page: String,
    /// Such as `"Save" with other values in its form`.
    pub words: String,
    pub typed: Vec<Typed>,
    /// Its form has fields, and none was changed.
    #[serde(default)]
    pub is_as_it_stands: bool,
    /// The baseline's and the candidate's. Each pair is from fresh copies.
    pub reactions: Vec<[Reaction; 2]>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Reaction {
    /// The method and path of each request that may change something, and was not refused.
    pub writes: Vec<String>,
    pub effect: Effect,
    /// The button is a form's submit button.
    #[serde(default)]
    pub submits: bool,
    /// A dialog asked whether to go on.
    pub asks: bool,
    /// Typed markup has become an element.
    pub has_markup: bool,
    /// The first one in the console, or the first request that failed.
    pub error: Option<String>,
    /// Of the page afterwards. Empty if both sides show the same text.
    pub content: Content,
}

/// One press, on two copies.
#[derive(Clone, Copy)]
pub(crate) struct Comparison<'a> {
    pub patch: &'a Patch,
    pub exploration: &'a Exploration,
    pub typed: &'a [Typed],
    pub before: &'a Reaction,
    pub after: &'a Reaction,
}

/// Each with the place where it lies, by which another run knows it again.
pub(crate) type Objections = Vec<(String, Objection)>;

impl Exploration {
    /// Once the two sides' data differ, later presses compare nothing.
    pub(crate) fn comparable(&self) -> impl Iterator<Item = &Press> {
        let mut is_apart = false;
        self.presses.iter().take_while(move |press| {
            let Some([before, after]) = press.reactions.first() else { return false };
            !std::mem::replace(&mut is_apart, !before.effect.has_the_shape_of(&after.effect))
        })
    }

    pub(crate) fn finding(&self, rule: Rule, press: &Press, Objection { words, contrast }: Objection) -> Finding {
        let [before, after] = contrast.unwrap_or_else(|| press.reactions[0].each_ref().map(|own| own.describe(press)));
        let request = format!("pressing {} on {}", press.words, press.page);
        let message = format!("On {}, pressing {} {words}.", press.page, press.words);
        let reason = Reason::new(rule.0, &message).about(&format!("{request} {}", subject(&words)));
        let evidence = Evidence { actor: self.visitor.clone(), request, before, after };
        Finding { rule, reason: Reason { evidence: Some(evidence.into()), ..reason } }
    }
}

impl Reaction {
    fn describe(&self, press: &Press) -> String {
        let sent = if self.writes.is_empty() { "nothing is submitted".to_owned() } else { self.writes.join(", ") };
        match self.effect.is_empty() {
            true => format!("{sent}; no change to the data was seen"),
            false => format!("{sent}; {}", self.effect.summary(&press.typed, &Default::default())),
        }
    }
}
