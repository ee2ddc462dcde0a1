//! One submission of a journey, or one form that no journey uses, with all that was observed of it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::effect::Typed;
use crate::outcome::Outcome;
use crate::probe::{Change, Need, Place, Probe};
use crate::relations::{Item, Relations};
use crate::samples::Samples;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Action {
    pub method: String,
    pub path: String,
    /// The journey that sends it. `None` for a form that none does, which gets made-up values.
    pub journey: Option<String>,
    /// Without its tokens.
    pub fields: Vec<Field>,
    /// What the journey typed into earlier forms.
    pub typed_earlier: Vec<String>,
    pub reference: Reference,
    /// Only the patch makes it do what its journey wants.
    pub is_mended: bool,
    /// Its request runs code or reads settings that the patch changes, as far as is known.
    pub runs_the_patch: bool,
    pub logs_in: bool,
    pub logs_out: bool,
    pub follows_a_login: bool,
    /// Its journey wants it to be turned down.
    pub expects_refusal: bool,
    /// Its journey expects a text that only the patch has, such as a new message for bad input.
    pub expects_new_words: bool,
    pub has_token: bool,
    /// It has one that is neither empty nor written in the patch.
    pub has_real_token: bool,
    pub is_json: bool,
    /// Its reply is no plain file, and no script of the site reads a page's address.
    pub is_answered_by_a_handler: bool,
    /// The other users, each by a journey that logs in as them.
    pub other_users: Vec<String>,
    /// Those of them, by position, for whom the patch mends it or the login.
    pub mended_users: Vec<usize>,
    /// The pages that a mended journey of that visitor opens where the baseline fails it.
    pub mended_pages: Vec<Place>,
    pub relations: Relations,
    #[serde(default)]
    pub samples: Samples,
    /// The quoted words that only the patch has, each with its masked form.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub new_literals: Vec<(String, String)>,
    /// The cells of other users' rows that the candidate's mail quotes, and that no page of the baseline shows the actor.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub mailed_cells: Vec<Cell>,
    /// The table of the item that the request names, where one was found.
    pub item_table: Option<String>,
    /// Where the request has a list of that table's keys: the positions of the rows after the first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub further_rows: Vec<usize>,
    /// That item first, then others that a request could name in its place.
    pub items: Vec<Item>,
    /// Why not all that the checks asked for was observed.
    pub gap: Option<String>,
    pub observations: Vec<(Need, Outcome)>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Cell {
    pub table: String,
    pub column: String,
    /// Masked.
    pub text: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Field {
    pub name: String,
    pub kind: Kind,
    /// In the honest request. Empty for a password, and for a field that it leaves out.
    pub value: String,
    /// The journey, or we, put that value there.
    pub is_entered: bool,
    /// The value is made up, and stands nowhere else.
    pub has_marker: bool,
    /// It holds the password with which the action's user logs in.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_own_password: bool,
    /// A made-up text that the candidate would not take in the place of the journey's.
    pub refused_text: Option<String>,
    /// Other options, or a value for a field that is left empty.
    pub others: Vec<String>,
    /// The bounds and the like that the page gives it.
    pub attributes: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// May hold any words.
    Prose,
    /// Of a fixed form, such as a code, a URL or a time.
    Text,
    Address,
    Number,
    Date,
    Choice,
    Checkbox,
    Password,
    File,
    /// Hidden, or added by a script.
    #[default]
    Given,
}

/// What the baseline can tell about how the action should behave.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Reference {
    pub strength: Strength,
    /// How the request had to be rephrased for the baseline, such as "sent to /fuite".
    pub equivalent: Option<String>,
    /// It takes the request only with a token that the candidate's lacks.
    pub needs_token: bool,
    /// Another route of the baseline's takes this form too.
    pub has_rival: bool,
    /// The baseline's page sent it to the same place, or would have if its button had worked.
    pub was_aimed_here: bool,
    /// The baseline's form was one that is posted.
    pub was_posted: bool,
    /// The request by which the baseline's page asked to replace or delete an item, if this one's address names none.
    #[serde(default)]
    pub was_about_an_item: Option<String>,
    /// The baseline's page sent fields of other names.
    pub had_other_fields: bool,
    /// An earlier step, such as the login, fails on the baseline. So the fault lies there.
    pub fails_earlier: bool,
    /// The error that the baseline logged when this crashed it.
    pub crash: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Strength {
    /// The baseline fails the honest request. It still shows what it refuses before it comes to the fault.
    #[default]
    Failing,
    /// It takes the request, but what it then stores may be the fault.
    Suspect,
    Exact,
}

impl Action {
    pub fn name(&self) -> String {
        format!("{} {}", self.method, self.path)
    }

    pub(crate) fn writes(&self) -> bool {
        self.method != "GET" && !self.logs_in && !self.logs_out && !self.expects_refusal
    }

    pub(crate) fn works_on_baseline(&self) -> bool {
        self.reference.strength > Strength::Failing
    }

    pub(crate) fn entered(&self) -> impl Iterator<Item = &Field> {
        self.fields.iter().filter(|field| field.is_entered)
    }

    /// What a visitor has entered by the time that they send `probe`.
    pub fn typed(&self, probe: &Probe) -> Vec<Typed> {
        let shown = self.fields.iter().filter(|field| !matches!(field.kind, Kind::Password | Kind::Given));
        let own = shown.filter_map(|field| {
            let value = match probe.changes.iter().find(|(name, _)| *name == field.name) {
                None if field.is_entered => field.value.clone(),
                Some((_, Change::Set(value))) => value.clone(),
                Some((_, Change::Append(more))) => format!("{}{more}", field.value),
                _ => return None,
            };
            Some(Typed { field: field.name.clone(), value })
        });
        let earlier = self.typed_earlier.iter().map(|value| Typed { field: String::new(), value: value.clone() });
        earlier.chain(own).filter(|typed| !typed.value.trim().is_empty()).collect()
    }
}

impl Field {
    pub(crate) fn bound(&self, name: &str) -> Option<f64> {
        self.attributes.get(name)?.parse().ok()
    }
}
