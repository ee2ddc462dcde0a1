//! The gate: decides, without running anything, whether a patch may run at all.

mod compare;
mod draft;
mod limits;
mod origins;
mod paths;
mod protected;
mod renames;
mod rules;
mod scan;
mod secrets;
mod syntax;
mod test_files;

pub use self::compare::{Doubt, doubt_of, loosened_field};
use std::collections::BTreeSet;

pub use origins::named_origins;
pub use protected::{is_apart_from_the_site, is_test};
pub use rules::{RULES, is_doubt};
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
    /// Site-relative journey files or folders, and the files of the user's suites.
    pub journeys: &'a [String],
    /// The configured Dockerfile, and files that checks name.
    pub protected: &'a [String],
    /// Origins that the user allows.
    pub allowed_origins: &'a BTreeSet<String>,
    /// Knows the values of the user's secrets.
    pub redactor: &'a Redactor,
    pub strictness: Strictness,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Strictness {
    /// What a proposer may do.
    #[default]
    Repair,
    /// Anybody's change. It may also add tests, which are not run, and rename or delete the site's own files.
    Verify,
    /// A person's own patch: it only has to apply, and to stay inside the site.
    Trusted,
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
    tests: Vec<Change>,
    diff: String,
    changed_lines: usize,
    doubts: Vec<Reason>,
}

impl GatedPatch {
    /// Those that run, in order of path, one for each. A rename is a deletion and a creation.
    pub fn changes(&self) -> &[Change] {
        &self.changes
    }

    /// The tests that an untrusted patch adds or edits. No copy holds them.
    pub fn tests(&self) -> &[Change] {
        &self.tests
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

    let (mut doubts, mut tests) = (Vec::new(), BTreeSet::new());
    if policy.strictness != Strictness::Trusted {
        let mut own: Vec<(Change, u32)> = changes.iter().cloned().zip(old_modes.iter().copied()).collect();
        if policy.strictness == Strictness::Verify {
            reasons.extend(test_files::violations(&changes, baseline, policy));
            let set_aside = own.extract_if(.., |(change, _)| test_files::holds(policy, &change.path));
            tests = set_aside.map(|(change, _)| change.path).collect();
            own = renames::joined(own);
        }
        reasons.extend(limits::violations(&own, policy));
        let own: Vec<Change> = own.into_iter().map(|(change, _)| change).collect();
        let violations: Vec<Reason>;
        (doubts, violations) =
            content_findings(&own, baseline, policy).into_iter().partition(|found| is_doubt(&found.rule));
        reasons.extend(violations);
    }
    for reason in reasons.iter_mut().filter(|reason| rules::is_lifted_by_trust(&reason.rule, policy.strictness)) {
        reason.message += " If the patch is your own, verify it with --trusted.";
    }

    let mask = |text: &str| secrets::mask(&policy.redactor.text(text));
    let masked = |reasons: Vec<Reason>| reasons.iter().map(|r| Reason::new(&r.rule, mask(&r.message))).collect();
    if reasons.is_empty() {
        let diff = rendered.into_iter().map(|file| file.text).collect();
        let (tests, changes) = changes.into_iter().partition(|change| tests.contains(&change.path));
        return Ok(GatedPatch { changes, tests, diff, changed_lines, doubts: masked(doubts) });
    }
    let shown = changes.iter().zip(rendered).map(|(change, file)| match is_secret_file(&change.path) {
        true => sketch(&change.path, b"", b""),
        false => file.readable,
    });
    Err(Rejection { reasons: masked(reasons), diff: mask(&shown.chain(sketches).collect::<String>()) })
}

/// Code may move out of a deleted file. What merely goes with one is for the probes to miss.
fn content_findings(changes: &[Change], baseline: &Baseline, policy: &Policy) -> Vec<Reason> {
    let mut found = compare::findings(changes, baseline, policy);
    if policy.strictness == Strictness::Verify && changes.iter().any(|change| change.after.is_none()) {
        let kept: Vec<Change> = changes.iter().filter(|change| change.after.is_some()).cloned().collect();
        let in_kept_files = compare::findings(&kept, baseline, policy);
        found.retain(|reason| in_kept_files.iter().any(|own| own.rule == reason.rule));
    }
    found
}
