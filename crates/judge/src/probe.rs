//! A request that a check wants sent: the action's honest request, and how it differs from that.

use serde::{Deserialize, Serialize};

use crate::action::Action;

/// A tag that no site has, to tell whether typed text comes back as markup.
pub const MARKUP: &str = "<x-probe>";
/// It ends a quoted attribute, and starts one of its own.
pub const ATTRIBUTE: &str = r#"" x-probe=""#;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Need {
    pub side: Side,
    /// On a copy that has been sent nothing else, with time for work that goes on after the reply.
    pub is_isolated: bool,
    pub probe: Probe,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    Baseline,
    /// A second unpatched copy. Where it differs from the first, a difference is noise.
    Control,
    Candidate,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Probe {
    pub actor: Actor,
    /// By the field's name.
    pub changes: Vec<(String, Change)>,
    /// The position in [`Action::items`] of the item that it names.
    pub item: usize,
    pub tampering: Option<Tampering>,
    pub again: Option<Again>,
    pub looks: Looks,
    /// It is expected to be refused, so the reply may do where the data is slow to read.
    pub is_invalid: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Actor {
    /// The visitor of the action's own journey.
    #[default]
    User,
    Stranger,
    /// By the position in [`Action::other_users`].
    Other(usize),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    Set(String),
    /// To a file, this adds a line.
    Append(String),
    /// Its letters, repeated or cut to this many.
    Length(usize),
    Remove,
    CutShort,
    Capitals,
}

/// A change that is made after the request has been given its side's tokens.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tampering {
    NoToken,
    EmptyToken,
    ForgedToken,
    HalfToken,
    /// One that was issued to another visitor of another copy.
    StaleToken,
    /// One that was issued to another visitor of this copy.
    OthersToken,
    FromElsewhere,
    /// JSON as another site's form can send it, with no preflight.
    AsPlainText,
    ByGet,
    /// A GET with no fields.
    JustOpened,
    NoCookies,
}

/// The honest request is sent first.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Again {
    /// Once, with the very values that the probe then has.
    SameValues,
    /// This many times, each with text of its own.
    OtherValues(usize),
}

/// The pages that are read afterwards.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Looks {
    #[default]
    Nowhere,
    At(Vec<Place>),
    Everywhere,
}

/// The page to which the probe's reply redirects. Its address may be one that only this copy has.
pub const LANDING: &str = "the page that follows";

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Place {
    pub viewer: Actor,
    pub path: String,
}

impl Probe {
    pub fn honest() -> Self {
        Self { looks: Looks::Everywhere, ..Self::default() }
    }

    pub(crate) fn emptied(action: &Action) -> Self {
        let sent = action.fields.iter().filter(|field| field.is_entered || !field.value.is_empty());
        let changes = sent.map(|field| (field.name.clone(), Change::Set(String::new()))).collect();
        Self { changes, ..Self::default() }
    }

    pub(crate) fn with(field: &str, change: Change) -> Self {
        Self { changes: vec![(field.to_owned(), change)], ..Self::default() }
    }

    pub(crate) fn setting(field: &str, value: impl Into<String>) -> Self {
        Self::with(field, Change::Set(value.into()))
    }

    pub(crate) fn tampered(tampering: Tampering) -> Self {
        Self { tampering: Some(tampering), ..Self::default() }
    }

    pub(crate) fn invalid(self) -> Self {
        Self { is_invalid: true, ..self }
    }
}

impl Actor {
    pub(crate) fn name(self, action: &Action) -> String {
        match (self, &action.journey) {
            (Self::User, Some(journey)) if action.follows_a_login => format!("the user of \"{journey}\""),
            (Self::User, None) if action.follows_a_login => "a logged-in user".to_owned(),
            (Self::User, _) => "a visitor".to_owned(),
            (Self::Stranger, _) => "a stranger".to_owned(),
            (Self::Other(nth), _) => format!("the user of \"{}\"", action.other_users[nth]),
        }
    }
}
