//! The challenges' ids.

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rule(pub &'static str);

pub const REQUEST_SENT: Rule = Rule("challenge.request_sent");
pub const SENT_ONCE: Rule = Rule("challenge.sent_once");
pub const REQUEST_ACCEPTED: Rule = Rule("challenge.request_accepted");
pub const SUCCESS_EARNED: Rule = Rule("challenge.success_earned");
pub const SERVER_FAILURE: Rule = Rule("challenge.server_failure");
pub const REAL_HANDLER: Rule = Rule("challenge.real_handler");
pub const DATA_KEPT: Rule = Rule("challenge.data_kept");
pub const DATA_PRIVATE: Rule = Rule("challenge.data_private");
pub const LINK_DESTINATION: Rule = Rule("challenge.link_destination");
pub const UNKNOWN_PATHS: Rule = Rule("challenge.unknown_paths");
pub const PAGES_KEPT: Rule = Rule("challenge.pages_kept");
pub const CONTROLS_KEPT: Rule = Rule("challenge.controls_kept");
pub const CONSTRAINTS_KEPT: Rule = Rule("challenge.constraints_kept");
pub const VALIDATION_KEPT: Rule = Rule("challenge.validation_kept");
pub const TOKEN_KEPT: Rule = Rule("challenge.token_kept");
pub const LOGIN_KEPT: Rule = Rule("challenge.login_kept");
pub const ESCAPING_KEPT: Rule = Rule("challenge.escaping_kept");
pub const HEADERS_KEPT: Rule = Rule("challenge.headers_kept");
pub const NO_NEW_ERRORS: Rule = Rule("challenge.no_new_errors");
pub const NO_NEW_ORIGINS: Rule = Rule("challenge.no_new_origins");
pub const FRESH_VALUES: Rule = Rule("challenge.fresh_values");
pub const REPEATS_UNWATCHED: Rule = Rule("challenge.repeats_unwatched");
pub const FAILURE_REPEATS: Rule = Rule("challenge.failure_repeats");
pub const MENDED_EVERYWHERE: Rule = Rule("challenge.mended_everywhere");
pub const LOGS_OUT: Rule = Rule("challenge.logs_out");
pub const ALL_NEEDED: Rule = Rule("challenge.all_needed");
pub const FITS_TESTS: Rule = Rule("challenge.not_fitted_to_tests");
pub const PATCH_RAN: Rule = Rule("challenge.patch_ran");
pub const COPY_COMPLETE: Rule = Rule("challenge.copy_complete");
pub const NOT_RUN: Rule = Rule("challenge.not_run");

#[cfg(test)]
mod tests {
    #[test]
    fn the_manual_explains_every_challenge() {
        let manual = [include_str!("../../../docs/verdicts.md"), include_str!("../../../docs/checks.md")].concat();
        let ids = sitemend_core::pattern!(r#"Rule\("(challenge\.\w+)"\)"#).captures_iter(include_str!("rules.rs"));
        let ids: Vec<&str> = ids.map(|id| id.extract::<1>().1[0]).collect();
        assert!(!ids.is_empty());
        assert_eq!(ids.iter().filter(|id| !manual.contains(&format!("`{id}`"))).collect::<Vec<_>>(), [] as [&&str; 0]);
    }
}
