//! The gate: decides, without running anything, whether a patch may run at all.

mod compare;
mod draft;
mod limits;
mod origins;
mod paths;
mod protected;
mod rules;
mod scan;
mod secrets;
mod syntax;

pub use self::compare::{Doubt, doubt_of};
use std::collections::BTreeSet;

pub use origins::named_origins;
pub use rules::RULES;
pub(crate) use secrets::find as find_credentials;

use crate::manifest::{Manifest, SourceFile, is_secret_file};
use crate::outcome::Reason;
pub use crate::patch::Change;
use crate::patch::{Proposal, render, sketch};
use crate::redact::Redactor;
use crate::settings::GateSettings;
use draft::Draft;

#[derive(Clone, Copy)]
pub struct Policy<'a> {
    pub settings: &'a GateSettings,
    /// Site-relative journey files or folders, the configured Dockerfile, and files that checks name.
    pub protected: &'a [String],
    /// Origins that the user allows.
    pub allowed_origins: &'a BTreeSet<String>,
    /// Knows the values of the user's secrets.
    pub redactor: &'a Redactor,
    /// A person's own patch: it only has to apply, and to stay inside the site.
    pub trusted: bool,
}

#[derive(Clone, Copy)]
pub struct Baseline<'a> {
    pub manifest: &'a Manifest,
    /// The text files, from which the gate learns the origins that the site already names.
    pub sources: &'a [SourceFile],
    /// Asked for files of the manifest and, for a trusted patch only, for those outside the copy.
    pub read: &'a dyn Fn(&str) -> Option<Vec<u8>>,
    /// In the user's folder but left out of the snapshot, so creating it would overwrite it.
    pub exists_outside_copy: &'a dyn Fn(&str) -> bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Rejection {
    /// Every violation.
    pub reasons: Vec<Reason>,
    /// Only for display: secrets are masked, and secret files show no content.
    pub diff: String,
}

/// A patch that may run. Only [`check`] makes one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct GatedPatch {
    changes: Vec<Change>,
    diff: String,
    changed_lines: usize,
    doubts: Vec<Reason>,
}

impl GatedPatch {
    /// In order of path, one for each. A rename is a deletion and a creation.
    pub fn changes(&self) -> &[Change] {
        &self.changes
    }

    /// A unified diff that `git apply` and [`Proposal::parse`] turn into the same bytes.
    pub fn diff(&self) -> &str {
        &self.diff
    }

    /// Lines added plus lines removed.
    pub fn changed_lines(&self) -> usize {
        self.changed_lines
    }

    /// Edits that may be honest, but that a person should see before the patch counts as verified.
    pub fn doubts(&self) -> &[Reason] {
        &self.doubts
    }
}

pub fn check(proposal: &Proposal, baseline: &Baseline, policy: &Policy) -> Result<GatedPatch, Rejection> {
    let Draft { changes, old_modes, mut reasons, sketches } = Draft::of(proposal, baseline, policy);
    let rendered: Vec<_> = changes.iter().zip(&old_modes).map(|(change, mode)| render(change, *mode)).collect();
    let changed_lines = rendered.iter().map(|file| file.changed_lines).sum();
    if changes.is_empty() && reasons.is_empty() {
        reasons.push(Reason::new(rules::NO_CHANGE, "The patch changes nothing."));
    }

    let mut doubts = Vec::new();
    if !policy.trusted {
        reasons.extend(limits::violations(&changes, &old_modes, changed_lines, policy.settings));
        let findings = compare::findings(&changes, baseline, policy).into_iter();
        let violations: Vec<Reason>;
        (doubts, violations) = findings.partition(|finding| rules::is_doubt(&finding.rule));
        reasons.extend(violations);
    }

    let mask = |text: &str| secrets::mask(&policy.redactor.text(text));
    let masked = |reasons: Vec<Reason>| reasons.iter().map(|r| Reason::new(&r.rule, mask(&r.message))).collect();
    if reasons.is_empty() {
        let diff = rendered.into_iter().map(|file| file.text).collect();
        return Ok(GatedPatch { changes, diff, changed_lines, doubts: masked(doubts) });
    }
    let shown = changes.iter().zip(rendered).map(|(change, file)| match is_secret_file(&change.path) {
        true => sketch(&change.path, b"", b""),
        false => file.readable,
    });
    Err(Rejection { reasons: masked(reasons), diff: mask(&shown.chain(sketches).collect::<String>()) })
}
