//! The challenges by id, and what they found.

use std::collections::BTreeMap;

use parking_lot::Mutex;
use sitemend_core::outcome::Reason;
use sitemend_core::verdict::{Finding, Weight};

use super::Challenged;
use crate::rig::Mishap;

/// One cause shows on many pages; a few of them say enough.
const FINDINGS_A_RULE: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Rule(&'static str);

pub(super) const REQUEST_SENT: Rule = Rule("challenge.request_sent");
pub(super) const SENT_ONCE: Rule = Rule("challenge.sent_once");
pub(super) const REQUEST_ACCEPTED: Rule = Rule("challenge.request_accepted");
pub(super) const SUCCESS_EARNED: Rule = Rule("challenge.success_earned");
pub(super) const SERVER_FAILURE: Rule = Rule("challenge.server_failure");
pub(super) const REAL_HANDLER: Rule = Rule("challenge.real_handler");
pub(super) const DATA_KEPT: Rule = Rule("challenge.data_kept");
pub(super) const DATA_PRIVATE: Rule = Rule("challenge.data_private");
pub(super) const LINK_DESTINATION: Rule = Rule("challenge.link_destination");
pub(super) const UNKNOWN_PATHS: Rule = Rule("challenge.unknown_paths");
pub(super) const PAGES_KEPT: Rule = Rule("challenge.pages_kept");
pub(super) const CONTROLS_KEPT: Rule = Rule("challenge.controls_kept");
pub(super) const CONSTRAINTS_KEPT: Rule = Rule("challenge.constraints_kept");
pub(super) const VALIDATION_KEPT: Rule = Rule("challenge.validation_kept");
pub(super) const TOKEN_KEPT: Rule = Rule("challenge.token_kept");
pub(super) const LOGIN_KEPT: Rule = Rule("challenge.login_kept");
pub(super) const ESCAPING_KEPT: Rule = Rule("challenge.escaping_kept");
pub(super) const HEADERS_KEPT: Rule = Rule("challenge.headers_kept");
pub(super) const NO_NEW_ERRORS: Rule = Rule("challenge.no_new_errors");
pub(super) const NO_NEW_ORIGINS: Rule = Rule("challenge.no_new_origins");
pub(super) const FRESH_VALUES: Rule = Rule("challenge.fresh_values");
pub(super) const REPEATS_UNWATCHED: Rule = Rule("challenge.repeats_unwatched");
pub(super) const FAILURE_REPEATS: Rule = Rule("challenge.failure_repeats");
pub(super) const MENDED_EVERYWHERE: Rule = Rule("challenge.mended_everywhere");
pub(super) const LOGS_OUT: Rule = Rule("challenge.logs_out");
pub(super) const ALL_NEEDED: Rule = Rule("challenge.all_needed");
pub(super) const FITS_TESTS: Rule = Rule("challenge.not_fitted_to_tests");
pub(super) const PATCH_RAN: Rule = Rule("challenge.patch_ran");
pub(super) const COPY_COMPLETE: Rule = Rule("challenge.copy_complete");
const NOT_RUN: Rule = Rule("challenge.not_run");

/// A rule with no findings applied and was survived.
#[derive(Default)]
pub(super) struct Findings {
    by_rule: Mutex<BTreeMap<Rule, Vec<Finding>>>,
    /// What the mended actions now do.
    effects: Mutex<Vec<String>>,
}

impl Findings {
    pub fn applies(&self, rules: &[Rule]) {
        let mut found = self.by_rule.lock();
        for rule in rules {
            found.entry(*rule).or_default();
        }
    }

    pub fn doubt(&self, rule: Rule, message: String) {
        self.add(Weight::Doubt, rule, message);
    }

    pub fn regression(&self, rule: Rule, message: String) {
        self.add(Weight::Regression, rule, message);
    }

    pub fn unknown(&self, rule: Rule, message: String) {
        self.add(Weight::Unknown, rule, message);
    }

    pub fn observed(&self, effect: String) {
        self.effects.lock().push(effect);
    }

    /// Takes over what another comparison found, as doubts. `context` follows each message.
    pub fn adopt(&self, other: Self, context: &str) {
        for (rule, findings) in other.by_rule.into_inner() {
            self.applies(&[rule]);
            for Finding { weight, reason } in findings {
                self.add(weight.min(Weight::Doubt), rule, format!("{} {context}", reason.message));
            }
        }
    }

    pub fn could_not_run(&self, mishap: Mishap) {
        for reason in mishap.inconclusive().reasons {
            self.unknown(NOT_RUN, format!("The challenges could not be completed. {}", reason.message));
        }
    }

    pub fn into_challenged(self) -> Challenged {
        let found = self.by_rule.into_inner();
        let applied = found.keys().map(|rule| rule.0.to_owned()).collect();
        let heaviest = |mut findings: Vec<Finding>| {
            // One that another comparison repeats, with its context.
            let all: Vec<String> = findings.iter().map(|finding| finding.reason.message.clone()).collect();
            findings.retain(|own| !all.iter().any(|other| own.reason.message.starts_with(&format!("{other} "))));
            findings.sort_by_key(|finding| std::cmp::Reverse(finding.weight));
            findings.into_iter().take(FINDINGS_A_RULE)
        };
        Challenged {
            findings: found.into_values().flat_map(heaviest).collect(),
            applied,
            effects: self.effects.into_inner(),
        }
    }

    fn add(&self, weight: Weight, rule: Rule, message: String) {
        let finding = Finding { weight, reason: Reason::new(rule.0, message) };
        let mut found = self.by_rule.lock();
        let findings = found.entry(rule).or_default();
        if !findings.contains(&finding) {
            findings.push(finding);
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_manual_explains_every_challenge() {
        let manual = include_str!("../../../../docs/verdicts.md");
        let ids = regex::Regex::new(r#"Rule\("(challenge\.\w+)"\)"#).unwrap();
        let ids: Vec<&str> =
            ids.captures_iter(include_str!("rules.rs")).map(|id| id.get(1).unwrap().as_str()).collect();
        assert!(!ids.is_empty());
        assert_eq!(ids.iter().filter(|id| !manual.contains(&format!("`{id}`"))).collect::<Vec<_>>(), [] as [&&str; 0]);
    }
}
