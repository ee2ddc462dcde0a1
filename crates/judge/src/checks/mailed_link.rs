//! Without a reference: the link to the site in a mended action's mail leads to a page.

use crate::inquiry::{Finding, Inquiry, Objection};
use crate::probe::Side::{Baseline, Candidate};
use crate::rules::{LINK_DESTINATION, Rule};

pub const RULE: Rule = LINK_DESTINATION;

pub fn applies(inquiry: &Inquiry) -> bool {
    inquiry.lacks_reference() && inquiry.honest(Candidate).is_some_and(|honest| honest.mailed_link.is_some())
}

pub fn find(inquiry: &Inquiry) -> Option<Finding> {
    inquiry.find_in_honest(RULE, |probe| {
        let (old, new) = (inquiry.outcome(Baseline, probe), inquiry.outcome(Candidate, probe));
        let status = new?.mailed_link.filter(|status| matches!(status, 404 | 500..))?;
        let words = format!("mails a link that answers {status}");
        (old?.mailed_link != Some(status)).then(|| Objection::new(words, "no such link", "its link is dead"))
    })
}
