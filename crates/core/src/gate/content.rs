//! Compares what the changed files say before and after. What they already had is never a finding.

use std::sync::LazyLock;

use regex::Regex;

use super::limits::{MAX_FILE_BYTES, size};
use super::origins::{mentions, origin};
use super::{Baseline, Change, Policy, named_origins, rules, secrets};
use crate::outcome::Reason;
use crate::redact::MASK;

static CALLS: LazyLock<[(&str, Regex); 2]> = LazyLock::new(|| {
    [
        (rules::SHELL, r"\b(os\.system|subprocess\.\w+|popen|shell_exec|passthru|proc_open)\(|child_process"),
        (rules::EVAL, r"(?m)(^|[^.\w])(eval|exec|new Function)\("),
    ]
    .map(|(rule, pattern)| (rule, Regex::new(pattern).expect("the pattern is fixed")))
});

pub fn findings(changes: &[Change], baseline: &Baseline, policy: &Policy) -> Vec<Reason> {
    let mut known = named_origins(baseline.sources);
    known.extend(policy.allowed_origins.iter().filter_map(|allowed| origin(allowed)));
    let mut reasons = Vec::new();
    for change in changes.iter().filter(|change| size(&change.before).max(size(&change.after)) <= MAX_FILE_BYTES) {
        let path = &change.path;
        let [before, after] =
            [&change.before, &change.after].map(|bytes| String::from_utf8_lossy(bytes.as_deref().unwrap_or_default()));
        let masks = |text: &str| policy.redactor.text(text).matches(MASK).count();
        if secrets::find(&after).into_iter().any(|at| !before.contains(&after[at])) || masks(&after) > masks(&before) {
            reasons.push(Reason::new(rules::SECRET, format!("`{path}` gains a secret.")));
        }
        known.extend(mentions(&before).flat_map(|mention| mention.origins));
        for mention in mentions(&after).filter(|mention| !mention.is_namespace) {
            if !mention.origins.iter().any(|origin| known.contains(origin)) {
                reasons.push(Reason::new(rules::OUTSIDE_ORIGIN, format!("`{path}` names {}.", mention.origins[0])));
            }
        }
        for (rule, call) in
            CALLS.iter().filter(|(_, call)| call.find_iter(&after).count() > call.find_iter(&before).count())
        {
            let found = call.find(&after).map_or("", |found| found.as_str());
            reasons.push(Reason::new(rule, format!("`{path}` gains a call of `{found}`.")));
        }
    }
    reasons
}
