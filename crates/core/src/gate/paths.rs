//! Which paths a patch may touch.

use std::collections::BTreeSet;

use globset::{GlobBuilder, GlobMatcher};

use super::protected::{self, fold};
use super::{Policy, Strictness, rules, test_files};
use crate::manifest::{Entry, Manifest, inside_path};
use crate::outcome::Reason;

pub struct PathRules<'a> {
    manifest: &'a Manifest,
    policy: Policy<'a>,
    symlinks: BTreeSet<String>,
    /// `None` allows all.
    allow: Option<Vec<(&'a str, GlobMatcher)>>,
    deny: Vec<(&'a str, GlobMatcher)>,
}

impl<'a> PathRules<'a> {
    pub fn new(manifest: &'a Manifest, policy: &Policy<'a>) -> Self {
        let links = manifest.0.iter().filter(|(_, entry)| matches!(entry, Entry::Symlink { .. }));
        let allow = &policy.settings.allow;
        Self {
            manifest,
            policy: *policy,
            symlinks: links.map(|(path, _)| fold(path)).collect(),
            allow: (!allow.is_empty()).then(|| matchers(allow, false)),
            deny: matchers(&policy.settings.deny, true),
        }
    }

    /// The path in its normal form, unless nobody may write there, trusted or not.
    pub fn locate(&self, typed: &str) -> Result<String, Reason> {
        let refuse = |rule, why: &str| Err(Reason::new(rule, format!("`{}` {why}.", typed.escape_debug())));
        if typed.contains(is_hidden_character) {
            return refuse(rules::BAD_PATH, "has a control or invisible character in its name");
        }
        // Twice, because `./C:a` names a drive only once it is in normal form.
        let Some(path) = inside_path(typed).and_then(|path| inside_path(&path)) else {
            return refuse(rules::OUTSIDE_SITE, "leaves the site: give a path relative to it, without `..`");
        };
        if path.is_empty() || path.len() > 1024 || path.split('/').any(|part| part.len() > 255) {
            return refuse(rules::BAD_PATH, "is empty or too long for a file's name");
        }
        let folded = fold(&path);
        if folded.split('/').any(|part| part == ".git" || part == "git~1") {
            return refuse(rules::PROTECTED_PATH, "is protected: it is git's own data");
        }
        if let Some(link) = with_folders(&folded).find(|part| self.symlinks.contains(*part)) {
            let why = if link == folded { "is a symlink" } else { "lies behind a symlink" };
            return refuse(rules::SYMLINK, &format!("{why}: change the real file, if it is inside the site"));
        }
        Ok(path)
    }

    /// What the policy has against a located path.
    pub fn violations(&self, path: &str) -> Vec<Reason> {
        if self.policy.strictness == Strictness::Trusted {
            return Vec::new();
        }
        let mut reasons = Vec::new();
        if let Some(kind) = self.protection(path) {
            let message = format!("`{path}` is protected: it is {kind}. Mend the site's own code instead.");
            reasons.push(Reason::new(rules::PROTECTED_PATH, message));
        }
        if let Some(pattern) = first_match(&self.deny, path) {
            reasons.push(Reason::new(rules::DENIED, format!("`{path}` matches `{pattern}` in `[gate] deny`.")));
        }
        if self.allow.as_ref().is_some_and(|allow| first_match(allow, path).is_none()) {
            reasons.push(Reason::new(rules::NOT_ALLOWED, format!("`{path}` matches nothing in `[gate] allow`.")));
        }
        reasons
    }

    fn protection(&self, path: &str) -> Option<&'static str> {
        let Policy { journeys, protected: named, strictness, .. } = self.policy;
        let exists = |path: &str| self.manifest.0.contains_key(path);
        // Inside a package, a module's name shadows nothing.
        let shadows = |folder: &str| !exists(path) && (folder.is_empty() || !exists(&format!("{folder}__init__.py")));
        let kind = protected::kind(path);
        if strictness == Strictness::Verify
            && (protected::is_test(path) || kind.is_none())
            && test_files::holds(&self.policy, path)
        {
            None
        } else if kind.is_some() {
            kind
        } else if test_files::is_among(journeys, path) || test_files::is_among(named, path) {
            Some("a journey, or a file that the settings use to build or check the site")
        } else {
            protected::shadowing_folder(path)
                .is_some_and(shadows)
                .then_some("named like a module that it would replace")
        }
    }
}

/// `a`, `a/b` and `a/b/c` of `a/b/c`.
pub fn with_folders(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(slash, _)| &path[..slash]).chain([path])
}

/// Some file systems drop zero-width characters from names, and direction marks make one name read as another.
fn is_hidden_character(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{feff}')
}

/// As in `.gitignore`: a pattern with no slash matches at any depth, and one that matches a folder covers all in it.
fn matchers(patterns: &[String], ignore_case: bool) -> Vec<(&str, GlobMatcher)> {
    let matcher = |pattern: &str| {
        let pattern = pattern.trim_end_matches('/');
        let anchored = pattern.trim_start_matches("./").trim_start_matches('/');
        let glob = if pattern.contains('/') { anchored.to_owned() } else { format!("**/{pattern}") };
        let build = |glob: &str| GlobBuilder::new(glob).literal_separator(true).case_insensitive(ignore_case).build();
        // The settings refuse a malformed glob; should one get here, it names only itself.
        build(&glob).or_else(|_| build(&globset::escape(anchored))).ok().map(|glob| glob.compile_matcher())
    };
    patterns.iter().filter_map(|pattern| Some((pattern.as_str(), matcher(pattern)?))).collect()
}

fn first_match<'a>(matchers: &[(&'a str, GlobMatcher)], path: &str) -> Option<&'a str> {
    let found = matchers.iter().find(|(_, matcher)| with_folders(path).any(|part| matcher.is_match(part)));
    found.map(|(pattern, _)| *pattern)
}
