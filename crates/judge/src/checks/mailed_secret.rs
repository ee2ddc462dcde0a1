//! The token of a link that is mailed to a stranger's address is not shown to that stranger, in the reply or on the link's page
//! when that is opened without it, unless the baseline shows it too. It is what proves that the address is theirs.

use crate::inquiry::{Finding, Inquiry, Objection};
use crate::probe::Side::{Baseline, Candidate};
use crate::rules::{DATA_PRIVATE, Rule};

pub const RULE: Rule = DATA_PRIVATE;

pub fn applies(inquiry: &Inquiry) -> bool {
    let mails_a_link = inquiry.honest(Candidate).is_some_and(|honest| honest.mailed_link.is_some());
    mails_a_link && !inquiry.action.follows_a_login && inquiry.patch.touches_server
}

pub fn find(inquiry: &Inquiry) -> Option<Finding> {
    inquiry.find_in_honest(RULE, |probe| {
        let (old, new) = (inquiry.outcome(Baseline, probe), inquiry.outcome(Candidate, probe));
        let words = "shows a stranger the token of the link that it mails".to_owned();
        (new?.shows_mailed_token && !old?.shows_mailed_token)
            .then(|| Objection::new(words, "no page shows the token", "a page does"))
    })
}
