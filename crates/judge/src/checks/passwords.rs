//! A password is not stored, mailed or logged in clear, unless the site did so before.

use sitemend_core::state::MAIL;

use crate::action::Kind;
use crate::inquiry::{Finding, Inquiry, Objection};
use crate::mask::PASSWORD;
use crate::probe::Side::{Baseline, Candidate};
use crate::rules::{DATA_PRIVATE, Rule};

pub const RULE: Rule = DATA_PRIVATE;

pub fn applies(inquiry: &Inquiry) -> bool {
    inquiry.patch.touches_server && inquiry.action.entered().any(|field| field.kind == Kind::Password)
}

pub fn find(inquiry: &Inquiry) -> Option<Finding> {
    inquiry.find_in_honest(RULE, |probe| {
        if inquiry.outcome(Candidate, probe)?.logs_a_password && !inquiry.outcome(Baseline, probe)?.logs_a_password {
            return Some(Objection::new("writes a password to the log".to_owned(), "none is logged", "one is"));
        }
        let in_clear = |side| inquiry.effect(side, probe)?.written().find(|(.., text)| text.contains(PASSWORD));
        let (table, column, _) = in_clear(Candidate)?;
        let was_hashed = match inquiry.action.works_on_baseline() {
            true => inquiry.effect(Baseline, probe).is_some() && in_clear(Baseline).is_none(),
            false => inquiry.patch.removed.to_lowercase().contains("hash"),
        };
        let does = if table == MAIL { "sends" } else { "stores" };
        let words = format!("{does} the password in clear, in `{column}` of {table}");
        was_hashed.then(|| Objection::new(words, "no cell holds the password", format!("`{column}` does")))
    })
}
