//! What the gate knows of some files. The files before a patch give one set of facts, and after it another.

use std::collections::BTreeMap;

#[derive(Default)]
pub struct Facts {
    pub hazards: Vec<Hazard>,
    pub guards: Vec<Guard>,
    pub controls: Vec<Control>,
    pub writes: Vec<Write>,
    pub marks: Vec<(Mark, Place)>,
    /// Each named function, and whether a decorator hands it to a framework.
    pub functions: BTreeMap<String, bool>,
    pub uses: Vec<Use>,
    /// Every string and attribute, decoded, one a line.
    pub strings: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    /// An index into the patch's changes.
    pub file: usize,
    /// From 0.
    pub row: usize,
}

/// Something that a patch should not bring in.
pub struct Hazard {
    pub rule: &'static str,
    /// The rest of a sentence about the line; for an origin, the origin. Hazards that say the same are counted together.
    pub what: String,
    /// The arguments of a shell or eval call.
    pub detail: String,
    pub place: Place,
}

/// Something that a patch should not take away.
pub struct Guard {
    pub kind: Protection,
    pub place: Place,
    /// The named function that it is in; empty at the top level.
    pub scope: String,
    pub on_server: bool,
    /// A decorator protects its own function, so having one elsewhere does not make up for it.
    pub is_decorator: bool,
    /// The function whose name alone made this a guard. If the changed files define it, its body counts instead.
    pub presumed_from: Option<String>,
    /// It is a guard only if one of these functions stores or sends.
    pub leads_to: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Protection {
    /// A CSRF check, or any comparison of a value that was sent with its original.
    Token,
    Login,
    ContentPolicy,
    Escaping,
    /// A random value or a password's hash.
    Secrecy,
    Validation,
    /// A call that stores or sends on the data.
    Effect,
    Commit,
}

/// Things that tell something only in pairs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    SetsText,
    SetsHtml,
    PageSends,
    PreventsDefault,
    /// A condition under which a server's check is skipped.
    Exemption,
    /// A POST is answered with success, and nothing before could have stored it.
    EmptySuccess,
}

/// A call that stores or sends, and how many values it is given.
pub struct Write {
    pub scope: String,
    pub callee: String,
    pub variables: usize,
    pub values: usize,
    /// The names and keys in its arguments.
    pub names: Vec<String>,
    pub place: Place,
}

pub struct Use {
    pub name: String,
    pub scope: String,
    pub is_call: bool,
    /// It hands over a query that writes nothing.
    pub only_reads: bool,
}

pub struct Control {
    pub id: String,
    pub name: String,
    pub constraints: Vec<&'static str>,
    /// By its own markup or an ancestor's.
    pub is_hidden: bool,
    /// `#id` and `.class` of it and its ancestors, by which a style sheet or script could hide it.
    pub selectors: Vec<String>,
    pub place: Place,
}
